//! Unrolls the short loops that a schedule has left as they are.
//!
//! NVRTC does so of its own accord, and the schedules were chosen with it. The assembler seldom does, and
//! each iteration would then wait for its own loads.

use gridlane_ir::ir::*;
use gridlane_ir::passes::dead_code;
use gridlane_ir::passes::unroll::{MainLoop, unroll_finally};

use crate::bulk;

const MAX_FACTOR: usize = 4;
/// For a loop with no loads, whose copies need no more registers.
const MAX_ARITHMETIC_FACTOR: usize = 8;
/// The greatest bulk of an unrolled body.
const MAX_BULK: usize = 160;

pub(super) fn unroll_short_loops(kernel: &Kernel) -> Kernel {
    let has_room = bulk::of_kernel(kernel) < bulk::BUDGET / 2;
    let factor = |main: &MainLoop<'_>| {
        let body = main.original.body;
        let mut bulk = 0;
        body.walk(&mut |inst| bulk += bulk::of_inst(inst, kernel));
        let useful = main.original.hints().trips() as usize / 2;
        let loads = body.any(&|inst| matches!(inst.op, Op::Load { .. }));
        let most = if loads {
            MAX_FACTOR
        } else {
            MAX_ARITHMETIC_FACTOR
        };
        let factor = 1 << (MAX_BULK / bulk).min(useful).clamp(1, most).ilog2();
        let meets =
            |inst: &Inst| inst.op.synchronizes() || matches!(inst.op, Op::Collective { .. });
        // Such as the loop that zeroes shared memory, which seldom goes round twice.
        let stores = body.any(&|inst| inst.op.access().is_some());
        let gains_nothing = main.original.hints().expected_trips.is_none() && stores && !loads;
        (has_room && factor > 1 && !gains_nothing && !body.any(&meets)).then_some(factor)
    };
    let mut unrolled = unroll_finally(kernel, &factor);
    dead_code::remove(&mut unrolled);
    unrolled
}
