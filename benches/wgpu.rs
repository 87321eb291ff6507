//! Times the same kernels through CUDA and through wgpu, and checks that the two agree.
//!
//! ```text
//! cargo bench --features wgpu --bench wgpu
//! ```
//!
//! It takes `cuda:0` and `wgpu:0`, so it means something only if those are one GPU.

#[allow(dead_code, reason = "the other benchmark uses them all")]
#[path = "plain/kernels.rs"]
mod kernels;

use std::time::{Duration, Instant};

use gridlane::prelude::*;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The devices take turns this many times, so that a change of clock speed hits them alike.
const ROUNDS: usize = 9;
/// About how long each turn is. The wait at its end counts, so it is long beside that.
const TURN: Duration = Duration::from_millis(30);

fn main() -> Result<()> {
    let devices = &[open_device("cuda")?, open_device("wgpu")?];
    println!("{} and {}\n", devices[0], devices[1]);
    println!("| Kernel | Size | CUDA | wgpu | wgpu's share of the speed |\n|---|---|---|---|---|");
    for n in [1 << 28, (1 << 28) - 3] {
        race(devices, "triad", [n], |a: &mut Array<f32>, b, c| {
            kernels::triad(a, b, c, 3.0).launch(n)
        })?;
    }
    for n in [512, 509] {
        race(devices, "stencil", [n; 3], |out, u, _| {
            kernels::stencil(out, u).launch([n; 3])
        })?;
    }
    for n in [1 << 28, (1 << 28) - 3] {
        race(devices, "f16 scale", [n], |a, b, _| {
            kernels::scale(a, b, f16::from_f32(0.7)).launch(n)
        })?;
    }
    race(devices, "transpose", [8192; 2], |out, a, _| {
        kernels::transpose(out, a).launch([8192; 2])
    })?;
    race(
        devices,
        "matmul",
        [4096; 2],
        |c: &mut Array<f32, 2>, a, b| kernels::matmul(c, a, b).launch([4096; 2]),
    )?;
    race(devices, "triad", [1], |a: &mut Array<f32>, b, c| {
        kernels::triad(a, b, c, 3.0).launch(1)
    })?;
    devices.iter().try_for_each(transfers)
}

/// Prints the best rates of copies from and to the host's ordinary memory.
fn transfers(device: &AnyDevice) -> Result<()> {
    let mut host = vec![1u8; 256 << 20];
    let mut array = Array::from_slice(device, &host)?;
    let mut best = [Duration::MAX; 2];
    for _ in 0..3 {
        let start = Instant::now();
        array.write(&host)?;
        device.synchronize()?;
        let written = Instant::now();
        array.read_into(&mut host)?;
        best = [best[0].min(written - start), best[1].min(written.elapsed())];
    }
    let [up, down] = best.map(|time| host.len() as f64 / time.as_secs_f64() / 1e9);
    println!("{device}: {up:.1} GB/s from the host, {down:.1} GB/s to it");
    Ok(())
}

/// Prints the median time on each device of a launch that has an output and two inputs.
fn race<T: Float, const N: usize>(
    devices: &[AnyDevice; 2],
    name: &str,
    shape: [usize; N],
    launch: impl Fn(&mut Array<T, N>, &Array<T, N>, &Array<T, N>) -> gridlane::Result<()>,
) -> Result<()> {
    let mut arrays = Vec::new();
    for device in devices {
        let out = Array::zeros(device, shape)?;
        arrays.push((out, noise(device, shape, 1)?, noise(device, shape, 2)?));
    }
    let mut time = |device: usize, runs: u32| -> Result<Duration> {
        let ((out, a, b), start) = (&mut arrays[device], Instant::now());
        (0..runs).try_for_each(|_| launch(out, a, b))?;
        devices[device].synchronize()?;
        Ok(start.elapsed() / runs)
    };
    let mut runs = [0; 2];
    for (device, runs) in runs.iter_mut().enumerate() {
        time(device, 1)?;
        *runs = TURN.div_duration_f64(time(device, 4)?).ceil() as u32;
    }
    let mut times = [[Duration::ZERO; ROUNDS]; 2];
    for round in 0..ROUNDS {
        for (device, times) in times.iter_mut().enumerate() {
            times[round] = time(device, runs[device])?;
        }
    }

    let (expected, got) = (digest(&arrays[0].0)?, digest(&arrays[1].0)?);
    let is_near = |(a, b): (&f32, &f32)| (a - b).abs() <= 1e-3 + 1e-5 * a.abs();
    if !expected.iter().zip(&got).all(is_near) {
        return Err(format!("the devices disagree on {name}").into());
    }
    let [cuda, wgpu] = times.map(|mut times| *times.select_nth_unstable(ROUNDS / 2).1);
    let share = cuda.div_duration_f64(wgpu);
    println!("| {name} | {shape:?} | {cuda:.3?} | {wgpu:.3?} | {share:.2} |");
    Ok(())
}

/// Uneven numbers from 0 to 1.
fn noise<T: Float, const N: usize>(
    device: &AnyDevice,
    shape: [usize; N],
    seed: u32,
) -> Result<Array<T, N>> {
    #[kernel]
    fn fill<T: Float>(out: &mut [T], seed: u32) {
        let bits = (global_id() as u32 ^ seed).wrapping_mul(0x9E37_79B9);
        out[global_id()] = ((bits >> 22) as f32 * 2f32.powi(-10)).cast_to();
    }
    let mut array = Array::zeros(device, shape)?;
    fill(&mut array, seed).launch(shape)?;
    Ok(array)
}

/// Weighted sums of all the elements, which are quicker to fetch than they are.
fn digest<T: Float, const N: usize>(array: &Array<T, N>) -> Result<Vec<f32>> {
    #[kernel]
    fn sum<T: Float>(sums: &mut [f32], x: &[T]) {
        for i in (global_id()..x.len()).step_by(range_len()) {
            sums[global_id()] += x[i].cast_to::<f32>() * (1 + i % 7) as f32;
        }
    }
    let len = array.len().div_ceil(256);
    let mut sums = Array::zeros(&array.device(), len)?;
    sum(&mut sums, array).launch(len)?;
    Ok(sums.to_vec()?)
}
