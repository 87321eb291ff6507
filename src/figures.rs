//! Measures the figures that no driver tells.

use std::time::Duration;

use crate::lang::prelude::*;
use crate::{
    AnyDevice, Array, Device, DeviceKind, Event, Feature, Figure, Figures, Provenance, Result,
    kernel,
};

/// Long enough that neither the launch nor the timer counts.
const LONG_ENOUGH: Duration = Duration::from_millis(20);
const RUNS: usize = 5;
/// The independent sums of one item, which hide the latency of each other's steps.
const CHAINS: usize = 12;

/// A device's [figures](Device::figures), with its bandwidth and its vector peaks for `f32` and
/// `f64` measured if they are not known. That takes about a second, on a device that is idle.
pub fn measure_figures(device: &(impl Device + ?Sized)) -> Result<Figures> {
    let (device, mut figures) = (device.to_any(), device.figures());
    // Its speed says nothing of any hardware.
    if device.info().kind == DeviceKind::Interpreter {
        return Ok(figures);
    }
    let measured = |value| Figure::known(value, Provenance::Measured);
    if figures.bandwidth.is_none() {
        figures.bandwidth = measured(bandwidth(&device)?);
    }
    if figures.vector.f32.is_none() {
        figures.vector.f32 = measured(peak::<f32>(&device)?);
    }
    if figures.vector.f64.is_none() && device.info().supports(Feature::F64) {
        figures.vector.f64 = measured(peak::<f64>(&device)?);
    }
    Ok(figures)
}

/// It works in place, so a CPU reads no line that is not counted.
#[kernel(crate = crate)]
fn increment(x: &mut [f32]) {
    x[global_id()] += 1.0;
}

#[kernel(crate = crate)]
fn multiply_add<T: Float>(x: &mut [T], factor: T, rounds: u32) {
    let mut sums = [x[global_id()]; CHAINS];
    for chain in 0..CHAINS {
        sums[chain] += (chain as u32).cast_to::<T>();
    }
    for _ in 0..rounds {
        for chain in 0..CHAINS {
            sums[chain] = sums[chain].mul_add(factor, factor);
        }
    }
    for chain in 1..CHAINS {
        sums[0] += sums[chain];
    }
    x[global_id()] = sums[0];
}

fn bandwidth(device: &AnyDevice) -> Result<f64> {
    let (limits, hardware) = (&device.info().limits, &device.info().hardware);
    let beyond_caches = (4 * hardware.l3_bytes).clamp(512 << 20, 2 << 30);
    let bytes = beyond_caches
        .min(limits.array_bytes)
        .min(limits.memory_bytes / 4);
    let len = bytes as usize / size_of::<f32>();
    let mut x = Array::zeros(device, len)?;
    let time = best_time(device, RUNS, || increment(&mut x).launch(len))?;
    Ok(2.0 * bytes as f64 / time.as_secs_f64())
}

fn peak<T: Float>(device: &AnyDevice) -> Result<f64> {
    let is_gpu = matches!(
        device.info().kind,
        DeviceKind::DiscreteGpu | DeviceKind::IntegratedGpu
    );
    let len = if is_gpu { 1 << 21 } else { 1 << 14 };
    let mut x = Array::zeros(device, len)?;
    let mut time = |rounds: u32, runs| {
        best_time(device, runs, || {
            multiply_add(&mut x, T::from_f64(0.5), rounds).launch(len)
        })
    };
    let mut rounds = 64;
    while rounds < 1 << 15 && time(rounds, 1)? < LONG_ENOUGH {
        rounds *= 2;
    }
    let operations = (2 * CHAINS * len) as f64 * f64::from(rounds);
    Ok(operations / time(rounds, RUNS)?.as_secs_f64())
}

fn best_time(
    device: &AnyDevice,
    runs: usize,
    mut launch: impl FnMut() -> Result<()>,
) -> Result<Duration> {
    // The first launch compiles, and touches the pages.
    launch()?;
    (0..runs).try_fold(Duration::MAX, |best, _| {
        let start = Event::now(device)?;
        launch()?;
        let time = Event::now(device)?.elapsed_since(&start)?;
        Ok(best.min(time.max(Duration::from_nanos(1))))
    })
}
