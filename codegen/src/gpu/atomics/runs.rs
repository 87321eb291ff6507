//! Combines the atomic updates of neighbouring lanes that turn out to have one address, by a segmented
//! reduction.
//!
//! ```text
//!                                  own = (k, x)
//!                                  ...
//! totals[k].fetch_add(x)     =>    heads = ballot(k differs from the previous lane's)
//!                                  if not all are heads { x = the sum up to the next head }
//!                                  if this lane is a head { totals[k].fetch_add(x) }
//! ```
//!
//! Sorted keys make such runs common, and so does an index that is the item's row. Updates that are made
//! at most once wait for the thread's end, where all lanes meet. The kernel does nothing else with these
//! memories and never looks at an old value, so only the totals can be seen.

use gridlane_ir::analysis::loops::is_loop;
use gridlane_ir::ir::*;
use gridlane_ir::passes::rewrite::{Pass, Rewriter, one};
use gridlane_ir::target::Feature;

use super::groups::Group;
use super::{Update, blind_updates, copy_catching_faults};
use crate::gpu::collectives::shuffle;
use crate::gpu::{Lowering, grid};

/// Each waiting update holds registers.
const MAX_WAITING: usize = 16;

/// Gives nothing if no update can wait.
pub fn combine_runs(kernel: &Kernel, cx: &Lowering<'_>) -> Option<Kernel> {
    let lanes = cx.subgroup_size();
    if !(cx.items.info.supports(Feature::Subgroups) && cx.threads().is_multiple_of(lanes)) {
        return None;
    }
    let mut updates = blind_updates(kernel).concat();
    updates.retain(|update| {
        let repeats = |inst: &Inst| is_loop(inst) && inst.any(&|it| it.id == update.inst.id);
        !kernel.body.any(&repeats)
    });
    if !(1..=MAX_WAITING).contains(&updates.len()) {
        return None;
    }

    let mut r = Rewriter::new(kernel, Builder::folding(kernel.header.clone()));
    let groups = Group::all(kernel, &updates).into_iter();
    let mut pass = Postpone(groups.map(|it| Waiting::new(&mut r, it)).collect());
    copy_catching_faults(&mut r, &mut pass);
    pass.0.iter().for_each(|it| it.apply(&mut r, lanes as u64));
    Some(r.b.finish())
}

/// Updates whose runs are the same, and the variables that hold them until the thread ends.
struct Waiting<'a> {
    group: Group<'a>,
    is_updated: Var,
    /// That of the first.
    index: Var,
    operands: Vec<Var>,
}

impl<'a> Waiting<'a> {
    fn new(r: &mut Rewriter<'_>, group: Group<'a>) -> Self {
        let source = r.source;
        let mut var = |ty| {
            let zero = r.b.constant(Scalar::zero(ty));
            r.b.var(zero)
        };
        let first = group.0[0].update;
        Self {
            is_updated: var(Type::Bool),
            index: var(source.ty(first.index)),
            operands: (group.0.iter().map(|_| var(source.ty(first.operand)))).collect(),
            group,
        }
    }

    fn hold(&self, r: &mut Rewriter<'_>) {
        let (truth, index) = (r.b.constant(true), r.value(self.group.0[0].update.index));
        r.b.set(self.is_updated, truth);
        r.b.set(self.index, index);
        for (member, &var) in self.group.0.iter().zip(&self.operands) {
            r.b.set(var, r.value(member.update.operand));
        }
    }

    fn apply(&self, r: &mut Rewriter<'_>, lanes: u64) {
        let first = self.group.0[0];
        r.b.loc = first.update.inst.loc;
        let (is_updated, index) = (r.b.get(self.is_updated), r.b.get(self.index));
        let operands: Values = self.operands.iter().map(|&it| r.b.get(it)).collect();
        let nowhere = r.b.int_like(index, -1);
        let key = r.b.select(is_updated, index, nowhere);
        let thread = grid::thread(&mut r.b);
        let lane = r.b.binary_imm(BinaryOp::Rem, thread, lanes);
        let previous = neighbour(&mut r.b, key, lane, lanes - 1, lanes);
        let has_previous = r.b.compare_imm(CompareOp::Ne, lane, 0);
        let agrees = r.b.compare(CompareOp::Eq, key, previous);
        let follows = r.b.and(has_previous, agrees);
        let follows = r.b.and(follows, is_updated);

        let followers =
            r.b.collective(Scope::Subgroup, Collective::Ballot, &[follows]);
        let has_runs = r.b.compare_imm(CompareOp::Ne, followers, 0);
        let totals = r.in_branches(has_runs, |r, has_runs| match has_runs {
            true => (operands
                .iter()
                .map(|&it| self.rest_of_run(&mut r.b, it, followers, lane, lanes)))
            .collect(),
            false => operands.clone(),
        });

        let is_head = r.b.not(follows);
        let applies = r.b.and(is_head, is_updated);
        r.b.when(applies, |b| {
            for (member, total) in self.group.0.iter().zip(totals) {
                let index = b.binary_imm(
                    BinaryOp::Add,
                    index,
                    member.offset.wrapping_sub(first.offset),
                );
                let Update { op, memory, .. } = member.update;
                b.atomic(AtomicOp::Update(op), memory, index, &[total]);
            }
        });
    }

    /// Combines the operands from this lane to the end of its run, in steps that double.
    fn rest_of_run(
        &self,
        b: &mut Builder,
        operand: Value,
        followers: Value,
        lane: Value,
        lanes: u64,
    ) -> Value {
        let position = b.cast(Type::U64, lane);
        let onwards = b.binary(BinaryOp::Shr, followers, position);
        let later = b.binary_imm(BinaryOp::Shr, onwards, 1);
        let heads = b.not(later);
        let followed_by = b.unary(UnaryOp::TrailingZeros, heads);
        (0..lanes.ilog2()).fold(operand, |total, step| {
            let theirs = neighbour(b, total, lane, 1 << step, lanes);
            let both = b.binary(self.group.0[0].update.combining_op(), total, theirs);
            let is_beyond = b.compare_imm(CompareOp::Lt, followed_by, 1u64 << step);
            b.select(is_beyond, total, both)
        })
    }
}

/// The value of the lane this far on, round the subgroup.
fn neighbour(b: &mut Builder, value: Value, lane: Value, distance: u64, lanes: u64) -> Value {
    let source = b.binary_imm(BinaryOp::Add, lane, distance);
    let source = b.binary_imm(BinaryOp::Rem, source, lanes);
    shuffle(b, value, source)
}

struct Postpone<'a>(Vec<Waiting<'a>>);

impl Pass for Postpone<'_> {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: &Inst) -> Values {
        let has_it = |it: &&Waiting<'_>| it.group.0.iter().any(|it| it.update.inst.id == inst.id);
        let Some(waiting) = self.0.iter().find(has_it) else {
            return r.copy(self, inst);
        };
        if waiting.group.last().update.inst.id == inst.id {
            waiting.hold(r);
        }
        // Nothing reads the old value.
        one(r.value(inst.op.operands()[1]))
    }
}
