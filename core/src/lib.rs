//! The kernel language, compiler and runtime of gridlane.

mod error;
#[doc(hidden)]
pub mod front;
#[doc(hidden)]
pub mod ir;
pub mod lang;

pub use error::{Error, Fault, Result};
#[doc(hidden)]
pub mod analysis;
pub mod backend;
mod compile;
mod emit;
mod figures;
#[doc(hidden)]
pub mod gpu;
#[doc(hidden)]
pub mod interpret;
#[doc(hidden)]
pub mod passes;
#[doc(hidden)]
pub mod probe;
#[doc(hidden)]
pub mod runtime;
#[doc(hidden)]
pub mod shape;
mod tile;
mod tuning;

pub use backend::{Device, DeviceInfo, DeviceKind, Feature, Limits};
pub use figures::{Figure, Figures, Peaks, Provenance};
pub use runtime::{
    AnyDevice, Arg, ArgMut, Array, Borrowed, BorrowedMut, Event, EventFuture, Launch, MemoryUse,
    Place, Priority, Queue, Ranges, Recording, Window, WindowMut,
};
pub use shape::Shape;
pub use tuning::{Trial, Tuning, tune};

/// What the macros' code names. It is not stable.
#[doc(hidden)]
pub mod __private {
    pub use crate::front::*;
}
