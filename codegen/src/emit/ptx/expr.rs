//! The instructions for the expressions that legalisation leaves.
//!
//! Float arithmetic names its rounding, which keeps the assembler from contracting it.

use gridlane_ir::ir::*;

use super::printer::{Printer, compute, emit};
use super::register::{Class, Operand, Register, name, promoted, stored_name, vector};
use super::subroutine::Subroutine;
use super::{Printed, unsupported};

impl Printer<'_> {
    pub(super) fn expr(&mut self, result: Value, expr: Expr) -> Printed {
        if self.immediate(result).is_some() {
            return Ok(());
        }
        let (ty, to) = (self.kernel.ty(result), self.register(result));
        if self.estimates.contains(result) {
            return self.estimate(to, expr);
        }
        if let Some(subroutine) = Subroutine::of(expr, ty) {
            self.call(subroutine, to, &expr.operands());
            return Ok(());
        }
        match expr {
            // The assembler rounds two floats to halves in one instruction, but only if it sees this.
            _ if let Some(halves) = self.joined_halves(expr) => {
                let halves = vector(&self.in_registers(&halves));
                emit!(self, "mov.b32 {to}, {halves}");
            }
            _ if let Some((word, count)) = self.rotation(expr) => {
                let (word, count) = (self.in_register(word), self.operand(count));
                emit!(self, "shf.r.wrap.b32 {to}, {word}, {word}, {count}");
            }
            Expr::Const(scalar) => emit!(self, "mov.{} {to}, {}", to.class, scalar.bits()),
            Expr::Input(input) => self.input(to, ty, input)?,
            Expr::Unary(op, a) if ty.is_float() => self.float_unary(result, op, a)?,
            Expr::Unary(op, a) => self.int_unary(to, op, a)?,
            Expr::Binary(op, a, b) if ty.is_float() => self.float_binary(result, op, a, b)?,
            Expr::Binary(op, a, b) => self.int_binary(result, op, a, b)?,
            Expr::Compare(op, a, b) => self.compare(result, op, a, b)?,
            Expr::Fma(a, b, c) => {
                let [a, b, c] = [a, b, c].map(|it| self.operand(it));
                emit!(self, "fma.rn.{ty} {to}, {a}, {b}, {c}");
            }
            Expr::Select(cond, a, b) if ty != Type::Bool => {
                let [cond, a, b] = [cond, a, b].map(|it| self.operand(it));
                emit!(self, "selp.{} {to}, {a}, {b}, {cond}", name(ty));
            }
            Expr::Cast(_, a) => self.cast(to, ty, a)?,
            Expr::Bitcast(_, a) => {
                let a = self.in_register(a);
                self.take_bits(to, ty, a);
            }
            Expr::Select(..) | Expr::Math(..) | Expr::Math2(..) => return unsupported(expr),
        }
        Ok(())
    }

    /// The two halves that an expression puts side by side in a word, the low one first.
    fn joined_halves(&self, expr: Expr) -> Option<[Value; 2]> {
        let definition = |value| self.definitions.get(value).copied();
        let widened_half = |value| match definition(value)? {
            Expr::Cast(Type::U32, bits) => match definition(bits)? {
                Expr::Bitcast(Type::U16, half) if self.kernel.ty(half).is_half() => Some(half),
                _ => None,
            },
            _ => None,
        };
        let Expr::Binary(BinaryOp::Or, low, shifted) = expr else {
            return None;
        };
        let Expr::Binary(BinaryOp::Shl, high, by) = definition(shifted)? else {
            return None;
        };
        (self.immediate(by)?.bits() == 16).then_some([widened_half(low)?, widened_half(high)?])
    }

    /// The word that an expression rotates by a count that is not constant, and how far to the right.
    fn rotation(&self, expr: Expr) -> Option<(Value, Value)> {
        let definition = |value| self.definitions.get(value).copied();
        let Expr::Binary(BinaryOp::Or, high, low) = expr else {
            return None;
        };
        let (Expr::Binary(BinaryOp::Shl, word, up), Expr::Binary(BinaryOp::Shr, same, down)) =
            (definition(high)?, definition(low)?)
        else {
            return None;
        };
        let negates = |a, b| definition(a) == Some(Expr::Unary(UnaryOp::Neg, b));
        let is_rotation = word == same && (negates(up, down) || negates(down, up));
        (is_rotation && self.kernel.ty(word) == Type::U32).then_some((word, down))
    }

    fn estimate(&mut self, to: Register, expr: Expr) -> Printed {
        let (function, x) = match expr {
            Expr::Math(MathFn::Exp2, x) => ("ex2", x),
            Expr::Math(MathFn::Log2, x) => ("lg2", x),
            Expr::Binary(BinaryOp::Div, _, x) => ("rcp", x),
            _ => return unsupported(expr),
        };
        let x = self.operand(x);
        emit!(self, "{function}.approx.ftz.f32 {to}, {x}");
        Ok(())
    }

    fn input(&mut self, to: Register, ty: Type, input: Input) -> Printed {
        let special = match input {
            Input::Param(index) => {
                self.param(to, ty, index);
                return Ok(());
            }
            Input::GroupIndex(axis) => ["%ctaid.z", "%ctaid.y", "%ctaid.x"][axis],
            crate::gpu::THREAD => "%tid.x",
            // A native group is one row of threads.
            Input::LocalIndex(_) => "0",
            Input::GlobalIndex(_)
            | Input::RangeShape(_)
            | Input::WorkgroupShape(_)
            | Input::GroupCount(_)
            | Input::SubgroupSize
            | Input::SubgroupId
            | Input::Lane => return unsupported(input),
        };
        let position = compute!(self, Class::B32, "mov.u32", "{special}");
        emit!(self, "cvt.u64.u32 {to}, {position}");
        Ok(())
    }

    /// The GPU is little-endian, so a narrow scalar is at the start of its word.
    fn param(&mut self, to: Register, ty: Type, index: usize) {
        let offset = 8 * index;
        if let Some(argument) = self.arguments.as_ref().map(|all| all[index].clone()) {
            emit!(self, "mov.{} {to}, {argument}", to.class);
        } else if ty == Type::Bool {
            let word = compute!(self, Class::B32, "ld.param.u32", "[words+{offset}]");
            let bit = compute!(self, Class::B32, "and.b32", "{word}, 1");
            emit!(self, "setp.ne.u32 {to}, {bit}, 0");
        } else {
            emit!(self, "ld.param.{} {to}, [words+{offset}]", stored_name(ty));
        }
    }

    fn float_unary(&mut self, result: Value, op: UnaryOp, a: Value) -> Printed {
        use UnaryOp::*;
        let (ty, to, a) = (
            self.kernel.ty(a),
            self.register(result),
            self.in_register(a),
        );
        let (class, sign) = (to.class, 1u64 << (ty.bits() - 1));
        let is_exact = self.hazards.exact_signs.contains(result);
        match op {
            Neg if is_exact => emit!(self, "xor.{class} {to}, {a}, {sign:#x}"),
            Abs if is_exact => emit!(self, "and.{class} {to}, {a}, {:#x}", sign - 1),
            Neg => emit!(self, "neg.{ty} {to}, {a}"),
            Abs => emit!(self, "abs.{ty} {to}, {a}"),
            Sqrt => emit!(self, "sqrt.rn.{ty} {to}, {a}"),
            Floor => emit!(self, "cvt.rmi.{ty}.{ty} {to}, {a}"),
            Ceil => emit!(self, "cvt.rpi.{ty}.{ty} {to}, {a}"),
            Trunc => emit!(self, "cvt.rzi.{ty}.{ty} {to}, {a}"),
            RoundEven => emit!(self, "cvt.rni.{ty}.{ty} {to}, {a}"),
            Round | Not | CountOnes | LeadingZeros | TrailingZeros | ReverseBits => {
                return unsupported((op, ty));
            }
        }
        Ok(())
    }

    fn float_binary(&mut self, result: Value, op: BinaryOp, a: Value, b: Value) -> Printed {
        use BinaryOp::*;
        let (ty, to) = (self.kernel.ty(a), self.register(result));
        let may_saturate = op == Min && self.may_saturate(result, a, b);
        let [a, b] = [a, b].map(|it| self.operand(it));
        let one = Operand::Immediate(Scalar::float(ty, 1.0));
        match op {
            Add => emit!(self, "add.rn.{ty} {to}, {a}, {b}"),
            Sub => emit!(self, "sub.rn.{ty} {to}, {a}, {b}"),
            Mul => emit!(self, "mul.rn.{ty} {to}, {a}, {b}"),
            Div if a == one => emit!(self, "rcp.rn.{ty} {to}, {b}"),
            Div => emit!(self, "div.rn.{ty} {to}, {a}, {b}"),
            Min if may_saturate => {
                let is_nan = compute!(self, Class::Predicate, "setp.neu.{ty}", "{a}, {a}");
                let number = compute!(self, to.class, "selp.{ty}", "{b}, {a}, {is_nan}");
                emit!(self, "min.{ty} {to}, {number}, {b}");
            }
            Min => emit!(self, "min.{ty} {to}, {a}, {b}"),
            Max => emit!(self, "max.{ty} {to}, {a}, {b}"),
            // PTX takes the sign first.
            CopySign => emit!(self, "copysign.{ty} {to}, {b}, {a}"),
            Rem | MulHigh | And | Or | Xor | Shl | Shr => return unsupported((op, ty)),
        }
        Ok(())
    }

    /// Whether the assembler might make a minimum part of a saturation, which takes a NaN to 0. A
    /// saturation is of an `f32`, and its bound is 1.
    fn may_saturate(&self, minimum: Value, a: Value, b: Value) -> bool {
        let number = |value| self.immediate(value).filter(|it| !it.is_nan());
        let is_never_nan = matches!(self.definitions.get(a), Some(&Expr::Binary(BinaryOp::Max, _, least)) if number(least).is_some());
        self.kernel.ty(minimum) == Type::F32
            && self.hazards.saturating_minimums.contains(minimum)
            && number(b).is_none_or(|bound| bound.as_float() == 1.0 && !is_never_nan)
    }

    fn int_unary(&mut self, to: Register, op: UnaryOp, a: Value) -> Printed {
        use UnaryOp::*;
        let (ty, class, a) = (self.kernel.ty(a), to.class, self.in_register(a));
        match op {
            _ if ty != promoted(ty) => return unsupported((op, ty)),
            Not => emit!(self, "not.{class} {to}, {a}"),
            Neg => emit!(self, "neg.s{} {to}, {a}", ty.bits()),
            Abs => emit!(self, "abs.s{} {to}, {a}", ty.bits()),
            ReverseBits => emit!(self, "brev.{class} {to}, {a}"),
            CountOnes | LeadingZeros => {
                let opcode = if op == CountOnes { "popc" } else { "clz" };
                // A count has 32 bits, whatever it is of.
                let count = compute!(self, Class::B32, "{opcode}.{class}", "{a}");
                emit!(self, "cvt.u{}.u32 {to}, {count}", ty.bits());
            }
            TrailingZeros | Sqrt | Floor | Ceil | Trunc | Round | RoundEven => {
                return unsupported((op, ty));
            }
        }
        Ok(())
    }

    fn int_binary(&mut self, result: Value, op: BinaryOp, a: Value, b: Value) -> Printed {
        use BinaryOp::*;
        let (ty, to) = (self.kernel.ty(a), self.register(result));
        let opcode = match op {
            _ if ty != promoted(ty) => return unsupported((op, ty)),
            Add => "add",
            Sub => "sub",
            Mul => "mul.lo",
            MulHigh => "mul.hi",
            // The result for a divisor of 0 is unspecified, and legalisation has put another in its place.
            Div => "div",
            Rem => "rem",
            Min => "min",
            Max => "max",
            And => "and",
            Or => "or",
            Xor => "xor",
            Shl => "shl",
            Shr => "shr",
            CopySign => return unsupported((op, ty)),
        };
        let a = self.unfused(result, a);
        let b = match op {
            Shl | Shr => self.shift_count(b),
            _ => self.unfused(result, b),
        };
        match op {
            And | Or | Xor | Shl => emit!(self, "{opcode}.{} {to}, {a}, {b}", to.class),
            _ => emit!(self, "{opcode}.{} {to}, {a}, {b}", name(ty)),
        }
        Ok(())
    }

    /// PTX clamps a count, where the IR takes it modulo the width.
    fn shift_count(&mut self, count: Value) -> Operand {
        let mask = self.kernel.ty(count).bits() - 1;
        match self.low_half(count) {
            Operand::Immediate(count) => Operand::Immediate((count.bits() as u32 & mask).into()),
            Operand::Register(count) => {
                Operand::Register(compute!(self, Class::B32, "and.b32", "{count}, {mask}"))
            }
        }
    }

    /// An operand of `result`. If the assembler might lose its negation, a hidden zero is added to it.
    fn unfused(&mut self, result: Value, value: Value) -> Operand {
        let (operand, ty) = (self.operand(value), promoted(self.kernel.ty(value)));
        if self.target.sm < 90 || !self.hazards.negated_operands.contains(&(result, value)) {
            return operand;
        }
        let (class, bits, zero) = (Class::of(ty), ty.bits(), self.hidden_zero);
        let zero = compute!(self, class, "cvt.u{bits}.u32", "{zero}");
        Operand::Register(compute!(self, class, "add.s{bits}", "{operand}, {zero}"))
    }

    fn compare(&mut self, result: Value, op: CompareOp, a: Value, b: Value) -> Printed {
        let (ty, to) = (self.kernel.ty(a), self.register(result));
        let relation = match op {
            _ if ty == Type::Bool => return unsupported((op, ty)),
            CompareOp::Eq => "eq",
            // Plain `ne` is false for a NaN.
            CompareOp::Ne if ty.is_float() => "neu",
            CompareOp::Ne => "ne",
            CompareOp::Lt => "lt",
            CompareOp::Le => "le",
        };
        let [a, b] = [a, b].map(|it| self.unfused(result, it));
        emit!(self, "setp.{relation}.{} {to}, {a}, {b}", name(ty));
        Ok(())
    }

    fn cast(&mut self, to: Register, ty: Type, value: Value) -> Printed {
        let (from, a) = (self.kernel.ty(value), self.in_register(value));
        let (source, result) = (name(from), stored_name(ty));
        match (from, ty) {
            _ if from == ty => self.take_bits(to, ty, a),
            (Type::Bool, _) => emit!(self, "selp.{} {to}, 1, 0, {a}", name(ty)),
            (Type::F16, Type::F32) => emit!(self, "cvt.f32.f16 {to}, {a}"),
            (Type::F32, Type::F64) => emit!(self, "cvt.f64.f32 {to}, {a}"),
            (Type::F32, Type::F16 | Type::BF16) | (Type::F64, Type::F32) => {
                emit!(self, "cvt.rn.{ty}.{from} {to}, {a}");
            }
            _ if from.is_int() && ty.is_float() => emit!(self, "cvt.rn.{ty}.{source} {to}, {a}"),
            // It extends as the source's sign says, or cuts, and fills the register as the result's says.
            _ if from.is_int() && ty.is_int() => emit!(self, "cvt.{result}.{source} {to}, {a}"),
            // It saturates, but gives 0 for a NaN only here.
            (Type::F32, Type::I32 | Type::U32) => emit!(self, "cvt.rzi.{result}.f32 {to}, {a}"),
            (Type::F32 | Type::F64, Type::I32 | Type::U32 | Type::I64 | Type::U64) => {
                let whole = compute!(self, to.class, "cvt.rzi.{result}.{from}", "{a}");
                let is_number = compute!(self, Class::Predicate, "setp.eq.{from}", "{a}, {a}");
                emit!(self, "selp.{result} {to}, {whole}, 0, {is_number}");
            }
            _ => return unsupported(("a cast", from, ty)),
        }
        Ok(())
    }

    /// Makes a value of a type from the low bits of a register.
    fn take_bits(&mut self, to: Register, ty: Type, from: Register) {
        match (to.class, from.class) {
            (Class::B16, Class::B32) => emit!(self, "cvt.u16.u32 {to}, {from}"),
            _ if ty != promoted(ty) => {
                emit!(self, "cvt.{}.{} {to}, {from}", name(ty), stored_name(ty))
            }
            (class, _) => emit!(self, "mov.{class} {to}, {from}"),
        }
    }
}
