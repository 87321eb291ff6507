//! Exponentials: `e^x = 2^n * e^r`, where `x = n ln 2 + r` and `|r| <= ln 2 / 2`.

use std::f64::consts::{LN_2, LOG2_E};

use super::series::series_tail;
use super::*;

/// What `ln 2` exceeds its nearest `f64` by.
pub(super) const LN_2_TAIL: f64 = 2.319_046_813_846_299_6e-17;

/// The integer `n`.
struct Power<'a> {
    n: Term<'a>,
    /// Its low bits are `n` plus twice the exponent's bias.
    shifted: Term<'a>,
}

impl<'a> Power<'a> {
    /// The integer nearest to `x * scale`.
    fn nearest(x: Term<'a>, scale: f64) -> Self {
        let ty = x.ty();
        let shifter = integer_shifter(ty) + 2.0 * exponent_bias(ty) as f64;
        let shifted = x.mul_add(scale, shifter);
        Self {
            n: shifted - shifter,
            shifted,
        }
    }

    /// The two halves of `2^n`. One factor could not reach the subnormals, or infinity.
    fn factors(&self) -> [Term<'a>; 2] {
        let (ty, both) = (self.n.ty(), self.shifted.bits());
        [both >> 1, both - (both >> 1)].map(|exponent| (exponent << fraction_bits(ty)).bitcast(ty))
    }

    /// `x - n ln 2`
    fn remainder(&self, x: Term<'a>) -> Term<'a> {
        let head = rounded(x.ty(), LN_2);
        self.n
            .mul_add(-(LN_2 - head + LN_2_TAIL), self.n.mul_add(-head, x))
    }

    fn times(&self, x: Term<'a>) -> Term<'a> {
        let [first, second] = self.factors();
        x * first * second
    }
}

/// The powers of 2 beyond which the result is 0 or infinite.
fn exponent_limits(ty: Type) -> (f64, f64) {
    (
        -(exponent_bias(ty) + fraction_bits(ty) + 2) as f64,
        (exponent_bias(ty) + 2) as f64,
    )
}

fn exp_near_zero(r: Term<'_>, accuracy: Accuracy) -> Term<'_> {
    series_tail(r, -LN_2 / 2.0..=LN_2 / 2.0, accuracy, |n| {
        factorial(n).recip()
    })
    .mul_add(r, 1.0)
}

pub(super) fn exp(x: Term<'_>, accuracy: Accuracy) -> Term<'_> {
    let (least, greatest) = exponent_limits(x.ty());
    let x = x.clamp(least * LN_2, greatest * LN_2);
    let power = Power::nearest(x, LOG2_E);
    power.times(exp_near_zero(power.remainder(x), accuracy))
}

pub(super) fn exp_of_pair(x: Pair<'_>) -> Term<'_> {
    let (least, greatest) = exponent_limits(x.high.ty());
    let high = x.high.clamp(least * LN_2, greatest * LN_2);
    // Beyond those limits the low part may be a NaN.
    let low = x.low.provided(high.equals(x.high), 0.0);
    let power = Power::nearest(high, LOG2_E);
    power.times(exp_near_zero(
        power.remainder(high) + low,
        Accuracy::of(high),
    ))
}

pub(super) fn exp2(x: Term<'_>, accuracy: Accuracy) -> Term<'_> {
    let (least, greatest) = exponent_limits(x.ty());
    let x = x.clamp(least, greatest);
    let power = Power::nearest(x, 1.0);
    power.times(exp_near_zero((x - power.n) * LN_2, accuracy))
}

pub(super) fn exp_m1(x: Term<'_>, accuracy: Accuracy) -> Term<'_> {
    let clamped = x.clamp(-40.0, exponent_limits(x.ty()).1 * LN_2);
    let power = Power::nearest(clamped, LOG2_E);
    let r = power.remainder(clamped);
    let small = series_tail(r, -LN_2 / 2.0..=LN_2 / 2.0, accuracy, |n| {
        factorial(n + 1).recip()
    })
    .mul_add(r * r, r);
    // `2^n (1 + small) - 1`, with the second factor taken out so that nothing overflows early.
    let [first, second] = power.factors();
    let reciprocal_bits = (2 * exponent_bias(x.ty())) << fraction_bits(x.ty());
    let reciprocal = (reciprocal_bits.like(second.bits()) - second.bits()).bitcast(x.ty());
    (small.mul_add(first, first - reciprocal) * second).copysign(x)
}

pub(super) fn tanh(x: Term<'_>, accuracy: Accuracy) -> Term<'_> {
    let shrunk = exp_m1(x.abs() * -2.0, accuracy);
    (shrunk / (shrunk + 2.0)).copysign(x)
}
