//! Spreads a step's copies in the background among its products.
//!
//! ```text
//! if v0 { tile copy_run a; tile copy_run b }       load; if v0 { tile copy_run a }; multiply
//! tile commit_runs                           =>    load; if v0 { tile copy_run b }; tile commit_runs
//! load; multiply; load; multiply                   multiply
//! ```
//!
//! Copies and loads of shared memory wait in one queue. A burst of copies holds up the loads of every subgroup
//! of the compute unit, and its matrix units run dry. A copy may land at any time before it is awaited, so
//! starting it later changes no result.

use gridlane_ir::ir::*;
use gridlane_ir::passes::rewrite::{Pass, Rewriter, rewrite};

use super::stages::has_all_registers;
use crate::gpu::Lowering;

/// Rewrites a kernel whose copies and fragments are cut into instructions.
pub fn spread(kernel: &Kernel, cx: &Lowering<'_>) -> Kernel {
    // The copies' indexes stay in registers for longer.
    match has_all_registers(kernel, cx) {
        true => rewrite(kernel, &mut Spread),
        false => kernel.clone(),
    }
}

struct Spread;

impl Pass for Spread {
    fn region(&mut self, r: &mut Rewriter<'_>, region: &Region) -> Values {
        let mut rest = &region.insts[..];
        while let [first, others @ ..] = rest {
            rest = match Step::at(rest) {
                Some(step) => {
                    self.interleave(r, &step);
                    &rest[2 + step.work.len()..]
                }
                None => {
                    r.insts(self, std::slice::from_ref(first));
                    others
                }
            };
        }
        r.exit(&region.exit)
    }
}

impl Spread {
    fn interleave(&mut self, r: &mut Rewriter<'_>, step: &Step<'_>) {
        // Each ends with a copy, which follows the arithmetic of its indexes.
        let runs = Vec::from_iter(step.copies.split_inclusive(is_run));
        let mut done = 0;
        for (number, &gap) in step.gaps.iter().enumerate() {
            r.insts(self, &step.work[done..gap]);
            done = gap;
            let [first, end] =
                [number, number + 1].map(|it| (it * runs.len()).div_ceil(step.gaps.len()));
            for inst in runs[first..end].iter().copied().flatten() {
                self.guarded(r, inst, step.guard);
            }
        }
        r.insts(self, std::slice::from_ref(step.commit));
        r.insts(self, &step.work[done..]);
    }

    /// A branch round one instruction becomes its predicate.
    fn guarded(&mut self, r: &mut Rewriter<'_>, inst: &Inst, guard: Value) {
        match &inst.op {
            Op::Tile { op, operands } => {
                let (guard, operands) = (r.value(guard), r.values(operands));
                r.b.when(guard, |b| _ = b.tile(*op, &operands, &[]));
            }
            _ => r.insts(self, std::slice::from_ref(inst)),
        }
    }
}

/// Copies that are made if a condition holds, their commit, and the straight-line work that follows.
struct Step<'a> {
    guard: Value,
    copies: &'a [Inst],
    commit: &'a Inst,
    work: &'a [Inst],
    /// Where in the work some of the copies are to start.
    gaps: Vec<usize>,
}

impl<'a> Step<'a> {
    fn at(insts: &'a [Inst]) -> Option<Self> {
        let [branch, commit, rest @ ..] = insts else {
            return None;
        };
        let Op::If {
            cond,
            then,
            otherwise,
        } = &branch.op
        else {
            return None;
        };
        let only_copies = branch.results.is_empty()
            && then.yields()
            && otherwise.yields()
            && otherwise.insts.is_empty()
            && then
                .insts
                .iter()
                .all(|it| is_run(it) || matches!(it.op, Op::Eval(_)));
        if !only_copies || commit.op.tile() != Some(TileOp::CommitRuns) {
            return None;
        }
        let is_work = |it: &&Inst| is_load(it) || is_product(it) || matches!(it.op, Op::Eval(_));
        let work = &rest[..rest.iter().take_while(is_work).count()];
        let gaps = gaps(work);
        (gaps.len() > 1).then_some(Self {
            guard: *cond,
            copies: &then.insts,
            commit,
            work,
            gaps,
        })
    }
}

/// Before each product of the matrix unit, and before the first multiply-add after each group of loads. The last
/// quarter of those get no copies, so that all have time to land.
fn gaps(work: &[Inst]) -> Vec<usize> {
    let (mut gaps, mut has_loaded) = (Vec::new(), false);
    for (position, inst) in work.iter().enumerate() {
        has_loaded |= is_load(inst);
        if is_product(inst) && (std::mem::take(&mut has_loaded) || inst.op.tile().is_some()) {
            gaps.push(position);
        }
    }
    gaps.truncate(gaps.len() - gaps.len() / 4);
    gaps
}

fn is_run(inst: &Inst) -> bool {
    matches!(inst.op.tile(), Some(TileOp::CopyRun(..)))
}

fn is_load(inst: &Inst) -> bool {
    matches!(inst.op, Op::Load { .. }) || matches!(inst.op.tile(), Some(TileOp::LoadRows(_)))
}

fn is_product(inst: &Inst) -> bool {
    matches!(inst.op, Op::Eval(Expr::Fma(..)))
        || matches!(inst.op.tile(), Some(TileOp::Multiply(_)))
}
