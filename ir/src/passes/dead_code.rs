//! Removes what no effect depends on: instructions, the results of constructs and loop parameters.
//!
//! A loop stays even if nothing needs its results, since it may never end.

use crate::analysis::def_use::DefUse;
use crate::ir::*;

/// Removes the kernel's dead code.
pub fn remove(kernel: &mut Kernel) {
    let def_use = DefUse::new(kernel, |_| true);
    let mut live = HandleSet::default();
    // An `if` needs its condition only once something in it is found to be needed.
    loop {
        let mut roots = Vec::new();
        collect_roots(&kernel.body, &live, &mut roots);
        roots.retain(|&root| !live.contains(root));
        if roots.is_empty() {
            break;
        }
        def_use.extend(&mut live, roots);
    }
    Sweep {
        live,
        results_of: HandleMap::new(),
    }
    .region(&mut kernel.body, &[]);
}

fn has_effect(op: &Op) -> bool {
    match op {
        Op::Tile { op, .. } => op.has_effect(),
        Op::Eval(_)
        | Op::Load { .. }
        | Op::Collective { .. }
        | Op::Linearised(_)
        | Op::If { .. }
        | Op::Block { .. } => false,
        _ => true,
    }
}

/// Lists the operands of the instructions that must stay. Says whether the region does anything.
fn collect_roots(region: &Region, live: &HandleSet<Value>, roots: &mut Vec<Value>) -> bool {
    let mut acts = !region.yields();
    for inst in &region.insts {
        let mut needed =
            has_effect(&inst.op) || inst.results.iter().any(|&result| live.contains(result));
        for inner in inst.op.regions() {
            needed |= collect_roots(inner, live, roots);
        }
        if needed && !matches!(inst.op, Op::Loop { .. }) {
            roots.extend(inst.op.operands());
        }
        acts |= needed;
    }
    acts
}

struct Sweep {
    live: HandleSet<Value>,
    results_of: HandleMap<Label, Values>,
}

impl Sweep {
    /// Keeps those of `values` that are handed to a live one of `receivers`.
    fn thin(&self, values: &mut Values, receivers: &[Value]) {
        let mut receivers = receivers.iter();
        values.retain(|_| {
            receivers
                .next()
                .is_some_and(|&receiver| self.live.contains(receiver))
        });
    }

    fn region(&mut self, region: &mut Region, yields_to: &[Value]) {
        region.insts.retain_mut(|inst| self.keep(inst));
        let receivers = region
            .exit
            .target
            .map_or(yields_to, |label| &self.results_of[label]);
        self.thin(&mut region.exit.values, receivers);
    }

    fn keep(&mut self, inst: &mut Inst) -> bool {
        if let Some(label) = inst.op.label() {
            self.results_of.insert(label, inst.results.clone());
        }
        let mut yields_to = inst.results.clone();
        if let Op::Loop { params, init, .. } = &mut inst.op {
            yields_to = params.clone();
            self.thin(init, &yields_to);
            self.thin(params, &yields_to);
        }
        let mut needed = has_effect(&inst.op)
            || inst
                .results
                .iter()
                .any(|&result| self.live.contains(result));
        for region in inst.op.regions_mut() {
            self.region(region, &yields_to);
            needed |= !region.insts.is_empty() || !region.yields();
        }
        if !inst.op.regions().is_empty() {
            inst.results.retain(|result| self.live.contains(*result));
        }
        needed
    }
}
