//! Writes a region forwards, and then sweeps back through it.

use std::collections::BTreeSet;

use super::adjoint::{Adjoint, Adjoints};
use super::structure::Structured;
use super::tape::{Capacity, Tape, Tapes};
use super::{collectives, ownership};
use crate::analysis::def_use::free_values;
use crate::analysis::uniformity::{Loads, Uniformity};
use crate::autodiff::activity::Activity;
use crate::autodiff::graph::{Cells, cells_of};
use crate::autodiff::partials::partials;
use crate::autodiff::shadows::Shadows;
use crate::autodiff::{Differentiation, Order, derivative_type};
use crate::ir::*;
use crate::passes::rewrite::{Fold, Pass, Rewriter, one};

/// Why code is written forwards.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Run {
    /// For its effects. It records what a replay could not compute.
    Real,
    /// For its values alone.
    Replay,
}

pub(super) struct Sweep<'a> {
    pub structured: &'a Structured,
    pub activity: &'a Activity,
    pub shadows: &'a Shadows,
    pub definitions: &'a HandleMap<Value, Expr>,
    pub uniformity: Uniformity,
    pub tapes: Tapes,
    /// The cells of which no two items access the same.
    owned: BTreeSet<Cells>,
    order: Order,
    run: Run,
}

/// Copies code forwards.
impl Pass for Sweep<'_> {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: &Inst) -> Values {
        match (&inst.op, self.run, self.tape_of(r, inst)) {
            (_, Run::Real, Some((tape, position))) => {
                let results = r.copy(&mut Fold, inst);
                tape.write(&mut r.b, position, results[0]);
                results
            }
            (_, Run::Replay, Some((tape, position))) => one(tape.read(&mut r.b, position)),
            (
                Op::Store { .. }
                | Op::Print { .. }
                | Op::Barrier
                | Op::SubgroupBarrier
                | Op::Allocate { .. },
                Run::Replay,
                _,
            ) => Values::new(),
            (
                Op::Atomic {
                    op: AtomicOp::Store,
                    ..
                },
                Run::Replay,
                _,
            ) => Values::new(),
            (Op::Loop { label, .. }, Run::Replay, _) => {
                let results = r.copy(self, inst);
                self.tapes.replays.insert(r.label(*label));
                results
            }
            _ => r.copy(self, inst),
        }
    }
}

impl<'a> Sweep<'a> {
    pub fn new(
        structured: &'a Structured,
        activity: &'a Activity,
        shadows: &'a Shadows,
        what: &Differentiation,
        order: Order,
        capacity: Capacity,
    ) -> Self {
        Self {
            structured,
            activity,
            shadows,
            definitions: &structured.definitions,
            uniformity: Uniformity::new(&structured.kernel, Loads::MayRace),
            tapes: Tapes::new(capacity),
            owned: ownership::owned_cells(&structured.kernel, &what.variables),
            order,
            run: Run::Real,
        }
    }

    pub fn write(mut self, mut r: Rewriter<'_>) -> Kernel {
        let source = r.source;
        for (id, _) in source
            .header
            .memories
            .iter()
            .filter(|(_, it)| it.space == Space::Private)
        {
            self.shadows
                .of_memory(id)
                .for_each(|(shadow, ty)| clear(&mut r.b, shadow, ty));
        }
        self.region(
            &mut r,
            &source.body,
            Run::Real,
            &[],
            &mut Adjoints::default(),
        );
        let mut kernel = r.b.finish();
        self.tapes.prune(&mut kernel);
        kernel
    }

    /// The tape of a volatile instruction, and its place there.
    fn tape_of(&mut self, r: &mut Rewriter<'_>, inst: &Inst) -> Option<(Tape, Value)> {
        let &result = inst.results.first()?;
        let volatile = self.structured.volatile.get(result)?;
        let tape = self
            .tapes
            .of(&mut r.b, result, r.source.ty(result), volatile.max_runs);
        Some((tape, r.value(volatile.position)))
    }

    /// Writes instructions forwards.
    pub fn advance<'i>(
        &mut self,
        r: &mut Rewriter<'_>,
        insts: impl IntoIterator<Item = &'i Inst>,
        run: Run,
    ) {
        self.run = run;
        r.insts(self, insts);
    }

    /// Writes a region both ways. `seeds` are the adjoints of what it yields.
    fn region(
        &mut self,
        r: &mut Rewriter<'_>,
        region: &Region,
        run: Run,
        seeds: &[Option<Adjoint>],
        adjoints: &mut Adjoints,
    ) {
        let insts: Vec<&Inst> = region.insts.iter().collect();
        self.there_and_back(r, &insts, run, &region.exit.values, seeds, adjoints);
    }

    pub fn there_and_back(
        &mut self,
        r: &mut Rewriter<'_>,
        insts: &[&Inst],
        run: Run,
        yielded: &[Value],
        seeds: &[Option<Adjoint>],
        adjoints: &mut Adjoints,
    ) {
        // A guard around the rest of the kernel is entered once, and not again for the sweep.
        let is_guard = |inst: &&&Inst| {
            matches!(inst.op, Op::If { .. }) && run == Run::Real && yielded.is_empty()
        };
        let guard = insts.last().filter(is_guard);
        let before = &insts[..insts.len() - usize::from(guard.is_some())];
        let mut trips = Vec::new();
        for &inst in before {
            trips.push(match inst.op {
                Op::Loop { .. } if self.takes_part(inst) => self.advance_loop(r, inst, run),
                _ => {
                    self.advance(r, [inst], run);
                    None
                }
            });
            if let Op::Allocate { memory, len } = inst.op {
                let len = r.value(len);
                self.shadows.allocate(&mut r.b, memory, len);
            }
        }
        for (&value, seed) in yielded.iter().zip(seeds) {
            seed.inspect(|&seed| self.add(r, adjoints, value, seed));
        }
        if let Some(guard) = guard {
            self.branch(r, guard, Run::Real, adjoints);
        }
        for (inst, trips) in before.iter().zip(trips).rev() {
            r.b.loc = inst.loc;
            self.reverse(r, inst, trips, adjoints);
        }
    }

    pub fn add(
        &self,
        r: &mut Rewriter<'_>,
        adjoints: &mut Adjoints,
        value: Value,
        adjoint: Adjoint,
    ) {
        if self.activity.is_active(value) {
            adjoints.add(&mut r.b, value, adjoint);
        }
    }

    /// The active ones among these, with the types of their adjoints.
    pub fn active(&self, values: impl IntoIterator<Item = Value>) -> Vec<(Value, Type)> {
        let active = values.into_iter().filter(|&it| self.activity.is_active(it));
        active
            .map(|it| (it, derivative_type(self.structured.kernel.ty(it))))
            .collect()
    }

    /// Whether the sweep has anything to do for an instruction, or for any within it.
    fn takes_part(&self, inst: &Inst) -> bool {
        inst.any(&|it| {
            it.results
                .iter()
                .any(|&result| self.activity.is_active(result))
                || self.activity.is_shadowed(&self.structured.kernel, it)
                || matches!(
                    it.op,
                    Op::Barrier | Op::SubgroupBarrier | Op::Allocate { .. }
                )
        })
    }

    /// `trips` are those of a loop that has recorded its variables.
    fn reverse(
        &mut self,
        r: &mut Rewriter<'_>,
        inst: &Inst,
        trips: Option<Value>,
        adjoints: &mut Adjoints,
    ) {
        match inst.op {
            _ if !self.takes_part(inst) => {}
            Op::If { .. } => self.branch(r, inst, Run::Replay, adjoints),
            Op::Loop { .. } => self.reverse_loop(r, inst, trips, adjoints),
            Op::Barrier | Op::Allocate { .. } => r.b.barrier(),
            Op::SubgroupBarrier => _ = r.b.push(Op::SubgroupBarrier, &[]),
            _ if let Some(shadow) = self.shadows.of_access(r.source, inst) => {
                self.access(r, inst, shadow, adjoints)
            }
            _ if let Some(adjoint) = adjoints.take(inst.result()) => {
                self.propagate(r, inst, adjoint, adjoints)
            }
            _ => {}
        }
    }

    fn propagate(
        &mut self,
        r: &mut Rewriter<'_>,
        inst: &Inst,
        adjoint: Adjoint,
        adjoints: &mut Adjoints,
    ) {
        match inst.op {
            Op::Eval(Expr::Input(Input::Param(param))) => {
                let ((memory, index), number) = (
                    self.shadows.of_param(&mut r.b, param),
                    adjoint.number(&mut r.b),
                );
                r.b.atomic(AtomicOp::Update(BinaryOp::Add), memory, index, &[number]);
            }
            Op::Collective { ref operands, .. } => {
                let passed = collectives::reverse(r, self, inst, adjoint);
                self.add(r, adjoints, operands[0], passed);
            }
            _ => {
                let is_active = |it| self.activity.is_active(it);
                for (operand, partial) in partials(r, self.definitions, inst, is_active) {
                    let passed =
                        adjoint.through(&mut r.b, partial, derivative_type(r.source.ty(operand)));
                    adjoints.add(&mut r.b, operand, passed);
                }
            }
        }
    }

    /// An adjoint that has passed through memory or between items, and has lost its condition there. Being
    /// zero stands in for that, but a derivative of the adjoint would not be zero with it.
    pub fn adjoint_of_number(&self, b: &mut Builder, number: Value) -> Adjoint {
        let zero = b.constant(Scalar::zero(b.ty(number)));
        Adjoint::new(
            number,
            (self.order == Order::Last).then(|| b.compare(CompareOp::Ne, number, zero)),
        )
    }

    fn access(
        &mut self,
        r: &mut Rewriter<'_>,
        inst: &Inst,
        shadow: MemoryId,
        adjoints: &mut Adjoints,
    ) {
        let (operands, ty) = (
            inst.op.operands(),
            derivative_type(r.source.ty(inst.accessed()[0])),
        );
        let index = r.value(operands[0]);
        let is_owned = r.b.header.memories[shadow].space == Space::Private
            || cells_of(r.source, inst).is_some_and(|it| self.owned.contains(&it));
        let Some(&stored) = operands.get(1) else {
            let Some(number) = adjoints.take(inst.result()).map(|it| it.number(&mut r.b)) else {
                return;
            };
            if is_owned {
                let old = r.b.load(ty, shadow, index);
                let sum = r.b.add(old, number);
                r.b.store(shadow, index, sum);
            } else {
                r.b.atomic(AtomicOp::Update(BinaryOp::Add), shadow, index, &[number]);
            }
            return;
        };
        let zero = r.b.constant(Scalar::zero(ty));
        let number = match inst.op {
            Op::Atomic {
                op: AtomicOp::Update(op),
                ..
            } => {
                let number = r.b.load(ty, shadow, index);
                match op {
                    BinaryOp::Sub => r.b.unary(UnaryOp::Neg, number),
                    _ => number,
                }
            }
            _ if is_owned => {
                let number = r.b.load(ty, shadow, index);
                // This zero waits for the load. A GPU's cache is slow to take a store to a line that it is fetching.
                let is_zero = r.b.compare(CompareOp::Eq, number, zero);
                let cleared = match self.order {
                    Order::Last => r.b.select(is_zero, number, zero),
                    Order::Inner => zero,
                };
                r.b.store(shadow, index, cleared);
                number
            }
            // Of the items that stored one value here, only one may take its adjoint.
            _ => r.b.atomic(AtomicOp::Swap, shadow, index, &[zero]),
        };
        let adjoint = self.adjoint_of_number(&mut r.b, number);
        self.add(r, adjoints, stored, adjoint);
    }

    fn branch(&mut self, r: &mut Rewriter<'_>, inst: &Inst, run: Run, adjoints: &mut Adjoints) {
        let Op::If {
            cond,
            then,
            otherwise,
        } = &inst.op
        else {
            unreachable!("{:?} is no branch", inst.op);
        };
        let seeds: Vec<_> = inst.results.iter().map(|&it| adjoints.take(it)).collect();
        let outer = self.active(free_values(inst));
        let handed = r.in_branches(r.value(*cond), |r, truth| {
            let mut inner = Adjoints::default();
            self.region(
                r,
                if truth { then } else { otherwise },
                run,
                &seeds,
                &mut inner,
            );
            r.b.loc = inst.loc;
            inner.hand_over(&mut r.b, &outer)
        });
        adjoints.receive(&mut r.b, &outer, &handed);
    }
}

/// Fills a private memory with zeros.
fn clear(b: &mut Builder, memory: MemoryId, ty: Type) {
    let len = b.header.memories[memory].bytes() / ty.bytes();
    let [start, end, step] = [0, len, 1].map(|it| b.constant(it));
    let zero = b.constant(Scalar::zero(ty));
    b.for_range(start, end, step, |b, index| b.store(memory, index, zero));
}
