//! What becomes of a product's sums on their way to the result.

use gridlane_core::lang::prelude::*;
use gridlane_core::{Result, Window, WindowMut};
use gridlane_macros::{device, kernel, op};

use crate::tile::is_serial;

/// An item adds the parts of this many elements, so that enough loads are in flight.
const EACH: usize = 4;

/// Takes `[batch, row, col]` and the sum there. It is called only for elements of the result.
pub type Epilogue<'a, S> = OpRef<'a, ([usize; 3], S), S>;

pub fn identity<'a, S: Number>() -> Epilogue<'a, S> {
    op!(crate = gridlane_core, |_, sum| sum)
}

/// From an operator that takes only the last `N` indexes.
pub fn of_rank<S: Number, const N: usize>(f: OpRef<'_, ([usize; N], S), S>) -> Epilogue<'_, S> {
    op!(crate = gridlane_core, |at, sum| f.call(last_axes(at), sum))
}

#[device(crate = gridlane_core)]
fn last_axes<const N: usize>(at: [usize; 3]) -> [usize; N] {
    std::array::from_fn(|axis| at[axis + 3 - N])
}

/// Finishes a product whose shared axis was split. `parts` is `[batch, part, row, col]`.
pub fn add_parts<S: Number, U: Number>(
    c: WindowMut<'_, U, 3>,
    parts: Window<'_, S, 4>,
    f: Epilogue<'_, S>,
) -> Result<()> {
    #[kernel(crate = gridlane_core)]
    fn add_parts<S: Number, U: Number>(
        c: &mut View<U, 3>,
        parts: &View<S, 4>,
        f: Op<([usize; 3], S), S>,
    ) {
        let ([batch, row, first], [_, count, _, _], [_, _, cols]) =
            (global_index(), parts.shape(), c.shape());
        let col = |turn| first + turn * range_shape::<3>()[2];
        let mut sums = [S::ZERO; EACH];
        for part in 0..count {
            for (turn, sum) in sums.iter_mut().enumerate() {
                *sum += parts[[batch, part, row, col(turn).min(cols - 1)]];
            }
        }
        for (turn, sum) in sums.into_iter().enumerate() {
            if col(turn) < cols {
                c[[batch, row, col(turn)]] = f.call([batch, row, col(turn)], sum).cast_to();
            }
        }
    }

    let [batch, rows, cols] = c.shape();
    let (launch, range) = (add_parts(c, parts, f), [batch, rows, cols.div_ceil(EACH)]);
    match is_serial(parts.device().info()) {
        true => launch.launch(range),
        false => launch.workgroup([1, 2, 64]).for_any_size().launch(range),
    }
}
