//! The back end on the first adapter, which in CI is Mesa's lavapipe.

use gridlane_check::CheckDevice;
use gridlane_conformance::{Suite, always_widening, random, require};
use gridlane_core::backend::Strategy;
use gridlane_core::lang::prelude::*;
use gridlane_core::{AnyDevice, Array, Device, Error, Event, Feature};
use gridlane_macros::kernel;
use gridlane_wgpu::{WgpuDevice, wgpu};

// The macros look for `::gridlane`.
extern crate gridlane_core as gridlane;

/// The device, or else the test ends as skipped.
macro_rules! found {
    ($device:expr) => {
        match require("wgpu", $device) {
            Some(device) => device,
            None => return,
        }
    };
}

/// A device of the test's own that has no optional feature, and the least limits that WebGPU allows.
fn baseline() -> Result<(WgpuDevice, wgpu::Queue), Box<dyn std::error::Error>> {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.flags = wgpu::InstanceFlags::empty();
    let instance = wgpu::Instance::new(descriptor);
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    Ok((WgpuDevice::from_native(&device, &queue)?, queue))
}

fn compare(device: AnyDevice, seeds: std::ops::Range<u64>) {
    let lanes = device.info().subgroup_size;
    let id = format!("check, with {lanes} lanes");
    let reference =
        CheckDevice::playing(&id, Strategy::Verbatim, |info| info.subgroup_size = lanes);
    let devices = [always_widening(&device), device];
    random::compare(&devices, &reference.to_any(), seeds).unwrap_or_else(|why| panic!("{why}"));
}

mod conformance {
    use super::*;

    gridlane_conformance::tests!(found!(WgpuDevice::new(0)));
}

#[test]
fn widened_kernels_conform() {
    let is_arithmetic = |area: &str| ["floats", "integers", "math"].contains(&area);
    Suite::new()
        .retain(|case| !is_arithmetic(case.area()))
        .assert_passes(&always_widening(&found!(WgpuDevice::new(0))));
}

#[test]
fn random_kernels_agree_with_the_interpreter() {
    compare(found!(WgpuDevice::new(0)).to_any(), 0..20);
}

#[test]
fn a_device_with_no_64_bit_integers_and_no_subgroups_conforms() {
    let (device, _) = found!(baseline());
    assert_eq!(device.info().features, [Feature::F16, Feature::Bf16]);
    let is_narrow_arithmetic = |name: &str| name.starts_with("integers") && !name.contains("64");
    Suite::new()
        .retain(|case| !is_narrow_arithmetic(case.name()))
        .assert_passes(&device);
    compare(device.to_any(), 20..30);
}

#[kernel]
fn add(x: &mut [u32], step: u32) {
    x[global_id()] += step;
}

#[test]
fn an_adapter_that_is_not_there_is_an_error() {
    let error = WgpuDevice::new(WgpuDevice::count()).unwrap_err();
    assert!(matches!(error, Error::Unavailable { .. }), "{error}");
}

#[test]
fn more_arrays_than_there_are_bindings_are_refused() {
    #[kernel]
    #[allow(clippy::too_many_arguments, reason = "that is the test")]
    fn sum(
        out: &mut [u32],
        a: &[u32],
        b: &[u32],
        c: &[u32],
        d: &[u32],
        e: &[u32],
        f: &[u32],
        g: &[u32],
        h: &[u32],
    ) {
        out[0] = a[0] + b[0] + c[0] + d[0] + e[0] + f[0] + g[0] + h[0];
    }
    let (device, _) = found!(baseline());
    let [mut out, x] = [(); 2].map(|()| Array::zeros(&device, 1).unwrap());
    let error = sum(&mut out, &x, &x, &x, &x, &x, &x, &x, &x)
        .launch(1)
        .unwrap_err();
    assert!(
        matches!(
            error,
            Error::Limit {
                requested: 9,
                limit: 8,
                ..
            }
        ),
        "{error}"
    );
}

#[test]
fn a_lost_device_gives_errors() {
    let (device, _) = found!(baseline());
    let mut x = Array::zeros(&device, 100).unwrap();
    add(&mut x, 1).launch(100).unwrap();
    device.native().destroy();
    assert!(matches!(x.to_vec(), Err(Error::Driver(_))));
    let launched = add(&mut x, 1).launch(100);
    assert!(launched.and_then(|()| device.synchronize()).is_err());
    assert!(Event::now(&device).is_err());
}

#[test]
fn threads_share_the_batch() {
    let device = found!(WgpuDevice::new(0));
    std::thread::scope(|scope| {
        for thread in 0..8 {
            let device = &device;
            scope.spawn(move || {
                let mut x = Array::zeros(device, 100).unwrap();
                for round in 1..=10 {
                    (0..50).for_each(|_| add(&mut x, thread).launch(100).unwrap());
                    assert_eq!(x.to_vec().unwrap(), [50 * round * thread; 100]);
                }
            });
        }
    });
}
