//! An MRI map of T2: fits a decay to the echoes of each voxel, by Gauss-Newton steps.

use std::array;

use crate::sets::prelude::*;

inventory::submit!(Case::new(
    module_path!(),
    include_str!("relaxometry.cu"),
    run
));

const ECHOES: usize = 8;
const STEPS: usize = 8;
/// A voxel whose first echo is weaker than this is air.
const NOISE_FLOOR: f32 = 100.0;

/// The signal at time zero, and T2. The echoes are `spacing` milliseconds apart.
#[device]
#[inline(always)]
fn fit(signal: [f32; ECHOES], spacing: f32) -> [f32; 2] {
    if signal[0] < NOISE_FLOOR {
        return [0.0; 2];
    }
    let mut rate = (signal[0] / signal[3]).ln() / (3.0 * spacing);
    let mut density = signal[0] * (rate * spacing).exp();
    for _ in 0..STEPS {
        // The normal equations, in the density and the rate.
        let (mut dd, mut dr, mut rr, mut along_d, mut along_r) = (0.0, 0.0, 0.0, 0.0, 0.0);
        for (echo, measured) in signal.iter().enumerate() {
            let time = (echo + 1) as f32 * spacing;
            let decay = (-rate * time).exp();
            let (slope, residual) = (-density * time * decay, measured - density * decay);
            dd += decay * decay;
            dr += decay * slope;
            rr += slope * slope;
            along_d += decay * residual;
            along_r += slope * residual;
        }
        let determinant = dd * rr - dr * dr;
        density += (rr * along_d - dr * along_r) / determinant;
        rate = (rate + (dd * along_r - dr * along_d) / determinant).clamp(2e-4, 0.2);
    }
    [density, 1.0 / rate]
}

#[kernel]
fn relaxometry(maps: &mut [[f32; 2]], echoes: &View<u16, 2>, spacing: f32) {
    let voxel = global_id();
    maps[voxel] = fit(
        array::from_fn(|echo| f32::from(echoes[[echo, voxel]])),
        spacing,
    );
}

multiversion!(
    fn with_rayon(maps: &mut [[f32; 2]], echoes: &[u16], spacing: f32) {
        let n = maps.len();
        let chunks = maps.par_chunks_mut(CHUNK).enumerate();
        chunks.for_each(|(chunk, maps)| {
            let images: [&[u16]; ECHOES] =
                array::from_fn(|echo| &echoes[echo * n + chunk * CHUNK..][..maps.len()]);
            for (voxel, map) in maps.iter_mut().enumerate() {
                *map = fit(
                    array::from_fn(|echo| f32::from(images[echo][voxel])),
                    spacing,
                );
            }
        })
    }
);

fn run(bench: &mut Bench) -> Result<()> {
    let (slices, side) = (bench.size(180, 3, 2), bench.size(256, 256, 24));
    let (n, spacing) = (slices * side * side, 12f32);
    // One slice of each echo, of a round head whose tissues have a T2 from 40 to 200 ms.
    let area = side * side;
    let clean = |i: usize| {
        let (time, pixel) = ((i / area + 1) as f32 * spacing, i % area);
        let [y, x] = [pixel / side, pixel % side].map(|it| it.abs_diff(side / 2));
        let density = if 4 * (x * x + y * y) < area {
            1500.0 + 1000.0 * unit(pixel, 1)
        } else {
            0.0
        };
        (density * (-time / (40.0 + 160.0 * unit(pixel, 2))).exp()) as u16
    };
    let clean: Vec<u16> = (0..ECHOES * area).map(clean).collect();
    let echoes = bench.array([ECHOES, n], |i| {
        clean[i / n * area + i % area] + (mix(i as u32, 3) % 40) as u16
    })?;
    let args: Arguments = &[&OUTPUT, &echoes, &spacing, &n];
    let job = Job::new(bench.zeros(n)?, |maps, it| {
        it.launch(relaxometry(maps, &*echoes, spacing), n)
    })
    .rayon(|maps, _| with_rayon(maps, echoes.host(), spacing))
    .plain(Peer::new("relaxometry_plain", &[n], LINE, args))
    .within(Tolerance::f32(0.0, 5e-6));
    bench.run(job)
}
