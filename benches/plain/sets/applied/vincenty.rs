//! The lengths of geodesics on the WGS 84 ellipsoid, by Vincenty's iteration.

use crate::sets::prelude::*;

inventory::submit!(Case::new(module_path!(), include_str!("vincenty.cu"), run));

const MAJOR: f64 = 6_378_137.0;
const FLATTENING: f64 = 1.0 / 298.257_223_563;
const MINOR: f64 = MAJOR * (1.0 - FLATTENING);

/// In degrees.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, DeviceType)]
struct Place {
    latitude: f64,
    longitude: f64,
}

/// The sine and the cosine of the reduced latitude.
#[device]
#[inline(always)]
fn reduced(latitude: f64) -> (f64, f64) {
    let tan = (1.0 - FLATTENING) * latitude.to_radians().tan();
    let cos = 1.0 / (1.0 + tan * tan).sqrt();
    (tan * cos, cos)
}

/// In metres. The iteration fails for places that are almost opposite.
#[device]
#[inline(always)]
fn distance(from: Place, to: Place) -> Option<f64> {
    let ((sin1, cos1), (sin2, cos2)) = (reduced(from.latitude), reduced(to.latitude));
    let apart = (to.longitude - from.longitude).to_radians();
    let mut lambda = apart;
    for _ in 0..100 {
        let (sin_lambda, cos_lambda) = lambda.sin_cos();
        let (east, north) = (cos2 * sin_lambda, cos1 * sin2 - sin1 * cos2 * cos_lambda);
        let sin_arc = (east * east + north * north).sqrt();
        if sin_arc == 0.0 {
            return Some(0.0);
        }
        let cos_arc = sin1 * sin2 + cos1 * cos2 * cos_lambda;
        let arc = sin_arc.atan2(cos_arc);
        let sin_azimuth = cos1 * east / sin_arc;
        let tilt = 1.0 - sin_azimuth * sin_azimuth;
        let mid = if tilt == 0.0 {
            0.0
        } else {
            cos_arc - 2.0 * sin1 * sin2 / tilt
        };
        let c = FLATTENING / 16.0 * tilt * (4.0 + FLATTENING * (4.0 - 3.0 * tilt));
        let second = cos_arc * (2.0 * mid * mid - 1.0);
        let series = arc + c * sin_arc * (mid + c * second);
        let next = apart + (1.0 - c) * FLATTENING * sin_azimuth * series;
        if (next - lambda).abs() < 1e-12 {
            let u = tilt * (MAJOR * MAJOR / (MINOR * MINOR) - 1.0);
            let a = 1.0 + u / 16384.0 * (4096.0 + u * (u * (320.0 - 175.0 * u) - 768.0));
            let b = u / 1024.0 * (256.0 + u * (u * (74.0 - 47.0 * u) - 128.0));
            let third = mid * (4.0 * sin_arc * sin_arc - 3.0) * (4.0 * mid * mid - 3.0);
            let excess = b * sin_arc * (mid + b / 4.0 * (second - b / 6.0 * third));
            return Some(MINOR * a * (arc - excess));
        }
        lambda = next;
    }
    None
}

#[kernel]
fn vincenty(metres: &mut [f64], from: &[Place], to: &[Place]) {
    let i = global_id();
    metres[i] = distance(from[i], to[i]).unwrap_or(f64::NAN);
}

multiversion!(
    fn with_rayon(metres: &mut [f64], from: &[Place], to: &[Place]) {
        let chunks = (
            metres.par_chunks_mut(CHUNK),
            from.par_chunks(CHUNK),
            to.par_chunks(CHUNK),
        );
        chunks.into_par_iter().for_each(|(metres, from, to)| {
            for ((metres, &from), &to) in metres.iter_mut().zip(from).zip(to) {
                *metres = distance(from, to).unwrap_or(f64::NAN);
            }
        })
    }
);

fn run(bench: &mut Bench) -> Result<()> {
    let n = bench.size(8_000_000, 130_000, 1000);
    // From California to India, so that no two places are opposite.
    let place = |i: usize, seed: u32| Place {
        latitude: 5.0 + 65.0 * f64::from(unit(i, seed)),
        longitude: 210.0 * f64::from(unit(i, seed + 1)) - 125.0,
    };
    let from = bench.array(n, |i| place(i, 1))?;
    let to = bench.array(n, |i| place(i, 3))?;
    let args: Arguments = &[&OUTPUT, &from, &to, &n];
    let job = Job::new(bench.zeros(n)?, |metres, it| {
        it.launch(vincenty(metres, &*from, &*to), n)
    })
    .rayon(|metres, _| with_rayon(metres, from.host(), to.host()))
    .plain(Peer::new("vincenty_plain", &[n], LINE, args))
    // One iteration more or less moves a result by up to six micrometres.
    .within(Tolerance::f64(1e-5, 1e-14));
    bench.run(job)
}
