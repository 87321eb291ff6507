//! Large constant arrays, which the compiler keeps once for all the items.

use gridlane::Recording;

use super::prelude::*;

pub fn register(cases: &mut Registry) {
    add!(cases: tables_of_several_types, a_bad_index_faults, a_copy_can_be_changed);
}

const SQUARES: [u8; 40] = {
    let (mut table, mut i) = ([0; 40], 0);
    while i < 40 {
        table[i] = (i * i) as u8;
        i += 1;
    }
    table
};
const STEPS: [(i16, f32); 9] = [
    (-4, 0.5),
    (-3, 1.0),
    (-2, 1.5),
    (-1, 2.0),
    (0, 2.5),
    (1, 3.0),
    (2, 3.5),
    (3, 4.0),
    (4, 4.5),
];

#[device]
fn mix(at: usize) -> f32 {
    let mut sum = SQUARES[at] as f32 + SQUARES[7] as f32;
    for (step, weight) in STEPS {
        sum += step as f32 * weight;
    }
    sum + STEPS[at % 9].0 as f32 * STEPS[(at + 1) % 9].1
}

#[kernel]
fn look_up(out: &mut [f32], at: &[u32]) {
    out[global_id()] = mix(at[global_id()] as usize);
}

fn tables_of_several_types(device: &AnyDevice) -> Checked {
    let indexes: Vec<u32> = (0..100).map(|i| i * 7 % 40).collect();
    let (mut out, at) = (
        Array::zeros(device, 100)?,
        Array::from_slice(device, &indexes)?,
    );
    // The kernel is first compiled within a capture.
    Recording::capture(device, || look_up(&mut out, &at).launch(100))?.replay()?;
    elements(out.to_vec()?, indexes.iter().map(|&at| mix(at as usize)))
}

fn a_bad_index_faults(device: &AnyDevice) -> Checked {
    let (mut out, at) = (
        Array::zeros(device, 2)?,
        Array::from_slice(device, &[39, 40])?,
    );
    look_up(&mut out, &at).launch(2)?;
    error(out.to_vec(), &["[1]", "the len is 40"]).map(drop)
}

#[kernel]
fn change_copies(out: &mut [u32]) {
    let (mut late, mut varying) = (SQUARES, SQUARES);
    let before = late[global_id()];
    late[3] = 200;
    varying[global_id()] = 1;
    out[global_id()] = u32::from_le_bytes([before, late[global_id()], varying[3], SQUARES[3]]);
}

fn a_copy_can_be_changed(device: &AnyDevice) -> Checked {
    let mut out = Array::zeros(device, 4)?;
    change_copies(&mut out).launch(4)?;
    let expected = [[0, 0, 9, 9], [1, 1, 9, 9], [4, 4, 9, 9], [9, 200, 1, 9]];
    elements(out.to_vec()?, expected.map(u32::from_le_bytes))
}
