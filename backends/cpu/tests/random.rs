//! Random kernels give the same bits from each code generator as from the interpreter.
//!
//! `GRIDLANE_SEEDS=0..50000` chooses other seeds.

use std::ops::Range;

use gridlane_check::CheckDevice;
use gridlane_conformance::{Double, random};
use gridlane_core::Device;
use gridlane_core::backend::Strategy;
use gridlane_cpu::CpuDevice;

fn compare(seeds: impl IntoIterator<Item = u64>) {
    let generators = CpuDevice::with_each_width()
        .into_iter()
        .chain(CpuDevice::with_cranelift());
    let devices: Vec<_> = generators.map(|device| device.to_any()).collect();
    let lanes = devices[0].info().subgroup_size;
    let reference = CheckDevice::playing("check:cpu", Strategy::Verbatim, |info| {
        info.subgroup_size = lanes
    });
    if let Err(difference) = random::compare(&devices, &reference.to_any(), seeds) {
        panic!("{difference}");
    }
}

fn chosen_seeds() -> Option<Range<u64>> {
    let text = std::env::var("GRIDLANE_SEEDS").ok()?;
    let (start, end) = text.split_once("..").expect("GRIDLANE_SEEDS is a range");
    Some(start.parse().unwrap()..end.parse().unwrap())
}

#[test]
fn random_kernels_agree_with_the_interpreter() {
    compare(chosen_seeds().unwrap_or(0..200));
}

#[test]
fn a_wrong_device_is_found_out_by_a_short_kernel() {
    let interpreter = CpuDevice::with_interpreter();
    let wrong = Double::new(&interpreter, "stuttering").running(2);
    let difference =
        random::compare(&[wrong.to_any()], &CheckDevice::new().to_any(), 0..50).unwrap_err();
    let report = difference.to_string();
    assert!(
        report.contains("has the bits") && report.lines().count() < 200,
        "{report}"
    );
}
