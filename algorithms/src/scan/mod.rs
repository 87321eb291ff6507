//! Running totals.
//!
//! No workgroup may wait for another, so the input is read twice: once for the total of each part,
//! and, when those have been scanned in turn, again for the results.

use gridlane_core::lang::prelude::*;
use gridlane_core::{Array, Result, Window, WindowMut};
use gridlane_macros::{device, kernel};

use crate::arguments::same_shape;
use crate::map::identity;
use crate::reduce::fold::{Cut, Fold};
use crate::tile::{Tile, can_share, is_serial, walk};

/// What one item of a CPU scans, and one of a GPU whose shared memory cannot hold a tile.
const CPU_SPAN: usize = 1 << 14;
const GPU_SPAN: usize = 32;

/// Sets `out[i]` to the elements up to `x[i]`, combined in order. It needs no identity.
pub fn inclusive_scan<'a, T: DeviceType>(
    out: impl Into<WindowMut<'a, T>>,
    x: impl Into<Window<'a, T>>,
    op: Op<(T, T), T>,
) -> Result<()> {
    let (out, x) = (out.into(), x.into());
    same_shape("inclusive_scan", ("out", out.shape()), ("x", x.shape()))?;
    scan(out, x, None, op)
}

/// Sets `out[i]` to `init` and the elements before `x[i]`, combined in order.
pub fn exclusive_scan<'a, T: DeviceType>(
    out: impl Into<WindowMut<'a, T>>,
    x: impl Into<Window<'a, T>>,
    init: T,
    op: Op<(T, T), T>,
) -> Result<()> {
    let (out, x) = (out.into(), x.into());
    same_shape("exclusive_scan", ("out", out.shape()), ("x", x.shape()))?;
    scan(out, x, Some(init), op)
}

/// The scan is exclusive if it has an `init`.
fn scan<T: DeviceType>(
    out: WindowMut<'_, T>,
    x: Window<'_, T>,
    init: Option<T>,
    op: Op<(T, T), T>,
) -> Result<()> {
    let (is_exclusive, init) = (init.is_some(), init.unwrap_or(T::zeroed()));
    let (device, tile) = (
        x.device(),
        Tile::of_vectors::<T>(if size_of::<T>() <= 8 { 16 } else { 4 }),
    );
    let span = match is_serial(device.info()) {
        true => CPU_SPAN,
        false if !can_share::<T>(device.info(), (tile.rounds + 2) * tile.items) => GPU_SPAN,
        false => {
            let in_order = Tile {
                rounds: 1,
                run: tile.rounds * tile.run,
                ..tile
            };
            let carries = carries(x, tile.len(), Cut::Tiles(in_order), op)?;
            return scan_tiles(out, x, &carries, init, op, is_exclusive, tile)
                .workgroup(tile.items)
                .launch(tile.range(x.len()));
        }
    };
    let carries = carries(x, span, Cut::Spans(span), op)?;
    scan_spans(out, x, &carries, init, op, is_exclusive, span).launch(x.len().div_ceil(span))
}

/// The running total at the end of each part but the last.
fn carries<T: DeviceType>(
    x: Window<'_, T>,
    part: usize,
    cut: Cut,
    op: Op<(T, T), T>,
) -> Result<Array<T>> {
    let count = x.len().saturating_sub(1) / part;
    let mut carries = Array::scratch(&x.device(), count)?;
    if count > 0 {
        let parts = x.slice(..count * part)?.reshape([1, count * part, 1])?;
        let totals = Fold::mapped(identity(), op, false).pass(parts, parts, cut)?;
        scan(carries.view_mut(), totals.view().reshape(count)?, None, op)?;
    }
    Ok(carries)
}

/// The total of some elements, which may be none.
#[device(crate = gridlane_core)]
#[derive(Clone, Copy)]
struct Prefix<T: DeviceType> {
    exists: bool,
    total: T,
}

#[device(crate = gridlane_core)]
impl<T: DeviceType> Prefix<T> {
    /// All that comes before a part.
    fn before(part: usize, carries: &[T], init: T, op: Op<(T, T), T>, is_exclusive: bool) -> Self {
        let mut prefix = Self {
            exists: is_exclusive,
            total: init,
        };
        if part > 0 {
            prefix.push(carries[part - 1], op);
        }
        prefix
    }

    fn push(&mut self, x: T, op: Op<(T, T), T>) {
        self.total = if self.exists {
            op.call(self.total, x)
        } else {
            x
        };
        self.exists = true;
    }

    /// Takes in an element, and gives its result.
    fn step(&mut self, x: T, op: Op<(T, T), T>, is_exclusive: bool) -> T {
        let before = self.total;
        self.push(x, op);
        if is_exclusive { before } else { self.total }
    }
}

#[kernel(crate = gridlane_core)]
fn scan_spans<T: DeviceType>(
    out: &mut [T],
    x: &[T],
    carries: &[T],
    init: T,
    op: Op<(T, T), T>,
    #[constant] is_exclusive: bool,
    span: usize,
) {
    let first = global_id() * span;
    let mut prefix = Prefix::before(global_id(), carries, init, op, is_exclusive);
    out[first] = prefix.step(x[first], op, is_exclusive);
    let mut total = prefix.total;
    walk(first + 1, (first + span).min(x.len()), |i| {
        let before = total;
        total = op.call(total, x[i]);
        out[i] = if is_exclusive { before } else { total };
    });
}

#[kernel(crate = gridlane_core, whole_groups)]
fn scan_tiles<T: DeviceType>(
    out: &mut [T],
    x: &[T],
    carries: &[T],
    init: T,
    op: Op<(T, T), T>,
    #[constant] is_exclusive: bool,
    #[constant] tile: Tile,
) {
    let item = local_id();
    let start_of = |run: usize| group_id() * tile.len() + run * tile.run;
    let mut runs = shared::<T, _>(tile.rounds * tile.items);
    let mut bundles = shared::<T, _>([2, tile.items]);
    let carry = Prefix::before(group_id(), carries, init, op, is_exclusive);

    for round in 0..tile.rounds {
        let run = round * tile.items + item;
        let first = start_of(run);
        if first < x.len() {
            let mut total = x[first];
            for offset in 1..tile.run {
                if first + offset < x.len() {
                    total = op.call(total, x[first + offset]);
                }
            }
            runs[run] = total;
        }
    }
    barrier();

    // Each item scans a bundle of neighbouring runs, and then the group scans the bundles.
    let has_bundle = start_of(item * tile.rounds) < x.len();
    let mut total = runs[item * tile.rounds];
    for offset in 1..tile.rounds {
        let run = item * tile.rounds + offset;
        if start_of(run) < x.len() {
            total = op.call(total, runs[run]);
            runs[run] = total;
        }
    }
    let (mut distance, mut side) = (1, 0);
    while distance < tile.items {
        bundles[[side, item]] = total;
        barrier();
        if has_bundle && item >= distance {
            total = op.call(bundles[[side, item - distance]], total);
        }
        (distance, side) = (2 * distance, 1 - side);
    }
    bundles[[side, item]] = total;
    barrier();

    for round in 0..tile.rounds {
        let run = round * tile.items + item;
        let (first, bundle, mut prefix) = (start_of(run), run / tile.rounds, carry);
        if first < x.len() && bundle > 0 {
            prefix.push(bundles[[side, bundle - 1]], op);
        }
        if first < x.len() && run > 0 && run % tile.rounds > 0 {
            prefix.push(runs[run - 1], op);
        }
        for offset in 0..tile.run {
            if first + offset < x.len() {
                out[first + offset] = prefix.step(x[first + offset], op, is_exclusive);
            }
        }
    }
}
