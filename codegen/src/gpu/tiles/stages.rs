//! Divides an NVIDIA compute unit's shared memory between more groups and more stages.
//!
//! A second group works while the first waits, in its loop and at its two ends. Beyond a few subgroups for
//! each scheduler, more stages gain more.

use gridlane_ir::ir::*;

use crate::gpu::Lowering;
use crate::registers::registers;

const MAX_STAGES: u64 = 8;
/// Those of a compute unit, and of a thread.
const REGISTERS: usize = 64 << 10;
const MAX_REGISTERS: usize = 256;
const ENOUGH_THREADS: usize = 384;
/// What the driver keeps of each group's shared memory. The device's limit is the rest.
const DRIVER_BYTES: u64 = 1024;
/// For transaction barriers, and for the reductions that are lowered later.
const SPARE_BYTES: u64 = 512;

/// The most groups that are worth keeping resident, as far as registers allow.
fn wanted_groups(kernel: &Kernel, cx: &Lowering<'_>) -> u64 {
    let each = (registers(kernel) as usize)
        .next_multiple_of(8)
        .min(MAX_REGISTERS)
        * cx.threads();
    (REGISTERS / each).clamp(1, ENOUGH_THREADS.div_ceil(cx.threads())) as u64
}

/// The shared memory of each of this many groups.
fn share(groups: u64, cx: &Lowering<'_>) -> u64 {
    ((cx.items.info.limits.shared_bytes + DRIVER_BYTES) / groups).saturating_sub(DRIVER_BYTES)
}

/// How many stages there are to be of memory that the kernel has one of, if there is room for the `least`.
pub(super) fn count(
    kernel: &Kernel,
    stage_bytes: u64,
    least: u32,
    cx: &Lowering<'_>,
) -> Option<u32> {
    let others = (kernel.header.shared_bytes() as u64).saturating_sub(stage_bytes) + SPARE_BYTES;
    let fitting = |groups| {
        (share(groups, cx).saturating_sub(others) / stage_bytes.max(1)).min(MAX_STAGES) as u32
    };
    let mut counts = (1..=wanted_groups(kernel, cx)).rev().map(fitting);
    counts.find(|&count| count >= least)
}

pub fn is_pipelined(kernel: &Kernel) -> bool {
    let starts_copies = |inst: &Inst| {
        matches!(
            inst.op.tile(),
            Some(TileOp::CommitRuns | TileOp::CopyBox(_))
        )
    };
    kernel.multiplies_by_warpgroups() || kernel.body.any(&starts_copies)
}

/// Whether a pipelined kernel has so few resident threads that each may take the most registers.
pub(super) fn has_all_registers(kernel: &Kernel, cx: &Lowering<'_>) -> bool {
    let fit = |groups| groups as usize * cx.threads() * MAX_REGISTERS <= REGISTERS;
    resident_groups(kernel, cx).is_some_and(fit)
}

/// How many groups the assembler is to leave registers for, in a lowered kernel that is pipelined. Left to
/// itself it may take a few more than two groups can have, or save them for a third that has no shared memory.
pub fn resident_groups(kernel: &Kernel, cx: &Lowering<'_>) -> Option<u32> {
    let fits = |&groups: &u64| kernel.header.shared_bytes() <= share(groups, cx).into();
    is_pipelined(kernel).then(|| {
        let most = (1..=wanted_groups(kernel, cx)).rev().find(fits);
        most.unwrap_or(1) as u32
    })
}
