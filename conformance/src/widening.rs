//! Makes small tests take the paths that large launches do.

use gridlane_core::{AnyDevice, Device, DeviceInfo};

/// The same GPU as a device of its own that widens every launch, however small.
pub fn always_widening(device: &(impl Device + ?Sized)) -> AnyDevice {
    let mut info = device.info().clone();
    info.id.push_str("+widened");
    info.saturation = 0;
    AnyDevice::new(Relabelled {
        inner: device.to_any(),
        info,
    })
}

#[derive(Clone)]
struct Relabelled {
    inner: AnyDevice,
    info: DeviceInfo,
}

// SAFETY: the inner device does all the work, and its limits are unchanged.
unsafe impl Device for Relabelled {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn to_any(&self) -> AnyDevice {
        AnyDevice::new(self.clone())
    }

    gridlane_core::forward_work!(|device| device.inner);
}
