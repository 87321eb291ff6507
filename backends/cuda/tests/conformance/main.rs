//! The conformance suite on a real GPU, and through NVRTC alone where there is none.

mod ptx;
mod ptxas;
mod workarounds;

use gridlane_check::CheckDevice;
use gridlane_conformance::{Double, Suite, always_widening, require};
use gridlane_core::backend::{Dialect, Strategy};
use gridlane_cuda::{CudaDevice, SmTarget};

/// The architecture, if NVRTC is here to compile for it.
fn target(name: &str) -> Option<SmTarget> {
    let target = SmTarget::parse(name).unwrap();
    let probe = target.compile("probe", "__global__ void probe() {}");
    require("nvrtc", probe).map(|_| target)
}

/// Compiles each kernel to a cubin, and then interprets the IR that the source was printed from.
fn compiling(name: &str, saturation: u64) -> Option<Double> {
    let target = target(name)?;
    let interpreter = CheckDevice::playing(name, Strategy::Gpu, |info| {
        info.saturation = saturation;
        info.explores_schedules = saturation == 0;
        info.matrix_unit = target.info().matrix_unit;
        info.has_copy_engine = target.info().has_copy_engine;
        info.has_vector_updates = target.info().has_vector_updates;
        info.limits.shared_bytes = target.info().limits.shared_bytes;
    });
    Some(
        Double::new(&interpreter, "compiling").watching(move |kernel| {
            let binary = target.compile(kernel.name(), &kernel.source(Dialect::Cuda)?.text)?;
            assert!(
                binary.code.starts_with(b"\x7fELF"),
                "{} is no cubin",
                kernel.name()
            );
            Ok(())
        }),
    )
}

mod compiles_for_hopper {
    gridlane_conformance::tests!(match super::compiling("sm_90", u64::MAX) {
        Some(device) => device,
        None => return,
    });
}

#[test]
fn widened_kernels_compile_for_turing() {
    if let Some(device) = compiling("sm_75", 0) {
        Suite::new().area("programs").assert_passes(&device);
    }
}

#[test]
fn what_nvrtc_rejects_is_an_error_with_its_log() {
    if let Some(target) = target("sm_90") {
        let error = target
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
fn on_a_gpu_with_nvrtc() {
    if let Some(device) = require("cuda", CudaDevice::with_nvrtc(0)) {
        Suite::new().assert_passes(&device);
        Suite::new().assert_passes(&always_widening(&device));
    }
}

#[test]
fn on_a_gpu() {
    if let Some(device) = require("cuda", CudaDevice::new(0)) {
        Suite::new().assert_passes(&device);
        Suite::new().assert_passes(&always_widening(&device));
    }
}
