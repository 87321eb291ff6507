//! Loop fission at barriers, as in MCUDA and PoCL: cuts a kernel into parallel regions, so that one
//! thread can run a whole workgroup. Every item finishes a region before any starts the next, which
//! is all that a barrier promises.
//!
//! ```text
//! x = a[i]                          for each item { x_slot[l] = a[i] }
//! loop {                            loop {
//!     barrier                 =>
//!     tile[l] += x                      for each item { tile[l] += x_slot[l] }
//!     if done { break }                 if done { break }
//! }                                 }
//! ```
//!
//! The constructs that hold barriers are uniform, so they run once for the group; the code between
//! them becomes parallel [`region`]s, and values [`cross`] from one to another.
//!
//! Some items may break out of a construct after its last barrier, and others not. Those that do
//! note the label that they are waiting for, and sit out the parallel regions up to its end.

mod collective;
mod cross;
mod region;
mod slot;

use std::collections::BTreeSet;

use gridlane_ir::analysis::uniformity::{Loads, Uniformity};
use gridlane_ir::ir::*;
use gridlane_ir::passes::rewrite::Rewriter;
use rustc_hash::FxHashSet;

use self::cross::Source;
use self::region::Ending;
use self::slot::Slot;
use super::Frequency;
use super::geometry::Geometry;

/// Gives the group's code, and the labels of its parallel regions.
pub(super) fn split_at_barriers(
    kernel: &Kernel,
    geometry: Option<&Geometry>,
) -> (Kernel, HandleMap<Label, Frequency>) {
    let mut r = Rewriter::new(kernel, Builder::folding(kernel.header.clone()));
    let mut fission = Fission {
        waiting: Slot::new(&mut r.b, Type::U32, geometry),
        r,
        uniformity: Uniformity::new(kernel, Loads::MayRace),
        geometry,
        keeps_values: kernel.body.any(&synchronises),
        frequency: Frequency::Hot,
        parallel_regions: HandleMap::new(),
        sources: HandleMap::new(),
        in_scope: FxHashSet::default(),
        constructs: HandleMap::new(),
        awaited: BTreeSet::new(),
    };
    fission.waiting.clear(&mut fission.r.b);
    match geometry.filter(|geometry| geometry.has_partial_groups) {
        Some(geometry) => {
            let is_full = geometry.is_full(&mut fission.r.b);
            let [full, partial] = [Frequency::Hot, Frequency::Cold].map(|frequency| {
                (fission.frequency, fission.sources) = (frequency, HandleMap::new());
                fission.region(&kernel.body, &[], None)
            });
            fission.r.b.push_if(is_full, full, partial);
        }
        None => fission.steps(&kernel.body, &[], None),
    }
    let mut kernel = fission.r.b.finish();
    slot::remove_unread(&mut kernel);
    (kernel, fission.parallel_regions)
}

fn synchronises(inst: &Inst) -> bool {
    inst.op.sync_scope() == Some(Scope::Workgroup)
}

/// A block or a loop that runs once for the group.
struct Construct {
    label: Label,
    results: Values,
}

struct Fission<'a> {
    r: Rewriter<'a>,
    uniformity: Uniformity,
    geometry: Option<&'a Geometry>,
    /// Whether there is more than one parallel region.
    keeps_values: bool,
    frequency: Frequency,
    parallel_regions: HandleMap<Label, Frequency>,
    sources: HandleMap<Value, Source<'a>>,
    /// The values of the source that have been fetched for the code in hand.
    in_scope: FxHashSet<Value>,
    /// Those that enclose the code in hand.
    constructs: HandleMap<Label, Construct>,
    /// The labels that some items may be waiting for.
    awaited: BTreeSet<Label>,
    /// For each item, 0 or the [`ticket`] of the label that it waits for.
    waiting: Slot<'a>,
}

fn ticket(label: Label) -> u32 {
    label.index() as u32 + 1
}

impl Fission<'_> {
    fn region(&mut self, region: &Region, receivers: &[Value], block: Option<Label>) -> Region {
        self.r.b.open();
        self.steps(region, receivers, block);
        self.r.b.close([])
    }

    /// Writes a region that yields to `receivers`, and that may be the body of a block.
    fn steps(&mut self, region: &Region, receivers: &[Value], block: Option<Label>) {
        let mut start = 0;
        for (at, inst) in region.insts.iter().enumerate() {
            if self.is_for_group(inst) {
                let ending = match &inst.op {
                    Op::Loop { init, params, .. } => Ending {
                        values: init,
                        receivers: params,
                        ..Ending::default()
                    },
                    _ => Ending::default(),
                };
                self.parallel_region(&region.insts[start..at], ending);
                self.step(inst);
                start = at + 1;
            }
        }
        let Exit { target, values, .. } = &*region.exit;
        let results = target.map(|label| self.constructs[label].results.clone());
        let receivers = results.as_deref().unwrap_or(receivers);
        self.parallel_region(
            &region.insts[start..],
            Ending {
                values,
                receivers,
                target: *target,
                last_in: block,
            },
        );
    }

    /// Whether an instruction runs once for the group. A uniform way out of a construct does, to
    /// spare the items from waiting.
    fn is_for_group(&self, inst: &Inst) -> bool {
        let leaves = || inst.breaks_to(&|label| self.constructs.contains(label));
        inst.any(&synchronises)
            || matches!(inst.op, Op::If { cond, .. } if self.is_uniform(cond) && leaves())
    }

    fn step(&mut self, inst: &Inst) {
        for &result in &inst.results {
            self.slot(result);
        }
        self.in_scope.clear();
        match &inst.op {
            Op::Allocate { memory, .. } => {
                let len = self
                    .r
                    .b
                    .constant(self.r.source.header.memories[*memory].len);
                self.r.b.push(
                    Op::Allocate {
                        memory: *memory,
                        len,
                    },
                    &[],
                );
            }
            Op::Collective { op, operands, .. } => self.collective(*op, operands, inst.result()),
            Op::If {
                cond,
                then,
                otherwise,
            } => {
                let cond = self.fetch(*cond);
                let [then, otherwise] =
                    [then, otherwise].map(|arm| self.region(arm, &inst.results, None));
                self.r.b.push_if(cond, then, otherwise);
            }
            Op::Block { label, body } => {
                let own = self.enter(*label, inst);
                let body = self.region(body, &inst.results, Some(*label));
                self.r.b.push_block(own, body);
                self.leave(*label);
            }
            Op::Loop {
                label,
                params,
                body,
                ..
            } => {
                let own = self.enter(*label, inst);
                self.r.b.open();
                self.steps(body, params, None);
                self.break_if_all_wait(own);
                let body = self.r.b.close([]);
                self.r.b.push_loop(own, body);
                self.leave(*label);
            }
            Op::Barrier => {}
            op => unreachable!("{op:?} does not synchronise a group on the CPU"),
        }
    }

    fn enter(&mut self, label: Label, inst: &Inst) -> Label {
        let own = self.r.b.label();
        self.constructs.insert(
            label,
            Construct {
                label: own,
                results: inst.results.clone(),
            },
        );
        own
    }

    /// Ends a construct, and wakes the items that waited for that.
    fn leave(&mut self, label: Label) {
        self.constructs.remove(label);
        if self.awaited.remove(&label) {
            self.for_all_items(|this| {
                let b = &mut this.r.b;
                let (state, awake) = (this.waiting.load(b), b.constant(0u32));
                let wakes = b.compare_imm(CompareOp::Eq, state, ticket(label));
                let state = b.select(wakes, awake, state);
                this.waiting.store(b, state);
            });
        }
    }

    /// Items leave a loop that holds a barrier all together, but they may do so one by one.
    fn break_if_all_wait(&mut self, own: Label) {
        if self.awaited.is_empty() {
            return;
        }
        let all_wait = Slot::new(&mut self.r.b, Type::Bool, None);
        let [yes, no] = [true, false].map(|truth| self.r.b.constant(truth));
        all_wait.store(&mut self.r.b, yes);
        self.for_active_items(|this| all_wait.store(&mut this.r.b, no));
        let all_wait = all_wait.load(&mut self.r.b);
        self.r.b.break_if(all_wait, own);
    }
}
