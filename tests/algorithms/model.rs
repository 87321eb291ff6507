use gridlane::algorithms::matmul::triton::{Candidate, Gpu, prune};
use gridlane::algorithms::matmul::{Config, estimate_matmul, ranked_configs};
use gridlane::{DeviceInfo, Figures};

use super::*;

/// The values come from running Triton's function with these figures of an A100.
#[test]
fn tritons_estimates_are_reproduced() {
    let cases = [
        (
            [4096, 4096, 4096],
            [128, 256, 1, 8],
            [0.410428, 0.419753, 0.0342936, 0.454047],
        ),
        (
            [512, 512, 512],
            [64, 64, 1, 4],
            [0.00135273, 0.00251625, 0.000551810, 0.00306806],
        ),
        (
            [16, 1024, 8192],
            [16, 64, 4, 2],
            [0.00270546, 0.0117536, 0.000172441, 0.0119260],
        ),
        (
            [128, 128, 1024],
            [128, 128, 1, 4],
            [0.0108218, 0.0108295, 0.00112808, 0.0119576],
        ),
    ];
    for (shape, [rows, cols, split, subgroups], want) in cases {
        let candidate = Candidate::new([rows, cols, 32], split, subgroups, 3);
        let estimate = Gpu::new(108, 1555.2, 311.86944).estimate(shape, 2, candidate);
        let got = [
            estimate.compute,
            estimate.load,
            estimate.store,
            estimate.total(),
        ];
        let is_near = |(got, want): (&f64, f64)| (got / want - 1.0).abs() < 1e-5;
        assert!(got.iter().zip(want).all(is_near), "{shape:?}: {got:?}");
    }
}

#[test]
fn tritons_pruning_keeps_the_two_nearest_stage_counts_that_fit() {
    let staged = |tile| (2..=6).map(move |stages| Candidate::new(tile, 1, 4, stages));
    let all: Vec<_> = staged([64, 64, 32]).chain(staged([256, 128, 64])).collect();
    let kept: Vec<_> = prune(&all, 2, 100 << 10)
        .iter()
        .map(|it| (it.tile[0], it.stages))
        .collect();
    // A step of the first takes 128 clocks, so it wants 2.3 stages. Three of the second do not fit.
    assert_eq!(kept, [(64, 3), (64, 4), (256, 2)]);
}

fn gpu(
    target: &str,
    unit: MatrixUnit,
    shared_kib: u64,
    [units, mhz, memory_mhz, bus_bits]: [u32; 4],
) -> DeviceInfo {
    let mut info = DeviceInfo::new(target, target, DeviceKind::DiscreteGpu);
    (info.target, info.limits.shared_bytes) = (target.to_owned(), shared_kib << 10);
    (info.matrix_unit, info.subgroup_size) = (Some(unit), unit.lanes() as usize);
    info.has_copy_engine = unit == MatrixUnit::Hopper;
    let hardware = &mut info.hardware;
    (hardware.compute_units, hardware.memory_bus_bits) = (units, bus_bits);
    (hardware.clock_khz, hardware.memory_clock_khz) = (1000 * mhz, 1000 * memory_mhz);
    info
}

pub fn gpus() -> [DeviceInfo; 4] {
    [
        gpu("sm_90", MatrixUnit::Hopper, 227, [132, 1980, 2619, 5120]),
        gpu("sm_80", MatrixUnit::Ampere, 163, [108, 1410, 1215, 5120]),
        gpu("gfx942", MatrixUnit::Cdna2, 64, [304, 2100, 1300, 8192]),
        gpu("gfx1100", MatrixUnit::Rdna3, 64, [96, 2500, 1250, 384]),
    ]
}

#[test]
fn choices_suit_the_shape_on_both_makers_gpus() {
    for info in gpus() {
        let best = |shape| ranked_configs::<f16>(&info, shape)[0];
        let area = |config: Config| config.tile()[0] * config.tile()[1];
        let (large, small) = (best([8192; 3]), best([256; 3]));
        assert!(area(large) >= 4 * area(small), "{info}: {large}, {small}");
        assert_eq!([large.split(), small.split()], [1, 1], "{info}");
        assert!(best([64, 64, 65536]).split() >= 16, "{info}");
        assert!(best([8, 8192, 1024]).tile()[0] <= 64, "{info}");

        let figures = Figures::of(&info);
        let seconds = estimate_matmul::<f16>(&info, [8192; 3], large)
            .unwrap()
            .as_secs_f64();
        let share = 2.0 * 8192f64.powi(3) / seconds / figures.matrix.f16.unwrap().value;
        let most = if info.has_copy_engine { 0.9 } else { 0.7 };
        assert!((0.2..most).contains(&share), "{info}: {share}");
        assert!(Gpu::of(&figures, figures.matrix.f16).is_some());
    }
}

#[test]
fn a_last_round_and_a_padded_tile_cost_as_much_as_full_ones() {
    let [info, ..] = gpus();
    let is_largest = |config: &Config| config.tile() == [128, 256] && config.depth() == 128;
    let config = Config::all::<f16>(&info)
        .into_iter()
        .find(is_largest)
        .unwrap();
    let time = |rows| {
        estimate_matmul::<f16>(&info, [rows, 512, 4096], config)
            .unwrap()
            .as_secs_f64()
    };
    // 66 rows of tiles are one for each of the 132 compute units.
    let ratios = [66 * 128 - 127, 66 * 128 + 1].map(|rows| time(rows) / time(66 * 128));
    assert!(
        (0.98..=1.0).contains(&ratios[0]) && (1.85..2.0).contains(&ratios[1]),
        "{ratios:?}"
    );
}

#[test]
fn unknown_figures_give_an_order_but_no_estimate() {
    let device = CheckDevice::new();
    for shape in [[0; 3], [100; 3], [usize::MAX; 3]] {
        let ranked = ranked_configs::<f32>(device.info(), shape);
        assert_eq!(
            estimate_matmul::<f32>(device.info(), shape, ranked[0]),
            None
        );
    }
    assert_eq!(ranked_configs::<f32>(CpuDevice::new().info(), [100; 3]), []);
}
