//! Loop analysis: invariants, induction variables, counted exits and reductions.
//!
//! ```text
//! v9 = loop L0 (v1, v2) from (0, 0.0) {    v1 is an induction variable, with step 1
//!   if n <= v1 { break L0, v2 }            the counted exit: v1 runs up to the invariant n
//!   v3 = load m0[v1]
//!   yield v1 + 1, v2 + v3                  v2 is a reduction by `add`
//! }
//! ```
//!
//! It expects the form that [`simplify`](crate::passes::simplify) leaves, in which a loop's exit tests
//! are at the top level of its body.

use serde::{Deserialize, Serialize};

use crate::ir::*;

/// A loop, and what is known of it.
pub struct Loop<'a> {
    /// The instruction.
    pub inst: &'a Inst,
    /// Its label.
    pub label: Label,
    /// Its variables, as its body sees them.
    pub params: &'a [Value],
    /// What they start as.
    pub init: &'a [Value],
    /// Its body, which yields.
    pub body: &'a Region,
    kernel: &'a Kernel,
    definitions: &'a HandleMap<Value, Expr>,
    varying: HandleSet<Value>,
}

/// A loop variable that goes up by the same amount in each iteration, wrapping.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Induction {
    /// The loop's parameter.
    pub variable: Value,
    /// Its value in the first iteration.
    pub start: Value,
    /// What each iteration adds. It is invariant.
    pub step: Value,
}

/// A test that leaves a loop once an induction variable passes an invariant bound. Only expressions
/// come before it in the body.
#[derive(Clone, Copy)]
pub struct CountedExit<'a> {
    /// The test.
    pub inst: &'a Inst,
    /// Its position in the body.
    pub position: usize,
    /// The region that leaves.
    pub region: &'a Region,
    /// What counts.
    pub counter: Induction,
    /// The body runs while the counter is below this.
    pub bound: Value,
    /// Whether it also runs when the two are equal.
    pub is_inclusive: bool,
}

/// If the instruction is `if cond { ...; break }`, its condition and the region that leaves.
pub fn exit_test(inst: &Inst) -> Option<(Value, &Region)> {
    let Op::If {
        cond,
        then,
        otherwise,
    } = &inst.op
    else {
        return None;
    };
    let only_leaves = !then.yields() && otherwise.yields() && otherwise.insts.is_empty();
    (only_leaves && inst.results.is_empty()).then_some((*cond, then))
}

/// Whether the instruction is a loop.
pub fn is_loop(inst: &Inst) -> bool {
    matches!(inst.op, Op::Loop { .. })
}

impl<'a> Loop<'a> {
    /// Analyses an instruction, if it is a loop that can repeat.
    pub fn of(
        inst: &'a Inst,
        kernel: &'a Kernel,
        definitions: &'a HandleMap<Value, Expr>,
    ) -> Option<Self> {
        let Op::Loop {
            label,
            params,
            init,
            body,
        } = &inst.op
        else {
            return None;
        };
        body.yields().then(|| Self {
            inst,
            label: *label,
            params,
            init,
            body,
            kernel,
            definitions,
            varying: varying(inst),
        })
    }

    /// What its label says of it.
    pub fn hints(&self) -> Hints {
        self.kernel.labels[self.label]
    }

    /// Whether it has no loop inside it.
    pub fn is_innermost(&self) -> bool {
        !self.body.any(&is_loop)
    }

    /// Whether the value is from outside the loop, or is an expression of such values.
    pub fn is_invariant(&self, value: Value) -> bool {
        !self.varying.contains(value)
    }

    /// The expression behind a value.
    pub fn definition(&self, value: Value) -> Option<Expr> {
        self.definitions.get(value).copied()
    }

    /// The value's constant, if it is one.
    pub fn constant(&self, value: Value) -> Option<Scalar> {
        self.definitions.constant(value)
    }

    /// What is known of a parameter that is an induction variable.
    pub fn induction(&self, variable: Value) -> Option<Induction> {
        let position = self.params.iter().position(|&param| param == variable)?;
        let Expr::Binary(BinaryOp::Add, a, b) = self.definition(self.body.exit.values[position])?
        else {
            return None;
        };
        let (_, step) = [(a, b), (b, a)]
            .into_iter()
            .find(|&(it, _)| it == variable)?;
        (self.kernel.ty(variable).is_int() && self.is_invariant(step)).then_some(Induction {
            variable,
            start: self.init[position],
            step,
        })
    }

    /// Its counted exit, if it has one. The counter's step is unsigned, or a positive constant.
    pub fn counted_exit(&self) -> Option<CountedExit<'a>> {
        let mut insts = self.body.insts.iter().enumerate();
        let (position, inst) = insts.find(|(_, inst)| !matches!(inst.op, Op::Eval(_)))?;
        let (cond, region) = exit_test(inst)?;
        let Expr::Compare(op @ (CompareOp::Le | CompareOp::Lt), bound, variable) =
            self.definition(cond)?
        else {
            return None;
        };
        let counter = self.induction(variable)?;
        let goes_up = self.kernel.ty(variable).is_unsigned()
            || self
                .constant(counter.step)
                .is_some_and(|step| step.as_int() > 0);
        (goes_up && self.is_invariant(bound)).then_some(CountedExit {
            inst,
            position,
            region,
            counter,
            bound,
            is_inclusive: op == CompareOp::Lt,
        })
    }

    /// Whether anything but this test can leave the loop.
    pub fn has_other_exits(&self, exit: &CountedExit<'_>) -> bool {
        let mut insts = self.body.insts.iter();
        insts.any(|inst| inst.id != exit.inst.id && !inst.escapes().is_empty())
    }

    /// The operation by which a parameter is a reduction: each iteration only combines other values
    /// into it, and nothing but the counted exit looks at it.
    pub fn reduction(&self, param: Value, exit: &CountedExit<'_>) -> Option<BinaryOp> {
        let mut chain = Chain {
            values: HandleSet::from_iter([param]),
            op: None,
        };
        let mut others = self
            .body
            .insts
            .iter()
            .filter(|inst| inst.id != exit.inst.id);
        others.try_for_each(|inst| chain.follow(inst))?;
        let mut handed_on = self.params.iter().zip(&self.body.exit.values);
        let is_closed = handed_on.all(|(&to, &next)| chain.values.contains(next) == (to == param));
        chain.op.filter(|_| is_closed)
    }
}

/// The values of a loop that may differ from one iteration to the next.
fn varying(of_loop: &Inst) -> HandleSet<Value> {
    let mut varying = HandleSet::default();
    of_loop.walk(&mut |inst| {
        if let Op::Loop { params, .. } = &inst.op {
            varying.extend(params.iter().copied());
        }
        let is_invariant = match inst.op {
            Op::Eval(expr) => !expr.operands().iter().any(|&it| varying.contains(it)),
            _ => false,
        };
        if !is_invariant {
            varying.extend(inst.results.iter().copied());
        }
    });
    varying
}

/// The partial results of a reduction within one iteration.
struct Chain {
    values: HandleSet<Value>,
    op: Option<BinaryOp>,
}

impl Chain {
    /// Extends the chain through an instruction. Gives nothing if that uses it in any other way.
    fn follow(&mut self, inst: &Inst) -> Option<()> {
        use BinaryOp::*;
        let is_partial = |value: Value| self.values.contains(value);
        let op = match inst.op {
            Op::If {
                cond,
                ref then,
                ref otherwise,
            } if !is_partial(cond) => return self.follow_branch(inst, [then, otherwise]),
            _ if !inst.op.regions().is_empty() => {
                return (!self.is_read_within(inst)).then_some(());
            }
            _ if !inst.op.operands().into_iter().any(is_partial) => return Some(()),
            Op::Eval(Expr::Select(cond, a, b))
                if !is_partial(cond) && is_partial(a) && is_partial(b) =>
            {
                None
            }
            Op::Eval(Expr::Binary(Sub, _, b)) if !is_partial(b) => Some(Add),
            Op::Eval(Expr::Fma(a, b, _)) if !is_partial(a) && !is_partial(b) => Some(Add),
            Op::Eval(Expr::Binary(op @ (Add | Mul | Min | Max | And | Or | Xor), a, b))
                if is_partial(a) != is_partial(b) =>
            {
                Some(op)
            }
            _ => return None,
        };
        self.values.insert(inst.result());
        op.is_none_or(|op| *self.op.get_or_insert(op) == op)
            .then_some(())
    }

    fn follow_branch(&mut self, inst: &Inst, arms: [&Region; 2]) -> Option<()> {
        for arm in arms {
            arm.yields().then_some(())?;
            arm.insts.iter().try_for_each(|inner| self.follow(inner))?;
        }
        for (position, &result) in inst.results.iter().enumerate() {
            match arms.map(|arm| self.values.contains(arm.exit.values[position])) {
                [true, true] => _ = self.values.insert(result),
                [false, false] => {}
                _ => return None,
            }
        }
        Some(())
    }

    fn is_read_within(&self, construct: &Inst) -> bool {
        construct.any(&|inst| {
            inst.reads()
                .iter()
                .any(|&value| self.values.contains(value))
        })
    }
}
