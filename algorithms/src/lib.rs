//! What most programs need beside their own kernels, written once in the kernel language.
//!
//! An input is `&array` or a window, and an output `&mut array` or a writable window. Each function
//! queues its work on its arrays' device, and only those that return a value wait for it. Scratch
//! memory comes from the device's pool. Empty inputs work, and shapes that disagree are an
//! [`InvalidArgument`](gridlane_core::Error::InvalidArgument) that shows both.
//!
//! Operators come from `op!`. One that combines two values must be associative, but need not commute.

mod arguments;
mod histogram;
mod map;
pub mod matmul;
pub mod random;
mod reduce;
mod scan;
mod search;
mod select;
mod sort;
mod tile;

pub use histogram::histogram;
pub use map::{map, map2};
pub use matmul::matmul;
pub use reduce::*;
pub use scan::{exclusive_scan, inclusive_scan};
pub use search::{Side, searchsorted};
pub use select::select;
pub use sort::{argsort, sort, sort_by_key};
