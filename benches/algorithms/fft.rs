//! Batches of complex transforms in place, beside cuFFT or rustfft.

use std::sync::Arc;

use gridlane::algorithms::{self, random};
use gridlane::prelude::*;
use rayon::prelude::*;
use rustfft::num_complex::Complex;
use rustfft::{Fft, FftNum, FftPlanner};

use crate::Result;
use crate::cufft::CuFft;
use crate::jobs::{Bench, agree, print_mean};
use crate::race::{OnHost, Peer, on_device};

const SINGLE: &[&[usize]] = &[
    &[256],
    &[1024],
    &[4096],
    &[65536],
    &[1000],
    &[1009],
    &[256, 256],
    &[1024, 1024],
    &[360, 360],
    &[64, 64, 64],
    &[128, 128, 128],
];
const DOUBLE: &[&[usize]] = &[&[1024], &[256, 256], &[128, 128, 128]];

/// The strided lines that the host's peer copies out together, so that it uses whole cache lines.
const STRIP: usize = 16;

pub fn all(bench: &Bench, name: &str) -> Result<()> {
    let single = SINGLE.iter().map(|lens| one::<f32>(bench, name, lens));
    let double = DOUBLE.iter().map(|lens| one::<f64>(bench, name, lens));
    let ratios = single.chain(double).collect::<Result<Vec<_>>>()?;
    print_mean(name, &ratios);
    Ok(())
}

fn one<T: Float + FftNum>(bench: &Bench, name: &str, lens: &[usize]) -> Result<f64> {
    let (device, each) = (&bench.device, lens.iter().product::<usize>());
    let mut shape = [bench.size(1 << 22, 1 << 26) / each, 1, 1, 1];
    shape[4 - lens.len()..].copy_from_slice(lens);
    let mut parts = Array::<T>::zeros(device, 2 * shape[0] * each)?;
    random::fill_normal(&mut parts, 1)?;
    let (x, data) = (
        parts.view().cast::<[T; 2]>()?.reshape(shape)?.to_array()?,
        parts.to_vec()?,
    );

    let plans: Vec<_> = lens
        .iter()
        .map(|&len| FftPlanner::new().plan_fft_forward(len))
        .collect();
    let (reset, run) = (
        |out: &mut [T]| out.copy_from_slice(&data),
        |out: &mut [T]| on_the_host(&plans, out),
    );
    let mut peer: Box<dyn Peer<T>> = match bench.is_nvidia() {
        true => Box::new(CuFft::new(&parts, lens)?),
        false => Box::new(OnHost {
            out: data.clone(),
            reset: &reset,
            run: &run,
        }),
    };
    let mut z = x.try_clone()?;
    let mut once = || {
        z.copy_from(&x)?;
        on_device(device, 1, || algorithms::fft(&mut z, 4 - lens.len()..))
    };
    let lens = Vec::from_iter(lens.iter().map(usize::to_string)).join("x");
    let ratio = bench.race(
        &format!("{name}_{}/{lens}", std::any::type_name::<T>()),
        (
            5 * x.len() * (each as f64).log2().round() as usize,
            "GFLOP/s",
        ),
        &mut |runs| (0..runs).map(|_| once()).sum(),
        &mut *peer,
    )?;
    agree(
        z.to_vec()?.as_flattened(),
        &peer.output()?,
        20.0 * T::EPSILON.cast_to::<f64>(),
    )?;
    Ok(ratio)
}

/// rustfft along each axis, with rayon over the lines.
fn on_the_host<T: FftNum>(plans: &[Arc<dyn Fft<T>>], parts: &mut [T]) {
    let len = parts.len() / 2;
    // SAFETY: a `Complex<T>` is two `T`s, with their alignment.
    let z: &mut [Complex<T>] =
        unsafe { std::slice::from_raw_parts_mut(parts.as_mut_ptr().cast(), len) };
    let zeros = |len: usize| vec![Complex::new(T::zero(), T::zero()); len];
    let mut stride = 1;
    for plan in plans.iter().rev() {
        let buffers = || {
            (
                zeros(plan.get_inplace_scratch_len()),
                zeros(STRIP * plan.len()),
            )
        };
        let blocks = z.par_chunks_mut(plan.len() * stride);
        blocks.for_each_init(buffers, |(scratch, lines), block| {
            if stride == 1 {
                return plan.process_with_scratch(block, scratch);
            }
            for first in (0..stride).step_by(STRIP) {
                let (len, width) = (plan.len(), STRIP.min(stride - first));
                for (i, row) in block.chunks_exact(stride).enumerate() {
                    for (line, &element) in row[first..first + width].iter().enumerate() {
                        lines[line * len + i] = element;
                    }
                }
                plan.process_with_scratch(&mut lines[..width * len], scratch);
                for (i, row) in block.chunks_exact_mut(stride).enumerate() {
                    for (line, element) in row[first..first + width].iter_mut().enumerate() {
                        *element = lines[line * len + i];
                    }
                }
            }
        });
        stride *= plan.len();
    }
}
