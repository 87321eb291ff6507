//! Legalisation: rewrites the expressions that PTX lacks in terms of those that it has, contracts
//! multiplications, and inlines the math library.
//!
//! ```text
//! v2: u8 = add v0, v1      =>    v2 = cast u8 (add (cast u32 v0), (cast u32 v1))
//! v4: u32 = div v3, 5            v4 = shr (mul_high v3, 0xcccccccd), 2
//! ```
//!
//! A math function that is left becomes a call of its subroutine.

use std::cell::RefCell;

use gridlane_ir::ir::*;
use gridlane_ir::math::{self, Estimates};
use gridlane_ir::passes::contract::Products;
use gridlane_ir::passes::dead_code;
use gridlane_ir::passes::rewrite::{Pass, Rewriter, one, rewrite};
use gridlane_ir::term::{Operand, Term, with_terms};

use super::register::promoted;
use super::target::Target;
use super::{Printed, division, unsupported};
use crate::emit::{Dialect, outline};
use crate::gpu::update_by_swapping;

/// Code that the printer has instructions for.
pub(super) struct Legal {
    pub kernel: Kernel,
    /// The powers of two, the logarithms and the reciprocals for which the hardware's estimate will do.
    pub estimates: HandleSet<Value>,
}

pub(super) fn legalise(kernel: &Kernel, target: Target) -> Legal {
    let mut pass = Legalise {
        target,
        definitions: kernel.definitions(),
        products: Products::only_summed(kernel),
        calls: outline::calls(kernel, Dialect::Cuda),
        estimates: Marks::default(),
    };
    let mut kernel = rewrite(kernel, &mut pass);
    dead_code::remove(&mut kernel);
    let estimates = pass.estimates.0.into_inner();
    Legal { kernel, estimates }
}

/// The code that computes a function of the library from its parameters, and its result.
pub(super) fn subroutine(expr: Expr, ty: Type) -> Printed<(Legal, Value)> {
    let (mut b, marks) = (Builder::folding(Header::default()), Marks::default());
    let params = Values::from_iter(
        expr.operands()
            .iter()
            .map(|_| b.scalar_param(ty, Role::Scalar)),
    );
    let Some(result) = with_terms(&mut b, &params, |terms| {
        math::gpu::complete(expr, terms, &marks)
    }) else {
        return unsupported(expr);
    };
    let (kernel, estimates) = (b.finish(), marks.0.into_inner());
    Ok((Legal { kernel, estimates }, result))
}

/// Writes each estimate as the exact expression, and remembers it.
#[derive(Default)]
struct Marks(RefCell<HandleSet<Value>>);

impl Marks {
    fn mark<'a>(&self, x: Term<'a>, expr: Expr) -> Term<'a> {
        // The kernel's own division must not be merged with this one.
        let estimate = x.apart(expr);
        self.0.borrow_mut().insert(estimate.value());
        estimate
    }
}

impl Estimates for Marks {
    fn exp2<'a>(&self, x: Term<'a>) -> Term<'a> {
        self.mark(x, Expr::Math(MathFn::Exp2, x.value()))
    }

    fn log2<'a>(&self, x: Term<'a>) -> Term<'a> {
        self.mark(x, Expr::Math(MathFn::Log2, x.value()))
    }

    fn reciprocal<'a>(&self, x: Term<'a>) -> Term<'a> {
        self.mark(
            x,
            Expr::Binary(BinaryOp::Div, 1.0.like(x).value(), x.value()),
        )
    }
}

struct Legalise {
    target: Target,
    definitions: HandleMap<Value, Expr>,
    products: Products,
    /// The functions that are not to be inlined.
    calls: HandleSet<Value>,
    estimates: Marks,
}

impl Pass for Legalise {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: &Inst) -> Values {
        let replacement = match inst.op {
            Op::Eval(_) if self.calls.contains(inst.result()) => None,
            Op::Eval(expr) if let Some(x) = flushed_exponent(expr, &self.definitions) => {
                let x = r.value(x);
                with_terms(&mut r.b, &[x], |terms| Some(self.estimates.exp2(terms[0])))
            }
            Op::Eval(expr) => self.expr(r, expr),
            Op::Atomic {
                op: AtomicOp::Update(op),
                memory,
                index,
                ref operands,
            } if self.target.sm < 60 && r.source.ty(operands[0]) == Type::F64 => {
                let (index, operand) = (r.value(index), r.value(operands[0]));
                Some(update_by_swapping(&mut r.b, op, memory, index, operand))
            }
            _ => None,
        };
        replacement.map_or_else(|| r.copy(self, inst), one)
    }
}

impl Legalise {
    fn expr(&self, r: &mut Rewriter<'_>, expr: Expr) -> Option<Value> {
        let operands = r.values(&expr.operands());
        if operands.iter().all(|&it| r.b.as_const(it).is_some()) {
            return None;
        }
        let contracted = self.products.contract(r, expr);
        contracted.or_else(|| with_terms(&mut r.b, &operands, |terms| self.expansion(expr, terms)))
    }

    fn expansion<'a>(&self, expr: Expr, operands: &[Term<'a>]) -> Option<Term<'a>> {
        match (expr, operands) {
            (Expr::Unary(UnaryOp::Round, _), &[x]) => Some(math::round(x)),
            (Expr::Unary(op, _), &[x]) if x.ty().is_int() => Some(int_unary(op, x)),
            (Expr::Binary(op, ..), &[x, y]) if x.ty().is_int() => Some(int_binary(op, x, y)),
            (Expr::Binary(BinaryOp::Div, ..), &[x, y]) => {
                Some(x * exact_reciprocal(y.constant()?)?)
            }
            (Expr::Compare(op, ..), &[x, y]) if x.ty() == Type::Bool => Some(match op {
                CompareOp::Eq => !(x ^ y),
                CompareOp::Ne => x ^ y,
                CompareOp::Lt => !x & y,
                CompareOp::Le => !x | y,
            }),
            (Expr::Select(..), &[cond, x, y]) if x.ty() == Type::Bool => Some(cond & x | !cond & y),
            (Expr::Cast(to, _), &[x]) => self.cast(x, to),
            _ => math::gpu::inline(expr, operands, &self.estimates),
        }
    }

    fn cast<'a>(&self, x: Term<'a>, to: Type) -> Option<Term<'a>> {
        Some(match (x.ty(), to) {
            (Type::BF16, Type::F32) => (x.bits().cast(Type::U32) << 16).bitcast(to),
            (Type::F32, Type::BF16) if self.target.sm < 80 => {
                let rounded = (x.bits() + 0x7fff + ((x.bits() >> 16) & 1)) >> 16;
                rounded
                    .provided(x.equals(x), 0x7fff)
                    .cast(Type::U16)
                    .bitcast(to)
            }
            (from, _) if from.is_float() && to != promoted(to) => {
                let whole = x.cast(promoted(to)).binary(BinaryOp::Min, to.max_int());
                whole.binary(BinaryOp::Max, to.min_int()).cast(to)
            }
            _ => return None,
        })
    }
}

/// The `x` of `if x < -126.0 { 0.0 } else { x.exp2() }` in `f32`. That is just what the hardware computes,
/// where a subnormal power takes three more instructions.
fn flushed_exponent(expr: Expr, definitions: &HandleMap<Value, Expr>) -> Option<Value> {
    let Expr::Select(is_tiny, zero, power) = expr else {
        return None;
    };
    let &Expr::Compare(CompareOp::Lt, x, least) = definitions.get(is_tiny)? else {
        return None;
    };
    let is = |value, number: f32| definitions.constant(value) == Some(number.into());
    let is_power = definitions.get(power) == Some(&Expr::Math(MathFn::Exp2, x));
    (is_power && is(least, -126.0) && is(zero, 0.0)).then_some(x)
}

/// The reciprocal of a power of two, if both are normal numbers.
fn exact_reciprocal(divisor: Scalar) -> Option<f64> {
    let number = divisor.as_float();
    let is_power_of_two = number.to_bits() << 12 == 0;
    (is_power_of_two && (1e-30..1e30).contains(&number.abs())).then(|| number.recip())
}

fn int_unary(op: UnaryOp, x: Term<'_>) -> Term<'_> {
    let (ty, wide) = (x.ty(), promoted(x.ty()));
    let padding = i128::from(wide.bits() - ty.bits());
    let extended = x.bits().cast(wide.unsigned());
    let reversed = || extended.unary(UnaryOp::ReverseBits);
    let result = match op {
        UnaryOp::CountOnes => extended.unary(op),
        UnaryOp::LeadingZeros => extended.unary(op) - padding,
        // A narrow zero's count stops at the padding.
        UnaryOp::TrailingZeros => (reversed() | ((1 << padding) - 1)).unary(UnaryOp::LeadingZeros),
        UnaryOp::ReverseBits => reversed() >> padding,
        _ => x.cast(wide).unary(op),
    };
    result.cast(ty)
}

fn int_binary<'a>(op: BinaryOp, x: Term<'a>, y: Term<'a>) -> Term<'a> {
    let (ty, bits) = (x.ty(), i128::from(x.ty().bits()));
    let is_narrow = ty != promoted(ty);
    let [x, y] = [x, y].map(|it| it.cast(promoted(ty)));
    let result = match op {
        BinaryOp::Div => division::quotient(x, y),
        BinaryOp::Rem => division::remainder(x, y),
        BinaryOp::MulHigh if is_narrow => (x * y) >> bits,
        BinaryOp::Shl | BinaryOp::Shr if is_narrow => x.binary(op, y & (bits - 1)),
        _ => x.binary(op, y),
    };
    result.cast(ty)
}
