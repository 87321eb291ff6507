//! Spin-waits: loops that only another work-item could end.
//!
//! An item may not wait for another, except at a barrier, since one thread may run both. The
//! [`ExitSlice`] of a loop is the state that decides when it ends. If an iteration leaves that as an
//! earlier one did, the loop is endless, and the interpreter reports it. [`has_spin_wait`] finds the
//! usual forms without running them.

use super::def_use::DefUse;
use crate::ir::*;

/// The backward slice, within a loop, of its exits and its checks.
#[derive(Default)]
pub struct ExitSlice {
    values: HandleSet<Value>,
    /// The memories that it reads, but for those that are read-only.
    pub memories: Vec<MemoryId>,
    /// The constructs within the loop that it has any part of.
    labels: HandleSet<Label>,
    /// Whether the last pass added to it.
    has_grown: bool,
}

/// The labels within the loop, with the results that a break gives.
type Inner<'a> = HandleMap<Label, &'a Values>;

impl ExitSlice {
    /// None if the instruction is no loop, or has effects that are not modelled.
    pub fn of(kernel: &Kernel, inst: &Inst) -> Option<Self> {
        let Op::Loop { params, body, .. } = &inst.op else {
            return None;
        };
        if body.any(&|inst| matches!(inst.op, Op::Tile { .. } | Op::Allocate { .. })) {
            return None;
        }
        let mut inner = Inner::new();
        body.walk(&mut |inst| {
            if let Some(label) = inst.op.label() {
                inner.insert(label, &inst.results);
            }
        });
        let mut slice = Self::default();
        loop {
            slice.region(&kernel.header, &inner, body, params);
            if !std::mem::take(&mut slice.has_grown) {
                return Some(slice);
            }
        }
    }

    /// Whether the value bears on when the loop ends.
    pub fn contains(&self, value: Value) -> bool {
        self.values.contains(value)
    }

    /// The first access in the loop through which another item could end it.
    pub fn awaited<'a>(&self, header: &Header, inst: &'a Inst) -> Option<&'a Inst> {
        self.accesses(inst).into_iter().find(|access| {
            let is_shared = |(memory, _)| header.memories[memory].space != Space::Private;
            self.has_result(access) && access.op.access().is_some_and(is_shared)
        })
    }

    /// The accesses to its memories within an instruction.
    fn accesses<'a>(&self, inst: &'a Inst) -> Vec<&'a Inst> {
        let mut accesses = Vec::new();
        inst.walk(&mut |inst| accesses.extend(self.touches(inst).then_some(inst)));
        accesses
    }

    fn touches(&self, inst: &Inst) -> bool {
        let access = inst.op.access();
        access.is_some_and(|(memory, _)| self.memories.contains(&memory))
    }

    fn has_result(&self, inst: &Inst) -> bool {
        inst.results.iter().any(|&result| self.contains(result))
    }

    fn add(&mut self, value: Value) {
        self.has_grown |= self.values.insert(value);
    }

    /// Adds what is handed to values of the slice, and says whether anything is.
    fn hand_over(&mut self, from: &[Value], to: &[Value]) -> bool {
        let mut is_needed = false;
        for (&from, &to) in from.iter().zip(to) {
            if self.contains(to) {
                self.add(from);
                is_needed = true;
            }
        }
        is_needed
    }

    /// Says whether it matters that the region runs.
    fn region(
        &mut self,
        header: &Header,
        inner: &Inner<'_>,
        region: &Region,
        yields_to: &[Value],
    ) -> bool {
        let Exit { target, values, .. } = &*region.exit;
        let mut matters = match target.map(|label| (label, inner.get(label))) {
            None => self.hand_over(values, yields_to),
            Some((label, Some(results))) => {
                self.hand_over(values, results) || self.labels.contains(label)
            }
            Some((_, None)) => true,
        };
        for inst in region.insts.iter().rev() {
            matters |= self.inst(header, inner, inst);
        }
        matters
    }

    /// Says whether it matters that the instruction runs.
    fn inst(&mut self, header: &Header, inner: &Inner<'_>, inst: &Inst) -> bool {
        let mut matters = false;
        match &inst.op {
            Op::Check { ok, .. } | Op::Fault { ok, .. } => {
                self.add(*ok);
                return true;
            }
            Op::Loop {
                params, init, body, ..
            } => {
                matters = self.region(header, inner, body, params) | self.hand_over(init, params);
            }
            op => {
                for region in op.regions() {
                    matters |= self.region(header, inner, region, &inst.results);
                }
                matters |= self.has_result(inst) || self.touches(inst) && !only_reads(op);
                if matters {
                    op.operands().into_iter().for_each(|value| self.add(value));
                }
            }
        }
        if let Some(label) = inst.op.label().filter(|_| matters) {
            self.has_grown |= self.labels.insert(label);
        }
        if let Some((memory, _)) = inst.op.access()
            && matters
            && !header.memories[memory].is_read_only()
            && !self.touches(inst)
        {
            self.memories.push(memory);
            self.has_grown = true;
        }
        matters
    }
}

fn only_reads(op: &Op) -> bool {
    matches!(
        op,
        Op::Load { .. }
            | Op::Atomic {
                op: AtomicOp::Load,
                ..
            }
    )
}

/// Whether some loop repeats the very same accesses until another item changes what they give.
///
/// A lock-free loop is none: the retry of a compare-and-swap expects what it last saw, a probe moves
/// on to another address, and a queue's counter is advanced by the loop itself.
pub fn has_spin_wait(kernel: &Kernel) -> bool {
    kernel.body.any(&|inst| {
        let Op::Loop { label, body, .. } = &inst.op else {
            return false;
        };
        let may_wait = !kernel.labels[*label].is_finite && body.yields();
        let slice = may_wait.then(|| ExitSlice::of(kernel, inst)).flatten();
        slice.is_some_and(|slice| {
            slice.awaited(&kernel.header, inst).is_some()
                && needs_another_item(kernel, inst, &slice)
                && repeats_itself(kernel, inst, &slice)
        })
    })
}

/// Whether the loop's own writes could not be what ends it.
fn needs_another_item(kernel: &Kernel, inst: &Inst, slice: &ExitSlice) -> bool {
    let definitions = kernel.definitions();
    let is_zero =
        |&value: &Value| matches!(definitions.get(value), Some(Expr::Const(it)) if it.bits() == 0);
    let is_idempotent = |access: &&Inst| match &access.op {
        Op::Store { .. }
        | Op::Atomic {
            op: AtomicOp::Store,
            ..
        } => false,
        Op::Atomic {
            op: AtomicOp::Update(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Xor),
            operands,
            ..
        } => operands.iter().all(is_zero),
        _ => true,
    };
    let accesses = slice.accesses(inst);
    let is_write = |access: &Inst| slice.touches(access) && !only_reads(&access.op);
    if !inst.any(&is_write) {
        return true;
    }
    // With a read beside the write, a lock differs from a claim of an empty slot only in its release.
    let is_release = |other: &Inst| is_write(other) && accesses.iter().all(|it| it.id != other.id);
    accesses.iter().all(is_idempotent)
        && !inst.any(&|inst| inst.op.synchronizes())
        && (accesses.len() == 1 || kernel.body.any(&is_release))
}

/// Whether each iteration makes the same accesses, and keeps no count.
fn repeats_itself(kernel: &Kernel, inst: &Inst, slice: &ExitSlice) -> bool {
    let Op::Loop { params, body, .. } = &inst.op else {
        return false;
    };
    let (def_use, accesses) = (DefUse::new(kernel, |_| true), slice.accesses(inst));
    let reads: Vec<Value> = accesses.iter().flat_map(|it| it.results.clone()).collect();
    let mut carried = Vec::new();
    inst.walk(&mut |inst| {
        if let Op::Loop { params, .. } = &inst.op {
            carried.extend_from_slice(params);
        }
    });
    let has_any = |sources: &HandleSet<Value>, values: &[Value]| {
        values.iter().any(|&value| sources.contains(value))
    };

    let operands = def_use.closure(accesses.iter().flat_map(|it| it.op.operands()));
    let only_keeps_a_read = |(&param, &next): (&Value, &Value)| {
        let sources = def_use.closure([next]);
        !slice.contains(param)
            || kernel.ty(param) == Type::Bool
            || has_any(&sources, &reads) && !has_any(&sources, &carried)
    };
    !has_any(&operands, &reads)
        && !has_any(&operands, &carried)
        && params.iter().zip(&body.exit.values).all(only_keeps_a_read)
}
