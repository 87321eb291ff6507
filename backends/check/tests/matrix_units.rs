//! Each matrix unit's code, tested by interpreting it.

use gridlane_check::CheckDevice;
use gridlane_conformance::Suite;
use gridlane_core::Device;
use gridlane_core::backend::{MatrixUnit, Strategy};

#[test]
fn tiles_conform_on_every_matrix_unit() {
    use MatrixUnit::*;
    for unit in [Hopper, Ampere, Cdna1, Cdna2, Rdna3, Rdna4] {
        let device = CheckDevice::playing(&format!("{unit:?}"), Strategy::Gpu, |info| {
            info.subgroup_size = unit.lanes() as usize;
            info.matrix_unit = Some(unit);
            if unit == Hopper {
                (info.has_copy_engine, info.limits.shared_bytes) = (true, 227 << 10);
            }
        });
        Suite::new()
            .filter("tiles::")
            .assert_passes(&device.to_any());
    }
}
