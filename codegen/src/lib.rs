//! gridlane's code generator: from a kernel and a launch to the code that a device is handed.
//!
//! Programs use the `gridlane` crate. Only what that re-exports is stable.
//!
//! [`compile`] specialises a kernel for a launch, [`schedule`] chooses how to run it on a GPU, [`gpu`]
//! lowers it to threads in that way, and [`emit`] prints the result as CUDA, HIP, PTX or WGSL.

#![allow(missing_docs, reason = "only gridlane's own crates call it")]

mod bulk;
pub mod compile;
pub mod emit;
pub mod gpu;
mod registers;
pub mod schedule;

/// Tells the compiler from any other revision of it.
pub const REVISION: [&str; 2] = [gridlane_ir::REVISION, env!("SOURCES_HASH")];
