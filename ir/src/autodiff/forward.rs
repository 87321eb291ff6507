//! Forward mode: each active value gets a tangent, which is computed right after it.
//!
//! ```text
//! v2 = mul v0, v1                  v2 = mul v0, v1
//! store m0[v9], v2         =>      t2 = t0 * v1 + t1 * v0
//!                                  store m0[v9], v2;  store shadow[v9], t2
//! ```

use super::activity::Activity;
use super::derivative_type;
use super::partials::{masked, of_extreme, partials};
use super::shadows::Shadows;
use crate::ir::*;
use crate::passes::rewrite::{Fold, Pass, Rewriter};

pub(super) fn write(kernel: &Kernel, b: Builder, activity: &Activity, shadows: &Shadows) -> Kernel {
    let mut r = Rewriter::new(kernel, b);
    let mut pass = Forward {
        activity,
        shadows,
        definitions: kernel.definitions(),
        tangents: HandleMap::new(),
        results_of: HandleMap::new(),
    };
    r.inline(&mut pass, &kernel.body);
    r.b.finish()
}

struct Forward<'a> {
    activity: &'a Activity,
    shadows: &'a Shadows,
    definitions: HandleMap<Value, Expr>,
    /// By the value of the source. One that has none has zero.
    tangents: HandleMap<Value, Value>,
    /// The results of each block and loop of the source.
    results_of: HandleMap<Label, Values>,
}

impl Pass for Forward<'_> {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: &Inst) -> Values {
        if !inst.op.regions().is_empty() {
            return self.construct(r, inst);
        }
        let results = r.copy(&mut Fold, inst);
        r.bind(&inst.results, &results);
        match inst.op {
            Op::Allocate { memory, len } => {
                let len = r.value(len);
                self.shadows.allocate(&mut r.b, memory, len);
            }
            _ if let Some(shadow) = self.shadows.of_access(r.source, inst) => {
                self.access(r, inst, shadow)
            }
            _ if inst.results.iter().any(|&it| self.activity.is_active(it)) => {
                let tangent = self.tangent_of_result(r, inst);
                self.tangents.insert(inst.result(), tangent);
            }
            _ => {}
        }
        results
    }
}

impl Forward<'_> {
    fn tangent(&self, r: &mut Rewriter<'_>, old: Value) -> Value {
        let zero = Scalar::zero(derivative_type(r.source.ty(old)));
        self.tangents
            .get(old)
            .copied()
            .unwrap_or_else(|| r.b.constant(zero))
    }

    fn tangent_of_result(&self, r: &mut Rewriter<'_>, inst: &Inst) -> Value {
        let ty = derivative_type(r.source.ty(inst.result()));
        match inst.op {
            Op::Eval(Expr::Input(Input::Param(param))) => {
                let (memory, index) = self.shadows.of_param(&mut r.b, param);
                r.b.load(ty, memory, index)
            }
            Op::Collective {
                scope,
                op,
                ref operands,
            } => {
                let (mut tangent, mut copied) = (self.tangent(r, operands[0]), r.values(operands));
                let mut op = op;
                if let Collective::Reduce(Combine::Min | Combine::Max) = op {
                    let result = r.value(inst.result());
                    let partial = of_extreme(&mut r.b, scope, copied[0], result);
                    let share = partial.apply(&mut r.b, tangent, ty);
                    (op, tangent) = (
                        Collective::Reduce(Combine::Sum),
                        masked(&mut r.b, share, partial.when),
                    );
                }
                copied[0] = tangent;
                r.b.collective(scope, op, &copied)
            }
            _ => {
                let mut sum = None;
                let has_tangent = |it| self.tangents.contains(it);
                for (operand, partial) in partials(r, &self.definitions, inst, has_tangent) {
                    let term = partial.apply(&mut r.b, self.tangents[operand], ty);
                    let term = masked(&mut r.b, term, partial.when);
                    sum = Some(sum.map_or(term, |sum| r.b.add(sum, term)));
                }
                sum.unwrap_or_else(|| r.b.constant(Scalar::zero(ty)))
            }
        }
    }

    /// Makes the same access to the shadow.
    fn access(&mut self, r: &mut Rewriter<'_>, inst: &Inst, shadow: MemoryId) {
        let (old, mut op) = (inst.op.operands(), r.leaf(&inst.op));
        for (operand, &old) in op.operands_mut().into_iter().zip(&old).skip(1) {
            *operand = self.tangent(r, old);
        }
        if let Op::Load { memory, .. } | Op::Store { memory, .. } | Op::Atomic { memory, .. } =
            &mut op
        {
            *memory = shadow;
        }
        let types: Vec<Type> = r
            .types(&inst.results)
            .into_iter()
            .map(derivative_type)
            .collect();
        for (&result, tangent) in inst.results.iter().zip(r.b.push(op, &types)) {
            if self.activity.is_active(result) {
                self.tangents.insert(result, tangent);
            }
        }
    }

    /// A construct hands over its values, and then the tangents of those that are active.
    fn construct(&mut self, r: &mut Rewriter<'_>, inst: &Inst) -> Values {
        let mut types = r.types(&inst.results);
        types.extend(
            self.active(&inst.results)
                .map(|it| derivative_type(r.source.ty(it))),
        );
        if let Some(label) = inst.op.label() {
            self.results_of.insert(label, inst.results.clone());
        }
        let results = match &inst.op {
            Op::If {
                cond,
                then,
                otherwise,
            } => {
                let [then, otherwise] = [then, otherwise].map(|arm| {
                    r.b.open();
                    let values = self.contents(r, arm, &inst.results);
                    r.b.close(values)
                });
                r.b.loc = inst.loc;
                r.b.push(
                    Op::If {
                        cond: r.value(*cond),
                        then,
                        otherwise,
                    },
                    &types,
                )
            }
            Op::Block { label, body } => r.in_block(&types, |r, new| {
                r.bind_label(*label, new);
                self.contents(r, body, &inst.results)
            }),
            Op::Loop {
                label,
                params,
                init,
                body,
            } => {
                let init = self.with_tangents(r, init, params);
                r.in_loop(r.source.labels[*label], init, &types, |r, new, state| {
                    r.bind_label(*label, new);
                    r.bind(params, state);
                    self.receive(params, state);
                    self.contents(r, body, params)
                })
            }
            op => unreachable!("{op:?} has no regions"),
        };
        self.receive(&inst.results, &results);
        results
    }

    fn contents(&mut self, r: &mut Rewriter<'_>, region: &Region, yields_to: &[Value]) -> Values {
        r.insts(self, &region.insts);
        let Exit {
            target,
            values,
            loc,
        } = &*region.exit;
        let Some(label) = *target else {
            return self.with_tangents(r, values, yields_to);
        };
        let values = self.with_tangents(r, values, &self.results_of[label]);
        r.b.loc = *loc;
        r.b.break_to(r.label(label), values);
        Values::new()
    }

    fn active<'v>(&self, values: &'v [Value]) -> impl Iterator<Item = Value> + use<'v, '_> {
        values
            .iter()
            .copied()
            .filter(|&it| self.activity.is_active(it))
    }

    fn with_tangents(&self, r: &mut Rewriter<'_>, values: &[Value], receivers: &[Value]) -> Values {
        let mut handed = r.values(values);
        for (&value, &receiver) in values.iter().zip(receivers) {
            if self.activity.is_active(receiver) {
                handed.push(self.tangent(r, value));
            }
        }
        handed
    }

    fn receive(&mut self, receivers: &[Value], handed: &[Value]) {
        let active: Values = self.active(receivers).collect();
        for (receiver, &tangent) in active.into_iter().zip(&handed[receivers.len()..]) {
            self.tangents.insert(receiver, tangent);
        }
    }
}
