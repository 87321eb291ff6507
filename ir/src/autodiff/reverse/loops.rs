//! The sweep of a loop.
//!
//! If each iteration only adds to the loop's active variables, every iteration gets the same adjoints, and
//! they are swept in the loop's own order. Otherwise the loop records its variables as it runs forwards, and
//! its iterations are swept from the last to the first. An induction variable needs no record.

use super::adjoint::Adjoints;
use super::sweep::{Run, Sweep};
use crate::analysis::def_use::free_values;
use crate::analysis::loops::{Loop, exit_test};
use crate::ir::*;
use crate::passes::rewrite::Rewriter;
use crate::passes::unroll::trips_below;

/// A loop in the form that [`super::structure`] leaves.
struct Parts<'a> {
    of_loop: Loop<'a>,
    /// The expressions before the exit test, its condition, and all the body but that test.
    head: &'a [Inst],
    is_done: Value,
    body: Vec<&'a Inst>,
    /// The active values from outside that the body reads.
    outer: Vec<(Value, Type)>,
}

impl<'a> Sweep<'a> {
    fn parts<'i>(&self, inst: &'i Inst) -> Parts<'i>
    where
        'a: 'i,
    {
        let of_loop = Loop::of(inst, &self.structured.kernel, self.definitions)
            .expect("a structured loop's body yields");
        let insts = &of_loop.body.insts;
        let mut tests = insts
            .iter()
            .enumerate()
            .filter_map(|(at, it)| Some((at, exit_test(it)?.0)));
        let (position, is_done) = tests.next().expect("a structured loop has an exit test");
        Parts {
            head: &insts[..position],
            is_done,
            body: insts[..position]
                .iter()
                .chain(&insts[position + 1..])
                .collect(),
            outer: self.active(free_values(inst)),
            of_loop,
        }
    }

    /// Writes a loop forwards. If its sweep must go backwards, gives the number of its iterations.
    pub(super) fn advance_loop(
        &mut self,
        r: &mut Rewriter<'_>,
        inst: &Inst,
        run: Run,
    ) -> Option<Value> {
        let parts = self.parts(inst);
        if self.only_accumulates(&parts.of_loop) {
            self.advance(r, [inst], run);
            return None;
        }
        Some(self.record(r, &parts, run))
    }

    /// `trips` is what [`Self::advance_loop`] gave.
    pub(super) fn reverse_loop(
        &mut self,
        r: &mut Rewriter<'_>,
        inst: &Inst,
        trips: Option<Value>,
        adjoints: &mut Adjoints,
    ) {
        let parts = self.parts(inst);
        // The loop's results are its variables.
        let Loop { params, init, .. } = parts.of_loop;
        let mut state = Adjoints::default();
        for (&result, &param) in inst.results.iter().zip(params) {
            adjoints
                .take(result)
                .inspect(|&it| self.add(r, &mut state, param, it));
        }
        match trips {
            None => self.sweep_in_order(r, &parts, &state, adjoints),
            Some(trips) => state = self.sweep_backwards(r, &parts, trips, state, adjoints),
        }
        for (&param, &init) in params.iter().zip(init) {
            state
                .take(param)
                .inspect(|&it| self.add(r, adjoints, init, it));
        }
    }

    /// Writes one iteration both ways. `next` has the adjoints of the variables after it.
    fn iteration(
        &mut self,
        r: &mut Rewriter<'_>,
        parts: &Parts<'_>,
        mut next: Adjoints,
        adjoints: &mut Adjoints,
    ) {
        let Loop { params, body, .. } = parts.of_loop;
        let seeds: Vec<_> = params.iter().map(|&param| next.take(param)).collect();
        self.there_and_back(
            r,
            &parts.body,
            Run::Replay,
            &body.exit.values,
            &seeds,
            adjoints,
        );
        r.b.loc = parts.of_loop.inst.loc;
    }

    /// Writes the loop with more variables, and gives all as they end. `step` writes the body, and gives the
    /// next values of those that are new.
    fn write_loop(
        &mut self,
        r: &mut Rewriter<'_>,
        parts: &Parts<'_>,
        more: Values,
        step: impl FnOnce(&mut Self, &mut Rewriter<'_>, Label, &[Value]) -> Values,
    ) -> Values {
        let Loop {
            params, init, body, ..
        } = parts.of_loop;
        let init: Values = r.values(init).into_iter().chain(more).collect();
        let types: Vec<Type> = init.iter().map(|&it| r.b.ty(it)).collect();
        r.in_loop(parts.of_loop.hints(), init, &types, |r, label, state| {
            let more = &state[params.len()..];
            r.bind(params, state);
            self.advance(r, parts.head, Run::Replay);
            r.b.when(r.value(parts.is_done), |b| {
                b.break_to(label, state.iter().copied())
            });
            let more = step(self, r, label, more);
            r.values(&body.exit.values)
                .into_iter()
                .chain(more)
                .collect()
        })
    }

    fn sweep_in_order(
        &mut self,
        r: &mut Rewriter<'_>,
        parts: &Parts<'_>,
        state: &Adjoints,
        adjoints: &mut Adjoints,
    ) {
        let so_far = adjoints.hand_over(&mut r.b, &parts.outer);
        let ends = self.write_loop(r, parts, so_far, |this, r, _, so_far| {
            let mut inner = Adjoints::default();
            inner.receive(&mut r.b, &parts.outer, so_far);
            this.iteration(r, parts, state.clone(), &mut inner);
            inner.hand_over(&mut r.b, &parts.outer)
        });
        adjoints.receive(&mut r.b, &parts.outer, &ends[parts.of_loop.params.len()..]);
    }

    /// Given the adjoints of the variables at the loop's end, gives those at its start.
    fn sweep_backwards(
        &mut self,
        r: &mut Rewriter<'_>,
        parts: &Parts<'_>,
        trips: Value,
        mut state: Adjoints,
        adjoints: &mut Adjoints,
    ) -> Adjoints {
        let zero = r.b.constant(0u64);
        let variables = self.active(parts.of_loop.params.iter().copied());
        let mut carried = state.hand_over(&mut r.b, &variables);
        carried.extend(adjoints.hand_over(&mut r.b, &parts.outer));
        let (types, split): (Vec<Type>, _) = (
            carried.iter().map(|&it| r.b.ty(it)).collect(),
            2 * variables.len(),
        );

        carried.insert(0, zero);
        let results = r.in_loop(Hints::FINITE, carried, &types, |r, label, carried| {
            let (count, carried) = (carried[0], &carried[1..]);
            let is_done = r.b.compare(CompareOp::Le, trips, count);
            r.b.when(is_done, |b| b.break_to(label, carried.iter().copied()));
            let count = r.b.binary_imm(BinaryOp::Add, count, 1);
            let number = r.b.sub(trips, count);
            self.restore(r, &parts.of_loop, number);

            let (mut next, mut inner) = (Adjoints::default(), Adjoints::default());
            next.receive(&mut r.b, &variables, carried);
            inner.receive(&mut r.b, &parts.outer, &carried[split..]);
            self.iteration(r, parts, next, &mut inner);
            let handed = [&variables, &parts.outer].map(|values| inner.hand_over(&mut r.b, values));
            [count]
                .into_iter()
                .chain(handed.into_iter().flatten())
                .collect()
        });
        state.receive(&mut r.b, &variables, &results);
        adjoints.receive(&mut r.b, &parts.outer, &results[split..]);
        state
    }

    /// Writes the loop so that it records its variables. Gives the number of its iterations.
    fn record(&mut self, r: &mut Rewriter<'_>, parts: &Parts<'_>, run: Run) -> Value {
        let (of_loop, zero) = (&parts.of_loop, r.b.constant(0u64));
        let max_trips = self.structured.max_trips.get(of_loop.label).copied();
        r.b.loc = of_loop.inst.loc;
        let ends = self.write_loop(
            r,
            parts,
            Values::from_slice(&[zero]),
            |this, r, label, count| {
                if run == Run::Replay {
                    this.tapes.replays.insert(label);
                }
                r.b.loc = of_loop.inst.loc;
                for &param in of_loop.params {
                    let (tape, value) = (
                        this.tapes
                            .of(&mut r.b, param, r.source.ty(param), max_trips),
                        r.value(param),
                    );
                    tape.write(&mut r.b, count[0], value);
                }
                this.advance(r, parts.body.iter().copied(), run);
                Values::from_slice(&[r.b.binary_imm(BinaryOp::Add, count[0], 1)])
            },
        );
        r.bind(&of_loop.inst.results, &ends);
        // An inclusive bound may be the greatest number, and the count would then wrap.
        match of_loop
            .counted_exit()
            .filter(|exit| of_loop.hints().is_finite && !exit.is_inclusive)
        {
            Some(exit) => {
                let [start, bound, step] =
                    [exit.counter.start, exit.bound, exit.counter.step].map(|it| r.value(it));
                let trips = trips_below(&mut r.b, start, bound, step, false);
                r.b.cast(Type::U64, trips)
            }
            None => ends[of_loop.params.len()],
        }
    }

    /// Gives the loop's variables what they were in the iteration of this number.
    fn restore(&mut self, r: &mut Rewriter<'_>, of_loop: &Loop<'_>, number: Value) {
        let meets = of_loop
            .inst
            .any(&|it| it.op.sync_scope() == Some(Scope::Workgroup));
        for (position, &param) in of_loop.params.iter().enumerate() {
            let (ty, start) = (r.source.ty(param), r.value(of_loop.init[position]));
            let value = match of_loop.induction(param) {
                _ if of_loop.body.exit.values[position] == param => start,
                Some(induction) => {
                    let number = r.b.cast(ty, number);
                    let distance = r.b.mul(number, r.value(induction.step));
                    r.b.add(start, distance)
                }
                None => {
                    let recorded = self
                        .tapes
                        .of(&mut r.b, param, ty, None)
                        .read(&mut r.b, number);
                    // Barriers may depend on it, and no analysis sees that all items' tapes agree.
                    match meets && self.uniformity.of(param).is_uniform() {
                        true => {
                            let first = r.b.constant(0u64);
                            r.b.collective(
                                Scope::Workgroup,
                                Collective::Shuffle,
                                &[recorded, first],
                            )
                        }
                        false => recorded,
                    }
                }
            };
            r.bind(&[param], &[value]);
        }
    }

    /// Whether the order of the iterations makes no difference to their adjoints.
    fn only_accumulates(&self, of_loop: &Loop<'_>) -> bool {
        let kernel = &self.structured.kernel;
        let is_ordered = |inst: &Inst| match inst.op {
            Op::Store { .. }
            | Op::Atomic {
                op: AtomicOp::Store,
                ..
            } => self.activity.is_shadowed(kernel, inst),
            Op::Barrier | Op::SubgroupBarrier | Op::Allocate { .. } => true,
            _ => false,
        };
        let is_sum = |&(param, _): &(Value, Type)| {
            let mut sums = HandleSet::from_iter([param]);
            self.follow_sums(of_loop.body, &mut sums).is_some()
                && self.hands_on(&of_loop.body.exit.values, of_loop.params, &sums, |it| {
                    it == param
                })
        };
        !of_loop.inst.any(&is_ordered)
            && self
                .active(of_loop.params.iter().copied())
                .iter()
                .all(is_sum)
    }

    /// Whether, of the active receivers, just those that `is_meant` picks get a partial sum.
    fn hands_on(
        &self,
        values: &[Value],
        receivers: &[Value],
        sums: &HandleSet<Value>,
        is_meant: impl Fn(Value) -> bool,
    ) -> bool {
        let mut active = values
            .iter()
            .zip(receivers)
            .filter(|&(_, &it)| self.activity.is_active(it));
        active.all(|(&value, &receiver)| sums.contains(value) == is_meant(receiver))
    }

    /// Adds to `sums` each value that is one of them plus something else. Gives nothing if a derivative
    /// passes from one of them in any other way.
    fn follow_sums(&self, region: &Region, sums: &mut HandleSet<Value>) -> Option<()> {
        for inst in &region.insts {
            let is_sum = |value: &Value| sums.contains(*value);
            let is_active = inst.results.iter().any(|&it| self.activity.is_active(it));
            match &inst.op {
                Op::If {
                    then, otherwise, ..
                } if then.yields() => {
                    self.follow_sums(then, sums)?;
                    self.follow_sums(otherwise, sums)?;
                    mark(sums, &then.exit.values, &inst.results);
                    self.hands_on(&otherwise.exit.values, &inst.results, sums, |it| {
                        sums.contains(it)
                    })
                    .then_some(())?;
                }
                Op::Loop {
                    params, init, body, ..
                } => {
                    mark(sums, init, params);
                    self.follow_sums(body, sums)?;
                    self.hands_on(&body.exit.values, params, sums, |it| sums.contains(it))
                        .then_some(())?;
                    mark(sums, params, &inst.results);
                }
                op if !op.operands().iter().any(is_sum) => {}
                _ if !is_active && !self.activity.is_shadowed(&self.structured.kernel, inst) => {}
                Op::Eval(expr) => {
                    let adds = match expr {
                        Expr::Binary(BinaryOp::Add, a, b) => is_sum(a) != is_sum(b),
                        Expr::Binary(BinaryOp::Sub, _, b) => !is_sum(b),
                        Expr::Fma(a, b, _) => !is_sum(a) && !is_sum(b),
                        Expr::Select(_, a, b) => is_sum(a) && is_sum(b),
                        _ => false,
                    };
                    adds.then(|| sums.insert(inst.result()))?;
                }
                _ => return None,
            }
        }
        Some(())
    }
}

/// Adds each receiver of a member to the set.
fn mark(set: &mut HandleSet<Value>, values: &[Value], receivers: &[Value]) {
    for (&value, &receiver) in values.iter().zip(receivers) {
        if set.contains(value) {
            set.insert(receiver);
        }
    }
}
