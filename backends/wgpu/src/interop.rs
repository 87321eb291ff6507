//! Arrays as wgpu's own buffers, and those as arrays.

use gridlane_core::backend::Handle;
use gridlane_core::lang::DeviceType;
use gridlane_core::{Array, Device, Error, Queue, Result, Shape};

use crate::WgpuDevice;
use crate::errors::checked;
use crate::gpu::{USAGE, VECTOR_BYTES};

impl WgpuDevice {
    /// Makes a buffer an array, with no copy and no wait. Work on the array follows all that has
    /// been submitted to the queue.
    ///
    /// # Errors
    ///
    /// The buffer must be this device's, have the usages `STORAGE`, `COPY_SRC` and `COPY_DST`, be
    /// small enough to bind, and hold the array rounded up to 16 bytes.
    pub fn adopt<T: DeviceType, const N: usize>(
        &self,
        buffer: wgpu::Buffer,
        shape: impl Shape<N>,
    ) -> Result<Array<T, N>> {
        let (shape, size) = (shape.extents(), buffer.size());
        let unfit = |why: String| Error::InvalidArgument(format!("cannot adopt a buffer: {why}"));
        if !buffer.usage().contains(USAGE) {
            return Err(unfit(format!("it lacks {:?}", USAGE - buffer.usage())));
        }
        let limit = self.info().limits.array_bytes;
        if size > limit {
            let what = format!("the size in bytes of a buffer on {}", self.info());
            return Err(Error::limit(what, size.into(), limit.into()));
        }
        let bytes = shape
            .into_iter()
            .fold(size_of::<T>(), usize::saturating_mul) as u64;
        if size == 0
            || size % wgpu::COPY_BUFFER_ALIGNMENT != 0
            || bytes > size - size % VECTOR_BYTES
        {
            return Err(unfit(format!(
                "it has {size} bytes, but shape {shape:?} needs {bytes}, rounded up to a multiple \
                 of {VECTOR_BYTES}"
            )));
        }
        // wgpu tells whose a buffer is only by refusing it.
        let tried = checked(self.native(), || {
            let mut encoder = self.native().create_command_encoder(&Default::default());
            encoder.clear_buffer(&buffer, 0, Some(0));
            Ok(encoder.finish())
        });
        tried.map_err(|why| unfit(why.to_string()))?;
        // SAFETY: the buffer is this device's, and holds the shape. Its other handles can at worst
        // race, and wgpu keeps a shader that races within its bindings.
        unsafe { Array::from_buffer(&self.to_any(), Handle::new(buffer), 0, shape) }
    }

    /// An array's buffer, which starts with its elements and may be longer. The work that is queued
    /// on the array is submitted, so whatever the program submits next follows it; its faults are
    /// left for `synchronize` to report.
    ///
    /// A buffer of gridlane's own can also be a vertex or an index buffer. It goes to another array
    /// once this one is dropped.
    pub fn buffer<'a, T: DeviceType, const N: usize>(
        &self,
        array: &'a Array<T, N>,
    ) -> Result<&'a wgpu::Buffer> {
        array.order(&Queue::new(self)?, false, || self.0.0.submit())??;
        array.buffer().get()
    }

    /// wgpu's own handle for the queue.
    pub fn native_queue(&self) -> &wgpu::Queue {
        &self.0.0.queue
    }
}
