//! Our PTX with no GPU: a simulator runs it, and NVIDIA's assembler takes it.

mod products;
mod rare_paths;
mod simulator;

use gridlane_check::CheckDevice;
use gridlane_conformance::{Double, Suite, always_widening, random};
use gridlane_core::{AnyDevice, Device};
use gridlane_cuda::SmTarget;

use self::simulator::Simulator;
use crate::ptxas::Ptxas;

/// Runs each kernel's PTX for a GPU, after assembling it if there is an assembler.
fn simulated(gpu: &'static str, assembler: Option<Ptxas>) -> AnyDevice {
    let target = SmTarget::parse(gpu).unwrap();
    // Doubles with one label are one device, and would share their compiled kernels.
    let label = std::thread::current().name().unwrap_or_default().to_owned();
    let device = Double::new(&Simulator::new(target), &label).watching(move |kernel| {
        let ptx = target.ptx(kernel)?.text;
        assembler
            .iter()
            .try_for_each(|it| it.assemble(&ptx, gpu).map(drop))
    });
    device.to_any()
}

mod on_hopper {
    gridlane_conformance::tests!(super::simulated("sm_90", super::Ptxas::new()));
}

#[test]
fn tiles_conform_on_ampere_and_blackwell() {
    for (gpu, assembler) in [("sm_80", Ptxas::oldest()), ("sm_120", Ptxas::new())] {
        Suite::new()
            .area("tiles")
            .assert_passes(&simulated(gpu, assembler));
    }
}

/// Maxwell lacks a conversion to `bf16`, and some atomics of 64 and of 16 bits.
#[test]
fn what_maxwell_lacks_is_made_up_for() {
    let suite = Suite::new().retain(|case| {
        let name = case.name();
        let is_lacking = name.contains("f64") || name.contains("f16");
        name.contains("bf16") || case.area() == "atomics" && is_lacking
    });
    suite.assert_passes(&simulated("sm_52", Ptxas::oldest()));
}

/// Each GPU gets kernels of its own. `GRIDLANE_SEEDS` asks for more.
fn compare_random_kernels(gpus: [&'static str; 3], assembler: Option<Ptxas>, first_turn: u64) {
    let seeds = std::env::var("GRIDLANE_SEEDS").map_or(20, |it| it.parse().unwrap());
    for (turn, gpu) in (first_turn..).zip(gpus) {
        let device = always_widening(&simulated(gpu, assembler.clone()));
        random::compare(
            &[device],
            &CheckDevice::new().to_any(),
            turn * seeds..(turn + 1) * seeds,
        )
        .unwrap_or_else(|why| panic!("{why}"));
    }
}

#[test]
fn random_kernels_keep_their_meaning_on_old_gpus() {
    compare_random_kernels(["sm_52", "sm_70", "sm_86"], Ptxas::oldest(), 0);
}

#[test]
fn random_kernels_keep_their_meaning_on_new_gpus() {
    compare_random_kernels(["sm_75", "sm_90", "sm_120"], Ptxas::new(), 3);
}

#[test]
fn random_derivatives_agree() {
    let counts = random::derivatives::check(&simulated("sm_90", Ptxas::new()), 0..4);
    assert_eq!(counts.unwrap_or_else(|what| panic!("{what}")).refused, 0);
}
