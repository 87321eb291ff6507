//! A plain interpreter, which defines what the IR means.
//!
//! It runs one workgroup at a time, with the items in lockstep: each instruction is done for every
//! item that has reached it before the next one starts. A barrier then needs no work at all.

mod asynchrony;
mod collective;
mod copy;
mod memory;
mod non_finite;
mod progress;
mod tile;

use crate::abi::Frame;
use crate::analysis::spin::ExitSlice;
use crate::ir::*;
use crate::{Result, shape, stack};
use asynchrony::InFlight;
use memory::Storage;
use non_finite::Origins;
pub use non_finite::{Escape, Origin};
use progress::Progress;

/// How an access treats its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessKind {
    /// A load.
    Read,
    /// A store of these bits.
    Write(u64),
    /// Any atomic operation.
    Atomic,
}

/// One item's access to global or shared memory.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    /// What is accessed.
    pub memory: MemoryId,
    /// Where, in bytes from its start.
    pub offset: u64,
    /// As what.
    pub ty: Type,
    /// How.
    pub kind: AccessKind,
    /// The item's row-major position in the range.
    pub item: u64,
    /// The number of its subgroup in its workgroup.
    pub subgroup: usize,
    /// The line of the access.
    pub loc: Loc,
}

/// Watches a run. An error from it ends the run.
pub trait Monitor: Send {
    /// A workgroup starts.
    fn start_group(&mut self, _is_partial: bool) {}
    /// The workgroup passes a barrier.
    fn barrier(&mut self) {}
    /// Its subgroup of this number passes a barrier of its own.
    fn subgroup_barrier(&mut self, _subgroup: usize) {}
    /// Shared memory is filled with zeros.
    fn allocate(&mut self, _memory: MemoryId) {}
    /// This many items are about to run an instruction that has no regions.
    fn execute(&mut self, _inst: &Inst, _items: usize) -> Result<()> {
        Ok(())
    }
    /// An item is about to make an access.
    fn access(&mut self, _access: Access) -> Result<()> {
        Ok(())
    }
    /// An item's arithmetic wrapped where a debug build would panic.
    fn overflow(&mut self, _item: u64, _loc: Loc) {}
    /// Whether NaNs and infinities are to be traced to their origins.
    fn traces_non_finite(&self) -> bool {
        false
    }
    /// One that was traced has escaped, at this line.
    fn non_finite(&mut self, _origin: &Origin, _escape: Escape, _loc: Loc) -> Result<()> {
        Ok(())
    }
}

impl Monitor for () {}

/// One native launch of a kernel.
pub struct Launch<'a> {
    /// The code.
    pub kernel: &'a Kernel,
    /// Its arguments.
    pub frame: &'a Frame<'a>,
    /// How it is cut up.
    pub groups: Groups<'a>,
    /// The number of lanes in a full subgroup.
    pub subgroup_size: usize,
}

/// The workgroups of a [`Launch`].
#[derive(Clone, Copy)]
pub enum Groups<'a> {
    /// Work-items over the frame's range, in groups of this shape.
    OfItems(&'a [usize]),
    /// A GPU's grid, for a kernel that is lowered.
    OfThreads {
        /// The size of a group.
        threads: u32,
        /// The number of groups along x, y and z.
        grid: [u32; 3],
    },
}

/// Runs a launch, or only its group at this row-major position.
///
/// # Errors
///
/// Returns the monitor's error, or a fault for a loop that would never end.
///
/// # Safety
///
/// The frame's pointers are good for all the accesses that the kernel's checks let through, and
/// the launch has such a group.
pub unsafe fn run(
    launch: &Launch<'_>,
    monitor: &mut impl Monitor,
    only: Option<u64>,
) -> Result<()> {
    // SAFETY: the caller's promise.
    stack::Demand::of(launch.kernel).run(|| unsafe { run_here(launch, monitor, only) })
}

/// # Safety
///
/// As for [`run`].
unsafe fn run_here(
    launch: &Launch<'_>,
    monitor: &mut impl Monitor,
    only: Option<u64>,
) -> Result<()> {
    let Launch { kernel, frame, .. } = *launch;
    let (workgroup, range) = match launch.groups {
        Groups::OfThreads { threads, grid } => {
            let [x, y, z] = grid.map(u64::from);
            (
                vec![1, 1, threads.into()],
                vec![z, y, x * u64::from(threads)],
            )
        }
        Groups::OfItems(shape) => (shape::index_of(shape).to_vec(), frame.range().to_vec()),
    };
    let counts: Vec<u64> = range
        .iter()
        .zip(&workgroup)
        .map(|(n, w)| n.div_ceil(*w))
        .collect();
    let width = workgroup.iter().product::<u64>() as usize;
    let mut group = Group {
        kernel,
        launch,
        monitor,
        definitions: kernel.definitions(),
        // SAFETY: the caller's promise.
        storage: unsafe { Storage::new(&kernel.header, frame, width) },
        registers: vec![0; kernel.values.len() * width],
        locals: (0..width as u64)
            .map(|item| shape::unravel(item, &workgroup))
            .collect(),
        index: shape::Index::new(),
        workgroup,
        range,
        targets: Vec::new(),
        exit_slices: HandleMap::new(),
        origins: Origins::default(),
        in_flight: InFlight::default(),
        faulted: false,
    };
    for position in only.map_or(0..counts.iter().product(), |only| only..only + 1) {
        group.index = shape::unravel(position, &counts);
        group.run()?;
        if group.faulted {
            break;
        }
    }
    Ok(())
}

/// Items of the workgroup, by their row-major position in it, in order.
type Items = Vec<usize>;

/// An enclosing block or loop.
struct Target<'a> {
    label: Label,
    results: &'a [Value],
    arrived: Items,
}

struct Group<'a, M> {
    kernel: &'a Kernel,
    launch: &'a Launch<'a>,
    monitor: &'a mut M,
    definitions: HandleMap<Value, Expr>,
    storage: Storage,
    /// Each value's bits for each item.
    registers: Vec<u64>,
    /// Each item's local index.
    locals: Vec<shape::Index>,
    /// The group's index.
    index: shape::Index,
    workgroup: Vec<u64>,
    range: Vec<u64>,
    targets: Vec<Target<'a>>,
    /// Those of the loops that have run for long.
    exit_slices: HandleMap<Label, Option<ExitSlice>>,
    /// It stays empty unless the monitor asks for tracing.
    origins: Origins,
    in_flight: InFlight,
    /// Once an item has faulted the outputs are unspecified, so everything stops.
    faulted: bool,
}

impl<'a, M: Monitor> Group<'a, M> {
    fn run(&mut self) -> Result<()> {
        let in_range = |&item: &usize| {
            self.range
                .iter()
                .enumerate()
                .all(|(axis, &n)| self.global(item, axis) < n)
        };
        let present: Items = (0..self.locals.len()).filter(in_range).collect();
        self.monitor.start_group(present.len() < self.locals.len());
        self.origins = Origins::default();
        self.in_flight = InFlight::default();
        self.region(&self.kernel.body, present, &[])?;
        self.check_nothing_in_flight()
    }

    fn global(&self, item: usize, axis: usize) -> u64 {
        (self.index[axis] * self.workgroup[axis]).saturating_add(self.locals[item][axis])
    }

    fn global_id(&self, item: usize) -> u64 {
        self.range
            .iter()
            .enumerate()
            .fold(0, |id, (axis, &n)| id * n + self.global(item, axis))
    }

    fn get(&self, value: Value, item: usize) -> Scalar {
        Scalar::from_bits(
            self.kernel.ty(value),
            self.registers[value.index() * self.locals.len() + item],
        )
    }

    fn set(&mut self, value: Value, item: usize, bits: u64) {
        self.registers[value.index() * self.locals.len() + item] = bits;
    }

    fn words(&self, values: &[Value], item: usize) -> smallvec::SmallVec<[u64; 8]> {
        values
            .iter()
            .map(|&value| self.get(value, item).bits())
            .collect()
    }

    fn hand_over(&mut self, from: &[Value], to: &[Value], items: &[usize]) {
        for &item in items.iter().filter(|_| !from.is_empty()) {
            // All are read first: a loop may swap its parameters.
            for (&to, bits) in to.iter().zip(self.words(from, item)) {
                self.set(to, item, bits);
            }
            self.origins.hand_over(from, to, item);
        }
    }

    /// Runs a region, and gives the items that yield.
    fn region(
        &mut self,
        region: &'a Region,
        mut items: Items,
        yields_to: &[Value],
    ) -> Result<Items> {
        for inst in &region.insts {
            if items.is_empty() || self.faulted {
                return Ok(Items::new());
            }
            items = self.inst(inst, items)?;
        }
        let exit = &region.exit;
        let Some(depth) = self
            .targets
            .iter()
            .position(|target| Some(target.label) == exit.target)
        else {
            self.hand_over(&exit.values, yields_to, &items);
            return Ok(items);
        };
        self.hand_over(&exit.values, self.targets[depth].results, &items);
        self.targets[depth].arrived.extend(items);
        Ok(Items::new())
    }

    /// Runs an instruction, and gives the items that come out of it.
    fn inst(&mut self, inst: &'a Inst, mut items: Items) -> Result<Items> {
        if let Some(label) = inst.op.label() {
            self.targets.push(Target {
                label,
                results: &inst.results,
                arrived: Items::new(),
            });
        }
        match &inst.op {
            Op::If {
                cond,
                then,
                otherwise,
            } => {
                let (taking, others) = items
                    .iter()
                    .partition(|&&item| self.get(*cond, item).bits() != 0);
                items = self.region(then, taking, &inst.results)?;
                items.extend(self.region(otherwise, others, &inst.results)?);
            }
            Op::Block { body, .. } => items = self.region(body, items, &inst.results)?,
            Op::Loop {
                params, init, body, ..
            } => {
                self.hand_over(init, params, &items);
                let mut progress = Progress::default();
                while !items.is_empty() {
                    items = self.region(body, items, params)?;
                    self.note_iteration(inst, &items, &mut progress)?;
                }
            }
            _ => return self.leaf(inst, &items).map(|()| items),
        }
        if inst.op.label().is_some() {
            items.extend(
                self.targets
                    .pop()
                    .into_iter()
                    .flat_map(|target| target.arrived),
            );
        }
        items.sort();
        Ok(items)
    }

    fn leaf(&mut self, inst: &Inst, items: &[usize]) -> Result<()> {
        self.monitor.execute(inst, items.len())?;
        match &inst.op {
            Op::Eval(expr) => {
                for &item in items {
                    self.set(inst.result(), item, self.eval(*expr, item));
                    if self.monitor.traces_non_finite() {
                        self.trace_eval(inst, *expr, item)?;
                    }
                }
            }
            Op::Allocate { memory, .. } => {
                self.monitor.barrier();
                self.monitor.allocate(*memory);
                self.storage.zero(*memory);
            }
            Op::Barrier => self.monitor.barrier(),
            Op::SubgroupBarrier => {
                let size = self.subgroup_size();
                for lanes in items.chunk_by(|a, b| a / size == b / size) {
                    self.monitor.subgroup_barrier(lanes[0] / size);
                }
            }
            Op::Collective {
                scope,
                op,
                operands,
            } => self.collective(inst, *scope, *op, operands, items),
            Op::Tile { op, operands } => return self.tile(inst, *op, operands, items),
            Op::Check {
                ok,
                message,
                values,
            } => {
                if let Some(&item) = items.iter().find(|&&item| self.get(*ok, item).bits() == 0) {
                    self.launch.frame.fault(
                        *message,
                        self.global_id(item),
                        &self.words(values, item),
                    );
                    self.faulted = true;
                }
            }
            Op::Print { message, values } => {
                items
                    .iter()
                    .for_each(|&item| self.launch.frame.print(*message, &self.words(values, item)));
            }
            Op::NoOverflow(value) => {
                let expr = self.definitions.get(*value);
                let overflows = |&&item: &&usize| {
                    expr.is_some_and(|&e| eval::overflows(e, |v| self.get(v, item)))
                };
                if let Some(&item) = items.iter().find(overflows) {
                    self.monitor.overflow(self.global_id(item), inst.loc);
                }
            }
            Op::Load { .. } | Op::Store { .. } | Op::Atomic { .. } => {
                return items.iter().try_for_each(|&item| self.access(inst, item));
            }
            op @ (Op::Fault { .. }
            | Op::Linearised(_)
            | Op::Get(_)
            | Op::Set(..)
            | Op::If { .. }
            | Op::Block { .. }
            | Op::Loop { .. }) => {
                unreachable!("a finished kernel has no such leaf as {op:?}")
            }
        }
        Ok(())
    }

    fn eval(&self, expr: Expr, item: usize) -> u64 {
        let Expr::Input(input) = expr else {
            return eval::expr(expr, |value| Some(self.get(value, item))).map_or(0, Scalar::bits);
        };
        match input {
            Input::Param(index) => self.launch.frame.words()[index],
            Input::GlobalIndex(axis) => self.global(item, axis),
            Input::LocalIndex(axis) => self.locals[item][axis],
            Input::GroupIndex(axis) => self.index[axis],
            Input::RangeShape(axis) => self.range[axis],
            Input::WorkgroupShape(axis) => self.workgroup[axis],
            Input::GroupCount(axis) => self.range[axis].div_ceil(self.workgroup[axis]),
            Input::SubgroupSize => self.subgroup_size() as u64,
            Input::Lane => 0,
            Input::SubgroupId => (item / self.subgroup_size()) as u64,
        }
    }

    fn subgroup_size(&self) -> usize {
        self.launch.subgroup_size
    }
}
