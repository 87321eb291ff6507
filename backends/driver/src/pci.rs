//! The GPUs on the PCI bus, which Linux lists with or without their drivers.

use std::path::Path;

/// The device ids of one vendor's GPUs under a sysfs root, in the order of their addresses.
pub fn gpus(sysfs: &Path, vendor: u32) -> Vec<u32> {
    const DISPLAY: u32 = 0x03;
    const ACCELERATOR: u32 = 0x12;
    let listing = std::fs::read_dir(sysfs.join("bus/pci/devices"))
        .into_iter()
        .flatten()
        .flatten();
    let mut devices: Vec<_> = listing.map(|entry| entry.path()).collect();
    devices.sort();
    let id = |device: &Path| {
        let number = |name| {
            let text = std::fs::read_to_string(device.join(name)).ok()?;
            u32::from_str_radix(text.trim().trim_start_matches("0x"), 16).ok()
        };
        let is_gpu =
            number("class").is_none_or(|class| matches!(class >> 16, DISPLAY | ACCELERATOR));
        number("device").filter(|_| is_gpu && number("vendor") == Some(vendor))
    };
    devices.iter().filter_map(|device| id(device)).collect()
}
