//! Spreads a radio interferometer's visibilities on a grid, with an oversampled window.

use std::array;
use std::f32::consts::TAU;

use crate::sets::prelude::*;

inventory::submit!(Case::new(module_path!(), include_str!("gridding.cu"), run));

const SUPPORT: usize = 7;
const OVERSAMPLING: usize = 64;
const BASELINES: usize = 2016;

#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, DeviceType)]
struct Visibility {
    /// In cells, from the grid's corner.
    u: f32,
    v: f32,
    value: [f32; 2],
}

/// The first cell that a sample reaches along an axis, and the row of the window for its offset.
#[device]
#[inline(always)]
fn footprint(position: f32) -> (usize, usize) {
    let fine = (position * OVERSAMPLING as f32) as usize;
    (fine / OVERSAMPLING - SUPPORT / 2, fine % OVERSAMPLING)
}

#[kernel]
fn gridding(grid: &View<[Atomic<f32>; 2], 2>, samples: &[Visibility], window: &[[f32; SUPPORT]]) {
    let Visibility {
        u,
        v,
        value: [re, im],
    } = samples[global_id()];
    let ((left, across), (top, down)) = (footprint(u), footprint(v));
    for j in 0..SUPPORT {
        for i in 0..SUPPORT {
            let weight = window[down][j] * window[across][i];
            let cell = &grid[[top + j, left + i]];
            cell[0].fetch_add(weight * re);
            cell[1].fetch_add(weight * im);
        }
    }
}

multiversion!(
    /// Each band of rows takes the samples that reach it, so it needs no atomics.
    fn with_rayon(
        grid: &mut [[f32; 2]],
        samples: &[Visibility],
        window: &[[f32; SUPPORT]],
        side: usize,
    ) {
        let rows = side.div_ceil(rayon::current_num_threads());
        let bands = grid.par_chunks_mut(rows * side).enumerate();
        bands.for_each(|(band, grid)| {
            let (first, end) = (band * rows, (band + 1) * rows);
            for sample in samples {
                let (top, down) = footprint(sample.v);
                if top >= end || top + SUPPORT <= first {
                    continue;
                }
                let (left, across) = footprint(sample.u);
                let spread = window[across].map(|weight| sample.value.map(|it| weight * it));
                for y in top.max(first)..(top + SUPPORT).min(end) {
                    let weight = window[down][y - top];
                    let cells = grid[(y - first) * side + left..][..SUPPORT].as_flattened_mut();
                    for (cell, part) in cells.iter_mut().zip(spread.as_flattened()) {
                        *cell += weight * part;
                    }
                }
            }
        })
    }
);

fn run(bench: &mut Bench) -> Result<()> {
    let (dumps, side) = (bench.size(1024, 640, 2), bench.size(2048, 2048, 128));
    let n = dumps * BASELINES;
    // As the Earth turns, each baseline draws an arc of an ellipse. Most baselines are short.
    let samples = bench.array(n, |i| {
        let (dump, baseline) = (i / BASELINES, i % BASELINES);
        let radius = side as f32 * (0.01 + 0.45 * unit(baseline, 1) * unit(baseline, 2));
        let (sin, cos) = (TAU * (unit(baseline, 3) + dump as f32 / dumps as f32 / 3.0)).sin_cos();
        Visibility {
            u: 0.5 * side as f32 + radius * cos,
            v: 0.5 * side as f32 + 0.8 * radius * sin,
            value: [0.5 + unit(i, 4), unit(i, 5) - 0.5],
        }
    })?;
    let window = bench.array(OVERSAMPLING, |offset| -> [f32; SUPPORT] {
        let centre = (SUPPORT / 2) as f32 + offset as f32 / OVERSAMPLING as f32 - 0.5;
        array::from_fn(|i| (-0.4 * (i as f32 - centre).powi(2)).exp())
    })?;
    let args: Arguments = &[&OUTPUT, &samples, &window, &side, &n];
    let job = Job::new(bench.zeros::<[f32; 2], 2>([side, side])?, |grid, it| {
        it.launch(gridding(grid, &*samples, &*window), n)
    })
    .rayon(|grid, _| with_rayon(grid, samples.host(), window.host(), side))
    .plain(Peer::new("gridding_plain", &[n], LINE, args))
    // The cells near the centre sum thousands of samples, in any order.
    .within(Tolerance::f32(1e-6, 5e-5));
    bench.run(job)
}
