//! What the system says of the host's processor. Only Linux says more than how many threads it has.

use gridlane_core::backend::Hardware;

pub fn name() -> String {
    let name_in = |text: String| {
        let line = text.lines().find(|line| line.starts_with("model name"))?;
        Some(line.split_once(':')?.1.trim().to_owned())
    };
    let name = std::fs::read_to_string("/proc/cpuinfo")
        .ok()
        .and_then(name_in);
    name.unwrap_or_else(|| format!("{} processor", std::env::consts::ARCH))
}

pub fn hardware() -> Hardware {
    let cache_bytes = |level: u64| {
        let is_level = |index: &u32| number(&format!("cache/index{index}/level")) == Some(level);
        let kib = number(&format!("cache/index{}/size", (0..8).find(is_level)?))?;
        kib.checked_mul(1024)
    };
    let small = |number: Option<u64>| number.and_then(|it| it.try_into().ok()).unwrap_or(0);
    let threads = std::thread::available_parallelism().ok();
    let mut hardware = Hardware::default();
    hardware.compute_units = small(threads.map(|count| count.get() as u64));
    hardware.clock_khz = small(number("cpufreq/cpuinfo_max_freq"));
    hardware.line_bytes = small(number("cache/index0/coherency_line_size"));
    hardware.l2_bytes = cache_bytes(2).unwrap_or(0);
    hardware.l3_bytes = cache_bytes(3).unwrap_or(0);
    hardware
}

/// The number in one of the first processor's files. Sizes are in KiB.
fn number(file: &str) -> Option<u64> {
    let text = std::fs::read_to_string(format!("/sys/devices/system/cpu/cpu0/{file}")).ok()?;
    text.trim().trim_end_matches('K').parse().ok()
}
