//! The library for a GPU, which has no host to turn to, and may take 64 times as long over an `f64`.
//!
//! Each function has an expansion for its callers, which leaves rare operands and loops to the original
//! expression, and a complete one for the subroutine that then computes that.

use super::*;
use crate::ir::{BinaryOp, Expr};

/// What stands for an expression on these operands. None if it is not a function of this library, or is
/// left wholly to its subroutine.
pub fn inline<'a>(expr: Expr, operands: &[Term<'a>], by: &dyn Estimates) -> Option<Term<'a>> {
    match (expr, operands) {
        (Expr::Math(function, _), &[x]) => {
            let usual = usual(function, x, by)?;
            Some(within_limit(function, x, usual, || x.math(function)))
        }
        (Expr::Binary(BinaryOp::Rem, ..), &[x, y]) if x.ty().is_float() => {
            Some(remainder::usual(x, y))
        }
        _ => complete(expr, operands, by),
    }
}

/// The body of an expression's subroutine, which calls no other. None if it is not a function of this
/// library.
pub fn complete<'a>(expr: Expr, operands: &[Term<'a>], by: &dyn Estimates) -> Option<Term<'a>> {
    Some(match (expr, operands) {
        (Expr::Math(MathFn::Gamma, _), &[x]) => gamma::gamma(x.cast(Type::F64)).cast(x.ty()),
        (Expr::Math(function @ (MathFn::Sin | MathFn::Cos | MathFn::Tan), _), &[x]) => {
            huge_angles::circular(function, x, x.abs().above(usual_limit(function, x.ty())?))
        }
        (Expr::Math(function, _), &[x]) => {
            within_limit(function, x, usual(function, x, by)?, || huge(function, x))
        }
        (Expr::Math2(MathFn2::Atan2, ..), &[y, x]) if x.ty() == Type::F32 => single::atan2(y, x),
        (Expr::Math2(MathFn2::Powf, ..), &[x, y]) if x.ty() == Type::F32 => single::powf(x, y, by),
        (Expr::Math2(function, ..), &[x, y]) => identities::of_two(function, x, y),
        (Expr::Binary(BinaryOp::Rem, ..), &[x, y]) if x.ty().is_float() => {
            remainder::complete(x, y)
        }
        _ => return None,
    })
}

/// A function up to its [`usual_limit`].
fn usual<'a>(function: MathFn, x: Term<'a>, by: &dyn Estimates) -> Option<Term<'a>> {
    if x.ty() == Type::F64 {
        return identities::double(function, x);
    }
    Some(match function {
        MathFn::Exp => single::exp(x, by),
        MathFn::Exp2 => single::exp2(x, by),
        MathFn::Ln => Logarithm::from_estimate(x, by).natural(),
        MathFn::Log2 => Logarithm::from_estimate(x, by).binary(),
        MathFn::Log10 => Logarithm::from_estimate(x, by).decimal(),
        MathFn::Ln1p => single::ln_1p(x, by),
        MathFn::Cbrt => single::cbrt(x, by),
        MathFn::Asin => single::atan2(x, identities::other_side(x)),
        MathFn::Acos => single::atan2(identities::other_side(x), x),
        MathFn::Atan => single::atan(x, by),
        MathFn::Tanh => single::tanh(x, by),
        MathFn::Erf => erf::erf(x, |it| single::exp(it, by)),
        MathFn::Erfc => erf::erfc_f32(x, |it| single::exp(it, by)),
        _ => identities::for_any_type(function, x, Accuracy::of(x))?,
    })
}

/// A hyperbolic function, or its inverse, beyond its [`usual_limit`].
fn huge(function: MathFn, x: Term<'_>) -> Term<'_> {
    match function {
        MathFn::Sinh => identities::huge_hyperbolic(x).copysign(x),
        MathFn::Cosh => identities::huge_hyperbolic(x),
        MathFn::Asinh => identities::huge_area(x.abs()).copysign(x),
        MathFn::Acosh => identities::huge_area(x),
        _ => unreachable!("{function:?} has no limit"),
    }
}
