use super::*;
use crate::DeviceKind;

/// Units, MHz, memory MHz and the bus's bits.
fn card(target: &str, name: &str, [units, mhz, memory_mhz, bits]: [u32; 4]) -> Figures {
    let mut info = DeviceInfo::new("card", name, DeviceKind::DiscreteGpu);
    info.target = target.to_owned();
    info.hardware.compute_units = units;
    info.hardware.clock_khz = 1000 * mhz;
    info.hardware.memory_clock_khz = 1000 * memory_mhz;
    info.hardware.memory_bus_bits = bits;
    Figures::of(&info)
}

/// After each card: TFLOP/s of `f64`, `f32` and `f16`, and GB/s, as its maker publishes them. Where
/// the maker assumes another clock than the driver reports, the figure is for the driver's.
#[rustfmt::skip]
const CARDS: &[(&str, &str, [u32; 4], [f64; 4])] = &[
    ("gfx906", "MI50", [60, 1725, 1000, 4096], [6.6, 13.25, 26.5, 1024.0]),
    ("gfx908", "MI100", [120, 1502, 1200, 4096], [11.5, 23.1, 184.6, 1228.8]),
    ("gfx90a:sramecc+:xnack-", "MI210", [104, 1700, 1600, 4096], [22.6, 45.3, 181.0, 1638.0]),
    ("gfx942", "MI300X", [304, 2100, 1300, 8192], [81.7, 163.4, 1307.4, 5300.0]),
    ("gfx950", "MI350X", [256, 2200, 1900, 8192], [72.1, 144.2, 2309.6, 7782.0]),
    ("gfx1030", "RX 6900 XT", [80, 2250, 1000, 256], [1.44, 23.04, 46.1, 512.0]),
    ("gfx1100", "RX 7900 XTX", [96, 2500, 1250, 384], [0.96, 61.44, 123.0, 960.0]),
    ("gfx1151", "Radeon 8060S", [40, 2900, 1000, 256], [0.46, 29.7, 59.4, 256.0]),
    ("gfx1201", "RX 9070 XT", [64, 2970, 1258, 256], [0.76, 48.66, 195.0, 640.0]),
    ("sm_70", "Tesla V100-SXM2", [80, 1530, 877, 4096], [7.8, 15.7, 125.0, 900.0]),
    ("sm_75", "Tesla T4", [40, 1590, 5001, 256], [0.254, 8.1, 65.0, 320.0]),
    ("sm_80", "A100", [108, 1410, 1215, 5120], [9.7, 19.5, 312.0, 1555.0]),
    ("sm_86", "GeForce RTX 3090", [82, 1695, 9751, 384], [0.556, 35.6, 71.0, 936.0]),
    ("sm_89", "GeForce RTX 4090", [128, 2520, 10501, 384], [1.29, 82.6, 165.0, 1008.0]),
    ("sm_90", "H100 SXM", [132, 1980, 2619, 5120], [33.5, 67.0, 1070.5, 3350.0]),
    ("sm_100", "B200", [148, 1965, 3996, 7680], [37.2, 74.45, 2382.0, 7672.0]),
    ("sm_120", "GeForce RTX 5090", [170, 2407, 14001, 512], [1.64, 104.9, 209.5, 1792.0]),
];

#[test]
fn computed_peaks_are_within_a_hundredth_of_the_published_ones() {
    for &(target, name, reported, published) in CARDS {
        let Figures {
            vector,
            matrix,
            bandwidth,
            ..
        } = card(target, name, reported);
        let peaks = [vector.f64, vector.f32, matrix.f16.or(vector.f16), bandwidth];
        let units = [1e12, 1e12, 1e12, 1e9];
        for ((peak, unit), published) in peaks.into_iter().zip(units).zip(published) {
            let peak = peak.unwrap();
            assert_eq!(peak.provenance, Provenance::Computed);
            let error = peak.value / unit / published - 1.0;
            assert!(error.abs() < 0.01, "{name}: {peak:?} for {published}");
        }
    }
}

#[test]
fn what_is_not_known_is_absent() {
    let no_clock = card("gfx950", "MI350X", [256, 0, 1900, 8192]);
    assert_eq!((no_clock.clock, no_clock.vector.f32), (None, None));
    assert!(no_clock.bandwidth.is_some());

    let newer = card("sm_990", "", [100, 2000, 1000, 512]);
    assert_eq!((newer.bandwidth, newer.vector), (None, Peaks::default()));
    assert_eq!(newer.compute_units.unwrap().value, 100.0);

    assert_eq!(card("gfx1103", "", [12, 2700, 800, 128]).bandwidth, None);
    let gtx = card("sm_75", "GeForce GTX 1660", [22, 1785, 4001, 192]);
    assert_eq!(gtx.matrix, Peaks::default());
}
