//! Merges a thread's atomic updates that are sure to have one address.
//!
//! ```text
//! sums[i + 1].fetch_add(a)
//! sums[1 + i].fetch_add(b)                 =>    sums[1 + i].fetch_add(a + b)
//! for k in 0..n { sums[j].fetch_add(c) }         for k in 0..n { own += c }
//!                                                if it has run { sums[j].fetch_add(own) }
//! ```
//!
//! Gradients are full of both: the replicas of a thread load the same elements, and a loop loads one again
//! and again. The kernel does nothing else with these memories and never looks at an old value, so only the
//! totals can be seen.

use gridlane_ir::analysis::affine::{Address, Addresses};
use gridlane_ir::analysis::def_use::free_values;
use gridlane_ir::analysis::loops::is_loop;
use gridlane_ir::ir::*;
use gridlane_ir::passes::dead_code;
use gridlane_ir::passes::rewrite::{Pass, Rewriter, one, rewrite};
use rustc_hash::FxHashMap;

use super::{MAX_TOTALS, Update, blind_updates};

/// Rewrites a kernel whose accesses are all of single scalars.
pub fn merge(kernel: Kernel) -> Kernel {
    let updates = blind_updates(&kernel).concat();
    if updates.is_empty() {
        return kernel;
    }
    let addresses = Addresses::new(&kernel);
    let key = |update: &Update<'_>| Some((update.inst.id, (addresses.of(update.inst)?, update.op)));
    let mut pass = Merge {
        keys: updates.iter().filter_map(key).collect(),
        successors: HandleMap::new(),
        carried: HandleMap::new(),
        totals: Vec::new(),
    };
    pass.link(&kernel.body);
    let mut merged = rewrite(&kernel, &mut pass);
    dead_code::remove(&mut merged);
    merged
}

/// What updates must agree in to be merged.
type Key = (Address, BinaryOp);

struct Merge {
    keys: FxHashMap<InstId, Key>,
    /// For an update, the next with its key, if that runs whenever it does.
    successors: HandleMap<InstId, InstId>,
    /// For an update, the operand that its predecessors have left to it.
    carried: HandleMap<InstId, Value>,
    /// Those of the loops around the code in hand.
    totals: Vec<Total>,
}

/// What a loop has to add to one scalar.
struct Total {
    key: Key,
    index: Value,
    loc: Loc,
    value: Var,
    is_updated: Var,
}

impl Merge {
    fn link(&mut self, region: &Region) {
        let mut latest = FxHashMap::default();
        for inst in &region.insts {
            if let Some(&key) = self.keys.get(&inst.id)
                && let Some(earlier) = latest.insert(key, inst.id)
            {
                self.successors.insert(earlier, inst.id);
            }
            if !inst.escapes().is_empty() {
                latest.clear();
            }
            inst.op.regions().into_iter().for_each(|it| self.link(it));
        }
    }

    fn update(&mut self, r: &mut Rewriter<'_>, update: Update<'_>, key: Key) {
        let (id, op) = (update.inst.id, update.combining_op());
        let mut operand = r.value(update.operand);
        if let Some(earlier) = self.carried.remove(id) {
            operand = r.b.binary(op, earlier, operand);
        }
        if let Some(&next) = self.successors.get(id) {
            self.carried.insert(next, operand);
        } else if let Some(total) = self.totals.iter().find(|it| it.key == key) {
            let (old, truth) = (r.b.get(total.value), r.b.constant(true));
            let new = r.b.binary(op, old, operand);
            r.b.set(total.value, new);
            r.b.set(total.is_updated, truth);
        } else {
            let (op, index) = (AtomicOp::Update(update.op), r.value(update.index));
            r.b.atomic(op, update.memory, index, &[operand]);
        }
    }

    /// Starts a total for each index that the loop updates and does not compute.
    fn start_totals(&mut self, r: &mut Rewriter<'_>, of_loop: &Inst) {
        let outer: HandleSet<Value> = free_values(of_loop).into_iter().collect();
        of_loop.walk(&mut |inst| {
            if let (Some(update), Some(&key)) = (Update::of(inst), self.keys.get(&inst.id))
                && outer.contains(update.index)
                && self.totals.len() < MAX_TOTALS
                && self.totals.iter().all(|it| it.key != key)
                && let Some(identity) = update.combining_op().identity(key.0.ty)
            {
                let [value, is_updated] = [identity, false.into()].map(|start| {
                    let start = r.b.constant(start);
                    r.b.var(start)
                });
                self.totals.push(Total {
                    key,
                    index: r.value(update.index),
                    loc: inst.loc,
                    value,
                    is_updated,
                });
            }
        });
    }
}

impl Pass for Merge {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: &Inst) -> Values {
        if let (Some(update), Some(&key)) = (Update::of(inst), self.keys.get(&inst.id)) {
            self.update(r, update, key);
            // Nothing reads the old value.
            return one(r.value(update.operand));
        }
        let first = self.totals.len();
        if is_loop(inst) && inst.escapes().is_empty() {
            self.start_totals(r, inst);
        }
        let results = r.copy(self, inst);
        for total in self.totals.split_off(first) {
            total.apply(&mut r.b);
        }
        results
    }
}

impl Total {
    fn apply(&self, b: &mut Builder) {
        b.loc = self.loc;
        let ((address, op), value) = (self.key, b.get(self.value));
        let is_updated = b.get(self.is_updated);
        b.when(is_updated, |b| {
            _ = b.atomic(AtomicOp::Update(op), address.memory, self.index, &[value])
        });
    }
}
