//! The general clean-up. The folding builder does constant folding and global value numbering. This
//!
//! - turns a small `if` with no effect into selects (if-conversion),
//! - drops a check or a branch that an enclosing branch has decided, and a check that is repeated,
//! - lets an arm that settles the exit test after it leave at once (jump threading),
//! - unrolls short loops, and takes what they index out of private memory, and
//! - brings a loop's exit tests to the top level of its body.
//!
//! ```text
//! v2 = if v0 {
//!   v1 = lt v7, v8                 v1 = lt v7, v8
//!   yield v1                 =>    v2 = and v0, v1
//! } else { yield false }
//! ```

use super::rewrite::{Pass, Rewriter, one, rewrite};
use super::scalarise::scalarise;
use super::thread_exits::thread_exits;
use super::unroll::{Trips, unroll_fully};
use super::{dead_code, early_exit};
use crate::analysis::loops::is_loop;
use crate::ir::*;

/// The most operations to run needlessly for the sake of a select.
const MAX_SPECULATED: usize = 16;
/// Each round can uncover work for the next, such as the inner loop of a nest.
const MAX_ROUNDS: usize = 8;

/// Simplifies a kernel.
pub fn simplify(kernel: &Kernel) -> Kernel {
    to_fixed_point(kernel, Trips::Constant)
}

/// Simplifies a kernel, and also unrolls the loops that only the end of a local array bounds. That costs
/// code, so it gives nothing if it takes no array out of private memory, and there is one.
pub fn simplify_bounded_loops(kernel: &Kernel) -> Option<Kernel> {
    let definitions = kernel.definitions();
    let has_fixed_bound = |inst: &Inst| {
        let cond = inst.op.required().and_then(|ok| definitions.get(ok));
        matches!(cond, Some(&Expr::Compare(_, _, len)) if definitions.constant(len).is_some())
    };
    let may_be_bounded = |inst: &Inst| is_loop(inst) && inst.any(&has_fixed_bound);
    kernel.body.any(&may_be_bounded).then_some(())?;

    let private_bytes = |kernel: &Kernel| -> u64 {
        let memories = kernel.header.memories.iter();
        let private = memories.filter(|(_, memory)| memory.space == Space::Private);
        private.map(|(_, memory)| memory.bytes()).sum()
    };
    let (before, unrolled) = (
        private_bytes(kernel),
        to_fixed_point(kernel, Trips::Bounded),
    );
    (before == 0 || private_bytes(&unrolled) < before).then_some(unrolled)
}

fn to_fixed_point(kernel: &Kernel, trips: Trips) -> Kernel {
    let round = |kernel: &Kernel| {
        let mut pass = Simplify {
            trips,
            decided: HandleMap::new(),
            undo: Vec::new(),
            loops: HandleSet::default(),
        };
        let mut kernel = rewrite(kernel, &mut pass);
        thread_exits(&mut kernel);
        early_exit::nest(&mut kernel);
        dead_code::remove(&mut kernel);
        kernel
    };
    let mut kernel = round(kernel);
    for _ in 1..MAX_ROUNDS {
        let size = kernel.body.size();
        kernel = round(scalarise(&kernel).as_ref().unwrap_or(&kernel));
        if kernel.body.size() == size {
            break;
        }
    }
    kernel
}

#[derive(Clone, Copy)]
enum Decided {
    Branched(bool),
    /// It removes no branch: proofs may rest on a branch, and loads may be moved above a check.
    Checked,
}

struct Simplify {
    trips: Trips,
    /// The new conditions that the enclosing branches and the earlier checks have decided.
    decided: HandleMap<Value, Decided>,
    undo: Vec<Value>,
    /// The source's loops.
    loops: HandleSet<Label>,
}

impl Pass for Simplify {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: &Inst) -> Values {
        match &inst.op {
            Op::NoOverflow(_) => Values::new(),
            Op::Check { ok, .. } if self.is_known_to_hold(r.value(*ok)) => Values::new(),
            Op::Check { ok, .. } => {
                // A constant is shared with unrelated code, which a failed check must not decide.
                if r.b.as_const(r.value(*ok)).is_none() {
                    self.decide(r.value(*ok), Decided::Checked);
                }
                r.copy(self, inst)
            }
            Op::Eval(Expr::Select(cond, a, b)) if let Some(truth) = self.truth(r, *cond) => {
                one(r.value(if truth { *a } else { *b }))
            }
            Op::If {
                cond,
                then,
                otherwise,
            } => self.branch(r, inst, *cond, [then, otherwise]),
            Op::Loop { label, .. } => {
                self.loops.insert(*label);
                self.scoped(|this| {
                    let trips = this.trips;
                    unroll_fully(r, this, inst, trips).unwrap_or_else(|| r.copy(this, inst))
                })
            }
            _ => self.scoped(|this| r.copy(this, inst)),
        }
    }
}

impl Simplify {
    fn is_known_to_hold(&self, cond: Value) -> bool {
        matches!(
            self.decided.get(cond),
            Some(Decided::Branched(true) | Decided::Checked)
        )
    }

    fn decide(&mut self, cond: Value, how: Decided) {
        if !self.decided.contains(cond) {
            self.decided.insert(cond, how);
            self.undo.push(cond);
        }
    }

    /// Notes which way a branch has gone.
    fn branched(&mut self, b: &mut Builder, cond: Value, truth: bool) {
        let holding = if truth { cond } else { b.not(cond) };
        self.learn(b, holding);
    }

    /// Notes that a condition holds, and what follows from that.
    fn learn(&mut self, b: &mut Builder, cond: Value) {
        if self.decided.contains(cond) || b.as_const(cond).is_some() {
            return;
        }
        self.decide(cond, Decided::Branched(true));
        let opposite = b.not(cond);
        self.decide(opposite, Decided::Branched(false));
        let implied = match b.definition(cond) {
            Some(Expr::Binary(BinaryOp::And, x, y)) => [x, y],
            Some(Expr::Compare(op @ (CompareOp::Lt | CompareOp::Le), low, high))
                if b.ty(low).is_int()
                    && let Some(Expr::Binary(BinaryOp::Min, x, y)) = b.definition(high) =>
            {
                [x, y].map(|high| b.compare(op, low, high))
            }
            _ => return,
        };
        implied.into_iter().for_each(|cond| self.learn(b, cond));
    }

    fn scoped<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.undo.len();
        let result = body(self);
        for cond in self.undo.drain(mark..) {
            self.decided.remove(cond);
        }
        result
    }

    fn truth(&self, r: &Rewriter<'_>, cond: Value) -> Option<bool> {
        let cond = r.value(cond);
        match self.decided.get(cond) {
            Some(&Decided::Branched(truth)) => Some(truth),
            _ => r.b.as_const(cond).map(|known| known.bits() != 0),
        }
    }

    fn branch(
        &mut self,
        r: &mut Rewriter<'_>,
        inst: &Inst,
        cond: Value,
        arms: [&Region; 2],
    ) -> Values {
        if let Some(truth) = self.truth(r, cond) {
            return r.inline(self, arms[usize::from(!truth)]);
        }
        let cond = r.value(cond);
        if speculation_cost(inst).is_some_and(|cost| cost <= MAX_SPECULATED) {
            let [a, b] = arms.map(|arm| r.inline(self, arm));
            return a
                .into_iter()
                .zip(b)
                .map(|(a, b)| r.b.select(cond, a, b))
                .collect();
        }
        let leaves_loop = arms.map(|arm| {
            arm.exit
                .target
                .is_some_and(|label| self.loops.contains(label))
        });
        let mut arm = |r: &mut Rewriter<'_>, truth: bool| {
            self.scoped(|this| {
                this.branched(&mut r.b, cond, truth);
                r.region(this, arms[usize::from(!truth)])
            })
        };
        if let Some(leaving) = leaves_loop.iter().position(|&leaves| leaves) {
            let (leaves_if, exit) = (leaving == 0, arm(r, leaving == 0));
            let test = if leaves_if { cond } else { r.b.not(cond) };
            r.b.push(
                Op::If {
                    cond: test,
                    then: exit,
                    otherwise: Region::default(),
                },
                &[],
            );
            self.branched(&mut r.b, cond, !leaves_if);
            return r.inline(self, arms[1 - leaving]);
        }
        let (then, otherwise) = (arm(r, true), arm(r, false));
        let only_otherwise = then.insts.is_empty() && then.yields() && !otherwise.insts.is_empty();
        let op = if only_otherwise {
            Op::If {
                cond: r.b.not(cond),
                then: otherwise,
                otherwise: then,
            }
        } else {
            Op::If {
                cond,
                then,
                otherwise,
            }
        };
        r.b.push(op, &r.types(&inst.results))
    }
}

/// What it costs to run the instruction whether or not it is wanted, if that is harmless and cheap.
fn speculation_cost(inst: &Inst) -> Option<usize> {
    match &inst.op {
        Op::Eval(Expr::Const(_) | Expr::Input(_)) | Op::NoOverflow(_) => Some(0),
        Op::Eval(expr) if expr.is_costly() => None,
        Op::Eval(_) => Some(1),
        Op::If {
            then, otherwise, ..
        } if then.yields() && otherwise.yields() => {
            let inner = then
                .insts
                .iter()
                .chain(&otherwise.insts)
                .map(speculation_cost);
            Some(inner.sum::<Option<usize>>()? + 1)
        }
        _ => None,
    }
}
