//! Load hoisting: issues the global loads of straight-line code together, ahead of the checks and the
//! stores between them, so that their latencies overlap.
//!
//! ```text
//! v1 = load m0[0]                  v1 = load m0[0]
//! check v1 < n                     v3 = load m0[1]
//! v2 = load m1[v1]                 v2 = if v1 < n { load m1[v1] }
//! v3 = load m0[1]            =>    v4 = if v3 < n { load m1[v3] }
//! check v3 < n                     check v1 < n
//! v4 = load m1[v3]                 check v3 < n
//! ```
//!
//! A load passes no store that may alias it. It passes a check only under the condition of that check,
//! unless that is an index check of something that its own index does not come from. The checks keep
//! their order, and all that the first to fail depends on was really loaded, so the fault is the same.

use rustc_hash::FxHashMap;

use super::rewrite::{Fold, Pass, Rewriter};
use crate::analysis::affine::{Address, Addresses};
use crate::analysis::def_use::used_values;
use crate::analysis::loops::is_loop;
use crate::ir::*;

/// The most loads to issue together in a loop that was unrolled for the purpose.
const UNROLLED_WINDOW: usize = Loads::BITS as usize;

/// A set of the loads of one window, by their order.
type Loads = u128;

/// Rewrites a kernel whose accesses are all of single scalars. Outside unrolled loops, at most `window`
/// loads are issued together. The `spared` constructs stay as they are.
pub fn hoist_loads(kernel: &Kernel, window: usize, spared: &HandleSet<InstId>) -> Kernel {
    let mut pass = Hoist {
        spared,
        analyses: &Analyses {
            addresses: Addresses::new(kernel),
            definitions: kernel.definitions(),
            used: used_values(kernel),
        },
        window: window.min(UNROLLED_WINDOW),
        enters_unrolled_loop: false,
    };
    let mut r = Rewriter::new(kernel, Builder::folding(kernel.header.clone()));
    pass.region(&mut r, &kernel.body);
    r.b.finish()
}

struct Analyses {
    addresses: Addresses,
    definitions: HandleMap<Value, Expr>,
    used: HandleSet<Value>,
}

struct Hoist<'a> {
    spared: &'a HandleSet<InstId>,
    analyses: &'a Analyses,
    window: usize,
    enters_unrolled_loop: bool,
}

impl Pass for Hoist<'_> {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: &Inst) -> Values {
        if self.spared.contains(inst.id) {
            return r.copy(&mut Fold, inst);
        }
        let hints = inst.op.label().map(|label| r.source.labels[label]);
        self.enters_unrolled_loop = hints.is_some_and(Hints::is_unrolled);
        r.copy(self, inst)
    }

    fn region(&mut self, r: &mut Rewriter<'_>, region: &Region) -> Values {
        let is_unrolled = std::mem::take(&mut self.enters_unrolled_loop);
        let mut rest = &region.insts[..];
        while !rest.is_empty() && r.b.is_reachable() {
            let capacity = if is_unrolled {
                UNROLLED_WINDOW
            } else {
                self.window
            };
            let mut window = Window::new(r.source, self.analyses, capacity);
            let len = rest.iter().take_while(|inst| window.admit(inst)).count();
            let (insts, later) = rest.split_at(len.max(1));
            if len > 0 && (is_unrolled || window.gains) {
                let stages = window.stages(insts);
                window.write_early(r, insts, &stages);
                let late = insts
                    .iter()
                    .zip(&stages)
                    .filter(|(_, stage)| stage.is_none());
                r.insts(self, late.map(|(inst, _)| inst));
            } else {
                r.insts(self, insts);
            }
            rest = later;
        }
        r.exit(&region.exit)
    }
}

/// Consecutive instructions whose loads can all go first.
struct Window<'a> {
    kernel: &'a Kernel,
    addresses: &'a Addresses,
    definitions: &'a HandleMap<Value, Expr>,
    used: &'a HandleSet<Value>,
    capacity: usize,
    loads: Vec<Hoisted>,
    /// The checks that need no load and follow no other. They go before everything.
    leading: HandleSet<InstId>,
    passed_checks: Vec<Passed>,
    passed_stores: Vec<Address>,
    passed_atomic: bool,
    /// Whether there is a check whose condition cannot be had early, and that any load may rely on.
    is_blocked: bool,
    /// The loads that each value is computed from.
    sources: FxHashMap<Value, Loads>,
    /// The values that come from something that stays behind.
    late: HandleSet<Value>,
    /// The loads that come before a check or an effect, which may wait for them.
    before_obstacle: Loads,
    /// Whether a load would otherwise wait for one that it does not need.
    gains: bool,
}

struct Hoisted {
    id: InstId,
    /// How many rounds of loads must come before it.
    stage: usize,
    /// The conditions of the checks that it may rely on.
    guards: Values,
}

struct Passed {
    ok: Value,
    /// For an index check, the loads behind its index. Otherwise, any load may rely on it.
    index_sources: Option<Loads>,
}

impl<'a> Window<'a> {
    fn new(kernel: &'a Kernel, analyses: &'a Analyses, capacity: usize) -> Self {
        Self {
            kernel,
            addresses: &analyses.addresses,
            definitions: &analyses.definitions,
            used: &analyses.used,
            capacity,
            loads: Vec::new(),
            leading: HandleSet::default(),
            passed_checks: Vec::new(),
            passed_stores: Vec::new(),
            passed_atomic: false,
            is_blocked: false,
            sources: FxHashMap::default(),
            late: HandleSet::default(),
            before_obstacle: 0,
            gains: false,
        }
    }

    fn sources(&self, values: &[Value]) -> Loads {
        let each = values.iter().filter_map(|value| self.sources.get(value));
        each.fold(0, |all, loads| all | loads)
    }

    /// Takes the next instruction, unless the window must end before it.
    fn admit(&mut self, inst: &Inst) -> bool {
        let is_global = |memory| self.kernel.header.memories[memory].is_global();
        match inst.op {
            Op::Eval(expr) if expr.operands().iter().any(|&it| self.late.contains(it)) => {
                _ = self.late.insert(inst.result())
            }
            Op::Eval(expr) => {
                _ = self
                    .sources
                    .insert(inst.result(), self.sources(&expr.operands()))
            }
            Op::Load { memory, index } if is_global(memory) => return self.admit_load(inst, index),
            _ if let Some(ok) = inst.op.required() => self.admit_check(inst, ok),
            _ => return self.admit_effect(inst),
        }
        true
    }

    fn admit_load(&mut self, inst: &Inst, index: Value) -> bool {
        let may_have_changed = |address: Address| {
            let is_stored = self
                .passed_stores
                .iter()
                .any(|&it| self.addresses.may_alias(it, address));
            is_stored
                || self.passed_atomic && !self.kernel.header.memories[address.memory].is_read_only()
        };
        let is_stuck = self.is_blocked
            || self.late.contains(index)
            || self.addresses.of(inst).is_none_or(may_have_changed);
        if is_stuck || self.loads.len() == self.capacity {
            return false;
        }
        let own = self.sources(&[index]);
        let relied_on = self
            .passed_checks
            .iter()
            .filter(|check| check.index_sources.is_none_or(|theirs| theirs & own != 0));
        let guards: Values = relied_on.map(|check| check.ok).collect();
        let needed = own | self.sources(&guards);
        let earlier = self
            .loads
            .iter()
            .enumerate()
            .filter(|(bit, _)| needed >> bit & 1 == 1);
        let stage = earlier.map(|(_, load)| load.stage + 1).max().unwrap_or(0);
        self.sources
            .insert(inst.result(), needed | 1 << self.loads.len());
        self.loads.push(Hoisted {
            id: inst.id,
            stage,
            guards,
        });
        self.gains |= self.before_obstacle & !needed != 0;
        true
    }

    /// The index of a check, if only the accesses that are computed from that rely on it.
    fn checked_index(&self, ok: Value) -> Option<Value> {
        match *self.definitions.get(ok)? {
            Expr::Compare(CompareOp::Lt, index, _)
                if self.definitions.constant(index).is_none() =>
            {
                Some(index)
            }
            _ => None,
        }
    }

    fn admit_check(&mut self, inst: &Inst, ok: Value) {
        self.note_obstacle();
        let (index, operands) = (self.checked_index(ok), inst.op.operands());
        if self.late.contains(ok) {
            self.is_blocked |= !index.is_some_and(|index| self.late.contains(index));
            self.passed_checks.push(Passed {
                ok,
                index_sources: Some(0),
            });
        } else if self.passed_checks.is_empty()
            && self.sources(&operands) == 0
            && !operands.iter().any(|&it| self.late.contains(it))
        {
            self.leading.insert(inst.id);
        } else {
            let index_sources = index
                .map(|index| self.sources(&[index]))
                .filter(|&loads| loads != 0);
            self.passed_checks.push(Passed { ok, index_sources });
        }
    }

    fn admit_effect(&mut self, inst: &Inst) -> bool {
        let is_boundary = |it: &Inst| {
            is_loop(it)
                || it.op.synchronizes()
                || matches!(
                    it.op,
                    Op::Print { .. } | Op::Tile { .. } | Op::Collective { .. }
                )
        };
        if inst.any(&is_boundary) || !inst.escapes().is_empty() {
            return false;
        }
        // The values that it computes from its own loads and atomics.
        let mut own = HandleSet::default();
        inst.walk(&mut |inner| match inner.op {
            Op::Eval(expr) if !expr.operands().iter().any(|&it| own.contains(it)) => {}
            Op::Eval(_) | Op::Load { .. } => own.extend(inner.results.iter().copied()),
            Op::Store { .. } => self.passed_stores.extend(self.addresses.of(inner)),
            // An update whose old value nothing reads tells the item nothing of what others have done.
            Op::Atomic {
                op: AtomicOp::Update(_),
                ..
            } if !self.used.contains(inner.result()) => {
                self.passed_stores.extend(self.addresses.of(inner))
            }
            Op::Atomic { .. } => {
                self.passed_atomic = true;
                own.extend(inner.results.iter().copied());
            }
            _ if let Some(ok) = inner.op.required() => {
                self.is_blocked |= !self
                    .checked_index(ok)
                    .is_some_and(|index| own.contains(index));
                self.passed_checks.push(Passed {
                    ok,
                    index_sources: Some(0),
                });
            }
            _ => {}
        });
        self.late.extend(inst.results.iter().copied());
        if !matches!(inst.op, Op::Load { .. }) {
            self.note_obstacle();
        }
        true
    }

    fn note_obstacle(&mut self) {
        self.before_obstacle = (0..self.loads.len()).fold(0, |all, load| all | 1 << load);
    }

    /// For each instruction that goes early, the round of loads that it belongs to or prepares.
    fn stages(&self, insts: &[Inst]) -> Vec<Option<usize>> {
        let mut needed_by = FxHashMap::<Value, usize>::default();
        let mut stages = vec![None; insts.len()];
        for (inst, stage) in insts.iter().zip(&mut stages).rev() {
            let mut reads = inst.op.operands();
            *stage = match self.hoisted(inst) {
                Some(load) => {
                    reads.extend_from_slice(&load.guards);
                    Some(load.stage)
                }
                None if matches!(inst.op, Op::Eval(_)) => needed_by.get(&inst.result()).copied(),
                None => self.leading.contains(inst.id).then_some(0),
            };
            if let Some(stage) = *stage {
                for value in reads {
                    let first = needed_by.entry(value).or_insert(stage);
                    *first = stage.min(*first);
                }
            }
        }
        stages
    }

    fn hoisted(&self, inst: &Inst) -> Option<&Hoisted> {
        self.loads.iter().find(|load| load.id == inst.id)
    }

    fn write_early(&self, r: &mut Rewriter<'_>, insts: &[Inst], stages: &[Option<usize>]) {
        for stage in 0..=stages.iter().flatten().copied().max().unwrap_or(0) {
            let members = insts
                .iter()
                .zip(stages)
                .filter(|(_, it)| **it == Some(stage));
            let (loads, others): (Vec<_>, Vec<_>) = members
                .map(|(inst, _)| (inst, self.hoisted(inst)))
                .partition(|(_, load)| load.is_some());
            r.insts(&mut Fold, others.into_iter().map(|(inst, _)| inst));
            let loads: Vec<(&Inst, &Values)> = loads
                .into_iter()
                .filter_map(|(inst, load)| Some((inst, &load?.guards)))
                .collect();
            // Those under the same checks share a branch, in which they can become a vector.
            for group in loads.chunk_by(|a, b| a.1 == b.1) {
                write_guarded(r, group.iter().map(|(inst, _)| *inst), group[0].1);
            }
        }
    }
}

fn write_guarded<'i>(
    r: &mut Rewriter<'_>,
    loads: impl Iterator<Item = &'i Inst> + Clone,
    guards: &[Value],
) {
    let Some(passes) = r
        .values(guards)
        .into_iter()
        .reduce(|all, ok| r.b.and(all, ok))
    else {
        return r.insts(&mut Fold, loads);
    };
    let results: Values = loads.clone().map(Inst::result).collect();
    let loaded = r.in_branches(passes, |r, passes| {
        if passes {
            r.insts(&mut Fold, loads.clone());
            r.values(&results)
        } else {
            r.b.zeros(&r.types(&results))
        }
    });
    r.bind(&results, &loaded);
}
