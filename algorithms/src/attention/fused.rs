//! Attention on a matrix unit, in the manner of FlashAttention-2. A workgroup takes a tile of the
//! queries through the keys, a step at a time, and the scores never leave its registers.

use gridlane_core::lang::matrix::{Accumulator, Left};
use gridlane_core::lang::prelude::*;
use gridlane_core::{Array, Result, Window, WindowMut};
use gridlane_macros::{device, kernel};

use super::{Scores, Tiling};

/// A row of partial results has this many more columns, so that it stays aligned. The first has the
/// logarithm of the row's total weight.
const EXTRA_COLUMNS: usize = 8;
/// This many heads run side by side. Fewer would end on their longest workgroups, and more would not
/// share their keys in the cache.
const BAND: usize = 16;

/// `2^x`, or 0 where that is subnormal, which is quicker.
#[device(crate = gridlane_core)]
fn power(x: f32) -> f32 {
    let power = x.exp2();
    if x < -126.0 { 0.0 } else { power }
}

/// `out` is `[batch, head, part, query, dim]`, where each part has `keys_each` of the keys.
#[kernel(crate = gridlane_core)]
fn attend_tiles<
    T: Float<Total = f32>,
    U: Number,
    const ROWS: usize,
    const KEYS: usize,
    const DIM: usize,
>(
    out: &mut View<U, 5>,
    q: &View<T, 4>,
    k: &View<T, 4>,
    v: &View<T, 4>,
    scores: Scores,
    keys_each: usize,
    #[constant] padding: usize,
) {
    let ([band, part, turn, in_band], [_, _, turns, band_len]) = (group_index(), group_counts());
    let ([batches, heads, ..], number) = (out.shape(), band * band_len + in_band);
    if number >= batches * heads {
        return;
    }
    let (batch, head, rows) = (number / heads, number % heads, ROWS * subgroup::count());
    let kv_head = head / (heads / k.shape()[1]);
    let q = q.index_axis(0, batch).index_axis(0, head);
    let k = k.index_axis(0, batch).index_axis(0, kv_head);
    let v = v.index_axis(0, batch).index_axis(0, kv_head);
    let out = out.index_axis_mut(0, batch).index_axis_mut(0, head);
    let out = out.index_axis_mut(0, part);
    // The last queries may see the most keys, so they start first.
    let (first, own) = ((turns - 1 - turn) * rows, ROWS * subgroup::id());
    let start = part * keys_each;
    let end = scores.visible(first + rows - 1).min(start + keys_each);

    let mut queries = shared::<T, _>([rows, DIM + padding]);
    let mut keys = shared::<T, _>([KEYS, DIM + padding]);
    let mut values = shared::<T, _>([KEYS, DIM + padding]);
    workgroup::copy(&mut queries, [0, 0], q, [first, 0], [rows, DIM]);

    // The weights so far are relative to each row's greatest score, `top`. That stays finite even
    // if the row sees no key.
    let mut sums: Accumulator<T, ROWS, DIM> = matrix::zeros();
    let mut total: Accumulator<T, ROWS, 1> = matrix::zeros();
    let mut top = matrix::map(total, |_, _| f32::MIN);
    for key in (start..end).step_by(KEYS) {
        workgroup::copy(&mut keys, [0, 0], k, [key, 0], [KEYS, DIM]);
        workgroup::copy(&mut values, [0, 0], v, [key, 0], [KEYS, DIM]);
        barrier();
        let left: Left<T, ROWS, DIM> = matrix::load(&queries, [own, 0]);
        let mut products: Accumulator<T, ROWS, KEYS> = matrix::mul_add(
            left,
            matrix::load_transposed(&keys, [0, 0]),
            matrix::zeros(),
        );
        if key + KEYS > scores.visible(first) {
            products = matrix::map(products, |[i, j], x| {
                let is_visible = key + j < scores.visible(first + own + i);
                if is_visible { x } else { f32::NEG_INFINITY }
            });
        }
        let greatest = matrix::reduce_rows(products, f32::max);
        let new_top = matrix::zip(top, greatest, |_, top, x| top.max(x * scores.scale));
        let shrink = matrix::zip(top, new_top, |_, old, new| power(old - new));
        let weights =
            matrix::zip_rows(products, new_top, |_, x, top| power(x * scores.scale - top));
        let added = matrix::reduce_rows(weights, |x, y| x + y);
        total = matrix::zip(total, shrink, |_, total, shrink| total * shrink);
        total = matrix::zip(total, added, |_, total, added| total + added);
        top = new_top;

        sums = matrix::zip_rows(sums, shrink, |_, sum, shrink| sum * shrink);
        let left: Left<T, ROWS, KEYS> = matrix::convert(weights);
        sums = matrix::mul_add(left, matrix::load(&values, [0, 0]), sums);
        barrier();
    }

    let share = matrix::map(total, |_, total| total.max(f32::MIN_POSITIVE).recip());
    let means = matrix::zip_rows(sums, share, |_, sum, share| sum * share);
    matrix::store(out, [first + own, 0], means);
    // Only partial results have this column.
    let logarithm = matrix::zip(top, total, |_, top, total| top + total.log2());
    matrix::store(out, [first + own, DIM], logarithm);
}

/// Takes the mean of the parts, each by the weight of its keys.
#[kernel(crate = gridlane_core)]
fn join_parts<T: Float>(out: &mut View<T, 4>, parts: &View<f32, 5>) {
    let ([batch, head, query, col], [_, _, count, _, width]) = (global_index(), parts.shape());
    let logarithm = |part| parts[[batch, head, part, query, width - EXTRA_COLUMNS]];
    let top = (0..count).map(logarithm).fold(f32::MIN, f32::max);
    let (mut sum, mut total) = (0.0, 0.0f32);
    for part in 0..count {
        let weight = (logarithm(part) - top).exp2();
        sum += weight * parts[[batch, head, part, query, col]];
        total += weight;
    }
    out[[batch, head, query, col]] = T::from_f32(sum / total.max(f32::MIN_POSITIVE));
}

pub fn attend<T: Float<Total = f32>>(
    mut out: WindowMut<'_, T, 4>,
    inputs: [Window<'_, T, 4>; 3],
    scores: Scores,
    tiling: Tiling,
) -> Result<()> {
    let (device, shape @ [batch, heads, queries, dim]) = (inputs[0].device(), out.shape());
    let groups = batch * heads * queries.div_ceil(tiling.queries());
    let keys_each = tiling.keys_each(device.info(), groups, scores.keys);
    let count = scores.keys.div_ceil(keys_each);
    if count == 1 {
        let whole = out.reshape([batch, heads, 1, queries, dim])?;
        return launch(whole, inputs, scores, tiling, keys_each);
    }
    let width = tiling.dim + EXTRA_COLUMNS;
    let mut parts = Array::<f32, 5>::scratch(&device, [batch, heads, count, queries, width])?;
    launch(parts.view_mut(), inputs, scores, tiling, keys_each)?;
    let launch = join_parts(out, &parts).workgroup([1, 1, 4, 32]);
    launch.for_any_size().launch(shape)
}

fn launch<T: Float<Total = f32>, U: Number>(
    out: WindowMut<'_, U, 5>,
    [q, k, v]: [Window<'_, T, 4>; 3],
    scores: Scores,
    tiling: Tiling,
    keys_each: usize,
) -> Result<()> {
    let kernel = match (tiling.dim, tiling.rows, tiling.keys) {
        (32, 32, _) => attend_tiles::<T, U, 32, 64, 32>,
        (32, ..) => attend_tiles::<T, U, 16, 64, 32>,
        (64, 32, _) => attend_tiles::<T, U, 32, 64, 64>,
        (64, _, 128) => attend_tiles::<T, U, 16, 128, 64>,
        (64, ..) => attend_tiles::<T, U, 16, 64, 64>,
        (128, 32, _) => attend_tiles::<T, U, 32, 64, 128>,
        (128, _, 32) => attend_tiles::<T, U, 16, 32, 128>,
        (128, ..) => attend_tiles::<T, U, 16, 64, 128>,
        (_, _, 64) => attend_tiles::<T, U, 16, 64, 256>,
        _ => attend_tiles::<T, U, 16, 32, 256>,
    };
    let [batch, heads, parts, queries, _] = out.shape();
    let bands = (batch * heads).div_ceil(BAND);
    let (lanes, turns) = (
        q.device().info().subgroup_size,
        queries.div_ceil(tiling.queries()),
    );
    kernel(out, q, k, v, scores, keys_each, tiling.padding)
        .workgroup([1, 1, 1, tiling.subgroups * lanes])
        .launch_groups([bands, parts, turns, (batch * heads).div_ceil(bands)])
}
