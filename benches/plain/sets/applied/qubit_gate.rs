//! Applies a gate on two qubits to a quantum computer's state vector, in place.

use std::array;
use std::f64::consts::FRAC_PI_2;
use std::ops::{Add, Mul};

use crate::sets::prelude::*;

inventory::submit!(Case::new(
    module_path!(),
    include_str!("qubit_gate.cu"),
    run
));

#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, DeviceType)]
struct Complex {
    re: f64,
    im: f64,
}

#[device]
impl Add for Complex {
    type Output = Self;

    #[inline(always)]
    fn add(self, z: Self) -> Self {
        Self {
            re: self.re + z.re,
            im: self.im + z.im,
        }
    }
}

#[device]
impl Mul for Complex {
    type Output = Self;

    #[inline(always)]
    fn mul(self, z: Self) -> Self {
        Self {
            re: self.re * z.re - self.im * z.im,
            im: self.re * z.im + self.im * z.re,
        }
    }
}

#[device]
#[inline(always)]
fn dot(row: &[Complex; 4], old: &[Complex; 4]) -> Complex {
    row[0] * old[0] + row[1] * old[1] + row[2] * old[2] + row[3] * old[3]
}

/// Moves up the bits from `position` on, and leaves a zero there.
#[device]
fn insert_zero(bits: usize, position: u32) -> usize {
    let below = bits & ((1 << position) - 1);
    ((bits - below) << 1) | below
}

/// An item takes the four amplitudes that differ only in the qubits `low` and `high`.
#[kernel]
fn qubit_gate(state: &mut [Complex], gate: &[[Complex; 4]], low: u32, high: u32) {
    let base = insert_zero(insert_zero(global_id(), low), high);
    let places = [
        base,
        base | 1 << low,
        base | 1 << high,
        base | 1 << low | 1 << high,
    ];
    let old = places.map(|at| state[at]);
    for (row, at) in places.into_iter().enumerate() {
        state[at] = dot(&gate[row], &old);
    }
}

multiversion!(
    fn with_rayon(state: &mut [Complex], gate: &[[Complex; 4]], low: u32, high: u32) {
        let gate: [[Complex; 4]; 4] = gate.try_into().expect("a gate has four rows");
        let run = 1 << low;
        state.par_chunks_exact_mut(2 << high).for_each(|block| {
            let (clear, set) = block.split_at_mut(1 << high);
            for (clear, set) in clear
                .chunks_exact_mut(2 * run)
                .zip(set.chunks_exact_mut(2 * run))
            {
                let ((a, b), (c, d)) = (clear.split_at_mut(run), set.split_at_mut(run));
                for (((a, b), c), d) in a.iter_mut().zip(b).zip(c).zip(d) {
                    let old = [*a, *b, *c, *d];
                    (*a, *b) = (dot(&gate[0], &old), dot(&gate[1], &old));
                    (*c, *d) = (dot(&gate[2], &old), dot(&gate[3], &old));
                }
            }
        })
    }
);

fn run(bench: &mut Bench) -> Result<()> {
    let n = 1usize << bench.size(25, 24, 13);
    let (low, high) = (5u32, 11u32);
    let scale = (6.0 / n as f64).sqrt();
    let state = bench.array(n, |i| {
        let [re, im] = [1, 2].map(|seed| scale * f64::from(unit(i, seed) - 0.5));
        Complex { re, im }
    })?;
    // A Fourier transform between random phases is unitary, so the state keeps its norm.
    let gate = bench.array(4, |row| -> [Complex; 4] {
        array::from_fn(|col| {
            let angle = FRAC_PI_2 * (row * col) as f64 + f64::from(unit(row, 3) + unit(col, 4));
            Complex {
                re: 0.5 * angle.cos(),
                im: 0.5 * angle.sin(),
            }
        })
    })?;
    let args: Arguments = &[&OUTPUT, &gate, &low, &high, &(n / 4)];
    let job = Job::new(state, |state, it| {
        it.launch(qubit_gate(state, &*gate, low, high), n / 4)
    })
    .rayon(|state, _| with_rayon(state, gate.host(), low, high))
    .plain(Peer::new("qubit_gate_plain", &[n / 4], LINE, args))
    .within(Tolerance::f64(1e-15 * scale, 1e-15));
    bench.run(job)
}
