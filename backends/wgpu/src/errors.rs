//! wgpu reports most errors to a handler that panics. This returns them.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use wgpu::ErrorFilter;

/// Why some calls of wgpu failed.
pub enum Failure {
    OutOfMemory,
    Other(String),
}

impl Failure {
    pub fn other(why: impl fmt::Display) -> Self {
        Self::Other(why.to_string())
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OutOfMemory => f.write_str("out of memory"),
            Self::Other(why) => f.write_str(why),
        }
    }
}

/// Makes some calls, and gives their first error. The scopes are this thread's alone, so a program
/// that shares the device keeps its own errors and its handler.
pub fn checked<T>(
    device: &wgpu::Device,
    calls: impl FnOnce() -> Result<T, Failure>,
) -> Result<T, Failure> {
    // What is made without memory is invalid, so that error is innermost, and is looked at first.
    let scopes = [
        ErrorFilter::Validation,
        ErrorFilter::Internal,
        ErrorFilter::OutOfMemory,
    ]
    .map(|filter| device.push_error_scope(filter));
    // Waiting for a device that is lost panics, whatever the scopes.
    let outcome = catch_unwind(AssertUnwindSafe(calls));
    let errors = (scopes.into_iter().rev()).map(|scope| pollster::block_on(scope.pop()));
    match (errors.fold(None, Option::or), outcome) {
        (Some(wgpu::Error::OutOfMemory { .. }), _) => Err(Failure::OutOfMemory),
        (Some(error), _) => Err(Failure::other(error)),
        (None, Ok(outcome)) => outcome,
        (None, Err(panic)) => {
            let text = panic.downcast_ref::<String>();
            Err(Failure::other(text.map_or("wgpu panicked", |text| text)))
        }
    }
}
