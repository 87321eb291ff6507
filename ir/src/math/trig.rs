//! The circular functions and their inverses.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, FRAC_PI_4, PI, SQRT_2};

use super::series::series_tail;
use super::*;

/// What π/2 exceeds its nearest `f64` by, as the sum of two more.
pub(super) const FRAC_PI_2_TAILS: [f64; 2] =
    [6.123_233_995_736_766e-17, -1.497_384_904_859_169_8e-33];

/// Three numbers of the type that add up to π/2.
fn quarter_turn(ty: Type) -> [f64; 3] {
    let [tail, last] = FRAC_PI_2_TAILS;
    if ty == Type::F64 {
        return [FRAC_PI_2, tail, last];
    }
    let first = rounded(ty, FRAC_PI_2);
    let second = rounded(ty, FRAC_PI_2 - first);
    [first, second, FRAC_PI_2 - first - second + tail]
}

/// `sin`, `cos` or `tan`.
pub(super) fn circular(function: MathFn, x: Term<'_>) -> Term<'_> {
    let (r, n) = reduced(x);
    of_reduced(function, x, r, n)
}

/// The `r` and `n` of `x = n π/2 + r`. `n` is an unsigned integer as wide as `x`, of which two bits count.
pub(super) fn reduced(x: Term<'_>) -> (Term<'_>, Term<'_>) {
    let ty = x.ty();
    let shifted = x.mul_add(FRAC_2_PI, integer_shifter(ty));
    let n = shifted - integer_shifter(ty);
    let pieces = quarter_turn(ty).into_iter();
    (
        pieces.fold(x, |r, piece| n.mul_add(-piece, r)),
        shifted.bits(),
    )
}

/// The function of `x`, given what it is [`reduced`] to.
pub(super) fn of_reduced<'a>(function: MathFn, x: Term<'a>, r: Term<'a>, n: Term<'a>) -> Term<'a> {
    let (ty, accuracy) = (r.ty(), Accuracy::of(r));
    let (square, bound) = (r * r, FRAC_PI_4 * FRAC_PI_4);
    let sin = series_tail(square, 0.0..=bound, accuracy, |n| {
        alternating(n) / factorial(2 * n + 1)
    });
    let cos = series_tail(square, 0.0..=bound, accuracy, |n| {
        alternating(n) / factorial(2 * n)
    });
    let (sin, cos) = (sin.mul_add(square * r, r), cos.mul_add(square, 1.0));

    let quadrant = n + i128::from(function == MathFn::Cos);
    let is_odd = (quadrant.cast(Type::U32) & 1).equals(1);
    let result = if function == MathFn::Tan {
        sin.unless(is_odd, -cos) / cos.unless(is_odd, sin)
    } else {
        let sign = (quadrant << (i128::from(ty.bits()) - 2)) & 1 << (ty.bits() - 1);
        (sin.unless(is_odd, cos).bits() ^ sign).bitcast(ty)
    };
    if function == MathFn::Cos {
        result
    } else {
        result.unless(x.equals(0.0), x)
    }
}

/// The angle of the point `(x, y)`, where neither is negative, and they are not both 0 or infinite.
fn angle<'a>(y: Term<'a>, x: Term<'a>, accuracy: Accuracy) -> Term<'a> {
    // Turn the point by 0, π/4 or π/2, to within π/8 of the axis.
    let (is_flat, is_steep) = (
        (x * (SQRT_2 - 1.0)).at_least(y),
        (y * (SQRT_2 - 1.0)).above(x),
    );
    let rise = (y - x).unless(is_flat, y).unless(is_steep, -x);
    let run = (y + x).unless(is_flat, x).unless(is_steep, y);
    let eighths = 1.0.like(x).unless(is_flat, 0.0).unless(is_steep, 2.0);

    let slope = rise / run;
    let (square, bound) = (slope * slope, (SQRT_2 - 1.0).powi(2));
    let tail = series_tail(square, 0.0..=bound, accuracy, |n| {
        alternating(n) / f64::from(2 * n + 1)
    });
    eighths.mul_add(FRAC_PI_4, tail.mul_add(square * slope, slope))
}

pub(super) fn atan(x: Term<'_>, accuracy: Accuracy) -> Term<'_> {
    angle(x.abs(), 1.0.like(x), accuracy).copysign(x)
}

pub(super) fn atan2<'a>(y: Term<'a>, x: Term<'a>, accuracy: Accuracy) -> Term<'a> {
    let slope = settled_slope(y, x, y.abs() / x.abs());
    in_quadrant(y, x, angle(slope, 1.0.like(x), accuracy))
}

/// Two infinities and two zeros have no ratio, but they have an angle.
pub(super) fn settled_slope<'a>(y: Term<'a>, x: Term<'a>, ratio: Term<'a>) -> Term<'a> {
    ratio
        .unless(y.abs().equals(x.abs()), 1.0)
        .unless(y.equals(0.0) & x.equals(0.0), 0.0)
}

/// The angle of the point `(x, y)`, given that of `(|x|, |y|)`.
pub(super) fn in_quadrant<'a>(y: Term<'a>, x: Term<'a>, acute: Term<'a>) -> Term<'a> {
    let points_left = 1.0.like(x).copysign(x).below(0.0);
    acute.unless(points_left, -acute + PI).copysign(y)
}
