//! A [`Device`] on a `wgpu::Device`.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use gridlane_core::backend::{Dispatch, Handle, Kernel, Transfer, wgsl};
use gridlane_core::{AnyDevice, Device, DeviceInfo, Error, Result};
use smallvec::SmallVec;
use wgpu::BufferUsages;

use crate::batch::{Batch, Submission};
use crate::bulk::{self, Bulk};
use crate::errors::{Failure, checked};
use crate::event::{Clock, Event};
use crate::program::Program;
use crate::quirks::Quirks;
use crate::staging::new_buffer;
use crate::transfer::{self, Download, Place};
use crate::{adapter, lock, packing, subgroups};

/// What gridlane does with an array's buffer.
pub const USAGE: BufferUsages = BufferUsages::STORAGE
    .union(BufferUsages::COPY_SRC)
    .union(BufferUsages::COPY_DST);

/// A shader may see a buffer as vectors of this size, and cannot reach into a part of one.
pub const VECTOR_BYTES: u64 = 16;

pub struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub info: DeviceInfo,
    pub target: wgsl::Target,
    pub batch: Mutex<Batch>,
    pub clock: Clock,
    bulk: Bulk,
}

#[derive(Clone)]
pub struct Shared(pub Arc<Gpu>);

impl Gpu {
    /// `adapter` is the device's own, unless a test has it play another.
    pub fn new(
        id: String,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        adapter: &wgpu::AdapterInfo,
    ) -> Result<Self> {
        let mut info = adapter::describe(id, device, adapter);
        if info.limits.workgroup_len == 0 || info.limits.array_bytes == 0 {
            let reason = "its limits allow no compute shaders";
            return Err(Error::unavailable(info.id, reason));
        }
        let start = || {
            info.subgroup_size = subgroups::size(device, queue, adapter)?;
            let quirks = Quirks::of(adapter);
            let mut batch = Batch::new(device, queue, quirks)?;
            Ok((Clock::new(&mut batch, quirks)?, batch))
        };
        let (clock, batch) =
            checked(device, start).map_err(|why| Error::unavailable(&info.id, why.to_string()))?;
        let mut target = adapter::target(device, adapter);
        target.exact_packing = packing::is_exact(device, queue);
        Ok(Self {
            info,
            target,
            bulk: Bulk::new(device),
            clock,
            batch: Mutex::new(batch),
            device: device.clone(),
            queue: queue.clone(),
        })
    }

    pub fn submit(&self) -> Result<Submission> {
        let submitted = lock(&self.batch).submit();
        submitted.map_err(|why| self.failure("submitting work", &why))
    }

    fn call<T>(&self, what: &str, calls: impl FnOnce() -> Result<T, Failure>) -> Result<T> {
        checked(&self.device, calls).map_err(|why| self.failure(what, &why))
    }

    fn failure(&self, what: &str, why: &Failure) -> Error {
        Error::Driver(format!("{what} on {} failed: {why}", self.info))
    }

    fn upload(&self, to: Place<'_>, from: &[u8]) -> Result<(), Failure> {
        match from.len() {
            bulk::MIN_BYTES.. => self.bulk.upload(&self.batch, to, from),
            _ => transfer::upload(&mut lock(&self.batch), to, from),
        }
    }

    fn download(&self, to: &mut [u8], from: Place<'_>) -> Result<(), Failure> {
        match to.len() {
            0 => Ok(()),
            bulk::MIN_BYTES.. => self.bulk.download(&self.batch, to, from),
            len => {
                let download = Download::start(&mut lock(&self.batch), from, len)?;
                download.finish(&self.device, to).map(drop)
            }
        }
    }
}

// SAFETY: wgpu confines each shader to the buffers that are bound to it, and runs its one queue in
// order. Every stream is that queue.
unsafe impl Device for Shared {
    fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    fn to_any(&self) -> AnyDevice {
        AnyDevice::new(self.clone())
    }

    fn allocate(&self, bytes: usize) -> Result<Option<Handle>> {
        let size = (bytes as u64).checked_next_multiple_of(VECTOR_BYTES);
        let Some(size) = size.filter(|&size| size <= self.0.info.limits.array_bytes) else {
            return Ok(None);
        };
        // A program may draw what a kernel has computed.
        let usage = USAGE | BufferUsages::VERTEX | BufferUsages::INDEX;
        match new_buffer(&self.0.device, size, usage) {
            Ok(buffer) => Ok(Some(Handle::new(buffer))),
            Err(Failure::OutOfMemory) => Ok(None),
            Err(why) => Err(self.0.failure("allocating memory", &why)),
        }
    }

    unsafe fn transfer(&self, _stream: &Handle, transfer: Transfer<'_>) -> Result<()> {
        let gpu = &*self.0;
        let batch = || lock(&gpu.batch);
        match transfer {
            Transfer::Upload { to, from } => {
                let to = Place::of(to)?;
                gpu.call("an upload", || gpu.upload(to, from))
            }
            Transfer::Download { to, from } => {
                let from = Place::of(from)?;
                gpu.call("a download", || gpu.download(to, from))
            }
            Transfer::Copy { to, from, bytes } => {
                let (to, from) = (Place::of(to)?, Place::of(from)?);
                gpu.call("a copy", || transfer::copy(&mut batch(), to, from, bytes))
            }
            Transfer::Zero { to, bytes } => {
                let to = Place::of(to)?;
                gpu.call("zeroing memory", || transfer::zero(&mut batch(), to, bytes))
            }
        }
    }

    fn compile(&self, kernel: &Kernel) -> Result<Handle> {
        Program::new(&self.0, kernel).map(Handle::new)
    }

    unsafe fn launch(
        &self,
        _stream: &Handle,
        program: &Handle,
        dispatch: &Dispatch<'_>,
    ) -> Result<()> {
        let gpu = &*self.0;
        let buffers = dispatch.buffers().iter().map(|at| at.buffer.get());
        let buffers: SmallVec<[_; 12]> = buffers.collect::<Result<_>>()?;
        let pipeline = (program.get::<Program>()?).pipeline(gpu, dispatch.kernel(), &buffers)?;
        let queued = lock(&gpu.batch).launch(&pipeline, dispatch, &buffers);
        queued.map_err(|why| gpu.failure("a launch", &why))
    }

    fn finish(&self, _stream: &Handle) -> Result<()> {
        let submission = self.0.submit()?;
        self.0
            .call("waiting for a queue", || submission.wait(&self.0.device))
    }

    fn record(&self, _stream: &Handle) -> Result<Handle> {
        let record = || self.0.clock.record(&mut lock(&self.0.batch));
        self.0.call("recording an event", record).map(Handle::new)
    }

    fn wait(&self, stream: Option<&Handle>, event: &Handle) -> Result<()> {
        let event = event.get::<Event>()?;
        if stream.is_some() {
            return Ok(());
        }
        let wait = || event.submission.wait(&self.0.device);
        self.0.call("waiting for an event", wait)
    }

    fn elapsed(&self, start: &Handle, end: &Handle) -> Result<Duration> {
        let (start, end) = (start.get::<Event>()?, end.get::<Event>()?);
        (self.0).call("timing events", || {
            end.since(start, &mut lock(&self.0.batch))
        })
    }
}
