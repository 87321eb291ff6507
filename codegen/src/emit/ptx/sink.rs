//! Sinking: what only the report of a fault or the exit of a loop needs is computed there, and not on the way
//! past it.
//!
//! That is the item's position, indexes as whole words, and the counters of an unrolled loop. Other expressions
//! stay where they are, since their operands would have to be kept in their place.

use gridlane_ir::ir::*;
use gridlane_ir::passes::rewrite::{Pass, Rewriter, rewrite};

use crate::gpu::reports_fault;

pub(super) fn sink(kernel: &Kernel) -> Kernel {
    let (mut positions, mut movable) = (HandleSet::default(), HandleMap::new());
    let definitions = kernel.definitions();
    kernel.body.walk(&mut |inst| {
        let Op::Eval(expr) = inst.op else { return };
        let is_position = expr.operands().iter().all(|&it| positions.contains(it));
        if is_position {
            positions.insert(inst.result());
        }
        let is_light = match expr {
            Expr::Cast(..) | Expr::Bitcast(..) => true,
            Expr::Binary(BinaryOp::Add | BinaryOp::Mul, _, by) => {
                definitions.constant(by).is_some_and(|it| it.ty().is_int())
            }
            _ => false,
        };
        if is_position || is_light {
            movable.insert(inst.result(), expr);
        }
    });
    let mut used = Vec::new();
    uses_outside_reports(kernel, &kernel.body, &movable, &mut used);
    let mut needed = HandleSet::default();
    while let Some(value) = used.pop() {
        if let Some(expr) = movable.get(value).filter(|_| needed.insert(value)) {
            used.extend(expr.operands());
        }
    }
    rewrite(kernel, &mut Sink { movable, needed })
}

fn uses_outside_reports(
    kernel: &Kernel,
    region: &Region,
    movable: &HandleMap<Value, Expr>,
    used: &mut Vec<Value>,
) {
    let is_report = reports_fault(kernel, region);
    for inst in &region.insts {
        // The report of a fault that stops the thread follows the block that has the rest of the kernel.
        if is_report && !matches!(inst.op, Op::Block { .. }) {
            used.extend(handed_on(inst));
            let inner = inst.op.regions().into_iter();
            inner.for_each(|it| it.walk(&mut |it| used.extend(handed_on(it))));
            continue;
        }
        if !inst.results.iter().any(|&it| movable.contains(it)) {
            used.extend(inst.op.operands());
        }
        for inner in inst.op.regions().into_iter().filter(|it| !is_exit(it)) {
            used.extend(&inner.exit.values);
            uses_outside_reports(kernel, inner, movable, used);
        }
    }
}

/// Whether an arm does nothing but leave with some values.
fn is_exit(arm: &Region) -> bool {
    arm.insts.is_empty() && !arm.yields()
}

/// The values with which an instruction's regions end.
fn handed_on(inst: &Inst) -> impl Iterator<Item = &Value> {
    inst.op.regions().into_iter().flat_map(|it| &it.exit.values)
}

struct Sink {
    movable: HandleMap<Value, Expr>,
    needed: HandleSet<Value>,
}

impl Sink {
    fn sunk(&self, value: Value) -> Option<Expr> {
        let expr = self.movable.get(value).copied();
        expr.filter(|_| !self.needed.contains(value))
    }

    /// Computes a value here if it is sunk, and those that it comes from that are not yet `done`.
    fn compute(&self, r: &mut Rewriter<'_>, value: Value, done: &mut HandleSet<Value>) {
        if let Some(expr) = self.sunk(value).filter(|_| done.insert(value)) {
            for operand in expr.operands() {
                self.compute(r, operand, done);
            }
            let new = r.b.eval(expr.map(|it| r.value(it)));
            r.bind(&[value], &[new]);
        }
    }
}

impl Pass for Sink {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: &Inst) -> Values {
        if matches!(inst.op, Op::Eval(_)) && self.sunk(inst.result()).is_some() {
            return Values::new();
        }
        let mut done = HandleSet::default();
        for operand in inst.op.operands() {
            self.compute(r, operand, &mut done);
        }
        r.copy(self, inst)
    }

    fn region(&mut self, r: &mut Rewriter<'_>, region: &Region) -> Values {
        r.insts(self, &region.insts);
        let mut done = HandleSet::default();
        for &value in &region.exit.values {
            self.compute(r, value, &mut done);
        }
        r.exit(&region.exit)
    }
}
