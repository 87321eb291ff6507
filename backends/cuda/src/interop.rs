//! Sharing a context, streams and slices with a program that uses cudarc 0.19.

use std::sync::{Arc, Mutex, PoisonError};

use cudarc::driver::{CudaContext, CudaSlice, CudaStream, DevicePtrMut};
use gridlane_core::lang::DeviceType;
use gridlane_core::{Array, Device, Error, Queue, Result, Shape};

use crate::CudaDevice;

/// What keeps an adopted slice's memory, until the slice is taken back.
type Adopted<T> = Mutex<Option<CudaSlice<T>>>;

impl CudaDevice {
    /// The device of a cudarc context.
    ///
    /// # Errors
    ///
    /// It must be the GPU's primary context, which is what `CudaContext::new` gives.
    pub fn from_context(context: &CudaContext) -> Result<Self> {
        let device = Self::new(context.ordinal())?;
        device.require_context(context).map(|()| device)
    }

    /// A queue whose work goes to a cudarc stream, in order with all else that does. The stream is
    /// kept for the life of the process.
    pub fn queue_from_stream(&self, stream: &Arc<CudaStream>) -> Result<Queue> {
        self.require_context(stream.context())?;
        // It is another stream on each thread, so it cannot keep a queue's order.
        const PER_THREAD: usize = 2;
        if stream.cu_stream().addr() == PER_THREAD {
            let reason = "CUDA's per-thread stream cannot be a queue";
            return Err(Error::InvalidArgument(reason.to_owned()));
        }
        // SAFETY: the stream is of this context, and its `Arc` is kept.
        Ok(unsafe {
            self.0
                .queue_on(stream.cu_stream().cast(), Box::new(stream.clone()))
        })
    }

    /// Makes a slice an array, with no copy and no wait. Work on the array follows the work that was
    /// queued on the slice.
    pub fn adopt<T: DeviceType, const N: usize>(
        &self,
        mut slice: CudaSlice<T>,
        shape: impl Shape<N>,
    ) -> Result<Array<T, N>> {
        let (shape, stream) = (shape.extents(), slice.stream().clone());
        let len = shape
            .iter()
            .try_fold(1usize, |len, &extent| len.checked_mul(extent));
        if len != Some(slice.len()) {
            return Err(Error::InvalidArgument(format!(
                "shape {shape:?} does not suit a slice of {} elements",
                slice.len()
            )));
        }
        let queue = self.queue_from_stream(&stream)?;
        // This makes the slice's own stream wait for its work on any other.
        let address = slice.device_ptr_mut(&stream).0;
        let owner: Box<Adopted<T>> = Box::new(Mutex::new(Some(slice)));
        // SAFETY: the slice is of this context and that size, and only the array can reach it now.
        let array = unsafe { self.0.array_at(address, shape, owner) }?;
        array.order(&queue, true, || ()).map(|()| array)
    }

    /// Gives back the slice that an array was [adopted](Self::adopt) from, with no copy and no wait.
    /// Work on the slice follows the work that was queued on the array, whose faults are left for
    /// `synchronize` to report.
    pub fn release<T: DeviceType, const N: usize>(
        &self,
        array: Array<T, N>,
    ) -> Result<CudaSlice<T>> {
        let not_adopted =
            || Error::InvalidArgument(format!("{array:?} was not adopted from a slice"));
        let owner = self.0.locate(&array)?.1.downcast_ref::<Adopted<T>>();
        let owner = owner.ok_or_else(not_adopted)?;
        let mut slot = owner.lock().unwrap_or_else(PoisonError::into_inner);
        let stream = slot.as_ref().ok_or_else(not_adopted)?.stream().clone();
        let slice = array.order(&self.queue_from_stream(&stream)?, true, || slot.take())?;
        let mut slice = slice.ok_or_else(not_adopted)?;
        // This tells cudarc that the slice's latest work is on that stream.
        drop(slice.device_ptr_mut(&stream));
        drop(slot);
        // SAFETY: the buffer no longer owns the slice, whose stream follows the work.
        unsafe { array.abandon() };
        Ok(slice)
    }

    fn require_context(&self, context: &CudaContext) -> Result<()> {
        match context.cu_ctx().cast() == self.0.0.context.0 {
            true => Ok(()),
            false => Err(Error::InvalidArgument(format!(
                "the cudarc context is not the primary context of {}",
                self.info()
            ))),
        }
    }
}
