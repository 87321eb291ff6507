//! What each back end supplies.

use gridlane_core::backend::{Kernel, Source};
use gridlane_core::{DeviceInfo, Result};

use crate::tensor_map::{Encoded, Matrices};
use crate::{Address, Api, Raw, Status};

/// Code that is loaded.
pub struct Module {
    /// What its functions are found in.
    pub raw: Raw,
    /// The module itself, or the library that it is part of.
    pub owner: Raw,
    /// What takes the owner at the end.
    pub unload: unsafe extern "C" fn(Raw) -> Status,
}

impl Module {
    /// Loads machine code.
    ///
    /// # Safety
    ///
    /// The image is whole, and of a form that the driver takes.
    pub unsafe fn load(api: &Api, image: &[u8]) -> std::result::Result<Self, Status> {
        let mut raw = std::ptr::null_mut();
        // SAFETY: the caller's promise.
        match unsafe { (api.load_module)(&mut raw, image.as_ptr().cast()) } {
            0 => Ok(Self {
                raw,
                owner: raw,
                unload: api.unload_module,
            }),
            failure => Err(failure),
        }
    }
}

/// One GPU, as far as CUDA and HIP differ.
///
/// # Safety
///
/// The table holds an initialised driver's functions, and [`compile`](Self::compile) gives code
/// that does what its source says.
pub unsafe trait Vendor: Send + Sync + 'static {
    /// Whether a launch either goes to its stream's device or fails, whichever device is current.
    const LAUNCH_FOLLOWS_STREAM: bool;

    /// What it says of itself.
    fn info(&self) -> &DeviceInfo;
    /// Its driver's functions.
    fn api(&self) -> &Api;
    /// Makes this the device that the thread's calls go to.
    fn make_current(&self) -> Status;
    /// The driver's words for a status.
    fn describe(&self, status: Status) -> String;
    /// A kernel in the language that its compiler takes.
    fn source(&self, kernel: &Kernel) -> Result<Source>;
    /// Gives a module's image.
    fn compile(&self, kernel: &str, source: &Source) -> Result<Vec<u8>>;
    /// Whether the host may use unified memory while kernels run.
    fn has_unified_memory(&self) -> bool;

    /// Whether a stream's capture takes launches, so that a recording can be a graph.
    fn captures_launches(&self) -> bool {
        true
    }

    /// Loads an image. A driver that compiles it first may say in `log` why it could not.
    ///
    /// # Safety
    ///
    /// [`compile`](Self::compile) gave the image.
    unsafe fn load(&self, image: &[u8], _log: &mut String) -> std::result::Result<Module, Status> {
        // SAFETY: the caller's promise.
        unsafe { Module::load(self.api(), image) }
    }

    /// Encodes a tensor map. Only a device with a copy engine is asked to.
    fn encode_map(&self, _matrices: Matrices, _encoded: &mut Encoded) -> Status {
        /// Both drivers' code.
        const NOT_SUPPORTED: Status = 801;
        NOT_SUPPORTED
    }

    /// Follows each call that fails, for a driver that keeps the error for the thread.
    fn clear_last_error(&self) {}

    /// Queues a copy from another GPU. This one is current.
    ///
    /// # Safety
    ///
    /// The stream and `to` are this GPU's and `from` is the peer's, with room for the bytes.
    unsafe fn copy_from(
        &self,
        peer: &Self,
        to: Address,
        from: Address,
        bytes: usize,
        stream: Raw,
    ) -> Status;

    /// Lets a function be launched with this much dynamic shared memory.
    ///
    /// # Safety
    ///
    /// The function is loaded.
    unsafe fn allow_shared(&self, _function: Raw, _bytes: u32) -> Status {
        0
    }
}
