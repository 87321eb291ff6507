//! Heat spreads over a plate from three burners, and leaks out at its cold edges.
//!
//! `cargo run --example heat [-- PICTURE.png [STEPS]]`

mod picture;

use std::error::Error;
use std::time::Instant;

use gridlane::prelude::*;
use indicatif::ProgressBar;

const SIZE: usize = 512;
/// The explicit scheme is stable up to a quarter.
const DIFFUSION: f32 = 0.24;
/// The centre and the radius of each, as shares of the plate.
const BURNERS: [[f32; 3]; 3] = [[0.30, 0.28, 0.07], [0.62, 0.40, 0.04], [0.52, 0.72, 0.10]];

#[kernel]
fn light(heating: &mut View<f32, 2>) {
    let [row, col] = global_index();
    for [y, x, radius] in BURNERS {
        let distance = (row as f32 / SIZE as f32 - y).hypot(col as f32 / SIZE as f32 - x);
        if (distance - radius).abs() < 0.008 {
            heating[[row, col]] = 0.0024;
        }
    }
}

#[kernel]
fn step(next: &mut View<f32, 2>, now: &View<f32, 2>, heating: &View<f32, 2>) {
    let [y, x] = global_index();
    let [rows, cols] = now.shape();
    if y == 0 || x == 0 || y == rows - 1 || x == cols - 1 {
        return;
    }
    let around = now[[y - 1, x]] + now[[y + 1, x]] + now[[y, x - 1]] + now[[y, x + 1]];
    next[[y, x]] = now[[y, x]] + DIFFUSION * (around - 4.0 * now[[y, x]]) + heating[[y, x]];
}

/// From black through red and yellow to white.
#[kernel]
fn paint(pixels: &mut [[u8; 3]], temperature: &[f32], hottest: f32) {
    let glow = 3.0 * (temperature[global_id()] / hottest).sqrt();
    for channel in 0..3 {
        pixels[global_id()][channel] = (255.0 * (glow - channel as f32)) as u8;
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut args = std::env::args().skip(1);
    let path = args.next().unwrap_or_else(|| "heat.png".to_owned());
    let steps: u64 = args.next().map_or(Ok(6000), |steps| steps.parse())?;
    let device = default_device()?;
    println!("device: {device}");

    let plate = || Array::zeros(&device, [SIZE, SIZE]);
    let (mut heating, mut now, mut next) = (plate()?, plate()?, plate()?);
    light(&mut heating).launch([SIZE, SIZE])?;
    // The first launch of a kernel compiles it, so it stays out of the time.
    step(&mut now, &next, &heating).launch([SIZE, SIZE])?;
    device.synchronize()?;

    let (bar, start) = (ProgressBar::new(steps), Instant::now());
    for done in 0..steps {
        step(&mut next, &now, &heating).launch([SIZE, SIZE])?;
        std::mem::swap(&mut now, &mut next);
        if done % 500 == 0 {
            // Launches only queue work, so the bar would run ahead without this.
            device.synchronize()?;
            bar.set_position(done);
        }
    }
    device.synchronize()?;
    let seconds = start.elapsed().as_secs_f64();
    bar.finish_and_clear();
    let rate = steps as f64 * now.len() as f64 / seconds / 1e9;
    println!(
        "{steps} steps of {SIZE} x {SIZE} cells in {seconds:.2} s: {rate:.2} billion cells a second"
    );

    let hottest = now.to_vec()?.into_iter().fold(0.0, f32::max);
    let mut pixels = Array::zeros(&device, [SIZE, SIZE])?;
    paint(&mut pixels, &now, hottest).launch(now.len())?;
    picture::save(&path, &pixels)
}
