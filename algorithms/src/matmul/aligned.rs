//! Brings the rows of a GPU's factors onto the boundaries of vectors.

use gridlane_core::lang::prelude::*;
use gridlane_core::{Array, Result, Window};
use gridlane_macros::kernel;

use super::transposed;
use crate::tile::{ITEMS, VECTOR_BYTES};

/// This many items take turns along a row, and each copies that many elements.
const ACROSS: usize = 32;
const EACH: usize = 8;

pub fn is_transposed<T: Float>(x: Window<'_, T, 3>) -> bool {
    x.strides()[2] != 1
}

pub fn turned_if<T: Float>(turns: bool, x: Window<'_, T, 3>) -> Result<Window<'_, T, 3>> {
    if turns { transposed(x) } else { Ok(x) }
}

/// A factor in rows that are whole vectors.
pub struct Aligned<T> {
    rows: Array<T, 3>,
    cols: usize,
    is_transposed: bool,
}

impl<T: Float> Aligned<T> {
    pub fn window(&self) -> Result<Window<'_, T, 3>> {
        turned_if(self.is_transposed, self.rows.slice((.., .., ..self.cols))?)
    }
}

/// A copy of a factor whose rows do not all start on a vector. Each tile is read many times, and
/// reading it by single elements costs more than the copy. `is_transposed` says how it is to lie.
pub fn aligned_copy<T: Float>(
    x: Window<'_, T, 3>,
    is_transposed: bool,
) -> Result<Option<Aligned<T>>> {
    let (x, vector) = (turned_if(is_transposed, x)?, VECTOR_BYTES / size_of::<T>());
    let ([batch, len, cols], [apart, down, across]) = (x.shape(), x.strides());
    if across == 1 && [x.offset(), apart, down].map(|it| it % vector) == [0; 3] {
        return Ok(None);
    }
    let mut rows = Array::scratch(&x.device(), [batch, len, cols.next_multiple_of(vector)])?;
    copy_rows(&mut rows, x)
        .workgroup([1, ITEMS / ACROSS, ACROSS])
        .for_any_size()
        .launch([batch, len, cols.div_ceil(ACROSS * EACH) * ACROSS])?;
    Ok(Some(Aligned {
        rows,
        cols,
        is_transposed,
    }))
}

/// No load has a guard, so they are all issued before the first store.
#[kernel(crate = gridlane_core)]
fn copy_rows<T: Float>(to: &mut View<T, 3>, from: &View<T, 3>) {
    let ([batch, row, item], [_, _, cols]) = (global_index(), from.shape());
    let col = |turn| (item / ACROSS * EACH + turn) * ACROSS + item % ACROSS;
    let run: [T; EACH] = std::array::from_fn(|turn| from[[batch, row, col(turn).min(cols - 1)]]);
    for (turn, x) in run.into_iter().enumerate() {
        if col(turn) < cols {
            to[[batch, row, col(turn)]] = x;
        }
    }
}
