//! Write a kernel once in safe Rust; run it on the CPU and on GPUs.

mod discovery;

pub use discovery::{default_device, devices, open_device};
pub use gridlane_check::CheckDevice;
pub use gridlane_core::lang;
pub use gridlane_core::{
    AnyDevice, Arg, ArgMut, Array, Device, DeviceInfo, DeviceKind, Error, Event, Fault, Feature,
    Launch, Limits, Place, Priority, Queue, Ranges, Result, Shape, Window, WindowMut, backend,
};
pub use gridlane_cpu::CpuDevice;
pub use gridlane_macros::{DeviceType, device, kernel, op};

#[doc(hidden)]
pub use gridlane_core::__private;

/// All that most programs need: `use gridlane::prelude::*;`
pub mod prelude {
    pub use crate::lang::prelude::*;
    pub use crate::{AnyDevice, Array, CheckDevice, CpuDevice, Device, Event, Priority, Queue};
    pub use crate::{DeviceType, device, kernel, op};
    pub use crate::{default_device, devices, open_device};
}
