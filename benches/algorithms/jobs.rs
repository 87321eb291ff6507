//! The jobs, each beside its peer.

use std::cell::OnceCell;
use std::time::Duration;

use gridlane::algorithms::{self, random};
use gridlane::prelude::*;
use rayon::prelude::*;

use crate::cuda::Vendor;
use crate::race::{Contestant, OnHost, Peer, on_device, race};
use crate::{Result, products};

const ROUNDS: usize = 9;
const TURN: Duration = Duration::from_millis(10);

type Job = fn(&Bench, &str) -> Result<()>;

pub const JOBS: &[(&str, Job)] = &[
    ("sum", |bench, name| sum(bench, name, 0)),
    ("scan", |bench, name| scan(bench, name, 0)),
    ("sort", |bench, name| sort(bench, name, 0)),
    ("matmul_f32", products::square::<f32>),
    ("matmul_f16", products::square::<f16>),
    ("matmul_bf16", products::square::<bf16>),
    ("matmul_f64", products::square::<f64>),
    ("layouts", products::layouts),
    ("layers", products::layers),
    ("epilogue", products::epilogue),
    ("fft", crate::fft::all),
    ("sum/halo", sum_in_halo),
    ("sum/ragged", |bench, name| sum(bench, name, 3)),
    ("scan/ragged", |bench, name| scan(bench, name, 3)),
    ("sort/ragged", |bench, name| sort(bench, name, 3)),
    ("matmul_f32/ragged", products::ragged::<f32>),
    ("matmul_f16/ragged", products::ragged::<f16>),
    ("attention", crate::attention::all),
    ("forces", crate::derivatives::forces),
    ("stencil_gradient", crate::derivatives::stencil),
];

pub fn print_mean(name: &str, ratios: &[f64]) {
    let mean = ratios
        .iter()
        .product::<f64>()
        .powf(1.0 / ratios.len() as f64);
    println!("{:77}{mean:8.3}", format!("{name}, geometric mean"));
}

pub struct Bench {
    pub device: AnyDevice,
    /// CUB and cuBLAS, once a job has needed them.
    vendor: OnceCell<Vendor>,
}

impl Bench {
    pub fn new(device: AnyDevice) -> Self {
        let vendor = OnceCell::new();
        Self { device, vendor }
    }

    /// If not, the peers run on the host.
    pub fn is_nvidia(&self) -> bool {
        self.device.info().id == "cuda:0"
    }

    pub fn size(&self, on_host: usize, on_gpu: usize) -> usize {
        if self.is_nvidia() { on_gpu } else { on_host }
    }

    /// The vendor's peer of this name, or else the host's.
    ///
    /// # Safety
    ///
    /// As for [`Vendor::peer`], with the length of the host's output.
    pub unsafe fn peer<'a, T: DeviceType>(
        &'a self,
        name: &str,
        inputs: [&[T]; 2],
        job: &[usize],
        host: OnHost<'a, T>,
    ) -> Result<Box<dyn Peer<T> + 'a>> {
        let name = name.trim_end_matches("/ragged");
        if !self.is_nvidia() {
            return Ok(Box::new(host));
        }
        let vendor = match self.vendor.get() {
            Some(vendor) => vendor,
            None => Vendor::build().map(|built| self.vendor.get_or_init(|| built))?,
        };
        // SAFETY: the caller's promise.
        unsafe { vendor.peer(name, inputs, job, host.out.len()) }
    }

    /// Prints both rates, and gives their ratio. The host shares its cores, so there the best round
    /// counts, not the median.
    pub fn race<T>(
        &self,
        name: &str,
        (work, unit): (usize, &str),
        ours: Contestant<'_>,
        peer: &mut dyn Peer<T>,
    ) -> Result<f64> {
        let times = race(&mut [ours, &mut |runs| peer.time(runs)], ROUNDS, TURN)?;
        let [ours, theirs] =
            [0, 1].map(|who| work as f64 / 1e9 / times[who][self.size(0, ROUNDS / 2)]);
        println!(
            "{name:44}{unit:>9}{ours:12.3}{theirs:12.3}{:8.3}",
            ours / theirs
        );
        Ok(ours / theirs)
    }

    fn bits(&self, len: usize) -> Result<Array<u32>> {
        let mut x = Array::zeros(&self.device, len)?;
        random::fill_bits(&mut x, 1)?;
        Ok(x)
    }
}

/// Demands that the outputs differ by at most this share of their length, as vectors.
pub fn agree<T: Number>(ours: &[T], theirs: &[T], tolerance: f64) -> Result<()> {
    let squares = |(a, b): (&T, &T)| {
        let (a, b) = (a.cast_to::<f64>(), b.cast_to::<f64>());
        [(a - b).powi(2), b * b]
    };
    let pairs = ours.par_iter().zip(theirs).map(squares);
    let [error, length] = pairs.reduce(|| [0.0; 2], |a, b| [a[0] + b[0], a[1] + b[1]]);
    match (error / length).sqrt() {
        share if share <= tolerance => Ok(()),
        share => Err(format!("the outputs differ by {share:e} of their length").into()),
    }
}

pub fn host<'a, T: Number>(len: usize, run: &'a dyn Fn(&mut [T])) -> OnHost<'a, T> {
    OnHost {
        out: vec![T::ZERO; len],
        reset: &|_| {},
        run,
    }
}

fn sum(bench: &Bench, name: &str, less: usize) -> Result<()> {
    let len = bench.size(1 << 24, 1 << 28) - less;
    let (mut x, mut out) = (
        Array::<f32>::zeros(&bench.device, len)?,
        Array::zeros(&bench.device, 1)?,
    );
    random::fill_uniform(&mut x, 1)?;
    let data = x.to_vec()?;
    let rayon = |out: &mut [f32]| out[0] = data.par_iter().sum();
    // SAFETY: it reads `len` floats, and writes one.
    let mut peer = unsafe { bench.peer(name, [&data, &[]], &[len], host(1, &rayon)) }?;
    let mut ours = |runs| {
        on_device(&bench.device, runs, || {
            algorithms::sum_into(&mut out, &x, ..)
        })
    };
    bench.race(name, (4 * len, "GB/s"), &mut ours, &mut *peer)?;
    // The host's peer adds millions of floats in a row.
    agree(
        &out.to_vec()?,
        &peer.output()?,
        if bench.is_nvidia() { 1e-6 } else { 1e-3 },
    )
}

/// The sum of each level of a field inside its halo, beside gridlane's own of a contiguous copy.
fn sum_in_halo(bench: &Bench, name: &str) -> Result<()> {
    struct Contiguous(Array<f32, 3>, Array<f32>);

    impl Peer<f32> for Contiguous {
        fn time(&mut self, runs: u32) -> Result<Duration> {
            let Self(x, out) = self;
            on_device(&x.device(), runs, || {
                algorithms::sum_into(&mut *out, &*x, 1..)
            })
        }

        fn output(&self) -> Result<Vec<f32>> {
            Ok(self.1.to_vec()?)
        }
    }

    const HALO: usize = 3;
    let (device, n) = (&bench.device, bench.size(256, 512));
    let mut field = Array::zeros(device, [n + 2 * HALO; 3])?;
    random::fill_uniform(&mut field, 1)?;
    let (inside, mut out) = (
        field.slice([n; 3].map(|n| HALO..HALO + n))?,
        Array::zeros(device, n)?,
    );
    let mut peer = Contiguous(inside.to_array()?, out.try_clone()?);
    let mut ours = |runs| on_device(device, runs, || algorithms::sum_into(&mut out, inside, 1..));
    bench.race(name, (4 * inside.len(), "GB/s"), &mut ours, &mut peer)?;
    agree(&out.to_vec()?, &peer.output()?, 1e-6)
}

fn scan(bench: &Bench, name: &str, less: usize) -> Result<()> {
    let len = bench.size(1 << 24, 1 << 28) - less;
    let (x, mut out) = (bench.bits(len)?, Array::zeros(&bench.device, len)?);
    let (data, add) = (x.to_vec()?, op!(|a: u32, b| a.wrapping_add(b)));
    let plain_loop = |out: &mut [u32]| {
        let mut total = 0u32;
        for (out, &x) in out.iter_mut().zip(&data) {
            total = total.wrapping_add(x);
            *out = total;
        }
    };
    // SAFETY: it reads and writes `len` words.
    let mut peer = unsafe { bench.peer(name, [&data, &[]], &[len], host(len, &plain_loop)) }?;
    let mut ours = |runs| {
        on_device(&bench.device, runs, || {
            algorithms::inclusive_scan(&mut out, &x, add)
        })
    };
    bench.race(name, (8 * len, "GB/s"), &mut ours, &mut *peer)?;
    agree(&out.to_vec()?, &peer.output()?, 0.0)
}

fn sort(bench: &Bench, name: &str, less: usize) -> Result<()> {
    let len = bench.size(1 << 24, 1 << 28) - less;
    let (x, mut keys) = (bench.bits(len)?, Array::zeros(&bench.device, len)?);
    let data = x.to_vec()?;
    let rayon = OnHost {
        reset: &|out| out.copy_from_slice(&data),
        ..host(len, &|out| out.par_sort_unstable())
    };
    // SAFETY: it reads and writes `len` words.
    let mut peer = unsafe { bench.peer(name, [&data, &[]], &[len], rayon) }?;
    let mut once = || {
        keys.copy_from(&x)?;
        on_device(&bench.device, 1, || algorithms::sort(&mut keys))
    };
    bench.race(
        name,
        (len, "Gkeys/s"),
        &mut |runs| (0..runs).map(|_| once()).sum(),
        &mut *peer,
    )?;
    agree(&keys.to_vec()?, &peer.output()?, 0.0)
}

/// An array of normal floats.
pub fn normal<T: Float, const N: usize>(
    device: &AnyDevice,
    shape: [usize; N],
    seed: u64,
) -> Result<Array<T, N>> {
    let mut x = Array::zeros(device, shape)?;
    random::fill_normal(&mut x, seed)?;
    Ok(x)
}
