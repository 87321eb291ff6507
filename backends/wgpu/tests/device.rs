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

/// A device of the test's own that has no optional feature, and the least limits that WebGPU allows
/// but for its storage bindings.
fn baseline(bindings: u32) -> Result<WgpuDevice, Box<dyn std::error::Error>> {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.flags = wgpu::InstanceFlags::empty();
    let instance = wgpu::Instance::new(descriptor);
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let mut descriptor = wgpu::DeviceDescriptor::default();
    descriptor
        .required_limits
        .max_storage_buffers_per_shader_stage = bindings;
    let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))?;
    Ok(WgpuDevice::from_native(&device, &queue)?)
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
    // These take the longest, and widening only copies their arithmetic.
    let is_left_out = |area: &str| ["floats", "integers", "large", "math", "tiles"].contains(&area);
    Suite::new()
        .retain(|case| !is_left_out(case.area()))
        .assert_passes(&always_widening(&found!(WgpuDevice::new(0))));
}

#[test]
fn random_kernels_agree_with_the_interpreter() {
    compare(found!(WgpuDevice::new(0)).to_any(), 0..20);
}

#[test]
fn a_device_with_no_64_bit_integers_and_no_subgroups_conforms() {
    let device = found!(baseline(8));
    assert_eq!(device.info().features, [Feature::F16, Feature::Bf16]);
    let is_narrow_arithmetic = |name: &str| name.starts_with("integers") && !name.contains("64");
    // With one lane, a thread holds a whole tile, which takes minutes to compile.
    Suite::new()
        .retain(|case| {
            !is_narrow_arithmetic(case.name()) && !["large", "tiles"].contains(&case.area())
        })
        .assert_passes(&device);
}

#[test]
fn random_kernels_agree_on_pairs_of_32_bits() {
    // They have more arrays than the 8 that every adapter can bind.
    compare(found!(baseline(16)).to_any(), 20..30);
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
    let device = found!(baseline(8));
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
    let device = found!(baseline(8));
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

#[test]
fn launches_of_one_batch_keep_their_own_arguments_and_arrays() {
    let device = found!(WgpuDevice::new(0));
    let mut arrays = [(); 2].map(|()| Array::zeros(&device, 1).unwrap());
    for step in 0..2000 {
        add(&mut arrays[step as usize % 2], step).launch(1).unwrap();
    }
    assert_eq!(arrays.map(|x| x.to_vec().unwrap()[0]), [999_000, 1_000_000]);
}

#[test]
fn transfers_of_many_chunks_move_their_own_bytes_and_no_others() {
    // More chunks than there are staging buffers, so that some are used again.
    const LEN: usize = (41 << 20) + 4;
    let device = found!(WgpuDevice::new(0));
    let pattern: Vec<u8> = (1..=251).collect();
    let mut host = pattern.repeat(LEN.div_ceil(251));
    host.truncate(LEN);
    let mut x = Array::from_slice(&device, &host).unwrap();
    for window in [1..LEN - 2, 6..(1 << 20) + 9] {
        let moved = host[..window.len()].to_vec();
        x.slice_mut(window.clone()).unwrap().write(&moved).unwrap();
        host[window.clone()].copy_from_slice(&moved);
        assert!(x.slice(window).unwrap().to_vec().unwrap() == moved);
        assert!(x.to_vec().unwrap() == host);
    }
    let lost = found!(baseline(8));
    let mut y = Array::from_slice(&lost, &host).unwrap();
    lost.native().destroy();
    assert!(matches!(y.write(&host), Err(Error::Driver(_))));
    assert!(matches!(y.to_vec(), Err(Error::Driver(_))));
}

fn buffer(device: &WgpuDevice, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
    device.native().create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size,
        usage: usage | wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST,
        mapped_at_creation: false,
    })
}

#[test]
fn a_programs_own_work_and_ours_take_turns_on_one_buffer() {
    let device = found!(baseline(8));
    let again = WgpuDevice::from_native(device.native(), device.native_queue()).unwrap();
    assert_eq!(again.to_any(), device.to_any());

    let theirs = buffer(&device, 16, wgpu::BufferUsages::STORAGE);
    device
        .native_queue()
        .write_buffer(&theirs, 4, &7u32.to_le_bytes());
    let mut x: Array<u32> = device.adopt(theirs.clone(), 3).unwrap();
    add(&mut x, 1).launch(3).unwrap();
    assert_eq!(device.buffer(&x).unwrap(), &theirs);

    let y = Array::<u32>::zeros(&device, 3).unwrap();
    let mut encoder = device.native().create_command_encoder(&Default::default());
    encoder.copy_buffer_to_buffer(&theirs, 0, device.buffer(&y).unwrap(), 0, 12);
    device.native_queue().submit([encoder.finish()]);
    assert_eq!(y.to_vec().unwrap(), [1, 8, 1]);
}

#[test]
fn a_buffer_that_does_not_fit_is_refused() {
    let (device, other) = (found!(baseline(8)), found!(WgpuDevice::new(0)));
    let storage = wgpu::BufferUsages::STORAGE;
    for (buffer, len, reason) in [
        (
            buffer(&device, 16, wgpu::BufferUsages::VERTEX),
            4,
            "STORAGE",
        ),
        (buffer(&device, 16, storage), 5, "needs 20"),
        (buffer(&device, 20, storage), 5, "multiple of 16"),
        (buffer(&device, 16, storage), usize::MAX, "it has 16 bytes"),
        (buffer(&other, 16, storage), 4, "Device"),
    ] {
        let error = device.adopt::<u32, 1>(buffer, len).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
    assert!(
        device
            .buffer(&Array::<u32>::zeros(&other, 1).unwrap())
            .is_err()
    );
    assert_eq!(
        Array::<u32>::zeros(&device, 1).unwrap().to_vec().unwrap(),
        [0]
    );
}
