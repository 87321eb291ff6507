//! Polynomials for power series, as short as an accuracy allows.

use std::ops::RangeInclusive;

use super::{Accuracy, polynomial};
use crate::term::Term;

/// The series is first cut where its terms are this many bits too small to matter.
const GUARD_BITS: i32 = 8;

/// The sum of `coefficient(n) * x^n` from `n = 1` on, divided by `x`. For an `x` in the range, that sum is
/// as accurate as matters beside 1.
pub(super) fn series_tail(
    x: Term<'_>,
    range: RangeInclusive<f64>,
    accuracy: Accuracy,
    coefficient: fn(i32) -> f64,
) -> Term<'_> {
    let bound = range.start().abs().max(*range.end());
    let least = 2f64.powi(-accuracy.0 - GUARD_BITS);
    let matters = |&n: &i32| coefficient(n).abs() * bound.powi(n) > least;
    let series = (1..).take_while(matters).map(coefficient).collect();
    let tolerance = 2f64.powi(-accuracy.0) / bound;
    polynomial(x, &economised(series, range, tolerance))
}

/// Chebyshev's economisation. The highest term is cancelled by a multiple of the Chebyshev polynomial of its
/// degree, which is small throughout the range. That goes on until the errors would exceed the tolerance.
fn economised(
    mut coefficients: Vec<f64>,
    range: RangeInclusive<f64>,
    mut tolerance: f64,
) -> Vec<f64> {
    let middle = range.start().midpoint(*range.end());
    let quarter = (range.end() - range.start()) / 4.0;
    let chebyshev = monic_chebyshev(coefficients.len(), middle, quarter);
    for degree in (1..coefficients.len()).rev() {
        let highest = coefficients[degree];
        tolerance -= 2.0 * highest.abs() * quarter.powi(degree as i32);
        if tolerance < 0.0 {
            break;
        }
        coefficients.truncate(degree);
        for (coefficient, other) in coefficients.iter_mut().zip(&chebyshev[degree]) {
            *coefficient -= highest * other;
        }
    }
    coefficients
}

/// The first Chebyshev polynomials of a range, by its middle and a quarter of its length. Each is scaled
/// so that its highest coefficient is 1.
fn monic_chebyshev(count: usize, middle: f64, quarter: f64) -> Vec<Vec<f64>> {
    let mut all = vec![vec![1.0], vec![-middle, 1.0]];
    for degree in 2..count {
        let weight = quarter * quarter * if degree == 2 { 2.0 } else { 1.0 };
        let mut next = vec![0.0; degree + 1];
        for (power, last) in all[degree - 1].iter().enumerate() {
            next[power + 1] += last;
            next[power] -= middle * last;
        }
        for (power, before_last) in all[degree - 2].iter().enumerate() {
            next[power] -= weight * before_last;
        }
        all.push(next);
    }
    all
}
