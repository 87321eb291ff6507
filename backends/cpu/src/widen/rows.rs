//! The loops over workgroups, rows and chunks that surround a kernel's own code.

use gridlane_core::ir::{self, Inst, Value};

use super::shape::{Shape, Shapes};
use super::value::{Form, Wide};
use super::{Chunk, Widener};
use crate::abi::{self, MAX_LANES};
use crate::lir::{Reg, Relation, ScalarOp, Span};
use crate::prepare::{Pace, SUBGROUP_SIZE};

/// The most runs and chunks that a row of constant length is cut into at compile time.
const MAX_PIECES: usize = 6;
/// The most items in a run. It keeps a narrow index of its first item within the range of `i32`.
const MAX_RUN: i64 = 1 << 30;
/// A longer segment has enough to overlap without more lanes, and they would slow its compilation.
const MAX_WIDEST_SEGMENT: usize = 400;

/// The two ways to run a segment.
struct Versions<'a> {
    segment: &'a Inst,
    /// For runs; none if the segment is too rare to need them.
    unmasked: Option<(Shapes, usize)>,
    masked: (Shapes, usize),
}

impl Widener<'_> {
    /// Writes the whole function.
    pub(super) fn tile(&mut self) {
        self.push_full_frame();
        match self.prepared.group {
            Some(_) => self.groups(0),
            None => drop(self.region(&self.kernel.body)),
        }
        self.pop_frame();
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

    fn tile_bounds(&mut self, axis: usize) -> (Reg, Reg) {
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

    /// Runs a segment for every item.
    pub(super) fn segment(&mut self, segment: &Inst, pace: Pace) {
        let axis = self.prepared.lane_axis;
        let shapes =
            |for_runs| Shapes::new(self.kernel, &self.definitions, segment, axis, for_runs);
        let with_lanes = |shapes: Shapes, most: usize| {
            let lanes = self.lanes_for(segment, &shapes, most);
            (shapes, lanes)
        };
        let mut versions = Versions {
            segment,
            unmasked: (pace == Pace::Common).then(|| with_lanes(shapes(true), MAX_LANES)),
            masked: with_lanes(shapes(false), SUBGROUP_SIZE),
        };
        let outside = self.chunk;
        self.b.open(Some(Span::Apart));
        self.rows(0, &mut versions);
        self.b.close();
        self.chunk = outside;
    }

    /// How many lanes to give a segment. More hide the latency of its chains of arithmetic, until
    /// they no longer fit in the registers.
    fn lanes_for(&self, segment: &Inst, shapes: &Shapes, most: usize) -> usize {
        if segment.any(&|inst| matches!(inst.op, ir::Op::Collective { .. })) {
            return SUBGROUP_SIZE;
        }
        let body = segment.op.regions()[0];
        let varies = |value| shapes.of(value) == Shape::Varying;
        let works_by_lane = |inst: &Inst| match inst.op {
            ir::Op::If { cond, .. } => varies(cond),
            ref op => op
                .access()
                .is_some_and(|(_, index)| !matches!(shapes.of(index), Shape::Linear(0 | 1))),
        };
        let is_plain = !body.any(&works_by_lane) && body.size() <= MAX_WIDEST_SEGMENT;
        let registers =
            |lanes: usize| self.peak_words(body, shapes) * lanes / self.b.vector_lanes();
        let mut lanes = if is_plain {
            most
        } else {
            most.min(SUBGROUP_SIZE)
        };
        // Spilling a little costs less than it gains, except at the very widest.
        let room = |lanes| self.target.vector_registers * if lanes == MAX_LANES { 1 } else { 2 };
        let row = self
            .prepared
            .group
            .as_ref()
            .map_or(usize::MAX, |shape| shape[self.prepared.lane_axis]);
        while lanes > self.b.vector_lanes() && (lanes > row || registers(lanes) > room(lanes)) {
            lanes /= 2;
        }
        lanes
    }

    /// An estimate of the most 32-bit words that a lane holds at once.
    fn peak_words(&self, body: &ir::Region, shapes: &Shapes) -> usize {
        // For each varying value, the first and the last instruction that mentions it.
        let mut lives = std::collections::HashMap::<Value, (usize, usize)>::new();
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

    fn rows(&mut self, axis: usize, versions: &mut Versions) {
        if axis == self.kernel.header.rank {
            return self.row(versions);
        }
        if axis == self.prepared.lane_axis {
            return self.rows(axis + 1, versions);
        }
        let (start, end) = self.item_bounds(axis);
        self.count(start, end, 1, |this, position| {
            this.item[axis] = position;
            this.rows(axis + 1, versions);
        });
    }

    fn row(&mut self, versions: &mut Versions) {
        let (mut start, end) = self.item_bounds(self.prepared.lane_axis);
        let Some((_, lanes)) = versions.unmasked else {
            return self.masked_chunks(start, end, versions);
        };
        // While the runs are known at compile time, each gets code with its guards folded away.
        for _ in 0..MAX_PIECES {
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
        let is_broken = self.b.begin_else(is_whole, Some(Span::Rare));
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
        let has_none = self.b.begin_else(has_run, Some(Span::Rare));
        self.masked_chunk(position, end, versions);
        let lanes = self.b.int(versions.masked.1 as i64);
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
        self.item[self.prepared.lane_axis] = start;
        self.chunk = Chunk {
            lanes: *lanes,
            offset: self.b.int(0),
        };
        std::mem::swap(&mut self.shapes, shapes);
        let result = write(self);
        std::mem::swap(&mut self.shapes, shapes);
        result
    }

    /// How many items the run from `start` has: a whole number of chunks, perhaps none.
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
            this.b
                .scalar_imm(ScalarOp::And, items, -(this.chunk.lanes as i64))
        })
    }

    /// Runs `len` items with no mask. Gives the position after them.
    fn run(&mut self, start: Reg, len: Reg, versions: &mut Versions) -> Reg {
        let Some(version) = &mut versions.unmasked else {
            return start;
        };
        let (segment, first) = (versions.segment, self.b.int(0));
        self.with_version(start, version, |this| {
            this.count(first, len, this.chunk.lanes, |this, offset| {
                this.chunk.offset = offset;
                this.push_full_frame();
                this.labelled(segment);
                this.pop_frame();
            });
        });
        self.b.scalar(ScalarOp::Add, start, len)
    }

    fn masked_chunks(&mut self, start: Reg, end: Reg, versions: &mut Versions) {
        let len = self.b.scalar(ScalarOp::Sub, end, start);
        let lanes = versions.masked.1 as i64;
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

    /// Runs one chunk, of which the items from `end` on are absent. Gives the position after it.
    fn masked_chunk(&mut self, start: Reg, end: Reg, versions: &mut Versions) -> Reg {
        let segment = versions.segment;
        self.with_version(start, &mut versions.masked, |this| {
            let (zero, lanes) = (this.b.int(0), this.b.int(this.chunk.lanes as i64));
            let left = this.b.scalar(ScalarOp::Sub, end, start);
            let present = this.scalar_binary(ir::BinaryOp::Min, ir::Type::U64, left, lanes);
            let lane = Wide {
                ty: ir::Type::I32,
                form: Form::Linear {
                    base: zero,
                    stride: 1,
                },
            };
            let mask = this.compare(ir::CompareOp::Lt, &lane, &Wide::uniform(lane.ty, present));
            this.push_frame(mask, false);
            this.labelled(segment);
            this.pop_frame();
            this.b.scalar(ScalarOp::Add, start, lanes)
        })
    }
}
