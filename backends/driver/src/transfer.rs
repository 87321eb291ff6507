//! Picks the driver's call for each movement of bytes.

use gridlane_core::backend::{Handle, Transfer};
use gridlane_core::{Device, Result};

use crate::resources::{Buffer, Stream};
use crate::{Gpu, Vendor};

impl<V: Vendor> Gpu<V> {
    /// # Safety
    ///
    /// As for [`Device::transfer`].
    pub(crate) unsafe fn queue_transfer(
        &self,
        handle: &Handle,
        transfer: Transfer<'_>,
    ) -> Result<()> {
        let (address, pinned) = (Buffer::<V>::address, Buffer::<V>::pinned);
        let stream = Stream::raw(handle)?;
        // SAFETY: the caller keeps the bytes in bounds, and each use of the host's is waited for.
        unsafe {
            let upload = |to, from: *const u8, bytes| {
                self.call("a copy from the host", |api| {
                    (api.upload)(to, from.cast(), bytes, stream)
                })
            };
            let download = |to: *mut u8, from, bytes| {
                self.call("a copy to the host", |api| {
                    (api.download)(to.cast(), from, bytes, stream)
                })
            };
            let within_host = |to: *mut u8, from: *const u8, bytes| {
                self.finish(handle)
                    .map(|()| to.copy_from_nonoverlapping(from, bytes))
            };
            match transfer {
                Transfer::Upload { to, from } => match pinned(to)? {
                    Some(to) => within_host(to, from.as_ptr(), from.len()),
                    None => {
                        upload(address(to)?, from.as_ptr(), from.len()).and(self.finish(handle))
                    }
                },
                Transfer::Download { to, from } => match pinned(from)? {
                    Some(from) => within_host(to.as_mut_ptr(), from, to.len()),
                    None => {
                        download(to.as_mut_ptr(), address(from)?, to.len()).and(self.finish(handle))
                    }
                },
                Transfer::Copy { to, from, bytes } => match (pinned(to)?, pinned(from)?) {
                    (None, Some(from)) => upload(address(to)?, from, bytes),
                    (Some(to), None) => download(to, address(from)?, bytes),
                    _ => {
                        let (to, from) = (address(to)?, address(from)?);
                        self.call("a copy", |api| (api.copy)(to, from, bytes, stream))
                    }
                },
                Transfer::Zero { to, bytes } => {
                    let to = address(to)?;
                    self.call("zeroing memory", |api| {
                        (api.set_bytes)(to, 0, bytes, stream)
                    })
                }
            }
        }
    }
}
