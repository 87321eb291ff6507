//! What gridlane's CUDA and ROCm back ends share. It is internal to them, and may change.
//!
//! HIP copies CUDA's driver interface call for call, and hiprtc copies NVRTC's. A back end fills
//! the tables here with its own library's functions, and gets a whole device.

mod api;
mod gpu;
pub mod pci;
mod rtc;

pub use api::{Address, Api, Raw, Status};
pub use gpu::{Gpu, Vendor};
pub use rtc::{Compiled, Output, Rtc};

#[doc(hidden)]
pub use libloading;
