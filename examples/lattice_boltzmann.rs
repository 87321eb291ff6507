//! A flow past a cylinder sheds a street of vortices, by the lattice Boltzmann method (D2Q9).
//!
//! `cargo run --example lattice_boltzmann [-- PICTURE.png [STEPS [ROWS]]]`

mod picture;

use std::error::Error;

use gridlane::prelude::*;
use indicatif::ProgressBar;

/// Each cell holds how much fluid moves in each of these directions, as `[down, right]`. The
/// opposite of direction `d` is `8 - d`.
const DIRECTIONS: [[i32; 2]; 9] = [
    [-1, -1],
    [-1, 0],
    [-1, 1],
    [0, -1],
    [0, 0],
    [0, 1],
    [1, -1],
    [1, 0],
    [1, 1],
];
/// The speed of the incoming fluid, in cells a step.
const INFLOW: f32 = 0.1;
const REYNOLDS: f32 = 120.0;

/// The cylinder's diameter, in cells.
#[device]
fn diameter(rows: usize) -> f32 {
    rows as f32 / 6.0
}

/// The cylinder is a little off the middle, or the wake would stay symmetric for long.
#[device]
fn is_solid(y: usize, x: usize, rows: usize) -> bool {
    let [down, right] = [y as f32 - 0.48 * rows as f32, x as f32 - 0.6 * rows as f32];
    (down * down + right * right).sqrt() < diameter(rows) / 2.0
}

/// The density and the velocity of a cell.
#[device]
fn moments(cell: [f32; 9]) -> (f32, [f32; 2]) {
    let (mut density, mut momentum) = (0.0, [0.0f32; 2]);
    for d in 0..9 {
        density += cell[d];
        momentum[0] += cell[d] * DIRECTIONS[d][0] as f32;
        momentum[1] += cell[d] * DIRECTIONS[d][1] as f32;
    }
    (density, momentum.map(|part| part / density))
}

/// What moves in direction `d`, in a fluid that is at rest with itself.
#[device]
fn equilibrium(d: usize, density: f32, [v, u]: [f32; 2]) -> f32 {
    let [down, right] = DIRECTIONS[d];
    let weight = 4.0 / 9.0 / (1 << (2 * (down.abs() + right.abs()))) as f32;
    let along = 3.0 * (down as f32 * v + right as f32 * u);
    weight * density * (1.0 + along + 0.5 * along * along - 1.5 * (v * v + u * u))
}

#[kernel]
fn start(fluid: &mut View<f32, 3>) {
    let [d, y, x] = global_index();
    fluid[[d, y, x]] = equilibrium(d, 1.0, [0.0, INFLOW]);
}

/// Streams fluid in from the neighbours, and relaxes it. The outer cells keep the inflow.
#[kernel]
fn step(next: &mut View<f32, 3>, now: &View<f32, 3>, relaxation: f32) {
    let [y, x] = global_index().map(|inner| inner + 1);
    let mut cell = [0.0f32; 9];
    for d in 0..9 {
        let [down, right] = DIRECTIONS[d];
        cell[d] = now[[d, y + 1 - (down + 1) as usize, x + 1 - (right + 1) as usize]];
    }
    let (density, velocity) = moments(cell);
    let bounces = is_solid(y, x, now.shape()[1]);
    for d in 0..9 {
        let relaxed = cell[d] + relaxation * (equilibrium(d, density, velocity) - cell[d]);
        next[[d, y, x]] = if bounces { cell[8 - d] } else { relaxed };
    }
}

#[kernel]
fn measure(velocity: &mut View<[f32; 2], 2>, fluid: &View<f32, 3>) {
    let [y, x] = global_index();
    if !is_solid(y, x, fluid.shape()[1]) {
        velocity[[y, x]] = moments([0, 1, 2, 3, 4, 5, 6, 7, 8].map(|d| fluid[[d, y, x]])).1;
    }
}

/// Red where the fluid turns clockwise, and blue where it turns the other way.
#[kernel]
fn paint(pixels: &mut View<[u8; 3], 2>, velocity: &View<[f32; 2], 2>) {
    let [row, col] = global_index();
    let [y, x, rows] = [row + 1, col + 1, velocity.shape()[0]];
    let curl = velocity[[y, x + 1]][0] - velocity[[y, x - 1]][0] - velocity[[y + 1, x]][1]
        + velocity[[y - 1, x]][1];
    let turn = (0.3 * curl * diameter(rows) / INFLOW).tanh();
    let colour = [1.0 + turn, 1.0 - 0.8 * turn.abs(), 1.0 - turn].map(|part| (255.0 * part) as u8);
    pixels[[row, col]] = if is_solid(y, x, rows) {
        [40; 3]
    } else {
        colour
    };
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut args = std::env::args().skip(1);
    let path = args.next().unwrap_or_else(|| "flow.png".to_owned());
    let steps: u64 = args.next().map_or(Ok(10_000), |steps| steps.parse())?;
    let rows: usize = args.next().map_or(Ok(128), |rows| rows.parse())?;
    if rows < 12 {
        return Err("the channel needs at least 12 rows".into());
    }
    let device = default_device()?;
    println!("device: {device}");

    let (shape, inner) = ([9, rows, 4 * rows], [rows - 2, 4 * rows - 2]);
    let (mut now, mut next) = (Array::zeros(&device, shape)?, Array::zeros(&device, shape)?);
    start(&mut now).launch(shape)?;
    next.copy_from(&now)?;
    let viscosity = INFLOW * diameter(rows) / REYNOLDS;
    let bar = ProgressBar::new(steps);
    for done in 0..steps {
        step(&mut next, &now, 1.0 / (3.0 * viscosity + 0.5)).launch(inner)?;
        std::mem::swap(&mut now, &mut next);
        if done % 500 == 0 {
            // Launches only queue work, so the bar would run ahead without this.
            device.synchronize()?;
            bar.set_position(done);
        }
    }
    bar.finish_and_clear();

    let mut velocity = Array::zeros(&device, [rows, 4 * rows])?;
    measure(&mut velocity, &now).launch([rows, 4 * rows])?;
    let speeds = velocity.to_vec()?.into_iter().map(|[v, u]| v.hypot(u));
    let fastest = speeds.max_by(f32::total_cmp).unwrap_or(0.0) / INFLOW;
    println!("after {steps} steps, the fastest fluid has {fastest:.3} times the inflow's speed");

    let mut pixels = Array::zeros(&device, inner)?;
    paint(&mut pixels, &velocity).launch(inner)?;
    picture::save(&path, &pixels)
}
