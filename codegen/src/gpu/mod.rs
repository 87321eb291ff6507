//! Lowering for a GPU: from a kernel that describes one work-item to one that describes a thread.
//!
//! [`pipeline`] lists the passes. A [`Schedule`] says which of the optional ones run, and how. The
//! result is still valid IR, so the interpreter can run it where there is no GPU.

mod assumptions;
pub(crate) mod atomics;
mod coarsen;
mod collectives;
mod edges;
mod effects;
mod grid;
mod lanes;
mod lowering;
mod mapping;
pub(crate) mod overlap;
pub mod pipeline;
mod predication;
mod schedule;
mod span;
mod staging;
mod tables;
mod tiles;
mod vectorise;

pub use assumptions::{Assumptions, AssumptionsClass, ExtentClass, Size};
pub use effects::{reports_fault, update_by_swapping};
pub use grid::THREAD;
pub(crate) use lanes::ordered_sums;
pub use lowering::{Illegal, Items, Lowering};
pub use mapping::{Mapping, NativeGroup};
pub use schedule::{Action, Schedule};
pub(crate) use staging::can_stage;
pub(crate) use tables::lookup_tables;
pub(crate) use tiles::{is_pipelined, resident_groups};
