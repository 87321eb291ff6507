//! The error function and its complement.
//!
//! The first three tables, for `f32`, are each a least-squares fit at 2000 Chebyshev nodes, with an error below 1e-8.

use std::f64::consts::FRAC_2_SQRT_PI;

use super::series::series_tail;
use super::*;

/// `erf(x) / x - 1` as a function of `x²`, for `x` up to 1.
const NEAR_ZERO: [f64; 7] = [
    0.12837916588150244,
    -0.37612626903580104,
    0.11283597463485319,
    -0.026854328795977576,
    0.005189311942550305,
    -0.0008018854991818273,
    7.882497107505349e-5,
];

/// `ln erfc(1 + x)` for `x` up to 3, with the error weighted by `erfc`.
const NEAR_ONE: [f64; 7] = [
    -1.8496055160142344,
    -2.638966857258249,
    -0.8431177974765462,
    -0.04150305347581335,
    0.009895253011760648,
    -0.0018296356919864521,
    0.00018655170960547133,
];

/// `ln(erfc(x) / t) + x²` as a function of `t = 2 / (2 + x)`, for `x` up to 10.2.
const TAIL: [f64; 11] = [
    -1.2655754198053066,
    1.001758435771741,
    0.3537876697712345,
    0.2296629932671917,
    -0.7247126830795693,
    1.6941447802981537,
    -3.5892129679532343,
    4.272787884879237,
    -2.8092753563581705,
    0.9798181599507674,
    -0.14318349418005474,
];

/// For `f64`: `(1 + 2x) exp(x²) erfc(x)` as a function of `(x - 4) / (x + 4)`, for `x` up to 28. It
/// interpolates at Chebyshev nodes, with an error below 2e-17.
const SCALED: [f64; 23] = [
    1.2329951186255526,
    -0.1396211168405629,
    0.01537965210262074,
    0.06809705425473732,
    -0.10103906603635213,
    0.09373283499679412,
    -0.06633036581152939,
    0.03716751556249286,
    -0.016197734059115006,
    0.005031969755895426,
    -0.00075777334141333,
    -0.00019925550755614952,
    0.000150622243948303,
    -2.4403169244974074e-05,
    -1.1224789135154701e-05,
    5.7178872846321855e-06,
    3.0135049944875397e-07,
    -8.351619688696847e-07,
    6.270727157198311e-08,
    1.1534943745754157e-07,
    -7.71541861441783e-09,
    -1.3670989863347383e-08,
    -1.8206098680308682e-09,
];

/// The same for `f32`, and for `x` up to 10.2, with an error below 2e-8.
const SCALED_F32: [f64; 11] = [
    1.2329951341316219,
    -0.13962104539962372,
    0.01537751376492389,
    0.0680926532754421,
    -0.10099452656942683,
    0.09382596122788853,
    -0.0666024213451021,
    0.036425563068649414,
    -0.015989012897290805,
    0.0069064546066094044,
    0.0008428820181082616,
];

/// For an `f32`.
pub(super) fn erf<'a>(x: Term<'a>, exp: impl FnOnce(Term<'a>) -> Term<'a>) -> Term<'a> {
    let small = polynomial(x * x, &NEAR_ZERO).mul_add(x, x);
    let complement = exp(polynomial(x.abs().clamp(1.0, 4.0) - 1.0, &NEAR_ONE));
    small.unless(x.abs().above(1.0), (-complement + 1.0).copysign(x))
}

/// For an `f32` that has been cast to `f64`.
pub(super) fn erfc_widened(x: Term<'_>) -> Term<'_> {
    let size = x.abs().clamp(0.0, 10.2);
    let t = 2.0.like(x) / (size + 2.0);
    let tail = t * exp::exp(
        (-size).mul_add(size, polynomial(t, &TAIL)),
        Accuracy::WIDENED,
    );
    tail.unless(x.below(0.0), -tail + 2.0)
}

pub(super) fn erf_f64(x: Term<'_>) -> Term<'_> {
    let square = x * x;
    let tail = series_tail(square, 0.0..=1.0, Accuracy::of(x), |n| {
        FRAC_2_SQRT_PI * alternating(n) / (factorial(n) * f64::from(2 * n + 1))
    });
    let small = tail.mul_add(square, FRAC_2_SQRT_PI) * x;
    small.unless(x.abs().above(1.0), (-erfc_f64(x.abs()) + 1.0).copysign(x))
}

pub(super) fn erfc_f32<'a>(x: Term<'a>, exp: impl FnOnce(Term<'a>) -> Term<'a>) -> Term<'a> {
    erfc_by_scaling(x, 10.2, &SCALED_F32, exp)
}

pub(super) fn erfc_f64(x: Term<'_>) -> Term<'_> {
    erfc_by_scaling(x, 28.0, &SCALED, |it| exp::exp(it, Accuracy::of(x)))
}

/// From a table that reaches to `limit`, beyond which the result is 0.
fn erfc_by_scaling<'a>(
    x: Term<'a>,
    limit: f64,
    table: &[f64],
    exp: impl FnOnce(Term<'a>) -> Term<'a>,
) -> Term<'a> {
    let size = x.abs().clamp(0.0, limit);
    let scaled = polynomial((size - 4.0) / (size + 4.0), table) / size.mul_add(2.0, 1.0);
    // The exponential would magnify the square's rounding error, so that is put back.
    let square = size * size;
    let lost = size.mul_add(size, -square);
    let tail = (-lost).mul_add(scaled, scaled) * exp(-square);
    tail.unless(x.below(0.0), -tail + 2.0)
}
