//! The loops over workgroups, rows and chunks that surround a kernel's own code.

use gridlane_ir::ir::{self, HandleSet, Inst, Op};
use smallvec::smallvec;

use super::cost::{Estimator, has_collectives};
use super::shape::{Lanes, Shapes};
use super::value::{Form, Wide};
use super::{Chunk, Vectoriser};
use crate::abi::{self, MAX_LANES, Phase};
use crate::lir::{self, Reg, Relation, ScalarOp, Span};
use crate::prepare::rows::JAMMED_ROWS;
use crate::prepare::{Frequency, SUBGROUP_SIZE, Vectors};

/// The most runs and chunks that a row of constant length is cut into at compile time.
const MAX_PIECES: usize = 6;
/// The most items in a run. It keeps a narrow index of its first item within the range of `i32`.
const MAX_RUN: i64 = 1 << 30;

/// A longer parallel region is not written out for each of those pieces.
const MAX_PIECED_REGION: usize = 400;
/// A longer parallel region is written only once, with masks.
const MAX_VERSIONED_REGION: usize = 50_000;

/// The two ways to run a parallel region.
struct Versions<'a> {
    region: &'a Inst,
    /// For runs; none if the parallel region is too rare to need them.
    unmasked: Option<(Shapes, usize)>,
    /// For the items in between. With [`Lanes::One`], they go one at a time.
    masked: (Shapes, usize),
    /// Whether the last chunk of a run may move back over the one before, to end with the run.
    overlaps: bool,
}

impl Versions<'_> {
    /// How many items the masked version runs at a time.
    fn masked_step(&self) -> usize {
        match self.masked.0.lanes {
            Lanes::One => 1,
            _ => self.masked.1,
        }
    }
}

fn length(region: &Inst) -> usize {
    region.op.regions().iter().map(|body| body.size()).sum()
}

/// Whether an item that runs a parallel region twice leaves the same as one that runs it once.
fn is_idempotent(region: &Inst) -> bool {
    let (mut loaded, mut stored, mut has_other_effects) = (HandleSet::default(), Vec::new(), false);
    region.walk(&mut |inst| match inst.op {
        Op::Load { memory, .. } => _ = loaded.insert(memory),
        Op::Store { memory, .. } => stored.push(memory),
        Op::Atomic { .. } | Op::Print { .. } | Op::Collective { .. } | Op::SubgroupBarrier => {
            has_other_effects = true
        }
        _ => {}
    });
    !has_other_effects && !stored.into_iter().any(|memory| loaded.contains(memory))
}

impl Vectoriser<'_> {
    /// Writes the whole function.
    pub(super) fn task(&mut self) {
        self.push_full_frame();
        if !self.prepared.deferred.is_empty() {
            self.in_phase(Phase::Clear, Self::clear_tables);
            self.in_phase(Phase::Merge, Self::merge_tables);
        }
        self.clear_caches();
        match self.prepared.group {
            Some(_) => self.groups(0),
            None => _ = self.region(&self.kernel.body),
        }
        self.flush_caches();
        self.pop_frame();
    }

    /// Writes all that the function does in one phase.
    fn in_phase(&mut self, phase: Phase, write: fn(&mut Self)) {
        let asked = self.argument(abi::PHASE_OFFSET);
        let is_asked = self.b.equals(asked, phase as i64);
        let open = self.b.begin_if(is_asked, Some(Span::Apart));
        write(self);
        self.b.leave_function();
        self.b.end_if(open);
    }

    fn groups(&mut self, axis: usize) {
        if axis == self.kernel.header.rank {
            self.region(&self.kernel.body);
            return;
        }
        let (start, end) = self.tile_bounds(axis);
        self.count(start, end, 1, |this, position| {
            this.group[axis] = position;
            this.groups(axis + 1);
        });
    }

    pub(super) fn tile_bounds(&mut self, axis: usize) -> (Reg, Reg) {
        let start = self.argument(abi::TILE_START_OFFSET + 8 * axis);
        (start, self.argument(abi::TILE_END_OFFSET + 8 * axis))
    }

    fn item_bounds(&mut self, axis: usize) -> (Reg, Reg) {
        match &self.prepared.group {
            Some(shape) => (self.b.int(0), self.b.int(shape[axis] as i64)),
            None => self.tile_bounds(axis),
        }
    }

    /// Writes `for n in (start..end).step_by(step)`, for a range that is not empty. It writes
    /// nothing if the body has no effect.
    pub(super) fn count(
        &mut self,
        start: Reg,
        end: Reg,
        step: usize,
        body: impl FnOnce(&mut Self, Reg),
    ) {
        let len = self.b.scalar(ScalarOp::Sub, end, start);
        if self.b.as_int(len).is_some_and(|len| len as usize <= step) {
            return body(self, start);
        }
        let (counter, effects) = (self.b.variable(start), self.b.effects());
        let top = self.b.open_loop(&[counter]);
        body(self, counter);
        if self.b.effects() == effects && self.b.is_reachable() {
            return self.b.discard();
        }
        let step = self.b.int(step as i64);
        self.b.repeat_below(top, counter, step, end);
        self.b.close();
    }

    /// Runs a parallel region for every item.
    pub(super) fn parallel_region(&mut self, region: &Inst, frequency: Frequency) {
        let outside = self.chunk;
        let axis = self.prepared.shaping.lane_axis;
        let shapes = |lanes| Shapes::new(self.kernel, &self.definitions, region, lanes);
        let with_lanes = |shapes: Shapes, most: usize| {
            let lanes = self.lanes_for(region, &shapes, most);
            (shapes, lanes)
        };
        let has_runs = frequency == Frequency::Hot && length(region) <= MAX_VERSIONED_REGION;
        let has_vectors = self.prepared.shaping.vectors == Vectors::AcrossItems;
        let for_runs = (has_runs && has_vectors).then(|| shapes(Lanes::InRuns(axis)));
        // In a group, each parallel region is judged by itself.
        let may_be_scalar = self.prepared.group.is_some() && !has_collectives(region);
        let prefers_scalars = |shapes| {
            may_be_scalar
                && Estimator::new(self.prepared, shapes, self.target)
                    .cost(region)
                    .prefers_scalars()
        };
        if !has_vectors || for_runs.as_ref().is_some_and(prefers_scalars) {
            let mut version = (shapes(Lanes::One), self.b.vector_lanes());
            self.for_each_row(|this| this.row_of_scalars(region, &mut version));
        } else {
            let has_scalar_edges =
                self.options.scalar_edges && has_runs && !has_collectives(region);
            let mut versions = Versions {
                overlaps: is_idempotent(region),
                region,
                unmasked: for_runs.map(|shapes| with_lanes(shapes, MAX_LANES)),
                masked: match has_scalar_edges {
                    true => (shapes(Lanes::One), self.b.vector_lanes()),
                    false => with_lanes(shapes(Lanes::Along(axis)), SUBGROUP_SIZE),
                },
            };
            let lanes = versions.unmasked.as_ref().unwrap_or(&versions.masked).1;
            self.most_lanes = self.most_lanes.max(lanes);
            self.for_each_row(|this| this.row(&mut versions));
        }
        self.chunk = outside;
    }

    /// Runs a block of one item's code, whose lanes are the iterations of a loop.
    pub(super) fn vector_loop(&mut self, block: &Inst, lanes: usize) {
        let shapes = Shapes::new(self.kernel, &self.definitions, block, Lanes::Iterations);
        let (outside, item) = (self.chunk, self.item[self.prepared.shaping.lane_axis]);
        self.with_version(item, &mut (shapes, lanes), |this| {
            this.in_full_frame(|this| this.labelled(block));
        });
        self.chunk = outside;
    }

    fn for_each_row(&mut self, mut write: impl FnMut(&mut Self)) {
        self.b.open(Some(Span::Apart));
        self.rows(0, &mut write);
        self.b.close();
    }

    fn rows(&mut self, axis: usize, write: &mut dyn FnMut(&mut Self)) {
        if axis == self.kernel.header.rank {
            return write(self);
        }
        if axis == self.prepared.shaping.lane_axis {
            return self.rows(axis + 1, write);
        }
        let (start, end) = self.item_bounds(axis);
        let is_jammed = self.prepared.shaping.jammed_axis == Some(axis);
        self.count(
            start,
            end,
            if is_jammed { JAMMED_ROWS } else { 1 },
            |this, position| {
                this.item[axis] = position;
                this.rows(axis + 1, write);
            },
        );
    }

    fn row_of_scalars(&mut self, region: &Inst, version: &mut (Shapes, usize)) {
        let (start, end) = self.item_bounds(self.prepared.shaping.lane_axis);
        self.count(start, end, 1, |this, position| {
            this.scalar_item(position, region, version)
        });
    }

    /// Runs an item as the only lane of a chunk, in which everything is uniform.
    fn scalar_item(&mut self, position: Reg, region: &Inst, version: &mut (Shapes, usize)) {
        self.with_version(position, version, |this| {
            let first_lane = this.b.lanes(|at| if at == 0 { !0 } else { 0 });
            this.push_frame(smallvec![first_lane], false);
            this.labelled(region);
            this.pop_frame();
        });
    }

    fn row(&mut self, versions: &mut Versions) {
        let (mut start, end) = self.item_bounds(self.prepared.shaping.lane_axis);
        let Some((_, lanes)) = versions.unmasked else {
            return self.masked_chunks(start, end, versions);
        };
        // While the runs are known at compile time, each gets code with its guards folded away.
        let pieces = if length(versions.region) <= MAX_PIECED_REGION {
            MAX_PIECES
        } else {
            0
        };
        for _ in 0..pieces {
            let run = self.run_length(start, end, versions);
            start = match self.b.as_int(run) {
                Some(0) => self.masked_chunk(start, end, versions),
                Some(_) => self.run(start, run, versions),
                None => break,
            };
            if self.b.decide(Relation::BELOW.of(start, end)) == Some(false) {
                return;
            }
        }
        let len = self.b.scalar(ScalarOp::Sub, end, start);
        if self.b.as_int(len) == Some(lanes as i64) {
            self.row_of_one_chunk(start, len, versions);
        } else {
            self.any_row(start, end, versions);
        }
    }

    fn row_of_one_chunk(&mut self, start: Reg, len: Reg, versions: &mut Versions) {
        let end = self.b.scalar(ScalarOp::Add, start, len);
        let run = self.run_length(start, end, versions);
        let is_whole = self.b.begin_if(Relation::Equal.of(run, len), None);
        self.run(start, len, versions);
        let is_broken = self.b.begin_else(is_whole, Some(Span::Cold));
        self.masked_chunks(start, end, versions);
        self.b.end_if(is_broken);
    }

    fn any_row(&mut self, start: Reg, end: Reg, versions: &mut Versions) {
        let position = self.b.variable(start);
        let top = self.b.open_loop(&[position]);
        let run = self.run_length(position, end, versions);
        let (step, no_run) = (self.b.variable(run), self.b.equals(run, 0));
        let has_run = self.b.begin_if(!no_run, None);
        self.run(position, run, versions);
        let has_none = self.b.begin_else(has_run, Some(Span::Cold));
        self.masked_chunk(position, end, versions);
        let lanes = self.b.int(versions.masked_step() as i64);
        self.b.set(step, lanes);
        self.b.end_if(has_none);
        self.b.repeat_below(top, position, step, end);
        self.b.close();
    }

    /// Writes code for chunks from `start` on, with one of the two analyses in force.
    fn with_version<T>(
        &mut self,
        start: Reg,
        (shapes, lanes): &mut (Shapes, usize),
        write: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.item[self.prepared.shaping.lane_axis] = start;
        self.chunk = Chunk {
            lanes: *lanes,
            offset: self.b.int(0),
        };
        std::mem::swap(&mut self.shapes, shapes);
        let result = write(self);
        std::mem::swap(&mut self.shapes, shapes);
        result
    }

    /// How many items the run from `start` has, perhaps none. Its chunks are all full.
    fn run_length(&mut self, start: Reg, end: Reg, versions: &mut Versions) -> Reg {
        let Some(version) = &mut versions.unmasked else {
            return self.b.int(0);
        };
        self.with_version(start, version, |this| {
            let len = this.b.scalar(ScalarOp::Sub, end, start);
            let longest = this.b.int(MAX_RUN);
            let len = this.scalar_binary(ir::BinaryOp::Min, ir::Type::U64, len, longest);
            let most = this.b.scalar_imm(ScalarOp::Add, len, -1);
            let reach = this.reach(most);
            let items = this.b.scalar_imm(ScalarOp::Add, reach, 1);
            let whole = this
                .b
                .scalar_imm(ScalarOp::And, items, -(this.chunk.lanes as i64));
            let is_short = this.b.equals(whole, 0);
            match versions.overlaps {
                true => this.b.op(lir::Op::Choose(is_short, whole, items)),
                false => whole,
            }
        })
    }

    /// Runs `len` items with no mask. Gives the position after them.
    fn run(&mut self, start: Reg, len: Reg, versions: &mut Versions) -> Reg {
        let Some(version) = &mut versions.unmasked else {
            return start;
        };
        let (region, first) = (versions.region, self.b.int(0));
        self.with_version(start, version, |this| {
            let lanes = this.chunk.lanes;
            let is_whole = this
                .b
                .as_int(len)
                .is_some_and(|len| len % lanes as i64 == 0);
            let last = this.b.scalar_imm(ScalarOp::Add, len, -(lanes as i64));
            this.count(first, len, lanes, |this, offset| {
                this.chunk.offset = match versions.overlaps && !is_whole {
                    true => this.least(offset, last),
                    false => offset,
                };
                this.push_full_frame();
                this.labelled(region);
                this.pop_frame();
            });
        });
        self.b.scalar(ScalarOp::Add, start, len)
    }

    fn masked_chunks(&mut self, start: Reg, end: Reg, versions: &mut Versions) {
        let len = self.b.scalar(ScalarOp::Sub, end, start);
        let lanes = versions.masked_step() as i64;
        let all_are_full = self.b.as_int(len).is_some_and(|len| len % lanes == 0);
        self.count(start, end, lanes as usize, |this, position| {
            let end = if all_are_full {
                this.b.scalar_imm(ScalarOp::Add, position, lanes)
            } else {
                end
            };
            this.masked_chunk(position, end, versions);
        });
    }

    /// Runs one chunk, of which the items from `end` on are inactive. Gives the position after it.
    fn masked_chunk(&mut self, start: Reg, end: Reg, versions: &mut Versions) -> Reg {
        let region = versions.region;
        if versions.masked_step() == 1 {
            self.scalar_item(start, region, &mut versions.masked);
            return self.b.scalar_imm(ScalarOp::Add, start, 1);
        }
        self.with_version(start, &mut versions.masked, |this| {
            let (zero, lanes) = (this.b.int(0), this.b.int(this.chunk.lanes as i64));
            let left = this.b.scalar(ScalarOp::Sub, end, start);
            let present = this.scalar_binary(ir::BinaryOp::Min, ir::Type::U64, left, lanes);
            let lane = Wide {
                ty: ir::Type::I32,
                form: Form::Affine {
                    base: zero,
                    stride: 1,
                },
            };
            let mask = this.compare(ir::CompareOp::Lt, &lane, &Wide::uniform(lane.ty, present));
            this.push_frame(mask, false);
            this.labelled(region);
            this.pop_frame();
            this.b.scalar(ScalarOp::Add, start, lanes)
        })
    }
}
