//! The error function and its complement, to the accuracy of `f32`.
//!
//! Each table is a least-squares fit at 2000 Chebyshev nodes, with an error below 1e-8.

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

/// For an `f32`.
pub(super) fn erf(x: Term<'_>) -> Term<'_> {
    let small = polynomial(x * x, &NEAR_ZERO).mul_add(x, x);
    let complement = exp::exp(
        polynomial(x.abs().clamp(1.0, 4.0) - 1.0, &NEAR_ONE),
        Accuracy::of(x),
    );
    small.unless(x.abs().above(1.0), (-complement + 1.0).copysign(x))
}

/// For an `f32` that has been cast to `f64`.
pub(super) fn erfc(x: Term<'_>) -> Term<'_> {
    let size = x.abs().clamp(0.0, 10.2);
    let t = 2.0.like(x) / (size + 2.0);
    let tail = t * exp::exp(
        (-size).mul_add(size, polynomial(t, &TAIL)),
        Accuracy::WIDENED,
    );
    tail.unless(x.below(0.0), -tail + 2.0)
}
