//! The Vulkan, Metal and Direct3D back end of gridlane, through wgpu.

mod adapter;
mod batch;
mod bulk;
mod errors;
mod event;
mod gpu;
mod heartbeat;
mod interop;
mod packing;
mod program;
mod queries;
mod quirks;
mod staging;
mod subgroups;
#[cfg(test)]
mod tests;
mod transfer;
mod word_shader;

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use gridlane_core::{Device, Error, Result};

use gpu::{Gpu, Shared};
/// The version of wgpu that this back end is built on.
pub use wgpu;

/// A GPU that is driven through Vulkan, Metal or Direct3D 12.
#[derive(Clone)]
pub struct WgpuDevice(Shared);

/// Every device that has been opened or adopted.
static OPEN: Mutex<Vec<WgpuDevice>> = Mutex::new(Vec::new());

impl WgpuDevice {
    /// Opens the adapter with this number, with all its limits. Discrete GPUs come first, then
    /// integrated ones, then software.
    ///
    /// # Errors
    ///
    /// Says what is missing, and how to install it.
    pub fn new(ordinal: usize) -> Result<Self> {
        let (id, mut open) = (format!("wgpu:{ordinal}"), lock(&OPEN));
        if let Some(known) = open.iter().find(|known| known.info().id == id) {
            return Ok(known.clone());
        }
        let (device, queue) =
            adapter::open(ordinal).map_err(|reason| Error::unavailable(&id, reason))?;
        Ok(open.push_mut(Self::wrap(id, &device, &queue)?).clone())
    }

    /// Runs kernels on a device that the program has already, and on its queue. Kernels get the
    /// features and the limits that it was requested with.
    ///
    /// The device is kept for the life of the process.
    ///
    /// # Errors
    ///
    /// If it cannot run compute shaders.
    pub fn from_native(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Self> {
        let mut open = lock(&OPEN);
        if let Some(known) = open.iter().find(|known| known.native() == device) {
            return Ok(known.clone());
        }
        let adopted = Self::wrap(format!("wgpu:adopted-{}", open.len()), device, queue)?;
        Ok(open.push_mut(adopted).clone())
    }

    fn wrap(id: String, device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Self> {
        let gpu = Gpu::new(id, device, queue, &device.adapter_info())?;
        Ok(Self(Shared(Arc::new(gpu))))
    }

    /// wgpu's own handle.
    pub fn native(&self) -> &wgpu::Device {
        &self.0.0.device
    }

    /// How many adapters there are, software ones included.
    pub fn count() -> usize {
        adapter::all().len()
    }

    /// What the shaders of the open device with this id may use.
    #[doc(hidden)]
    pub fn wgsl_target(id: &str) -> Option<gridlane_core::backend::wgsl::Target> {
        let open = lock(&OPEN);
        let device = open.iter().find(|device| device.info().id == id)?;
        Some(device.0.0.target)
    }

    /// How many adapters are GPUs.
    #[doc(hidden)]
    pub fn hardware_count() -> usize {
        let adapters = adapter::all().iter();
        adapters
            .filter(|adapter| adapter::is_hardware(adapter))
            .count()
    }
}

gridlane_core::forward_device!(WgpuDevice, |device| device.0);

impl fmt::Debug for WgpuDevice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("WgpuDevice").field(&self.info().id).finish()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
