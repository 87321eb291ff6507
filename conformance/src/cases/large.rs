//! Ranges and arrays whose indexes do not fit in 32 bits, and long runs.

use super::prelude::*;
use super::programs::check_scan;

const COMPILED: Capability = Capability::CompiledCode;
const BYTES: usize = (1 << 31) + 5;

pub fn register(cases: &mut Registry) {
    add!(cases:
        a_range_beyond_32_bits[Capability::Endurance],
        a_plane_beyond_32_bits[Capability::Endurance],
        an_array_beyond_31_bits[Capability::Endurance, Capability::ArrayBytes(BYTES as u64)],
        steps_through_an_array_beyond_31_bits[COMPILED, Capability::ArrayBytes(BYTES as u64)],
        a_scan_is_right_every_time[Capability::Endurance],
        a_loop_of_a_million_steps[Capability::Endurance],
    );
}

/// Counts the visits to three far-apart items, and to the last.
#[kernel]
fn landmarks(visits: &[Atomic<u32>], last: &mut [u64]) {
    let id = global_id();
    if id % (1 << 31) == 1 {
        visits[id >> 31].fetch_add(1);
    }
    if id + 1 >= range_len() {
        last[0] = id as u64;
    }
}

fn check_landmarks<const N: usize>(device: &AnyDevice, range: [usize; N], last_id: u64) -> Checked {
    let (mut visits, mut last) = (Array::zeros(device, 3)?, Array::zeros(device, 1)?);
    landmarks(&mut visits, &mut last).launch(range)?;
    elements(visits.to_vec()?, [1; 3])?;
    elements(last.to_vec()?, [last_id])
}

fn a_range_beyond_32_bits(device: &AnyDevice) -> Checked {
    check_landmarks(device, [(1 << 32) + 3], 4_294_967_298)
}

/// Each axis fits in 32 bits, but their product does not.
fn a_plane_beyond_32_bits(device: &AnyDevice) -> Checked {
    check_landmarks(device, [65_537, 65_536], 65_537 * 65_536 - 1)
}

fn an_array_beyond_31_bits(device: &AnyDevice) -> Checked {
    #[kernel]
    fn pattern(bytes: &mut [u8]) {
        bytes[global_id()] = (global_id() % 251) as u8;
    }
    let mut bytes = Array::zeros(device, BYTES)?;
    pattern(&mut bytes).launch(BYTES)?;
    for start in [0, 1 << 30, BYTES - 1000] {
        elements(
            bytes.slice(start..start + 1000)?.to_vec()?,
            (start..start + 1000).map(|i| (i % 251) as u8),
        )?;
    }
    elements(bytes.slice(BYTES - 1..)?.to_vec()?, [191])
}

fn steps_through_an_array_beyond_31_bits(device: &AnyDevice) -> Checked {
    #[kernel]
    fn mark(bytes: &mut [u8], step: usize) {
        bytes[global_id() * step + 3] = global_id() as u8 + 1;
    }
    let mut bytes = Array::zeros(device, BYTES)?;
    mark(&mut bytes, 1 << 25).launch(65)?;
    elements(bytes.slice(..5)?.to_vec()?, [0, 0, 0, 1, 0])?;
    elements(bytes.slice(BYTES - 5..)?.to_vec()?, [0, 0, 0, 65, 0])
}

fn a_scan_is_right_every_time(device: &AnyDevice) -> Checked {
    check_scan(device, 16_384, 100)?;
    check_scan(device, 1_000_003, 100)
}

fn a_loop_of_a_million_steps(device: &AnyDevice) -> Checked {
    #[device]
    fn stir(seed: u32, steps: u32) -> u32 {
        (0..steps).fold(seed, |bits, step| bits.wrapping_mul(31) ^ step)
    }
    #[kernel]
    fn run(out: &mut [u32], steps: u32) {
        out[global_id()] = stir(global_id() as u32, steps);
    }
    let mut out = Array::zeros(device, 3)?;
    run(&mut out, 1_000_000).launch(3)?;
    elements(out.to_vec()?, (0..3).map(|seed| stir(seed, 1_000_000)))
}
