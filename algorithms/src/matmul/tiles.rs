//! The product on a GPU. A workgroup computes a tile of the result, and each of its subgroups a
//! fragment of that. The factors pass through shared memory a step at a time, and the compiler
//! pipelines that loop.

use gridlane_core::lang::matrix::{Accumulator, Fragment, Left, Right, Role};
use gridlane_core::lang::prelude::*;
use gridlane_core::{Array, Result, Window, WindowMut};
use gridlane_macros::{device, kernel};

use super::aligned::{aligned_copy, is_transposed, turned_if};
use super::config::{Config, padding};
use super::epilogue::{self, Epilogue, add_parts};
use crate::tile::VECTOR_BYTES;

/// Workgroups that start together cover this many rows of tiles, and so share more of the cache.
const BAND: usize = 8;

/// One factor's tiles. Its *side* is the axis that it shares with the result.
#[device(crate = gridlane_core)]
#[derive(Clone, Copy)]
struct Panel {
    side: usize,
    depth: usize,
    padding: usize,
    /// Whether its view and its tiles are indexed by depth first.
    is_depth_first: bool,
}

#[device(crate = gridlane_core)]
impl Panel {
    fn ordered(self, side: usize, depth: usize) -> [usize; 2] {
        if self.is_depth_first {
            [depth, side]
        } else {
            [side, depth]
        }
    }

    fn shared_shape(self) -> [usize; 2] {
        let [rows, cols] = self.ordered(self.side, self.depth);
        [rows, cols + self.padding]
    }

    fn fetch<T: Float>(self, tiles: &mut View<T, 2>, from: &View<T, 2>, side: usize, step: usize) {
        let (corner, shape) = (
            self.ordered(side, step * self.depth),
            self.ordered(self.side, self.depth),
        );
        workgroup::copy(tiles, [0, 0], from, corner, shape);
    }
}

#[device(crate = gridlane_core)]
fn load<R: Role, T: Float, const ROWS: usize, const COLS: usize>(
    tiles: &View<T, 2>,
    [row, col]: [usize; 2],
    is_transposed: bool,
) -> Fragment<R, T, ROWS, COLS> {
    if is_transposed {
        matrix::load_transposed(tiles, [col, row])
    } else {
        matrix::load(tiles, [row, col])
    }
}

/// Each part of the depth is `depth_each` deep, which is a number of steps, and has its own matrix of `c`.
#[kernel(crate = gridlane_core)]
fn multiply_tiles<T: Float, U: Number, const M: usize, const N: usize, const K: usize>(
    c: &mut View<U, 3>,
    a: &View<T, 3>,
    b: &View<T, 3>,
    f: Op<([usize; 3], T::Total), T::Total>,
    depth_each: usize,
    #[constant] [left, right]: [Panel; 2],
) {
    let [batch, part, band, tile_col, in_band] = group_index();
    let ([_, parts, _, _, band_len], [_, m, n]) = (group_counts(), c.shape());
    let (row, col) = (
        (band * band_len + in_band) * left.side,
        tile_col * right.side,
    );
    if row >= m {
        return;
    }
    let (a, b) = (a.index_axis(0, batch), b.index_axis(0, batch));
    let c = c.index_axis_mut(0, batch * parts + part);
    let across = right.side / N;
    let (own_row, own_col) = (subgroup::id() / across * M, subgroup::id() % across * N);
    let steps = a.shape()[!left.is_depth_first as usize].div_ceil(left.depth);
    let steps_each = depth_each / left.depth;
    let (first, end) = (
        part * steps_each,
        (part * steps_each + steps_each).min(steps),
    );

    let mut a_tile = shared::<T, _>(left.shared_shape());
    let mut b_tile = shared::<T, _>(right.shared_shape());
    let mut sums: Accumulator<T, M, N> = matrix::zeros();
    for step in first..end {
        left.fetch(&mut a_tile, a, row, step);
        right.fetch(&mut b_tile, b, col, step);
        barrier();
        #[unroll]
        for k in (0..left.depth).step_by(K) {
            let x: Left<T, M, K> = load(&a_tile, left.ordered(own_row, k), left.is_depth_first);
            let y: Right<T, K, N> = load(&b_tile, right.ordered(own_col, k), !right.is_depth_first);
            sums = matrix::mul_add(x, y, sums);
        }
        barrier();
    }
    if size_of::<T>() == 4 {
        // This changes no sum. But sums that are stored as they are must be in neighbouring registers
        // throughout, and half of NVIDIA's multiply-adds then wait for a bank of those.
        sums = matrix::map(sums, |_, sum| sum + T::Total::ZERO);
    }
    let (row, col) = (row + own_row, col + own_col);
    let finished = matrix::map(sums, |[i, j], sum| match row + i < m && col + j < n {
        true => f.call([batch, row + i, col + j], sum),
        false => sum,
    });
    matrix::store(c, [row, col], finished);
}

/// `a` is `[m, k]` and `b` is `[k, n]`, once or for each matrix of `c`. No extent is 0.
pub fn multiply<T: Float, U: Number>(
    c: WindowMut<'_, U, 3>,
    a: Window<'_, T, 3>,
    b: Window<'_, T, 3>,
    f: Epilogue<'_, T::Total>,
    config: Config,
) -> Result<()> {
    let ([batch, m, n], [_, _, k]) = (c.shape(), a.shape());
    let [a_turns, b_turns] = match config.wants_depth_first(a.device().info(), size_of::<T>()) {
        true => [true, false],
        false => [a, b].map(is_transposed),
    };
    let (a_copy, b_copy) = (aligned_copy(a, a_turns)?, aligned_copy(b, b_turns)?);
    let a = a_copy.as_ref().map_or(Ok(a), |copy| copy.window())?;
    let b = b_copy.as_ref().map_or(Ok(b), |copy| copy.window())?;
    let factors = [a.broadcast([batch, m, k])?, b.broadcast([batch, k, n])?];

    let (parts, steps_each) = config.parts_and_steps(k);
    if parts == 1 {
        return launch(c, factors, f, config, steps_each);
    }
    // Rows of whole vectors are stored faster, and need no variant for each width.
    let width = n.next_multiple_of(VECTOR_BYTES / size_of::<T>());
    let mut sums = Array::<T::Total, 3>::scratch(&a.device(), [batch * parts, m, width])?;
    let whole = sums.view_mut();
    launch(whole, factors, epilogue::identity(), config, steps_each)?;
    add_parts(c, sums.view().reshape([batch, parts, m, width])?, f)
}

fn launch<T: Float, U: Number>(
    c: WindowMut<'_, U, 3>,
    [a, b]: [Window<'_, T, 3>; 2],
    f: Epilogue<'_, T::Total>,
    config: Config,
    steps_each: usize,
) -> Result<()> {
    let (device, size) = (a.device(), size_of::<T>());
    let (lanes, padding) = (device.info().subgroup_size, padding(device.info(), size));
    let ([batch, m, _], [_, _, n]) = (a.shape(), b.shape());
    let parts = c.shape()[0] / batch;
    // Tiles lie as their factor does, so that they are copied in vectors. But lanes that multiply
    // by themselves want their columns of `b` side by side.
    let (a_turns, b_turns) = (is_transposed(a), is_transposed(b) && size != 4);
    let [tile_rows, tile_cols] = config.tile();
    let panel = |side, is_depth_first| Panel {
        side,
        depth: config.depth,
        padding,
        is_depth_first,
    };
    let panels = [panel(tile_rows, a_turns), panel(tile_cols, !b_turns)];
    let (down, across) = (m.div_ceil(tile_rows), n.div_ceil(tile_cols));
    let (a, b) = (turned_if(a_turns, a)?, turned_if(b_turns, b)?);

    // A fragment is as deep as one instruction, or deeper if it is multiplied in shared memory.
    let kernel = if const { size_of::<T>() == 2 } {
        match config.fragment {
            [16, 256] => multiply_tiles::<T, U, 16, 256, 64>,
            [16, 128] => multiply_tiles::<T, U, 16, 128, 64>,
            [16, 64] => multiply_tiles::<T, U, 16, 64, 64>,
            [64, 64] => multiply_tiles::<T, U, 64, 64, 16>,
            [32, 64] => multiply_tiles::<T, U, 32, 64, 16>,
            [32, 32] => multiply_tiles::<T, U, 32, 32, 16>,
            _ => multiply_tiles::<T, U, 16, 32, 16>,
        }
    } else {
        match config.fragment {
            [64, 64] => multiply_tiles::<T, U, 64, 64, 8>,
            [32, 64] => multiply_tiles::<T, U, 32, 64, 8>,
            [32, 32] => multiply_tiles::<T, U, 32, 32, 8>,
            _ => multiply_tiles::<T, U, 16, 32, 8>,
        }
    };
    let bands = down.div_ceil(BAND);
    kernel(c, a, b, f, steps_each * config.depth, panels)
        .workgroup([1, 1, 1, 1, config.subgroup_count() * lanes])
        .launch_groups([batch, parts, bands, across, down.div_ceil(bands)])
}
