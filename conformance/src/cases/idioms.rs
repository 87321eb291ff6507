//! Plain code that some vendor's compiler or GPU has got wrong.

use gridlane::lang::matrix::{Accumulator, Left};

use super::prelude::*;

pub fn register(cases: &mut Registry) {
    add!(cases:
        extremes_of_negations,
        division_of_widened_negatives,
        local_arrays_read_backwards,
        a_product_keeps_its_zeros_sign_as_a_half[Feature::F16, Feature::IeeeFloats],
        a_nans_sign_is_flipped_and_cleared[Feature::IeeeFloats, Feature::F64],
        a_factor_is_kept_through_a_loop[Feature::F16, Feature::Subgroups, Capability::CompiledCode],
    );
    cases.add("atomics_in_pinned_memory", |device| {
        mapped_atomics(Array::pinned(device, 6)?, Array::pinned(device, 3)?)
    });
    let in_unified =
        |device: &AnyDevice| mapped_atomics(Array::unified(device, 6)?, Array::unified(device, 3)?);
    cases
        .add("atomics_in_unified_memory", in_unified)
        .needs([Capability::SharedWithHost]);
}

fn extremes_of_negations(device: &AnyDevice) -> Checked {
    #[device]
    fn extreme(best: i32, x: i32, spelling: u8) -> i32 {
        match spelling {
            0 => best.max(-x),
            1 => best.min(-x),
            2 if -x > best => -x,
            2 => best,
            3 => best.min(-x.abs()),
            4 => (best as i16).max(-(x as i16)) as i32,
            _ => (best as u32).max((!x as u32).wrapping_add(1)) as i32,
        }
    }
    // A kernel for each spelling, since the defect needs a negation that has one use.
    #[kernel]
    fn down_columns(out: &mut [i32], x: &View<i32, 2>, #[constant] spelling: u8) {
        let mut best = 0;
        for row in 0..x.shape()[0] {
            best = extreme(best, x[[row, global_id()]], spelling);
        }
        out[global_id()] = best;
    }
    let [rows, cols] = [37, 105];
    let values = integers(rows * cols, 1);
    let x = Array::from_shape(device, [rows, cols], &values)?;
    let mut out = Array::zeros(device, cols)?;
    for spelling in 0..6 {
        down_columns(&mut out, &x, spelling).launch(cols)?;
        let column = |col: usize| values[col..].iter().step_by(cols);
        let want = |col| column(col).fold(0, |best, &x| extreme(best, x, spelling));
        elements(out.to_vec()?, (0..cols).map(want))?;
    }
    Ok(())
}

fn division_of_widened_negatives(device: &AnyDevice) -> Checked {
    #[device]
    fn divide(x: i32, n: u32, table: &[u32]) -> [u64; 8] {
        [
            x as u64 % 1000,
            x as u64 / 1000,
            (x as usize % n as usize) as u64,
            (x as i16 as u32 % n as u8 as u32) as u64,
            (x as u8 as u64).wrapping_sub(n as u8 as u64) % 7,
            ((x << 31) as i64 / (n as i32 - 11) as i64) as u64,
            table[x as usize % table.len()] as u64,
            // This index is proven, and so has no check.
            table[x as i16 as usize % 10] as u64,
        ]
    }
    #[kernel]
    fn run(out: &mut [[u64; 8]], x: &[i32], n: u32, table: &[u32]) {
        out[global_id()] = divide(x[global_id()], n, table);
    }
    let (values, table) = ([7, -1, -2, -9227, -30000, 12345], Vec::from_iter(0..10));
    let x = Array::from_slice(device, &values)?;
    let mut out = Array::zeros(device, values.len())?;
    run(&mut out, &x, 10, &Array::from_slice(device, &table)?).launch(values.len())?;
    elements(out.to_vec()?, values.map(|x| divide(x, 10, &table)))
}

fn local_arrays_read_backwards(device: &AnyDevice) -> Checked {
    #[device]
    fn look_up(x: &[u32], item: usize) -> [u32; 3] {
        let (mut table, mut bins, mut window) = ([0u32; 100], [0u32; 101], 0);
        for k in 0..100 {
            table[k] = x[k] * 3;
            bins[(x[k] as isize - x[item] as isize + 50) as usize] += 1;
        }
        for k in 0..x.len().min(40) {
            window += table[item % 32 + 40 - k] * x[k];
        }
        [table[99 - x[item] as usize], bins[49] + bins[51], window]
    }
    #[kernel]
    fn run(out: &mut [[u32; 3]], x: &[u32]) {
        out[global_id()] = look_up(x, global_id());
    }
    let values: Vec<u32> = (0..100).map(|i| i * 7 % 50).collect();
    let mut out = Array::zeros(device, 40)?;
    run(&mut out, &Array::from_slice(device, &values)?).launch(40)?;
    elements(out.to_vec()?, (0..40).map(|item| look_up(&values, item)))
}

fn a_product_keeps_its_zeros_sign_as_a_half(device: &AnyDevice) -> Checked {
    #[kernel(strict_float)]
    fn run(out: &mut [u16], x: &[f32], factor: f32) {
        out[global_id()] = f16::from_f32(x[global_id()] * factor).to_bits();
    }
    let mut out = Array::zeros(device, 2)?;
    run(&mut out, &Array::from_slice(device, &[-1.0, 1.0])?, 0.0).launch(2)?;
    elements(out.to_vec()?, [0x8000, 0])
}

fn a_nans_sign_is_flipped_and_cleared(device: &AnyDevice) -> Checked {
    #[device]
    fn signs(bits: u32) -> [u64; 6] {
        let narrow = f32::from_bits(bits);
        let wide = f64::from_bits((bits as u64) << 32 | 0x7ff8 << 48);
        [
            (-narrow).is_sign_negative() as u64,
            (-narrow.abs()).to_bits() as u64,
            (if bits % 2 == 1 { -narrow } else { narrow.abs() }).to_bits() as u64,
            1f32.copysign(-narrow).to_bits() as u64,
            (-wide).to_bits(),
            wide.abs().to_bits(),
        ]
    }
    #[kernel]
    fn run(out: &mut [[u64; 6]], stored: &mut [f32], bits: &[u32]) {
        out[global_id()] = signs(bits[global_id()]);
        stored[global_id()] = -f32::from_bits(bits[global_id()] + 4);
    }
    let nans = [0x7fc0_0001, 0x7fc0_0002, 0xffc0_0001, 0xffc0_0002];
    let (mut out, mut stored) = (Array::zeros(device, 4)?, Array::zeros(device, 4)?);
    run(&mut out, &mut stored, &Array::from_slice(device, &nans)?).launch(4)?;
    elements(out.to_vec()?, nans.map(signs))?;
    let stored: Vec<_> = stored.to_vec()?.into_iter().map(f32::to_bits).collect();
    elements(stored, nans.map(|bits| (bits + 4) ^ 1 << 31))
}

/// As in attention: one left factor is loaded before the loop, and another within it.
fn a_factor_is_kept_through_a_loop(device: &AnyDevice) -> Checked {
    /// Adds up `(a b) b`, once a turn.
    #[kernel]
    fn run(c: &mut View<f32, 2>, a: &View<f16, 2>, b: &View<f16, 2>, turns: usize, from: usize) {
        let mut right = shared::<f16, _>([64, 64]);
        let mut passed = shared::<f16, _>([64, 64]);
        workgroup::copy(&mut right, [0, 0], b, [0, 0], [64, 64]);
        let row = 16 * subgroup::id();
        let kept: Left<f16, 16, 64> = matrix::load(a, [row, 0]);
        let mut sums: Accumulator<f16, 16, 64> = matrix::zeros();
        for turn in 0..turns {
            barrier();
            let mut first: Accumulator<f16, 16, 64> =
                matrix::mul_add(kept, matrix::load(&right, [0, 0]), matrix::zeros());
            // The launch never takes this branch, but the defect needs it.
            if turn >= from {
                first = matrix::map(first, |[i, j], x| if j > i + turn { 0.0 } else { x });
            }
            // In the subgroups' own order, the factor would stay in shared memory and need no registers.
            let place = [48 - row, 0];
            matrix::store(&mut passed, place, first);
            barrier();
            let second: Left<f16, 16, 64> = matrix::load(&passed, place);
            sums = matrix::mul_add(second, matrix::load(&right, [0, 0]), sums);
        }
        matrix::store(c, [row, 0], sums);
    }
    let [a, b] = [1, 2].map(|seed| Vec::from_iter(integers(4096, seed).iter().map(|x| x % 2)));
    let upload = |values: &[i32]| {
        let halves = Vec::from_iter(values.iter().map(|&x| f16::from_f32(x as f32)));
        Array::from_shape(device, [64, 64], &halves)
    };
    let times_b = |x: &[i32]| {
        let element = |at: usize| {
            (0..64)
                .map(|k| x[at / 64 * 64 + k] * b[64 * k + at % 64])
                .sum()
        };
        (0..4096).map(element).collect::<Vec<i32>>()
    };
    let mut c = Array::zeros(device, [64, 64])?;
    run(&mut c, &upload(&a)?, &upload(&b)?, 3, 64)
        .workgroup(4 * device.info().subgroup_size)
        .launch_groups(1)?;
    let once = times_b(&times_b(&a));
    elements(c.to_vec()?, once.iter().map(|&x| 3.0 * x as f32))
}

fn mapped_atomics(mut whole: Array<i32>, mut real: Array<f32>) -> Checked {
    #[kernel]
    fn run(whole: &[Atomic<i32>], real: &[Atomic<f32>], x: &[i32]) {
        let value = x[global_id()];
        whole[0].fetch_add(value);
        whole[1].fetch_min(value);
        whole[2].fetch_max(value);
        whole[3].fetch_or(value & 0x55);
        whole[4].fetch_xor(value);
        whole[5].fetch_and(!(value & 0x33));
        real[0].fetch_add(value as f32);
        real[1].fetch_min(value as f32);
        real[2].fetch_max(value as f32);
    }
    let (device, values) = (whole.device(), integers(300, 1));
    whole.copy_from(&Array::from_slice(&device, &[0, 0, 0, 0, 0, -1])?)?;
    run(&mut whole, &mut real, &Array::from_slice(&device, &values)?).launch(values.len())?;
    let fold = |combine: fn(i32, i32) -> i32| values.iter().copied().fold(0, combine);
    let (sum, least, most) = (fold(|a, b| a + b), fold(i32::min), fold(i32::max));
    let (any, odd) = (fold(|a, b| a | b), fold(|a, b| a ^ b));
    elements(
        whole.to_vec()?,
        [sum, least, most, any & 0x55, odd, !(any & 0x33)],
    )?;
    elements(real.to_vec()?, [sum, least, most].map(|x| x as f32))
}
