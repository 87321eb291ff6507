//! The product on a GPU. A workgroup computes a tile of the result, and each of its subgroups a
//! fragment of that. The factors pass through shared memory, which holds two steps of each: one in
//! use and one on its way.

use gridlane_core::lang::matrix::{Accumulator, Fragment, Left, Right, Role};
use gridlane_core::lang::prelude::*;
use gridlane_core::{Array, Result, Window, WindowMut};
use gridlane_macros::{device, kernel};

use super::config::{Config, padding};
use crate::map::copy;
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
        [2 * rows, cols + self.padding]
    }

    /// Where an element of a step is in shared memory.
    fn place(self, step: usize, side: usize, depth: usize) -> [usize; 2] {
        let ([rows, _], [row, col]) = (
            self.ordered(self.side, self.depth),
            self.ordered(side, depth),
        );
        [step % 2 * rows + row, col]
    }

    fn fetch<T: Float>(self, tiles: &mut View<T, 2>, from: &View<T, 2>, side: usize, step: usize) {
        let (corner, shape) = (
            self.ordered(side, step * self.depth),
            self.ordered(self.side, self.depth),
        );
        workgroup::copy(tiles, self.place(step, 0, 0), from, corner, shape);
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

/// Each part of the depth has `steps_each` steps, and its own `rows_each` rows of `c`.
#[kernel(crate = gridlane_core)]
fn multiply_tiles<T: Float, U: Number, const M: usize, const N: usize, const K: usize>(
    c: &mut View<U, 2>,
    a: &View<T, 2>,
    b: &View<T, 2>,
    rows_each: usize,
    steps_each: usize,
    #[constant] [left, right]: [Panel; 2],
) {
    let ([part, band, tile_col, in_band], [_, _, _, band_len]) = (group_index(), group_counts());
    let (row, col) = (
        (band * band_len + in_band) * left.side,
        tile_col * right.side,
    );
    if row >= rows_each {
        return;
    }
    let across = right.side / N;
    let (own_row, own_col) = (subgroup::id() / across * M, subgroup::id() % across * N);
    let steps = a.shape()[!left.is_depth_first as usize].div_ceil(left.depth);
    let (first, end) = (
        part * steps_each,
        (part * steps_each + steps_each).min(steps),
    );

    let mut a_tiles = shared::<T, _>(left.shared_shape());
    let mut b_tiles = shared::<T, _>(right.shared_shape());
    left.fetch(&mut a_tiles, a, row, first);
    right.fetch(&mut b_tiles, b, col, first);
    let mut sums: Accumulator<T, M, N> = matrix::zeros();
    for step in first..end {
        barrier();
        if step + 1 < end {
            left.fetch(&mut a_tiles, a, row, step + 1);
            right.fetch(&mut b_tiles, b, col, step + 1);
        }
        for k in (0..left.depth).step_by(K) {
            let x: Left<T, M, K> =
                load(&a_tiles, left.place(step, own_row, k), left.is_depth_first);
            let y: Right<T, K, N> = load(
                &b_tiles,
                right.place(step, own_col, k),
                !right.is_depth_first,
            );
            sums = matrix::mul_add(x, y, sums);
        }
    }
    matrix::store(c, [part * rows_each + row + own_row, col + own_col], sums);
}

#[kernel(crate = gridlane_core)]
fn add_parts<T: Float>(c: &mut View<T, 2>, parts: &View<T::Total, 3>) {
    let [row, col] = global_index();
    let sum: T::Total = (0..parts.shape()[0])
        .map(|part| parts[[part, row, col]])
        .sum();
    c[[row, col]] = sum.cast_to();
}

/// `a` is `[m, k]` and `b` is `[k, n]`, and none of the three is 0.
pub fn multiply<T: Float>(
    c: WindowMut<'_, T, 2>,
    a: Window<'_, T, 2>,
    b: Window<'_, T, 2>,
    config: Config,
) -> Result<()> {
    let ([m, k], [_, n]) = (a.shape(), b.shape());
    let (a_copy, b_copy) = (aligned_copy(a)?, aligned_copy(b)?);
    let a = a_copy.as_ref().map_or(Ok(a), |copy| copy.window())?;
    let b = b_copy.as_ref().map_or(Ok(b), |copy| copy.window())?;

    let (parts, steps_each) = config.parts_and_steps(k);
    if parts == 1 {
        return launch(c, a, b, config, [1, m, steps_each]);
    }
    let rows_each = m.next_multiple_of(config.tile()[0]);
    let mut sums = Array::<T::Total, 2>::scratch(&a.device(), [parts * rows_each, n])?;
    launch(
        sums.view_mut(),
        a,
        b,
        config,
        [parts, rows_each, steps_each],
    )?;
    add_parts::<T>(c, &sums.reshape([parts, rows_each, n])?).launch([m, n])
}

fn launch<T: Float, U: Number>(
    c: WindowMut<'_, U, 2>,
    a: Window<'_, T, 2>,
    b: Window<'_, T, 2>,
    config: Config,
    [parts, rows_each, steps_each]: [usize; 3],
) -> Result<()> {
    let (device, size) = (a.device(), size_of::<T>());
    let (lanes, padding) = (device.info().subgroup_size, padding(device.info(), size));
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
    let (down, across) = (
        rows_each.div_ceil(tile_rows),
        b.shape()[1].div_ceil(tile_cols),
    );
    let (a, b) = (
        if a_turns { a.t() } else { a },
        if b_turns { b.t() } else { b },
    );

    // A fragment is as deep as one instruction, or as a step if it is multiplied in shared memory.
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
    kernel(c, a, b, rows_each, steps_each, panels)
        .workgroup([1, 1, 1, config.subgroup_count() * lanes])
        .launch_groups([parts, bands, across, down.div_ceil(bands)])
}

fn is_transposed<T: Float>(x: Window<'_, T, 2>) -> bool {
    x.strides()[1] != 1
}

/// A factor in rows that are whole vectors.
struct Aligned<T> {
    rows: Array<T, 2>,
    cols: usize,
    is_transposed: bool,
}

impl<T: Float> Aligned<T> {
    fn window(&self) -> Result<Window<'_, T, 2>> {
        let window = self.rows.slice((.., ..self.cols))?;
        Ok(if self.is_transposed {
            window.t()
        } else {
            window
        })
    }
}

/// A copy of a factor whose rows do not all start on a vector. Each tile is read many times, and
/// reading it by single elements costs more than the copy.
fn aligned_copy<T: Float>(x: Window<'_, T, 2>) -> Result<Option<Aligned<T>>> {
    let (is_transposed, vector) = (is_transposed(x), VECTOR_BYTES / size_of::<T>());
    let x = if is_transposed { x.t() } else { x };
    if x.strides()[0].is_multiple_of(vector) && x.offset().is_multiple_of(vector) {
        return Ok(None);
    }
    let [rows, cols] = x.shape();
    let mut rows = Array::scratch(&x.device(), [rows, cols.next_multiple_of(vector)])?;
    copy(rows.slice_mut((.., ..cols))?, x)?;
    Ok(Some(Aligned {
        rows,
        cols,
        is_transposed,
    }))
}
