//! The passes that see one work-item, in order.

use gridlane_ir::Error;
use gridlane_ir::analysis::ranges::Facts;
use gridlane_ir::ir::{HandleSet, MemoryId};
use gridlane_ir::passes::pipeline::Stage;
use gridlane_ir::passes::simplify::{simplify, simplify_bounded_loops};
use gridlane_ir::passes::specialise::{Constants, specialise};
use gridlane_ir::passes::{
    assume, cancel, checks, forward, licm, merge_arms, narrow, normalise, promote, reroll,
    sink_loads, stacks, tables, zeroing,
};
use gridlane_ir::target::Strategy;

/// The context of the passes that run once for each set of constants.
pub struct Specialising<'a> {
    pub constants: &'a Constants,
    /// Whether each item has registers of its own, as on a GPU.
    pub has_registers: bool,
    /// Receives the contents of the buffers that follow the user's.
    pub tables: Vec<Vec<u8>>,
}

/// A device that keeps every check gets only the first.
pub fn specialising<'a>() -> [Stage<Specialising<'a>, Error>; 7] {
    [
        Stage::new("specialise", |kernel, cx| specialise(&kernel, cx.constants)),
        Stage::new("simplify", |kernel, _| Ok(simplify(&kernel))),
        Stage::new("reroll-copies", |kernel, _| {
            Ok(reroll::reroll_copies(&kernel).map_or(kernel, |it| simplify(&it)))
        }),
        Stage::new("cancel", |kernel, _| Ok(cancel::cancel(&kernel))),
        Stage::new("propagate-checks", |kernel, _| {
            Ok(simplify(&checks::propagate_checks(&kernel)))
        }),
        Stage::new("extract-tables", |kernel, cx| {
            let Some((without, contents)) = tables::extract(&kernel) else {
                return Ok(kernel);
            };
            cx.tables = contents;
            Ok(simplify(&without))
        }),
        Stage::new("unroll-bounded", |kernel, cx| {
            let unrolled = cx.has_registers.then(|| simplify_bounded_loops(&kernel));
            Ok(unrolled.flatten().unwrap_or(kernel))
        }),
    ]
}

/// The context of the passes that rely on a launch's facts.
pub struct Optimising<'a> {
    /// The passes keep them up to date.
    pub facts: Facts,
    /// The buffers that a `u32` index cannot span.
    pub large: &'a HandleSet<MemoryId>,
    /// The workgroup's shape, if every group is full.
    pub full_groups: Option<&'a [usize]>,
}

pub fn optimising<'a>() -> [Stage<Optimising<'a>>; 5] {
    [
        Stage::new("normalise-loops", |mut kernel, cx| {
            normalise::normalise_loops(&mut kernel, &mut cx.facts);
            Ok(kernel)
        }),
        Stage::new("assume", |mut kernel, cx| {
            assume::assume(&mut kernel, &mut cx.facts);
            Ok(kernel)
        }),
        Stage::new("narrow", |kernel, cx| {
            Ok(narrow::narrow(kernel, &cx.facts.fitting, cx.large))
        }),
        Stage::new("simplify", |kernel, _| Ok(simplify(&kernel))),
        Stage::new("drop-zeroing", |mut kernel, cx| {
            cx.full_groups
                .inspect(|shape| zeroing::drop_unread(&mut kernel, shape));
            Ok(kernel)
        }),
    ]
}

/// These keep values in registers and share code, on every device that optimises.
pub fn sharing() -> [Stage<Strategy>; 8] {
    [
        Stage::new("licm", |mut kernel, _| {
            licm::hoist_invariants(&mut kernel);
            Ok(kernel)
        }),
        Stage::new("forward", |kernel, _| Ok(forward::forward(&kernel))),
        Stage::new("promote", |kernel, _| {
            Ok(simplify(&promote::promote(&kernel)))
        }),
        Stage::new("forward", |kernel, _| Ok(forward::forward(&kernel))),
        Stage::new("sink-loads", |kernel, strategy| match strategy {
            Strategy::Gpu => Ok(sink_loads::sink_loads(kernel)),
            _ => Ok(kernel),
        }),
        Stage::new("merge-arms", |kernel, _| {
            Ok(merge_arms::merge_arms(&kernel))
        }),
        Stage::new("drop-fills", |mut kernel, _| {
            stacks::drop_fills(&mut kernel);
            Ok(kernel)
        }),
        Stage::new("simplify", |kernel, _| Ok(simplify(&kernel))),
    ]
}
