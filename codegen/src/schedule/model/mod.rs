//! The cost model: estimates the time of a kernel for threads, in the GPU's clocks.
//!
//! It is a roofline with more roofs. A [trace](trace) of one thread gives the load on each resource:
//! the issue slots, the L1 cache, the L2 cache, memory and the atomic units. Registers and shared memory
//! give the occupancy, and so how much of a thread's latency other threads hide. The time is a little
//! more than that of the busiest resource.

mod machine;
mod prices;
mod request;
mod sample;
mod trace;
mod traffic;

pub(super) use machine::{LINE_BYTES, Machine};
pub(super) use sample::scramble;
pub(super) use trace::{Access, AccessKind, Setting, trace};

use std::collections::BTreeMap;
use std::fmt;

use gridlane_ir::ir::{Handle, Kernel, MemoryId, Space};

use crate::gpu::Lowering;
use crate::registers::registers;
use serde::{Deserialize, Serialize};
use traffic::Caches;

/// Resources overlap well but not perfectly: the time is this norm of theirs.
const NORM: f64 = 3.0;
/// With few subgroups a unit stalls on what the trace leaves out, as if this many more stood idle.
const IDLE_SUBGROUPS: f64 = 4.0;
/// The clocks for which a group holds its place before its first instruction and after its last.
const START_LATENCY: f64 = 700.0;
/// The most registers that a thread can have. The rest spill.
const MAX_REGISTERS: f64 = 255.0;
/// A compiler is allowed this many times the registers that are expected, so that it need not spill.
/// Beyond a few, that would cost too much occupancy.
const REGISTER_MARGIN: f64 = 1.3;
const FEW_REGISTERS: f64 = 64.0;
/// The clocks of a unit that an atomic takes for each sector, however much of that it changes.
const ATOMIC_SECTOR_CLOCKS: f64 = 2.3;
/// An atomic holds the cache for a clock for each sector, and for at least this many.
const CONTENDED_CLOCKS: f64 = 3.0;
/// Neighbouring lines share slices of the cache, so `n` of them take updates only this power of `n` times as fast.
const SPREAD_POWER: f64 = 0.6;
/// The resident groups lie in about this many rows of the grid.
const RESIDENT_ROWS: f64 = 16.0;
/// The clocks for each lane of an atomic in shared memory that waits for another's.
const SHARED_ATOMIC_CLOCKS: f64 = 2.0;
/// The ends of longer rows do not matter.
const SHORT_ROW: usize = 256;

/// What can limit a kernel's speed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    Arithmetic,
    L1,
    L2,
    Memory,
    Atomics,
    Latency,
    Starts,
}

impl Bound {
    pub const ALL: [Self; 7] = [
        Self::Arithmetic,
        Self::L1,
        Self::L2,
        Self::Memory,
        Self::Atomics,
        Self::Latency,
        Self::Starts,
    ];
}

impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Arithmetic => "arithmetic",
            Self::L1 => "requests to the L1 cache and shared memory",
            Self::L2 => "traffic from the L2 cache",
            Self::Memory => "traffic from memory",
            Self::Atomics => "atomics",
            Self::Latency => "latency",
            Self::Starts => "the starting of groups",
        })
    }
}

/// What the model expects of a launch.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Estimate {
    /// The clocks that each [`Bound`] alone would take.
    pub clocks: [f64; Bound::ALL.len()],
    /// The clocks for which the last threads run on alone.
    pub tail: f64,
    pub registers: f64,
    /// The native groups that a unit should hold at once, at least.
    pub resident_groups: u32,
    /// The subgroups that it is expected to hold.
    pub resident_subgroups: f64,
    /// The bytes that must come from memory under any schedule.
    pub compulsory_bytes: f64,
}

impl Estimate {
    pub fn time(&self) -> f64 {
        let busiest = self
            .clocks
            .iter()
            .map(|it| it.powf(NORM))
            .sum::<f64>()
            .powf(1.0 / NORM);
        busiest * (1.0 + IDLE_SUBGROUPS / self.resident_subgroups) + self.tail
    }

    /// What takes the longest.
    pub fn bound(&self) -> Bound {
        let each = Bound::ALL.into_iter().zip(self.clocks);
        each.max_by(|a, b| a.1.total_cmp(&b.1))
            .map_or(Bound::Latency, |(bound, _)| bound)
    }
}

impl<'a> Setting<'a> {
    pub fn of(cx: &Lowering<'a>) -> Self {
        let (mapping, subgroup_size) = (cx.mapping(), cx.subgroup_size());
        let last = mapping.tile.len() - 1;
        let extents = cx.items.assumptions.extents.as_ref();
        let span = mapping.threads_along(last).min(subgroup_size) * mapping.factors[last];
        let edges = if cx.schedule.peels_edges { 2.0 } else { 0.5 };
        let row = extents
            .filter(|_| last > 0)
            .map_or(f64::INFINITY, |extents| extents[last].typical() as f64);
        let dimensions = match mapping.persistent {
            Some(_) => 1,
            None => (0..=last.min(2))
                .map(|from_last| 1 << mapping.dimension(from_last))
                .sum(),
        };
        Self {
            assumptions: cx.items.assumptions,
            layout: cx.layout,
            threads: cx.threads(),
            subgroup_size,
            edge_share: (edges * span as f64 / row).min(1.0),
            dimensions,
        }
    }
}

/// How many groups a unit holds at once.
pub fn occupancy(kernel: &Kernel, threads: usize, registers: f64, machine: &Machine) -> f64 {
    let threads = threads.next_multiple_of(machine.subgroup_size) as f64;
    let limits = [
        machine.resident_groups,
        machine.resident_threads / threads,
        machine.registers / (threads * registers),
        machine.shared_bytes / (kernel.header.shared_bytes() as f64 + 1024.0),
    ];
    limits
        .into_iter()
        .fold(f64::INFINITY, f64::min)
        .floor()
        .max(1.0)
}

/// `baseline` is the empty schedule's estimate, unless this is that.
pub fn estimate(
    kernel: &Kernel,
    cx: &Lowering<'_>,
    machine: &Machine,
    baseline: Option<&Estimate>,
) -> Estimate {
    let setting = Setting::of(cx);
    let trace = trace(kernel, setting);
    let wanted = registers(kernel);
    let registers = wanted
        .min(MAX_REGISTERS)
        .min(machine.registers / setting.threads as f64);
    let spilling = (wanted / registers).powi(2);

    let most_groups = cx.mapping().persistent.map_or(u64::MAX, u64::from);
    let groups = cx.expected_groups().min(most_groups) as f64;
    // The busiest unit sets the time.
    let queued = (groups / machine.units + 0.5).max(1.0);
    let room = occupancy(kernel, setting.threads, registers, machine);
    let resident = room.min(queued);
    let subgroups = setting.threads.div_ceil(machine.subgroup_size) as f64;
    let lanes = subgroups * machine.subgroup_size as f64;

    let caches = Caches::new(&trace.accesses, machine, resident);
    let mut load = Load::default();
    for access in &trace.accesses {
        load.add(access, kernel, setting, &caches);
    }
    let compulsory_bytes = baseline.map_or_else(
        || groups * load.largest.iter().sum::<f64>(),
        |it| it.compulsory_bytes,
    );
    let arithmetic =
        (trace.work.issue / machine.float_lanes).max(trace.work.doubles / machine.double_lanes);
    // The last round of groups takes a whole latency, however few they are.
    let rounds = queued / resident + if queued > resident { 0.5 } else { 0.0 };
    let clocks = Bound::ALL.map(|bound| match bound {
        Bound::Arithmetic => queued * lanes * arithmetic * spilling * padding(cx),
        Bound::L1 => queued * subgroups * load.passes * spilling,
        Bound::L2 => load.from_l2 * (groups / machine.l2_rate).max(queued / 64.0),
        Bound::Memory => {
            compulsory_bytes * (load.from_memory / load.compulsory.max(1.0)).max(1.0)
                / machine.memory_rate
        }
        Bound::Atomics => {
            let contended = load.contended_clocks.values().copied();
            subgroups * (queued * load.atomic_clocks).max(groups * contended.fold(0.0, f64::max))
        }
        Bound::Latency => rounds * (trace.latency + START_LATENCY) * spilling * padding(cx),
        Bound::Starts => groups,
    });
    // The registers may be underestimated, and a launch may be several times as large as its class.
    // It also loads from a staged tile far ahead.
    let few = FEW_REGISTERS
        * if cx.schedule.stage.is_some() {
            2.0
        } else {
            1.0
        };
    let allowed = (REGISTER_MARGIN * registers).min(few).max(registers);
    let sure_room = occupancy(kernel, setting.threads, allowed, machine);
    let resident_groups = sure_room.min((2.0 * queued).floor()) as u32;
    // At the range's edge a thread's replicas part, and run their loops one after another.
    let last_factor = cx.mapping().factors.last().map_or(1, |&it| it);
    let may_part = cx.items.has_partial_groups
        && cx.schedule.stage.is_none()
        && !cx.mapping().adjacent
        && !cx.overlaps(cx.mapping().tile.len() - 1);
    let tail = if may_part && last_factor > 1 && setting.edge_share > 0.0 {
        trace.latency
    } else {
        0.0
    };
    Estimate {
        clocks,
        tail,
        registers,
        resident_groups,
        resident_subgroups: resident * subgroups,
        compulsory_bytes,
    }
}

/// How many lanes run for each that has an item, since subgroups reach past the end of a short row.
fn padding(cx: &Lowering<'_>) -> f64 {
    let (mapping, assumptions) = (cx.mapping(), cx.items.assumptions);
    let last = mapping.tile.len() - 1;
    let span = mapping.threads_along(last).min(cx.subgroup_size()) * mapping.factors[last];
    // A narrower span is not worth what it costs in requests.
    let span = span.max(cx.subgroup_size());
    match assumptions.least_extent(last) {
        // A row has about twice its class's least extent, and half a span hangs over.
        Some(least @ ..SHORT_ROW) if last > 0 => 1.0 + span as f64 / (4 * least) as f64,
        _ => 1.0,
    }
}

/// What a group asks of the memory system.
#[derive(Default)]
struct Load {
    /// For each of its subgroups.
    passes: f64,
    atomic_clocks: f64,
    contended_clocks: BTreeMap<MemoryId, f64>,
    /// In bytes.
    from_l2: f64,
    from_memory: f64,
    compulsory: f64,
    /// For each memory, the compulsory bytes of its largest access. Others may well be its neighbours'.
    largest: Vec<f64>,
}

impl Load {
    fn add(&mut self, access: &Access, kernel: &Kernel, setting: Setting<'_>, caches: &Caches<'_>) {
        let Access {
            request,
            times,
            turns,
            ..
        } = *access;
        let lanes = setting.subgroup_size as f64;
        let space = kernel.header.memories[access.memory].space;
        // A compiler loads what a loop never changes once, before it.
        let invariant = access
            .loops
            .iter()
            .rev()
            .take_while(|level| level.step == 0);
        let is_hoisted = access.kind == AccessKind::Load
            && kernel.header.memories[access.memory].is_read_only()
            && !access.origin.has_data;
        let repeats = if is_hoisted {
            invariant.map(|level| level.trips).product()
        } else {
            1.0
        };
        self.passes += times / repeats * request.passes;
        match (space, access.kind) {
            (Space::Global { .. }, AccessKind::Atomic) => {
                self.atomic_clocks += times * ATOMIC_SECTOR_CLOCKS * request.sectors * turns;
                *self.contended_clocks.entry(access.memory).or_default() +=
                    times * CONTENDED_CLOCKS * contention(access, setting);
            }
            (Space::Global { .. }, _) => self.add_traffic(access, setting, caches),
            (Space::Shared, AccessKind::Atomic) => {
                self.passes +=
                    times * SHARED_ATOMIC_CLOCKS * ((lanes / request.addresses).min(4.0).max(turns))
            }
            (Space::Shared | Space::Private, _) => {}
        }
    }

    fn add_traffic(&mut self, access: &Access, setting: Setting<'_>, caches: &Caches<'_>) {
        let traffic = caches.traffic(access);
        self.from_l2 += traffic.from_l2;
        if setting.is_streamed(access.origin) {
            self.from_memory += traffic.from_memory;
            self.compulsory += traffic.compulsory;
            let slot = 2 * access.memory.index() + usize::from(access.kind == AccessKind::Store);
            self.largest.resize(self.largest.len().max(slot + 1), 0.0);
            self.largest[slot] = self.largest[slot].max(traffic.compulsory);
        }
    }
}

/// How many updates a subgroup's atomic adds to the queue of the device's busiest line.
pub(super) fn contention(access: &Access, setting: Setting<'_>) -> f64 {
    let (origin, line) = (access.origin, LINE_BYTES as f64);
    let walked = |level: &trace::Level| level.trips * level.step as f64;
    let reached = access.span + access.loops.iter().map(walked).sum::<f64>();
    // The groups that run together differ most along the first dimension of the grid.
    let first = 1 << setting.dimensions.trailing_zeros();
    let lines = match origin.groups {
        _ if origin.has_data => f64::INFINITY,
        0 => reached / line,
        groups if groups & first == 0 => (reached / line).max(1.0) * RESIDENT_ROWS,
        _ => f64::INFINITY,
    };
    // An output fills about half of its class.
    let small = setting.assumptions.small_bytes(access.memory);
    let lines = small.map_or(lines, |bytes| lines.min(bytes as f64 / 2.0 / line));
    let updates = access.turns * (access.request.sectors / CONTENDED_CLOCKS).max(1.0);
    updates / lines.max(1.0).powf(SPREAD_POWER)
}
