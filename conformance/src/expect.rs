//! The comparisons that cases are written with, and their data.

use std::fmt::{Debug, Display};
use std::panic::Location;

/// How a case, or a step of one, ends.
pub type Checked<T = ()> = Result<T, Failure>;

/// What went wrong.
pub struct Failure(pub String);

impl From<gridlane::Error> for Failure {
    fn from(error: gridlane::Error) -> Self {
        Self(error.to_string())
    }
}

#[track_caller]
pub fn fail<T>(what: impl Display) -> Checked<T> {
    let caller = Location::caller();
    Err(Failure(format!(
        "{what} ({}:{})",
        caller.file(),
        caller.line()
    )))
}

#[track_caller]
pub fn equal<T: PartialEq + Debug>(got: T, want: T) -> Checked {
    if got == want {
        Ok(())
    } else {
        fail(format_args!("got {got:?}, expected {want:?}"))
    }
}

/// Compares element by element, and names the first that differs.
#[track_caller]
pub fn elements<T: PartialEq + Debug>(
    got: impl AsRef<[T]>,
    want: impl IntoIterator<Item = T>,
) -> Checked {
    elements_by(got.as_ref(), want, T::eq)
}

/// As [`elements`], for sums whose order of rounding may differ between devices.
#[track_caller]
pub fn close(got: impl AsRef<[f32]>, want: impl IntoIterator<Item = f32>) -> Checked {
    elements_by(got.as_ref(), want, |got, want| {
        (got - want).abs() <= 1e-4 * (1.0 + want.abs())
    })
}

#[track_caller]
fn elements_by<T: Debug>(
    got: &[T],
    want: impl IntoIterator<Item = T>,
    agree: impl Fn(&T, &T) -> bool,
) -> Checked {
    let want: Vec<T> = want.into_iter().collect();
    if got.len() != want.len() {
        return fail(format_args!(
            "got {} elements, expected {}",
            got.len(),
            want.len()
        ));
    }
    match got
        .iter()
        .zip(&want)
        .position(|(got, want)| !agree(got, want))
    {
        Some(at) => fail(format_args!(
            "element {at} is {:?}, expected {:?}",
            got[at], want[at]
        )),
        None => Ok(()),
    }
}

/// Demands an error whose text has all these parts, and gives it.
#[track_caller]
pub fn error<T>(result: gridlane::Result<T>, parts: &[&str]) -> Checked<gridlane::Error> {
    let Err(error) = result else {
        return fail(format_args!(
            "it succeeded, but an error with {parts:?} was expected"
        ));
    };
    let text = error.to_string();
    match parts.iter().find(|part| !text.contains(**part)) {
        Some(part) => fail(format_args!("the error lacks {part:?}: {text}")),
        None => Ok(error),
    }
}

/// Well-mixed bits, the same on every run.
pub fn noise(seed: u64) -> impl Iterator<Item = u64> {
    (1u64..).map(move |step| {
        let mut bits = (seed << 32 ^ step).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        for multiplier in [0xBF58_476D_1CE4_E5B9, 0x94D0_49BB_1331_11EB] {
            bits = (bits ^ bits >> 29).wrapping_mul(multiplier);
        }
        bits ^ bits >> 31
    })
}

/// Uneven integers from -50 to 49: equal elements would hide a wrong index.
pub fn integers(len: usize, seed: u64) -> Vec<i32> {
    noise(seed)
        .take(len)
        .map(|bits| (bits % 100) as i32 - 50)
        .collect()
}

/// Uneven floats from 0 to 1.
pub fn floats(len: usize, seed: u64) -> Vec<f32> {
    noise(seed)
        .take(len)
        .map(|bits| (bits % 1024) as f32 / 1024.0)
        .collect()
}
