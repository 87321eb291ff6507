//! Loops that items run for different lengths, which a GPU runs several iterations at a time.

use super::prelude::*;

pub fn register(cases: &mut Registry) {
    add!(cases:
        rows_of_every_length,
        the_first_bad_entry_of_a_row_faults,
        a_row_that_runs_off_its_array_faults,
        a_strided_loop_that_stores,
        a_constant_step_stops_at_every_length,
        a_counter_that_wraps,
        windows_around_an_item,
        narrow_minima_and_differences,
        a_chase_of_loaded_indexes,
        interpolation_faults_at_the_first_bad_sample,
        a_stack_starts_with_its_fill_every_time,
        a_search_reads_what_its_stack_holds,
    );
}

/// The order of the terms shows in the result.
#[kernel]
fn digest(out: &mut [u32], starts: &[u32], at: &[u32], table: &[u32]) {
    let mut digest = 1u32;
    for k in starts[global_id()] as usize..starts[global_id() + 1] as usize {
        digest = digest.wrapping_mul(31).wrapping_add(table[at[k] as usize]);
    }
    out[global_id()] = digest;
}

fn digests(device: &AnyDevice, starts: &[u32], at: &[u32]) -> gridlane::Result<Vec<u32>> {
    let table: Vec<u32> = (100..200).collect();
    let [starts, at, table] = [starts, at, &table].map(|data| Array::from_slice(device, data));
    let (starts, at, table) = (starts?, at?, table?);
    let mut out = Array::zeros(device, starts.len() - 1)?;
    digest(&mut out, &starts, &at, &table).launch(starts.len() - 1)?;
    out.to_vec()
}

fn rows_of_every_length(device: &AnyDevice) -> Checked {
    let starts: Vec<u32> = (0..15).map(|row| row * (row + 1) / 2 - row).collect();
    let at: Vec<u32> = noise(1).take(91).map(|bits| bits as u32 % 100).collect();
    let row = |ends: &[u32]| {
        let entries = at[ends[0] as usize..ends[1] as usize].iter();
        entries.fold(1u32, |digest, at| {
            digest.wrapping_mul(31).wrapping_add(100 + at)
        })
    };
    elements(digests(device, &starts, &at)?, starts.windows(2).map(row))
}

fn the_first_bad_entry_of_a_row_faults(device: &AnyDevice) -> Checked {
    (0..9).try_for_each(|first| {
        let entry = |k| if k < first { k } else { 4_000_000_000 + k };
        let at: Vec<u32> = (0..9).map(entry).collect();
        let index = format!("index is {}", entry(first));
        error(digests(device, &[0, 0, 9], &at), &["[1]", &index]).map(drop)
    })
}

fn a_row_that_runs_off_its_array_faults(device: &AnyDevice) -> Checked {
    error(
        digests(device, &[0, 12], &[0; 6]),
        &["len is 6 but the index is 6"],
    )
    .map(drop)
}

#[kernel]
fn running_sums(x: &mut [u32]) {
    for i in (global_id() + range_len()..x.len()).step_by(range_len()) {
        x[i] += x[i - range_len()];
    }
}

fn a_strided_loop_that_stores(device: &AnyDevice) -> Checked {
    let mut x = Array::from_slice(device, &[1; 61])?;
    running_sums(&mut x).launch(7)?;
    elements(x.to_vec()?, (0..61).map(|i| 1 + i / 7))
}

#[kernel]
fn every_third(out: &mut [u32], x: &[u32]) {
    let mut sum = 0;
    for i in (global_id()..x.len()).step_by(3) {
        sum += x[i];
    }
    out[global_id()] = sum;
}

fn a_constant_step_stops_at_every_length(device: &AnyDevice) -> Checked {
    let x = Array::from_slice(device, &(1..200).collect::<Vec<_>>())?;
    let mut out = Array::zeros(device, 120)?;
    every_third(&mut out, x.slice(..110)?).launch(120)?;
    elements(
        out.to_vec()?,
        (1..=120).map(|first| (first..=110).step_by(3).sum::<u32>()),
    )
}

#[kernel]
fn around(out: &mut [u32], table: &[u32]) {
    let mut position = global_id() as u8;
    while position < 250 {
        out[global_id()] += table[position as usize];
        position = position.wrapping_add(99);
    }
}

fn a_counter_that_wraps(device: &AnyDevice) -> Checked {
    let table = Array::from_slice(device, &(0..250).collect::<Vec<_>>())?;
    let mut out = Array::zeros(device, 40)?;
    around(&mut out, &table).launch(40)?;
    let sum = |start: u8| {
        let positions = std::iter::successors(Some(start), |it| Some(it.wrapping_add(99)));
        positions
            .take_while(|&it| it < 250)
            .map(u32::from)
            .sum::<u32>()
    };
    elements(out.to_vec()?, (0..40).map(sum))
}

#[kernel]
fn chase(out: &mut [u32], next: &[u32]) {
    let mut at = 0;
    for _ in 0..global_id() {
        at = next[at as usize];
    }
    out[global_id()] = at;
}

fn a_chase_of_loaded_indexes(device: &AnyDevice) -> Checked {
    let next = Array::from_slice(device, &[2, 5, 1, 4, 1 << 30, 3])?;
    let mut out = Array::zeros(device, 12)?;
    chase(&mut out, &next).launch(7)?;
    elements(out.slice(..7)?.to_vec()?, [0, 2, 1, 5, 3, 4, 1 << 30])?;
    chase(&mut out, &next).launch(12)?;
    error(out.to_vec(), &["index is 1073741824"]).map(drop)
}

#[kernel]
fn interpolate(out: &mut [f32], positions: &View<f32, 2>, table: &[f32]) {
    let mut sum = 0.0;
    for k in 0..positions.shape()[1] {
        let at = positions[[global_id(), k]] as usize;
        sum += table[at] + table[at + 1];
    }
    out[global_id()] = sum;
}

fn interpolation_faults_at_the_first_bad_sample(device: &AnyDevice) -> Checked {
    let sums = |positions: &[f32], len: usize| {
        let table = Array::from_slice(device, &[1.0, 2.0, 4.0, 8.0])?;
        let positions = Array::from_shape(device, [3, 20], positions)?;
        let mut out = Array::zeros(device, 3)?;
        interpolate(&mut out, &positions, table.slice(..len)?).launch(3)?;
        out.to_vec()
    };
    let mut positions = [0.5; 60];
    (positions[21], positions[42], positions[43]) = (-7.0, 2.9, 1.0);
    elements(sums(&positions, 4)?, [60.0, 60.0, 72.0])?;
    error(sums(&positions, 3), &["[2]", "len is 3 but the index is 3"])?;
    error(sums(&positions, 1), &["len is 1"])?;
    (positions[25], positions[27]) = (8_589_934_592.0, 9.0);
    error(sums(&positions, 4), &["[1]", "index is 8589934592"]).map(drop)
}

/// It pushes with gaps, and then reads every place.
#[device]
fn digest_of_a_stack(step: usize, pushes: usize) -> u32 {
    let mut digest = 0u32;
    for round in 0..pushes {
        let (mut stack, mut len) = ([7u32; 24], 0);
        while len < 3 * (pushes - round) {
            stack[len] = digest;
            len += step;
        }
        len = step % 2 + 23;
        while len > 0 {
            len -= 1;
            digest = digest.wrapping_mul(31).wrapping_add(stack[len]);
        }
    }
    digest
}

#[kernel]
fn stacks(out: &mut [u32], pushes: usize) {
    out[global_id()] = digest_of_a_stack(global_id() + 1, pushes);
}

fn a_stack_starts_with_its_fill_every_time(device: &AnyDevice) -> Checked {
    let mut out = Array::zeros(device, 5)?;
    stacks(&mut out, 6).launch(5)?;
    elements(
        out.to_vec()?,
        (1..=5).map(|step| digest_of_a_stack(step, 6)),
    )
}

/// Visits a binary tree, from a stack that starts with `START` roots. Each visit pushes `RISE` places, of
/// which it stores the first two.
#[device]
fn digest_of_a_search<const START: usize, const RISE: usize>(nodes: u32) -> u32 {
    let (mut stack, mut len) = ([1u32; 40], START);
    let mut digest = 0u32;
    for _ in 0..12 {
        if len == 0 {
            break;
        }
        len -= 1;
        let node = stack[len];
        digest = digest.wrapping_mul(31).wrapping_add(node);
        if 2 * node < nodes {
            (stack[len], stack[len + 1]) = (2 * node, 2 * node + 1);
            len += RISE;
        }
    }
    digest
}

fn a_search_reads_what_its_stack_holds(device: &AnyDevice) -> Checked {
    #[kernel]
    fn search<const START: usize, const RISE: usize>(out: &mut [u32]) {
        out[global_id()] = digest_of_a_search::<START, RISE>(global_id() as u32);
    }
    fn check<const START: usize, const RISE: usize>(device: &AnyDevice) -> Checked {
        let mut out = Array::zeros(device, 40)?;
        search::<START, RISE>(&mut out).launch(40)?;
        elements(
            out.to_vec()?,
            (0..40).map(digest_of_a_search::<START, RISE>),
        )
    }
    check::<1, 2>(device)?;
    check::<2, 1>(device)?;
    check::<3, 2>(device)?;
    check::<1, 3>(device)
}

/// A window whose start or end has wrapped is empty.
#[device]
fn digest_of_windows(centre: usize, width: usize) -> u32 {
    let mut digest = 1u32;
    for j in centre.wrapping_sub(2)..=centre.wrapping_add(2) {
        digest = digest.wrapping_mul(31).wrapping_add(j as u32);
    }
    for j in centre..centre.wrapping_add(width) {
        digest = digest.wrapping_mul(31).wrapping_add(j as u32);
    }
    for j in (centre as i32).wrapping_sub(1)..=(centre as i32).wrapping_add(1) {
        digest = digest.wrapping_mul(31).wrapping_add(j as u32);
    }
    digest
}

fn windows_around_an_item(device: &AnyDevice) -> Checked {
    #[kernel]
    fn windows(out: &mut [u32], first: usize, width: usize) {
        out[global_id()] = digest_of_windows(first + global_id(), width);
    }
    let launches = [
        (0, 3),
        (2, 0),
        (9, 5),
        (9, usize::MAX),
        (i32::MAX as usize - 3, 2),
        (usize::MAX - 6, 4),
    ];
    launches.into_iter().try_for_each(|(first, width)| {
        let mut out = Array::zeros(device, 6)?;
        windows(&mut out, first, width).launch(6)?;
        elements(
            out.to_vec()?,
            (0..6).map(|i| digest_of_windows(first + i, width)),
        )
    })
}

#[device]
fn narrow_statistics(bytes: &[i8], from: usize) -> [i16; 4] {
    let (mut least, mut wrapped, mut spread, mut size) = (i16::MAX, 0i8, 0u8, 0i8);
    for k in from + 1..bytes.len() {
        least = least.min((bytes[k] as i16 - bytes[k - 1] as i16).abs());
        wrapped = wrapped.wrapping_add(bytes[k]).max(-100);
        spread = spread.max((bytes[k] as u8).abs_diff(bytes[k - 1] as u8));
        size = size.min(bytes[k].wrapping_abs());
    }
    [least, wrapped as i16, spread as i16, size as i16]
}

fn narrow_minima_and_differences(device: &AnyDevice) -> Checked {
    #[kernel]
    fn statistics(out: &mut [[i16; 4]], bytes: &[i8]) {
        out[global_id()] = narrow_statistics(bytes, global_id());
    }
    let bytes = [5, 127, -128, 100, 90, -1, 0, 77, -77, 3];
    let mut out = Array::zeros(device, 10)?;
    statistics(&mut out, &Array::from_slice(device, &bytes)?).launch(10)?;
    elements(
        out.to_vec()?,
        (0..10).map(|from| narrow_statistics(&bytes, from)),
    )
}
