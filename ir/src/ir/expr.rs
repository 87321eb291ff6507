//! Pure expressions.

use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

use super::{HandleMap, Scalar, Type, Value};

/// A computation with no effect, defined for all operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Expr {
    /// A constant.
    Const(Scalar),
    /// Something that the launch provides.
    Input(Input),
    /// The result has the operand's type.
    Unary(UnaryOp, Value),
    /// Both operands and the result have one type.
    Binary(BinaryOp, Value, Value),
    /// Both operands have one type, and the result is a `bool`.
    Compare(CompareOp, Value, Value),
    /// `a * b + c`, rounded once.
    Fma(Value, Value, Value),
    /// A function of a float, accurate to the manual's table.
    Math(MathFn, Value),
    /// A function of two floats, accurate to the manual's table.
    Math2(MathFn2, Value, Value),
    /// The second operand if the first is true, else the third.
    Select(Value, Value, Value),
    /// Rust's `as`. A `bool` casts to integers only, and nothing casts to it.
    Cast(Type, Value),
    /// The same bits as another type of the same width.
    Bitcast(Type, Value),
}

/// Something that the launch provides. All are `u64` unless they say otherwise; axes count from
/// the slowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Input {
    /// One of the header's parameters, with its type.
    Param(usize),
    /// The item's position in the range.
    GlobalIndex(usize),
    /// The item's position in its workgroup.
    LocalIndex(usize),
    /// The workgroup's position among the groups.
    GroupIndex(usize),
    /// The extent of the range, after any rounding to whole groups.
    RangeShape(usize),
    /// The extent of a full workgroup.
    WorkgroupShape(usize),
    /// The number of workgroups.
    GroupCount(usize),
    /// The number of lanes in a full subgroup.
    SubgroupSize,
    /// The subgroup's number within its workgroup.
    SubgroupId,
    /// The number of the GPU thread in its group, or of the lane in its CPU vector, that runs the item.
    /// Only a kernel that is being lowered has it.
    Lane,
}

impl Input {
    /// Whether it depends on how the range is cut into workgroups.
    pub fn observes_group(self) -> bool {
        !matches!(
            self,
            Self::Param(_)
                | Self::GlobalIndex(_)
                | Self::RangeShape(_)
                | Self::SubgroupSize
                | Self::Lane
        )
    }
}

/// An operation on one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum UnaryOp {
    /// Integers (wrapping) and floats.
    Neg,
    /// Integers and `bool`.
    Not,
    /// Signed integers (wrapping) and floats.
    Abs,
    /// Floats, correctly rounded.
    Sqrt,
    /// Floats.
    Floor,
    /// Floats.
    Ceil,
    /// Floats.
    Trunc,
    /// Floats; ties go away from zero.
    Round,
    /// Floats; ties go to even.
    RoundEven,
    /// Integers.
    CountOnes,
    /// Integers; zero gives the width.
    LeadingZeros,
    /// Integers; zero gives the width.
    TrailingZeros,
    /// Integers.
    ReverseBits,
}

/// An operation on two values of one type. Integer arithmetic wraps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum BinaryOp {
    /// Integers and floats.
    Add,
    /// Integers and floats.
    Sub,
    /// Integers and floats.
    Mul,
    /// Integers and floats. An integer divided by zero is 0, and `MIN / -1` is `MIN`; it takes a
    /// check to make either a fault.
    Div,
    /// Integers and floats, with the sign of the dividend. An integer modulo zero is 0.
    Rem,
    /// The high half of the full product of two integers.
    MulHigh,
    /// Integers and `bool`.
    And,
    /// Integers and `bool`.
    Or,
    /// Integers and `bool`.
    Xor,
    /// Integers; the count is taken modulo the width.
    Shl,
    /// As `Shl`; arithmetic for signed integers.
    Shr,
    /// Integers and floats. A NaN loses to a number; of two zeros, either may win.
    Min,
    /// As `Min`.
    Max,
    /// The first float with the sign of the second.
    CopySign,
}

impl BinaryOp {
    /// Whether the operands may be swapped.
    pub fn commutes(self) -> bool {
        use BinaryOp::*;
        matches!(self, Add | Mul | MulHigh | And | Or | Xor | Min | Max)
    }

    /// For an associative operation, the value that changes no other when combined with it.
    pub fn identity(self, ty: Type) -> Option<Scalar> {
        use BinaryOp::*;
        Some(match self {
            Add if ty.is_float() => Scalar::float(ty, -0.0),
            Mul if ty.is_float() => Scalar::float(ty, 1.0),
            Min | Max if ty.is_float() => Scalar::float(ty, f64::NAN),
            Add | Or | Xor => Scalar::zero(ty),
            Mul => Scalar::int(ty, 1),
            And => Scalar::int(ty, -1),
            Min => Scalar::int(ty, ty.max_int()),
            Max => Scalar::int(ty, ty.min_int()),
            Sub | Div | Rem | MulHigh | Shl | Shr | CopySign => return None,
        })
    }
}

/// A comparison of integers, floats or `bool`s. With a NaN, only `Ne` holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum CompareOp {
    /// `==`
    Eq,
    /// `!=`
    Ne,
    /// `<`
    Lt,
    /// `<=`
    Le,
}

/// A function of one float.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each is Rust's method of that name")]
pub enum MathFn {
    Exp,
    Exp2,
    ExpM1,
    Ln,
    Log2,
    Log10,
    Ln1p,
    Cbrt,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Tanh,
    Asinh,
    Acosh,
    Atanh,
    Erf,
    Erfc,
    Gamma,
}

/// A function of two floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each is Rust's method of that name")]
pub enum MathFn2 {
    Powf,
    Atan2,
    Hypot,
}

impl Expr {
    /// The values that it reads, in order.
    #[inline]
    pub fn operands(self) -> super::Values {
        match self {
            Self::Const(_) | Self::Input(_) => SmallVec::new(),
            Self::Unary(_, a) | Self::Math(_, a) | Self::Cast(_, a) | Self::Bitcast(_, a) => {
                SmallVec::from_buf_and_len([a; 4], 1)
            }
            Self::Binary(_, a, b) | Self::Compare(_, a, b) | Self::Math2(_, a, b) => {
                SmallVec::from_buf_and_len([a, b, b, b], 2)
            }
            Self::Fma(a, b, c) | Self::Select(a, b, c) => {
                SmallVec::from_buf_and_len([a, b, c, c], 3)
            }
        }
    }

    /// The values that it reads, in order.
    pub fn operands_mut(&mut self) -> SmallVec<[&mut Value; 3]> {
        match self {
            Self::Const(_) | Self::Input(_) => smallvec![],
            Self::Unary(_, a) | Self::Math(_, a) | Self::Cast(_, a) | Self::Bitcast(_, a) => {
                smallvec![a]
            }
            Self::Binary(_, a, b) | Self::Compare(_, a, b) | Self::Math2(_, a, b) => {
                smallvec![a, b]
            }
            Self::Fma(a, b, c) | Self::Select(a, b, c) => smallvec![a, b, c],
        }
    }

    /// Whether it takes tens of instructions, and so should not be computed needlessly.
    pub fn is_costly(self) -> bool {
        matches!(
            self,
            Self::Math(..)
                | Self::Math2(..)
                | Self::Unary(UnaryOp::Sqrt, _)
                | Self::Binary(BinaryOp::Div | BinaryOp::Rem, ..)
        )
    }

    /// The same expression on other operands.
    pub fn map(mut self, mut replace: impl FnMut(Value) -> Value) -> Self {
        for operand in self.operands_mut() {
            *operand = replace(*operand);
        }
        self
    }

    /// The type of the result.
    pub fn ty(self, params: &[super::Param], type_of: impl Fn(Value) -> Type) -> Type {
        match self {
            Self::Const(scalar) => scalar.ty(),
            Self::Input(Input::Param(index)) => params[index].ty,
            Self::Input(_) => Type::U64,
            Self::Compare(..) => Type::Bool,
            Self::Cast(ty, _) | Self::Bitcast(ty, _) => ty,
            Self::Unary(_, a)
            | Self::Binary(_, a, _)
            | Self::Fma(a, ..)
            | Self::Math(_, a)
            | Self::Math2(_, a, _)
            | Self::Select(_, a, _) => type_of(a),
        }
    }
}

impl HandleMap<Value, Expr> {
    /// The value's constant, if it is one.
    pub fn constant(&self, value: Value) -> Option<Scalar> {
        match self.get(value)? {
            Expr::Const(scalar) => Some(*scalar),
            _ => None,
        }
    }
}
