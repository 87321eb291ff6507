//! The product on a CPU. Both factors are packed into strips that are read front to back. The items
//! that run side by side are the columns of one strip of `b`, and each has a sum for every row of
//! one strip of `a`.

use gridlane_core::lang::prelude::*;
use gridlane_core::{Array, Result, Window, WindowMut};
use gridlane_macros::kernel;

/// With two vectors to a row, the sums take 12 of AVX2's 16 registers.
const ROWS: usize = 6;
const ROW_BYTES: usize = 64;

/// `a` is `[m, k]` and `b` is `[k, n]`.
pub fn multiply<T: Float>(
    c: WindowMut<'_, T, 2>,
    a: Window<'_, T, 2>,
    b: Window<'_, T, 2>,
) -> Result<()> {
    let (device, [m, k], [_, n]) = (a.device(), a.shape(), b.shape());
    let cols = ROW_BYTES / size_of::<T::Total>();
    let mut a_strips = Array::scratch(&device, [m.div_ceil(ROWS), ROWS, k])?;
    let mut b_strips = Array::scratch(&device, [n.div_ceil(cols), k, cols])?;
    let (a_shape, b_shape) = (a_strips.shape(), b_strips.shape());
    pack_rows(&mut a_strips, a).launch(a_shape)?;
    pack_columns(&mut b_strips, b).launch(b_shape)?;
    multiply_strips(c, &a_strips, &b_strips, cols)
        .workgroup([1, 1, cols])
        .launch_groups([b_shape[0], a_shape[0], 1])
}

/// The last row stands in for those past the edge, whose sums are never stored.
#[kernel(crate = gridlane_core)]
fn pack_rows<T: Float>(strips: &mut View<T::Total, 3>, a: &View<T, 2>) {
    let [strip, row, k] = global_index();
    strips[[strip, row, k]] = a[[(strip * ROWS + row).min(a.shape()[0] - 1), k]].cast_to();
}

#[kernel(crate = gridlane_core)]
fn pack_columns<T: Float>(strips: &mut View<T::Total, 3>, b: &View<T, 2>) {
    let ([strip, k, col], [_, _, cols]) = (global_index(), strips.shape());
    strips[[strip, k, col]] = b[[k, (strip * cols + col).min(b.shape()[1] - 1)]].cast_to();
}

#[kernel(crate = gridlane_core)]
fn multiply_strips<T: Float>(
    c: &mut View<T, 2>,
    a: &View<T::Total, 3>,
    b: &View<T::Total, 3>,
    #[constant] cols: usize,
) {
    let ([b_strip, a_strip, _], [_, _, lane]) = (group_index(), local_index());
    let mut sums = [<T::Total as Number>::ZERO; ROWS];
    for k in 0..a.shape()[2] {
        let y = b[[b_strip, k, lane]];
        for row in 0..ROWS {
            sums[row] += a[[a_strip, row, k]] * y;
        }
    }
    let ([m, n], col) = (c.shape(), b_strip * cols + lane);
    for row in 0..ROWS {
        if a_strip * ROWS + row < m && col < n {
            c[[a_strip * ROWS + row, col]] = sums[row].cast_to();
        }
    }
}
