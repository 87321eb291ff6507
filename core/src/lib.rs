//! The kernel language, compiler and runtime of gridlane.

mod error;
#[doc(hidden)]
pub mod ir;
pub mod lang;

pub use error::{Error, Fault, Result};
