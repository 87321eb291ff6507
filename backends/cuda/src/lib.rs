//! The NVIDIA back end of gridlane. It loads the driver when it is first used, so a
//! program that has it still builds and starts on a machine with none.

mod compiler;
mod driver;
#[cfg(feature = "cudarc")]
mod interop;
mod jit;
mod nvrtc;
mod search;
mod target;

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use gridlane_core::backend::{Kernel, Source};
use gridlane_core::{DeviceInfo, Error, Result};
use gridlane_driver::tensor_map::{Encoded, Matrices};
use gridlane_driver::{Address, Api, Gpu, Module, Raw, Status, Vendor};

use compiler::Compiler;
#[doc(hidden)]
pub use compiler::Toolchain;
use driver::{Context, Description, Driver};
use nvrtc::Needs;
#[doc(hidden)]
pub use target::SmTarget;

/// An NVIDIA GPU.
#[derive(Clone)]
pub struct CudaDevice(Gpu<Cuda>);

static OPEN: Mutex<Vec<CudaDevice>> = Mutex::new(Vec::new());

impl CudaDevice {
    /// Opens the GPU with this number, counting from 0 among those that the driver shows.
    ///
    /// # Errors
    ///
    /// Says what is missing, and how to install it.
    pub fn new(ordinal: usize) -> Result<Self> {
        Self::open(ordinal, format!("cuda:{ordinal}"), Compiler::choose)
    }

    /// The same GPU as a device of its own, `nvrtc:n`, whose kernels NVRTC compiles. It is for comparing
    /// the two compilers in one process.
    #[doc(hidden)]
    pub fn with_nvrtc(ordinal: usize) -> Result<Self> {
        Self::open(ordinal, format!("nvrtc:{ordinal}"), Compiler::prefer_nvrtc)
    }

    fn open(ordinal: usize, id: String, choose: fn(Needs) -> Compiler) -> Result<Self> {
        let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(device) = open.iter().find(|it| it.0.0.info().id == id) {
            return Ok(device.clone());
        }
        let mut cuda =
            Cuda::open(ordinal, choose).map_err(|reason| Error::unavailable(&id, reason))?;
        cuda.description.info.id = id;
        Ok(open.push_mut(Self(Gpu(Arc::new(cuda)))).clone())
    }

    /// The device of this id, if it is open.
    #[doc(hidden)]
    pub fn find(id: &str) -> Option<Self> {
        let open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
        open.iter().find(|it| it.0.0.info().id == id).cloned()
    }

    /// What compiles its kernels, and why that is not NVRTC if that was asked for.
    #[doc(hidden)]
    pub fn compiler(&self) -> String {
        self.0.0.compiler.to_string()
    }

    #[doc(hidden)]
    pub fn toolchain(&self) -> Toolchain {
        self.0.0.toolchain()
    }

    /// How many GPUs the driver shows; 0 if there is no driver.
    pub fn count() -> usize {
        Driver::get().map_or(0, |driver| driver.count)
    }

    /// Whether the machine has an NVIDIA GPU that has not been hidden, even one with no driver.
    #[doc(hidden)]
    pub fn is_present() -> bool {
        const NVIDIA: u32 = 0x10de;
        let is_hidden = std::env::var_os("CUDA_VISIBLE_DEVICES").is_some();
        Self::count() > 0
            || !is_hidden && !gridlane_driver::pci::gpus("/sys".as_ref(), NVIDIA).is_empty()
    }
}

gridlane_core::forward_device!(CudaDevice, |device| device.0);
gridlane_driver::raw_interop!(CudaDevice);

impl fmt::Debug for CudaDevice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("CudaDevice")
            .field(&self.0.0.info().id)
            .finish()
    }
}

struct Cuda {
    driver: &'static Driver,
    ordinal: usize,
    compiler: Compiler,
    context: Context,
    description: Description,
}

impl Cuda {
    fn open(ordinal: usize, choose: fn(Needs) -> Compiler) -> Result<Self, String> {
        let driver = Driver::get()?;
        let mut description = driver.describe_device(ordinal)?;
        let compiler = choose(Needs {
            target: description.target,
            driver_major: Some(driver.release.0),
        });
        description.info.has_vector_updates &= compiler.release(driver) >= (12, 1);
        Ok(Self {
            driver,
            ordinal,
            compiler,
            context: driver.primary_context(ordinal)?,
            description,
        })
    }

    fn toolchain(&self) -> Toolchain {
        self.compiler
            .toolchain(self.description.target, self.ordinal)
    }
}

// SAFETY: the table is the CUDA driver's, after `cuInit`, and NVRTC or the driver compiles the source.
unsafe impl Vendor for Cuda {
    const LAUNCH_FOLLOWS_STREAM: bool = true;

    fn info(&self) -> &DeviceInfo {
        &self.description.info
    }

    fn api(&self) -> &Api {
        &self.driver.api
    }

    #[inline]
    fn make_current(&self) -> Status {
        self.driver.make_current(&self.context)
    }

    fn describe(&self, status: Status) -> String {
        self.driver.describe(status)
    }

    fn source(&self, kernel: &Kernel) -> Result<Source> {
        self.toolchain().source(kernel)
    }

    fn compile(&self, kernel: &str, source: &Source) -> Result<Vec<u8>> {
        self.compiler.image(kernel, source, self.description.target)
    }

    unsafe fn load(&self, image: &[u8], log: &mut String) -> std::result::Result<Module, Status> {
        match self.compiler {
            // SAFETY: the caller's promise.
            Compiler::Nvrtc(_) => unsafe { Module::load(self.api(), image) },
            // SAFETY: `compile` ended the text in a NUL.
            Compiler::Driver(_) => unsafe { self.driver.load_ptx(image, log) },
        }
    }

    fn encode_map(&self, matrices: Matrices, encoded: &mut Encoded) -> Status {
        self.driver.encode_map(matrices, encoded)
    }

    fn has_unified_memory(&self) -> bool {
        self.description.has_unified_memory
    }

    unsafe fn copy_from(
        &self,
        peer: &Self,
        to: Address,
        from: Address,
        bytes: usize,
        stream: Raw,
    ) -> Status {
        let ends = [(&self.context, to), (&peer.context, from)];
        // SAFETY: the caller's promise.
        unsafe { self.driver.copy_between(ends, bytes, stream) }
    }

    unsafe fn allow_shared(&self, function: Raw, bytes: u32) -> Status {
        // SAFETY: the caller's promise.
        unsafe { self.driver.allow_shared(function, bytes) }
    }
}
