//! Chooses the instructions for the copies, loads and products of whole tiles.
//!
//! In their order: [`warpgroups`] leaves Hopper's factors in shared memory. [`pipelining`] and
//! [`prefetch`] start the copies of a loop's later iterations early. [`copies`] and [`fragments`] cut what
//! is left into instructions. [`swizzle`] lays shared memory out, and [`fences`] orders its writes.

mod boxes;
pub mod copies;
pub mod fences;
pub mod fragments;
mod offsets;
mod padding;
pub mod pipelining;
pub mod prefetch;
pub mod spread;
mod stages;
mod stream;
pub mod swizzle;
pub mod warpgroups;

pub use stages::{is_pipelined, resident_groups};

use gridlane_ir::ir::*;

fn is_barrier(inst: &Inst) -> bool {
    inst.op.sync_scope() == Some(Scope::Workgroup)
}

fn is_copy(inst: &Inst) -> bool {
    matches!(inst.op.tile(), Some(TileOp::Copy(_)))
}

/// Whether it may change memory, or let the changes of others be seen.
fn changes_memory(inst: &Inst) -> bool {
    is_barrier(inst) || is_copy(inst) || matches!(inst.op, Op::Store { .. } | Op::Atomic { .. })
}
