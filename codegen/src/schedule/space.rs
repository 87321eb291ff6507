//! The schedules that are worth considering for a kernel, as steps from one to the next.

use gridlane_ir::abi::WordLayout;
use gridlane_ir::analysis::affine::{Stride, Strides};
use gridlane_ir::analysis::def_use::DefUse;
use gridlane_ir::analysis::loops::{Loop, is_loop};
use gridlane_ir::analysis::uniformity::{Loads, Uniformity, Variation};
use gridlane_ir::ir::*;
use gridlane_ir::passes::unroll::can_jam;
use gridlane_ir::target::VECTOR_BYTES;

use super::model::Machine;
use crate::gpu::pipeline::LOADS_AHEAD;
use crate::gpu::{ExtentClass, Items, Mapping, Schedule, atomics, can_stage, overlap};

/// The size of a native group, where the choice is ours and nothing speaks for another.
const THREADS: usize = 256;
/// Rows of this many threads leave a few rows to a group, which share their neighbours' lines.
const ROW: usize = 64;
/// Items whose loops data ends are most like their nearest neighbours, so a subgroup takes a patch of them.
const PATCH_ROW: usize = 8;
const MIN_GATHER_ROW: usize = 16;
const LARGE_BODY: usize = 150;
const MAX_REPLICAS: usize = 64;
/// Past this many instructions, a kernel takes the vendor's compiler too long.
const MAX_SIZE: usize = 12_000;

pub struct Space<'a> {
    items: Items<'a>,
    layout: WordLayout,
    size: usize,
    has_loops: bool,
    can_jam: bool,
    can_stage: bool,
    can_overlap: bool,
    has_small_tables: bool,
    /// The axes along which data decides how long an item runs a loop, so that replicas would soon part.
    uneven: Variation,
    /// Whether straight-line code has more loads than are issued together by default, and none needs a guard.
    has_many_loads: bool,
    /// Whether an index along the lanes is neither affine nor the same for all.
    has_gathers: bool,
    /// Whether neighbouring lanes load neighbouring elements in a loop.
    streams_loads: bool,
    synchronizes: bool,
    has_updates: bool,
    has_atomics: bool,
    /// How many of the smallest global element fill a vector.
    vector_len: usize,
    /// The axis along which most accesses are contiguous, and so the lanes should lie.
    lane_axis: usize,
    /// Whether the stores of a row of groups lie far apart, and those of a column together.
    stores_columns: bool,
    resident_threads: usize,
}

impl<'a> Space<'a> {
    pub fn new(kernel: &Kernel, items: Items<'a>, machine: &Machine) -> Self {
        let has = |test: fn(&Inst) -> bool| kernel.body.any(&test);
        let (rank, definitions) = (kernel.header.rank, kernel.definitions());
        let along = |axis: usize| {
            let moves =
                |input| [Input::GlobalIndex(axis), Input::GroupIndex(axis)].contains(&input);
            Strides::of_inputs(kernel, &definitions, moves)
        };
        let by_axis: Vec<Strides> = (0..rank).map(along).collect();
        let strides: Vec<_> = by_axis
            .iter()
            .map(|it| global_strides(kernel, it))
            .collect();
        let stores = |axis: usize| {
            strides[axis]
                .iter()
                .filter(|(is_store, _)| *is_store)
                .map(|(_, stride)| stride)
        };
        let stores_columns = rank > 1
            && stores(rank - 1).next().is_some()
            && stores(rank - 1).all(|it| *it == Stride::Symbolic)
            && stores(rank - 2).all(is_near);
        let contiguous = |&axis: &usize| {
            strides[axis]
                .iter()
                .filter(|(_, stride)| is_near(stride))
                .count()
        };

        let mut smallest = VECTOR_BYTES;
        kernel.body.walk(&mut |inst| {
            if inst
                .op
                .access()
                .is_some_and(|(memory, _)| kernel.header.memories[memory].is_global())
            {
                smallest = smallest.min(kernel.ty(inst.accessed()[0]).bytes());
            }
        });
        Self {
            items,
            layout: WordLayout::of(&kernel.header),
            size: kernel.body.size(),
            has_loops: has(is_loop),
            can_jam: can_jam(kernel),
            can_stage: items.assumptions.extents.is_some() && can_stage(kernel),
            can_overlap: overlap::can_overlap(kernel),
            has_small_tables: items.assumptions.small_tables(&kernel.header).count() > 0,
            uneven: uneven_loops(kernel),
            has_many_loads: !has(is_loop)
                && !has_indirect_loads(kernel)
                && strides[0].iter().filter(|(is_store, _)| !is_store).count() > 2 * LOADS_AHEAD,
            has_gathers: strides[rank - 1]
                .iter()
                .any(|(_, stride)| *stride == Stride::Irregular),
            streams_loads: streams_in_loops(kernel, &by_axis[rank - 1]),
            synchronizes: has(|inst| inst.op.synchronizes()),
            has_updates: !atomics::unused_updates(kernel).is_empty(),
            has_atomics: has(|inst| matches!(inst.op, Op::Atomic { .. })),
            vector_len: (VECTOR_BYTES / smallest) as usize,
            lane_axis: (0..rank).max_by_key(contiguous).unwrap_or(0),
            stores_columns: stores_columns && !kernel.has_tiles(),
            resident_threads: (machine.units * machine.resident_threads) as usize,
        }
    }

    fn extents(&self) -> Option<&'a [ExtentClass]> {
        self.items.assumptions.extents.as_deref()
    }

    /// The schedule with no action.
    pub fn empty(&self) -> Schedule {
        let mut schedule = Schedule::empty(self.items.workgroup);
        schedule.mapping.by_columns = self.stores_columns;
        self.reshaped(schedule, THREADS, self.patch_row().unwrap_or(ROW))
    }

    /// The width of a subgroup's patch, if it should be one. Loads along the lanes want it wider.
    fn patch_row(&self) -> Option<usize> {
        let rank = self.items.workgroup.len();
        let is_uneven = rank > 1 && (rank - 2..rank).all(|axis| self.uneven.along(axis));
        is_uneven.then_some(PATCH_ROW * if self.streams_loads { 2 } else { 1 })
    }

    /// Gives a group about this many threads, `row` of them along the lanes' axis, if the choice is ours.
    fn reshaped(&self, mut schedule: Schedule, threads: usize, row: usize) -> Schedule {
        let (Some(extents), mapping) = (self.extents(), &mut schedule.mapping) else {
            return schedule;
        };
        let others = (0..extents.len())
            .rev()
            .filter(|&axis| axis != self.lane_axis);
        let room = |axis: usize| (extents[axis].most_covered() / mapping.factors[axis]).max(1);
        let mut left = (threads.min(self.items.info.limits.workgroup_len) / mapping.lanes).max(1);
        let mut along = vec![1; extents.len()];
        // What the other axes have no room for goes back to the lanes' own.
        for (axis, most) in [(self.lane_axis, row)].into_iter().chain(
            others
                .chain([self.lane_axis])
                .map(|axis| (axis, usize::MAX)),
        ) {
            let more = left.min(most).min(room(axis) / along[axis]).max(1);
            (along[axis], left) = (along[axis] * more, left / more);
        }
        mapping.tile = along
            .iter()
            .zip(&mapping.factors)
            .map(|(threads, factor)| threads * factor)
            .collect();
        schedule
    }

    /// The schedule after a change, in a group of the same size and shape.
    fn changed(&self, from: &Schedule, change: impl FnOnce(&mut Schedule)) -> Schedule {
        let mut schedule = from.clone();
        change(&mut schedule);
        let mapping = &mut schedule.mapping;
        mapping.adjacent &= mapping.factors.last() > Some(&1);
        schedule.combines_updates &= mapping.adjacent;
        let mut schedule = self.reshaped(
            schedule,
            from.mapping.threads(),
            from.mapping.threads_along(self.lane_axis),
        );
        if schedule.mapping.threads() != from.mapping.threads() || from.mapping.persistent.is_none()
        {
            schedule = self.settled(schedule);
        }
        schedule
    }

    /// Persistent groups are twice as many as can be resident, to even out their ends.
    fn settled(&self, mut schedule: Schedule) -> Schedule {
        let threads = schedule
            .mapping
            .threads()
            .max(2 * self.items.info.subgroup_size);
        let groups = (2 * self.resident_threads / threads) as u32;
        schedule.mapping.persistent = schedule.mapping.persistent.map(|_| groups);
        schedule
    }

    /// The schedules that differ from this one by one step.
    pub fn steps(&self, from: &Schedule) -> Vec<Schedule> {
        let mut steps = self.coarsenings(from);
        steps.extend(self.loop_steps(from));
        steps.extend(self.atomic_steps(from));
        steps.extend(self.shapes(from));
        if from.mapping.replicas() > 1 && !self.synchronizes {
            steps.push(self.changed(from, |it| it.peels_edges ^= true));
        }
        if self.has_many_loads {
            steps.push(self.changed(from, |it| it.loads_far_ahead ^= true));
        }
        if self.has_small_tables {
            steps.push(self.changed(from, |it| it.caches_tables ^= true));
            steps.push(self.changed(from, |it| {
                (it.caches_tables, it.mapping.persistent) = (true, Some(0))
            }));
        }
        for step in &mut steps {
            step.overlaps_edges = self.may_overlap(step);
        }
        steps.retain(|step| step != from && self.is_sensible(step));
        steps
    }

    /// Overlapping costs nothing, so every schedule that can does.
    fn may_overlap(&self, schedule: &Schedule) -> bool {
        let suits = |axis| {
            overlap::suits_axis(axis, &schedule.mapping, self.items.assumptions, self.layout)
        };
        self.can_overlap && schedule.stage.is_none() && (0..schedule.mapping.tile.len()).any(suits)
    }

    fn coarsenings(&self, from: &Schedule) -> Vec<Schedule> {
        let last = from.mapping.tile.len() - 1;
        let with = |axis: usize, factor: usize, adjacent: bool| {
            self.changed(from, |it| {
                it.mapping.factors[axis] = factor;
                it.mapping.adjacent = if axis == last {
                    adjacent
                } else {
                    it.mapping.adjacent
                };
                it.mapping.lanes = 1;
            })
        };
        let mut steps = Vec::new();
        for axis in last.saturating_sub(2)..=last {
            let factors = nearby(from.mapping.factors[axis], 4, 8);
            steps.extend(factors.map(|factor| with(axis, factor, false)));
        }
        let side_by_side = if from.mapping.adjacent {
            from.mapping.factors[last]
        } else {
            1
        };
        // A fixed workgroup may have too few items for whole vectors.
        let room = match self.extents() {
            Some(_) => usize::MAX,
            None => from.mapping.tile.iter().product::<usize>() / self.items.info.subgroup_size,
        };
        let widest = self.vector_len.min(room).max(2);
        for factor in nearby(side_by_side, widest, self.vector_len.max(8)).filter(|&it| it > 1) {
            let step = with(last, factor, true);
            // Vectors often need the clamps gone, and neither step gains alone.
            if !from.mapping.adjacent && !self.synchronizes && factor >= self.vector_len {
                steps.push(Schedule {
                    peels_edges: true,
                    ..step.clone()
                });
            }
            steps.push(step);
        }
        steps
    }

    fn loop_steps(&self, from: &Schedule) -> Vec<Schedule> {
        let mut steps = Vec::new();
        if !self.has_loops {
            return steps;
        }
        let is_large = self.size > LARGE_BODY && self.uneven.is_uniform();
        let unrolls = nearby(from.unroll as usize, 8, 32)
            .map(|it| if it == 2 && from.unroll == 1 { 4 } else { it })
            // A large body may have registers for no more than two iterations.
            .chain((from.unroll == 1 && is_large).then_some(2));
        steps.extend(unrolls.map(|factor| self.changed(from, |it| it.unroll = factor as u32)));
        if self.can_stage {
            steps.extend(self.stagings(from));
        }
        if self.can_jam {
            steps.extend(
                nearby(from.jam as usize, 8, 16)
                    .map(|factor| self.changed(from, |it| it.jam = factor as u32)),
            );
        }
        if self.extents().is_some() {
            let subgroup = self.items.info.subgroup_size;
            let choices = if from.mapping.lanes == 1 {
                vec![4, subgroup]
            } else {
                nearby(from.mapping.lanes, 1, subgroup).collect()
            };
            steps.extend(choices.into_iter().map(|lanes| {
                self.changed(from, |it| {
                    it.mapping.factors.fill(1);
                    (it.mapping.lanes, it.peels_edges) = (lanes, false);
                })
            }));
        }
        steps
    }

    fn stagings(&self, from: &Schedule) -> Vec<Schedule> {
        let staged = |depth: usize| Schedule {
            stage: Some(depth as u32),
            unroll: 1,
            peels_edges: false,
            ..from.clone()
        };
        if let Some(depth) = from.stage {
            // Memory is slow to give items that each walk a row less than a line of it at a time.
            let least = if from.mapping.tile.len() == 1 {
                (8 * self.vector_len).min(32)
            } else {
                4
            };
            return nearby(depth as usize, 16, 64)
                .filter(|&it| it >= least)
                .map(staged)
                .collect();
        }
        let rank = from.mapping.tile.len();
        let mut steps = vec![self.reshaped(staged(32), THREADS / 2, THREADS)];
        // A tile gains only together with a block of items for each thread, in a square group.
        for block in [[4, 4], [8, 4], [8, 8]]
            .into_iter()
            .filter(|_| rank > 1 && from.mapping.replicas() == 1)
        {
            let mut step = staged(16);
            step.mapping.factors[rank - 2..].copy_from_slice(&block);
            step.mapping.adjacent = true;
            steps.push(self.reshaped(step, THREADS, THREADS.isqrt()));
        }
        steps
    }

    fn atomic_steps(&self, from: &Schedule) -> Vec<Schedule> {
        let mut steps = Vec::new();
        if self.has_atomics {
            steps.push(self.changed(from, |it| it.aggregates ^= true));
        }
        if self.has_updates {
            steps.push(self.changed(from, |it| it.combines_runs ^= true));
            steps.push(self.changed(from, |it| it.privatises ^= true));
            steps.push(self.changed(from, |it| {
                (it.privatises, it.mapping.persistent) = (true, Some(0))
            }));
            steps.push(self.changed(from, |it| {
                it.combines_updates ^= true;
                if let (false, Some(last)) = (it.mapping.adjacent, it.mapping.factors.last_mut()) {
                    (*last, it.mapping.adjacent) = (4, true);
                }
            }));
            let step = self.changed(from, |it| it.reduces_broadcasts ^= true);
            // Lanes can only stay together in a row's loop if they are all in that row.
            let (threads, row) = (step.mapping.threads(), self.items.info.subgroup_size);
            if step.reduces_broadcasts && step.mapping.threads_along(self.lane_axis) < row {
                steps.push(self.reshaped(step.clone(), threads, row));
            }
            // The updates of several iterations are reduced together, which neither step gains alone.
            if step.reduces_broadcasts && self.has_loops && step.unroll == 1 {
                steps.push(Schedule {
                    unroll: 8,
                    ..step.clone()
                });
            }
            steps.push(step);
        }
        if self.synchronizes || from.mapping.persistent.is_some() {
            steps.push(self.changed(from, |it| {
                it.mapping.persistent = it.mapping.persistent.xor(Some(0))
            }));
        }
        // Fewer resident groups leave each more of the cache.
        if self.synchronizes && self.has_loops {
            for share in [4, 8] {
                let mut step = self.changed(from, |it| it.mapping.persistent = Some(0));
                step = self.settled(step);
                step.mapping.persistent = step
                    .mapping
                    .persistent
                    .map(|groups| (groups / share).max(1));
                steps.push(step);
            }
        }
        steps
    }

    fn shapes(&self, from: &Schedule) -> Vec<Schedule> {
        let (threads, row) = (
            from.mapping.threads(),
            from.mapping.threads_along(self.lane_axis),
        );
        let mut shapes = vec![(threads / 2, row)];
        if from.aggregates || from.privatises || from.caches_tables {
            shapes.push((threads * 2, row));
        }
        if from.mapping.tile.len() > 1 && self.patch_row().is_none() {
            // The model only guesses how a computed gather falls into lines, so its rows stay long.
            let least = if self.has_gathers { MIN_GATHER_ROW } else { 1 };
            let rows = [row / 2, row / 4, row * 2]
                .into_iter()
                .filter(|&it| it >= least);
            shapes.extend(rows.map(|row| (threads, row)));
        }
        let reshaped = |(threads, row)| self.settled(self.reshaped(from.clone(), threads, row));
        shapes
            .into_iter()
            .filter(|&(_, row)| row > 0)
            .map(reshaped)
            .collect()
    }

    fn is_sensible(&self, schedule: &Schedule) -> bool {
        let Mapping {
            tile,
            factors,
            lanes,
            ..
        } = &schedule.mapping;
        let subgroups = if self.extents().is_some() { 2 } else { 1 };
        let least_threads =
            (subgroups * self.items.info.subgroup_size).min(self.empty().mapping.threads());
        let fits = |(&covered, extent): (&usize, &ExtentClass)| covered <= extent.most_covered();
        // Each of these wraps the kernel in a block that a fault leaves.
        let has_atomic_action =
            schedule.aggregates || schedule.privatises || schedule.combines_runs;
        let stay_together =
            |(axis, &factor): (usize, &usize)| factor == 1 || !self.uneven.along(axis);
        schedule.mapping.replicas() <= MAX_REPLICAS
            && factors.iter().enumerate().all(stay_together)
            && !(schedule.combines_runs && (schedule.aggregates || schedule.privatises))
            && (schedule.stage.is_none()
                || schedule.unroll == 1
                    && *lanes == 1
                    && !has_atomic_action
                    && schedule.mapping.persistent.is_none())
            && self.size * schedule.mapping.replicas() * schedule.jam as usize <= MAX_SIZE
            && schedule.mapping.threads() >= least_threads
            && self
                .extents()
                .is_none_or(|extents| tile.iter().zip(extents).all(fits))
            && !(*lanes > 1 && schedule.aggregates)
            // Persistent groups only spread the cost of something else.
            && (schedule.mapping.persistent.is_none() || self.synchronizes || schedule.privatises || schedule.caches_tables)
    }
}

/// The factors to try after this one: half and twice as much, or from 1, both 2 and `first`.
fn nearby(factor: usize, first: usize, most: usize) -> impl Iterator<Item = usize> {
    let choices = if factor == 1 {
        [2, first]
    } else {
        [factor / 2, factor * 2]
    };
    choices.into_iter().filter(move |&choice| choice <= most)
}

/// How the lengths of the loops vary that data ends.
fn uneven_loops(kernel: &Kernel) -> Variation {
    let (definitions, uniformity) = (kernel.definitions(), Uniformity::new(kernel, Loads::Merged));
    let expressions = DefUse::of_expressions(kernel);
    let is_loaded = |limits: [Value; 2]| {
        let sources = expressions.closure(limits);
        kernel.body.any(&|inst| {
            inst.op.access().is_some() && inst.results.iter().any(|&it| sources.contains(it))
        })
    };
    let mut variation = Variation::UNIFORM;
    kernel.body.walk(&mut |inst| {
        let Some(of_loop) = Loop::of(inst, kernel, &definitions) else {
            return;
        };
        let is_steady = of_loop.counted_exit().is_some_and(|exit| {
            !of_loop.has_other_exits(&exit) && !is_loaded([exit.counter.start, exit.bound])
        });
        let exits = inst.escapes().into_iter().chain([of_loop.label]);
        for label in exits.filter(|_| !is_steady) {
            variation |= uniformity.exits(label);
        }
    });
    variation
}

fn has_indirect_loads(kernel: &Kernel) -> bool {
    let (mut indexes, mut loaded) = (Vec::new(), Vec::new());
    kernel.body.walk(&mut |inst| {
        if let Op::Load { index, .. } = inst.op {
            indexes.push(index);
            loaded.push(inst.result());
        }
    });
    let sources = DefUse::of_expressions(kernel).closure(indexes);
    loaded.into_iter().any(|it| sources.contains(it))
}

fn is_near(stride: &Stride) -> bool {
    matches!(stride, Stride::By(by) if *by != 0)
}

fn streams_in_loops(kernel: &Kernel, strides: &Strides) -> bool {
    let streams =
        |inst: &Inst| matches!(inst.op, Op::Load { index, .. } if is_near(&strides.of(index)));
    kernel.body.any(&|inst| is_loop(inst) && inst.any(&streams))
}

/// For each load and store of global memory, whether it is a store, and its stride.
fn global_strides(kernel: &Kernel, strides: &Strides) -> Vec<(bool, Stride)> {
    let mut all = Vec::new();
    kernel.body.walk(&mut |inst| {
        if let Op::Load { memory, index } | Op::Store { memory, index, .. } = inst.op
            && kernel.header.memories[memory].is_global()
        {
            all.push((inst.results.is_empty(), strides.of(index)));
        }
    });
    all
}
