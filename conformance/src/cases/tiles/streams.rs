//! Loops that bring tiles through shared memory, whose copies a GPU starts early.

use gridlane::lang::matrix::{Accumulator, Left, Right};

use super::super::prelude::*;
use super::{expected, small};

pub fn register(cases: &mut Registry) {
    add!(cases:
        a_loop_of_products_is_entered_twice[Feature::F16],
        two_loops_of_products_add_to_the_same_sums[Feature::F16],
        a_loop_of_transposed_factors[Feature::F16],
        a_loop_that_never_runs[Feature::F16],
        a_fault_after_a_loop_of_products[Feature::F16],
        a_table_chooses_each_tile,
        tiles_of_bytes_and_of_words,
        tiles_of_halves_and_of_doubles[Feature::F16, Feature::F64],
        the_last_tile_outlasts_its_loop,
        a_copy_overwrites_a_part_of_another,
        an_outer_loop_moves_a_copy,
        two_loops_stream_their_own_tiles,
        faults_before_and_in_a_loop_of_copies,
        copies_of_any_shape_from_anywhere,
        a_loop_of_factors_in_parts_of_tiles[Feature::F16],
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

/// Each multiplies the first rows of a matrix by their transpose. The second loop's tile is twice as
/// wide, and it ends with a tile that lies far beyond the matrix.
fn two_loops_of_products_add_to_the_same_sums(device: &AnyDevice) -> Checked {
    #[device]
    fn add_square<const DEPTH: usize>(
        mut sums: Accumulator<f16, 16, 16>,
        x: &View<f16, 2>,
        starts: &[u32],
    ) -> Accumulator<f16, 16, 16> {
        let mut tile = shared::<f16, _>([SIDE, DEPTH]);
        for &start in starts {
            workgroup::copy(
                &mut tile,
                [0, 0],
                x,
                [0, SIDE * start as usize],
                [SIDE, DEPTH],
            );
            barrier();
            let left: Left<f16, 16, DEPTH> = matrix::load(&tile, [16 * subgroup::id(), 0]);
            sums = matrix::mul_add(left, matrix::load_transposed(&tile, [0, 0]), sums);
            barrier();
        }
        sums
    }

    #[kernel(subgroups = 4)]
    fn squares(c: &mut View<i32, 2>, x: &View<f16, 3>, [narrow, wide]: [&[u32]; 2]) {
        let mut sums = add_square::<64>(matrix::zeros(), x.index_axis(0, 0), narrow);
        if x.shape()[0] > 1 {
            sums = add_square::<128>(sums, x.index_axis(0, 1), wide);
        }
        matrix::store(c, [16 * subgroup::id(), 0], sums);
    }

    let ([rows, depth], mut c) = ([40, 200], Array::zeros(device, [40, 16])?);
    let (x, values) = small(device, [2 * rows, depth], 1)?;
    let narrow = Array::from_slice(device, &[0, 1, 2, 3])?;
    let wide = Array::from_slice(device, &[2, 0, u32::MAX])?;
    let x = x.reshape([2, rows, depth])?;
    squares(&mut c, &x, [&narrow, &wide]).launch_groups(1)?;
    let at = |row: usize, k: usize| values[(k / depth * rows + row) * depth + k % depth];
    let sums = expected([rows, 16], 2 * depth, at, |k, j| at(j, k));
    elements(c.to_vec()?, sums)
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
/// columns of the tile are never copied to.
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
    for width in [28, 40] {
        let (x, values) = small(device, [40, width], 3)?;
        let mut totals = Array::zeros(device, [21, 32])?;
        sum_pages(&mut totals, &x, &Array::from_slice(device, &starts)?).launch_groups(1)?;
        let total = |at: usize| {
            let (first, col) = (starts[at / 32] as usize, at % 32);
            let rows = (first..first + 8).filter(|&row| row < 40 && col < width);
            rows.map(|row| values[row * width + col]).sum::<i32>()
        };
        elements(totals.to_vec()?, (0..21 * 32).map(total))?;
    }
    Ok(())
}

/// Each group takes 8 rows of `x`, and each item weighs every 64th of their columns by its step. The padding of
/// the tile's rows is never read.
#[kernel(workgroup = 64)]
fn weigh_columns<T: Number>(out: &mut [i32], x: &View<T, 2>, #[constant] padding: usize) {
    let (mut tile, mut sum) = (shared::<T, _>([8, 64 + padding]), 0);
    for step in 0..x.shape()[1].div_ceil(64) {
        workgroup::copy(&mut tile, [0, 0], x, [8 * group_id(), 64 * step], [8, 64]);
        barrier();
        for row in 0..8 {
            sum += (step + row) as i32 * tile[[row, local_id()]].cast_to::<i32>();
        }
        barrier();
    }
    out[global_id()] = sum;
}

fn check_columns<T: Number>(device: &AnyDevice) -> Checked {
    let [rows, cols] = [13, 720];
    let ((x, values), mut out) = (
        small::<T>(device, [rows, cols], 10)?,
        Array::zeros(device, 128)?,
    );
    let sum = |item: usize| {
        let own =
            (0..rows * cols).filter(|at| at / cols / 8 == item / 64 && at % cols % 64 == item % 64);
        own.map(|at| (at % cols / 64 + at / cols % 8) as i32 * values[at])
            .sum::<i32>()
    };
    for padding in [0, 1, 16] {
        weigh_columns(&mut out, &x, padding).launch_groups(2)?;
        elements(out.to_vec()?, (0..128).map(sum))?;
    }
    Ok(())
}

fn tiles_of_bytes_and_of_words(device: &AnyDevice) -> Checked {
    check_columns::<i8>(device)?;
    check_columns::<f32>(device)
}

fn tiles_of_halves_and_of_doubles(device: &AnyDevice) -> Checked {
    check_columns::<f16>(device)?;
    check_columns::<f64>(device)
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

/// The sum of a column of `x`, which has 32, over these rows.
fn column_sum(x: &[i32], rows: impl IntoIterator<Item = usize>, col: usize) -> i32 {
    rows.into_iter().map(|row| x[32 * row + col]).sum()
}

fn a_copy_overwrites_a_part_of_another(device: &AnyDevice) -> Checked {
    #[kernel(workgroup = 32)]
    fn sum_patched(out: &mut [i32], x: &View<i32, 2>) {
        let (mut tile, mut sum) = (shared::<i32, _>([1, 32]), 0);
        for row in 0..x.shape()[0] {
            workgroup::copy(&mut tile, [0, 0], x, [row, 0], [1, 32]);
            barrier();
            workgroup::copy(&mut tile, [0, 16], x, [row, 0], [1, 16]);
            barrier();
            sum += tile[[0, local_id()]];
            barrier();
        }
        out[local_id()] = sum;
    }

    let ((x, values), mut out) = (small(device, [11, 32], 5)?, Array::zeros(device, 32)?);
    sum_patched(&mut out, &x).launch_groups(1)?;
    let sums = (0..32).map(|col| column_sum(&values, 0..11, col % 16));
    elements(out.to_vec()?, sums)
}

/// The second round still sees the last row that the first one copied.
fn an_outer_loop_moves_a_copy(device: &AnyDevice) -> Checked {
    #[kernel(workgroup = 32)]
    fn sum_both(out: &mut [i32], x: &View<i32, 2>, rounds: usize) {
        let (mut tile, mut sum) = (shared::<i32, _>([2, 32]), 0);
        for round in 0..rounds {
            for row in 0..x.shape()[0] {
                workgroup::copy(&mut tile, [round % 2, 0], x, [row, 0], [1, 32]);
                barrier();
                sum += tile[[0, local_id()]] + tile[[1, local_id()]];
                barrier();
            }
        }
        out[local_id()] = sum;
    }

    let ((x, values), mut out) = (small(device, [5, 32], 6)?, Array::zeros(device, 32)?);
    sum_both(&mut out, &x, 2).launch_groups(1)?;
    let sum = |col| 2 * column_sum(&values, 0..5, col) + column_sum(&values, [4; 5], col);
    elements(out.to_vec()?, (0..32).map(sum))
}

/// The first declares its tile and has a collective. The second is in a branch, and passes values on
/// through other shared memory.
fn two_loops_stream_their_own_tiles(device: &AnyDevice) -> Checked {
    #[kernel(workgroup = 32)]
    fn sum_twice(out: &mut View<i32, 2>, x: &View<i32, 2>) {
        let (own, mut sum) = (local_id(), 0);
        for row in 0..x.shape()[0] {
            let mut tile = shared::<i32, _>([2, 32]);
            workgroup::copy(&mut tile, [1, 0], x, [row, 0], [1, 32]);
            barrier();
            sum += workgroup::sum(tile[[0, own]] + tile[[1, own]]);
        }
        if group_id() == 1 {
            let (mut tile, mut passed) = (shared::<i32, _>([1, 32]), shared::<i32, _>([1, 32]));
            for row in (1..x.shape()[0]).step_by(2) {
                workgroup::copy(&mut tile, [0, 0], x, [row, 0], [1, 32]);
                barrier();
                passed[[0, own]] = tile[[0, own]];
                barrier();
                sum += passed[[0, 31 - own]];
            }
        }
        out[[group_id(), own]] = sum;
    }

    let ((x, values), mut out) = (small(device, [21, 32], 7)?, Array::zeros(device, [2, 32])?);
    sum_twice(&mut out, &x).launch_groups(2)?;
    let total: i32 = values.iter().sum();
    let second = (0..32).map(|col| total + column_sum(&values, (1..21).step_by(2), 31 - col));
    elements(out.to_vec()?, [total; 32].into_iter().chain(second))
}

/// The whole group fails the first two checks together, and one item fails the last.
fn faults_before_and_in_a_loop_of_copies(device: &AnyDevice) -> Checked {
    #[kernel(workgroup = 32)]
    fn weigh(out: &mut [i32], x: &View<i32, 2>, [first, by_row, by_item]: [&[i32]; 3]) {
        let mut tile = shared::<i32, _>([1, 32]);
        let mut sum = first[group_id()];
        for row in 0..x.shape()[0] {
            workgroup::copy(&mut tile, [0, 0], x, [row, 0], [1, 32]);
            barrier();
            sum += tile[[0, local_id()]] * by_row[row] * by_item[row + local_id()];
            barrier();
        }
        out[global_id()] = sum;
    }

    let x = small(device, [12, 32], 8)?.0;
    for (short, len) in [(0, 1), (1, 9), (2, 40)] {
        let ones = |at| Array::from_slice(device, &[1; 64][..if at == short { len } else { 64 }]);
        let mut out = Array::zeros(device, 64)?;
        let launched = weigh(&mut out, &x, [&ones(0)?, &ones(1)?, &ones(2)?]).launch_groups(2);
        let text = format!("the len is {len} but the index is {len}");
        error(launched.and_then(|()| out.to_vec()), &[&text])?;
    }
    Ok(())
}

fn copies_of_any_shape_from_anywhere(device: &AnyDevice) -> Checked {
    #[kernel(workgroup = 32)]
    fn sum_parts(out: &mut [i32], x: &View<i32, 2>, left: usize, width: usize) {
        let (mut tile, mut other) = (shared::<i32, _>([1, 32]), shared::<i32, _>([1, 32]));
        let mut sum = 0;
        for row in 0..x.shape()[0] {
            workgroup::copy(&mut tile, [0, 0], x, [row, left], [1, width]);
            barrier();
            sum += tile[[0, local_id()]];
            barrier();
        }
        for row in 0..x.shape()[0] {
            workgroup::copy(&mut other, [0, 0], x, [row, left], [1, 16]);
            workgroup::copy(&mut other, [0, 16], x, [row, 0], [1, 0]);
            barrier();
            sum += 100 * other[[0, local_id()]];
            barrier();
        }
        out[local_id()] = sum;
    }

    let ((row, values), mut out) = (small(device, [1, 32], 9)?, Array::zeros(device, 32)?);
    for (left, width) in [(0, 0), (23, 7), (usize::MAX - 3, 32)] {
        let repeated = row.view().broadcast([10, 32])?;
        sum_parts(&mut out, repeated, left, width).launch_groups(1)?;
        let sum = |col: usize| {
            let weight = i32::from(col < width) + 100 * i32::from(col < 16);
            10 * weight * values.get(left.saturating_add(col)).unwrap_or(&0)
        };
        elements(out.to_vec()?, (0..32).map(sum))?;
    }
    Ok(())
}

/// The tiles have 36 rows in all, so only several stages of them are whole periods of a swizzle.
fn a_loop_of_factors_in_parts_of_tiles(device: &AnyDevice) -> Checked {
    #[kernel(subgroups = 1)]
    fn multiply_parts(c: &mut View<i32, 2>, a: &View<f16, 2>, b: &View<f16, 2>) {
        let mut tiles = shared::<f16, _>([2, 18, SIDE]);
        let mut sums: Accumulator<f16, 16, 16> = matrix::zeros();
        for k in (0..a.shape()[1]).step_by(SIDE) {
            workgroup::copy(tiles.index_axis_mut(0, 0), [1, 0], a, [0, k], [16, SIDE]);
            workgroup::copy(tiles.index_axis_mut(0, 1), [2, 0], b, [0, k], [16, SIDE]);
            barrier();
            let left: Left<f16, 16, SIDE> = matrix::load(tiles.index_axis(0, 0), [1, 0]);
            let right = matrix::load_transposed(tiles.index_axis(0, 1), [0, 2]);
            sums = matrix::mul_add(left, right, sums);
            barrier();
        }
        matrix::store(c, [0, 0], sums);
    }

    let depth = 200;
    let ((a, left), (b, right)) = (
        small(device, [16, depth], 1)?,
        small(device, [16, depth], 2)?,
    );
    let mut c = Array::zeros(device, [16, 16])?;
    multiply_parts(&mut c, &a, &b).launch_groups(1)?;
    let product = expected(
        [16, 16],
        depth,
        |i, k| left[i * depth + k],
        |k, j| right[j * depth + k],
    );
    elements(c.to_vec()?, product)
}
