//! Combines the atomic updates that a [cluster](super::clusters) of lanes is sure to make to one address. They
//! are what reverse mode makes of a load that is broadcast, and the hardware would apply them one lane at a time.
//!
//! ```text
//! sums[k].fetch_add(a)             own = the subgroup's sum of a in lane 0, and of b in lane 1
//! sums[k + 1].fetch_add(b)   =>    if lane < 2 { sums[select(lane == 0, k, k + 1)].fetch_add(own) }
//! ```
//!
//! Several updates are reduced together. Each step halves the lanes that hold a part of any one, so `n` of them
//! take about `n` shuffles and one atomic. The kernel does nothing else with these memories and never looks at an
//! old value, so only the totals can be seen.

use gridlane_ir::analysis::uniformity::Uniformity;
use gridlane_ir::ir::*;
use gridlane_ir::passes::rewrite::{Fold, Pass, Rewriter};
use gridlane_ir::target::Feature;
use rustc_hash::FxHashMap;

use super::clusters::{Cluster, Clusters};
use super::fixed::{Fixed, Spread};
use super::lockstep::Lockstep;
use super::{Update, blind_updates};
use crate::gpu::collectives::shuffle_by;
use crate::gpu::{Lowering, grid};

/// Each waiting update holds registers.
const MAX_BATCH: usize = 16;

/// Gives nothing if the kernel has no such update where the lanes can be together.
pub fn reduce_broadcasts(kernel: &Kernel, cx: &Lowering<'_>) -> Option<Kernel> {
    let lanes = cx.subgroup_size();
    let has_whole_subgroups =
        cx.items.info.supports(Feature::Subgroups) && cx.threads().is_multiple_of(lanes);
    // Lanes that share an item have exchanges of their own, under branches that part the subgroup.
    if !has_whole_subgroups || cx.mapping().lanes > 1 || cx.schedule.aggregates {
        return None;
    }
    let mut scratch = Rewriter::new(kernel, Builder::folding(kernel.header.clone()));
    let fixed = Fixed::compute(&mut scratch, lanes);
    let is_of_subgroup = |value| fixed.spread(value) == Some(Spread::Subgroup);
    let lockstep = Lockstep {
        uniformity: Uniformity::of_threads(kernel, &is_of_subgroup),
    };
    let mut updates = blind_updates(kernel);
    // Privatisation does better with these: it keeps them in registers, and reduces them once.
    updates.retain(|own| !cx.schedule.privatises || fixed.few_indexes(&scratch, own).is_none());
    let clusters = Clusters::new(kernel, &lockstep, lanes as u64);
    let with_cluster = |it: &Update<'_>| {
        it.combining_op().identity(kernel.ty(it.operand))?;
        Some((it.inst.id, clusters.of(it.index, &lockstep)?))
    };
    let wanted: FxHashMap<_, _> = updates.iter().flatten().filter_map(with_cluster).collect();
    if wanted.is_empty() || !lockstep.can_run(&kernel.body) {
        return None;
    }

    let mut r = Rewriter::new(kernel, Builder::folding(kernel.header.clone()));
    let mut has_reduced = false;
    r.in_block(&[], |r, end| {
        let mut pass = Reduce {
            lockstep,
            wanted,
            lanes,
            end,
            mask: r.b.constant(true),
            has_reduced: false,
        };
        let values = pass.region(r, &kernel.body);
        has_reduced = pass.has_reduced;
        values
    });
    has_reduced.then(|| r.b.finish())
}

struct Reduce {
    lockstep: Lockstep,
    wanted: FxHashMap<InstId, Cluster>,
    lanes: usize,
    /// The end of the kernel.
    end: Label,
    /// Whether the source would have this lane run the code in hand. It holds for at least one.
    mask: Value,
    has_reduced: bool,
}

/// Updates of one memory by one operation, which wait to be reduced together.
struct Batch<'a> {
    first: Update<'a>,
    cluster: Cluster,
    parts: Vec<Part>,
}

/// What a lane holds of an update.
#[derive(Clone, Copy)]
struct Part {
    index: Value,
    operand: Value,
    /// False in all but one of the lanes that hold the same part.
    applies: Value,
}

impl Pass for Reduce {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: &Inst) -> Values {
        let steers = self.lockstep.steers(inst);
        if matches!(inst.op, Op::Eval(_)) || steers && inst.op.regions().is_empty() {
            return r.copy(&mut Fold, inst);
        }
        let is_wanted = |it: &Inst| self.wanted.contains_key(&it.id);
        if !(steers || inst.any(&is_wanted) && self.lockstep.can_enter(inst)) {
            return Lockstep::apart(r, inst, self.mask, self.end);
        }
        match &inst.op {
            Op::If {
                cond,
                then,
                otherwise,
            } if !self.lockstep.is_common(*cond) => {
                let (cond, outer, types) = (r.value(*cond), self.mask, r.types(&inst.results));
                let results = Lockstep::both_arms(r, cond, outer, &types, |r, truth, mask| {
                    self.mask = mask;
                    self.region(r, if truth { then } else { otherwise })
                });
                self.mask = outer;
                results
            }
            _ => r.copy(self, inst),
        }
    }

    fn region(&mut self, r: &mut Rewriter<'_>, region: &Region) -> Values {
        let mut batches = Vec::new();
        for inst in &region.insts {
            if !r.b.is_reachable() {
                break;
            }
            match Update::of(inst).zip(self.wanted.get(&inst.id)) {
                Some((update, &cluster)) => self.postpone(r, update, cluster, &mut batches),
                None => {
                    if !inst.escapes().is_empty() {
                        self.apply_all(&mut r.b, &mut batches);
                    }
                    r.insts(self, [inst]);
                }
            }
        }
        self.apply_all(&mut r.b, &mut batches);
        r.exit(&region.exit)
    }
}

impl Reduce {
    fn postpone<'a>(
        &mut self,
        r: &mut Rewriter<'_>,
        update: Update<'a>,
        cluster: Cluster,
        batches: &mut Vec<Batch<'a>>,
    ) {
        let (source, mut operand) = (r.source, r.value(update.operand));
        if let Some(identity) = update.combining_op().identity(source.ty(update.operand)) {
            let identity = r.b.constant(identity);
            operand = r.b.select(self.mask, operand, identity);
        }
        let part = Part {
            index: r.value(update.index),
            operand,
            applies: r.b.constant(true),
        };
        let kind = |it: Update<'_>| (it.memory, it.op, source.ty(it.index));
        let suits = |it: &&mut Batch<'_>| kind(it.first) == kind(update) && it.cluster == cluster;
        match batches.iter_mut().find(suits) {
            Some(batch) => batch.parts.push(part),
            None => batches.push(Batch {
                first: update,
                cluster,
                parts: vec![part],
            }),
        }
        for full in batches.extract_if(.., |it| it.parts.len() == MAX_BATCH) {
            self.apply(&mut r.b, full);
        }
    }

    fn apply_all(&mut self, b: &mut Builder, batches: &mut Vec<Batch<'_>>) {
        batches.drain(..).for_each(|batch| self.apply(b, batch));
    }

    fn apply(
        &mut self,
        b: &mut Builder,
        Batch {
            first,
            cluster,
            mut parts,
        }: Batch<'_>,
    ) {
        b.loc = first.inst.loc;
        for bit in cluster.bits() {
            let halve = |pair: &[Part]| self.halve(b, pair, bit, first.combining_op());
            parts = parts.chunks(2).map(halve).collect();
        }
        // The index of a cluster that is wholly outside the mask may be out of bounds.
        let has_update = cluster.any(b, self.mask);
        for part in parts {
            let applies = b.and(part.applies, has_update);
            b.when(applies, |b| {
                let op = AtomicOp::Update(first.op);
                b.atomic(op, first.memory, part.index, &[part.operand]);
            });
        }
        self.has_reduced = true;
    }

    /// Of two lanes whose numbers differ in this bit, the lower takes over both's first part, and the upper
    /// both's second. If there is no second, the upper is left with a copy that it does not apply.
    fn halve(&self, b: &mut Builder, pair: &[Part], bit: u64, op: BinaryOp) -> Part {
        let thread = grid::thread(b);
        let side = b.binary_imm(BinaryOp::And, thread, bit);
        let is_lower = b.compare_imm(CompareOp::Eq, side, 0);
        let lower = pair[0];
        let upper = pair.get(1).copied().unwrap_or_else(|| Part {
            applies: b.constant(false),
            ..lower
        });
        let kept = b.select(is_lower, lower.operand, upper.operand);
        let given = b.select(is_lower, upper.operand, lower.operand);
        let (exchange, bit) = (Collective::ShuffleWithin(self.lanes as u8), b.constant(bit));
        let received = shuffle_by(b, exchange, given, bit);
        Part {
            index: b.select(is_lower, lower.index, upper.index),
            operand: b.binary(op, kept, received),
            applies: b.select(is_lower, lower.applies, upper.applies),
        }
    }
}
