//! Keeps the lanes of a subgroup together through code in which they would part, so that they can exchange
//! values there.
//!
//! ```text
//! if v0 {                          if any(v0) {
//!   for k in 0..n {                  for k in 0..n {
//!     v1 = load m0[v2 + k]   =>        v1 = if v0 { load m0[v2 + k] }
//!     fault stops v3                   if v0 { fault v3 }; if any has faulted { stop them all }
//!     ...                              ...
//! ```
//!
//! The lanes that are outside the *mask* have no effect. They do compute all that is the same for the whole
//! subgroup, since the control flow depends on that. Such a load is in bounds, as some lane is in the mask.

use gridlane_ir::analysis::uniformity::Uniformity;
use gridlane_ir::ir::*;
use gridlane_ir::passes::rewrite::{Fold, Rewriter};

/// Says where a subgroup can stay together, and writes the code for it.
pub(super) struct Lockstep {
    pub uniformity: Uniformity,
}

fn may_stop(inst: &Inst) -> bool {
    inst.any(&|it| matches!(it.op, Op::Fault { stops: true, .. }))
}

fn any_lane(b: &mut Builder, cond: Value) -> Value {
    b.collective(Scope::Subgroup, Collective::Reduce(Combine::Any), &[cond])
}

impl Lockstep {
    /// Whether the lanes of a subgroup agree on a value.
    pub fn is_common(&self, value: Value) -> bool {
        !self.uniformity.of(value).by_lane()
    }

    /// Whether the lanes outside the mask must run an instruction too, to know where to go on.
    pub fn steers(&self, inst: &Inst) -> bool {
        inst.results.iter().any(|&it| self.is_common(it)) || !inst.escapes().is_empty()
    }

    /// Whether a subgroup that enters a construct together can stay so within it.
    pub fn can_enter(&self, inst: &Inst) -> bool {
        let has_one_path = match inst.op {
            Op::If { cond, .. } => {
                self.is_common(cond)
                    || inst.escapes().is_empty() && !inst.any(&|it| it.op.synchronizes())
            }
            Op::Block { label, .. } | Op::Loop { label, .. } => {
                !self.uniformity.exits(label).by_lane()
            }
            _ => false,
        };
        has_one_path && inst.op.regions().into_iter().all(|it| self.can_run(it))
    }

    pub fn can_run(&self, region: &Region) -> bool {
        let mut constructs = region.insts.iter().filter(|it| !it.op.regions().is_empty());
        constructs.all(|inst| !self.steers(inst) || self.can_enter(inst))
    }

    /// Writes a branch on which the lanes differ, as one arm after the other. `arm` writes one under a mask.
    pub fn both_arms(
        r: &mut Rewriter<'_>,
        cond: Value,
        mask: Value,
        results: &[Type],
        mut arm: impl FnMut(&mut Rewriter<'_>, bool, Value) -> Values,
    ) -> Values {
        let [then, otherwise] = [true, false].map(|truth| {
            let takes = if truth { cond } else { r.b.not(cond) };
            let mask = r.b.and(mask, takes);
            let is_taken = any_lane(&mut r.b, mask);
            r.in_branches(is_taken, |r, is_taken| match is_taken {
                true => arm(r, truth, mask),
                false => r.b.zeros(results),
            })
        });
        let pairs = then.into_iter().zip(otherwise);
        pairs.map(|(a, b)| r.b.select(cond, a, b)).collect()
    }

    /// Copies an instruction for the lanes in the mask. If one of them faults, all break to `end`.
    pub fn apart(r: &mut Rewriter<'_>, inst: &Inst, mask: Value, end: Label) -> Values {
        let mut types = r.types(&inst.results);
        let masked = |r: &mut Rewriter<'_>, types: &[Type]| match r.b.as_const(mask) {
            Some(all) if all == true.into() => r.copy(&mut Fold, inst),
            _ => r.in_branches(mask, |r, is_in| match is_in {
                true => r.copy(&mut Fold, inst),
                false => r.b.zeros(types),
            }),
        };
        if !may_stop(inst) {
            return masked(r, &types);
        }
        // A fault leaves the block with zeros.
        let label = r.b.label_with(Hints {
            catches_faults: true,
            ..Hints::default()
        });
        r.b.open();
        let mut values = masked(r, &types);
        values.push(r.b.constant(true));
        types.push(Type::Bool);
        let body = r.b.close(values);
        let mut results = r.b.push(Op::Block { label, body }, &types);
        let has_faulted = r.b.not(results.remove(inst.results.len()));
        let must_stop = any_lane(&mut r.b, has_faulted);
        r.b.break_if(must_stop, end);
        results
    }
}
