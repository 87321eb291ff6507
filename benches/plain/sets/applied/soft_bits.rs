//! A satellite receiver's demapper: the max-log likelihood of each bit of a 32-APSK symbol.

use std::array;
use std::f32::consts::TAU;

use crate::sets::prelude::*;

inventory::submit!(Case::new(module_path!(), include_str!("soft_bits.cu"), run));

const BITS: usize = 5;
const POINTS: usize = 1 << BITS;
/// How many symbols the rayon peer takes side by side.
const LANES: usize = 16;

/// From the squared distances to the nearest points whose bit is 0 and 1.
#[device]
#[inline(always)]
fn likelihood(zero: f32, one: f32, gain: f32) -> i8 {
    ((one - zero) * gain).round().clamp(-127.0, 127.0) as i8
}

#[kernel]
fn soft_bits(bits: &mut [[i8; BITS]], symbols: &[[f32; 2]], points: &[[f32; 2]], gain: f32) {
    let [i, q] = symbols[global_id()];
    let mut nearest = [[f32::INFINITY; 2]; BITS];
    for label in 0..POINTS {
        let distance = (i - points[label][0]).powi(2) + (q - points[label][1]).powi(2);
        for bit in 0..BITS {
            let best = &mut nearest[bit][(label >> bit) & 1];
            *best = best.min(distance);
        }
    }
    bits[global_id()] = nearest.map(|[zero, one]| likelihood(zero, one, gain));
}

#[inline(always)]
fn side_by_side(
    bits: &mut [[i8; BITS]; LANES],
    symbols: &[[f32; 2]; LANES],
    points: &[[f32; 2]],
    gain: f32,
) {
    let (i, q) = (symbols.map(|it| it[0]), symbols.map(|it| it[1]));
    let mut nearest = [[[f32::INFINITY; LANES]; 2]; BITS];
    for (label, [x, y]) in points[..POINTS].iter().enumerate() {
        let distances: [f32; LANES] = array::from_fn(|k| (i[k] - x).powi(2) + (q[k] - y).powi(2));
        for bit in 0..BITS {
            for (best, &distance) in nearest[bit][(label >> bit) & 1].iter_mut().zip(&distances) {
                *best = if distance < *best { distance } else { *best };
            }
        }
    }
    for (bit, [zero, one]) in nearest.iter().enumerate() {
        for k in 0..LANES {
            bits[k][bit] = likelihood(zero[k], one[k], gain);
        }
    }
}

multiversion!(
    /// A frame is a whole number of lanes.
    fn with_rayon(bits: &mut [[i8; BITS]], symbols: &[[f32; 2]], points: &[[f32; 2]], gain: f32) {
        let chunks = bits.par_chunks_mut(CHUNK).zip(symbols.par_chunks(CHUNK));
        chunks.for_each(|(bits, symbols)| {
            for (bits, symbols) in bits.as_chunks_mut().0.iter_mut().zip(symbols.as_chunks().0) {
                side_by_side(bits, symbols, points, gain);
            }
        })
    }
);

/// The points lie on rings of 4, 12 and 16.
fn point(label: usize) -> [f32; 2] {
    let (radius, count) = match label {
        0..4 => (0.24, 4.0),
        4..16 => (0.69, 12.0),
        _ => (1.28, 16.0),
    };
    let (sin, cos) = (TAU * (label as f32 + 0.5) / count).sin_cos();
    [radius * cos, radius * sin]
}

fn run(bench: &mut Bench) -> Result<()> {
    let n = bench.size(3200, 300, 1) * 12_960;
    let gain = 90f32;
    let constellation: [_; POINTS] = array::from_fn(point);
    let points = bench.array(POINTS, point)?;
    let symbols = bench.array(n, |i| {
        let [x, y] = constellation[mix(i as u32, 1) as usize % POINTS];
        [x + 0.4 * (unit(i, 2) - 0.5), y + 0.4 * (unit(i, 3) - 0.5)]
    })?;
    let args: Arguments = &[&OUTPUT, &symbols, &points, &gain, &n];
    let job = Job::new(bench.zeros(n)?, |bits, it| {
        it.launch(soft_bits(bits, &*symbols, &*points, gain), n)
    })
    .rayon(|bits, _| with_rayon(bits, symbols.host(), points.host(), gain))
    .plain(Peer::new("soft_bits_plain", &[n], LINE, args))
    // Rounding decides between two levels for a few bits.
    .within(Tolerance::default().except(2e-4));
    bench.run(job)
}
