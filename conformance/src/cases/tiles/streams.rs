//! Loops that bring tiles through shared memory, whose copies a GPU starts early.

use gridlane::lang::matrix::{Accumulator, Left, Right};

use super::super::prelude::*;
use super::{expected, small};

pub fn register(cases: &mut Registry) {
    add!(cases:
        a_loop_of_products_is_entered_twice[Feature::F16],
        a_loop_of_transposed_factors[Feature::F16],
        a_loop_that_never_runs[Feature::F16],
        a_fault_after_a_loop_of_products[Feature::F16],
        a_table_chooses_each_tile,
        the_last_tile_outlasts_its_loop,
    );
}

const SIDE: usize = 64;

/// One group multiplies each 64 rows of `a` in turn, as far as `depth`. `b` has 64 columns at most.
#[kernel(subgroups = 4)]
fn multiply(
    c: &mut View<i32, 2>,
    [a, b]: [&View<f16, 2>; 2],
    depth: usize,
    scales: &[f32],
    #[constant] is_transposed: bool,
) {
    let mut a_tile = shared::<f16, _>([SIDE, SIDE]);
    let mut b_tile = shared::<f16, _>([SIDE, SIDE]);
    let own = 16 * subgroup::id();
    for row in (0..c.shape()[0]).step_by(SIDE) {
        let mut sums: Accumulator<f16, 16, SIDE> = matrix::zeros();
        for k in (0..depth).step_by(SIDE) {
            let [in_a, in_b] = match is_transposed {
                true => [[k, row], [0, k]],
                false => [[row, k], [k, 0]],
            };
            workgroup::copy(&mut a_tile, [0, 0], a, in_a, [SIDE, SIDE]);
            workgroup::copy(&mut b_tile, [0, 0], b, in_b, [SIDE, SIDE]);
            barrier();
            let (left, right): (Left<f16, 16, SIDE>, Right<f16, SIDE, SIDE>) = match is_transposed {
                true => (
                    matrix::load_transposed(&a_tile, [own, 0]),
                    matrix::load_transposed(&b_tile, [0, 0]),
                ),
                false => (
                    matrix::load(&a_tile, [own, 0]),
                    matrix::load(&b_tile, [0, 0]),
                ),
            };
            sums = matrix::mul_add(left, right, sums);
            barrier();
        }
        matrix::store(c, [row + own, 0], sums);
    }
    barrier();
    if local_id() < 2 {
        c[[0, local_id()]] *= scales[local_id()] as i32;
    }
}

fn check_product(device: &AnyDevice, [m, n, k]: [usize; 3], is_transposed: bool) -> Checked {
    let stored = |[i, j]: [usize; 2]| if is_transposed { [j, i] } else { [i, j] };
    let shapes = [[m, k.max(8)], [k.max(8), n]].map(stored);
    let ((a, left), (b, right)) = (small(device, shapes[0], 1)?, small(device, shapes[1], 2)?);
    let (mut c, ones) = (
        Array::zeros(device, [m, n])?,
        Array::from_slice(device, &[1.0; 2])?,
    );
    multiply(&mut c, [&a, &b], k, &ones, is_transposed).launch_groups(1)?;
    let at = |factor: usize, position| {
        let [row, col] = stored(position);
        row * shapes[factor][1] + col
    };
    let product = expected(
        [m, n],
        k,
        |i, k| left[at(0, [i, k])],
        |k, j| right[at(1, [k, j])],
    );
    elements(c.to_vec()?, product)
}

fn a_loop_of_products_is_entered_twice(device: &AnyDevice) -> Checked {
    check_product(device, [72, 56, 200], false)
}

fn a_loop_of_transposed_factors(device: &AnyDevice) -> Checked {
    check_product(device, [64, 64, 128], true)
}

fn a_loop_that_never_runs(device: &AnyDevice) -> Checked {
    check_product(device, [64, 64, 0], false)
}

fn a_fault_after_a_loop_of_products(device: &AnyDevice) -> Checked {
    let (a, mut c) = (
        small(device, [64, 64], 1)?.0,
        Array::zeros(device, [64, 64])?,
    );
    let too_few = Array::from_slice(device, &[1.0])?;
    let launched = multiply(&mut c, [&a, &a], 64, &too_few, false).launch_groups(1);
    error(
        launched.and_then(|()| c.to_vec()),
        &["the len is 1 but the index is 1"],
    )
    .map(drop)
}

/// Row `page` of `totals` gets the sum of each column of 8 rows of `x`, from `starts[page]` on. The last
/// column of the tile is never copied to.
#[kernel(workgroup = 32)]
fn sum_pages(totals: &mut View<i32, 2>, x: &View<i32, 2>, starts: &[u32]) {
    let mut tile = shared::<i32, _>([8, 36]);
    for page in 0..starts.len() {
        workgroup::copy(&mut tile, [0, 0], x, [starts[page] as usize, 0], [8, 32]);
        barrier();
        let column = (0..8).map(|row| tile[[row, local_id()]] + tile[[row, 35]]);
        totals[[page, local_id()]] = column.sum();
        barrier();
    }
}

fn a_table_chooses_each_tile(device: &AnyDevice) -> Checked {
    let starts = Vec::from_iter((0..21).map(|page| page * 11 % 45));
    let ((x, values), mut totals) = (small(device, [40, 28], 3)?, Array::zeros(device, [21, 32])?);
    sum_pages(&mut totals, &x, &Array::from_slice(device, &starts)?).launch_groups(1)?;
    let total = |at: usize| {
        let (first, col) = (starts[at / 32] as usize, at % 32);
        let rows = (first..first + 8).filter(|&row| row < 40 && col < 28);
        rows.map(|row| values[row * 28 + col]).sum::<i32>()
    };
    elements(totals.to_vec()?, (0..21 * 32).map(total))
}

fn the_last_tile_outlasts_its_loop(device: &AnyDevice) -> Checked {
    #[kernel(workgroup = 32)]
    fn sum_and_last(out: &mut [i32], x: &View<i32, 2>) {
        let (mut tile, mut sum) = (shared::<i32, _>([1, 32]), 0);
        for row in 0..x.shape()[0] {
            barrier();
            workgroup::copy(&mut tile, [0, 0], x, [row, 0], [1, 32]);
            barrier();
            sum += tile[[0, local_id()]];
        }
        out[local_id()] = 100 * sum + tile[[0, local_id()]];
    }

    let ((x, values), mut out) = (small(device, [19, 32], 4)?, Array::zeros(device, 32)?);
    sum_and_last(&mut out, &x).launch_groups(1)?;
    let sum = |col: usize| values[col..].iter().step_by(32).sum::<i32>();
    elements(
        out.to_vec()?,
        (0..32).map(|col| 100 * sum(col) + values[18 * 32 + col]),
    )
}
