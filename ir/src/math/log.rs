//! Logarithms: `ln x = n ln 2 + ln m`, where `x = 2^n * m` and `m` is within a factor of √2 of 1.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E, LOG10_2, LOG10_E};

use super::series::series_tail;
use super::*;
use crate::ir::BinaryOp;

/// The greatest square of `(m - 1) / (m + 1)`.
const LARGEST_SQUARE: f64 = 0.0295;

/// `(ln(1 + f) - f) / f²`, where `f = m - 1`. It interpolates at Chebyshev nodes, with an error below 4e-8.
const NEAR_ONE: [f64; 9] = [
    -0.4999999764977098,
    0.33333330028354796,
    -0.25000781239812697,
    0.20001234461093456,
    -0.16626645629127462,
    0.14204855952571013,
    -0.1312755565128765,
    0.1272267278801096,
    -0.07673641501674025,
];

/// `n` and `m`, for a positive and finite `x`.
fn split(x: Term<'_>) -> (Term<'_>, Term<'_>) {
    let (ty, fraction, bias) = (x.ty(), fraction_bits(x.ty()), exponent_bias(x.ty()));
    let bits_of = |number| i128::from(Scalar::float(ty, number).bits());
    let unit = (1u64 << fraction) as f64;
    let is_subnormal = x.below(2f64.powi(1 - bias as i32));
    let normal = x.unless(is_subnormal, x * unit);

    // This carries into the exponent from √2 on.
    let bits = normal.bits() + (bits_of(1.0) - bits_of(FRAC_1_SQRT_2));
    let m = ((bits & ((1 << fraction) - 1)) + bits_of(FRAC_1_SQRT_2)).bitcast(ty);
    let biased = (bits >> fraction | bits_of(unit)).bitcast(ty);
    let offset = unit + bias as f64;
    let n = biased
        - offset
            .like(x)
            .unless(is_subnormal, offset + fraction as f64);
    (n, m)
}

/// A number's `n` and `ln m`, from which its logarithm to any base follows.
pub(super) struct Logarithm<'a> {
    /// The number, unless `n` is already what its logarithm is at the [edges](with_edges).
    x: Option<Term<'a>>,
    n: Term<'a>,
    ln_m: Term<'a>,
}

impl<'a> Logarithm<'a> {
    pub fn new(x: Term<'a>, accuracy: Accuracy) -> Self {
        let (n, m) = split(x);
        // `ln m = 2 atanh s`, and `2s = f - sf`, whose first term is exact.
        let f = m - 1.0;
        let s = f / (m + 1.0);
        let square = s * s;
        let tail = series_tail(square, 0.0..=LARGEST_SQUARE, accuracy, |n| {
            2.0 / f64::from(2 * n + 1)
        });
        let ln_m = tail.mul_add(square, -f).mul_add(s, f);
        Self {
            x: Some(x),
            n,
            ln_m,
        }
    }

    /// For an `f32`, by a longer polynomial. `n` is the estimate, rounded.
    pub fn from_estimate(x: Term<'a>, by: &dyn Estimates) -> Self {
        let (fraction, shifter) = (fraction_bits(Type::F32), integer_shifter(Type::F32));
        let is_subnormal = x.below(f64::from(f32::MIN_POSITIVE));
        let normal = x.unless(is_subnormal, x * 2f64.powi(fraction as i32));
        let shifted = by.log2(normal) + shifter;
        let n = shifted - shifter;
        let n = n.unless(is_subnormal, n - fraction as f64);
        // An infinity or a NaN in `n` decides the result, so long as the other part is finite.
        let m = (normal.bits() - (shifted.bits() << fraction)).bitcast(Type::F32);
        let f = m.abs().binary(BinaryOp::Min, 2.0) - 1.0;
        let ln_m = (polynomial(f, &NEAR_ONE) * f).mul_add(f, f);
        Self { x: None, n, ln_m }
    }

    fn finish(&self, logarithm: Term<'a>) -> Term<'a> {
        self.x.map_or(logarithm, |x| with_edges(x, logarithm))
    }

    pub fn natural(self) -> Term<'a> {
        self.finish(self.n.mul_add(LN_2, self.ln_m))
    }

    /// `ln(1 + x)`, where this is the logarithm of that sum as it was rounded.
    pub fn of_one_plus(self, x: Term<'a>, divide: impl Division<'a>) -> Term<'a> {
        let (sum, Self { n, ln_m, .. }) = (x + 1.0, self);
        let lost_in_sum = divide(x - (sum - 1.0), sum);
        with_edges(sum, n.mul_add(LN_2, ln_m + lost_in_sum)).unless(x.equals(0.0), x)
    }

    pub fn binary(self) -> Term<'a> {
        self.finish(self.ln_m.mul_add(LOG2_E, self.n))
    }

    /// For an `f64` it is exact at the powers of 10, whose digits people count with it.
    pub fn decimal(self) -> Term<'a> {
        const LOG10_2_TAIL: f64 = -2.8037281277851704e-18;
        let Self { n, ln_m, .. } = self;
        // An `f32`'s parts are both positive, since its `n` may be infinite.
        let below = f64::from((LOG10_2 as f32).next_down());
        let (high, low) = match n.ty() {
            Type::F32 => (below, LOG10_2 - below),
            _ => (LOG10_2, LOG10_2_TAIL),
        };
        self.finish(n.mul_add(high, ln_m.mul_add(LOG10_E, n * low)))
    }
}

/// `logarithm`, unless `x` is one of the numbers that [`split`] does not take.
fn with_edges<'a>(x: Term<'a>, logarithm: Term<'a>) -> Term<'a> {
    let not_positive = f64::NAN.like(x).unless(x.equals(0.0), f64::NEG_INFINITY);
    logarithm
        .unless(x.equals(f64::INFINITY), x)
        .provided(x.above(0.0), not_positive)
}

/// With the ten more bits that the greatest power needs of its logarithm.
pub(super) fn ln_as_pair<'a>(x: Term<'a>, divide: impl Division<'a>) -> Pair<'a> {
    /// What 2/3 exceeds its nearest `f64` by.
    const TWO_THIRDS_TAIL: f64 = f64::EPSILON / 6.0;

    let (n, m) = split(x);
    let (f, divisor) = (m - 1.0, Pair::sum(1.0.like(m), m));
    let high = divide(f, divisor.high);
    let rest = (-high).mul_add(divisor.low, (-high).mul_add(divisor.high, f));
    let low = divide(rest, divisor.high);
    let s = Pair { high, low };

    // `ln m = 2s + s^3 (2/3 + 2/5 s^2 + ...)`
    let square = s.times_pair(s);
    let accuracy = Accuracy(Accuracy::of(x).0 + 5);
    let tail = series_tail(square.high, 0.0..=LARGEST_SQUARE, accuracy, |n| {
        2.0 / f64::from(2 * n + 3)
    });
    let two_thirds = Pair::constant(x, 2.0 / 3.0, TWO_THIRDS_TAIL);
    let factor = Pair::sum(two_thirds.high, tail.mul_add(square.high, two_thirds.low));
    let ln_m = s.times(2.0).plus(square.times_pair(s).times_pair(factor));

    let ln_2 = Pair::constant(x, LN_2, exp::LN_2_TAIL);
    let Pair { high, low } = ln_2.times(n).plus(ln_m);
    Pair {
        high: with_edges(x, high),
        low,
    }
}

pub(super) fn ln_1p(x: Term<'_>, accuracy: Accuracy) -> Term<'_> {
    Logarithm::new(x + 1.0, accuracy).of_one_plus(x, |a, b| a / b)
}
