//! Chooses how many items of a segment run side by side.
//!
//! More lanes hide the latency of a chain of arithmetic, until they no longer fit in the registers.
//! A segment that mostly chases indexes through memory is faster with no lanes at all.

use gridlane_core::ir::{BinaryOp, Expr, Inst, Op, Region, Value};
use rustc_hash::FxHashMap;

use super::Widener;
use super::shape::{Shape, Shapes};
use crate::abi::MAX_LANES;
use crate::prepare::SUBGROUP_SIZE;

/// A longer segment has enough to overlap without more lanes, and they would slow its compilation.
const MAX_WIDEST_SEGMENT: usize = 400;

/// Instructions for each item, roughly: one at a time, and side by side.
#[derive(Clone, Copy, Default)]
struct Cost {
    scalar: f32,
    vector: f32,
}

fn has_collectives(segment: &Inst) -> bool {
    segment.any(&|inst| matches!(inst.op, Op::Collective { .. }))
}

impl Widener<'_> {
    /// How many lanes to give a segment, up to `most`.
    pub(super) fn lanes_for(&self, segment: &Inst, shapes: &Shapes, most: usize) -> usize {
        if has_collectives(segment) {
            return SUBGROUP_SIZE;
        }
        let body = segment.op.regions()[0];
        let works_by_lane = |inst: &Inst| match inst.op {
            Op::If { cond, .. } => shapes.of(cond) == Shape::Varying,
            ref op => op
                .access()
                .is_some_and(|(_, index)| !matches!(shapes.of(index), Shape::Linear(0 | 1))),
        };
        let is_plain = !body.any(&works_by_lane) && body.size() <= MAX_WIDEST_SEGMENT;
        let row = self
            .prepared
            .group
            .as_ref()
            .map_or(usize::MAX, |shape| shape[self.prepared.lane_axis]);
        // A spill is an operand in memory, which costs less than the latency that it hides.
        let fitting = 2 * self.target.vector_registers * self.b.vector_lanes()
            / self.peak_words(body, shapes).max(1);
        let most = most
            .min(if is_plain { MAX_LANES } else { SUBGROUP_SIZE })
            .min(row)
            .min(fitting);
        1 << most.max(self.b.vector_lanes()).ilog2()
    }

    /// An estimate of the most 32-bit words that a lane holds at once.
    fn peak_words(&self, body: &Region, shapes: &Shapes) -> usize {
        // For each varying value, the first and the last instruction that mentions it.
        let mut lives = FxHashMap::<Value, (usize, usize)>::default();
        let mut time = 0;
        body.walk(&mut |inst| {
            time += 1;
            for value in inst
                .op
                .operands()
                .into_iter()
                .chain(inst.results.iter().copied())
            {
                if shapes.of(value) == Shape::Varying {
                    lives.entry(value).or_insert((time, time)).1 = time;
                }
            }
        });
        let mut changes = vec![0isize; time + 1];
        for (value, (born, last_read)) in lives {
            let words = self.kernel.ty(value).bytes().div_ceil(4) as isize;
            changes[born] += words;
            changes[last_read] -= words;
        }
        let held = changes.into_iter().scan(0, |held, change| {
            *held += change;
            Some(*held)
        });
        held.max().unwrap_or(0) as usize
    }

    /// Whether a segment runs faster one item at a time.
    pub(super) fn prefers_scalars(&self, segment: &Inst, shapes: &Shapes) -> bool {
        let cost = self.cost(segment, shapes, false);
        cost.scalar < cost.vector && !has_collectives(segment)
    }

    fn cost(&self, inst: &Inst, shapes: &Shapes, masked: bool) -> Cost {
        const TRIPS: f32 = 8.0;
        /// Lanes idle while the others finish a loop.
        const IDLING: f32 = 1.5;

        let varies = |value| shapes.of(value) == Shape::Varying;
        let diverges = match inst.op {
            Op::If { cond, .. } => varies(cond),
            ref op => op.label().is_some_and(|label| shapes.is_divergent(label)),
        };
        let mut total = self.own_cost(inst, shapes, masked);
        for inner in inst
            .op
            .regions()
            .into_iter()
            .flat_map(|region| &region.insts)
        {
            let cost = self.cost(inner, shapes, masked || diverges);
            total.scalar += cost.scalar;
            total.vector += cost.vector;
        }
        if matches!(inst.op, Op::Loop { .. }) {
            total.scalar *= TRIPS;
            total.vector *= if diverges { TRIPS * IDLING } else { TRIPS };
        }
        total
    }

    fn own_cost(&self, inst: &Inst, shapes: &Shapes, masked: bool) -> Cost {
        let varies = |value| shapes.of(value) == Shape::Varying;
        let is_long = |value| self.kernel.ty(value).bits() == 64;
        let is_scattered = |index| !matches!(shapes.of(index), Shape::Linear(0 | 1));
        let whole_vector = 1.0 / self.b.vector_lanes() as f32;
        let vector = match inst.op {
            Op::Eval(Expr::Const(_) | Expr::Input(_) | Expr::Cast(..)) | Op::Block { .. } => {
                return Cost::default();
            }
            Op::Eval(Expr::Binary(BinaryOp::Div | BinaryOp::Rem | BinaryOp::MulHigh, a, _))
                if varies(inst.result()) && is_long(a) && self.kernel.ty(a).is_int() =>
            {
                4.0
            }
            Op::Load { index, .. } if is_scattered(index) => {
                if masked {
                    4.0
                } else {
                    2.0
                }
            }
            Op::Store { index, .. } if is_scattered(index) => {
                if masked {
                    5.0
                } else {
                    2.0
                }
            }
            Op::Atomic { .. } => 2.0,
            _ if inst.op.operands().into_iter().any(is_long) => 2.0 * whole_vector,
            _ => whole_vector,
        };
        Cost {
            scalar: 1.0,
            vector,
        }
    }
}
