//! Builds `peers.cu` with nvcc, and runs its peers on the first NVIDIA GPU.

use std::ffi::{c_int, c_void};
use std::process::Command;
use std::time::Duration;

use gridlane::prelude::*;
use libloading::Library;

use crate::Result;
use crate::race::Peer;

pub struct Vendor(Library);

struct VendorPeer<'a> {
    library: &'a Library,
    handle: *mut c_void,
    out_len: usize,
}

impl Vendor {
    /// `GRIDLANE_PEERS` may name a library that is built already.
    pub fn build() -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let built = std::env::var_os("GRIDLANE_PEERS").map(Into::into);
        let library = built.unwrap_or_else(|| folder.path().join("peers.so"));
        if !library.exists() {
            let source = folder.path().join("peers.cu");
            std::fs::write(&source, include_str!("peers.cu"))?;
            let options = [
                "-O3",
                "-arch=native",
                "-shared",
                "-Xcompiler=-fPIC",
                "-lcublas",
                "-lcublasLt",
                "-o",
            ];
            let status = Command::new("nvcc")
                .arg(source)
                .args(options)
                .arg(&library)
                .status();
            if !status
                .map_err(|why| format!("the peers need nvcc: {why}"))?
                .success()
            {
                return Err("nvcc could not build the peers".into());
            }
        }
        // SAFETY: loading it runs only CUDA's initialisers.
        Ok(Self(unsafe { Library::new(library) }?))
    }

    /// # Safety
    ///
    /// With these numbers for its `job`, the peer of this name reads just these inputs, and writes `out_len` `T`s.
    pub unsafe fn peer<T: DeviceType>(
        &self,
        name: &str,
        [a, b]: [&[T]; 2],
        job: &[usize],
        out_len: usize,
    ) -> Result<Box<dyn Peer<T> + '_>> {
        type New<T> = unsafe extern "C" fn(*const T, *const T, *const c_int) -> *mut c_void;
        let job = job.iter().map(|&number| c_int::try_from(number));
        let job = job.collect::<std::result::Result<Vec<_>, _>>()?;
        // SAFETY: the caller's promise, and every `PEER` has this signature.
        let handle = unsafe { self.0.get::<New<T>>(name)?(a.as_ptr(), b.as_ptr(), job.as_ptr()) };
        Ok(Box::new(VendorPeer {
            library: &self.0,
            handle,
            out_len,
        }))
    }
}

impl<T: DeviceType> Peer<T> for VendorPeer<'_> {
    fn time(&mut self, runs: u32) -> Result<Duration> {
        type Time = unsafe extern "C" fn(*mut c_void, u32) -> f32;
        // SAFETY: that is its signature, and the handle is alive.
        let milliseconds =
            unsafe { self.library.get::<Time>("peer_milliseconds")?(self.handle, runs) };
        Ok(Duration::from_secs_f32(milliseconds / 1e3))
    }

    fn output(&self) -> Result<Vec<T>> {
        type Read<T> = unsafe extern "C" fn(*mut c_void, *mut T, usize);
        let mut out = vec![T::zeroed(); self.out_len];
        // SAFETY: as in `time`, and both outputs have this size.
        unsafe {
            self.library.get::<Read<T>>("peer_read")?(
                self.handle,
                out.as_mut_ptr(),
                size_of_val(&out[..]),
            )
        };
        Ok(out)
    }
}

impl Drop for VendorPeer<'_> {
    fn drop(&mut self) {
        // SAFETY: that is its signature, and the handle is not used again.
        _ = unsafe {
            self.library
                .get::<unsafe extern "C" fn(*mut c_void)>("peer_free")
                .map(|free| free(self.handle))
        };
    }
}
