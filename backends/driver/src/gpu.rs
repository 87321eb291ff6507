//! A [`Device`] on a driver's [`Api`].

use std::ffi::CString;
use std::ptr::null_mut;
use std::sync::Arc;
use std::time::Duration;

use gridlane_core::backend::{Binding, Dialect, Dispatch, Handle, Kernel, Source, Transfer};
use gridlane_core::{AnyDevice, Device, DeviceInfo, Error, Priority, Result};
use smallvec::SmallVec;

use crate::{Address, Api, Raw, Status};

/// Both drivers' code for "out of memory".
const OUT_OF_MEMORY: Status = 2;
/// Both drivers' flag for a stream that does not wait for the legacy default stream.
const NON_BLOCKING: u32 = 1;

/// One GPU, as far as CUDA and HIP differ.
///
/// # Safety
///
/// The table holds an initialised driver's functions, and [`compile`](Self::compile) gives code
/// that does what its source says.
pub unsafe trait Vendor: Send + Sync + 'static {
    /// The language that its compiler takes.
    const DIALECT: Dialect;

    /// What it says of itself.
    fn info(&self) -> &DeviceInfo;
    /// Its driver's functions.
    fn api(&self) -> &Api;
    /// Makes this the device that the thread's calls go to.
    fn make_current(&self) -> Status;
    /// The driver's words for a status.
    fn describe(&self, status: Status) -> String;
    /// Gives a module's image.
    fn compile(&self, kernel: &str, source: &Source) -> Result<Vec<u8>>;

    /// Lets a function be launched with this much dynamic shared memory.
    ///
    /// # Safety
    ///
    /// The function is loaded.
    unsafe fn allow_shared(&self, _function: Raw, _bytes: u32) -> Status {
        0
    }
}

/// A GPU.
pub struct Gpu<V>(pub Arc<V>);

impl<V> Clone for Gpu<V> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

/// Something of the driver's, which is destroyed when this is dropped.
struct Owned<V: Vendor, T: Copy> {
    gpu: Gpu<V>,
    raw: T,
    destroy: unsafe extern "C" fn(T) -> Status,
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

struct Buffer<V: Vendor>(Owned<V, Address>);
struct Stream<V: Vendor>(Owned<V, Raw>);
struct Event<V: Vendor>(Owned<V, Raw>);

struct Program<V: Vendor> {
    /// An address, as a `Raw` is not `Send`. It lives as long as the module.
    function: usize,
    threads: u32,
    dynamic_shared_bytes: u32,
    _module: Owned<V, Raw>,
}

impl<V: Vendor> Gpu<V> {
    #[inline]
    fn status(&self, call: impl FnOnce(&Api) -> Status) -> Status {
        match self.0.make_current() {
            0 => call(self.0.api()),
            failure => failure,
        }
    }

    #[inline]
    fn call(&self, what: &str, call: impl FnOnce(&Api) -> Status) -> Result<()> {
        match self.status(call) {
            0 => Ok(()),
            failure => Err(self.failure(what, failure)),
        }
    }

    #[cold]
    fn failure(&self, what: &str, status: Status) -> Error {
        Error::Driver(format!(
            "{what} on {} failed: {} (error {status})",
            self.0.info(),
            self.0.describe(status)
        ))
    }

    /// Makes something whose handle `create` writes.
    fn create(
        &self,
        what: &str,
        destroy: unsafe extern "C" fn(Raw) -> Status,
        create: impl FnOnce(&Api, &mut Raw) -> Status,
    ) -> Result<Owned<V, Raw>> {
        let mut raw = null_mut();
        self.call(what, |api| create(api, &mut raw))?;
        Ok(Owned {
            gpu: self.clone(),
            raw,
            destroy,
        })
    }

    #[inline]
    fn address(binding: Binding<'_>) -> Result<Address> {
        Ok(binding.buffer.get::<Buffer<V>>()?.0.raw + binding.offset as Address)
    }

    #[inline]
    fn stream(handle: &Handle) -> Result<Raw> {
        Ok(handle.get::<Stream<V>>()?.0.raw)
    }

    fn event(handle: &Handle) -> Result<Raw> {
        Ok(handle.get::<Event<V>>()?.0.raw)
    }
}

// SAFETY: each method is the driver's call of that meaning, and `Vendor` vouches for the driver.
unsafe impl<V: Vendor> Device for Gpu<V> {
    fn info(&self) -> &DeviceInfo {
        self.0.info()
    }

    fn to_any(&self) -> AnyDevice {
        AnyDevice::new(self.clone())
    }

    fn allocate(&self, bytes: usize) -> Result<Option<Handle>> {
        let mut raw = 0;
        // SAFETY: `raw` is there to be written.
        match self.status(|api| unsafe { (api.allocate)(&mut raw, bytes) }) {
            0 => Ok(Some(Handle::new(Buffer(Owned {
                gpu: self.clone(),
                raw,
                destroy: self.0.api().free,
            })))),
            OUT_OF_MEMORY => Ok(None),
            failure => Err(self.failure("allocating memory", failure)),
        }
    }

    unsafe fn transfer(&self, handle: &Handle, transfer: Transfer<'_>) -> Result<()> {
        let stream = Self::stream(handle)?;
        let borrows_host = matches!(
            transfer,
            Transfer::Upload { .. } | Transfer::Download { .. }
        );
        // SAFETY: the caller keeps the bytes in bounds, and the host's are waited for below.
        unsafe {
            match transfer {
                Transfer::Upload { to, from } => {
                    let to = Self::address(to)?;
                    self.call("a copy from the host", |api| {
                        (api.upload)(to, from.as_ptr().cast(), from.len(), stream)
                    })
                }
                Transfer::Download { to, from } => {
                    let from = Self::address(from)?;
                    self.call("a copy to the host", |api| {
                        (api.download)(to.as_mut_ptr().cast(), from, to.len(), stream)
                    })
                }
                Transfer::Copy { to, from, bytes } => {
                    let (to, from) = (Self::address(to)?, Self::address(from)?);
                    self.call("a copy", |api| (api.copy)(to, from, bytes, stream))
                }
                Transfer::Zero { to, bytes } => {
                    let to = Self::address(to)?;
                    self.call("zeroing memory", |api| {
                        (api.set_bytes)(to, 0, bytes, stream)
                    })
                }
            }
        }?;
        if borrows_host {
            self.finish(handle)
        } else {
            Ok(())
        }
    }

    fn compile(&self, kernel: &Kernel) -> Result<Handle> {
        let source = kernel.source(V::DIALECT)?;
        let image = self.0.compile(kernel.name(), &source)?;
        let what = format!("loading kernel `{}`", kernel.name());
        let module = self.create(&what, self.0.api().unload_module, |api, module| {
            // SAFETY: the image is whole: it is the compiler's, or has passed the cache's checksum.
            unsafe { (api.load_module)(module, image.as_ptr().cast()) }
        })?;
        let (entry, mut function) = (CString::new(source.entry).unwrap_or_default(), null_mut());
        // SAFETY: the module is loaded, and the name is a C string.
        self.call(&what, |api| unsafe {
            (api.get_function)(&mut function, module.raw, entry.as_ptr())
        })?;
        if source.dynamic_shared_bytes > 0 {
            // SAFETY: the function was just found.
            self.call(&what, |_| unsafe {
                self.0.allow_shared(function, source.dynamic_shared_bytes)
            })?;
        }
        Ok(Handle::new(Program {
            function: function.expose_provenance(),
            threads: kernel.threads().unwrap_or(1),
            dynamic_shared_bytes: source.dynamic_shared_bytes,
            _module: module,
        }))
    }

    unsafe fn launch(
        &self,
        stream: &Handle,
        program: &Handle,
        dispatch: &Dispatch<'_>,
    ) -> Result<()> {
        let (stream, program) = (Self::stream(stream)?, program.get::<Program<V>>()?);
        let mut addresses = SmallVec::<[Address; 16]>::new();
        for &binding in dispatch.buffers() {
            addresses.push(Self::address(binding)?);
        }
        let mut params: SmallVec<[Raw; 17]> = addresses
            .iter_mut()
            .map(|address| std::ptr::from_mut(address).cast())
            .collect();
        params.push(dispatch.words().as_ptr().cast_mut().cast());
        let (function, [x, y, z]) = (
            std::ptr::with_exposed_provenance_mut(program.function),
            dispatch.grid(),
        );
        let Program {
            threads,
            dynamic_shared_bytes,
            ..
        } = *program;
        // SAFETY: the parameters are those that the source declares, and the driver only reads them.
        self.call("a launch", |api| unsafe {
            (api.launch)(
                function,
                x,
                y,
                z,
                threads,
                1,
                1,
                dynamic_shared_bytes,
                stream,
                params.as_mut_ptr(),
                null_mut(),
            )
        })
    }

    fn create_stream(&self, priority: Priority) -> Result<Handle> {
        // Less is sooner, and the driver clamps the number to what it has.
        let priority = match priority {
            Priority::High => -1,
            Priority::Low => 1,
            _ => 0,
        };
        // SAFETY: `stream` is there to be written.
        let create = |api: &Api, stream: &mut Raw| unsafe {
            (api.create_stream)(stream, NON_BLOCKING, priority)
        };
        Ok(Handle::new(Stream(self.create(
            "making a queue",
            self.0.api().destroy_stream,
            create,
        )?)))
    }

    fn finish(&self, stream: &Handle) -> Result<()> {
        let stream = Self::stream(stream)?;
        // SAFETY: the handle keeps the stream alive.
        self.call("waiting for a queue", |api| unsafe {
            (api.finish_stream)(stream)
        })
    }

    fn record(&self, stream: &Handle) -> Result<Handle> {
        let stream = Self::stream(stream)?;
        // SAFETY: `event` is there to be written.
        let create = |api: &Api, event: &mut Raw| unsafe { (api.create_event)(event, 0) };
        let event = self.create("making an event", self.0.api().destroy_event, create)?;
        // SAFETY: both are alive.
        self.call("recording an event", |api| unsafe {
            (api.record_event)(event.raw, stream)
        })?;
        Ok(Handle::new(Event(event)))
    }

    fn wait(&self, stream: Option<&Handle>, event: &Handle) -> Result<()> {
        let (stream, event) = (stream.map(Self::stream).transpose()?, Self::event(event)?);
        // SAFETY: the handles keep both alive, and a stream's wait outlasts its event.
        self.call("waiting for an event", |api| unsafe {
            stream.map_or_else(
                || (api.finish_event)(event),
                |stream| (api.stream_wait)(stream, event, 0),
            )
        })
    }

    fn elapsed(&self, start: &Handle, end: &Handle) -> Result<Duration> {
        let (start, end, mut ms) = (Self::event(start)?, Self::event(end)?, 0.0);
        // SAFETY: the handles keep both alive, and `ms` is there to be written.
        self.call("timing events", |api| unsafe {
            (api.elapsed_ms)(&mut ms, start, end)
        })?;
        Ok(Duration::try_from_secs_f64(f64::from(ms) / 1e3).unwrap_or_default())
    }
}
