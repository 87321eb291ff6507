//! Value range analysis: bounds every integer of a kernel for one launch, to prove its checks.
//!
//! The host knows the range, the shapes and the scalar arguments, so it runs the kernel once on
//! [`Interval`]s. A branch narrows the operands of its condition; a loop is widened until it
//! settles and then narrowed once, which recovers the bound that its exit test gives.
//!
//! In a proof, a check narrows nothing. On a GPU an item that has failed one may have to carry on to the next
//! barrier, and no proof may rest on its having stopped.

use std::cell::OnceCell;

use smallvec::SmallVec;

use super::interval::Interval;
use super::loops::{Loop, is_loop};
use crate::ir::*;

/// What holds throughout a launch. Variants of a kernel are keyed by it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Facts {
    /// The conditions of the checks that might fail.
    pub doubtful: HandleSet<Value>,
    /// The 64-bit integers that fit in 32 bits. A pass that adds one which does must add it here.
    pub fitting: HandleSet<Value>,
    /// The guards that always hold.
    pub always: HandleSet<Value>,
    /// The guards that never hold.
    pub never: HandleSet<Value>,
    /// The remainders whose dividend is above minus the divisor, and below twice the divisor.
    pub short_remainders: HandleSet<Value>,
    /// The counted loops whose start and bound are far from their type's limits, so that the difference is exact.
    pub plain_loops: HandleSet<Label>,
}

/// What to assume of the checks before an instruction.
#[derive(Clone, Copy, PartialEq)]
pub enum Checks {
    /// Nothing, as a proof must.
    MayHaveFailed,
    /// That they held, as they have whenever an access is really made.
    Passed,
}

/// The result of the analysis.
pub struct Ranges {
    defined: HandleMap<Value, Interval>,
    indexes: HandleMap<InstId, Interval>,
    doubts: Vec<Value>,
}

impl Ranges {
    /// The range of an access's index where it is made, unless that cannot be reached. It is only
    /// known if checks are taken to have [passed](Checks::Passed).
    pub fn of_index(&self, access: &Inst) -> Option<Interval> {
        self.indexes.get(access.id).copied()
    }

    /// The range of an integer or a `bool` where it is defined, unless that cannot be reached.
    pub fn of(&self, value: Value) -> Option<Interval> {
        self.defined.get(value).copied()
    }

    /// What the ranges prove of the kernel, and of these guards.
    pub fn facts(&self, kernel: &Kernel, guards: &[Value]) -> Facts {
        let fits = |&(value, &ty): &(Value, &Type)| {
            ty.narrowed()
                .is_some_and(|half| self.of(value).is_none_or(|range| range.fits(half)))
        };
        let decided = |truth| {
            let is_decided =
                |guard: &Value| self.of(*guard).and_then(Interval::single) == Some(truth);
            guards.iter().copied().filter(is_decided).collect()
        };
        Facts {
            doubtful: self.doubts.iter().copied().collect(),
            fitting: kernel
                .values
                .iter()
                .filter(fits)
                .map(|(value, _)| value)
                .collect(),
            always: decided(1),
            never: decided(0),
            short_remainders: self.short_remainders(kernel),
            plain_loops: self.plain_loops(kernel),
        }
    }

    fn plain_loops(&self, kernel: &Kernel) -> HandleSet<Label> {
        let (mut plain, definitions) = (HandleSet::default(), OnceCell::new());
        kernel.body.walk(&mut |inst| {
            let is_moderate = |value| {
                let most = kernel.ty(value).max_int() / 2;
                self.of(value)
                    .is_some_and(|it| -most < it.lo && it.hi < most)
            };
            if is_loop(inst)
                && let definitions = definitions.get_or_init(|| kernel.definitions())
                && let Some(of_loop) = Loop::of(inst, kernel, definitions)
                && let Some(exit) = of_loop.counted_exit()
                && definitions.constant(exit.counter.start).is_none()
                && is_moderate(exit.counter.start)
                && is_moderate(exit.bound)
            {
                plain.insert(of_loop.label);
            }
        });
        plain
    }

    fn short_remainders(&self, kernel: &Kernel) -> HandleSet<Value> {
        let mut short = HandleSet::default();
        kernel.body.walk(&mut |inst| {
            if let Op::Eval(Expr::Binary(BinaryOp::Rem, a, b)) = inst.op
                && kernel.ty(a).is_int()
                && let (Some(a), Some(b)) = (self.of(a), self.of(b))
                && -b.lo < a.lo
                && a.hi < 2 * b.lo
            {
                short.insert(inst.result());
            }
        });
        short
    }
}

/// Analyses a kernel, given what is known of its inputs.
pub fn analyse(
    kernel: &Kernel,
    definitions: &HandleMap<Value, Expr>,
    input: &dyn Fn(Input) -> Option<Interval>,
) -> Ranges {
    analyse_with(kernel, definitions, input, Checks::MayHaveFailed)
}

/// As [`analyse`], with a choice of what checks tell.
pub fn analyse_with(
    kernel: &Kernel,
    definitions: &HandleMap<Value, Expr>,
    input: &dyn Fn(Input) -> Option<Interval>,
    checks: Checks,
) -> Ranges {
    let mut analysis = Analysis {
        checks,
        indexes: HandleMap::new(),
        kernel,
        definitions,
        input,
        current: kernel
            .values
            .iter()
            .map(|(_, &ty)| Interval::full(ty))
            .collect(),
        defined: HandleMap::new(),
        undo: Vec::new(),
        implied: HandleMap::new(),
        arrivals: HandleMap::new(),
        doubts: Vec::new(),
        fuel: FUEL + 8 * kernel.values.len(),
    };
    analysis.region(&kernel.body);
    Ranges {
        defined: analysis.defined,
        indexes: analysis.indexes,
        doubts: analysis.doubts,
    }
}

/// Whether the form of two integers orders them, as in a subtraction that saturates or an absolute difference.
pub fn is_at_least(high: Value, low: Value, definitions: &HandleMap<Value, Expr>) -> bool {
    let Some(&Expr::Binary(BinaryOp::Min, x, y)) = definitions.get(low) else {
        return false;
    };
    [x, y].contains(&high) || definitions.get(high) == Some(&Expr::Binary(BinaryOp::Max, x, y))
}

/// Instructions to visit before loops are given up on, since each level of nesting multiplies them.
const FUEL: usize = 50_000;
/// How far to look behind a value for operands that a branch has narrowed since.
const LOOK_BACK: usize = 4;

type Intervals = SmallVec<[Interval; 4]>;

/// A proof that the code at hand cannot be reached.
struct Unreachable;

struct Analysis<'a> {
    kernel: &'a Kernel,
    definitions: &'a HandleMap<Value, Expr>,
    input: &'a dyn Fn(Input) -> Option<Interval>,
    checks: Checks,
    indexes: HandleMap<InstId, Interval>,
    /// Each value's range here, under the enclosing branches.
    current: Vec<Interval>,
    /// Each reachable value's range where it is defined.
    defined: HandleMap<Value, Interval>,
    /// What `current` held before each narrowing.
    undo: Vec<(Value, Interval)>,
    /// The `if` results that are `&&` or `||` with an effect on the right.
    implied: HandleMap<Value, ShortCircuit>,
    /// The hull of what has been handed to each label.
    arrivals: HandleMap<Label, Intervals>,
    doubts: Vec<Value>,
    fuel: usize,
}

/// If the result is `when`, then `cond` was `taken` and `rest` is `when` too.
#[derive(Clone, Copy)]
struct ShortCircuit {
    when: bool,
    cond: Value,
    taken: bool,
    rest: Value,
}

fn hull(a: Option<Intervals>, b: Option<Intervals>) -> Option<Intervals> {
    match (a, b) {
        (Some(a), Some(b)) => Some(a.iter().zip(b).map(|(a, b)| a.hull(b)).collect()),
        (a, b) => a.or(b),
    }
}

/// Following the control flow.
impl Analysis<'_> {
    fn define(&mut self, values: &[Value], ranges: &[Interval]) {
        for (&value, &range) in values.iter().zip(ranges) {
            self.current[value.index()] = range;
            self.defined.insert(value, range);
        }
    }

    fn anything(&self, values: &[Value]) -> Intervals {
        values
            .iter()
            .map(|&value| Interval::full(self.kernel.ty(value)))
            .collect()
    }

    /// Runs `body`, and forgets what it narrowed.
    fn scoped<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.undo.len();
        let result = body(self);
        for (value, range) in self.undo.drain(mark..).rev() {
            self.current[value.index()] = range;
        }
        result
    }

    /// Gives what the region yields, if it can.
    fn region(&mut self, region: &Region) -> Option<Intervals> {
        for inst in &region.insts {
            self.fuel = self.fuel.saturating_sub(1);
            let results = self.inst(inst)?;
            self.define(&inst.results, &results);
        }
        let values = Some(
            region
                .exit
                .values
                .iter()
                .map(|&value| self.fresh(value, 1))
                .collect(),
        );
        let Some(label) = region.exit.target else {
            return values;
        };
        let arrivals = hull(self.arrivals.remove(label), values)?;
        self.arrivals.insert(label, arrivals);
        None
    }

    /// Gives the instruction's results, if control can pass it.
    fn inst(&mut self, inst: &Inst) -> Option<Intervals> {
        match &inst.op {
            Op::Eval(expr) => Some(Intervals::from_slice(
                &[self.evaluate(inst.result(), *expr)],
            )),
            Op::Check { ok, .. } => {
                if self.scoped(|this| this.assume(*ok, false).is_ok()) {
                    self.doubts.push(*ok);
                }
                if self.checks == Checks::Passed {
                    self.assume(*ok, true).ok()?;
                }
                Some(Intervals::new())
            }
            Op::Load { index, .. } | Op::Store { index, .. } if self.checks == Checks::Passed => {
                self.indexes.insert(inst.id, self.fresh(*index, LOOK_BACK));
                Some(self.anything(&inst.results))
            }
            Op::If {
                cond,
                then,
                otherwise,
            } => self.branch(inst, *cond, then, otherwise),
            Op::Block { label, body } => {
                let yielded = self.scoped(|this| this.region(body));
                hull(yielded, self.arrivals.remove(*label))
            }
            Op::Loop {
                label,
                params,
                init,
                body,
            } => {
                self.repeat(params, init, body, *label);
                self.arrivals.remove(*label)
            }
            _ => Some(self.anything(&inst.results)),
        }
    }

    fn branch(
        &mut self,
        inst: &Inst,
        cond: Value,
        then: &Region,
        otherwise: &Region,
    ) -> Option<Intervals> {
        for (taken, open, shut) in [(true, then, otherwise), (false, otherwise, then)] {
            let handed = open.exit.values.iter().zip(&shut.exit.values);
            for (&result, (&rest, &other)) in inst.results.iter().zip(handed) {
                if let Some(Expr::Const(constant)) = self.definitions.get(other)
                    && constant.ty() == Type::Bool
                    && open.yields()
                    && shut.yields()
                {
                    let when = constant.bits() == 0;
                    self.implied.insert(
                        result,
                        ShortCircuit {
                            when,
                            cond,
                            taken,
                            rest,
                        },
                    );
                }
            }
        }
        let [if_true, if_false] = [(true, then), (false, otherwise)].map(|(truth, region)| {
            self.scoped(|this| {
                this.assume(cond, truth)
                    .ok()
                    .and_then(|()| this.region(region))
            })
        });
        if if_true.is_some() != if_false.is_some() {
            self.assume(cond, if_true.is_some()).ok()?;
        }
        hull(if_true, if_false)
    }

    fn repeat(&mut self, params: &[Value], init: &[Value], body: &Region, label: Label) {
        let start: Intervals = init.iter().map(|&value| self.fresh(value, 1)).collect();
        let doubts = self.doubts.len();
        // Each pass replaces what the one before found. Arrivals at outer labels only pile up.
        let pass = |this: &mut Self, state: &Intervals| {
            this.doubts.truncate(doubts);
            this.arrivals.remove(label);
            this.define(params, state);
            let next = this.scoped(|this| this.region(body));
            hull(Some(start.clone()), next).unwrap_or_default()
        };
        let mut state = start.clone();
        while self.fuel > 0 {
            let next = pass(self, &state);
            let widen = |i: usize| state[i].widen(next[i], self.kernel.ty(params[i]));
            let widened: Intervals = (0..params.len()).map(widen).collect();
            if widened == state {
                if next != state {
                    pass(self, &next);
                }
                return;
            }
            state = widened;
        }
        pass(self, &self.anything(params));
    }
}

/// Computing and narrowing ranges.
impl Analysis<'_> {
    fn evaluate(&mut self, value: Value, expr: Expr) -> Interval {
        if let Expr::Select(cond, a, b) = expr
            && self.kernel.ty(value).is_int()
        {
            let [a, b] = [(true, a), (false, b)].map(|(truth, arm)| {
                self.scoped(|this| {
                    this.assume(cond, truth)
                        .ok()
                        .map(|()| this.fresh(arm, LOOK_BACK))
                })
            });
            if let Some(first) = a.or(b) {
                return first.hull(b.unwrap_or(first));
            }
        }
        self.transfer(value, expr, 0)
    }

    /// The value's range, worked out again from its operands to this depth.
    fn fresh(&self, value: Value, depth: usize) -> Interval {
        let known = self.current[value.index()];
        match self.definitions.get(value) {
            Some(&expr) if depth > 0 && known.single().is_none() => {
                let again = self.transfer(value, expr, depth - 1);
                known.within(again.lo, again.hi).unwrap_or(known)
            }
            _ => known,
        }
    }

    fn transfer(&self, value: Value, expr: Expr, depth: usize) -> Interval {
        let ty = self.kernel.ty(value);
        let is_whole = |value| self.is_whole(value);
        let range = |operand| self.fresh(operand, depth);
        match expr {
            _ if !is_whole(value) => Interval::full(ty),
            Expr::Const(scalar) => Interval::exactly(scalar.as_int()),
            Expr::Input(input) => (self.input)(input).unwrap_or(Interval::full(ty)),
            Expr::Unary(op, a) => Interval::unary(op, ty, range(a)),
            Expr::Binary(BinaryOp::Sub, a, b)
                if ty.is_unsigned() && is_at_least(a, b, self.definitions) =>
            {
                let difference = range(a).plus(range(b).negated());
                difference.within(0, difference.hi).unwrap_or(range(a))
            }
            Expr::Binary(op, a, b) => Interval::binary(op, ty, range(a), range(b)),
            Expr::Compare(op, a, b) if is_whole(a) => Interval::compare(op, range(a), range(b)),
            Expr::Select(_, a, b) => range(a).hull(range(b)),
            Expr::Cast(_, a) | Expr::Bitcast(_, a) if is_whole(a) => range(a).wrap(ty),
            _ => Interval::full(ty),
        }
    }

    fn is_whole(&self, value: Value) -> bool {
        let ty = self.kernel.ty(value);
        ty.is_int() || ty == Type::Bool
    }

    fn assume(&mut self, cond: Value, truth: bool) -> Result<(), Unreachable> {
        self.narrow(cond, Interval::exactly(truth.into()), 8 * LOOK_BACK)
    }

    /// Learns that the value is within `bounds`, and what that says of its operands.
    fn narrow(&mut self, value: Value, bounds: Interval, depth: usize) -> Result<(), Unreachable> {
        let old = self.current[value.index()];
        let new = old.within(bounds.lo, bounds.hi).ok_or(Unreachable)?;
        if new == old || depth == 0 {
            return Ok(());
        }
        self.undo.push((value, old));
        self.current[value.index()] = new;
        let (ty, depth, truth) = (self.kernel.ty(value), depth - 1, new.lo == 1);
        if let Some(&ShortCircuit {
            when,
            cond,
            taken,
            rest,
        }) = self.implied.get(value)
            && when == truth
        {
            self.narrow(cond, Interval::exactly(taken.into()), depth)?;
            return self.narrow(rest, new, depth);
        }
        match self.definitions.get(value).copied() {
            Some(Expr::Unary(UnaryOp::Not, a)) => {
                self.narrow(a, Interval::unary(UnaryOp::Not, ty, new), depth)
            }
            Some(Expr::Binary(op @ (BinaryOp::And | BinaryOp::Or), a, b))
                if ty == Type::Bool && truth == (op == BinaryOp::And) =>
            {
                self.narrow(a, new, depth)?;
                self.narrow(b, new, depth)
            }
            Some(Expr::Compare(op, a, b)) if self.is_whole(a) => {
                let (x, y) = (self.fresh(a, LOOK_BACK), self.fresh(b, LOOK_BACK));
                let (x, y) = Interval::satisfying(op, truth, x, y).ok_or(Unreachable)?;
                self.narrow(a, x, depth.min(LOOK_BACK))?;
                self.narrow(b, y, depth.min(LOOK_BACK))
            }
            // Arithmetic that wraps is undone by arithmetic that wraps.
            Some(Expr::Binary(BinaryOp::Add, a, b)) => {
                let less = |this: &Self, other: Value| {
                    Interval::binary(BinaryOp::Sub, ty, new, this.current[other.index()])
                };
                self.narrow(a, less(self, b), depth)?;
                self.narrow(b, less(self, a), depth)
            }
            Some(Expr::Binary(BinaryOp::Sub, a, b)) => self.narrow(
                a,
                Interval::binary(BinaryOp::Add, ty, new, self.current[b.index()]),
                depth,
            ),
            Some(Expr::Cast(_, a)) if self.is_whole(a) && self.current[a.index()].fits(ty) => {
                self.narrow(a, new, depth)
            }
            _ => Ok(()),
        }
    }
}
