//! Makes barriers order what they would not by themselves: copies in the background, and writes that
//! Hopper's matrix unit is to read, since it reaches shared memory by another path.
//!
//! ```text
//! store m2[v0], v1                 store m2[v0], v1
//! barrier                    =>    tile fence_shared
//! tile multiply_shared m2          barrier
//!                                  tile multiply_shared m2
//! ```

use gridlane_ir::analysis::loops::is_loop;
use gridlane_ir::ir::*;
use gridlane_ir::passes::rewrite::{Pass, Rewriter, rewrite};

use super::is_barrier;

/// Rewrites a kernel that has all its stores and barriers.
pub fn fence(kernel: &Kernel) -> Kernel {
    let (mut factors, mut has_runs) = (HandleSet::default(), false);
    kernel.body.walk(&mut |inst| match inst.op.tile() {
        Some(op @ TileOp::MultiplyShared(_)) => factors.extend(op.shared()),
        Some(TileOp::CopyRun(..)) => has_runs = true,
        _ => {}
    });
    let writes_factor = |inst: &Inst| match inst.op {
        Op::Store { memory, .. } | Op::Atomic { memory, .. } => factors.contains(memory),
        _ => !factors.is_empty() && matches!(inst.op.tile(), Some(TileOp::AwaitRuns(_))),
    };
    let fence = |b: &mut Builder| _ = b.tile(TileOp::FenceShared, &[], &[]);
    let mut kernel = before_barriers(kernel, &writes_factor, fence);
    // The group's shared memory goes to another once it ends, however it got there.
    for op in [TileOp::CommitRuns, TileOp::AwaitRuns(0)]
        .into_iter()
        .filter(|_| has_runs)
    {
        let operands = Values::new();
        let inst = kernel.new_inst(Op::Tile { op, operands }, Values::new(), Loc::default());
        kernel.body.insts.push(inst);
    }
    kernel
}

pub(super) fn await_runs(b: &mut Builder) {
    b.tile(TileOp::CommitRuns, &[], &[]);
    b.tile(TileOp::AwaitRuns(0), &[], &[]);
}

/// Writes `finish` on every way from an instruction that `starts` something to the next barrier.
pub(super) fn before_barriers(
    kernel: &Kernel,
    starts: &impl Fn(&Inst) -> bool,
    finish: fn(&mut Builder),
) -> Kernel {
    let mut pass = BeforeBarriers {
        starts,
        finish,
        is_pending: false,
    };
    rewrite(kernel, &mut pass)
}

struct BeforeBarriers<'a, F> {
    starts: &'a F,
    finish: fn(&mut Builder),
    is_pending: bool,
}

impl<F: Fn(&Inst) -> bool> Pass for BeforeBarriers<'_, F> {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: &Inst) -> Values {
        let starts = inst.any(self.starts);
        // Before a loop is better than in each iteration.
        if self.is_pending && !starts && inst.any(&is_barrier) {
            (self.finish)(&mut r.b);
            self.is_pending = false;
        }
        self.is_pending |= starts && is_loop(inst);
        let results = r.copy(self, inst);
        self.is_pending |= starts;
        results
    }

    fn region(&mut self, r: &mut Rewriter<'_>, region: &Region) -> Values {
        let on_entry = self.is_pending;
        let values = r.inline(self, region);
        self.is_pending = on_entry;
        values
    }
}
