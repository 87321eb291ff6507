//! A [`Device`] on a driver's [`Api`].

use std::ffi::CString;
use std::ptr::null_mut;
use std::time::Duration;

use gridlane_core::backend::{Binding, Dispatch, Handle, Kernel, Mapping, Transfer};
use gridlane_core::{AnyDevice, Device, DeviceInfo, Error, Priority, Result};
use smallvec::SmallVec;

use crate::gpu::RELAXED;
use crate::resources::{Buffer, Event, Instance, Owned, Program, Stream};
use crate::{Address, Api, Gpu, Raw, Status, Vendor, tensor_map};

/// Both drivers' code for "out of memory".
const OUT_OF_MEMORY: Status = 2;
/// Both drivers' flag for a stream that does not wait for the legacy default stream.
const NON_BLOCKING: u32 = 1;
/// Both drivers' flags for pinned memory that every GPU can address.
const PORTABLE_AND_MAPPED: u32 = 1 | 2;
/// Both drivers' flag for unified memory that any stream may use.
const ATTACH_GLOBAL: u32 = 1;
/// Both drivers' code for a capture that another call has voided.
const CAPTURE_INVALIDATED: Status = 901;

impl<V: Vendor> Gpu<V> {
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

    fn allocate_as(&self, bytes: usize, mapping: Option<Mapping>) -> Result<Option<Handle>> {
        let (mut address, api) = (0, self.0.api());
        // SAFETY: `address` is there to be written.
        let status = self.status(|api| unsafe {
            match mapping {
                None => (api.allocate)(&mut address, bytes),
                Some(Mapping::Pinned) => {
                    (api.allocate_pinned)(&mut address, bytes, PORTABLE_AND_MAPPED)
                }
                Some(_) => (api.allocate_unified)(&mut address, bytes, ATTACH_GLOBAL),
            }
        });
        match status {
            0 => {}
            OUT_OF_MEMORY => return Ok(None),
            failure => return Err(self.failure("allocating memory", failure)),
        }
        let is_pinned = mapping == Some(Mapping::Pinned);
        let owner = Box::new(Owned {
            gpu: self.clone(),
            raw: address,
            destroy: if is_pinned { api.free_pinned } else { api.free },
        });
        Ok(Some(Handle::new(Buffer {
            gpu: self.clone(),
            address,
            mapping,
            owner,
        })))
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
        self.allocate_as(bytes, None)
    }

    fn allocate_mapped(&self, bytes: usize, mapping: Mapping) -> Result<Option<Handle>> {
        let has_it = mapping == Mapping::Pinned || self.0.has_unified_memory();
        self.allocate_as(bytes, has_it.then_some(mapping))
    }

    fn host_address(&self, buffer: &Handle) -> Result<Option<*mut u8>> {
        let Buffer::<V> {
            address, mapping, ..
        } = buffer.get()?;
        Ok(mapping.map(|_| std::ptr::with_exposed_provenance_mut(*address as usize)))
    }

    unsafe fn transfer(&self, stream: &Handle, transfer: Transfer<'_>) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.queue_transfer(stream, transfer) }
    }

    unsafe fn copy_from_peer(
        &self,
        stream: &Handle,
        to: Binding<'_>,
        from: Binding<'_>,
        bytes: usize,
    ) -> Result<bool> {
        let peer = from.buffer.get::<Buffer<V>>().ok();
        let is_ordinary = to.buffer.get::<Buffer<V>>()?.mapping.is_none();
        let Some(peer) = peer.filter(|peer| is_ordinary && peer.mapping.is_none()) else {
            return Ok(false);
        };
        let (to, from) = (Buffer::<V>::address(to)?, Buffer::<V>::address(from)?);
        let stream = Stream::raw(stream)?;
        // SAFETY: the caller's promise, and `from` is that GPU's.
        let copy = |_: &Api| unsafe { self.0.copy_from(&peer.gpu.0, to, from, bytes, stream) };
        self.call("a copy from another GPU", copy).map(|()| true)
    }

    fn compile(&self, kernel: &Kernel) -> Result<Handle> {
        let source = self.0.source(kernel)?;
        let image = self.0.compile(kernel.name(), &source)?;
        let what = format!("loading kernel `{}`", kernel.name());
        let (mut log, mut loaded) = (String::new(), None);
        let status = self.status(|_| {
            // SAFETY: the image is whole: it is the compiler's, or has passed the cache's checksum.
            let outcome = unsafe { self.0.load(&image, &mut log) };
            outcome.map(|it| loaded = Some(it)).err().unwrap_or(0)
        });
        let module = loaded.ok_or_else(|| match self.failure(&what, status) {
            why if log.is_empty() => why,
            why => Error::compile(kernel.name(), format!("{log}\n{why}")),
        })?;
        let owner = Owned {
            gpu: self.clone(),
            raw: module.owner,
            destroy: module.unload,
        };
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
            maps: tensor_map::of_kernel(kernel.ir()),
            _module: owner,
            _image: image,
        }))
    }

    unsafe fn launch(
        &self,
        stream: &Handle,
        program: &Handle,
        dispatch: &Dispatch<'_>,
    ) -> Result<()> {
        let (stream, program) = (Stream::raw(stream)?, program.get::<Program<V>>()?);
        let mut addresses = SmallVec::<[Address; 16]>::new();
        for &binding in dispatch.buffers() {
            addresses.push(Buffer::<V>::address(binding)?);
        }
        let mut maps = SmallVec::<[_; 2]>::new();
        for &(buffer, map) in &program.maps {
            maps.push(self.encode(map, addresses[buffer], dispatch.words())?);
        }
        let mut params = SmallVec::<[Raw; 17]>::new();
        for address in &mut addresses {
            params.push(std::ptr::from_mut(address).cast());
        }
        params.push(dispatch.words().as_ptr().cast_mut().cast());
        params.extend(maps.iter_mut().map(|map| std::ptr::from_mut(map).cast()));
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
        let mut launch = |api: &Api| unsafe {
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
        };
        // Making the device current is another call into the driver, and is seldom needed.
        if V::LAUNCH_FOLLOWS_STREAM && launch(self.0.api()) == 0 {
            return Ok(());
        }
        self.check("a launch", self.quick_status(launch))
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
        let stream = self.create("making a queue", self.0.api().destroy_stream, create)?;
        Ok(Stream::handle(stream.raw, Box::new(stream)))
    }

    fn finish(&self, stream: &Handle) -> Result<()> {
        let stream = Stream::raw(stream)?;
        // SAFETY: the handle keeps the stream alive.
        self.call("waiting for a queue", |api| unsafe {
            (api.finish_stream)(stream)
        })
    }

    fn record(&self, stream: &Handle) -> Result<Handle> {
        let stream = Stream::raw(stream)?;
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
        let (stream, event) = (stream.map(Stream::raw).transpose()?, Self::event(event)?);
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

    fn capture(&self, body: &mut dyn FnMut(&Handle) -> Result<()>) -> Result<Option<Handle>> {
        if !self.0.captures_launches() {
            return Ok(None);
        }
        let (what, api) = ("making a graph", self.0.api());
        let handle = self.create_stream(Priority::Normal)?;
        let stream = Stream::raw(&handle)?;
        // SAFETY: the stream is new, and ours alone.
        self.call(what, |api| unsafe { (api.begin_capture)(stream, RELAXED) })?;
        let outcome = body(&handle);
        let mut status = 0;
        let graph = self.create(what, api.destroy_graph, |api, graph| {
            // SAFETY: the stream is capturing, and `graph` is there to be written.
            status = unsafe { (api.end_capture)(stream, graph) };
            status
        });
        // On HIP a blocking call on any thread voids a capture, whatever its mode. Nothing has run,
        // and the work can still be replayed call by call.
        if status == CAPTURE_INVALIDATED {
            return Ok(None);
        }
        let graph = outcome.and(graph)?;
        // SAFETY: the graph is alive, and its instance does not need it afterwards.
        let build = |api: &Api, made: &mut Raw| unsafe { (api.instantiate)(made, graph.raw, 0) };
        let instance = self.create(what, api.destroy_instance, build)?;
        Ok(Some(Handle::new(Instance(instance))))
    }

    fn is_capturing(&self, stream: &Handle) -> Result<bool> {
        let (stream, mut state) = (Stream::raw(stream)?, 0);
        // SAFETY: the handle keeps the stream alive, and `state` is there to be written.
        let status = self.quick_status(|api| unsafe { (api.capture_status)(stream, &mut state) });
        self.check("asking of a stream's capture", status)?;
        Ok(state != 0)
    }

    unsafe fn replay(&self, stream: &Handle, graph: &Handle) -> Result<()> {
        let (stream, instance) = (Stream::raw(stream)?, graph.get::<Instance<V>>()?.0.raw);
        // SAFETY: the caller's promise.
        self.call("a replay", |api| unsafe {
            (api.launch_instance)(instance, stream)
        })
    }
}
