//! A step of a periodic phase-field model of a metal's grains, with a field for each orientation.

use crate::sets::prelude::*;

inventory::submit!(Case::new(
    module_path!(),
    include_str!("grain_growth.cu"),
    run
));

/// The cost of a gradient.
const KAPPA: f64 = 0.5;

/// The Allen-Cahn equation. `squares` is the sum of the squares of all the fields at this point.
#[device]
#[inline(always)]
fn relaxed(eta: f64, neighbours: f64, squares: f64, dt: f64) -> f64 {
    let force = eta * (2.0 * squares - eta * eta - 1.0);
    eta + dt * (KAPPA * (neighbours - 4.0 * eta) - force)
}

#[kernel]
fn grain_growth(next: &mut View<f64, 3>, eta: &View<f64, 3>, dt: f64) {
    let ([y, x], [fields, h, w]) = (global_index(), eta.shape());
    let (north, south) = (
        if y == 0 { h - 1 } else { y - 1 },
        if y == h - 1 { 0 } else { y + 1 },
    );
    let (west, east) = (
        if x == 0 { w - 1 } else { x - 1 },
        if x == w - 1 { 0 } else { x + 1 },
    );
    let squares: f64 = (0..fields).map(|k| eta[[k, y, x]].powi(2)).sum();
    for k in 0..fields {
        let neighbours =
            eta[[k, north, x]] + eta[[k, south, x]] + eta[[k, y, west]] + eta[[k, y, east]];
        next[[k, y, x]] = relaxed(eta[[k, y, x]], neighbours, squares, dt);
    }
}

multiversion!(
    fn with_rayon(next: &mut [f64], eta: &[f64], dt: f64, h: usize, w: usize) {
        // A task writes the same row of every field.
        let mut rows: Vec<Vec<&mut [f64]>> = (0..h).map(|_| Vec::new()).collect();
        for (i, row) in next.chunks_exact_mut(w).enumerate() {
            rows[i % h].push(row);
        }
        rows.into_par_iter().enumerate().for_each(|(y, rows)| {
            let row = |k: usize, y: usize| &eta[(k * h + y % h) * w..][..w];
            let mut squares = vec![0.0; w];
            for k in 0..rows.len() {
                for (sum, eta) in squares.iter_mut().zip(row(k, y)) {
                    *sum += eta * eta;
                }
            }
            for (k, next) in rows.into_iter().enumerate() {
                let (north, here, south) = (row(k, y + h - 1), row(k, y), row(k, y + 1));
                let (next, squares) = (&mut next[..w], &squares[..w]);
                let at = |west: usize, x: usize, east: usize| {
                    let neighbours = north[x] + south[x] + here[west] + here[east];
                    relaxed(here[x], neighbours, squares[x], dt)
                };
                next[0] = at(w - 1, 0, 1);
                for x in 1..w - 1 {
                    next[x] = at(x - 1, x, x + 1);
                }
                next[w - 1] = at(w - 2, w - 1, 0);
            }
        })
    }
);

fn run(bench: &mut Bench) -> Result<()> {
    let (fields, side, dt) = (12, bench.size(2400, 1200, 40), 0.1f64);
    let shape = [fields, side, side];
    // A melt that has just been quenched.
    let eta = bench.array(shape, |i| 0.4 * f64::from(unit(i, 1) - 0.5))?;
    let args: Arguments = &[&OUTPUT, &eta, &dt, &fields, &side, &side];
    let job = Job::new(bench.zeros(shape)?, |next, it| {
        it.launch(grain_growth(next, &*eta, dt), [side, side])
    })
    .rayon(|next, _| with_rayon(next, eta.host(), dt, side, side))
    .plain(Peer::new("grain_growth_plain", &[side, side], TILE, args))
    .within(Tolerance::f64(1e-15, 0.0));
    bench.run(job)
}
