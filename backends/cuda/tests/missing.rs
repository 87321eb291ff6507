//! A driver that is there but unusable gives a reason, and never a panic.
#![cfg(target_os = "linux")]

use std::process::Command;

use gridlane_conformance::require;
use gridlane_cuda::CudaDevice;

const EXPECTED: &str = "GRIDLANE_TEST_EXPECTED";

#[test]
fn a_driver_that_lacks_a_function_is_refused_by_name() {
    // The loader reads its path when a process starts, so the test runs itself again.
    if let Ok(expected) = std::env::var(EXPECTED) {
        let error = CudaDevice::new(0).unwrap_err().to_string();
        assert!(
            error.contains(&expected) && error.contains("Install"),
            "{error}"
        );
        assert_eq!(CudaDevice::count(), 0);
    } else if require("cc", Command::new("cc").arg("--version").output()).is_some() {
        let folder = tempfile::tempdir().unwrap();
        let source = folder.path().join("driver.c");
        std::fs::write(&source, "int cuInit(unsigned flags) { return 0; }").unwrap();
        let build = Command::new("cc")
            .args(["-shared", "-o"])
            .arg(folder.path().join("libcuda.so"))
            .arg(source)
            .status();
        assert!(build.unwrap().success());

        let mut again = Command::new(std::env::current_exe().unwrap());
        let output = again
            .env("LD_LIBRARY_PATH", folder.path())
            .env(EXPECTED, "cuMemAlloc_v2")
            .output()
            .unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        assert!(
            output.status.success() && printed.contains("1 passed"),
            "{printed}"
        );
    }
}
