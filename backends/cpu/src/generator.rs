//! Chooses the code generator for this processor.

use std::any::Any;

use crate::abi::Entry;
use crate::lir::{Function, Target};

/// Why a generator gave no code.
pub type Failure = Box<dyn std::error::Error>;

/// Machine code in pages that can be run but not written.
pub struct Executable {
    /// Where it starts.
    pub entry: Entry,
    /// How much scratch memory it uses.
    pub scratch_bytes: usize,
    /// Dropping this frees the code.
    pub _pages: Box<dyn Any + Send + Sync>,
}

/// Something that turns widened code into machine code.
#[derive(Clone, Copy)]
pub struct Generator {
    /// Its name, which is the device's `target`.
    pub name: &'static str,
    /// What it offers.
    pub target: Target,
    /// Translates a function that uses this much scratch memory for itself.
    pub compile: fn(Function, usize) -> Result<Executable, Failure>,
}

impl Generator {
    /// The best one that this build has for this processor.
    pub fn best() -> Option<Self> {
        Self::direct().or_else(Self::cranelift)
    }

    fn direct() -> Option<Self> {
        #[cfg(target_arch = "x86_64")]
        if crate::x86::is_supported() {
            use crate::x86::{TARGET, compile};
            return Some(Self {
                name: "avx2",
                target: TARGET,
                compile,
            });
        }
        None
    }

    /// Cranelift, if this build has it and it serves this processor.
    pub fn cranelift() -> Option<Self> {
        #[cfg(cranelift)]
        if crate::cranelift::is_supported() {
            use crate::cranelift::{TARGET, compile};
            return Some(Self {
                name: "cranelift",
                target: TARGET,
                compile,
            });
        }
        None
    }
}
