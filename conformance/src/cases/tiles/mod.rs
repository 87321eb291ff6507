//! Matrix fragments and `workgroup::copy`. The factors are small integers, so every sum is exact.

mod fused;
mod streams;

use gridlane::lang::matrix::{Accumulator, Factor, Left, Right};

use super::numbers::Edges;
use super::prelude::*;

pub fn register(cases: &mut Registry) {
    macro_rules! floats {
        ($($ty:ident)*) => {$(
            cases.add(concat!("product::", stringify!($ty)), product::<$ty, 32, 32, 16>)
                .needs(<$ty>::FEATURE);
        )*};
    }
    floats!(f16 bf16 f32 f64);
    cases
        .add("a_product_of_odd_shapes", product::<f16, 5, 19, 18>)
        .needs([Feature::F16]);
    cases.add("product::i8", product::<i8, 16, 24, 32>);
    fused::register(cases);
    streams::register(cases);
    add!(cases:
        transposed_factors_in_shared_memory[Feature::F16],
        a_factor_that_all_subgroups_share[Feature::F16],
        a_map_of_loaded_sums,
        copies_are_padded[Feature::F16],
        a_fragment_out_of_bounds_faults[Feature::F16],
        a_copy_out_of_bounds_faults,
        partial_groups_fault,
        lanes_that_disagree_are_refused,
    );
}

/// A matrix of integers from -4 to 4.
fn small<T: Number>(
    device: &AnyDevice,
    shape: [usize; 2],
    seed: u64,
) -> Checked<(Array<T, 2>, Vec<i32>)> {
    let values: Vec<i32> = integers(shape[0] * shape[1], seed)
        .iter()
        .map(|x| x % 5)
        .collect();
    let typed: Vec<T> = values.iter().map(|x| x.cast_to()).collect();
    Ok((Array::from_shape(device, shape, &typed)?, values))
}

/// The first `shape` of a product, given each factor's element at a position.
fn expected(
    [rows, cols]: [usize; 2],
    depth: usize,
    left: impl Fn(usize, usize) -> i32,
    right: impl Fn(usize, usize) -> i32,
) -> impl Iterator<Item = i32> {
    (0..rows * cols).map(move |at| {
        (0..depth)
            .map(|k| left(at / cols, k) * right(k, at % cols))
            .sum()
    })
}

/// Each subgroup computes the next rows.
#[kernel]
fn multiply<T: Factor, const M: usize, const N: usize, const K: usize>(
    c: &mut View<i32, 2>,
    a: &View<T, 2>,
    b: &View<T, 2>,
) {
    let row = subgroup::id() * M;
    let mut sums: Accumulator<T, M, N> = matrix::zeros();
    for k in (0..a.shape()[1]).step_by(K) {
        let left: Left<T, M, K> = matrix::load(a, [row, k]);
        sums = matrix::mul_add(left, matrix::load(b, [k, 0]), sums);
    }
    matrix::store(c, [row, 0], sums);
}

/// The second subgroup's last row is beyond the output.
fn product<T: Factor, const M: usize, const N: usize, const K: usize>(
    device: &AnyDevice,
) -> Checked {
    let (shape, depth) = ([2 * M - 1, N], 2 * K);
    let ((a, left), (b, right)) = (
        small::<T>(device, [2 * M, depth], 1)?,
        small::<T>(device, [depth, N], 2)?,
    );
    let mut c = Array::zeros(device, shape)?;
    multiply::<T, M, N, K>(&mut c, &a, &b)
        .workgroup(2 * device.info().subgroup_size)
        .launch_groups(1)?;
    let want = expected(
        shape,
        depth,
        |i, k| left[i * depth + k],
        |k, j| right[k * N + j],
    );
    elements(c.to_vec()?, want)
}

/// `c` is `x * x` and then `xᵀ * xᵀ`, where `x` is the square of `tile` from `[0, col]` on.
#[kernel]
fn squares(c: &mut View<i32, 2>, from: &View<f16, 2>, #[constant] col: usize) {
    let mut tile = shared::<f16, _>([16, 24]);
    workgroup::copy(&mut tile, [0, 0], from, [0, 0], [16, 24]);
    barrier();
    let left: Left<f16, 16, 16> = matrix::load(&tile, [0, col]);
    let right: Right<f16, 16, 16> = matrix::load(&tile, [0, col]);
    matrix::store(c, [0, 0], matrix::mul_add(left, right, matrix::zeros()));
    let left: Left<f16, 16, 16> = matrix::load_transposed(&tile, [col, 0]);
    let right: Right<f16, 16, 16> = matrix::load_transposed(&tile, [col, 0]);
    matrix::store(c, [16, 0], matrix::mul_add(left, right, matrix::zeros()));
}

fn launch_squares(
    device: &AnyDevice,
    from: &Array<f16, 2>,
    col: usize,
) -> gridlane::Result<Vec<i32>> {
    let mut c = Array::zeros(device, [32, 16])?;
    let launch = squares(&mut c, from, col).workgroup(device.info().subgroup_size);
    launch.launch_groups(1)?;
    c.to_vec()
}

fn transposed_factors_in_shared_memory(device: &AnyDevice) -> Checked {
    let (from, values) = small(device, [16, 24], 3)?;
    // Only the first is aligned for an instruction that loads a whole fragment.
    for col in [8, 3] {
        let plain = |i: usize, j: usize| values[i * 24 + col + j];
        let transposed = |i, j| plain(j, i);
        let want = expected([16, 16], 16, plain, plain).chain(expected(
            [16, 16],
            16,
            transposed,
            transposed,
        ));
        elements(launch_squares(device, &from, col)?, want)?;
    }
    Ok(())
}

fn a_fragment_out_of_bounds_faults(device: &AnyDevice) -> Checked {
    let outcome = launch_squares(device, &small(device, [16, 24], 3)?.0, 16);
    error(
        outcome,
        &["the shape is [16, 24] but the tile is [16, 16] at [0, 16]"],
    )
    .map(drop)
}

/// `c` is the product of `a` with the top of `b`, and then with the transpose of its left.
#[kernel]
fn share_a_factor(c: &mut View<i32, 2>, a: &View<f16, 2>, b: &View<f16, 2>) {
    let mut tile = shared::<f16, _>([64, 64]);
    // The top is copied, and the rest written by ordinary stores.
    workgroup::copy(&mut tile, [0, 0], b, [0, 0], [16, 64]);
    for at in (16 * 64 + local_id()..64 * 64).step_by(workgroup_len()) {
        tile[[at / 64, at % 64]] = b[[at / 64, at % 64]];
    }
    barrier();
    let row = 16 * subgroup::id();
    let left: Left<f16, 16, 32> = matrix::load(a, [row, 0]);
    let right: Right<f16, 32, 64> = matrix::load(&tile, [0, 0]);
    matrix::store(c, [row, 0], matrix::mul_add(left, right, matrix::zeros()));
    let right: Right<f16, 32, 64> = matrix::load_transposed(&tile, [0, 0]);
    matrix::store(
        c,
        [64 + row, 0],
        matrix::mul_add(left, right, matrix::zeros()),
    );
}

fn a_factor_that_all_subgroups_share(device: &AnyDevice) -> Checked {
    let ((a, left), (b, right)) = (small(device, [64, 32], 8)?, small(device, [64, 64], 9)?);
    let mut c = Array::zeros(device, [128, 64])?;
    let launch = share_a_factor(&mut c, &a, &b).workgroup(4 * device.info().subgroup_size);
    launch.launch_groups(1)?;
    let left = |i: usize, k: usize| left[i * 32 + k];
    let plain = expected([64, 64], 32, left, |k, j| right[k * 64 + j]);
    let transposed = expected([64, 64], 32, left, |k, j| right[j * 64 + k]);
    elements(c.to_vec()?, plain.chain(transposed))
}

#[kernel]
fn add_bias(c: &mut View<f32, 2>, bias: &[f32]) {
    let sums: Accumulator<f32, 7, 20> = matrix::load(c, [1, 0]);
    let sums = matrix::map(sums, |[row, col], sum| 2.0 * sum + bias[col] * row as f32);
    matrix::store(c, [1, 0], sums);
}

fn a_map_of_loaded_sums(device: &AnyDevice) -> Checked {
    let ((mut c, before), (bias, biases)) = (
        small::<f32>(device, [9, 20], 4)?,
        small(device, [1, 20], 5)?,
    );
    let launch = add_bias(&mut c, &bias).workgroup(device.info().subgroup_size);
    launch.launch_groups(1)?;
    let want = before.iter().enumerate().map(|(at, &old)| match at / 20 {
        row @ 1..8 => 2 * old + biases[at % 20] * (row as i32 - 1),
        _ => old,
    });
    elements(c.to_vec()?, want.map(|x| x as f32))
}

/// Copies a tile to row 1 of shared memory that holds ones, and shows all of that.
#[kernel(workgroup = 64)]
fn show_tile<T: Number>(
    out: &mut [T],
    from: &View<T, 2>,
    corner: [usize; 2],
    #[constant] shape: [usize; 2],
) {
    let mut tile = shared::<T, _>([12, 24]);
    for at in (local_id()..12 * 24).step_by(64) {
        tile[[at / 24, at % 24]] = T::ONE;
    }
    barrier();
    workgroup::copy(&mut tile, [1, 0], from, corner, shape);
    barrier();
    for at in (local_id()..12 * 24).step_by(64) {
        out[at] = tile[[at / 24, at % 24]];
    }
}

fn copies_are_padded(device: &AnyDevice) -> Checked {
    let (whole, _) = small::<f16>(device, [10, 32], 6)?;
    let mut out = Array::zeros(device, 12 * 24)?;
    let ragged = whole.slice((.., ..21))?;
    let cases = [
        (ragged, [2, 8], [11, 16]),
        (ragged, [usize::MAX, 0], [11, 16]),
        (ragged, [0, 3], [5, 22]),
        (ragged.t(), [16, 0], [11, 16]),
    ];
    for (from, corner, shape) in cases {
        show_tile(&mut out, from, corner, shape).launch_groups(1)?;
        let (values, [rows, cols]) = (from.to_vec()?, from.shape());
        let want = (0..12 * 24usize).map(|at| {
            let (i, j) = ((at / 24).wrapping_sub(1), at % 24);
            match (corner[0].saturating_add(i), corner[1] + j) {
                _ if i >= shape[0] || j >= shape[1] => f16::ONE,
                (row, col) if row < rows && col < cols => values[row * cols + col],
                _ => f16::ZERO,
            }
        });
        elements(out.to_vec()?, want)?;
    }
    Ok(())
}

fn a_copy_out_of_bounds_faults(device: &AnyDevice) -> Checked {
    let (from, mut out) = (
        small::<i32>(device, [12, 8], 7)?.0,
        Array::zeros(device, 12 * 24)?,
    );
    show_tile(&mut out, &from, [0, 0], [12, 8]).launch_groups(1)?;
    error(out.to_vec(), &["the tile is [12, 8] at [1, 0]"]).map(drop)
}

fn partial_groups_fault(device: &AnyDevice) -> Checked {
    let (mut c, bias) = (Array::zeros(device, [9, 20])?, Array::zeros(device, 20)?);
    let lanes = device.info().subgroup_size;
    add_bias(&mut c, &bias).workgroup(2 * lanes).launch(lanes)?;
    error(c.to_vec(), &["need full workgroups"])?;
    add_bias(&mut c, &bias)
        .workgroup(lanes + 1)
        .launch_groups(1)?;
    error(c.to_vec(), &["need full subgroups"]).map(drop)
}

fn lanes_that_disagree_are_refused(device: &AnyDevice) -> Checked {
    #[kernel(workgroup = 64)]
    fn by_item(c: &mut View<f32, 2>) {
        matrix::store(c, [local_id(), 0], matrix::zeros::<f32, 1, 1>());
    }

    #[kernel(workgroup = 64)]
    fn in_a_branch(c: &mut View<f32, 2>) {
        if local_id() < 5 {
            matrix::store(c, [0, 0], matrix::zeros::<f32, 1, 1>());
        }
    }

    #[kernel(workgroup = 64)]
    fn by_subgroup(from: &View<f32, 2>) {
        let mut tile = shared::<f32, _>([4, 4]);
        workgroup::copy(&mut tile, [0, 0], from, [subgroup::id(), 0], [4, 4]);
    }

    let mut c = Array::zeros(device, [64, 4])?;
    error(
        by_item(&mut c).launch(64),
        &["the corner of a fragment can differ"],
    )?;
    error(
        in_a_branch(&mut c).launch(64),
        &["might reach this `matrix::` call"],
    )?;
    error(
        by_subgroup(&c).launch(64),
        &["the shape of a tile can differ"],
    )
    .map(drop)
}
