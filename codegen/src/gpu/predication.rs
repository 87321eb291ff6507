//! Predication: makes inactive items explicit, since a GPU's threads are all there.
//!
//! Where items never synchronise, an inactive one just does nothing, and a failed check ends the thread.
//! Where they do, every thread must reach every barrier. It then follows the control flow with its
//! effects switched off:
//!
//! ```text
//! check v0, "..."                  fault v0 | !active, "..."
//! store m0[v1], v2           =>    active = active & v0
//! barrier                          if active { store m0[v1], v2 }
//!                                  barrier
//! ```
//!
//! To follow it, an inactive item must still make the uniform loads that steer it. So there is a flag for
//! each [`Level`], which only a check that fails for all of that level clears. A subgroup with no item may
//! fail one of its own. That is no fault, and it must still follow its workgroup.
//!
//! None of this is needed until a check could fail for only a part of a full group. Up to there, the
//! threads all stop together.

use gridlane_ir::analysis::uniformity::{Loads, Uniformity, Variation};
use gridlane_ir::ir::*;
use gridlane_ir::passes::rewrite::{Pass, Rewriter, one};
use gridlane_ir::passes::specialise;

use super::{Lowering, grid};

/// Gives the code for every thread of a native group: the interior's copy where that may run, and the
/// kernel itself elsewhere.
pub fn predicate(kernel: &Kernel, cx: &Lowering<'_>) -> Kernel {
    let mut b = Builder::folding(grid::with_all_words(&kernel.header));
    let Some(interior) = &cx.interior else {
        return append(b, kernel, cx.items.has_partial_groups, cx).finish();
    };
    let is_interior = is_before(&mut b, Input::GroupIndex, cx.layout.interior(), cx);
    b.open();
    b = append(b, interior, false, cx);
    let then = b.close([]);
    b.open();
    b = append(b, kernel, cx.items.has_partial_groups, cx);
    let otherwise = b.close([]);
    b.push_if(is_interior, then, otherwise);
    b.finish()
}

/// Whether a position is below the words from `first_word` on, along every axis where it might not be.
fn is_before(
    b: &mut Builder,
    position: fn(usize) -> Input,
    first_word: usize,
    cx: &Lowering<'_>,
) -> Value {
    let axes = (0..b.header.rank).filter(|&axis| !cx.overlaps(axis));
    axes.fold(b.constant(true), |all, axis| {
        let [position, end] = [position(axis), Input::Param(first_word + axis)].map(|input| {
            let value = b.input(input);
            b.cast(cx.grid().position, value)
        });
        let is_before = b.compare(CompareOp::Lt, position, end);
        b.and(all, is_before)
    })
}

fn append(mut b: Builder, kernel: &Kernel, has_partial_groups: bool, cx: &Lowering<'_>) -> Builder {
    let mut present = b.constant(true);
    if has_partial_groups {
        present = is_before(&mut b, Input::GlobalIndex, cx.layout.range(), cx);
    }
    let items: usize = cx.items.workgroup.iter().product();
    if cx.padded(items) > items {
        let item = specialise::local_id(&mut b, cx.items.workgroup);
        let exists = b.compare_imm(CompareOp::Lt, item, items as u64);
        present = b.and(present, exists);
    }
    let mut r = Rewriter::new(kernel, b);
    copy_where(&mut r, present, cx.subgroup_size());
    r.b
}

/// Copies the source for items that exist where `present` is true.
fn copy_where(r: &mut Rewriter<'_>, present: Value, subgroup_size: usize) {
    let body = &r.source.body;
    let has_checks = body.any(&is_check);
    let all_present = r.b.as_const(present).is_some();
    if !body.any(&|inst| inst.op.synchronizes()) || all_present && !has_checks {
        let then = r.region(&mut Stop, body);
        r.b.push_if(present, then, Region::default());
        return;
    }
    r.in_block(&[], |r, end| {
        let truth = r.b.constant(true);
        let mut pass = Predicate {
            uniformity: Uniformity::new(r.source, Loads::MayRace),
            subgroup_size,
            has_checks,
            is_intact: all_present,
            present,
            flags: [present, truth, truth].map(|it| r.b.var(it)),
            end,
            poll_at_barrier: false,
            entered_loop: None,
        };
        r.inline(&mut pass, body)
    });
}

fn is_check(inst: &Inst) -> bool {
    matches!(inst.op, Op::Check { .. })
}

/// Writes the fault of a check of the source.
fn fault(r: &mut Rewriter<'_>, ok: Value, stops: bool, message: MessageId, values: &[Value]) {
    let mut item_and_values = one(r.b.row_major(Input::GlobalIndex, Input::RangeShape));
    item_and_values.extend(r.values(values));
    r.b.push(
        Op::Fault {
            ok,
            stops,
            message,
            item_and_values,
        },
        &[],
    );
}

/// For code in which a failed check can end the thread.
struct Stop;

impl Pass for Stop {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: &Inst) -> Values {
        let Op::Check {
            ok,
            message,
            values,
        } = &inst.op
        else {
            return r.copy(self, inst);
        };
        fault(r, r.value(*ok), true, *message, values);
        Values::new()
    }
}

/// For a construct that only live items enter. A failed check leaves it.
struct Leave<'a> {
    active: Var,
    label: Label,
    results: &'a [Type],
}

impl Pass for Leave<'_> {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: &Inst) -> Values {
        let Op::Check {
            ok,
            message,
            values,
        } = &inst.op
        else {
            return r.copy(self, inst);
        };
        let failed = r.b.not(r.value(*ok));
        r.b.open();
        let no = r.b.constant(false);
        fault(r, no, false, *message, values);
        r.b.set(self.active, no);
        let zeros = r.b.zeros(self.results);
        r.b.break_to(self.label, zeros);
        let then = r.b.close([]);
        r.b.push_if(failed, then, Region::default())
    }
}

/// The items that agree on something.
#[derive(Clone, Copy)]
enum Level {
    Item,
    Subgroup,
    Workgroup,
}

impl Level {
    fn of(variation: Variation) -> Self {
        match variation.is_uniform() {
            true => Self::Workgroup,
            false if variation.by_lane() => Self::Item,
            false => Self::Subgroup,
        }
    }
}

/// For code that every item runs.
struct Predicate {
    uniformity: Uniformity,
    subgroup_size: usize,
    has_checks: bool,
    /// Whether every item is sure to be active.
    is_intact: bool,
    present: Value,
    /// For each level, whether it is active.
    flags: [Var; 3],
    /// The end of the kernel.
    end: Label,
    /// Whether the next barrier is to ask if the group has a fault.
    poll_at_barrier: bool,
    /// The loop whose body is the next region.
    entered_loop: Option<Loop>,
}

struct Loop {
    label: Label,
    results: Vec<Type>,
    /// Whether only some lanes of a subgroup may reach it.
    is_divergent: bool,
    /// The items that are to leave it together.
    level: Level,
}

impl Pass for Predicate {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: &Inst) -> Values {
        if self.is_intact && !inst.any(&|it| self.may_part(it)) {
            return Stop.inst(r, inst);
        }
        // What comes first in a block or a branch may still be safe.
        self.is_intact &=
            matches!(inst.op, Op::Block { .. } | Op::If { .. }) && self.concerns_everyone(inst);
        match &inst.op {
            Op::Check {
                ok,
                message,
                values,
            } => self.check(r, inst, *ok, *message, values),
            Op::Barrier if std::mem::take(&mut self.poll_at_barrier) => self.poll_group(r),
            Op::Collective {
                scope,
                op,
                operands,
            } => return one(self.collective(r, *scope, *op, operands)),
            Op::Tile { op, .. } if !op.shared().is_empty() => {
                let mut gate = self.is_active(r, Level::Item);
                if let Some(scope) = op.sync_scope() {
                    gate =
                        r.b.collective(scope, Collective::Reduce(Combine::All), &[gate]);
                }
                let (op, types) = (r.leaf(&inst.op), r.types(&inst.results));
                return r.b.when_or_zeros(gate, |b| b.push(op, &types));
            }
            Op::Load { .. } | Op::Store { .. } | Op::Atomic { .. } | Op::Print { .. } => {
                let level = match self.steers(inst) {
                    true => self.level(inst, &inst.results),
                    false => Level::Item,
                };
                let gate = self.is_active(r, level);
                let (op, types) = (r.leaf(&inst.op), r.types(&inst.results));
                return r.b.when_or_zeros(gate, |b| b.push(op, &types));
            }
            Op::Loop { label, .. } if self.concerns_everyone(inst) => {
                let control = self.uniformity.control(inst);
                self.entered_loop = Some(Loop {
                    label: *label,
                    results: r.types(&inst.results),
                    is_divergent: control.by_lane(),
                    level: match (control | self.uniformity.exits(*label)).is_uniform() {
                        true => Level::Workgroup,
                        false => Level::Subgroup,
                    },
                });
                return r.copy(self, inst);
            }
            op if op.regions().is_empty() || self.concerns_everyone(inst) => {
                return r.copy(self, inst);
            }
            _ => return self.for_active_items(r, inst),
        }
        Values::new()
    }

    fn region(&mut self, r: &mut Rewriter<'_>, region: &Region) -> Values {
        if let Some(entered) = self.entered_loop.take() {
            self.start_iteration(r, entered, region);
        }
        r.inline(self, region)
    }
}

impl Predicate {
    fn is_active(&self, r: &mut Rewriter<'_>, level: Level) -> Value {
        r.b.get(self.flags[level as usize])
    }

    /// The items that reach an instruction together, and agree on these values there.
    fn level(&self, inst: &Inst, values: &[Value]) -> Level {
        let variations = values.iter().map(|&it| self.uniformity.of(it));
        Level::of(variations.fold(self.uniformity.control(inst), |all, it| all | it))
    }

    /// Whether it is a check that could fail for only some of the group.
    fn may_part(&self, inst: &Inst) -> bool {
        matches!(inst.op, Op::Check { ok, .. }
            if !(self.uniformity.of(ok) | self.uniformity.control(inst)).is_uniform())
    }

    /// An inactive item's values are garbage, so no loop may wait for it to finish by itself.
    fn start_iteration(&mut self, r: &mut Rewriter<'_>, entered: Loop, body: &Region) {
        let is_barrier = |inst: &Inst| inst.op.sync_scope() == Some(Scope::Workgroup);
        let leave = if entered.is_divergent {
            let active = self.is_active(r, Level::Item);
            r.b.not(active)
        } else if !self.has_checks {
            return;
        } else if body.any(&is_barrier) {
            let first_barrier = body.insts.iter().find(|inst| inst.any(&is_barrier));
            match first_barrier.map(|inst| &inst.op) {
                Some(Op::Barrier) => self.poll_at_barrier = true,
                _ => self.poll_group(r),
            }
            return;
        } else {
            let faulted = self.has_stopped(r, entered.level);
            let any = r.b.collective(
                Scope::Subgroup,
                Collective::Reduce(Combine::Any),
                &[faulted],
            );
            self.stop_if(r, any, entered.level);
            any
        };
        let label = r.label(entered.label);
        r.b.when(leave, |b| {
            let zeros = b.zeros(&entered.results);
            b.break_to(label, zeros);
        });
    }

    /// Whether a result could decide if a barrier or a collective is reached.
    fn steers(&self, inst: &Inst) -> bool {
        inst.results
            .iter()
            .any(|&result| !self.uniformity.of(result).by_lane())
    }

    fn concerns_everyone(&self, inst: &Inst) -> bool {
        self.steers(inst)
            || !inst.escapes().is_empty()
            || inst.any(&|inner| inner.op.synchronizes())
    }

    fn for_active_items(&self, r: &mut Rewriter<'_>, inst: &Inst) -> Values {
        let (active, results) = (self.is_active(r, Level::Item), r.types(&inst.results));
        r.b.open();
        let values = r.in_block(&results, |r, label| {
            r.copy(
                &mut Leave {
                    active: self.flags[Level::Item as usize],
                    label,
                    results: &results,
                },
                inst,
            )
        });
        let then = r.b.close(values);
        r.b.open();
        let zeros = r.b.zeros(&results);
        let otherwise = r.b.close(zeros);
        r.b.push_if(active, then, otherwise)
    }

    /// Clears the flags of a level and of those within it.
    fn stop_if(&self, r: &mut Rewriter<'_>, cond: Value, level: Level) {
        let keep = r.b.not(cond);
        for &flag in &self.flags[..=level as usize] {
            let old = r.b.get(flag);
            let new = r.b.and(old, keep);
            r.b.set(flag, new);
        }
    }

    fn check(
        &self,
        r: &mut Rewriter<'_>,
        inst: &Inst,
        ok: Value,
        message: MessageId,
        values: &[Value],
    ) {
        let (failed, active) = (r.b.not(r.value(ok)), self.is_active(r, Level::Item));
        let reports = r.b.and(active, failed);
        let silent = r.b.not(reports);
        fault(r, silent, false, message, values);
        self.stop_if(r, failed, self.level(inst, &[ok]));
    }

    /// Whether the item has faulted, or all of its level have stopped.
    fn has_stopped(&self, r: &mut Rewriter<'_>, level: Level) -> Value {
        let (active, steering) = (self.is_active(r, Level::Item), self.is_active(r, level));
        let (inactive, stopped) = (r.b.not(active), r.b.not(steering));
        let faulted = r.b.and(self.present, inactive);
        r.b.binary(BinaryOp::Or, faulted, stopped)
    }

    /// A barrier, after which the whole group stops if any of it has faulted.
    fn poll_group(&self, r: &mut Rewriter<'_>) {
        let faulted = self.has_stopped(r, Level::Workgroup);
        let any = r.b.collective(
            Scope::Workgroup,
            Collective::Reduce(Combine::Any),
            &[faulted],
        );
        r.b.break_if(any, self.end);
    }

    /// The collective as all threads can do it, with the inactive ones adding nothing.
    fn collective(
        &self,
        r: &mut Rewriter<'_>,
        scope: Scope,
        op: Collective,
        operands: &[Value],
    ) -> Value {
        let (active, mut operands) = (self.is_active(r, Level::Item), r.values(operands));
        let ty = r.b.ty(operands[0]);
        let nothing = match op {
            Collective::Reduce(combine) => combine.identity(ty),
            Collective::InclusiveSum | Collective::ExclusiveSum => Combine::Sum.identity(ty),
            Collective::Shuffle if scope == Scope::Subgroup => {
                let lanes = r.b.collective(scope, Collective::Ballot, &[active]);
                let shifted = r.b.binary(BinaryOp::Shr, lanes, operands[1]);
                let bit = r.b.binary_imm(BinaryOp::And, shifted, 1);
                let is_active = r.b.compare_imm(CompareOp::Ne, bit, 0);
                let no_lane = r.b.constant(self.subgroup_size);
                operands[1] = r.b.select(is_active, operands[1], no_lane);
                return r.b.collective(scope, op, &operands);
            }
            Collective::Shuffle | Collective::ShuffleWithin(_) | Collective::Ballot => {
                Scalar::zero(ty)
            }
        };
        let nothing = r.b.constant(nothing);
        operands[0] = r.b.select(active, operands[0], nothing);
        r.b.collective(scope, op, &operands)
    }
}
