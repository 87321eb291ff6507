//! A back end in a crate of its own, which needs only gridlane's public API.
//!
//! It keeps arrays in the host's memory and runs kernels on the reference interpreter. One for a GPU
//! has a GPU's [`DeviceKind`], hands `kernel.source(dialect)` to its compiler in `compile`, and
//! starts `dispatch.grid()` groups of `kernel.threads()` threads in `launch`.
//!
//! `cargo test -p gridlane-conformance --example backend` runs the conformance suite on it.

use std::sync::Arc;

use gridlane::backend::{Dispatch, Handle, Kernel, Transfer, host};
use gridlane::prelude::*;
use gridlane::{DeviceInfo, DeviceKind, Feature, Result};

/// A device is a cheap handle.
#[derive(Clone)]
struct Abacus(Arc<DeviceInfo>);

impl Abacus {
    fn new() -> Self {
        // The runtime refuses whatever this does not allow, so the methods below never see it.
        let mut info = DeviceInfo::new("abacus", "an example", DeviceKind::Interpreter);
        info.features = vec![Feature::Subgroups];
        info.limits.memory_bytes = 1 << 30;
        Self(Arc::new(info))
    }
}

// SAFETY: the host's helpers and the interpreter touch only what they are given, and finish before
// they return. For the same reason the methods on streams and events can keep their defaults.
unsafe impl Device for Abacus {
    fn info(&self) -> &DeviceInfo {
        &self.0
    }

    fn to_any(&self) -> AnyDevice {
        AnyDevice::new(self.clone())
    }

    fn allocate(&self, bytes: usize) -> Result<Option<Handle>> {
        Ok(host::allocate(bytes))
    }

    unsafe fn transfer(&self, _stream: &Handle, transfer: Transfer<'_>) -> Result<()> {
        // SAFETY: the caller's promise, and every buffer is from `host::allocate`.
        unsafe { host::transfer(transfer) }
    }

    /// A handle holds any type that the back end likes, and `launch` gets it back.
    fn compile(&self, _kernel: &Kernel) -> Result<Handle> {
        Ok(Handle::new(()))
    }

    unsafe fn launch(
        &self,
        _stream: &Handle,
        _program: &Handle,
        dispatch: &Dispatch<'_>,
    ) -> Result<()> {
        // SAFETY: as in `transfer`.
        unsafe { dispatch.kernel().interpret(dispatch) }
    }
}

#[cfg(test)]
mod conformance {
    gridlane_conformance::tests!(super::Abacus::new());
}

#[kernel]
fn squares(out: &mut [u32]) {
    out[global_id()] = (global_id() as u32).pow(2);
}

fn main() -> Result<()> {
    let device = Abacus::new();
    let mut out = Array::zeros(&device, 5)?;
    squares(&mut out).launch(5)?;
    println!("{:?} on {}", out.to_vec()?, device.info());
    Ok(())
}
