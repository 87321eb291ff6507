//! The scan on a CPU, where each workgroup is one item that walks a span.
//!
//! A few threads would not repay reading everything twice. So one of them scans the first spans,
//! the *lead*, while the others find the totals of the rest.

use gridlane_core::lang::prelude::*;
use gridlane_core::{Array, Result, Window, WindowMut};
use gridlane_macros::{device, kernel};

use super::prefix::Prefix;
use crate::tile::walk;

const SPAN: usize = 1 << 14;

pub fn scan<T: DeviceType>(
    mut out: WindowMut<'_, T>,
    x: Window<'_, T>,
    init: Option<T>,
    op: Op<(T, T), T>,
) -> Result<()> {
    if x.is_empty() {
        return Ok(());
    }
    let (is_exclusive, init) = (init.is_some(), init.unwrap_or(T::zeroed()));
    let (device, spans) = (x.device(), x.len().div_ceil(SPAN));
    // A total takes about half as long as a scan, so all the threads finish together.
    let threads = device.info().hardware.compute_units.max(1) as usize;
    let lead = spans.div_ceil(2 * threads - 1);

    // The lead's, and those of the other spans but the last.
    let mut totals = Array::scratch(&device, (spans - lead).max(1))?;
    let groups = totals.len();
    scan_lead(&mut out, &mut totals, x, init, op, is_exclusive, lead).launch(groups)?;
    if lead == spans {
        return Ok(());
    }
    let mut carries = Array::scratch(&device, groups)?;
    scan(carries.view_mut(), totals.view(), None, op)?;
    scan_rest(out, x, &carries, op, is_exclusive, lead).launch(groups)
}

#[kernel(crate = gridlane_core, workgroup = 1)]
fn scan_lead<T: DeviceType>(
    out: &mut [T],
    totals: &mut [T],
    x: &[T],
    init: T,
    op: Op<(T, T), T>,
    #[constant] is_exclusive: bool,
    lead: usize,
) {
    if group_id() == 0 {
        let mut prefix = Prefix {
            exists: is_exclusive,
            total: init,
        };
        // With the first span apart, the loop's code knows that there is a prefix.
        let first = scan_span(out, x, 0, prefix, op, is_exclusive);
        prefix.push(first, op);
        let mut carry = prefix.total;
        for span in 1..lead {
            let total = scan_span(out, x, span, Prefix::of(carry), op, is_exclusive);
            carry = op.call(carry, total);
        }
        totals[0] = carry;
    } else {
        let first = (lead + group_id() - 1) * SPAN;
        let (mut total, end) = (x[first], (first + SPAN).min(x.len()));
        walk(first + 1, end, |i| total = op.call(total, x[i]));
        totals[group_id()] = total;
    }
}

#[kernel(crate = gridlane_core, workgroup = 1)]
fn scan_rest<T: DeviceType>(
    out: &mut [T],
    x: &[T],
    carries: &[T],
    op: Op<(T, T), T>,
    #[constant] is_exclusive: bool,
    lead: usize,
) {
    let prefix = Prefix::of(carries[group_id()]);
    scan_span(out, x, lead + group_id(), prefix, op, is_exclusive);
}

/// Gives the span's own total. That is kept apart from the prefix, where small floats would be lost.
#[device(crate = gridlane_core)]
fn scan_span<T: DeviceType>(
    out: &mut [T],
    x: &[T],
    span: usize,
    prefix: Prefix<T>,
    op: Op<(T, T), T>,
    is_exclusive: bool,
) -> T {
    let after_prefix = |total: T| {
        let mut whole = prefix;
        whole.push(total, op);
        whole.total
    };
    let first = span * SPAN;
    let mut total = x[first];
    out[first] = if is_exclusive {
        prefix.total
    } else {
        after_prefix(total)
    };
    walk(first + 1, (first + SPAN).min(x.len()), |i| {
        let before = total;
        total = op.call(total, x[i]);
        out[i] = after_prefix(if is_exclusive { before } else { total });
    });
    total
}
