//! Device code as a library would export it. Generated code must pass these lints.
#![forbid(unsafe_code)]
#![deny(
    warnings,
    missing_docs,
    missing_debug_implementations,
    rust_2018_idioms,
    unreachable_pub
)]
#![deny(
    unused_qualifications,
    unused_results,
    unused_lifetimes,
    trivial_casts,
    trivial_numeric_casts
)]
#![deny(clippy::pedantic)]

use bytemuck::{Pod, Zeroable};
use gridlane_core::lang::prelude::*;
use gridlane_macros::{device, kernel, op, DeviceType};

const OFFSET: u8 = 3;

#[device(crate = gridlane_core)]
fn private_offset<T: Number>() -> T {
    OFFSET.cast_to()
}

/// `x * x + 3`
#[device(crate = gridlane_core)]
pub fn parabola<T: Number>(x: T) -> T {
    x * x + private_offset()
}

/// A running total, whose field is private.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable, DeviceType)]
#[device_type(crate = gridlane_core)]
pub struct Total {
    sum: i32,
}

#[device(crate = gridlane_core)]
impl Total {
    /// Nothing yet.
    #[must_use]
    pub const fn zero() -> Self {
        Self { sum: 0 }
    }

    /// Adds to it.
    pub fn include(&mut self, value: i32) {
        self.sum += value;
    }

    /// The sum so far.
    #[must_use]
    pub fn sum(self) -> i32 {
        self.sum
    }
}

/// Something that kernels of other crates may implement.
#[device(crate = gridlane_core)]
pub trait Step<T: Number>: DeviceType {
    /// The next value.
    fn next(&self, value: T) -> T;

    /// The one after that.
    fn skip_one(&self, value: T) -> T {
        self.next(self.next(value))
    }
}

/// Takes two steps from each element.
#[kernel(crate = gridlane_core)]
pub fn advance<T: Number, S: Step<T>>(values: &mut [T], step: S) {
    let i = global_id();
    values[i] = step.skip_one(values[i]);
}

/// An operator that multiplies.
#[must_use]
pub fn times(factor: i32) -> Op<(i32,), i32> {
    op!(crate = gridlane_core, |x| x * factor)
}
