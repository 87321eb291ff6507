//! The figures of a GPU that the cost model works from.

use gridlane_ir::target::DeviceInfo;

/// One compute unit, and its share of the memory system. Times are in its clocks.
pub struct Machine {
    pub units: f64,
    pub subgroup_size: usize,
    /// The most threads and native groups that a unit holds at once.
    pub resident_threads: f64,
    pub resident_groups: f64,
    /// Its 32-bit registers.
    pub registers: f64,
    pub shared_bytes: f64,
    pub l1_bytes: f64,
    /// Of the whole device.
    pub l2_bytes: f64,
    /// The lanes that it can start an `f32` operation on in a clock, and an `f64` one.
    pub float_lanes: f64,
    pub double_lanes: f64,
    /// The bytes that the whole device moves in a clock, from memory and from the L2 cache.
    pub memory_rate: f64,
    pub l2_rate: f64,
}

/// Caches are divided into lines, and move sectors.
pub const LINE_BYTES: u64 = 128;
pub const SECTOR_BYTES: u64 = 32;

/// The clocks until a load's data arrives, by where it is found. These differ little between GPUs.
pub const L1_LATENCY: f64 = 35.0;
pub const L2_LATENCY: f64 = 300.0;
pub const MEMORY_LATENCY: f64 = 900.0;

/// The architectures for data centres, whose `f64` units are half as many as their `f32` ones.
const FAST_DOUBLES: &[&str] = &[
    "sm_60", "sm_70", "sm_80", "sm_90", "sm_100", "gfx906", "gfx908", "gfx90a", "gfx94", "gfx95",
];

impl Machine {
    /// What the driver does not report is taken to be that of a typical large GPU.
    pub fn of(info: &DeviceInfo) -> Self {
        let known = |figure: f64, typical: f64| if figure > 0.0 { figure } else { typical };
        let hardware = &info.hardware;
        // A device is saturated by three times its resident threads.
        let resident = (info.saturation / 3).clamp(1 << 11, 1 << 20) as f64;
        let units = known(hardware.compute_units.into(), resident / 2048.0);
        let transfers = 2.0 * f64::from(hardware.memory_clock_khz)
            / known(hardware.clock_khz.into(), f64::INFINITY);
        let memory_rate = known(
            transfers * f64::from(hardware.memory_bus_bits / 8),
            13.0 * units,
        );
        let is_wide = info.subgroup_size == 64;
        let has_fast_doubles = FAST_DOUBLES.iter().any(|it| info.target.starts_with(it));
        let float_lanes = if is_wide { 64.0 } else { 128.0 };
        let shared_bytes = (info.limits.shared_bytes as f64).max(65_536.0);
        Self {
            units,
            subgroup_size: info.subgroup_size,
            resident_threads: (resident / units).clamp(1024.0, 2560.0),
            resident_groups: 32.0,
            registers: if is_wide { 131_072.0 } else { 65_536.0 },
            shared_bytes,
            // NVIDIA's L1 cache and shared memory are one.
            l1_bytes: if info.is_nvidia() {
                shared_bytes
            } else {
                32_768.0
            },
            l2_bytes: known(
                hardware.l2_bytes.max(hardware.l3_bytes) as f64,
                250_000.0 * units,
            ),
            float_lanes,
            double_lanes: float_lanes / if has_fast_doubles { 2.0 } else { 32.0 },
            memory_rate,
            l2_rate: (24.0 * units).max(1.5 * memory_rate),
        }
    }
}
