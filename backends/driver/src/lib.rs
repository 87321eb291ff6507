//! What gridlane's CUDA and ROCm back ends share. It is internal to them, and may change.
//!
//! HIP copies CUDA's driver interface call for call, and hiprtc copies NVRTC's. A back end fills
//! the tables here with its own library's functions, and gets a whole device.

mod api;
mod device;
mod gpu;
pub mod pci;
pub mod python;
mod raw;
mod resources;
mod rtc;
pub mod tensor_map;
mod transfer;
mod vendor;

pub use api::{Address, Api, Raw, Status};
pub use gpu::Gpu;
pub use rtc::{Compiled, Output, Rtc};
pub use vendor::{Module, Vendor};

#[doc(hidden)]
pub use libloading;
