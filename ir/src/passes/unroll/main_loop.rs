//! What the passes share that put a faster *main loop* before a counted loop, and leave the original
//! to do the remaining iterations.
//!
//! The main loop runs only iterations that are known to pass the counted exit and every check of an
//! affine index, so it needs none of those tests. An iteration that would fail one is left to the
//! original loop, which reports the same fault as ever.

use crate::analysis::affine::{Stride, Strides};
use crate::analysis::loops::{CountedExit, Induction, Loop};
use crate::ir::*;
use crate::passes::rewrite::{Fold, Pass, Rewriter};

/// A counted loop, analysed for that.
pub struct MainLoop<'a> {
    /// The original.
    pub original: Loop<'a>,
    /// Its counted exit.
    pub exit: CountedExit<'a>,
    /// How its values move between iterations.
    pub strides: Strides,
    /// Whether later passes [may stop it early](Hints::may_stop_early). If not, it is known ahead where the
    /// original takes over, and with constant trips that may be nowhere.
    pub may_stop_early: bool,
    checks: Vec<AffineCheck>,
}

/// `check index < len`, where the index goes up by a constant and the length is invariant.
struct AffineCheck {
    id: InstId,
    index: Value,
    len: Value,
    stride: i64,
}

impl<'a> MainLoop<'a> {
    /// Analyses an instruction, if it is a counted loop.
    pub fn of(
        inst: &'a Inst,
        kernel: &'a Kernel,
        definitions: &'a HandleMap<Value, Expr>,
    ) -> Option<Self> {
        let original = Loop::of(inst, kernel, definitions)?;
        let exit = original.counted_exit()?;
        let strides = Strides::of_iterations(&original, kernel, definitions);
        let ahead = computable_ahead(&original);
        let affine_check = |inst: &Inst| {
            let Op::Check { ok, .. } = inst.op else {
                return None;
            };
            let Expr::Compare(CompareOp::Lt, index, len) = original.definition(ok)? else {
                return None;
            };
            let Stride::By(stride @ 0..) = strides.of(index) else {
                return None;
            };
            let ty = kernel.ty(index);
            let suits = ty.is_unsigned()
                && i128::from(stride) <= ty.max_int()
                && original.is_invariant(len);
            let is_ahead = original.is_invariant(index) || ahead.contains(index);
            (suits && is_ahead).then_some(AffineCheck {
                id: inst.id,
                index,
                len,
                stride,
            })
        };
        let checks = original
            .body
            .insts
            .iter()
            .filter_map(affine_check)
            .collect();
        Some(Self {
            original,
            exit,
            strides,
            may_stop_early: true,
            checks,
        })
    }

    /// The instructions of the body that the main loop still needs.
    pub fn body(&self) -> impl Iterator<Item = &'a Inst> + Clone {
        let is_settled = |id| id == self.exit.inst.id || self.checks.iter().any(|it| it.id == id);
        self.original
            .body
            .insts
            .iter()
            .filter(move |inst| !is_settled(inst.id))
    }

    /// The positions of the parameters that are not induction variables.
    pub fn carried(&self) -> Vec<usize> {
        let Loop { params, .. } = self.original;
        let is_carried = |&position: &usize| self.original.induction(params[position]).is_none();
        (0..params.len()).filter(is_carried).collect()
    }

    /// What stands for those of `values`, one for each parameter, that are carried.
    pub fn carried_among(&self, r: &Rewriter<'_>, values: &[Value]) -> Values {
        self.carried()
            .into_iter()
            .map(|position| r.value(values[position]))
            .collect()
    }

    /// Writes the number of iterations that may run with no test. It is an unsigned integer.
    pub fn safe_trips(&self, r: &mut Rewriter<'_>) -> Value {
        // The bounds and the first indexes are among the expressions of the first iteration.
        r.bind(self.original.params, &r.values(self.original.init));
        let ahead = computable_ahead(&self.original);
        let is_ahead = |inst: &&Inst| match inst.op {
            Op::Eval(_) => {
                ahead.contains(inst.result()) || self.original.is_invariant(inst.result())
            }
            _ => false,
        };
        r.insts(&mut Fold, self.original.body.insts.iter().filter(is_ahead));
        r.b.loc = self.original.inst.loc;

        let Induction { start, step, .. } = self.exit.counter;
        let [start, bound, step] = [start, self.exit.bound, step].map(|it| r.value(it));
        let mut trips = trips_below(&mut r.b, start, bound, step, self.exit.is_inclusive);
        for check in &self.checks {
            let (first, len) = (r.value(check.index), r.value(check.len));
            trips = check.limit(&mut r.b, trips, first, len);
        }
        trips
    }

    /// The loop's state at the start of an iteration, given its carried variables.
    pub fn state(&self, r: &mut Rewriter<'_>, iteration: Value, carried: &[Value]) -> Values {
        let mut carried = carried.iter().copied();
        let value = |&param: &Value| match self.original.induction(param) {
            Some(Induction { start, step, .. }) => {
                let iteration = r.b.cast(r.source.ty(param), iteration);
                let distance = r.b.mul(iteration, r.value(step));
                Some(r.b.add(r.value(start), distance))
            }
            None => carried.next(),
        };
        self.original.params.iter().filter_map(value).collect()
    }

    /// Writes one iteration, and gives the carried variables for the next.
    pub fn iteration(
        &self,
        r: &mut Rewriter<'_>,
        pass: &mut impl Pass,
        iteration: Value,
        carried: &[Value],
    ) -> Values {
        let state = self.state(r, iteration, carried);
        r.bind(self.original.params, &state);
        r.insts(pass, self.body());
        match r.b.is_reachable() {
            true => self.carried_among(r, &self.original.body.exit.values),
            false => Values::from_slice(carried),
        }
    }

    /// Writes a main loop that does `factor` iterations at a time, and then the original. `step` is
    /// given the first of them and the carried variables, and gives those for the next time.
    pub fn write(
        &self,
        r: &mut Rewriter<'_>,
        factor: u32,
        step: impl FnOnce(&mut Rewriter<'_>, Value, &[Value]) -> Values,
    ) -> Values {
        let write = |r: &mut Rewriter<'_>| {
            let trips = self.safe_trips(r);
            let steps = r.b.binary_imm(BinaryOp::Div, trips, factor);
            let mut init = self.carried_among(r, self.original.init);
            init.insert(0, r.b.int_like(steps, 0));
            let types: Vec<Type> = init.iter().map(|&it| r.b.ty(it)).collect();
            let (main, rest) = self.hints(factor);
            let end = r.in_loop(main, init, &types, |r, label, state| {
                let is_done = r.b.compare(CompareOp::Le, steps, state[0]);
                r.b.when(is_done, |b| b.break_to(label, state.clone()));
                let first = r.b.binary_imm(BinaryOp::Mul, state[0], factor);
                let mut next = step(r, first, &state[1..]);
                next.insert(0, r.b.binary_imm(BinaryOp::Add, state[0], 1));
                next
            });
            let taken = if self.may_stop_early { end[0] } else { steps };
            let done = r.b.binary_imm(BinaryOp::Mul, taken, factor);
            let state = self.state(r, done, &end[1..]);
            r.resume_loop(&mut Fold, self.original.inst, rest, state)
        };
        if !self.original.has_other_exits(&self.exit) {
            return write(r);
        }
        r.in_block(&r.types(&self.original.inst.results), |r, end| {
            r.bind_label(self.original.label, end);
            write(r)
        })
    }

    /// The hints of the main loop, and of what is left of the original.
    pub fn hints(&self, factor: u32) -> (Hints, Hints) {
        let original = self.original.hints();
        let main = Hints {
            unroll: if factor > 1 {
                Unroll::By(1)
            } else {
                original.unroll
            },
            expected_trips: Some(original.trips() / factor),
            may_stop_early: self.may_stop_early,
            ..Hints::FINITE
        };
        let rest = Hints {
            unroll: Unroll::By(1),
            expected_trips: Some(original.trips() % factor),
            ..original
        };
        (main, rest)
    }
}

/// The induction variables, and the body's expressions of those and of invariants.
fn computable_ahead(of_loop: &Loop<'_>) -> HandleSet<Value> {
    let inductions = of_loop
        .params
        .iter()
        .filter(|&&param| of_loop.induction(param).is_some());
    let mut ahead: HandleSet<Value> = inductions.copied().collect();
    for inst in &of_loop.body.insts {
        if let Op::Eval(expr) = inst.op
            && expr
                .operands()
                .iter()
                .all(|&it| ahead.contains(it) || of_loop.is_invariant(it))
        {
            ahead.insert(inst.result());
        }
    }
    ahead
}

/// How many of `start`, `start + step` and so on are below `bound`, or 0 if that does not fit.
pub fn trips_below(
    b: &mut Builder,
    start: Value,
    bound: Value,
    step: Value,
    is_inclusive: bool,
) -> Value {
    let (op, gap) = if is_inclusive {
        (CompareOp::Le, 0)
    } else {
        (CompareOp::Lt, 1)
    };
    let (is_entered, distance) = (b.compare(op, start, bound), b.sub(bound, start));
    let [distance, step] = [distance, step].map(|value| b.cast(b.ty(value).unsigned(), value));
    let reach = b.binary_imm(BinaryOp::Sub, distance, gap);
    let later = b.binary(BinaryOp::Div, reach, step);
    let (trips, zero) = (b.binary_imm(BinaryOp::Add, later, 1), b.int_like(later, 0));
    let trips = b.select(is_entered, trips, zero);
    // Narrower counts would wrap when they are multiplied by a step of a wider variable.
    b.cast(
        if b.ty(trips) == Type::U64 {
            Type::U64
        } else {
            Type::U32
        },
        trips,
    )
}

impl AffineCheck {
    /// Lowers `trips` to the number of iterations that pass, given the first index.
    fn limit(&self, b: &mut Builder, trips: Value, first: Value, len: Value) -> Value {
        if self.stride == 0 {
            let (passes, zero) = (b.compare(CompareOp::Lt, first, len), b.int_like(trips, 0));
            return b.select(passes, trips, zero);
        }
        let stride = b.int_like(first, self.stride.into());
        let passing = trips_below(b, first, len, stride, false);
        let wider = b.ty(trips).max(b.ty(passing));
        let [own, passing] = [trips, passing].map(|count| b.cast(wider, count));
        let least = b.binary(BinaryOp::Min, own, passing);
        b.cast(b.ty(trips), least)
    }
}
