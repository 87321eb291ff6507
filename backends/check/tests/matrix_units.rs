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

/// A stage of these cases has 16 KiB. With one, the copies go through registers, and with two, no product
/// runs on into the next iteration.
#[test]
fn loops_of_products_conform_with_few_stages() {
    for stages in 1..=2 {
        let device = CheckDevice::playing(&format!("{stages} stages"), Strategy::Gpu, |info| {
            (info.matrix_unit, info.has_copy_engine) = (Some(MatrixUnit::Hopper), true);
            info.limits.shared_bytes = (16 * stages + 1) << 10;
        });
        Suite::new()
            .filter("tiles::a_loop_of_products")
            .assert_passes(&device.to_any());
    }
}
