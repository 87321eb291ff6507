//! Compiles the CUDA peers, and runs them straight on the driver.

use std::ffi::{CString, c_void};
use std::sync::Arc;
use std::time::Duration;

use cudarc::driver::sys::{
    CUevent_flags, CUfunction, CUgraphInstantiate_flags, CUstreamCaptureMode,
};
use cudarc::driver::{CudaContext, CudaGraph, CudaStream, result};
use gridlane::backend::Binary;
use gridlane::prelude::*;
use gridlane_cuda::SmTarget;

use crate::Result;
use crate::job::OutputLayout;
use crate::peer::{Argument, Peer};

/// The device's number, if it is an NVIDIA GPU.
pub fn ordinal(device: &AnyDevice) -> Option<usize> {
    device.info().id.strip_prefix("cuda:")?.parse().ok()
}

/// Opens a device by its name, or by `ptx` or `ptx:n` an NVIDIA GPU that does without NVRTC.
pub fn open(name: &str) -> Result<AnyDevice> {
    let (kind, ordinal) = name.split_once(':').unwrap_or((name, "0"));
    Ok(match kind {
        "nvrtc" => CudaDevice::with_nvrtc(ordinal.parse()?)?.to_any(),
        _ => open_device(name)?,
    })
}

/// Compiles a kernel's peers with NVRTC, for a target such as `sm_90`.
pub fn compile(source: &str, target: &str) -> Result<Binary> {
    let target = SmTarget::parse(target).ok_or("the device is not an NVIDIA GPU")?;
    let source = format!("{}\n#line 1\n{source}", include_str!("prelude.cu"));
    Ok(target.compile("peers", &source)?)
}

pub struct Cuda {
    pub stream: Arc<CudaStream>,
}

impl Cuda {
    pub fn new(ordinal: usize) -> Result<Self> {
        let stream = CudaContext::new(ordinal)?.new_stream()?;
        Ok(Self { stream })
    }

    /// Loads a peer from the code that [`compile`] gave.
    ///
    /// # Safety
    ///
    /// The peer takes its arguments, and stays within its arrays. They outlive the call.
    pub unsafe fn call(
        &self,
        binary: &Binary,
        peer: &Peer,
        output: OutputLayout,
    ) -> Result<Call<'_>> {
        let start = output.address.ok_or("the output is not on the GPU")?;
        let address_of = |element: usize| start + (element * output.element_size) as u64;
        // The GPU is little-endian, so a parameter of four bytes reads the low half of a word.
        let word = |argument: &Argument| match *argument {
            Argument::Output(element) => Ok(address_of(element)),
            Argument::DeviceArray(address) => Ok(address),
            Argument::HostArray(_) => Err("an input is not on the GPU"),
            Argument::Int(value) => Ok(value.into()),
            Argument::Float(value) => Ok(value.to_bits().into()),
            Argument::Double(value) => Ok(value.to_bits()),
            Argument::LaunchNumber => Ok(0),
        };
        let words = peer
            .arguments
            .iter()
            .map(word)
            .collect::<std::result::Result<_, _>>()?;
        self.stream.context().bind_to_thread()?;
        // SAFETY: NVRTC made the image, the context is current, and the module is never unloaded.
        let function = unsafe {
            let module = result::module::load_data(binary.code.as_ptr().cast())?;
            result::module::get_function(module, CString::new(peer.name)?)?
        };
        let is_number = |argument: &Argument| matches!(argument, Argument::LaunchNumber);
        Ok(Call {
            stream: &self.stream,
            function,
            grid: peer.grid().map(|count| count as u32).into(),
            block: peer.block.map(|extent| extent as u32).into(),
            words,
            pointers: Vec::new(),
            number_at: peer.arguments.iter().position(is_number),
            counter: peer
                .counter
                .map(|element| (address_of(element), output.element_size)),
        })
    }
}

/// A peer that is ready to launch.
pub struct Call<'a> {
    stream: &'a Arc<CudaStream>,
    function: CUfunction,
    grid: (u32, u32, u32),
    block: (u32, u32, u32),
    /// One for each argument.
    words: Vec<u64>,
    /// The addresses of the words, kept so that a launch allocates nothing.
    pointers: Vec<*mut c_void>,
    /// Which argument is the launch's number.
    number_at: Option<usize>,
    /// The address and the size of what is cleared before each launch.
    counter: Option<(u64, usize)>,
}

impl Call<'_> {
    /// One bare `cuLaunchKernel`.
    pub fn launch(&mut self, number: u32) -> Result<()> {
        if let Some(at) = self.number_at {
            self.words[at] = number.into();
        }
        self.pointers.clear();
        self.pointers.extend(
            self.words
                .iter_mut()
                .map(|word| std::ptr::from_mut(word).cast()),
        );
        let stream = self.stream.cu_stream();
        // SAFETY: `Cuda::call`'s caller vouched for the arguments.
        unsafe {
            if let Some((address, size)) = self.counter {
                result::memset_d8_async(address, 0, size, stream)?;
            }
            result::launch_kernel(
                self.function,
                self.grid,
                self.block,
                0,
                stream,
                &mut self.pointers,
            )?;
        }
        Ok(())
    }

    /// A native graph of this many launches.
    pub fn graph(&mut self, launches: u32) -> Result<CudaGraph> {
        let stream = self.stream;
        stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED)?;
        (1..=launches).try_for_each(|number| self.launch(number))?;
        let flags = CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
        Ok(stream.end_capture(flags)?.ok_or("the graph is empty")?)
    }

    pub fn finish(&self) -> Result<()> {
        Ok(self.stream.synchronize()?)
    }

    /// The device's time for a launch with each of these numbers.
    pub fn time(&mut self, mut numbers: impl Iterator<Item = u32>) -> Result<Duration> {
        let stream = self.stream;
        let now = || stream.record_event(Some(CUevent_flags::CU_EVENT_DEFAULT));
        let start = now()?;
        numbers.try_for_each(|number| self.launch(number))?;
        Ok(Duration::from_secs_f32(start.elapsed_ms(&now()?)? / 1e3))
    }
}
