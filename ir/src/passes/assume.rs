//! Bounds-check elimination: applies the [`Facts`] that range analysis has found of a launch.
//!
//! ```text
//! v2 = lt v0, v1                   v2 = lt v0, v1      ; now dead
//! check v2, "..."            =>    v3 = load m0[v0]
//! v3 = load m0[v0]
//! ```
//!
//! It also fixes the guards that they decide, and turns a remainder that wraps at most once, as on a
//! periodic grid, into a subtraction. The result is right only for launches that have these facts.
//! Values keep their names, so the facts still apply afterwards.

use super::rewrite::one;
use crate::analysis::ranges::Facts;
use crate::ir::*;

/// Rewrites the kernel that the facts were found for, and extends them to its new values.
pub fn assume(kernel: &mut Kernel, facts: &mut Facts) {
    let definitions = kernel.definitions();
    let mut body = std::mem::take(&mut kernel.body);
    Assume {
        kernel,
        facts,
        definitions,
    }
    .region(&mut body);
    kernel.body = body;
}

struct Assume<'a> {
    kernel: &'a mut Kernel,
    facts: &'a mut Facts,
    definitions: HandleMap<Value, Expr>,
}

impl Assume<'_> {
    fn eval(&mut self, expr: Expr, loc: Loc) -> Inst {
        let ty = expr.ty(&[], |value| self.kernel.ty(value));
        let result = self.kernel.values.push(ty);
        self.kernel.new_inst(Op::Eval(expr), one(result), loc)
    }

    fn region(&mut self, region: &mut Region) {
        for mut inst in std::mem::take(&mut region.insts) {
            let facts = &*self.facts;
            match inst.op {
                Op::Check { ok, .. } if !facts.doubtful.contains(ok) => continue,
                Op::Eval(_) if facts.always.contains(inst.result()) => {
                    inst.op = Op::Eval(Expr::Const(true.into()))
                }
                Op::Eval(_) if facts.never.contains(inst.result()) => {
                    inst.op = Op::Eval(Expr::Const(false.into()))
                }
                Op::Eval(Expr::Binary(BinaryOp::Rem, a, b))
                    if facts.short_remainders.contains(inst.result())
                        && (self.kernel.ty(a).narrowed().is_none()
                            || facts.fitting.contains(inst.result()))
                        && self.definitions.constant(b).is_none() =>
                {
                    let steps = [
                        Expr::Compare(CompareOp::Lt, a, b),
                        Expr::Binary(BinaryOp::Sub, a, b),
                    ];
                    let steps = steps.map(|expr| self.eval(expr, inst.loc));
                    let [is_within, wrapped] = steps.each_ref().map(Inst::result);
                    // It is used only where it is the remainder.
                    if self.kernel.ty(wrapped).narrowed().is_some() {
                        self.facts.fitting.insert(wrapped);
                    }
                    region.insts.extend(steps);
                    inst.op = Op::Eval(Expr::Select(is_within, a, wrapped));
                }
                _ => inst
                    .op
                    .regions_mut()
                    .into_iter()
                    .for_each(|inner| self.region(inner)),
            }
            region.insts.push(inst);
        }
    }
}
