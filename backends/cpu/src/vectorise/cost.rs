//! Estimates what a parallel region costs, to choose between scalars, vectors and wider vectors.

use gridlane_ir::ir::{BinaryOp, Expr, Inst, Kernel, Op, Region, Value};
use rustc_hash::FxHashSet;

use super::interleaved::short_stride;
use super::shape::{Lanes, Shape, Shapes};
use crate::lir::Target;
use crate::prepare::{Frequency, Prepared, Records};

/// A kernel gets the widest vectors if they cut its cost to this share.
const WORTH_WIDER: f32 = 0.9;
/// The same where they lower the clock, and so slow the scalar code beside them.
const WORTH_SLOWER_CLOCK: f32 = 0.7;
/// An item's share of an array takes about this many instructions' time to cross the memory's bus.
const TRAFFIC: f32 = 0.5;

/// Instructions for each item, roughly: one at a time, and side by side.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub scalar: f32,
    pub vector: f32,
}

impl Cost {
    pub fn prefers_scalars(self) -> bool {
        self.scalar < self.vector
    }
}

/// What the parallel regions of a kernel are like, with their vectors across items.
#[derive(Default)]
pub struct Survey {
    /// Their cost.
    pub cost: Cost,
    /// Whether some access is made a lane at a time, and whether one such is a load of whole words.
    pub scatters: bool,
    pub gathers: bool,
    /// Whether lanes part at a branch or a loop.
    pub diverges: bool,
    /// Whether an index is clamped, so that the chunks at a row's ends gather.
    pub clamps: bool,
    pub has_loops: bool,
    pub has_small_integers: bool,
    /// How many contiguous accesses to global memory a chunk makes. One in a loop counts as many.
    pub streams: usize,
}

impl Survey {
    /// Surveys a kernel.
    pub fn new(prepared: &Prepared, target: Target) -> Self {
        Self::along(prepared, target, prepared.shaping.lane_axis)
    }

    /// The same, if its lanes lay along this axis.
    pub fn along(prepared: &Prepared, target: Target, axis: usize) -> Self {
        let (kernel, mut survey) = (&prepared.kernel, Self::default());
        let definitions = kernel.definitions();
        kernel.body.walk(&mut |inst| {
            let frequency = inst
                .op
                .label()
                .and_then(|it| prepared.parallel_regions.get(it));
            if frequency == Some(&Frequency::Hot) {
                let shapes = Shapes::new(kernel, &definitions, inst, Lanes::InRuns(axis));
                let estimator = Estimator::new(prepared, &shapes, target);
                let cost = estimator.cost(inst);
                survey.cost.scalar += cost.scalar;
                survey.cost.vector += cost.vector;
                survey.note(&estimator, inst, 1);
                let is_clamp = |&it: &Value| {
                    matches!(
                        definitions[it],
                        Expr::Binary(BinaryOp::Min | BinaryOp::Max, ..)
                    )
                };
                survey.clamps |= shapes.assumed.iter().any(is_clamp);
            }
        });
        survey
    }

    fn note(&mut self, estimator: &Estimator<'_>, inst: &Inst, mut repeats: usize) {
        const MANY: usize = 100;
        let Estimator {
            kernel,
            shapes,
            target,
            ..
        } = *estimator;
        self.diverges |= estimator.diverges(inst);
        if let Op::Loop { .. } = inst.op {
            (self.has_loops, repeats) = (true, MANY);
        }
        if let Some((memory, index)) = inst.op.access() {
            let (index, ty) = (shapes.of(index), kernel.ty(inst.accessed()[0]));
            let by_lane = index.is_scattered() && short_stride(target, ty, index).is_none();
            let is_global = kernel.header.memories[memory].is_global();
            let is_load = matches!(inst.op, Op::Load { .. });
            self.scatters |= by_lane;
            self.gathers |= by_lane
                && is_load
                && is_global
                && ty.bits() >= 32
                && !estimator.records.contains(inst.id);
            self.has_small_integers |= ty.is_int() && ty.bits() < 32;
            self.streams += repeats * usize::from(is_global && index == Shape::Affine(1));
        }
        for region in inst.op.regions() {
            region
                .insts
                .iter()
                .for_each(|inner| self.note(estimator, inner, repeats));
        }
    }
}

pub(super) fn has_collectives(region: &Inst) -> bool {
    region.any(&|inst| inst.op.synchronizes())
}

/// Whether a loop's loads decide where its next iteration loads, as in a search or a linked list.
fn chases_pointers(params: &[Value], body: &Region) -> bool {
    let is_load = |inst: &&Inst| matches!(inst.op, Op::Load { .. });
    let follow = |mut values: FxHashSet<Value>| {
        for inst in &body.insts {
            if inst.op.operands().iter().any(|it| values.contains(it)) {
                values.extend(&inst.results);
            }
        }
        values
    };
    let loaded = follow(
        body.insts
            .iter()
            .filter(is_load)
            .map(Inst::result)
            .collect(),
    );
    let state = params.iter().zip(&body.exit.values);
    let carried = follow(
        state
            .filter(|(_, next)| loaded.contains(next))
            .map(|(&param, _)| param)
            .collect(),
    );
    body.insts
        .iter()
        .filter(is_load)
        .any(|load| carried.contains(&load.result()))
}

/// Whether a kernel runs faster with the wider of two targets.
pub fn prefers_wider(
    prepared: &Prepared,
    targets @ [_, wider]: [Target; 2],
    lowers_clock: bool,
) -> bool {
    let (kernel, axis) = (&prepared.kernel, prepared.shaping.lane_axis);
    let fills_vectors = |rows: &Vec<usize>| rows[axis].is_multiple_of(wider.lanes());
    if !prepared.group.as_ref().is_none_or(fills_vectors) {
        return false;
    }
    let traffic = TRAFFIC * kernel.header.buffers().count() as f32;
    let [narrow, wide] = targets.map(|target| {
        let Cost { scalar, vector } = Survey::new(prepared, target).cost;
        traffic + vector.min(scalar)
    });
    wide < narrow
        * if lowers_clock {
            WORTH_SLOWER_CLOCK
        } else {
            WORTH_WIDER
        }
}

pub(super) struct Estimator<'a> {
    kernel: &'a Kernel,
    records: &'a Records,
    shapes: &'a Shapes,
    target: Target,
}

impl<'a> Estimator<'a> {
    pub fn new(prepared: &'a Prepared, shapes: &'a Shapes, target: Target) -> Self {
        Self {
            kernel: &prepared.kernel,
            records: &prepared.records,
            shapes,
            target,
        }
    }

    /// That of a parallel region.
    pub fn cost(&self, region: &Inst) -> Cost {
        self.nested_cost(region, false)
    }

    fn diverges(&self, inst: &Inst) -> bool {
        match inst.op {
            Op::If { cond, .. } => self.shapes.of(cond) == Shape::Varying,
            ref op => op
                .label()
                .is_some_and(|label| self.shapes.is_divergent(label)),
        }
    }

    fn nested_cost(&self, inst: &Inst, masked: bool) -> Cost {
        const TRIPS: f32 = 8.0;
        /// Lanes idle while the others finish a loop.
        const IDLING: f32 = 1.5;
        /// An item runs only the arm that it takes, and a vector nearly always both.
        const TAKEN: f32 = 0.7;
        /// What an item waits for a load that the next depends on. Lanes wait side by side.
        const LATENCY: f32 = 6.0;

        let diverges = self.diverges(inst);
        let mut total = self.own_cost(inst, masked);
        for inner in inst
            .op
            .regions()
            .into_iter()
            .flat_map(|region| &region.insts)
        {
            let cost = self.nested_cost(inner, masked || diverges);
            total.scalar += cost.scalar;
            total.vector += cost.vector;
        }
        if diverges && matches!(inst.op, Op::If { .. }) {
            total.scalar *= TAKEN;
        }
        if let Op::Loop { params, body, .. } = &inst.op {
            if chases_pointers(params, body) {
                total.scalar += LATENCY;
            }
            total.scalar *= TRIPS;
            total.vector *= if diverges { TRIPS * IDLING } else { TRIPS };
        }
        total
    }

    fn own_cost(&self, inst: &Inst, masked: bool) -> Cost {
        let varies = |value| self.shapes.of(value) == Shape::Varying;
        let is_long = |value| self.kernel.ty(value).bits() == 64;
        let is_scattered = |index| self.shapes.of(index).is_scattered();
        let whole_vector = 1.0 / self.target.lanes() as f32;
        let vector = match inst.op {
            Op::Eval(Expr::Const(_) | Expr::Input(_) | Expr::Cast(..)) | Op::Block { .. } => {
                return Cost::default();
            }
            Op::Eval(Expr::Binary(BinaryOp::Div | BinaryOp::Rem | BinaryOp::MulHigh, a, _))
                if varies(inst.result()) && is_long(a) && self.kernel.ty(a).is_int() =>
            {
                4.0
            }
            // The leader of a record pays for each lane, and the other fields for two shuffles.
            Op::Load { index, .. } | Op::Store { index, .. }
                if is_scattered(index)
                    && self
                        .records
                        .get(inst.id)
                        .is_some_and(|it| it.leader != inst.id) =>
            {
                4.0 * whole_vector
            }
            Op::Load { index, .. } | Op::Store { index, .. }
                if is_scattered(index)
                    && !masked
                    && (matches!(inst.op, Op::Load { .. }) || self.records.contains(inst.id))
                    && let ty = self.kernel.ty(inst.accessed()[0])
                    && let Some(stride) = short_stride(self.target, ty, self.shapes.of(index)) =>
            {
                2.0 * stride.abs() as f32 * whole_vector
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
            Op::Atomic { index, .. } if !is_scattered(index) && !masked => 4.0 * whole_vector,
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
