//! The CPU's peers: each job as a Rust programmer would write it with rayon. They also give the
//! results that every output is checked against.

use gridlane::prelude::f16;
use rayon::prelude::*;

use crate::kernels::{BINS, TAPS, escape_time, log_sigmoid};

pub fn triad(a: &mut [f32], b: &[f32], c: &[f32], s: f32) {
    a.par_iter_mut()
        .zip(b)
        .zip(c)
        .for_each(|((a, b), c)| *a = b + s * c);
}

pub fn scale(a: &mut [f16], b: &[f16], s: f16) {
    a.par_iter_mut().zip(b).for_each(|(a, b)| *a = s * b);
}

pub fn stencil(out: &mut [f32], u: &[f32], n: usize) {
    let row = |z: usize, y: usize| &u[(z * n + y) * n..][..n];
    out.par_chunks_mut(n * n)
        .enumerate()
        .take(n - 1)
        .skip(1)
        .for_each(|(z, plane)| {
            for (y, out) in plane.chunks_mut(n).enumerate().take(n - 1).skip(1) {
                let (mid, north, south) = (row(z, y), row(z, y - 1), row(z, y + 1));
                let (below, above, out) = (row(z - 1, y), row(z + 1, y), &mut out[..n]);
                for x in 1..n - 1 {
                    let around = mid[x - 1] + mid[x + 1] + north[x] + south[x];
                    out[x] = around + below[x] + above[x] - 6.0 * mid[x];
                }
            }
        });
}

/// In bands, so that each cache line that is read is used whole.
pub fn transpose(out: &mut [f32], a: &[f32], [rows, cols]: [usize; 2]) {
    const BAND: usize = 16;
    out.par_chunks_mut(BAND * rows)
        .enumerate()
        .for_each(|(band, out)| {
            for (row, a) in a.chunks(cols).enumerate() {
                for (out, &value) in out.chunks_mut(rows).zip(&a[band * BAND..]) {
                    out[row] = value;
                }
            }
        });
}

/// In i-k-j order, whose inner loop vectorises.
pub fn matmul(c: &mut [f32], a: &[f32], b: &[f32], n: usize) {
    c.par_chunks_mut(n).zip(a.par_chunks(n)).for_each(|(c, a)| {
        c.fill(0.0);
        for (a, b) in a.iter().zip(b.chunks(n)) {
            c.iter_mut().zip(b).for_each(|(c, b)| *c += a * b);
        }
    });
}

pub fn tree_sum(partial: &mut [f32], x: &[f32]) {
    partial
        .par_iter_mut()
        .zip(x.par_chunks(256))
        .for_each(|(sum, chunk)| *sum = chunk.iter().sum());
}

pub fn potential(out: &mut [f32], x: &[f32], y: &[f32], z: &[f32]) {
    out.par_iter_mut().enumerate().for_each(|(i, out)| {
        let term = |((xj, yj), zj): ((&f32, &f32), &f32)| {
            let (dx, dy, dz) = (xj - x[i], yj - y[i], zj - z[i]);
            1.0 / (dx * dx + dy * dy + dz * dz + 0.01).sqrt()
        };
        *out = x.iter().zip(y).zip(z).map(term).sum();
    });
}

pub fn mandelbrot(out: &mut [u32], cols: usize, step: f32) {
    out.par_chunks_mut(cols).enumerate().for_each(|(y, row)| {
        for (x, out) in row.iter_mut().enumerate() {
            *out = escape_time(x as f32 * step - 2.0, y as f32 * step - 1.0, 256);
        }
    });
}

pub fn activate(out: &mut [f32], x: &[f32]) {
    out.par_iter_mut()
        .zip(x)
        .for_each(|(out, &x)| *out = log_sigmoid(x));
}

pub fn spmv(y: &mut [f32], starts: &[u32], columns: &[u32], values: &[f32], x: &[f32]) {
    y.par_iter_mut()
        .zip(starts.par_windows(2))
        .for_each(|(y, bounds)| {
            let row = bounds[0] as usize..bounds[1] as usize;
            *y = values[row.clone()]
                .iter()
                .zip(&columns[row])
                .map(|(value, &column)| value * x[column as usize])
                .sum();
        });
}

/// A row at a time, so that the inner loop vectorises.
pub fn convolve(out: &mut [f32], image: &[f32], weights: &[f32], n: usize) {
    out.par_chunks_mut(n).enumerate().for_each(|(y, out)| {
        out.fill(0.0);
        for (tap, weight) in weights.iter().enumerate() {
            let source = &image[(y + tap / TAPS) * (n + TAPS - 1) + tap % TAPS..];
            out.iter_mut()
                .zip(source)
                .for_each(|(out, pixel)| *out += weight * pixel);
        }
    });
}

pub fn softmax(out: &mut [f32], x: &[f32], cols: usize) {
    out.par_chunks_mut(cols)
        .zip(x.par_chunks(cols))
        .for_each(|(out, x)| {
            let top = x.iter().copied().fold(f32::NEG_INFINITY, f32::max);
            out.iter_mut()
                .zip(x)
                .for_each(|(out, x)| *out = (x - top).exp());
            let total: f32 = out.iter().sum();
            out.iter_mut().for_each(|out| *out /= total);
        });
}

pub fn histogram(counts: &mut [u32], values: &[u32]) {
    let count = |chunk: &[u32]| {
        let mut local = [0; BINS];
        chunk
            .iter()
            .for_each(|&value| local[value as usize % BINS] += 1);
        local
    };
    let merge = |a: [u32; BINS], b: [u32; BINS]| std::array::from_fn(|bin| a[bin] + b[bin]);
    let total = values
        .par_chunks(1 << 14)
        .map(count)
        .reduce(|| [0; BINS], merge);
    counts
        .iter_mut()
        .zip(total)
        .for_each(|(count, total)| *count = count.wrapping_add(total));
}

pub fn nbody(pull: &mut [[f32; 4]], bodies: &[[f32; 4]]) {
    pull.par_iter_mut()
        .zip(bodies)
        .for_each(|(pull, &[x, y, z, _])| {
            *pull = bodies
                .iter()
                .fold([0.0; 4], |[ax, ay, az, _], &[bx, by, bz, mass]| {
                    let (dx, dy, dz) = (bx - x, by - y, bz - z);
                    let squared = dx * dx + dy * dy + dz * dz + 0.01;
                    let scale = mass / (squared * squared.sqrt());
                    [ax + scale * dx, ay + scale * dy, az + scale * dz, 0.0]
                });
        });
}
