//! The `f32` functions that a GPU computes in a way of its own: from its estimates, and with few divisions.
//!
//! Each table interpolates at Chebyshev nodes, with an error below 5e-8.

use std::f64::consts::{FRAC_PI_2, LOG2_E};

use super::*;
use crate::ir::BinaryOp::{Max, Min};

/// The instructions that estimate a function of an `f32`. They may take a subnormal operand as zero, and
/// give zero for a subnormal result.
pub trait Estimates {
    /// `2^x`, within 2 ULP of the correctly rounded result.
    fn exp2<'a>(&self, x: Term<'a>) -> Term<'a>;
    /// The logarithm to base 2, within 2^-15. It is right where that is infinite or a NaN.
    fn log2<'a>(&self, x: Term<'a>) -> Term<'a>;
    /// `1 / x`, within 1 ULP.
    fn reciprocal<'a>(&self, x: Term<'a>) -> Term<'a>;
}

/// `(tanh(x) / x - 1) / x²` as a function of `x²`, for `x` up to [`SMALL_TANH`].
const TANH: [f64; 5] = [
    -0.33333328944134255,
    0.13332769736976327,
    -0.05385090957851358,
    0.020997178999074752,
    -0.006096714165908197,
];
const SMALL_TANH: f64 = 0.625;

/// `(atan(x) / x - 1) / x²` as a function of `x²`, for `x` up to 1.
const ATAN: [f64; 9] = [
    -0.3333333173306352,
    0.1999973932983558,
    -0.14278568748210602,
    0.11033764115313455,
    -0.08656880430154522,
    0.06250169444749563,
    -0.03587153898204336,
    0.013507771427020535,
    -0.002386997316724113,
];

/// `e^x = 2^r * 2^n`. Only `n` is clamped, so an overflow, an underflow and a NaN all come by way of `r`.
pub(super) fn exp<'a>(x: Term<'a>, by: &dyn Estimates) -> Term<'a> {
    const LEAST: f64 = -126.0;
    const SPAN: f64 = 127.0 - LEAST;
    // Clamping to 0 and 1 is a part of the instruction before.
    let share = x.mul_add(LOG2_E / SPAN, -LEAST / SPAN);
    let share = share.binary(Max, 0.0).binary(Min, 1.0);
    // The sum's low bits are the exponent of `2^n`.
    let shifter = integer_shifter(Type::F32) + 127.0;
    let shifted = share.mul_add(SPAN, shifter + LEAST);
    let log2_e = Pair::constant(x, LOG2_E, 0.0);
    let r = x.mul_add(log2_e.low, x.mul_add(log2_e.high, -(shifted - shifter)));
    let scale = (shifted.bits() << fraction_bits(Type::F32)).bitcast(Type::F32);
    by.exp2(r) * scale
}

pub(super) fn exp2<'a>(x: Term<'a>, by: &dyn Estimates) -> Term<'a> {
    let is_subnormal = x.below(-126.0);
    let power = by.exp2(x.unless(is_subnormal, x + 32.0));
    power.unless(is_subnormal, power * 2f64.powi(-32))
}

pub(super) fn ln_1p<'a>(x: Term<'a>, by: &dyn Estimates) -> Term<'a> {
    let of_sum = Logarithm::from_estimate(x + 1.0, by);
    of_sum.of_one_plus(x, |lost, sum| lost * by.reciprocal(sum))
}

pub(super) fn powf<'a>(x: Term<'a>, y: Term<'a>, by: &dyn Estimates) -> Term<'a> {
    let size = power::of_size(x, y, |dividend, divisor| dividend * by.reciprocal(divisor));
    power::with_sign(x, y, size)
}

pub(super) fn tanh<'a>(x: Term<'a>, by: &dyn Estimates) -> Term<'a> {
    let size = x.abs();
    let grown = by.exp2(size * (2.0 * LOG2_E));
    let large = by.reciprocal(grown + 1.0).mul_add(-2.0, 1.0);
    odd_series(size, &TANH)
        .unless(size.above(SMALL_TANH), large)
        .copysign(x)
}

pub(super) fn cbrt<'a>(x: Term<'a>, by: &dyn Estimates) -> Term<'a> {
    let rough = by.exp2(Logarithm::from_estimate(x.abs(), by).binary() * (1.0 / 3.0));
    power::refined_cbrt(x, rough.copysign(x))
}

pub(super) fn atan<'a>(x: Term<'a>, by: &dyn Estimates) -> Term<'a> {
    let (size, is_steep) = (x.abs(), x.abs().above(1.0));
    acute(size.unless(is_steep, by.reciprocal(size)), is_steep).copysign(x)
}

pub(super) fn atan2<'a>(y: Term<'a>, x: Term<'a>) -> Term<'a> {
    let is_steep = y.abs().above(x.abs());
    let slope = y.abs().unless(is_steep, x.abs()) / x.abs().unless(is_steep, y.abs());
    trig::in_quadrant(y, x, acute(trig::settled_slope(y, x, slope), is_steep))
}

/// The angle from the x axis, given a slope of at most 1 from the nearer axis.
fn acute<'a>(slope: Term<'a>, is_steep: Term<'a>) -> Term<'a> {
    let angle = odd_series(slope, &ATAN);
    angle.unless(is_steep, -angle + FRAC_PI_2)
}

/// `x + x³ p(x²)`
fn odd_series<'a>(x: Term<'a>, coefficients: &[f64]) -> Term<'a> {
    let square = x * x;
    (polynomial(square, coefficients) * square).mul_add(x, x)
}
