//! Derivatives of launches, and of recorded sequences of them.
//!
//! [`gridlane_ir::autodiff`] makes the kernels. This gives them their *shadows*, the arrays that hold
//! the derivatives of other arrays, and for a sequence it arranges the way back through overwritten arrays.

mod activity;
mod check;
mod checkpoints;
mod data;
mod element;
mod launch;
mod multilinear;
mod region;
mod rules;
mod sequence;
mod snapshots;
mod steps;
mod transfer;
mod variables;
mod whole;

pub(super) use launch::Shadows;
pub use multilinear::Multilinear;
pub(crate) use multilinear::Product;
pub use sequence::Derivative;
pub use whole::WholeGradient;

use crate::Error;

fn invalid<T>(reason: String) -> crate::Result<T> {
    Err(Error::InvalidArgument(reason))
}
