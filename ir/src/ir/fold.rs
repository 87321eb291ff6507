//! Algebraic identities, applied to each expression as a folding [`Builder`] meets it.
//!
//! Floats are only evaluated, never rearranged: hardly any identity holds for them.

use super::BinaryOp::*;
use super::{BinaryOp, Builder, CompareOp, Expr, Scalar, Type, UnaryOp, Value, eval};

/// What an expression comes to.
pub(super) enum Folded {
    /// A value that exists by now.
    Value(Value),
    /// An expression that cannot be simplified.
    Expr(Expr),
}

pub(super) fn fold(b: &mut Builder, expr: Expr) -> Folded {
    if let Some(scalar) = eval::expr(expr, |value| b.as_const(value)) {
        return Folded::Expr(Expr::Const(scalar));
    }
    let expr = match expr {
        // Constants go right and the rest by age, so that equal sums get one number.
        Expr::Binary(op, x, y) if op.commutes() && rank(b, y) < rank(b, x) => {
            Expr::Binary(op, y, x)
        }
        _ => expr,
    };
    let value = match expr {
        Expr::Unary(UnaryOp::Not, x) => not(b, x),
        Expr::Binary(op, x, y) if !b.ty(x).is_float() => binary(b, op, x, y),
        Expr::Compare(op @ (CompareOp::Eq | CompareOp::Ne), x, y)
            if let Some(truth) = b.as_const(y).filter(|it| it.ty() == Type::Bool) =>
        {
            let is_same = (truth.bits() != 0) == (op == CompareOp::Eq);
            Some(if is_same { x } else { b.not(x) })
        }
        Expr::Compare(op, x, y) if !b.ty(x).is_float() => compare(b, op, x, y),
        Expr::Select(cond, x, y) => select(b, cond, x, y),
        Expr::Cast(ty, x) => cast(b, ty, x),
        Expr::Bitcast(ty, x) => match b.definition(x) {
            Some(Expr::Bitcast(_, inner)) => Some(b.bitcast(ty, inner)),
            _ => (b.ty(x) == ty).then_some(x),
        },
        _ => None,
    };
    value.map_or(Folded::Expr(expr), Folded::Value)
}

fn rank(b: &Builder, value: Value) -> (bool, Value) {
    (b.as_const(value).is_some(), value)
}

fn not(b: &mut Builder, x: Value) -> Option<Value> {
    match b.definition(x)? {
        Expr::Unary(UnaryOp::Not, inner) => Some(inner),
        Expr::Compare(CompareOp::Eq, l, r) => Some(b.compare(CompareOp::Ne, l, r)),
        Expr::Compare(CompareOp::Ne, l, r) => Some(b.compare(CompareOp::Eq, l, r)),
        Expr::Compare(_, l, _) if b.ty(l).is_float() => None,
        Expr::Compare(CompareOp::Lt, l, r) => Some(b.compare(CompareOp::Le, r, l)),
        Expr::Compare(CompareOp::Le, l, r) => Some(b.compare(CompareOp::Lt, r, l)),
        _ => None,
    }
}

fn binary(b: &mut Builder, op: BinaryOp, x: Value, y: Value) -> Option<Value> {
    match (op, b.as_const(y)) {
        (_, Some(constant)) => with_constant(b, op, x, y, constant),
        (And | Or | Min | Max, _) if x == y => Some(x),
        (Sub | Xor, _) if x == y => Some(b.int_like(x, 0)),
        _ => None,
    }
}

/// Folds `x op y`, where `y` is `constant`.
fn with_constant(
    b: &mut Builder,
    op: BinaryOp,
    x: Value,
    y: Value,
    constant: Scalar,
) -> Option<Value> {
    let (ty, bits) = (constant.ty(), constant.bits());
    let power_of_two = ty.is_unsigned() && bits.is_power_of_two();
    Some(match (op, bits) {
        (Add | Sub | Or | Xor | Shl | Shr, 0) | (Mul | Div, 1) => x,
        (Mul | And, 0) => y,
        (And, _) if bits == ty.mask() => x,
        (Or, _) if bits == ty.mask() => y,
        (Xor, _) if bits == ty.mask() => b.not(x),
        (Rem, 1) => b.int_like(x, 0),
        (Sub, _) => b.binary_imm(Add, x, -constant.as_int()),
        (Div, _) if power_of_two => b.binary_imm(Shr, x, bits.trailing_zeros()),
        (Rem, _) if power_of_two => b.binary_imm(And, x, bits - 1),
        (Add | Mul | And | Or | Xor, _) => match b.definition(x)? {
            Expr::Binary(inner_op, inner, first) if inner_op == op => {
                let both = b.constant(eval::binary(op, b.as_const(first)?, constant));
                b.binary(op, inner, both)
            }
            _ => return None,
        },
        _ => return None,
    })
}

fn compare(b: &mut Builder, op: CompareOp, x: Value, y: Value) -> Option<Value> {
    let ty = b.ty(x);
    let is = |value, int| b.as_const(value) == Some(Scalar::int(ty, int));
    let known = match op {
        _ if x == y => matches!(op, CompareOp::Eq | CompareOp::Le),
        CompareOp::Lt if is(y, ty.min_int()) || is(x, ty.max_int()) => false,
        CompareOp::Le if is(x, ty.min_int()) || is(y, ty.max_int()) => true,
        _ => return None,
    };
    Some(b.constant(known))
}

fn select(b: &mut Builder, cond: Value, x: Value, y: Value) -> Option<Value> {
    let truth = |value| {
        b.as_const(value)
            .filter(|c| c.ty() == Type::Bool)
            .map(|c| c.bits() != 0)
    };
    Some(match (truth(cond), truth(x), truth(y)) {
        _ if x == y => x,
        (Some(cond), ..) => {
            if cond {
                x
            } else {
                y
            }
        }
        (_, Some(true), _) => b.binary(Or, cond, y),
        (_, _, Some(false)) => b.and(cond, x),
        (_, Some(false), _) => {
            let unless = b.not(cond);
            b.and(unless, y)
        }
        (_, _, Some(true)) => {
            let unless = b.not(cond);
            b.binary(Or, unless, x)
        }
        _ => match (b.definition(cond), b.definition(x)) {
            (Some(Expr::Unary(UnaryOp::Not, inner)), _) => b.select(inner, y, x),
            // An unrolled loop that may stop early leaves long chains of these, which share their conditions.
            (_, Some(Expr::Select(inner, chosen, other))) if other == y => {
                let both = b.and(cond, inner);
                b.select(both, chosen, y)
            }
            _ => return None,
        },
    })
}

fn cast(b: &mut Builder, to: Type, x: Value) -> Option<Value> {
    let via = b.ty(x);
    if via == to {
        return Some(x);
    }
    let Expr::Cast(_, inner) = b.definition(x)? else {
        return None;
    };
    let from = b.ty(inner);
    let keeps_value = via.min_int() <= from.min_int() && from.max_int() <= via.max_int();
    let keeps_low_bits = to.is_int() && to.bits() <= via.bits();
    (from.is_int() && via.is_int() && (keeps_value || keeps_low_bits)).then(|| b.cast(to, inner))
}
