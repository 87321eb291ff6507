//! The CPU back end of gridlane: each kernel becomes vector code, with a work-item in each lane.
//!
//! ```text
//! IR -> prepare -> vectorise -> low-level IR -> x86 or Cranelift -> launch
//! ```

mod abi;
#[cfg(cranelift)]
mod cranelift;
mod generator;
mod launch;
mod lir;
mod placement;
mod prepare;
mod processor;
mod program;
mod schedule;
mod scratch;
mod tables;
mod team;
mod trial;
mod vectorise;
mod version;
mod versions;
mod work;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::fmt;
use std::sync::LazyLock;
use std::sync::atomic::Ordering;
use std::thread::ThreadId;

use gridlane_core::backend::{self, Dispatch, Handle, Kernel, Transfer, host};
use gridlane_core::lang::DeviceType;
use gridlane_core::{
    AnyDevice, Borrowed, BorrowedMut, Device, DeviceInfo, DeviceKind, Result, Shape,
};
use gridlane_ir::analysis::spin::has_spin_wait;

use self::generator::Generator;
use self::program::{Forced, Program};
use self::schedule::Alternative;

/// The host's processor.
///
/// A launch has finished when it returns. A small one runs on the calling thread, and a large one
/// on the current rayon pool: the one that the caller is in, or else the global one.
#[derive(Clone)]
pub struct CpuDevice {
    inner: &'static Inner,
    /// The thread that opened it, unless that was running a rayon job.
    opener: Option<ThreadId>,
}

struct Inner {
    info: DeviceInfo,
    /// With none, kernels are interpreted.
    generator: Option<Generator>,
    forced: Option<Forced>,
}

impl Inner {
    fn new(id: &str, generator: Option<Generator>) -> Self {
        let mut info = DeviceInfo::new(id, processor::name(), DeviceKind::Cpu);
        info.target = generator
            .map_or("interpreter", |generator| generator.name)
            .to_owned();
        info.subgroup_size = prepare::SUBGROUP_SIZE;
        info.has_subgroup_barrier = true;
        // The most that any GPU has, so that whatever runs elsewhere runs here.
        info.limits.shared_bytes = 256 << 10;
        info.limits.memory_bytes = host::memory_bytes().unwrap_or(info.limits.memory_bytes);
        let widest = generator.map(|it| it.widest());
        info.hardware = processor::hardware();
        info.hardware.vector_bytes = widest.map_or(0, |target| target.vector_bytes as u32);
        Self {
            info,
            generator,
            forced: None,
        }
    }
}

impl CpuDevice {
    /// The device `cpu`.
    pub fn new() -> Self {
        static DEVICE: LazyLock<Inner> = LazyLock::new(|| Inner::new("cpu", Generator::best()));
        Self::open(&DEVICE)
    }

    fn open(inner: &'static Inner) -> Self {
        let is_job = rayon::current_thread_index().is_some();
        let opener = (!is_job).then(|| std::thread::current().id());
        Self { inner, opener }
    }

    /// Lets kernels read a slice where it is, as a row-major array of this shape.
    pub fn borrow_slice<'a, T: DeviceType, const N: usize>(
        &self,
        shape: impl Shape<N>,
        data: &'a [T],
    ) -> Result<Borrowed<'a, T, N>> {
        // SAFETY: this device's buffers are the host's, and its work has run when a call returns.
        unsafe { Borrowed::new(&self.to_any(), shape.extents(), data) }
    }

    /// Lets kernels write a slice where it is, as a row-major array of this shape. The slice does
    /// not carry faults, so call `synchronize` before you trust it.
    ///
    /// That holds on the thread that opened this device. On any other, and in a rayon job, a launch
    /// or a copy that writes the slice returns the fault itself.
    pub fn borrow_slice_mut<'a, T: DeviceType, const N: usize>(
        &self,
        shape: impl Shape<N>,
        data: &'a mut [T],
    ) -> Result<BorrowedMut<'a, T, N>> {
        // SAFETY: as in `borrow_slice`.
        unsafe { BorrowedMut::new(&self.to_any(), shape.extents(), data, self.opener) }
    }

    /// A device that compiles with Cranelift even where there is something better, to test it.
    #[doc(hidden)]
    pub fn with_cranelift() -> Option<Self> {
        static DEVICE: LazyLock<Inner> =
            LazyLock::new(|| Inner::new("cpu:cranelift", Generator::cranelift()));
        DEVICE.generator.map(|_| Self::open(&DEVICE))
    }

    /// For each width of vector that the direct emitter has here, a device that uses no other.
    #[doc(hidden)]
    pub fn with_each_width() -> Vec<Self> {
        static DEVICES: LazyLock<Vec<Inner>> = LazyLock::new(|| {
            let device = |it: Generator| Inner::new(&format!("cpu:{}", it.name), Some(it));
            Generator::direct().into_iter().map(device).collect()
        });
        DEVICES.iter().map(Self::open).collect()
    }

    /// For each code generator and each alternative to the cost model's schedule, a device that gives
    /// that to every kernel which allows it.
    #[doc(hidden)]
    pub fn with_each_alternative() -> Vec<Self> {
        static DEVICES: LazyLock<Vec<Inner>> = LazyLock::new(|| {
            let mut generators = Generator::direct();
            generators.pop();
            generators.extend(Generator::best().filter(|it| it.name != "cranelift"));
            generators.extend(Generator::cranelift());
            let device = |generator: Generator, alternative| Inner {
                forced: Some(Forced {
                    alternative,
                    uses: 0.into(),
                }),
                ..Inner::new(
                    &format!("cpu:{}:{alternative:?}", generator.name),
                    Some(generator),
                )
            };
            let of_generator = |generator| Alternative::ALL.map(|it| device(generator, it));
            generators.into_iter().flat_map(of_generator).collect()
        });
        DEVICES.iter().map(Self::open).collect()
    }

    /// How many kernels such a device has given its alternative.
    #[doc(hidden)]
    pub fn uses_of_alternative(&self) -> usize {
        let forced = self.inner.forced.as_ref();
        forced.map_or(0, |it| it.uses.load(Ordering::Relaxed))
    }

    /// The device that a processor with no code generator gets, to test it.
    #[doc(hidden)]
    pub fn with_interpreter() -> Self {
        static DEVICE: LazyLock<Inner> = LazyLock::new(|| Inner::new("cpu:interpreter", None));
        Self::open(&DEVICE)
    }
}

impl Default for CpuDevice {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for CpuDevice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("CpuDevice")
            .field(&self.inner.info.id)
            .finish()
    }
}

// SAFETY: memory is the host's helpers', and a launch runs just its kernel, before returning.
unsafe impl Device for CpuDevice {
    fn info(&self) -> &DeviceInfo {
        &self.inner.info
    }

    fn to_any(&self) -> AnyDevice {
        AnyDevice::new(self.clone())
    }

    fn allocate(&self, bytes: usize) -> Result<Option<Handle>> {
        Ok(host::allocate(bytes))
    }

    unsafe fn transfer(&self, _stream: &Handle, transfer: Transfer<'_>) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { host::transfer(transfer) }
    }

    fn compile(&self, kernel: &Kernel) -> Result<Handle> {
        static WARNING: std::sync::Once = std::sync::Once::new();
        let Some(generator) = self.inner.generator else {
            WARNING.call_once(|| {
                backend::warn(
                    &"no code generator serves this processor, or the system forbids generated code, \
                      so kernels are interpreted, which is very slow; on x86-64 without AVX2, enable the feature `cranelift`",
                );
            });
            return Ok(Handle::new(None::<Program>));
        };
        // A lane that spins would hold up the lane that it waits for. The interpreter can tell.
        let compile = || Program::new(generator, self.inner.forced.as_ref(), kernel);
        let program = (!has_spin_wait(kernel.ir())).then(compile).transpose()?;
        Ok(Handle::new(program))
    }

    unsafe fn launch(
        &self,
        _stream: &Handle,
        program: &Handle,
        dispatch: &Dispatch<'_>,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            match program.get::<Option<Program>>()? {
                Some(program) => program.run(dispatch),
                None => dispatch.kernel().interpret(dispatch),
            }
        }
    }
}
