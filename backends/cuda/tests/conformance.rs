//! The conformance suite on a real GPU, and through NVRTC alone where there is none.

use gridlane_check::CheckDevice;
use gridlane_conformance::{Suite, always_widening, require};
use gridlane_core::backend::{Dialect, Dispatch, Handle, Kernel, Strategy, Transfer};
use gridlane_core::{AnyDevice, Device, DeviceInfo, Result};
use gridlane_cuda::{CudaDevice, SmTarget};

/// Compiles each kernel to a cubin, and then interprets the IR that the source was printed from.
#[derive(Clone)]
struct Compiling {
    target: SmTarget,
    interpreter: CheckDevice,
}

impl Compiling {
    fn new(name: &str, saturation: u64) -> Option<Self> {
        let target = SmTarget::parse(name).unwrap();
        require(
            "nvrtc",
            target.compile("probe", "__global__ void probe() {}"),
        )?;
        let interpreter = CheckDevice::playing(name, Strategy::Gpu, |info| {
            info.saturation = saturation;
            info.limits.shared_bytes = target.info().limits.shared_bytes;
        });
        Some(Self {
            target,
            interpreter,
        })
    }
}

// SAFETY: the interpreter does all the work.
unsafe impl Device for Compiling {
    fn info(&self) -> &DeviceInfo {
        self.interpreter.info()
    }

    fn to_any(&self) -> AnyDevice {
        AnyDevice::new(self.clone())
    }

    fn allocate(&self, bytes: usize) -> Result<Option<Handle>> {
        self.interpreter.allocate(bytes)
    }

    unsafe fn transfer(&self, stream: &Handle, transfer: Transfer<'_>) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.interpreter.transfer(stream, transfer) }
    }

    fn compile(&self, kernel: &Kernel) -> Result<Handle> {
        let binary = self
            .target
            .compile(kernel.name(), &kernel.source(Dialect::Cuda)?.text)?;
        assert!(
            binary.code.starts_with(b"\x7fELF"),
            "{} is no cubin",
            kernel.name()
        );
        self.interpreter.compile(kernel)
    }

    unsafe fn launch(
        &self,
        stream: &Handle,
        program: &Handle,
        dispatch: &Dispatch<'_>,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.interpreter.launch(stream, program, dispatch) }
    }
}

mod compiles_for_hopper {
    gridlane_conformance::tests!(match super::Compiling::new("sm_90", u64::MAX) {
        Some(device) => device,
        None => return,
    });
}

#[test]
fn widened_kernels_compile_for_turing() {
    if let Some(device) = Compiling::new("sm_75", 0) {
        Suite::new().area("programs").assert_passes(&device);
    }
}

#[test]
fn what_nvrtc_rejects_is_an_error_with_its_log() {
    if let Some(device) = Compiling::new("sm_90", u64::MAX) {
        let error = device
            .target
            .compile("broken", "__global__ void k() { no_such_name(); }")
            .unwrap_err()
            .to_string();
        assert!(
            error.contains("`broken`") && error.contains("no_such_name"),
            "{error}"
        );
    }
}

#[test]
fn on_a_gpu() {
    if let Some(device) = require("cuda", CudaDevice::new(0)) {
        Suite::new().assert_passes(&device);
        Suite::new().assert_passes(&always_widening(&device));
    }
}
