//! Shows what a launch would run, on a device or on a GPU that is not here.

use std::fmt;

use gridlane_core::backend::{Binary, Kernel, Source, stack, wgsl};

use crate::{DeviceInfo, Error, Launch, Result, Shape, discovery};

/// How to compile for a kind of GPU.
pub(crate) struct Toolchain {
    pub info: DeviceInfo,
    pub print: Box<Print>,
    pub compile: Box<Compile>,
}

type Print = dyn Fn(&Kernel) -> Result<Source> + Send + Sync;
type Compile = dyn Fn(&str, &Source) -> Result<Binary> + Send + Sync;

/// Adds [`inspect`](Self::inspect) to a [`Launch`].
pub trait Inspect: sealed::Sealed {
    /// Prepares the launch as [`Launch::launch`] would, and runs nothing.
    ///
    /// `target` is a GPU architecture such as `sm_90`, which need not be in this machine, or the
    /// name of a device. The arrays only give their shapes, so they may be on any device.
    fn inspect<const N: usize>(self, range: impl Shape<N>, target: &str) -> Result<Inspection>;
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for crate::Launch<'_> {}
}

impl Inspect for Launch<'_> {
    fn inspect<const N: usize>(self, range: impl Shape<N>, target: &str) -> Result<Inspection> {
        let (info, toolchain) = match discovery::toolchain(target)? {
            Some(toolchain) => (toolchain.info.clone(), Some(toolchain)),
            None => {
                let info = crate::open_device(target)?.info().clone();
                let toolchain = discovery::device_toolchain(&info)?;
                (info, toolchain)
            }
        };
        Ok(Inspection {
            kernel: self.build_for(&range.extents(), &info)?,
            wgsl: discovery::wgsl_target(&info),
            target: info.target,
            toolchain,
        })
    }
}

/// What a launch would run. Displaying it explains which checks were proven, which remain, how it
/// was scheduled, what may be slow and what it uses. All these texts are for people, and may change.
pub struct Inspection {
    kernel: Kernel,
    target: String,
    toolchain: Option<Toolchain>,
    wgsl: Option<wgsl::Target>,
}

impl Inspection {
    /// The kernel in gridlane's IR, as the back end gets it.
    pub fn ir(&self) -> String {
        format!("{:?}", self.kernel)
    }

    /// The `file:line` of each check that is still made at run time.
    pub fn remaining_checks(&self) -> Vec<String> {
        self.kernel.explanation().remaining_checks()
    }

    fn toolchain(&self) -> Result<&Toolchain> {
        let none = || {
            Error::InvalidArgument(format!(
                "code for {} is not made by a compiler that can be run alone",
                self.target
            ))
        };
        self.toolchain.as_ref().ok_or_else(none)
    }

    /// The source that the GPU's compiler gets.
    pub fn source(&self) -> Result<String> {
        match self.wgsl {
            Some(target) => Ok(self.kernel.wgsl(target, &[])?.text),
            None => Ok((self.toolchain()?.print)(&self.kernel)?.text),
        }
    }

    /// The GPU's machine code. For an architecture this needs NVRTC or hiprtc, but no GPU.
    pub fn binary(&self) -> Result<Binary> {
        let toolchain = self.toolchain()?;
        let source = (toolchain.print)(&self.kernel)?;
        stack::run(|| (toolchain.compile)(self.kernel.name(), &source))
    }
}

impl fmt::Display for Inspection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "kernel `{}` for {}", self.kernel.name(), self.target)?;
        write!(f, "{}", self.kernel.explanation())?;
        match self.toolchain.as_ref().map(|_| self.binary()) {
            Some(Ok(Binary {
                registers: Some(registers),
                spilled_bytes,
                ..
            })) => {
                writeln!(
                    f,
                    "registers: {registers} a thread, {} bytes spilled",
                    spilled_bytes.unwrap_or(0)
                )
            }
            Some(Err(why)) => writeln!(f, "registers: unknown: {why}"),
            _ => Ok(()),
        }
    }
}

impl fmt::Debug for Inspection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inspection")
            .field("kernel", &self.kernel.name())
            .field("target", &self.target)
            .finish()
    }
}
