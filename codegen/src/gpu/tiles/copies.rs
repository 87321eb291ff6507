//! Shares the copies of whole tiles among the threads, in the background where the GPU can.
//!
//! ```text
//! allocate m2                              barrier
//! tile copy f16 m2 from m0, ...      =>    tile copy_run f16 m2 from m0 8, ...     ; for each turn
//! barrier                                  tile commit_runs
//!                                          tile await_runs 0
//!                                          barrier
//! ```
//!
//! Memory that a copy fills before anything else touches it needs no zeros.

use gridlane_ir::analysis::ranges::Ranges;
use gridlane_ir::ir::*;
use gridlane_ir::passes::rewrite::{Pass, Rewriter, rewrite};
use gridlane_ir::target::{MatrixUnit, VECTOR_BYTES};
use gridlane_ir::tile::copy::{Copy, Sharing, copy_run};

use super::fences::{await_runs, before_barriers};
use super::is_copy;
use crate::gpu::{Lowering, grid};

/// The least that a copy in the background moves.
const MIN_RUN_BYTES: u64 = 4;

pub(super) fn are_multiples(ranges: &Ranges, values: &[Value], of: u64) -> bool {
    let is_multiple = |&value| ranges.of(value).is_some_and(|it| it.is_multiple_of(of));
    values.iter().all(is_multiple)
}

pub fn has_background_copies(cx: &Lowering<'_>) -> bool {
    let unit = cx.items.info.matrix_unit;
    matches!(unit, Some(MatrixUnit::Ampere | MatrixUnit::Hopper))
}

/// Whether a copy writes all of its memory.
pub(super) fn fills(copy: &Copy, kernel: &Kernel, ranges: &Ranges) -> bool {
    let known = |value| ranges.of(value).and_then(|it| it.single());
    let bytes = |[rows, cols]: [Value; 2]| {
        Some(known(rows)? * known(cols)? * i128::from(copy.route.element.bytes()))
    };
    known(copy.start) == Some(0)
        && known(copy.pitch) == known(copy.shape[1])
        && bytes(copy.shape) == Some(kernel.header.memories[copy.route.to].bytes().into())
}

/// How the threads make one copy.
#[derive(Clone, Copy)]
pub(super) struct Runs {
    threads: u32,
    axis: usize,
    pub len: u64,
    /// Whether each run is one aligned access, at both ends.
    pub is_aligned: bool,
    in_background: bool,
}

impl Runs {
    pub fn of(copy: &Copy, ranges: &Ranges, cx: &Lowering<'_>) -> Self {
        let (bytes, from) = (copy.route.element.bytes(), copy.from);
        let is_row_major = ranges.of(from.strides[1]).and_then(|it| it.single()) == Some(1);
        let vector = VECTOR_BYTES / bytes;
        let indexes = [
            copy.start,
            copy.pitch,
            from.start,
            from.strides[0],
            copy.corner[1],
        ];
        let aligns_vectors =
            cx.items.assumptions.aligned && are_multiples(ranges, &indexes, vector);
        // Single elements in the background are better than vectors that the thread must wait for.
        let prefers_vectors = aligns_vectors || bytes < MIN_RUN_BYTES || !has_background_copies(cx);
        let has_vectors = is_row_major && are_multiples(ranges, &[copy.shape[1]], vector);
        let len = if has_vectors && prefers_vectors {
            vector
        } else {
            1
        };
        let is_aligned = len == 1 || aligns_vectors;
        Self {
            threads: cx.mapping().threads() as u32,
            axis: is_row_major.into(),
            len,
            is_aligned,
            in_background: has_background_copies(cx) && is_aligned && len * bytes >= MIN_RUN_BYTES,
        }
    }

    pub fn sharing(self, b: &mut Builder) -> Sharing {
        Sharing {
            item: grid::thread(b),
            items: b.constant(self.threads),
            axis: self.axis,
            len: self.len,
        }
    }

    pub fn start(self, b: &mut Builder, copy: &Copy) {
        let sharing = self.sharing(b);
        copy.for_each_run(b, sharing, |b, run| match self.in_background {
            true => _ = b.tile(TileOp::CopyRun(copy.route, self.len), &run, &[]),
            false => copy_run(b, copy.route, self.len, run),
        });
    }
}

/// Rewrites a coarsened kernel.
pub fn expand(kernel: &Kernel, cx: &Lowering<'_>) -> Kernel {
    let kernel = match has_background_copies(cx) {
        true => &before_barriers(kernel, &is_copy, await_runs),
        false => kernel,
    };
    let mut pass = Expand {
        ranges: cx.ranges(kernel),
        cx,
        filled: HandleSet::default(),
    };
    pass.find_filled(kernel, &kernel.body);
    rewrite(kernel, &mut pass)
}

struct Expand<'a> {
    ranges: Ranges,
    cx: &'a Lowering<'a>,
    /// The allocations whose zeros nothing sees.
    filled: HandleSet<InstId>,
}

impl Expand<'_> {
    fn find_filled(&mut self, kernel: &Kernel, region: &Region) {
        for (position, inst) in region.insts.iter().enumerate() {
            for inner in inst.op.regions() {
                self.find_filled(kernel, inner);
            }
            let Op::Allocate { memory, .. } = inst.op else {
                continue;
            };
            let matters =
                |it: &&Inst| it.any(&|it| it.op.touches(memory)) || !it.escapes().is_empty();
            let next = region.insts[position..].iter().find(matters);
            if next
                .and_then(Copy::made_by)
                .is_some_and(|it| fills(&it, kernel, &self.ranges))
            {
                self.filled.insert(inst.id);
            }
        }
    }
}

impl Pass for Expand<'_> {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: &Inst) -> Values {
        if self.filled.contains(inst.id) {
            r.b.barrier();
        } else if let Some(old) = Copy::made_by(inst) {
            let copy = Copy::of(old.route, &r.values(&inst.op.operands()));
            Runs::of(&old, &self.ranges, self.cx).start(&mut r.b, &copy);
        } else {
            return r.copy(self, inst);
        }
        Values::new()
    }
}
