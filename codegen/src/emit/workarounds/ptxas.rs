//! Where a kernel would meet what NVIDIA's assembler gets wrong, whether its PTX is ours or NVRTC's.
//!
//! [`nvidia`](super::nvidia) has the evidence for each, beside its remedy in C.

use gridlane_ir::analysis::def_use::DefUse;
use gridlane_ir::ir::*;
use rustc_hash::FxHashSet;

use super::flow::{Flow, expressions, is_negative_constant};

/// Pairs of an instruction, which is known by its first result, and one of its operands.
type Uses = FxHashSet<(Value, Value)>;

#[derive(Default)]
pub struct Hazards {
    /// Where a negation may be lost in a three-way minimum or maximum.
    pub negated_operands: Uses,
    /// Where a `wgmma`'s left factor may be overwritten.
    pub kept_factors: Uses,
    /// The float minimums that may become part of a saturation.
    pub saturating_minimums: HandleSet<Value>,
    /// The float negations and absolute values that must change nothing of a NaN but its sign.
    pub exact_signs: HandleSet<Value>,
}

impl Hazards {
    /// There are none if the workarounds are off.
    pub fn find(kernel: &Kernel) -> Self {
        let mut found = Self::default();
        if !super::are_on() {
            return found;
        }
        let expressions = expressions(kernel);
        let (visible, ones) = (visible_bits(kernel), possible_ones(kernel));
        let choices = Flow::new(kernel, is_choice);
        for &(result, expr) in expressions.iter().filter(|it| kernel.ty(it.0).is_float()) {
            match expr {
                // A saturation needs a bound of 1.
                Expr::Binary(BinaryOp::Min, ..) if choices.comes_from(result, &ones) => {
                    found.saturating_minimums.insert(result);
                }
                Expr::Unary(UnaryOp::Neg | UnaryOp::Abs, _) if visible.contains(result) => {
                    found.exact_signs.insert(result);
                }
                _ => {}
            }
        }
        find_negated_operands(kernel, &expressions, &mut found.negated_operands);
        find_kept_factors(kernel, &kernel.body, None, &mut found.kept_factors);
        found
    }

    /// Whether a remedy needs a zero that the assembler cannot see.
    pub fn needs_hidden_zero(&self) -> bool {
        !(self.negated_operands.is_empty() && self.kept_factors.is_empty())
    }
}

/// Whether an expression gives one of its operands.
fn is_choice(expr: Expr) -> bool {
    use BinaryOp::*;
    matches!(expr, Expr::Select(..) | Expr::Binary(Min | Max, ..))
}

/// The floats that a compiler may find to be 1, other than by a choice among these.
fn possible_ones(kernel: &Kernel) -> Vec<Value> {
    let (unknown, mut ones) = (unknown_floats(kernel), Vec::new());
    kernel.body.walk(&mut |inst| {
        let may_be_one = match inst.op {
            Op::Eval(Expr::Const(it)) => it.ty().is_float() && it.as_float() == 1.0,
            Op::Eval(expr) => !is_choice(expr),
            Op::Collective { .. } => true,
            _ => false,
        };
        let is_open =
            |&&it: &&Value| may_be_one && kernel.ty(it).is_float() && !unknown.contains(it);
        ones.extend(inst.results.iter().filter(is_open));
    });
    ones
}

/// The floats in which no compiler can find a constant number, since they come from an input.
fn unknown_floats(kernel: &Kernel) -> HandleSet<Value> {
    use BinaryOp::*;
    let mut unknown = HandleSet::default();
    kernel.body.walk(&mut |inst| {
        let is_unknown = match inst.op {
            Op::Load { memory, .. } => kernel.header.memories[memory].is_read_only(),
            Op::Eval(Expr::Input(Input::Param(_))) => true,
            Op::Eval(Expr::Unary(_, a) | Expr::Math(_, a) | Expr::Cast(_, a)) => {
                unknown.contains(a)
            }
            Op::Eval(Expr::Fma(a, b, c)) => [a, b, c].into_iter().any(|it| unknown.contains(it)),
            Op::Eval(Expr::Binary(Add | Sub | Mul | Div, a, b)) => {
                unknown.contains(a) || unknown.contains(b)
            }
            Op::Eval(Expr::Binary(Min | Max, a, b)) => unknown.contains(a) && unknown.contains(b),
            _ => false,
        };
        let floats = inst
            .results
            .iter()
            .filter(|&&it| is_unknown && kernel.ty(it).is_float());
        unknown.extend(floats.copied());
    });
    unknown
}

/// The values whose very bits may be seen. Arithmetic hides them, as it may give any NaN.
fn visible_bits(kernel: &Kernel) -> HandleSet<Value> {
    let mut seen = Vec::new();
    kernel.body.walk(&mut |inst| match inst.op {
        Op::Atomic {
            op: AtomicOp::Update(_),
            ..
        } => {}
        Op::Eval(Expr::Bitcast(..) | Expr::Binary(BinaryOp::CopySign, ..))
        | Op::Store { .. }
        | Op::Atomic { .. } => seen.extend(inst.op.operands()),
        _ => {}
    });
    let keeps_bits = |inst: &Inst| {
        matches!(
            inst.op,
            Op::Eval(Expr::Select(..) | Expr::Unary(UnaryOp::Neg | UnaryOp::Abs, _))
        )
    };
    DefUse::new(kernel, keeps_bits).closure(seen)
}

/// Finds each operand of an integer minimum or maximum that the optimiser may reduce to a negation.
fn find_negated_operands(kernel: &Kernel, expressions: &[(Value, Expr)], found: &mut Uses) {
    use BinaryOp::*;
    let definitions = kernel.definitions();
    let is_constant = |value| matches!(definitions.get(value), Some(Expr::Const(_)));
    let is_negative = |value| {
        definitions
            .get(value)
            .is_some_and(|&it| is_negative_constant(it))
    };
    // A minuend may prove to be zero, and `!x + 1` is `-x`.
    let may_negate = |&&(result, expr): &&(Value, Expr)| match expr {
        _ if !kernel.ty(result).is_int() => false,
        Expr::Unary(UnaryOp::Neg | UnaryOp::Abs | UnaryOp::Not, _) => true,
        Expr::Binary(Sub, _, subtrahend) => !is_constant(subtrahend),
        Expr::Binary(Mul | Xor, a, b) => is_negative(a) || is_negative(b),
        Expr::Binary(Div, _, divisor) => {
            kernel.ty(result).is_signed() && (!is_constant(divisor) || is_negative(divisor))
        }
        _ => false,
    };
    let negations: Vec<_> = expressions
        .iter()
        .filter(may_negate)
        .map(|it| it.0)
        .collect();
    if negations.is_empty() {
        return;
    }
    // Each of these gives back an operand, for some value of the other.
    let flow = Flow::new(kernel, |expr| match expr {
        Expr::Binary(op, ..) => matches!(op, Add | Sub | Mul | Div | And | Or | Xor | Shl | Shr),
        _ => matches!(expr, Expr::Select(..) | Expr::Cast(..) | Expr::Bitcast(..)),
    });
    let chosen = chosen_values(kernel);
    for &(result, expr) in expressions {
        let operands = match expr {
            Expr::Binary(Min | Max, a, b) => [a, b],
            // `if a < b { b } else { a }` becomes a maximum too.
            Expr::Compare(CompareOp::Lt | CompareOp::Le, a, b)
                if chosen.contains(a) || chosen.contains(b) =>
            {
                [a, b]
            }
            _ => continue,
        };
        for operand in operands {
            if kernel.ty(operand).is_int() && flow.comes_from(operand, &negations) {
                found.insert((result, operand));
            }
        }
    }
}

/// The values that a selection or a branch may choose, and those that local arrays get.
fn chosen_values(kernel: &Kernel) -> HandleSet<Value> {
    let mut chosen = Vec::new();
    kernel.body.walk(&mut |inst| match &inst.op {
        Op::Eval(Expr::Select(_, a, b)) => chosen.extend([a, b]),
        Op::If { .. } | Op::Block { .. } => {
            let regions = inst.op.regions();
            chosen.extend(regions.iter().flat_map(|region| &region.exit.values));
        }
        Op::Store { memory, values, .. }
            if kernel.header.memories[*memory].space == Space::Private =>
        {
            chosen.extend(values);
        }
        _ => {}
    });
    chosen.into_iter().copied().collect()
}

/// Finds each word of a left factor that outlives an iteration of the loop around its `wgmma`.
///
/// Within a loop, `fresh` gathers the values that every iteration must compute anew: those that come
/// from shared memory or from the matrix unit.
fn find_kept_factors(
    kernel: &Kernel,
    region: &Region,
    mut fresh: Option<&mut HandleSet<Value>>,
    found: &mut Uses,
) {
    for inst in &region.insts {
        if let Op::Loop { body, .. } = &inst.op {
            find_kept_factors(kernel, body, Some(&mut HandleSet::default()), found);
            continue;
        }
        let mut inputs = inst.op.operands();
        for inner in inst.op.regions() {
            find_kept_factors(kernel, inner, fresh.as_deref_mut(), found);
            inputs.extend(inner.exit.values.iter().copied());
        }
        let Some(fresh) = fresh.as_deref_mut() else {
            continue;
        };
        if inst.op.tile() == Some(TileOp::BeginProducts) {
            let is_kept = |&&word: &&Value| kernel.ty(word) == Type::U32 && !fresh.contains(word);
            found.extend(
                inputs
                    .iter()
                    .filter(is_kept)
                    .map(|&word| (inst.result(), word)),
            );
        }
        let is_fresh = match inst.op {
            Op::Tile { .. } => true,
            Op::Load { memory, .. } => kernel.header.memories[memory].space == Space::Shared,
            _ => inputs.iter().any(|&input| fresh.contains(input)),
        };
        if is_fresh {
            inst.results.iter().for_each(|&it| _ = fresh.insert(it));
        }
    }
}
