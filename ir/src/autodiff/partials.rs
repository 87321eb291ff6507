//! The partial derivatives of each expression, for both modes.
//!
//! At a kink, `abs`, `hypot` and roots have the slope 0, and equal operands of `min` or `max`
//! have a half each.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, LN_10, PI};

use super::derivative_type;
use crate::ir::*;
use crate::passes::rewrite::Rewriter;
use crate::term::{Operand, Term, with_terms};

/// How a result changes with one operand.
#[derive(Clone, Copy)]
pub(super) struct Partial {
    slope: Slope,
    /// Unless this holds, the operand has no part in the result, even if it is infinite or a NaN.
    pub when: Option<Value>,
}

#[derive(Clone, Copy)]
enum Slope {
    One,
    MinusOne,
    Times(Value),
    /// A small number times a value.
    Multiple(u8, Value),
    Over(Value),
}

impl Partial {
    fn new(slope: Slope) -> Self {
        Self { slope, when: None }
    }

    fn when(self, cond: Value) -> Self {
        Self {
            when: Some(cond),
            ..self
        }
    }

    /// Multiplies a derivative by it, whatever its condition, and gives that as this type.
    pub fn apply(self, b: &mut Builder, derivative: Value, ty: Type) -> Value {
        let mut derivative = b.cast(ty, derivative);
        // The derivative takes the number first, so that the squares of a sum share that product.
        if let Slope::Multiple(count, _) = self.slope {
            let count = b.constant(Scalar::float(ty, count.into()));
            derivative = b.mul(derivative, count);
        }
        let mut combine = |op, operand| {
            let operand = b.cast(ty, operand);
            b.binary(op, derivative, operand)
        };
        match self.slope {
            Slope::One => derivative,
            Slope::Times(factor) | Slope::Multiple(_, factor) => combine(BinaryOp::Mul, factor),
            Slope::Over(divisor) => combine(BinaryOp::Div, divisor),
            Slope::MinusOne => b.unary(UnaryOp::Neg, derivative),
        }
    }
}

/// `value` where the condition holds, and elsewhere zero.
pub(super) fn masked(b: &mut Builder, value: Value, cond: Option<Value>) -> Value {
    let Some(cond) = cond else {
        return value;
    };
    let zero = b.constant(Scalar::zero(b.ty(value)));
    b.select(cond, value, zero)
}

/// The partials of an expression or of an [`Op::Linearised`] that has been copied, for each operand of
/// the source that is wanted. The definitions are the source's.
pub(super) fn partials(
    r: &mut Rewriter<'_>,
    definitions: &HandleMap<Value, Expr>,
    inst: &Inst,
    is_wanted: impl Fn(Value) -> bool,
) -> Vec<(Value, Partial)> {
    if let Some((base, exponent, lower)) = as_power(inst, definitions) {
        let partial = Partial::new(Slope::Multiple(exponent, r.value(lower)));
        return Vec::from_iter(is_wanted(base).then_some((base, partial)));
    }
    let operands = inst.op.operands();
    let mut found = Vec::new();
    for (position, &operand) in operands
        .iter()
        .enumerate()
        .filter(|&(_, &it)| is_wanted(it))
    {
        let partial = match inst.op {
            Op::Eval(expr) => {
                let (expr, result) = (expr.map(|old| r.value(old)), r.value(inst.result()));
                of_expr(&mut r.b, expr, position, result)
            }
            _ => (position % 2 == 1).then(|| {
                let slope = r.value(operands[position + 1]);
                Partial::new(Slope::Times(
                    r.b.cast(derivative_type(r.b.ty(slope)), slope),
                ))
            }),
        };
        found.extend(partial.map(|partial| (operand, partial)));
    }
    found
}

/// The base and the exponent of a square or a cube, with the power below. `powi` is made of these, and
/// the power rule takes fewer steps than the product rule.
fn as_power(inst: &Inst, definitions: &HandleMap<Value, Expr>) -> Option<(Value, u8, Value)> {
    let Op::Eval(Expr::Binary(BinaryOp::Mul, x, y)) = inst.op else {
        return None;
    };
    let is_square =
        |value, of| definitions.get(value) == Some(&Expr::Binary(BinaryOp::Mul, of, of));
    if x == y {
        return Some((x, 2, x));
    }
    let mut orders = [(x, y), (y, x)].into_iter();
    orders.find_map(|(base, square)| is_square(square, base).then_some((base, 3, square)))
}

fn formula(
    b: &mut Builder,
    values: &[Value],
    write: impl for<'a> FnOnce(&[Term<'a>]) -> Term<'a>,
) -> Value {
    with_terms(b, values, |terms| Some(write(terms))).expect("the formula gives a term")
}

fn times(
    b: &mut Builder,
    values: &[Value],
    write: impl for<'a> FnOnce(&[Term<'a>]) -> Term<'a>,
) -> Partial {
    Partial::new(Slope::Times(formula(b, values, write)))
}

fn is_not_zero(b: &mut Builder, value: Value) -> Value {
    let zero = b.constant(Scalar::zero(b.ty(value)));
    b.compare(CompareOp::Ne, value, zero)
}

/// The partial for the operand at `position`, if the result changes smoothly with that.
fn of_expr(b: &mut Builder, expr: Expr, position: usize, result: Value) -> Option<Partial> {
    let is_first = position == 0;
    Some(match expr {
        Expr::Cast(..) | Expr::Bitcast(..) => Partial::new(Slope::One),
        Expr::Unary(UnaryOp::Neg, _) => Partial::new(Slope::MinusOne),
        Expr::Unary(UnaryOp::Abs, x) => {
            times(b, &[x], |x| 1.0.like(x[0]).copysign(x[0])).when(is_not_zero(b, x))
        }
        Expr::Unary(UnaryOp::Sqrt, x) => {
            Partial::new(Slope::Over(b.add(result, result))).when(is_not_zero(b, x))
        }
        Expr::Binary(op, x, y) => return of_binary(b, op, [x, y], is_first, result),
        Expr::Fma(x, y, _) if position < 2 => {
            Partial::new(Slope::Times(if is_first { y } else { x }))
        }
        Expr::Fma(..) => Partial::new(Slope::One),
        Expr::Select(cond, ..) => {
            Partial::new(Slope::One).when(if position == 1 { cond } else { b.not(cond) })
        }
        Expr::Math(function, x) => {
            let partial = times(b, &[x, result], |it| slope_of(function, it[0], it[1]));
            match function {
                MathFn::Cbrt => partial.when(is_not_zero(b, x)),
                _ => partial,
            }
        }
        Expr::Math2(function, x, y) => of_function_of_two(b, function, [x, y, result], is_first),
        Expr::Const(_) | Expr::Input(_) | Expr::Compare(..) | Expr::Unary(..) => return None,
    })
}

fn of_binary(
    b: &mut Builder,
    op: BinaryOp,
    [x, y]: [Value; 2],
    is_first: bool,
    result: Value,
) -> Option<Partial> {
    let (own, other) = if is_first { (x, y) } else { (y, x) };
    Some(match (op, is_first) {
        (BinaryOp::Add, _) | (BinaryOp::Sub | BinaryOp::Rem, true) => Partial::new(Slope::One),
        (BinaryOp::Sub, false) => Partial::new(Slope::MinusOne),
        (BinaryOp::Mul, _) => Partial::new(Slope::Times(other)),
        (BinaryOp::Div, true) => Partial::new(Slope::Over(y)),
        // A reciprocal is common, and its slope takes no second division.
        (BinaryOp::Div, false) if b.as_const(x).is_some_and(|it| it.as_float() == 1.0) => {
            times(b, &[result], |it| -(it[0] * it[0]))
        }
        (BinaryOp::Div, false) => times(b, &[result, y], |it| -(it[0] / it[1])),
        (BinaryOp::Rem, false) => times(b, &[x, y, result], |it| {
            ((it[2] - it[0]) / it[1]).unary(UnaryOp::RoundEven)
        }),
        (BinaryOp::Min | BinaryOp::Max, _) => {
            let share = times(b, &[own, other], |it| {
                1.0.like(it[0]).unless(it[0].equals(it[1]), 0.5)
            });
            share.when(b.compare(CompareOp::Eq, own, result))
        }
        (BinaryOp::CopySign, true) => {
            let sign = times(b, &[x, y], |it| {
                1.0.like(it[0]).copysign(it[0]) * 1.0.like(it[1]).copysign(it[1])
            });
            sign.when(is_not_zero(b, x))
        }
        _ => return None,
    })
}

fn of_function_of_two(
    b: &mut Builder,
    function: MathFn2,
    values @ [x, y, result]: [Value; 3],
    is_first: bool,
) -> Partial {
    match (function, is_first) {
        (MathFn2::Powf, true) => times(b, &values, |it| {
            it[1] * it[0].math2(MathFn2::Powf, it[1] - 1.0)
        })
        .when(is_not_at_kink(b, x, y)),
        (MathFn2::Powf, false) => {
            times(b, &values, |it| it[2] * it[0].math(MathFn::Ln)).when(is_not_zero(b, x))
        }
        (MathFn2::Atan2, _) => times(b, &values, |it| {
            let length = it[0].math2(MathFn2::Hypot, it[1]);
            (if is_first { it[1] } else { -it[0] }) / length / length
        }),
        (MathFn2::Hypot, _) => Partial::new(Slope::Times(b.binary(
            BinaryOp::Div,
            if is_first { x } else { y },
            result,
        )))
        .when(is_not_zero(b, result)),
    }
}

/// Whether a power is neither `0^0` nor a root of zero, whose slopes would be a NaN and infinite.
fn is_not_at_kink(b: &mut Builder, base: Value, exponent: Value) -> Value {
    let whole = b.unary(UnaryOp::Floor, exponent);
    let (base, whole) = (is_not_zero(b, base), is_not_zero(b, whole));
    b.binary(BinaryOp::Or, base, whole)
}

/// The derivative of a function at `x`, where its value is `y`.
fn slope_of<'a>(function: MathFn, x: Term<'a>, y: Term<'a>) -> Term<'a> {
    use MathFn::*;
    let one = 1.0.like(x);
    let below_one = || (one - x) * (one + x);
    let bell = || (-(x * x)).math(Exp) * FRAC_2_SQRT_PI;
    match function {
        Exp => y,
        Exp2 => y * LN_2,
        ExpM1 => x.math(Exp),
        Ln => one / x,
        Log2 => one / (x * LN_2),
        Log10 => one / (x * LN_10),
        Ln1p => one / (x + 1.0),
        Cbrt => one / (y * y * 3.0),
        Sin => x.math(Cos),
        Cos => -x.math(Sin),
        Tan => y * y + 1.0,
        Asin => one / below_one().sqrt(),
        Acos => -one / below_one().sqrt(),
        Atan => one / (x * x + 1.0),
        Sinh => x.math(Cosh),
        Cosh => x.math(Sinh),
        Tanh => (one - y) * (one + y),
        Asinh => one / x.math2(MathFn2::Hypot, 1.0),
        Acosh => one / ((x - 1.0).sqrt() * (x + 1.0).sqrt()),
        Atanh => one / below_one(),
        Erf => bell(),
        Erfc => -bell(),
        Gamma => y * digamma(x),
    }
}

/// By reflection, recurrence and the asymptotic series.
fn digamma(x: Term<'_>) -> Term<'_> {
    const STEPS: u32 = 10;
    /// The Bernoulli numbers `B(2n)` over `2n`, from the last to the first.
    const SERIES: [f64; 7] = [
        1.0 / 12.0,
        -691.0 / 32760.0,
        1.0 / 132.0,
        -1.0 / 240.0,
        1.0 / 252.0,
        -1.0 / 120.0,
        1.0 / 12.0,
    ];

    let (one, is_reflected) = (1.0.like(x), x.below(0.0));
    let start = x.unless(is_reflected, one - x);
    let far = start + f64::from(STEPS);
    let inverse_square = one / (far * far);
    let series = SERIES
        .into_iter()
        .fold(0.0.like(x), |sum, term| (sum + term) * inverse_square);
    let at_far = far.math(MathFn::Ln) - 0.5.like(x) / far - series;
    let at_start = (0..STEPS).fold(at_far, |sum, step| sum - one / (start + f64::from(step)));
    at_start.unless(
        is_reflected,
        at_start - PI.like(x) / (x * PI).math(MathFn::Tan),
    )
}

/// How a minimum or a maximum over a scope changes with this item's operand. Equal winners share.
pub(super) fn of_extreme(b: &mut Builder, scope: Scope, operand: Value, result: Value) -> Partial {
    let (wins, one) = (
        b.compare(CompareOp::Eq, operand, result),
        b.constant(Scalar::float(b.ty(result), 1.0)),
    );
    let vote = masked(b, one, Some(wins));
    let winners = b.collective(scope, Collective::Reduce(Combine::Sum), &[vote]);
    Partial::new(Slope::Over(winners)).when(wins)
}
