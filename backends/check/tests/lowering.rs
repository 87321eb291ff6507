//! The compiler's passes, tested by interpreting what they give.

use gridlane_check::CheckDevice;
use gridlane_conformance::Suite;
use gridlane_conformance::random::compare;
use gridlane_core::backend::Strategy;
use gridlane_core::{AnyDevice, Device};

/// A GPU with a tiny grid, so that launches are split, and that widens from this many items on.
fn gpu(subgroup_size: usize, saturation: u64) -> AnyDevice {
    let id = format!("gpu of {subgroup_size} lanes from {saturation}");
    let device = CheckDevice::playing(&id, Strategy::Gpu, |info| {
        info.subgroup_size = subgroup_size;
        info.saturation = saturation;
        info.limits.grid = [3, 2, 2];
    });
    device.to_any()
}

/// The areas left out are arithmetic, which widening only copies.
#[test]
fn widened_kernels_conform() {
    let is_arithmetic = |area: &str| ["floats", "integers", "math"].contains(&area);
    Suite::new()
        .retain(|case| !is_arithmetic(case.area()))
        .assert_passes(&gpu(32, 0));
}

#[test]
fn random_kernels_keep_their_meaning_on_32_lanes() {
    let devices = [gpu(32, 0), gpu(32, u64::MAX)];
    compare(&devices, &CheckDevice::new().to_any(), 0..20).unwrap_or_else(|why| panic!("{why}"));
}

#[test]
fn random_kernels_keep_their_meaning_on_64_lanes() {
    let reference = CheckDevice::with_subgroup_size(64).unwrap().to_any();
    compare(&[gpu(64, 0)], &reference, 1000..1020).unwrap_or_else(|why| panic!("{why}"));
}
