//! Derived forces beside hand-written ones, and the gradient of a stencil beside JAX's.

use std::fs;
use std::time::Duration;

use gridlane::lang::autodiff::gradient;
use gridlane::prelude::*;

use crate::Result;
use crate::jobs::{Bench, agree, normal};
use crate::python::Python;
use crate::race::{Peer, on_device};

type Vector = [f32; 3];

#[device]
#[derive(Clone, Copy)]
struct LennardJones {
    epsilon: f32,
    sigma: f32,
    cutoff: f32,
}

#[device]
fn square([x, y, z]: Vector) -> f32 {
    x * x + y * y + z * z
}

#[device]
impl LennardJones {
    fn energy(self, apart: Vector) -> f32 {
        let s6 = (self.sigma * self.sigma * square(apart).recip()).powi(3);
        4.0 * self.epsilon * (s6 * s6 - s6)
    }

    fn force_by_hand(self, apart: Vector) -> Vector {
        let inverse = square(apart).recip();
        let s6 = (self.sigma * self.sigma * inverse).powi(3);
        let scale = 48.0 * self.epsilon * inverse * s6 * (s6 - 0.5);
        apart.map(|it| scale * it)
    }

    /// Adds the force of an atom at `other` on one at `own`.
    fn add_force(self, total: &mut Vector, own: Vector, other: Vector, is_derived: bool) {
        let apart = [0, 1, 2].map(|axis| own[axis] - other[axis]);
        if square(apart) < self.cutoff * self.cutoff {
            let force = match is_derived {
                true => gradient(|it| self.energy(it), apart).map(|slope| -slope),
                false => self.force_by_hand(apart),
            };
            for axis in 0..3 {
                total[axis] += force[axis];
            }
        }
    }
}

#[kernel]
fn all_pairs(force: &mut [Vector], x: &[Vector], law: LennardJones, #[constant] is_derived: bool) {
    let (i, mut total) = (global_id(), [0.0; 3]);
    for j in 0..x.len() {
        if j != i {
            law.add_force(&mut total, x[i], x[j], is_derived);
        }
    }
    force[i] = total;
}

#[kernel]
fn listed_pairs(
    force: &mut [Vector],
    x: &[Vector],
    neighbours: &View<u32, 2>,
    law: LennardJones,
    #[constant] is_derived: bool,
) {
    let (i, mut total) = (global_id(), [0.0; 3]);
    for k in 0..neighbours.shape()[0] {
        let j = neighbours[[k, i]] as usize;
        law.add_force(&mut total, x[i], x[j], is_derived);
    }
    force[i] = total;
}

/// A cubic lattice of this side, shaken a little.
fn lattice(device: &AnyDevice, side: usize) -> Result<Array<Vector>> {
    let position = |i: usize| {
        let cell = [i / side / side, i / side % side, i % side];
        [0, 1, 2].map(|axis| 1.1 * cell[axis] as f32 + 0.05 * ((3 * i + axis) as f32).sin())
    };
    let positions: Vec<Vector> = (0..side.pow(3)).map(position).collect();
    Ok(Array::from_slice(device, &positions)?)
}

/// For each atom of a lattice, the 80 nearest. Those that wrap round lie beyond any cutoff.
fn neighbours(device: &AnyDevice, side: usize) -> Result<Array<u32, 2>> {
    let offsets = (0..125).map(|it: isize| [it / 25, it / 5 % 5, it % 5].map(|it| it - 2));
    let near = offsets.filter(|it| (1..=6).contains(&it.iter().map(|it| it * it).sum::<isize>()));
    let moved = |i: usize, offset: [isize; 3]| {
        let cell = [i / side / side, i / side % side, i % side];
        let along = |axis: usize| (cell[axis] + side).wrapping_add_signed(offset[axis]) % side;
        ((along(0) * side + along(1)) * side + along(2)) as u32
    };
    let atoms = side.pow(3);
    let list: Vec<u32> = near
        .flat_map(|offset| (0..atoms).map(move |i| moved(i, offset)))
        .collect();
    Ok(Array::from_shape(
        device,
        [list.len() / atoms, atoms],
        &list,
    )?)
}

/// With all pairs and no cutoff, the time is that of the arithmetic. A list is what a simulation uses.
pub fn forces(bench: &Bench, name: &str) -> Result<()> {
    let device = &bench.device;
    let law = |cutoff| LennardJones {
        epsilon: 0.8,
        sigma: 1.05,
        cutoff,
    };

    let x = lattice(device, bench.size(16, 48))?;
    let (atoms, all) = (x.len(), format!("{name}/all_pairs"));
    race_forces(bench, &all, [atoms; 2], &|force, is_derived| {
        all_pairs(force, &x, law(f32::INFINITY), is_derived).launch(atoms)
    })?;

    let side = bench.size(32, 128);
    let (x, list) = (lattice(device, side)?, neighbours(device, side)?);
    let listed = format!("{name}/listed");
    race_forces(bench, &listed, list.shape(), &|force, is_derived| {
        listed_pairs(force, &x, &list, law(2.5), is_derived).launch(x.len())
    })
}

/// Launches the derived forces, or else the hand-written ones.
type Launcher<'a> = &'a dyn Fn(&mut Array<Vector>, bool) -> gridlane::Result<()>;

fn race_forces(
    bench: &Bench,
    name: &str,
    [partners, atoms]: [usize; 2],
    launch: Launcher<'_>,
) -> Result<()> {
    struct Forces<'a> {
        out: Array<Vector>,
        launch: Launcher<'a>,
        is_derived: bool,
    }

    impl Peer<f32> for Forces<'_> {
        fn time(&mut self, runs: u32) -> Result<Duration> {
            on_device(&self.out.device(), runs, || {
                (self.launch)(&mut self.out, self.is_derived)
            })
        }

        fn output(&self) -> Result<Vec<f32>> {
            Ok(self.out.to_vec()?.into_flattened())
        }
    }

    let forces = |is_derived| {
        Array::zeros(&bench.device, atoms).map(|out| Forces {
            out,
            launch,
            is_derived,
        })
    };
    let (mut derived, mut by_hand) = (forces(true)?, forces(false)?);
    let work = (partners * atoms, "Gpairs/s");
    bench.race(name, work, &mut |runs| derived.time(runs), &mut by_hand)?;
    agree(&derived.output()?, &by_hand.output()?, 1e-5)
}

/// `u` has a halo of one cell.
#[kernel]
fn diffuse(out: &mut View<f32, 2>, u: &View<f32, 2>, rate: &View<f32, 2>) {
    let at @ [y, x] = global_index();
    let centre = u[[y + 1, x + 1]];
    let around = u[[y, x + 1]] + u[[y + 2, x + 1]] + u[[y + 1, x]] + u[[y + 1, x + 2]];
    out[at] = centre + rate[at] * (around - 4.0 * centre);
}

/// Each side computes the stencil, and the gradients of a weighted sum of it by both of its inputs.
pub fn stencil(bench: &Bench, name: &str) -> Result<()> {
    let (device, n) = (&bench.device, bench.size(2048, 8192));
    let u = normal::<f32, 2>(device, [n + 2; 2], 1)?;
    let rate = normal::<f32, 2>(device, [n; 2], 2)?;
    let weights = normal::<f32, 2>(device, [n; 2], 3)?;
    let (mut out, mut seed) = (rate.try_clone()?, rate.try_clone()?);
    let (mut by_u, mut by_rate) = (u.try_clone()?, rate.try_clone()?);

    let folder = tempfile::tempdir()?;
    for (file, array) in [("u", &u), ("rate", &rate), ("weights", &weights)] {
        let data = array.to_vec()?;
        fs::write(folder.path().join(file), bytemuck::cast_slice(&data))?;
    }
    let platform = if bench.is_nvidia() { "gpu" } else { "cpu" };
    let args = [&folder.path().to_string_lossy(), &*n.to_string(), platform];
    let mut jax = Python::start(include_str!("derivatives.py"), "JAX", args)?;

    // The launch uses its seed up, and adds to the gradients. JAX's are fresh, so clearing them is timed.
    let mut once = || {
        seed.copy_from(&weights)?;
        on_device(device, 1, || {
            by_u.fill(0.0)?;
            by_rate.fill(0.0)?;
            diffuse(&mut out, &u, &rate)
                .gradient("out", &mut seed)
                .gradient("u", &mut by_u)
                .gradient("rate", &mut by_rate)
                .launch([n, n])
        })
    };
    let mut ours = |runs| (0..runs).map(|_| once()).sum();
    bench.race(name, (n * n, "Gcells/s"), &mut ours, &mut jax)?;

    for (file, array) in [("out", &out), ("by_u", &by_u), ("by_rate", &by_rate)] {
        let theirs: Vec<f32> = bytemuck::pod_collect_to_vec(&fs::read(folder.path().join(file))?);
        agree(&array.to_vec()?, &theirs, 1e-6).map_err(|why| format!("in `{file}`, {why}"))?;
    }
    Ok(())
}
