//! Integer narrowing: does `usize` and `isize` arithmetic in 32 bits wherever that gives the same answer.
//!
//! ```text
//! v2: u64 = mul v0, v1             v4: u32 = cast v0
//! v3 = load m0[v2]           =>    v5: u32 = cast v1
//!                                  v2: u32 = mul v4, v5
//!                                  v3 = load m0[v2]
//! ```
//!
//! The low half of a sum or a product depends only on the low halves of its operands, and an index
//! into a small memory is its low half. Comparisons and divisions need operands that are known to
//! fit. Both halves' versions are written, and whichever is unused is dead code.

mod bounds;

use super::carried;
use super::rewrite::{Pass, Rewriter, one, rewrite};
use crate::ir::*;

/// Narrows a kernel, given the 64-bit values that are known to fit and the memories that are too large
/// for a `u32` index.
pub fn narrow(
    mut kernel: Kernel,
    fitting: &HandleSet<Value>,
    large: &HandleSet<MemoryId>,
) -> Kernel {
    let half = |value, ty: Type| ty.narrowed().filter(|_| fitting.contains(value));
    carried::retype(&mut kernel, &half);
    rewrite(
        &kernel,
        &mut Narrow {
            fitting,
            large,
            definitions: &kernel.definitions(),
            low: HandleMap::new(),
            bounded: Vec::new(),
        },
    )
}

struct Narrow<'a> {
    fitting: &'a HandleSet<Value>,
    large: &'a HandleSet<MemoryId>,
    definitions: &'a HandleMap<Value, Expr>,
    /// The conversions of floats that a test in scope has shown to fit.
    bounded: Vec<Value>,
    /// The low half of each 64-bit expression of the source that has one of its own.
    low: HandleMap<Value, Value>,
}

impl Narrow<'_> {
    fn fits(&self, kernel: &Kernel, value: Value) -> bool {
        let is_long = kernel.ty(value).narrowed().is_some();
        is_long && (self.fitting.contains(value) || self.bounded.contains(&value))
    }

    fn low(&self, r: &mut Rewriter<'_>, old: Value) -> Value {
        if let Some(low) = self.bounded_low(r, old) {
            return low;
        }
        match self.low.get(old) {
            Some(&low) => low,
            None if let Some(half) = r.source.ty(old).narrowed() => r.b.cast(half, r.value(old)),
            None => r.value(old),
        }
    }

    fn eval(&mut self, r: &mut Rewriter<'_>, result: Value, expr: Expr) -> Value {
        use BinaryOp::*;
        if let Some(outcome) = self.test_of_bound(r, expr) {
            return outcome;
        }
        let source = r.source;
        let is_long = |value| source.ty(value).narrowed().is_some();
        let fits = |value| self.fits(source, value);
        let is_short = |count| {
            r.b.as_const(r.value(count))
                .is_some_and(|count| count.bits() < 32)
        };
        let by_halves = match expr {
            Expr::Unary(UnaryOp::Neg | UnaryOp::Not, a)
            | Expr::Binary(Add | Sub | Mul | And | Or | Xor, a, _)
            | Expr::Select(_, a, _) => is_long(a),
            Expr::Binary(Shl, a, count) => is_long(a) && is_short(count),
            Expr::Binary(Shr, a, count) => fits(a) && is_short(count),
            // `i32::MIN / -1` is the one quotient that is larger than its operands.
            Expr::Binary(Div, a, b) => fits(a) && fits(b) && fits(result),
            Expr::Binary(Rem | Min | Max, a, b) | Expr::Compare(_, a, b) => fits(a) && fits(b),
            Expr::Cast(to, a) => fits(a) || is_long(a) && to.is_int() && to.bits() <= 32,
            _ => false,
        };
        let (ty, result_fits) = (r.source.ty(result), fits(result));
        let half = ty.narrowed();
        if let (Expr::Cast(_, a) | Expr::Bitcast(_, a), Some(half)) = (expr, half)
            && is_long(a)
        {
            let low = self.low(r, a);
            let low = r.b.cast(half, low);
            self.low.insert(result, low);
            if result_fits {
                return r.b.cast(ty, low);
            }
        } else if by_halves {
            let halves = expr.map(|operand| self.low(r, operand));
            let low = r.b.eval(halves);
            if half.is_none() {
                return low;
            }
            self.low.insert(result, low);
            if result_fits {
                return r.b.cast(ty, low);
            }
        }
        r.b.eval(expr.map(|operand| r.value(operand)))
    }
}

impl Pass for Narrow<'_> {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: &Inst) -> Values {
        match &inst.op {
            Op::Eval(expr) => return one(self.eval(r, inst.result(), *expr)),
            Op::Check { ok, .. } => self.learn(r.source, *ok),
            Op::If {
                cond,
                then,
                otherwise,
            } if r.b.as_const(r.value(*cond)).is_none() => {
                let mark = self.bounded.len();
                self.learn(r.source, *cond);
                let then = r.region(self, then);
                self.bounded.truncate(mark);
                let op = Op::If {
                    cond: r.value(*cond),
                    then,
                    otherwise: r.region(self, otherwise),
                };
                return r.b.push(op, &r.types(&inst.results));
            }
            _ => {}
        }
        let Some((_, index)) = inst
            .op
            .access()
            .filter(|(memory, _)| !self.large.contains(*memory))
        else {
            return r.copy(self, inst);
        };
        let mut op = r.leaf(&inst.op);
        *op.operands_mut()[0] = self.low(r, index);
        r.b.push(op, &r.types(&inst.results))
    }

    fn region(&mut self, r: &mut Rewriter<'_>, region: &Region) -> Values {
        let mark = self.bounded.len();
        let values = r.inline(self, region);
        self.bounded.truncate(mark);
        values
    }
}
