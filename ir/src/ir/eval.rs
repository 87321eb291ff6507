//! The meaning of each pure expression, for the interpreter and the constant folder alike.

use half::{bf16, f16};

use super::{BinaryOp, CompareOp, Expr, MathFn, MathFn2, Scalar, Type, UnaryOp, Value};

/// Evaluates a well-typed expression. It gives `None` for an input, and where `operand` does.
#[inline]
pub fn expr(expr: Expr, operand: impl Fn(Value) -> Option<Scalar>) -> Option<Scalar> {
    Some(match expr {
        Expr::Const(scalar) => scalar,
        Expr::Input(_) => return None,
        Expr::Unary(op, a) => unary(op, operand(a)?),
        Expr::Binary(op, a, b) => binary(op, operand(a)?, operand(b)?),
        Expr::Compare(op, a, b) => compare(op, operand(a)?, operand(b)?).into(),
        Expr::Fma(a, b, c) => fma(operand(a)?, operand(b)?, operand(c)?),
        Expr::Math(function, a) => math(function, operand(a)?),
        Expr::Math2(function, a, b) => math2(function, operand(a)?, operand(b)?),
        Expr::Select(cond, a, b) => operand(if operand(cond)?.bits() != 0 { a } else { b })?,
        Expr::Cast(ty, a) => cast(ty, operand(a)?),
        Expr::Bitcast(ty, a) => Scalar::from_bits(ty, operand(a)?.bits()),
    })
}

fn sign_bit(ty: Type) -> u64 {
    1 << (ty.bits() - 1)
}

/// Evaluates [`Expr::Unary`].
pub fn unary(op: UnaryOp, a: Scalar) -> Scalar {
    let ty = a.ty();
    let bits = |bits: u64| Scalar::from_bits(ty, bits);
    // Each of these gives the same `f32` through `f64` as it does directly.
    let float = |function: fn(f64) -> f64| Scalar::float(ty, function(a.as_float()));
    let unused = 64 - ty.bits();
    match op {
        UnaryOp::Neg if ty.is_float() => bits(a.bits() ^ sign_bit(ty)),
        UnaryOp::Abs if ty.is_float() => bits(a.bits() & !sign_bit(ty)),
        UnaryOp::Neg => Scalar::int(ty, -a.as_int()),
        UnaryOp::Abs => Scalar::int(ty, a.as_int().abs()),
        UnaryOp::Not => bits(!a.bits()),
        UnaryOp::Sqrt => float(f64::sqrt),
        UnaryOp::Floor => float(f64::floor),
        UnaryOp::Ceil => float(f64::ceil),
        UnaryOp::Trunc => float(f64::trunc),
        // MinGW's rounds up the number just below a half.
        UnaryOp::Round => float(libm::round),
        UnaryOp::RoundEven => float(f64::round_ties_even),
        UnaryOp::CountOnes => bits(a.bits().count_ones().into()),
        UnaryOp::LeadingZeros => bits((a.bits().leading_zeros() - unused).into()),
        UnaryOp::TrailingZeros => bits(a.bits().trailing_zeros().min(ty.bits()).into()),
        UnaryOp::ReverseBits => bits(a.bits().reverse_bits() >> unused),
    }
}

/// Evaluates [`Expr::Binary`].
pub fn binary(op: BinaryOp, a: Scalar, b: Scalar) -> Scalar {
    if a.ty().is_float() {
        float_binary(op, a, b)
    } else {
        int_binary(op, a, b)
    }
}

fn int_binary(op: BinaryOp, a: Scalar, b: Scalar) -> Scalar {
    let (ty, x, y) = (a.ty(), a.as_int(), b.as_int());
    let count = b.bits() as u32 & (ty.bits() - 1);
    let result = match op {
        BinaryOp::Add => x + y,
        BinaryOp::Sub => x - y,
        BinaryOp::Mul => x.wrapping_mul(y),
        BinaryOp::Div => x.checked_div(y).unwrap_or(0),
        BinaryOp::Rem => x.checked_rem(y).unwrap_or(0),
        BinaryOp::MulHigh => x.wrapping_mul(y) >> ty.bits(),
        BinaryOp::And => x & y,
        BinaryOp::Or => x | y,
        BinaryOp::Xor => x ^ y,
        BinaryOp::Shl => x << count,
        BinaryOp::Shr => x >> count,
        BinaryOp::Min => x.min(y),
        BinaryOp::Max => x.max(y),
        BinaryOp::CopySign => unreachable!("the validator refuses {op:?} on {ty}"),
    };
    Scalar::int(ty, result)
}

/// `f64` has more than twice the digits of `f32`, so rounding twice gives `f32`'s own result.
fn float_binary(op: BinaryOp, a: Scalar, b: Scalar) -> Scalar {
    let (ty, x, y) = (a.ty(), a.as_float(), b.as_float());
    let result = match op {
        BinaryOp::Add => x + y,
        BinaryOp::Sub => x - y,
        BinaryOp::Mul => x * y,
        BinaryOp::Div => x / y,
        BinaryOp::Rem => x % y,
        BinaryOp::Min => x.min(y),
        BinaryOp::Max => x.max(y),
        BinaryOp::CopySign => {
            let sign = sign_bit(ty);
            return Scalar::from_bits(ty, a.bits() & !sign | b.bits() & sign);
        }
        _ => unreachable!("the validator refuses {op:?} on {ty}"),
    };
    Scalar::float(ty, result)
}

/// Whether the operation would panic in a debug build of Rust. See [`super::Op::NoOverflow`].
pub fn overflows(expr: Expr, operand: impl Fn(Value) -> Scalar) -> bool {
    let int = |value| operand(value).as_int();
    let (ty, exact) = match expr {
        Expr::Unary(UnaryOp::Neg, a) => (operand(a).ty(), -int(a)),
        Expr::Unary(UnaryOp::Abs, a) => (operand(a).ty(), int(a).abs()),
        Expr::Binary(BinaryOp::Add, a, b) => (operand(a).ty(), int(a) + int(b)),
        Expr::Binary(BinaryOp::Sub, a, b) => (operand(a).ty(), int(a) - int(b)),
        Expr::Binary(BinaryOp::Mul, a, b) => (operand(a).ty(), int(a).saturating_mul(int(b))),
        Expr::Binary(BinaryOp::Shl | BinaryOp::Shr, a, count) => {
            return operand(count).bits() >= operand(a).ty().bits().into();
        }
        _ => return false,
    };
    !(ty.min_int()..=ty.max_int()).contains(&exact)
}

/// Evaluates [`Expr::Compare`].
pub fn compare(op: CompareOp, a: Scalar, b: Scalar) -> bool {
    fn holds<T: PartialOrd>(op: CompareOp, a: T, b: T) -> bool {
        match op {
            CompareOp::Eq => a == b,
            CompareOp::Ne => a != b,
            CompareOp::Lt => a < b,
            CompareOp::Le => a <= b,
        }
    }
    if a.ty().is_float() {
        holds(op, a.as_float(), b.as_float())
    } else {
        holds(op, a.as_int(), b.as_int())
    }
}

/// Evaluates [`Expr::Fma`].
pub fn fma(a: Scalar, b: Scalar, c: Scalar) -> Scalar {
    let [x, y, z] = [a, b, c].map(Scalar::as_float);
    // `mul_add` calls the C library's, and MinGW's rounds more than once.
    match a.ty() {
        Type::F32 => libm::fmaf(x as f32, y as f32, z as f32).into(),
        _ => libm::fma(x, y, z).into(),
    }
}

/// Evaluates [`Expr::Cast`].
pub fn cast(to: Type, a: Scalar) -> Scalar {
    let from_float = a.ty().is_float() || a.ty().is_half();
    match to {
        Type::F16 => f16::from_f32(a.as_float() as f32).into(),
        Type::BF16 => bf16::from_f32(a.as_float() as f32).into(),
        Type::F32 | Type::F64 if from_float => Scalar::float(to, a.as_float()),
        Type::F32 => (a.as_int() as f32).into(),
        Type::F64 => (a.as_int() as f64).into(),
        _ if from_float => {
            Scalar::int(to, (a.as_float() as i128).clamp(to.min_int(), to.max_int()))
        }
        _ => Scalar::int(to, a.as_int()),
    }
}

/// Evaluates [`Expr::Math`], in `f64` and by the same code on every host.
pub fn math(function: MathFn, a: Scalar) -> Scalar {
    let function = match function {
        MathFn::Exp => libm::exp,
        MathFn::Exp2 => libm::exp2,
        MathFn::ExpM1 => libm::expm1,
        MathFn::Ln => libm::log,
        MathFn::Log2 => libm::log2,
        MathFn::Log10 => libm::log10,
        MathFn::Ln1p => libm::log1p,
        MathFn::Cbrt => libm::cbrt,
        MathFn::Sin => libm::sin,
        MathFn::Cos => libm::cos,
        MathFn::Tan => libm::tan,
        MathFn::Asin => libm::asin,
        MathFn::Acos => libm::acos,
        MathFn::Atan => libm::atan,
        MathFn::Sinh => libm::sinh,
        MathFn::Cosh => libm::cosh,
        MathFn::Tanh => libm::tanh,
        MathFn::Asinh => libm::asinh,
        // libm gives a number for some large negative operands.
        MathFn::Acosh => |x| if x < 1.0 { f64::NAN } else { libm::acosh(x) },
        MathFn::Atanh => libm::atanh,
        MathFn::Erf => libm::erf,
        MathFn::Erfc => libm::erfc,
        MathFn::Gamma => libm::tgamma,
    };
    Scalar::float(a.ty(), function(a.as_float()))
}

/// Evaluates [`Expr::Math2`], as [`math`] does.
pub fn math2(function: MathFn2, a: Scalar, b: Scalar) -> Scalar {
    let function = match function {
        MathFn2::Powf => libm::pow,
        MathFn2::Atan2 => libm::atan2,
        MathFn2::Hypot => libm::hypot,
    };
    Scalar::float(a.ty(), function(a.as_float(), b.as_float()))
}
