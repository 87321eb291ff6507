//! Each job's data, sizes and peers.

use bytemuck::cast_slice as bytes;
use gridlane::prelude::*;
use rayon::prelude::*;

use crate::cuda::Peer;
use crate::measure::{Bench, Job, Work};
use crate::{Result, kernels, loops};

type Run = fn(&mut Bench) -> Result<()>;

/// The jobs whose names have a `/` are awkward sizes of the one before.
pub const JOBS: &[(&str, Run)] = &[
    ("triad", |bench| triad(bench, bench.size(1 << 24, 1 << 28))),
    ("triad/odd", |bench| {
        triad(bench, bench.size(1 << 24, 1 << 28) - 3)
    }),
    ("scale", |bench| scale(bench, bench.size(1 << 24, 1 << 28))),
    ("scale/odd", |bench| {
        scale(bench, bench.size(1 << 24, 1 << 28) - 3)
    }),
    ("stencil", |bench| stencil(bench, bench.size(256, 512))),
    ("stencil/odd", |bench| {
        stencil(bench, bench.size(256, 512) - 3)
    }),
    ("transpose", |bench| {
        transpose(bench, [bench.size(2048, 8192); 2])
    }),
    ("transpose/odd", |bench| {
        transpose(bench, [bench.size(2047, 8191), bench.size(2049, 8193)])
    }),
    ("matmul", |bench| matmul(bench, bench.size(512, 4096))),
    ("matmul/odd", |bench| {
        matmul(bench, bench.size(512, 4096) - 3)
    }),
    ("tree_sum", |bench| {
        tree_sum(bench, bench.size(1 << 24, 1 << 28))
    }),
    ("tree_sum/odd", |bench| {
        tree_sum(bench, bench.size(1 << 24, 1 << 28) - 3)
    }),
    ("potential", potential),
    ("mandelbrot", mandelbrot),
    ("activate", activate),
    ("spmv", spmv),
    ("convolve", convolve),
    ("softmax", softmax),
    ("histogram", histogram),
    ("nbody", nbody),
];

/// Well-mixed bits for each position and seed.
fn hash(position: usize, seed: u64) -> u32 {
    let mixed = (position as u64 + (seed << 40)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    ((mixed ^ mixed >> 32).wrapping_mul(0xD6E8_FEB8_6659_FD93) >> 32) as u32
}

/// Numbers from 0 to 1.
fn random(len: usize, seed: u64) -> Vec<f32> {
    (0..len)
        .into_par_iter()
        .map(|i| hash(i, seed) as f32 / u32::MAX as f32)
        .collect()
}

fn line(name: &'static str, threads: usize) -> Peer {
    Peer {
        name,
        threads: [threads, 1, 1],
        block: [256, 1],
    }
}

fn plane(name: &'static str, [rows, cols]: [usize; 2], block: [usize; 2]) -> Peer {
    Peer {
        name,
        threads: [cols, rows, 1],
        block,
    }
}

fn triad(bench: &mut Bench, n: usize) -> Result<()> {
    let (b, c) = (random(n, 1), random(n, 2));
    let (on_b, on_c) = (bench.upload(n, &b)?, bench.upload(n, &c)?);
    bench.measure(Job {
        work: Work::Bytes(12 * n),
        output: [n],
        range: [n],
        ours: &|a, run| run(kernels::triad(a, &on_b, &on_c, 3.0)),
        rayon: &|a| loops::triad(a, &b, &c, 3.0),
        plain: line("triad_plain", n),
        tuned: n.is_multiple_of(4).then(|| line("triad_tuned", n / 4)),
        inputs: &[bytes(&b), bytes(&c)],
        scalars: &[3f32.to_bits(), n as u32],
    })
}

fn scale(bench: &mut Bench, n: usize) -> Result<()> {
    let b: Vec<f16> = random(n, 1).into_par_iter().map(f16::from_f32).collect();
    let (on_b, s) = (bench.upload(n, &b)?, f16::from_f32(0.7));
    bench.measure(Job {
        work: Work::Bytes(4 * n),
        output: [n],
        range: [n],
        ours: &|a, run| run(kernels::scale(a, &on_b, s)),
        rayon: &|a| loops::scale(a, &b, s),
        plain: line("scale_plain", n),
        tuned: n.is_multiple_of(8).then(|| line("scale_tuned", n / 8)),
        inputs: &[bytes(&b)],
        scalars: &[s.to_bits().into(), n as u32],
    })
}

fn stencil(bench: &mut Bench, n: usize) -> Result<()> {
    let u = random(n * n * n, 1);
    let on_u = bench.upload([n; 3], &u)?;
    bench.measure(Job {
        work: Work::Bytes(8 * u.len()),
        output: [n; 3],
        range: [n; 3],
        ours: &|out, run| run(kernels::stencil(out, &on_u)),
        rayon: &|out| loops::stencil(out, &u, n),
        plain: Peer {
            name: "stencil_plain",
            threads: [n; 3],
            block: [128, 2],
        },
        tuned: n.is_multiple_of(8).then_some(Peer {
            name: "stencil_tuned",
            threads: [n, n, n / 8],
            block: [128, 2],
        }),
        inputs: &[bytes(&u)],
        scalars: &[n as u32],
    })
}

fn transpose(bench: &mut Bench, [rows, cols]: [usize; 2]) -> Result<()> {
    let a = random(rows * cols, 1);
    let on_a = bench.upload([rows, cols], &a)?;
    bench.measure(Job {
        work: Work::Bytes(8 * a.len()),
        output: [cols, rows],
        range: [rows, cols],
        ours: &|out, run| run(kernels::transpose(out, &on_a)),
        rayon: &|out| loops::transpose(out, &a, [rows, cols]),
        plain: plane("transpose_plain", [rows, cols], [32, 32]),
        tuned: (rows | cols)
            .is_multiple_of(32)
            .then(|| plane("transpose_tuned", [rows / 4, cols], [32, 8])),
        inputs: &[bytes(&a)],
        scalars: &[rows as u32, cols as u32],
    })
}

fn matmul(bench: &mut Bench, n: usize) -> Result<()> {
    let (a, b) = (random(n * n, 1), random(n * n, 2));
    let (on_a, on_b) = (bench.upload([n, n], &a)?, bench.upload([n, n], &b)?);
    bench.measure(Job {
        work: Work::Flops(2 * n * n * n),
        output: [n, n],
        range: [n, n],
        ours: &|c, run| run(kernels::matmul(c, &on_a, &on_b)),
        rayon: &|c| loops::matmul(c, &a, &b, n),
        plain: plane("matmul_plain", [n, n], [32, 32]),
        tuned: n
            .is_multiple_of(32)
            .then(|| plane("matmul_tuned", [n / 8, n], [32, 4])),
        inputs: &[bytes(&a), bytes(&b)],
        scalars: &[n as u32],
    })
}

fn tree_sum(bench: &mut Bench, n: usize) -> Result<()> {
    let x = random(n, 1);
    let on_x = bench.upload(n, &x)?;
    bench.measure(Job {
        work: Work::Bytes(4 * n),
        output: [n.div_ceil(256)],
        range: [n],
        ours: &|partial, run| run(kernels::tree_sum(partial, &on_x)),
        rayon: &|partial| loops::tree_sum(partial, &x),
        plain: line("tree_sum_plain", n),
        tuned: None,
        inputs: &[bytes(&x)],
        scalars: &[n as u32],
    })
}

fn potential(bench: &mut Bench) -> Result<()> {
    let n = bench.size(1 << 12, 1 << 16);
    let [x, y, z] = [1, 2, 3].map(|seed| random(n, seed));
    let (on_x, on_y, on_z) = (
        bench.upload(n, &x)?,
        bench.upload(n, &y)?,
        bench.upload(n, &z)?,
    );
    bench.measure(Job {
        work: Work::Items(n * n),
        output: [n],
        range: [n],
        ours: &|out, run| run(kernels::potential(out, &on_x, &on_y, &on_z)),
        rayon: &|out| loops::potential(out, &x, &y, &z),
        plain: line("potential_plain", n),
        tuned: None,
        inputs: &[bytes(&x), bytes(&y), bytes(&z)],
        scalars: &[n as u32],
    })
}

fn mandelbrot(bench: &mut Bench) -> Result<()> {
    let rows = bench.size(512, 4096);
    let (cols, step) = (rows * 3 / 2, 2.0 / rows as f32);
    bench.measure(Job {
        work: Work::Items(rows * cols),
        output: [rows, cols],
        range: [rows, cols],
        ours: &|out, run| run(kernels::mandelbrot(out, step)),
        rayon: &|out| loops::mandelbrot(out, cols, step),
        plain: plane("mandelbrot_plain", [rows, cols], [32, 8]),
        tuned: None,
        inputs: &[],
        scalars: &[step.to_bits(), rows as u32, cols as u32],
    })
}

fn activate(bench: &mut Bench) -> Result<()> {
    let n = bench.size(1 << 22, 1 << 27);
    let x: Vec<f32> = random(n, 1)
        .into_par_iter()
        .map(|x| 8.0 * x - 4.0)
        .collect();
    let on_x = bench.upload(n, &x)?;
    bench.measure(Job {
        work: Work::Bytes(8 * n),
        output: [n],
        range: [n],
        ours: &|out, run| run(kernels::activate(out, &on_x)),
        rayon: &|out| loops::activate(out, &x),
        plain: line("activate_plain", n),
        tuned: None,
        inputs: &[bytes(&x)],
        scalars: &[n as u32],
    })
}

/// Rows have 4 to 12 entries, within 2048 columns of the diagonal.
fn spmv(bench: &mut Bench) -> Result<()> {
    let n = bench.size(1 << 19, 1 << 23);
    let (mut starts, mut columns) = (vec![0], Vec::new());
    for row in 0..n {
        for _ in 0..4 + hash(row, 1) % 9 {
            columns.push(((row + hash(columns.len(), 2) as usize % 2048) % n) as u32);
        }
        starts.push(columns.len() as u32);
    }
    let (values, x) = (random(columns.len(), 3), random(n, 4));
    let (on_starts, on_columns) = (
        bench.upload(n + 1, &starts)?,
        bench.upload(columns.len(), &columns)?,
    );
    let (on_values, on_x) = (bench.upload(values.len(), &values)?, bench.upload(n, &x)?);
    bench.measure(Job {
        work: Work::Bytes(8 * values.len() + 12 * n),
        output: [n],
        range: [n],
        ours: &|y, run| run(kernels::spmv(y, &on_starts, &on_columns, &on_values, &on_x)),
        rayon: &|y| loops::spmv(y, &starts, &columns, &values, &x),
        plain: line("spmv_plain", n),
        tuned: None,
        inputs: &[bytes(&starts), bytes(&columns), bytes(&values), bytes(&x)],
        scalars: &[n as u32],
    })
}

fn convolve(bench: &mut Bench) -> Result<()> {
    let n = bench.size(2048, 8192);
    let padded = n + kernels::TAPS - 1;
    let (image, weights) = (random(padded * padded, 1), random(kernels::TAPS.pow(2), 2));
    let (on_image, on_weights) = (
        bench.upload([padded; 2], &image)?,
        bench.upload(weights.len(), &weights)?,
    );
    bench.measure(Job {
        work: Work::Bytes(8 * n * n),
        output: [n, n],
        range: [n, n],
        ours: &|out, run| run(kernels::convolve(out, &on_image, &on_weights)),
        rayon: &|out| loops::convolve(out, &image, &weights, n),
        plain: plane("convolve_plain", [n, n], [32, 8]),
        tuned: None,
        inputs: &[bytes(&image), bytes(&weights)],
        scalars: &[n as u32],
    })
}

fn softmax(bench: &mut Bench) -> Result<()> {
    let (rows, cols) = (bench.size(1024, 16384), 4096);
    let x: Vec<f32> = random(rows * cols, 1)
        .into_par_iter()
        .map(|x| 10.0 * x)
        .collect();
    let on_x = bench.upload([rows, cols], &x)?;
    bench.measure(Job {
        work: Work::Bytes(8 * x.len()),
        output: [rows, cols],
        range: [256 * rows],
        ours: &|out, run| run(kernels::softmax(out, &on_x)),
        rayon: &|out| loops::softmax(out, &x, cols),
        plain: line("softmax_plain", 256 * rows),
        tuned: None,
        inputs: &[bytes(&x)],
        scalars: &[cols as u32],
    })
}

fn histogram(bench: &mut Bench) -> Result<()> {
    let n = bench.size(1 << 24, 1 << 27);
    let values: Vec<u32> = (0..n).into_par_iter().map(|i| hash(i, 1)).collect();
    let on_values = bench.upload(n, &values)?;
    bench.measure(Job {
        work: Work::Bytes(4 * n),
        output: [kernels::BINS],
        range: [n],
        ours: &|counts, run| run(kernels::histogram(counts, &on_values)),
        rayon: &|counts| loops::histogram(counts, &values),
        plain: Peer {
            block: [1024, 1],
            ..line("histogram_plain", n)
        },
        tuned: None,
        inputs: &[bytes(&values)],
        scalars: &[n as u32],
    })
}

fn nbody(bench: &mut Bench) -> Result<()> {
    let n = bench.size(1 << 12, 1 << 16);
    let numbers = random(4 * n, 1);
    let bodies: &[[f32; 4]] = bytes(&numbers);
    let on_bodies = bench.upload(n, bodies)?;
    bench.measure(Job {
        work: Work::Items(n * n),
        output: [n],
        range: [n],
        ours: &|pull, run| run(kernels::nbody(pull, &on_bodies)),
        rayon: &|pull| loops::nbody(pull, bodies),
        plain: line("nbody_plain", n),
        tuned: None,
        inputs: &[bytes(bodies)],
        scalars: &[n as u32],
    })
}
