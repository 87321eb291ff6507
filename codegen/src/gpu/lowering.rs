//! What the passes for a GPU know, and which mappings keep a kernel's meaning.

use gridlane_ir::abi::WordLayout;
use gridlane_ir::analysis::interval::Interval;
use gridlane_ir::analysis::ranges::{self, Ranges};
use gridlane_ir::ir::*;
use gridlane_ir::target::DeviceInfo;

use super::grid::{Grid, THREAD};
use super::{Assumptions, Mapping, Schedule, overlap};

/// What is fixed of a launch's items before a schedule is chosen.
#[derive(Clone, Copy)]
pub struct Items<'a> {
    /// The workgroup's shape, unless [`Assumptions::extents`] leaves it open.
    pub workgroup: &'a [usize],
    /// Whether a group may have items outside the range.
    pub has_partial_groups: bool,
    /// What may run instead of the kernel in the full groups that are away from the range's far edges.
    pub interior: Option<&'a Kernel>,
    pub assumptions: &'a Assumptions,
    pub info: &'a DeviceInfo,
}

/// A schedule would change the kernel's meaning, or has an action with nothing to act on.
#[derive(Clone, Copy, Debug)]
pub struct Illegal;

/// The context of the passes that lower a kernel under one schedule.
pub struct Lowering<'a> {
    pub items: Items<'a>,
    pub schedule: &'a Schedule,
    pub layout: WordLayout,
    /// The interior's copy of the kernel, on its way through the passes for items.
    pub(super) interior: Option<Kernel>,
    /// Whether the threads must come in whole subgroups.
    needs_whole_subgroups: bool,
}

impl<'a> Lowering<'a> {
    pub fn new(kernel: &Kernel, items: Items<'a>, schedule: &'a Schedule) -> Self {
        let has = |test: fn(&Op) -> bool| kernel.body.any(&|inst| test(&inst.op));
        let polls = has(Op::synchronizes) && has(|op| matches!(op, Op::Check { .. }));
        Self {
            items,
            schedule,
            layout: WordLayout::of(&kernel.header),
            interior: items.interior.cloned(),
            needs_whole_subgroups: polls
                || has(|op| matches!(op, Op::Collective { .. } | Op::SubgroupBarrier)),
        }
    }

    pub fn mapping(&self) -> &'a Mapping {
        &self.schedule.mapping
    }

    pub fn subgroup_size(&self) -> usize {
        self.items.info.subgroup_size
    }

    /// The size of a native group.
    pub fn threads(&self) -> usize {
        self.padded(self.mapping().threads())
    }

    pub(super) fn padded(&self, threads: usize) -> usize {
        match self.needs_whole_subgroups {
            true => threads.next_multiple_of(self.subgroup_size()),
            false => threads,
        }
    }

    /// About how many workgroups the launch has.
    pub fn expected_groups(&self) -> u64 {
        let items = self
            .items
            .assumptions
            .size
            .as_ref()
            .map_or(1, |size| size.items);
        items.div_ceil(self.mapping().tile.iter().product::<usize>() as u64)
    }

    /// Whether the last workgroup along an axis overlaps the one before.
    pub fn overlaps(&self, axis: usize) -> bool {
        self.schedule.overlaps_edges
            && axis < self.mapping().tile.len()
            && overlap::suits_axis(axis, self.mapping(), self.items.assumptions, self.layout)
    }

    pub(super) fn grid(&self) -> Grid<'a> {
        let assumptions = self.items.assumptions;
        Grid {
            mapping: self.mapping(),
            layout: self.layout,
            position: if assumptions.short_axes {
                Type::U32
            } else {
                Type::U64
            },
            divisors: &assumptions.divisors,
            overlapping: std::array::from_fn(|axis| self.overlaps(axis)),
            expected_groups: self.expected_groups(),
        }
    }

    /// The ranges in a kernel for threads, which follow from their number alone.
    pub(super) fn ranges(&self, kernel: &Kernel) -> Ranges {
        let threads = Interval::new(0, self.threads() as i128 - 1);
        ranges::analyse(kernel, &kernel.definitions(), &|input| {
            (input == THREAD).then_some(threads)
        })
    }

    /// Whether the mapping suits the launch and the device.
    pub fn is_well_formed(&self) -> bool {
        let (
            mapping,
            Items {
                workgroup,
                assumptions,
                info,
                ..
            },
        ) = (self.mapping(), self.items);
        let mut axes = mapping.tile.iter().zip(&mapping.factors);
        let is_short = assumptions.size.as_ref().is_some_and(|size| size.is_short);
        [mapping.tile.len(), mapping.factors.len()] == [workgroup.len(); 2]
            && axes.all(|(&tile, &factor)| tile > 0 && tile.is_multiple_of(factor))
            && (assumptions.extents.is_some() || mapping.tile == workgroup)
            && mapping.threads() <= info.limits.workgroup_len
            && mapping
                .persistent
                .is_none_or(|groups| groups > 0 && is_short)
            && (mapping.lanes == 1
                || mapping.replicas() == 1 && self.subgroup_size().is_multiple_of(mapping.lanes))
    }

    /// Whether a thread may run several items of this kernel.
    pub(super) fn may_coarsen(&self, kernel: &Kernel) -> bool {
        let mut memories = kernel.header.memories.iter();
        let has_private =
            memories.any(|(_, memory)| memory.space == Space::Private && memory.bytes() > 0);
        let has_subgroups = kernel
            .body
            .any(&|inst| inst.op.sync_scope() == Some(Scope::Subgroup));
        self.threads() == self.mapping().threads()
            && !has_private
            && !kernel.has_tiles()
            && (!has_subgroups || self.mapping().keeps_subgroups(self.subgroup_size()))
    }
}
