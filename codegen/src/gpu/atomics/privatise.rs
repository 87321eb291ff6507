//! Privatisation: collects atomic updates in registers or in shared memory, and applies them once,
//! when the native group ends.
//!
//! ```text
//! total[0].fetch_add(x)      =>    own += x     ...    total[0].fetch_add(workgroup sum of own)
//! bins[k].fetch_add(1)       =>    copy[k].fetch_add(1)    ...    bins[j].fetch_add(copy[j])
//! ```
//!
//! The first form is for an index that is fixed for the whole of a thread, and the second for an
//! output that is small. The kernel does nothing else with these memories and never looks at an old
//! value, so only the final totals can be seen. Only what some item has updated is applied, so no
//! access is out of bounds. It pays most with persistent groups.

use gridlane_ir::ir::*;
use gridlane_ir::passes::rewrite::{Pass, Rewriter, one};
use gridlane_ir::target::Feature;

use super::fixed::{Fixed, Spread};
use super::{Update, blind_updates, copy_catching_faults};
use crate::gpu::{Lowering, grid};

/// Gives nothing if no update can be collected.
pub fn privatise(kernel: &Kernel, cx: &Lowering<'_>) -> Option<Kernel> {
    let mut r = Rewriter::new(kernel, Builder::folding(kernel.header.clone()));
    let mut pass = Privatise {
        cx,
        // The fixed indexes are computed before anything can fault.
        fixed: Fixed::compute(&mut r, cx.subgroup_size()),
        totals: Vec::new(),
        copies: Vec::new(),
        targets: HandleMap::new(),
    };
    for updates in blind_updates(kernel) {
        if !pass.keep_totals(&mut r, &updates) {
            pass.keep_copy(&mut r.b, &updates, kernel.ty(updates[0].operand));
        }
    }
    if pass.totals.is_empty() && pass.copies.is_empty() {
        return None;
    }
    pass.copies
        .iter()
        .for_each(|copy| copy.clear(&mut r.b, cx.threads()));
    let has_copies = !pass.copies.is_empty();
    if has_copies {
        r.b.barrier();
    }
    copy_catching_faults(&mut r, &mut pass);
    if has_copies {
        r.b.barrier();
    }
    pass.copies
        .iter()
        .for_each(|copy| copy.apply(&mut r.b, cx.threads()));
    pass.totals
        .iter()
        .for_each(|total| total.apply(&mut r.b, cx));
    Some(r.b.finish())
}

/// What a thread has to add to one scalar.
struct Total {
    memory: MemoryId,
    index: Value,
    op: BinaryOp,
    spread: Spread,
    value: Var,
    is_updated: Var,
}

/// A workgroup's copy of a small output.
struct SharedCopy {
    output: MemoryId,
    shared: MemoryId,
    op: BinaryOp,
    identity: Scalar,
}

#[derive(Clone, Copy)]
enum Target {
    Total(usize),
    Shared(MemoryId),
}

struct Privatise<'a> {
    cx: &'a Lowering<'a>,
    fixed: Fixed,
    totals: Vec<Total>,
    copies: Vec<SharedCopy>,
    targets: HandleMap<InstId, Target>,
}

impl Privatise<'_> {
    /// Keeps a memory's updates in registers, if their indexes are few and fixed.
    fn keep_totals(&mut self, r: &mut Rewriter<'_>, updates: &[Update<'_>]) -> bool {
        let (first, op) = (updates[0], updates[0].combining_op());
        let identity = op.identity(r.source.ty(first.operand));
        let (Some(indexes), Some(identity)) = (self.fixed.few_indexes(r, updates), identity) else {
            return false;
        };
        for (index, spread) in indexes {
            for update in updates.iter().filter(|it| r.value(it.index) == index) {
                self.targets
                    .insert(update.inst.id, Target::Total(self.totals.len()));
            }
            let [value, is_updated] = [identity, false.into()].map(|start| {
                let start = r.b.constant(start);
                r.b.var(start)
            });
            self.totals.push(Total {
                memory: first.memory,
                index,
                op,
                spread,
                value,
                is_updated,
            });
        }
        true
    }

    /// Keeps a memory's updates in shared memory, if it is small.
    fn keep_copy(&mut self, b: &mut Builder, updates: &[Update<'_>], ty: Type) {
        let (output, op) = (updates[0].memory, updates[0].combining_op());
        let bytes = self.cx.items.assumptions.small_bytes(output);
        let (Some(bytes), Some(identity)) = (bytes, op.identity(ty)) else {
            return;
        };
        let shared = b.memory(
            "a private copy",
            Space::Shared,
            ty.bytes(),
            bytes / ty.bytes(),
        );
        for update in updates {
            self.targets.insert(update.inst.id, Target::Shared(shared));
        }
        self.copies.push(SharedCopy {
            output,
            shared,
            op,
            identity,
        });
    }
}

impl Pass for Privatise<'_> {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: &Inst) -> Values {
        let (Some(update), Some(&target)) = (Update::of(inst), self.targets.get(inst.id)) else {
            return r.copy(self, inst);
        };
        let operand = r.value(update.operand);
        match target {
            Target::Shared(shared) => one(r.b.atomic(
                AtomicOp::Update(update.op),
                shared,
                r.value(update.index),
                &[operand],
            )),
            Target::Total(position) => {
                let total = &self.totals[position];
                let (old, truth) = (r.b.get(total.value), r.b.constant(true));
                let new = r.b.binary(update.op, old, operand);
                r.b.set(total.value, new);
                r.b.set(total.is_updated, truth);
                one(old)
            }
        }
    }
}

impl Total {
    fn apply(&self, b: &mut Builder, cx: &Lowering<'_>) {
        let (mut value, mut applies) = (b.get(self.value), b.get(self.is_updated));
        let combine = [Combine::Sum, Combine::Min, Combine::Max]
            .into_iter()
            .find(|it| it.binary() == self.op);
        let lanes = cx.subgroup_size();
        let can_reduce =
            cx.items.info.supports(Feature::Subgroups) && cx.threads().is_multiple_of(lanes);
        if let Some(combine) = combine.filter(|_| can_reduce && self.spread != Spread::Thread) {
            let (scope, len) = match self.spread {
                Spread::Workgroup => (Scope::Workgroup, cx.threads()),
                _ => (Scope::Subgroup, lanes),
            };
            // A thread that faulted has zeros for both.
            let nothing = b.constant(combine.identity(b.ty(value)));
            value = b.select(applies, value, nothing);
            value = b.collective(scope, Collective::Reduce(combine), &[value]);
            let any = b.collective(scope, Collective::Reduce(Combine::Any), &[applies]);
            let thread = grid::thread(b);
            let position = b.binary_imm(BinaryOp::Rem, thread, len as u64);
            let is_first = b.compare_imm(CompareOp::Eq, position, 0);
            applies = b.and(any, is_first);
        }
        b.when(applies, |b| {
            _ = b.atomic(AtomicOp::Update(self.op), self.memory, self.index, &[value])
        });
    }
}

impl SharedCopy {
    fn for_each_entry(
        &self,
        b: &mut Builder,
        threads: usize,
        body: impl FnOnce(&mut Builder, Value),
    ) {
        let len = b.header.memories[self.shared].len;
        let [end, step] = [len as u32, threads as u32].map(|it| b.constant(it));
        let first = grid::thread(b);
        let expected_trips = Some(len.div_ceil(threads as u64) as u32);
        b.counted_loop(
            Hints {
                expected_trips,
                ..Hints::FINITE
            },
            [first, end, step],
            body,
        );
    }

    fn clear(&self, b: &mut Builder, threads: usize) {
        let identity = b.constant(self.identity);
        self.for_each_entry(b, threads, |b, index| {
            _ = b.atomic(AtomicOp::Swap, self.shared, index, &[identity])
        });
    }

    fn apply(&self, b: &mut Builder, threads: usize) {
        let ty = self.identity.ty();
        self.for_each_entry(b, threads, |b, index| {
            let total = b.atomic_load(ty, self.shared, index);
            let bits = b.bitcast(ty.unsigned(), total);
            let is_updated = b.compare_imm(CompareOp::Ne, bits, self.identity.bits());
            b.when(is_updated, |b| {
                _ = b.atomic(AtomicOp::Update(self.op), self.output, index, &[total])
            });
        });
    }
}
