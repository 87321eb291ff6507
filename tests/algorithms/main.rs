//! Compares the algorithms with the host, on every device, at sizes around each tile's boundary.

mod attention;
mod batches;
mod compiles;
mod fft;
#[cfg(all(feature = "cuda", feature = "rocm"))]
mod machine_code;
mod matmul;
mod model;
mod random;
mod reduce;
mod scan;
mod select;
mod small_gpus;
mod sort;

use std::fmt::Debug;

use bytemuck::{Pod, Zeroable};
use gridlane::backend::{MatrixUnit, Strategy};
use gridlane::prelude::*;
use gridlane::{DeviceKind, Error, Result};

/// Runs a test on the machine's devices and on the race checker. `GRIDLANE_DEVICE` picks just one,
/// which may be a GPU that is played in software: those take minutes to compile all this.
fn on_each_device(test: impl Fn(&AnyDevice) -> Result<()>) {
    let mut all = vec![default_device().unwrap()];
    if std::env::var_os("GRIDLANE_DEVICE").is_none() {
        all = devices();
        all.retain(|device| {
            !is_interpreted(device) && device.info().kind != DeviceKind::SoftwareGpu
        });
        all.push(CheckDevice::new().to_any());
    }
    for device in all {
        println!("on {device}");
        test(&device).and_then(|()| device.synchronize()).unwrap();
    }
}

#[cfg(feature = "wgpu")]
#[test]
fn wgpu_runs_each_kind_even_in_software() -> Result<()> {
    use gridlane::algorithms::{sort, sum};

    let Some(device) = gridlane_conformance::require("wgpu", open_device("wgpu")) else {
        return Ok(());
    };
    let mut x = integers::<i16>(4097, 1, 7);
    let mut array = Array::from_slice(&device, &x)?;
    assert_eq!(sum(array.slice(..511)?)?, x[..511].iter().sum::<i16>());
    // A sort also scans.
    sort(&mut array)?;
    x.sort();
    assert_elements(&array.to_vec()?, &x);
    matmul::check::<f32>(&device, [7, 33, 18], [false; 2], None)
}

/// The race checker, running kernels as they are lowered for a GPU with this matrix unit.
fn lowered_for(unit: MatrixUnit) -> AnyDevice {
    let device = CheckDevice::playing(&format!("{unit:?}"), Strategy::Gpu, |info| {
        info.subgroup_size = unit.lanes() as usize;
        info.matrix_unit = Some(unit);
        info.has_copy_engine = unit == MatrixUnit::Hopper;
        // So that a small sort has several tiles to a workgroup.
        info.saturation = 0;
        info.explores_schedules = true;
    });
    device.to_any()
}

/// The race checker as it is, with subgroups of this size and no matrix unit.
fn checker(lanes: usize) -> AnyDevice {
    CheckDevice::with_subgroup_size(lanes).unwrap().to_any()
}

fn is_interpreted(device: &AnyDevice) -> bool {
    device.info().kind == DeviceKind::Interpreter
}

/// The lengths from none to a few, and those on either side of each boundary. An interpreter is
/// spared those above `most_interpreted`.
fn lengths(device: &AnyDevice, boundaries: &[usize], most_interpreted: usize) -> Vec<usize> {
    let around = boundaries.iter().flat_map(|&at| [at - 1, at, at + 1]);
    let all = [0, 1, 2, 5].into_iter().chain(around);
    all.filter(|&len| len <= most_interpreted || !is_interpreted(device))
        .collect()
}

/// Well-mixed bits, the same on every run.
fn noise(len: usize, seed: u64) -> impl Iterator<Item = u64> {
    (1..=len as u64).map(move |step| {
        let mut bits = (seed << 40 ^ step).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        for multiplier in [0xBF58_476D_1CE4_E5B9, 0x94D0_49BB_1331_11EB] {
            bits = (bits ^ bits >> 29).wrapping_mul(multiplier);
        }
        bits ^ bits >> 31
    })
}

/// Integers from `-most` to `most`.
fn integers<T: Number>(len: usize, seed: u64, most: i64) -> Vec<T> {
    let integer = |bits: u64| ((bits >> 1) as i64 % (2 * most + 1) - most).cast_to();
    noise(len, seed).map(integer).collect()
}

/// Names the first element that differs.
#[track_caller]
fn assert_elements<T: PartialEq + Debug>(got: &[T], want: &[T]) {
    assert_eq!(got.len(), want.len());
    if let Some(at) = got.iter().zip(want).position(|(got, want)| got != want) {
        panic!(
            "element {at} of {} is {:?}, not {:?}",
            got.len(),
            got[at],
            want[at]
        );
    }
}

#[track_caller]
fn assert_refused<T: Debug>(outcome: Result<T>, parts: &[&str]) {
    let error = outcome.unwrap_err();
    assert!(
        matches!(error, Error::InvalidArgument(_) | Error::Limit { .. }),
        "{error}"
    );
    assert!(
        parts.iter().all(|part| error.to_string().contains(part)),
        "{error}"
    );
}

/// `x * scale + shift`. Composing these is associative, but does not commute.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, DeviceType)]
#[repr(C)]
struct Affine {
    scale: u32,
    shift: u32,
}

#[device]
impl Affine {
    fn then(self, next: Self) -> Self {
        Self {
            scale: self.scale.wrapping_mul(next.scale),
            shift: self.shift.wrapping_mul(next.scale).wrapping_add(next.shift),
        }
    }
}

fn compose() -> Op<(Affine, Affine), Affine> {
    op!(|first: Affine, next| first.then(next))
}

/// The scales are odd, so no product forgets an earlier factor.
fn affines(len: usize, seed: u64) -> Vec<Affine> {
    let affine = |bits: u64| Affine {
        scale: bits as u32 | 1,
        shift: (bits >> 32) as u32,
    };
    noise(len, seed).map(affine).collect()
}
