//! The choice of what compiles a GPU's kernels.

use std::fmt;

use gridlane_core::backend::{Binary, Dialect, Kernel, Source};
use gridlane_core::{Error, Result};

use crate::driver::Driver;
use crate::nvrtc::{Needs, Nvrtc, with_report};
use crate::{SmTarget, search};

pub enum Compiler {
    /// NVRTC, from CUDA C++.
    Nvrtc(&'static Nvrtc),
    /// The driver, from our own PTX. If NVRTC was looked for, this is why it is not used.
    Driver(Option<String>),
}

impl Compiler {
    /// The driver alone gives code that is as fast and starts sooner, so NVRTC must be asked for.
    pub fn choose(needs: Needs) -> Self {
        match search::has_preference() {
            true => Self::prefer_nvrtc(needs),
            false => Self::Driver(None),
        }
    }

    pub fn prefer_nvrtc(needs: Needs) -> Self {
        Nvrtc::get(needs).map_or_else(|why| Self::Driver(Some(why)), Self::Nvrtc)
    }

    /// The version of CUDA whose instructions it knows.
    pub fn release(&self, driver: &Driver) -> (i32, i32) {
        match self {
            Self::Nvrtc(nvrtc) => nvrtc.release,
            Self::Driver(_) => driver.release,
        }
    }

    pub fn toolchain(&self, target: SmTarget, ordinal: usize) -> Toolchain {
        let assembler = match self {
            Self::Nvrtc(_) => Assembler::Nvrtc,
            Self::Driver(_) => Assembler::Driver(Some(ordinal)),
        };
        Toolchain { target, assembler }
    }

    /// What the driver loads. It has a disk cache of its own for what it makes of PTX.
    pub fn image(&self, kernel: &str, source: &Source, target: SmTarget) -> Result<Vec<u8>> {
        match self {
            Self::Nvrtc(nvrtc) => nvrtc.cached(kernel, &source.text, target),
            Self::Driver(_) => Ok([source.text.as_bytes(), b"\0"].concat()),
        }
    }
}

impl fmt::Display for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nvrtc(nvrtc) => nvrtc.fmt(f),
            Self::Driver(None) => f.write_str("the driver alone, from PTX"),
            Self::Driver(Some(why)) => write!(f, "the driver alone, from PTX: {why}"),
        }
    }
}

/// The language that kernels are printed in, and how to compile it without loading it.
#[derive(Clone, Copy)]
pub struct Toolchain {
    target: SmTarget,
    assembler: Assembler,
}

#[derive(Clone, Copy)]
enum Assembler {
    Nvrtc,
    /// That of the GPU with this number, if there is one.
    Driver(Option<usize>),
}

impl Toolchain {
    /// For a GPU that need not be here. It is NVRTC, even if that is missing, unless it is switched off.
    pub fn of_architecture(target: SmTarget) -> Self {
        let assembler = match search::is_switched_off() {
            true => Assembler::Driver(None),
            false => Assembler::Nvrtc,
        };
        Self { target, assembler }
    }

    /// The source that the compiler gets.
    pub fn source(self, kernel: &Kernel) -> Result<Source> {
        match self.assembler {
            Assembler::Nvrtc => kernel.source(Dialect::Cuda),
            Assembler::Driver(_) => self.target.ptx(kernel),
        }
    }

    /// Compiles that afresh, and reports what it uses.
    pub fn compile(self, kernel: &str, source: &Source) -> Result<Binary> {
        match self.assembler {
            Assembler::Nvrtc => self.target.compile(kernel, &source.text),
            Assembler::Driver(Some(ordinal)) => {
                let linked =
                    Driver::get().and_then(|driver| driver.assemble(ordinal, &source.text));
                let (code, log) = linked.map_err(|why| Error::compile(kernel, why))?;
                Ok(with_report(code, &log))
            }
            Assembler::Driver(None) => {
                let reason = "the driver assembles PTX only for a GPU that is here, but NVIDIA's ptxas needs none";
                Err(Error::unavailable(self.target.to_string(), reason))
            }
        }
    }
}
