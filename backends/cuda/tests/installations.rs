//! Which installations of the driver and of NVRTC open, and what is said of the others.
//!
//! The loader reads its path when a process starts, so each test runs itself again.
#![cfg(target_os = "linux")]

use std::path::Path;
use std::process::Command;

use gridlane_check::CheckDevice;
use gridlane_conformance::require;
use gridlane_core::backend::Dialect;
use gridlane_core::lang::prelude::*;
use gridlane_core::{Array, Device};
use gridlane_cuda::{CudaDevice, SmTarget};
use tempfile::TempDir;

const IS_CHILD: &str = "GRIDLANE_TEST_CHILD";

/// A driver that describes one GPU, and whose compiler refuses any PTX, quoting its start and its end.
const DRIVER: &str = r#"
#include <stdio.h>
#include <string.h>
enum { ERROR_LOG = 5, ERROR_LOG_SIZE = 6, INVALID_PTX = 218 };
int cuModuleLoadDataEx(void** module, const char* ptx, unsigned count, int* options, void** values) {
    if (count >= 2 && options[0] == ERROR_LOG && options[1] == ERROR_LOG_SIZE)
        snprintf(values[0], (size_t)values[1], "no %.26s ... %s", ptx, ptx + strlen(ptx) - 7);
    return INVALID_PTX;
}
int cuLibraryGetModule() { return INVALID_PTX; }
int cuDriverGetVersion(int* version) { *version = VERSION; return 0; }
int cuDeviceGetCount(int* count) { *count = 1; return 0; }
int cuDeviceGetAttribute(int* value, int attribute, int device) {
    *value = attribute == 75 ? SM / 10 : attribute == 76 ? SM % 10 : 1;
    return 0;
}
"#;
const DRIVERS_OTHER_FUNCTIONS: &str = "cuInit cuGetErrorString cuDeviceGet cuDeviceGetName \
    cuDeviceTotalMem_v2 cuDevicePrimaryCtxRetain cuCtxSetCurrent cuCtxEnablePeerAccess \
    cuMemcpyPeerAsync cuFuncSetAttribute cuMemAlloc_v2 cuMemFree_v2 cuMemcpyHtoDAsync_v2 \
    cuMemcpyDtoHAsync_v2 cuMemcpyAsync cuMemsetD8Async cuModuleLoadData cuModuleUnload \
    cuModuleGetFunction cuLaunchKernel cuStreamCreateWithPriority cuStreamDestroy_v2 \
    cuStreamSynchronize cuStreamWaitEvent cuEventCreate cuEventDestroy_v2 cuEventRecord \
    cuEventSynchronize cuEventElapsedTime cuMemHostAlloc cuMemFreeHost cuMemAllocManaged \
    cuStreamBeginCapture_v2 cuStreamEndCapture cuStreamIsCapturing \
    cuThreadExchangeStreamCaptureMode cuGraphDestroy cuGraphInstantiateWithFlags \
    cuGraphExecDestroy cuGraphLaunch cuLibraryLoadData cuLibraryUnload cuLinkCreate_v2 \
    cuLinkAddData_v2 cuLinkComplete cuLinkDestroy cuTensorMapEncodeTiled";

/// An NVRTC that tells its version and its oldest architecture.
const NVRTC: &str = r#"
int nvrtcVersion(int* major, int* minor) { *major = MAJOR; *minor = 8; return 0; }
int nvrtcGetNumSupportedArchs(int* count) { *count = 1; return 0; }
int nvrtcGetSupportedArchs(int* all) { *all = MAJOR < 13 ? 50 : 75; return 0; }
"#;
const NVRTCS_OTHER_FUNCTIONS: &str = "nvrtcCreateProgram nvrtcDestroyProgram nvrtcCompileProgram \
    nvrtcGetProgramLogSize nvrtcGetProgramLog nvrtcGetCUBINSize nvrtcGetCUBIN nvrtcGetPTXSize \
    nvrtcGetPTX";

/// What is said when the device is given a kernel. Neither of the doubles above can compile one.
fn first_compile(device: &CudaDevice) -> Option<String> {
    #[gridlane_macros::kernel(crate = gridlane_core)]
    fn clear(x: &mut [u32]) {
        x[global_id()] = 0;
    }
    let mut x = Array::zeros(&CheckDevice::new(), 64).unwrap();
    let like = SmTarget::parse(&device.info().target).unwrap().info();
    let kernel = clear(&mut x).build_for(&[64], &like).unwrap();
    device.compile(&kernel).err().map(|why| why.to_string())
}

/// A folder of libraries, which is all that a child process finds.
struct Machine(TempDir);

impl Machine {
    /// In the child this opens the GPU and prints the outcome, and there is no machine.
    fn new() -> Option<Self> {
        if std::env::var_os(IS_CHILD).is_some() {
            match CudaDevice::new(0) {
                Ok(device) => println!(
                    "outcome: with {}. {:?}",
                    device.compiler(),
                    first_compile(&device)
                ),
                Err(why) => println!("outcome: Err: {why}"),
            }
            return None;
        }
        require("cc", Command::new("cc").arg("--version").output())?;
        Some(Self(tempfile::tempdir().unwrap()))
    }

    fn install(&self, name: &str, source: &str, others: &str) {
        let define = |function| format!("int {function}() {{ return 0; }}\n");
        let others: String = others.split_whitespace().map(define).collect();
        let path = self.0.path().join("library.c");
        std::fs::write(&path, source.to_owned() + &others).unwrap();
        let mut cc = Command::new("cc");
        cc.args(["-shared", "-fPIC", "-o"]);
        let status = cc.arg(self.0.path().join(name)).arg(path).status();
        assert!(status.unwrap().success());
    }

    fn install_driver(&self, version: u32, sm: u32) {
        let source = format!("#define VERSION {version}\n#define SM {sm}\n{DRIVER}");
        self.install("libcuda.so.1", &source, DRIVERS_OTHER_FUNCTIONS);
    }

    fn install_nvrtc(&self, name: &str, major: u32) {
        let source = format!("#define MAJOR {major}\n{NVRTC}");
        self.install(name, &source, NVRTCS_OTHER_FUNCTIONS);
    }

    #[track_caller]
    fn assert_outcome_has(&self, parts: &[&str]) {
        self.assert_outcome_with(self.0.path(), parts);
    }

    /// As that, with this in `GRIDLANE_NVRTC`.
    #[track_caller]
    fn assert_outcome_with(&self, nvrtc: &Path, parts: &[&str]) {
        let printed = run_again(self.0.path(), nvrtc);
        let outcome = printed.split_once("outcome: ").unwrap().1;
        assert!(parts.iter().all(|part| outcome.contains(part)), "{outcome}");
    }
}

/// Runs the calling test in a child that has these libraries, and gives what it printed.
fn run_again(libraries: &Path, nvrtc: &Path) -> String {
    let test = std::thread::current();
    let output = Command::new(std::env::current_exe().unwrap())
        .args([test.name().unwrap(), "--exact", "--nocapture"])
        .env(IS_CHILD, "1")
        .env("LD_LIBRARY_PATH", libraries)
        .env("GRIDLANE_NVRTC", nvrtc)
        .output()
        .unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(printed.contains("ok. 1 passed"), "{printed}");
    printed
}

#[test]
fn a_driver_that_lacks_a_function_is_refused_by_name() {
    if let Some(machine) = Machine::new() {
        machine.install("libcuda.so.1", "", "cuInit");
        machine.assert_outcome_has(&["Err", "cuMemAlloc_v2", "Install"]);
    }
}

#[test]
fn an_nvrtc_that_is_too_old_or_too_new_is_passed_over() {
    if let Some(machine) = Machine::new() {
        machine.install_driver(12_040, 90);
        machine.install_nvrtc("libnvrtc.so", 11);
        machine.install_nvrtc("libnvrtc.so.13", 13);
        machine.assert_outcome_has(&[
            "with the driver alone",
            "NVRTC 11.8 is too old",
            "NVRTC 13.8 is newer than the driver",
            "pip install nvidia-cuda-nvrtc-cu12",
        ]);
        // It is tried last, under this name.
        machine.install_nvrtc("libnvrtc.so", 12);
        machine.assert_outcome_has(&["with NVRTC 12.8"]);
    }
}

#[test]
fn a_new_driver_takes_either_nvrtc_unless_its_gpu_is_old() {
    if let Some(machine) = Machine::new() {
        machine.install_driver(13_000, 90);
        machine.assert_outcome_has(&["is not at", "`pip install nvidia-cuda-nvrtc`"]);
        machine.install_nvrtc("libnvrtc.so.13", 13);
        machine.assert_outcome_has(&["with NVRTC 13.8"]);
        machine.install_driver(13_000, 70);
        machine.assert_outcome_has(&["no longer compiles for sm_70", "nvidia-cuda-nvrtc-cu12"]);
        machine.install_nvrtc("libnvrtc.so.12", 12);
        machine.assert_outcome_has(&["with NVRTC 12.8"]);
    }
}

#[test]
fn the_driver_alone_gets_ptx_and_its_log_is_in_the_error() {
    if let Some(machine) = Machine::new() {
        let log = r"no .version 7.8\n.target sm_90 ... ret;\n}";
        // This GPU is newer than any that we know.
        machine.install_driver(13_000, 150);
        machine.assert_outcome_has(&[
            "with the driver alone",
            "is not at",
            "`clear`",
            log,
            "error 218",
        ]);
        machine.install_nvrtc("libnvrtc.so.13", 13);
        machine.assert_outcome_has(&["with NVRTC 13.8"]);
        machine.assert_outcome_with("off".as_ref(), &["GRIDLANE_NVRTC is `off`", log]);
    }
}

#[test]
fn nvrtc_12_compiles_a_sum_of_doubles_for_maxwell() {
    #[gridlane_macros::kernel(crate = gridlane_core)]
    fn add(doubles: &[Atomic<f64>], singles: &[Atomic<f32>]) {
        doubles[global_id() % 2].fetch_add(1.0);
        singles[global_id() % 2].fetch_add(1.0);
    }

    if std::env::var_os(IS_CHILD).is_some() {
        let (host, target) = (CheckDevice::new(), SmTarget::parse("sm_52").unwrap());
        let mut doubles = Array::zeros(&host, 2).unwrap();
        let mut singles = Array::zeros(&host, 2).unwrap();
        let kernel = add(&mut doubles, &mut singles).build_for(&[64], &target.info());
        let source = kernel.unwrap().source(Dialect::Cuda).unwrap().text;
        assert!(source.contains("gl_atomic_add((f64*)"), "{source}");
        target.compile("add", &source).unwrap();
    } else if let Some(folder) = require("nvrtc12", std::env::var("GRIDLANE_TEST_NVRTC_12")) {
        run_again(folder.as_ref(), folder.as_ref());
    }
}
