//! What the runtime's handles hold.

use std::any::Any;

use gridlane_core::Result;
use gridlane_core::backend::{Binding, Handle, Mapping};
use gridlane_ir::ir::TensorMap;

use crate::{Address, Gpu, Raw, Status, Vendor};

/// Something of the driver's, which is destroyed when this is dropped.
pub struct Owned<V: Vendor, T: Copy> {
    pub gpu: Gpu<V>,
    pub raw: T,
    pub destroy: unsafe extern "C" fn(T) -> Status,
}

// SAFETY: both drivers let any thread use any handle.
unsafe impl<V: Vendor, T: Copy> Send for Owned<V, T> {}
// SAFETY: as above.
unsafe impl<V: Vendor, T: Copy> Sync for Owned<V, T> {}

impl<V: Vendor, T: Copy> Drop for Owned<V, T> {
    fn drop(&mut self) {
        // SAFETY: `destroy` suits the handle, and the runtime has waited for the work that used it.
        // If it fails, the device has failed, which the next call reports.
        _ = self.gpu.call("releasing a resource", |_| unsafe {
            (self.destroy)(self.raw)
        });
    }
}

/// What keeps something alive, and ends it when dropped.
pub type Owner = Box<dyn Any + Send + Sync>;

pub struct Buffer<V> {
    pub gpu: Gpu<V>,
    pub address: Address,
    pub mapping: Option<Mapping>,
    pub owner: Owner,
}

impl<V: Vendor> Buffer<V> {
    #[inline]
    pub fn address(binding: Binding<'_>) -> Result<Address> {
        Ok(binding.buffer.get::<Self>()?.address + binding.offset as Address)
    }

    /// The host's pointer to a place in pinned memory.
    pub fn pinned(binding: Binding<'_>) -> Result<Option<*mut u8>> {
        let is_pinned = binding.buffer.get::<Self>()?.mapping == Some(Mapping::Pinned);
        let pointer = std::ptr::with_exposed_provenance_mut(Self::address(binding)? as usize);
        Ok(is_pinned.then_some(pointer))
    }
}

pub struct Stream {
    /// An address, as a `Raw` is not `Send`.
    address: usize,
    _owner: Owner,
}

impl Stream {
    pub fn handle(raw: Raw, owner: Owner) -> Handle {
        Handle::new(Self {
            address: raw.expose_provenance(),
            _owner: owner,
        })
    }

    #[inline]
    pub fn raw(handle: &Handle) -> Result<Raw> {
        let address = handle.get::<Self>()?.address;
        Ok(std::ptr::with_exposed_provenance_mut(address))
    }
}

pub struct Event<V: Vendor>(pub Owned<V, Raw>);

/// A graph that is ready to launch.
pub struct Instance<V: Vendor>(pub Owned<V, Raw>);

pub struct Program<V: Vendor> {
    /// An address, as a `Raw` is not `Send`. It lives as long as the module.
    pub function: usize,
    pub threads: u32,
    pub dynamic_shared_bytes: u32,
    /// Each with the position of its buffer.
    pub maps: Vec<(usize, TensorMap)>,
    pub _module: Owned<V, Raw>,
    /// HIP keeps a pointer to it for debuggers, so it is dropped after the module.
    pub _image: Vec<u8>,
}
