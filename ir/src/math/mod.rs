//! The math library, written in the IR, so that it is optimised with the kernel and the interpreter
//! can run it.
//!
//! Each function reduces its argument to a short interval and sums a series there. It has no branch,
//! but for one that leaves rare operands to the function's own [`Expr::Math`](crate::ir::Expr::Math).
//! [`cpu`] and [`gpu`] choose among the algorithms, by what is cheap on each.
//!
//! The code relies on each operation's rounding, so it must not be contracted.

pub mod cpu;
mod erf;
mod exp;
mod gamma;
pub mod gpu;
mod huge_angles;
mod identities;
mod log;
mod pair;
mod power;
mod remainder;
mod series;
mod single;
#[cfg(test)]
mod tests;
mod trig;

pub use self::gamma::RECIPROCAL_GAMMA;
pub use self::single::Estimates;

use self::log::Logarithm;
use self::pair::Pair;
use crate::ir::{MathFn, MathFn2, Scalar, Type};
use crate::term::{Operand, Term};

/// How many bits of a result must be right.
#[derive(Clone, Copy)]
struct Accuracy(i32);

impl Accuracy {
    /// For the steps of an `f32` function that are done in `f64`.
    const WIDENED: Self = Self(34);

    fn of(x: Term<'_>) -> Self {
        Self(fraction_bits(x.ty()) as i32 + 3)
    }
}

/// A division that need only be right to a few units in the last place.
trait Division<'a>: Fn(Term<'a>, Term<'a>) -> Term<'a> {}

impl<'a, F: Fn(Term<'a>, Term<'a>) -> Term<'a>> Division<'a> for F {}

fn fraction_bits(ty: Type) -> i128 {
    if ty == Type::F32 { 23 } else { 52 }
}

fn exponent_bias(ty: Type) -> i128 {
    if ty == Type::F32 { 127 } else { 1023 }
}

/// The nearest number of the type.
fn rounded(ty: Type, x: f64) -> f64 {
    Scalar::float(ty, x).as_float()
}

/// Adding this to a small float rounds it to an integer, and leaves that in the sum's low bits.
fn integer_shifter(ty: Type) -> f64 {
    (3u64 << (fraction_bits(ty) - 1)) as f64
}

fn alternating(n: i32) -> f64 {
    if n % 2 == 0 { 1.0 } else { -1.0 }
}

fn factorial(n: i32) -> f64 {
    (1..=n).map(f64::from).product()
}

/// The polynomial with these coefficients, lowest first.
fn polynomial<'a>(x: Term<'a>, coefficients: &[f64]) -> Term<'a> {
    let highest_first = coefficients
        .iter()
        .rev()
        .map(|coefficient| coefficient.like(x));
    highest_first
        .reduce(|sum, coefficient| sum.mul_add(x, coefficient))
        .unwrap_or(x)
}

/// The size of operand beyond which a function's usual algorithm fails, if there is one.
fn usual_limit(function: MathFn, ty: Type) -> Option<f64> {
    let is_single = ty == Type::F32;
    match function {
        MathFn::Sin | MathFn::Cos | MathFn::Tan => Some(if is_single { 1e5 } else { 1e9 }),
        MathFn::Sinh | MathFn::Cosh => Some(greatest_exponent(ty)),
        MathFn::Asinh | MathFn::Acosh => Some(greatest_to_square(ty)),
        _ => None,
    }
}

/// `usual`, or for an operand beyond the function's limit what `beyond` gives.
fn within_limit<'a>(
    function: MathFn,
    x: Term<'a>,
    usual: Term<'a>,
    beyond: impl FnOnce() -> Term<'a>,
) -> Term<'a> {
    match usual_limit(function, x.ty()) {
        Some(limit) => usual.unless_rarely(x.abs().above(limit), beyond),
        None => usual,
    }
}

/// The greatest operand whose exponential is safe to take.
fn greatest_exponent(ty: Type) -> f64 {
    if ty == Type::F32 { 88.0 } else { 709.0 }
}

/// The greatest operand that is safe to square.
fn greatest_to_square(ty: Type) -> f64 {
    if ty == Type::F32 { 1e18 } else { 1e150 }
}

/// The nearest whole number, with ties away from zero.
pub fn round(x: Term<'_>) -> Term<'_> {
    // With a whole half, the number just below a half would round up.
    let almost_half = if x.ty() == Type::F32 {
        0.5f32.next_down().into()
    } else {
        0.5f64.next_down()
    };
    (x + almost_half.like(x).copysign(x)).trunc()
}
