//! A disc of stars under their own gravity, which keeps its energy as it winds up.
//!
//! `cargo run --example nbody [-- PICTURE.png [STEPS [STARS]]]`

mod picture;

use std::error::Error;

use bytemuck::{Pod, Zeroable};
use gridlane::prelude::*;

const STEP: f32 = 0.01;
/// The square of the distance within which gravity stops growing.
const SOFTENING: f32 = 0.0025;
/// The disc's share of the mass. The rest is in the first star, at the centre.
const DISC_MASS: f32 = 0.2;
const PIXELS: usize = 512;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable, DeviceType)]
struct Star {
    position: [f32; 3],
    mass: f32,
}

#[device]
impl Star {
    /// The way to another star, and the reciprocal of its softened length.
    fn towards(self, other: Star) -> ([f32; 3], f32) {
        let [x, y, z] = [0, 1, 2].map(|axis| other.position[axis] - self.position[axis]);
        (
            [x, y, z],
            (x * x + y * y + z * z + SOFTENING).sqrt().recip(),
        )
    }
}

/// The stars lie on a sunflower's spiral, each in a circular orbit.
#[kernel]
fn place(stars: &mut [Star], velocities: &mut [[f32; 3]]) {
    let (i, count) = (global_id(), range_len() as f32);
    let inside = i as f32 / count;
    let (radius, (sin, cos)) = (0.2 + 0.8 * inside, (i as f32 * 2.399_963).sin_cos());
    let speed = ((1.0 - DISC_MASS + DISC_MASS * inside) / radius).sqrt();
    if i == 0 {
        stars[i].mass = 1.0 - DISC_MASS;
    } else {
        stars[i].mass = DISC_MASS / count;
        stars[i].position = [radius * cos, radius * sin, 0.02 * (i as f32).sin()];
        velocities[i] = [-speed * sin, speed * cos, 0.0];
    }
}

#[kernel]
fn kick(velocities: &mut [[f32; 3]], stars: &[Star], time: f32) {
    let (i, mut pull) = (global_id(), [0.0f32; 3]);
    for &other in stars {
        let (way, nearness) = stars[i].towards(other);
        for axis in 0..3 {
            pull[axis] += way[axis] * other.mass * nearness.powi(3);
        }
    }
    for axis in 0..3 {
        velocities[i][axis] += pull[axis] * time;
    }
}

#[kernel]
fn drift(stars: &mut [Star], velocities: &[[f32; 3]], time: f32) {
    let i = global_id();
    for axis in 0..3 {
        stars[i].position[axis] += velocities[i][axis] * time;
    }
}

/// Each star's kinetic energy, and its half of the potential energy of each pair that it is in.
#[kernel]
fn energies(out: &mut [f32], stars: &[Star], velocities: &[[f32; 3]]) {
    let i = global_id();
    let [x, y, z] = velocities[i];
    let mut twice = x * x + y * y + z * z;
    for j in 0..stars.len() {
        if j != i {
            twice -= stars[j].mass * stars[i].towards(stars[j]).1;
        }
    }
    out[i] = 0.5 * stars[i].mass * twice;
}

#[kernel]
fn expose(counts: &mut View<Atomic<u32>, 2>, stars: &[Star]) {
    let [x, y, _] = stars[global_id()]
        .position
        .map(|at| (at / 2.8 + 0.5) * PIXELS as f32);
    if x.min(y) >= 0.0 && x.max(y) < PIXELS as f32 {
        counts[[y as usize, x as usize]].fetch_add(1);
    }
}

#[kernel]
fn paint(pixels: &mut [[u8; 3]], counts: &[u32]) {
    let light = (counts[global_id()] as f32).sqrt();
    pixels[global_id()] = [170.0, 200.0, 255.0].map(|tint: f32| (tint * light) as u8);
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut args = std::env::args().skip(1);
    let path = args.next().unwrap_or_else(|| "nbody.png".to_owned());
    let steps: u32 = args.next().map_or(Ok(400), |steps| steps.parse())?;
    let count: usize = args.next().map_or(Ok(4096), |count| count.parse())?;
    let device = default_device()?;
    println!("device: {device}");

    let (mut stars, mut velocities) =
        (Array::zeros(&device, count)?, Array::zeros(&device, count)?);
    let energy = |stars: &Array<Star>, velocities: &Array<[f32; 3]>| -> gridlane::Result<f32> {
        let mut each = Array::zeros(&device, count)?;
        energies(&mut each, stars, velocities).launch(count)?;
        Ok(each.to_vec()?.into_iter().sum())
    };
    place(&mut stars, &mut velocities).launch(count)?;
    let before = energy(&stars, &velocities)?;
    for _ in 0..steps {
        drift(&mut stars, &velocities, STEP / 2.0).launch(count)?;
        kick(&mut velocities, &stars, STEP).launch(count)?;
        drift(&mut stars, &velocities, STEP / 2.0).launch(count)?;
    }
    let after = energy(&stars, &velocities)?;
    println!("{steps} steps of {count} stars: the energy went from {before:.6} to {after:.6}");
    assert!((after - before).abs() <= 1e-3 * before.abs());

    let mut counts = Array::zeros(&device, [PIXELS; 2])?;
    let mut pixels = Array::zeros(&device, [PIXELS; 2])?;
    expose(&mut counts, &stars).launch(count)?;
    paint(&mut pixels, &counts).launch([PIXELS; 2])?;
    picture::save(&path, &pixels)
}
