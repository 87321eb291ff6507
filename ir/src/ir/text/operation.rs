//! Reads the operations that have no regions.

use std::fmt::Display;

use super::lex::{Line, Parsed};
use crate::ir::*;

/// The greatest number in a handle, which bounds the tables that a text can ask for.
const MAX_HANDLE: usize = 1 << 24;

pub(super) const TYPES: [Type; 13] = {
    use Type::*;
    [
        Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64,
    ]
};
const UNARY: [UnaryOp; 13] = {
    use UnaryOp::*;
    [
        Neg,
        Not,
        Abs,
        Sqrt,
        Floor,
        Ceil,
        Trunc,
        Round,
        RoundEven,
        CountOnes,
        LeadingZeros,
        TrailingZeros,
        ReverseBits,
    ]
};
const BINARY: [BinaryOp; 14] = {
    use BinaryOp::*;
    [
        Add, Sub, Mul, Div, Rem, MulHigh, And, Or, Xor, Shl, Shr, Min, Max, CopySign,
    ]
};
const COMPARE: [CompareOp; 4] = [CompareOp::Eq, CompareOp::Ne, CompareOp::Lt, CompareOp::Le];
const MATH: [MathFn; 23] = {
    use MathFn::*;
    [
        Exp, Exp2, ExpM1, Ln, Log2, Log10, Ln1p, Cbrt, Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh,
        Tanh, Asinh, Acosh, Atanh, Erf, Erfc, Gamma,
    ]
};
const MATH2: [MathFn2; 3] = [MathFn2::Powf, MathFn2::Atan2, MathFn2::Hypot];
pub(super) const SCOPES: [Scope; 2] = [Scope::Subgroup, Scope::Workgroup];

pub(super) fn ty(line: &mut Line<'_>) -> Parsed<Type> {
    line.read("a type", |token| {
        TYPES.into_iter().find(|ty| ty.name() == token)
    })
}

pub(super) fn try_handle<H: Handle + Display>(line: &mut Line<'_>) -> Option<H> {
    line.take(|token| {
        let index = token.trim_start_matches(char::is_alphabetic).parse().ok();
        let handle = H::new(index.filter(|&index| index < MAX_HANDLE)?);
        (handle.to_string() == token).then_some(handle)
    })
}

pub(super) fn handle<H: Handle + Display>(line: &mut Line<'_>) -> Parsed<H> {
    try_handle(line).map_or_else(|| line.error(format!("a name such as `{}`", H::new(0))), Ok)
}

/// Reads items with commas between them, up to `end` or to the end of the line.
pub(super) fn list<'a, T>(
    line: &mut Line<'a>,
    end: &str,
    item: impl Fn(&mut Line<'a>) -> Parsed<T>,
) -> Parsed<Vec<T>> {
    let mut items = Vec::new();
    while !["", end].contains(&line.peek()) {
        if !items.is_empty() {
            line.expect(",")?;
        }
        items.push(item(line)?);
    }
    Ok(items)
}

/// Reads a handle that comes after a comma.
fn then<H: Handle + Display>(line: &mut Line<'_>) -> Parsed<H> {
    line.expect(",")?;
    handle(line)
}

/// Reads values that each come after a comma.
pub(super) fn trailing(line: &mut Line<'_>) -> Parsed<Values> {
    std::iter::from_fn(|| line.eat(",").then(|| handle(line))).collect()
}

/// Reads an operation whose first result, if it has any, is of this type.
pub(super) fn leaf(line: &mut Line<'_>, result: Option<Type>) -> Parsed<Op> {
    if let Some(scope) = line.variant(&SCOPES) {
        return collective(line, scope);
    }
    let start = *line;
    Ok(match line.read("an operation", Some)? {
        "load" => {
            let (memory, index) = element(line)?;
            Op::Load { memory, index }
        }
        "store" => {
            let (memory, index) = element(line)?;
            Op::Store {
                memory,
                index,
                values: trailing(line)?,
            }
        }
        "atomic" => atomic(line)?,
        "allocate" => Op::Allocate {
            memory: handle(line)?,
            len: then(line)?,
        },
        "barrier" => Op::Barrier,
        "subgroup_barrier" => Op::SubgroupBarrier,
        "tile" => Op::Tile {
            op: super::tile::parse(line)?,
            operands: trailing(line)?,
        },
        "check" => Op::Check {
            ok: handle(line)?,
            message: then(line)?,
            values: trailing(line)?,
        },
        "fault" => Op::Fault {
            stops: line.eat("stops"),
            ok: handle(line)?,
            message: then(line)?,
            item_and_values: trailing(line)?,
        },
        "print" => Op::Print {
            message: handle(line)?,
            values: trailing(line)?,
        },
        "linearised" => {
            let mut operands = Values::from_slice(&[handle(line)?]);
            operands.extend(trailing(line)?);
            Op::Linearised(operands)
        }
        "no_overflow" => Op::NoOverflow(handle(line)?),
        _ => {
            *line = start;
            match result {
                Some(ty) => Op::Eval(expr(line, ty)?),
                None => return line.error("an operation"),
            }
        }
    })
}

/// Reads `m0[v1]`.
fn element(line: &mut Line<'_>) -> Parsed<(MemoryId, Value)> {
    let memory = handle(line)?;
    line.expect("[")?;
    let index = handle(line)?;
    line.expect("]")?;
    Ok((memory, index))
}

fn atomic(line: &mut Line<'_>) -> Parsed<Op> {
    use AtomicOp::*;
    let op = match line.variant(&BINARY) {
        Some(op) => Update(op),
        None => line.one_of("an atomic operation", &[Load, Store, Swap, CompareSwap])?,
    };
    let (memory, index) = element(line)?;
    Ok(Op::Atomic {
        op,
        memory,
        index,
        operands: trailing(line)?,
    })
}

fn collective(line: &mut Line<'_>, scope: Scope) -> Parsed<Op> {
    use {Collective::*, Combine::*};
    let op = match line.variant(&[Sum, Min, Max, Any, All]) {
        Some(combine) => Reduce(combine),
        None if line.eat("shuffle_within") => ShuffleWithin(line.number()?),
        None => line.one_of(
            "a collective",
            &[InclusiveSum, ExclusiveSum, Shuffle, Ballot],
        )?,
    };
    let operands = list(line, "@", handle)?.into();
    Ok(Op::Collective {
        scope,
        op,
        operands,
    })
}

fn expr(line: &mut Line<'_>, ty: Type) -> Parsed<Expr> {
    Ok(if let Some(op) = line.variant(&UNARY) {
        Expr::Unary(op, handle(line)?)
    } else if let Some(op) = line.variant(&BINARY) {
        Expr::Binary(op, handle(line)?, then(line)?)
    } else if let Some(op) = line.variant(&COMPARE) {
        Expr::Compare(op, handle(line)?, then(line)?)
    } else if let Some(function) = line.variant(&MATH) {
        Expr::Math(function, handle(line)?)
    } else if let Some(function) = line.variant(&MATH2) {
        Expr::Math2(function, handle(line)?, then(line)?)
    } else if line.eat("fma") {
        Expr::Fma(handle(line)?, then(line)?, then(line)?)
    } else if line.eat("select") {
        Expr::Select(handle(line)?, then(line)?, then(line)?)
    } else if line.eat("cast") {
        Expr::Cast(ty, handle(line)?)
    } else if line.eat("bitcast") {
        Expr::Bitcast(ty, handle(line)?)
    } else if let Some(input) = input(line)? {
        Expr::Input(input)
    } else {
        Expr::Const(line.read("an expression", |token| constant(token, ty))?)
    })
}

fn input(line: &mut Line<'_>) -> Parsed<Option<Input>> {
    let numbered = line.take::<fn(usize) -> Input>(|token| {
        Some(match token {
            "param" => Input::Param,
            "global_index" => Input::GlobalIndex,
            "local_index" => Input::LocalIndex,
            "group_index" => Input::GroupIndex,
            "range_shape" => Input::RangeShape,
            "workgroup_shape" => Input::WorkgroupShape,
            "group_count" => Input::GroupCount,
            _ => return None,
        })
    });
    Ok(match numbered {
        Some(input) => Some(input(line.number()?)),
        None => line.variant(&[Input::SubgroupSize, Input::SubgroupId, Input::Lane]),
    })
}

fn constant(token: &str, ty: Type) -> Option<Scalar> {
    if let Some(digits) = token.strip_prefix("0x") {
        return Some(Scalar::from_bits(ty, u64::from_str_radix(digits, 16).ok()?));
    }
    match ty {
        Type::Bool => token.parse::<bool>().ok().map(Scalar::from),
        Type::F64 => token.parse::<f64>().ok().map(Scalar::from),
        _ if ty.is_int() => Some(Scalar::int(ty, token.parse().ok()?)),
        _ => Some(Scalar::float(ty, token.parse::<f32>().ok()?.into())),
    }
}
