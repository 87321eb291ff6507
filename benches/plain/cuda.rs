//! Runs the kernels of `peers.cu` straight on the CUDA driver.

use std::ffi::{CString, c_void};
use std::sync::Arc;
use std::time::Duration;

use cudarc::driver::sys::{
    CUevent_flags, CUfunction, CUgraphInstantiate_flags, CUmodule, CUstreamCaptureMode,
};
use cudarc::driver::{CudaContext, CudaGraph, CudaSlice, CudaStream, DevicePtr, result};
use gridlane::DeviceInfo;
use gridlane_cuda::SmTarget;

use crate::Result;

/// A kernel of `peers.cu`, and how it is launched.
pub struct Peer {
    pub name: &'static str,
    /// How many threads there are along x, y and z. Whole blocks cover them.
    pub threads: [usize; 3],
    pub block: [usize; 2],
}

pub struct Cuda {
    pub stream: Arc<CudaStream>,
    module: CUmodule,
}

/// A peer with its arguments: the output, the inputs, and then scalars of 32 bits.
pub struct Call<'a> {
    cuda: &'a Cuda,
    function: CUfunction,
    grid: [u32; 3],
    block: [u32; 2],
    buffers: Vec<CudaSlice<u8>>,
    /// The addresses of the entries of `_arguments`.
    pointers: Vec<*mut c_void>,
    _arguments: Vec<u64>,
}

impl Cuda {
    pub fn new(info: &DeviceInfo) -> Result<Self> {
        let context = CudaContext::new(info.id.trim_start_matches("cuda:").parse()?)?;
        let target = SmTarget::parse(&info.target).ok_or("the device is not an NVIDIA GPU")?;
        let binary = target.compile("peers", include_str!("peers.cu"))?;
        // SAFETY: NVRTC has just made the image, and the context is current.
        let module = unsafe { result::module::load_data(binary.code.as_ptr().cast()) }?;
        Ok(Self {
            stream: context.new_stream()?,
            module,
        })
    }

    /// # Safety
    ///
    /// The peer takes these arguments, and stays within these buffers.
    pub unsafe fn call(
        &self,
        peer: &Peer,
        output_bytes: usize,
        inputs: &[&[u8]],
        scalars: &[u32],
    ) -> Result<Call<'_>> {
        let mut buffers = vec![self.stream.alloc_zeros(output_bytes)?];
        for input in inputs {
            buffers.push(self.stream.clone_htod(*input)?);
        }
        let addresses = buffers
            .iter()
            .map(|buffer| buffer.device_ptr(&self.stream).0);
        let mut arguments: Vec<u64> = addresses
            .chain(scalars.iter().map(|&scalar| scalar.into()))
            .collect();
        let ([x, y, z], block) = (peer.threads, peer.block);
        Ok(Call {
            cuda: self,
            // SAFETY: the module is never unloaded.
            function: unsafe {
                result::module::get_function(self.module, CString::new(peer.name)?)
            }?,
            grid: [x.div_ceil(block[0]), y.div_ceil(block[1]), z].map(|count| count as u32),
            block: block.map(|extent| extent as u32),
            buffers,
            pointers: arguments
                .iter_mut()
                .map(|argument| std::ptr::from_mut(argument).cast())
                .collect(),
            _arguments: arguments,
        })
    }
}

impl Call<'_> {
    /// One bare `cuLaunchKernel`.
    pub fn launch(&mut self) -> Result<()> {
        let ([x, y, z], [width, height], stream) =
            (self.grid, self.block, self.cuda.stream.cu_stream());
        // SAFETY: `Cuda::call`'s caller vouched for the arguments.
        Ok(unsafe {
            result::launch_kernel(
                self.function,
                (x, y, z),
                (width, height, 1),
                0,
                stream,
                &mut self.pointers,
            )
        }?)
    }

    /// A native graph of this many launches.
    pub fn graph(&mut self, launches: usize) -> Result<CudaGraph> {
        let stream = &self.cuda.stream;
        stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED)?;
        (0..launches).try_for_each(|_| self.launch())?;
        let flags = CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
        Ok(stream.end_capture(flags)?.ok_or("the graph is empty")?)
    }

    pub fn finish(&self) -> Result<()> {
        Ok(self.cuda.stream.synchronize()?)
    }

    /// The device's time for this many launches.
    pub fn time(&mut self, launches: u32) -> Result<Duration> {
        let now = || {
            self.cuda
                .stream
                .record_event(Some(CUevent_flags::CU_EVENT_DEFAULT))
        };
        let start = now()?;
        (0..launches).try_for_each(|_| self.launch())?;
        Ok(Duration::from_secs_f32(start.elapsed_ms(&now()?)? / 1e3))
    }

    pub fn read_output(&self, to: &mut [u8]) -> Result<()> {
        self.cuda.stream.memcpy_dtoh(&self.buffers[0], to)?;
        self.finish()
    }
}
