//! Passes that turn many contended atomics into few. They work on the code of a thread. Those that add
//! code after it put it in a block which catches faults, so that every thread gets there.

mod aggregate;
mod broadcasts;
mod clusters;
mod fixed;
mod groups;
mod lockstep;
mod merge;
mod privatise;
mod runs;
mod vectors;

pub(super) use aggregate::aggregate;
pub(super) use broadcasts::reduce_broadcasts;
pub(super) use merge::merge;
pub(super) use privatise::privatise;
pub(super) use runs::combine_runs;
pub(super) use vectors::vectorise;

use gridlane_ir::analysis::def_use::used_values;
use gridlane_ir::ir::*;
use gridlane_ir::passes::rewrite::{Pass, Rewriter};

/// The most totals that a thread keeps in registers for one memory, or for one nest of loops.
const MAX_TOTALS: usize = 32;

/// An atomic that combines an operand into memory.
#[derive(Clone, Copy)]
pub struct Update<'a> {
    pub inst: &'a Inst,
    pub op: BinaryOp,
    pub memory: MemoryId,
    pub index: Value,
    pub operand: Value,
}

impl<'a> Update<'a> {
    pub fn of(inst: &'a Inst) -> Option<Self> {
        match inst.op {
            Op::Atomic {
                op: AtomicOp::Update(op),
                memory,
                index,
                ref operands,
            } => Some(Self {
                inst,
                op,
                memory,
                index,
                operand: operands[0],
            }),
            _ => None,
        }
    }

    /// The operation that makes one operand of two.
    pub fn combining_op(self) -> BinaryOp {
        if self.op == BinaryOp::Sub {
            BinaryOp::Add
        } else {
            self.op
        }
    }
}

/// The updates of global memory that may be combined, and whose results nothing reads.
pub fn unused_updates(kernel: &Kernel) -> Vec<Update<'_>> {
    let (used, mut updates) = (used_values(kernel), Vec::new());
    kernel
        .body
        .walk(&mut |inst| updates.extend(Update::of(inst)));
    updates.retain(|update| {
        let rounds = kernel.ty(update.operand).is_float() && update.combining_op() == BinaryOp::Add;
        kernel.header.memories[update.memory].is_global()
            && !used.contains(update.inst.result())
            && !(rounds && kernel.header.strict_float)
    });
    updates
}

/// For each global memory that the kernel only updates, by one operation on one type and without
/// looking at the results, those updates. Nothing can tell when they are applied.
pub fn blind_updates(kernel: &Kernel) -> Vec<Vec<Update<'_>>> {
    let updates = unused_updates(kernel);
    let of_memory = |(memory, _): (MemoryId, _)| {
        let own: Vec<Update<'_>> = updates
            .iter()
            .copied()
            .filter(|it| it.memory == memory)
            .collect();
        let kind = |update: &Update<'_>| (update.combining_op(), kernel.ty(update.operand));
        let first = kind(own.first()?);
        (own.iter().all(|it| kind(it) == first) && own.len() == count_accesses(kernel, memory))
            .then_some(own)
    };
    kernel.header.buffers().filter_map(of_memory).collect()
}

fn count_accesses(kernel: &Kernel, memory: MemoryId) -> usize {
    let mut count = 0;
    kernel.body.walk(&mut |inst| {
        count += usize::from(inst.op.access().is_some_and(|(it, _)| it == memory))
    });
    count
}

/// Copies the kernel's code into a block that a fault leaves.
fn copy_catching_faults(r: &mut Rewriter<'_>, pass: &mut impl Pass) {
    let label = r.b.label_with(Hints {
        catches_faults: true,
        ..Hints::default()
    });
    let body = r.region(pass, &r.source.body);
    r.b.push_block(label, body);
}
