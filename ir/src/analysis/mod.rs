//! What can be known of a kernel without running it.

pub mod affine;
pub mod def_use;
pub mod interval;
pub mod local;
pub mod loops;
pub mod ranges;
pub mod spin;
pub mod uniformity;
