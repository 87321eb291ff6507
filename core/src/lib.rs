//! The kernel language, compiler and runtime of gridlane.

pub mod lang;
