//! The instructions that only compute.

use std::cmp::Ordering;

use half::{bf16, f16};

use super::parse::{Instruction, Type};

/// The result's bits, which the register that takes them cuts to its own width.
pub fn compute(inst: &Instruction, [a, b, c]: [u64; 3]) -> u64 {
    let ty = inst.types[0];
    let sign = 1 << (ty.1 - 1);
    match inst.name.as_str() {
        "mov" | "cvta" => a,
        "selp" => {
            if c == 1 {
                a
            } else {
                b
            }
        }
        "copysign" => a & sign | b & !sign,
        "shf" if inst.has("r") && inst.has("wrap") => (b << 32 | a & 0xffff_ffff) >> (c & 31),
        "cvt" => convert(inst, a),
        "setp" => compare(inst, a, b).into(),
        "prmt" => {
            let bytes = (b << 32 | a & 0xffff_ffff).to_le_bytes();
            u32::from_le_bytes([0, 4, 8, 12].map(|shift| bytes[(c >> shift & 15) as usize])).into()
        }
        _ if ty.0 == 'f' => float(inst, [a, b, c].map(|bits| to_float(ty, bits))),
        _ => integer(inst, [a, b, c]) as u64,
    }
}

fn integer(inst: &Instruction, operands: [u64; 3]) -> i128 {
    let ty @ Type(_, bits) = inst.types[0];
    let [a, b, _] = operands.map(|it| ty.int(it));
    let count = (operands[1] as u32).min(bits);
    match inst.name.as_str() {
        "add" => a + b,
        "sub" => a - b,
        "mul" if inst.has("hi") => a.wrapping_mul(b) >> bits,
        "mul" => a.wrapping_mul(b),
        "mad" if inst.has("wide") => a * b + i128::from(operands[2]),
        "mad" => a.wrapping_mul(b).wrapping_add(ty.int(operands[2])),
        "div" | "rem" if b == 0 || ty.int((a / b) as u64) != a / b => 0x5a5a_5a5a,
        "div" => a / b,
        "rem" => a % b,
        "min" => a.min(b),
        "max" => a.max(b),
        "neg" => -a,
        "abs" => a.abs(),
        "not" => !a,
        "and" => a & b,
        "or" => a | b,
        "xor" => a ^ b,
        "shl" => a << count,
        "shr" => a >> count,
        "bfe" => Type(ty.0, operands[2] as u32).int(operands[0] >> count),
        "popc" => a.count_ones().into(),
        "clz" => (a.leading_zeros() - (128 - bits)).into(),
        "brev" => ((a as u64).reverse_bits() >> (64 - bits)).into(),
        _ => panic!("an unknown instruction: {inst:?}"),
    }
}

pub fn to_float(ty: Type, bits: u64) -> f64 {
    match ty {
        Type('f', 16) => f16::from_bits(bits as u16).into(),
        Type('g', 16) => bf16::from_bits(bits as u16).into(),
        Type('f', 32) => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// Rounds to the nearest, and gives the canonical NaN for any.
pub fn of_float(ty: Type, number: f64) -> u64 {
    match ty {
        _ if number.is_nan() => ty.mask() >> 1,
        Type('f', 16) => f16::from_f32(number as f32).to_bits().into(),
        Type('g', 16) => bf16::from_f32(number as f32).to_bits().into(),
        Type('f', 32) => (number as f32).to_bits().into(),
        _ => number.to_bits(),
    }
}

/// An `f64` has so many more digits that rounding twice gives an `f32` its right result, but in an `fma`.
fn float(inst: &Instruction, [a, b, c]: [f64; 3]) -> u64 {
    let ty = inst.types[0];
    let flush = |x: f64| match inst.has("ftz") && x.abs() < f32::MIN_POSITIVE.into() {
        true => 0f64.copysign(x),
        false => x,
    };
    let a = flush(a);
    let result = match inst.name.as_str() {
        "add" => a + b,
        "sub" => a - b,
        "mul" => a * b,
        "div" => a / b,
        "fma" if ty.1 == 32 => (a as f32).mul_add(b as f32, c as f32).into(),
        "fma" => a.mul_add(b, c),
        "rcp" => a.recip(),
        "sqrt" => a.sqrt(),
        "ex2" => a.exp2(),
        "lg2" => a.log2(),
        "min" => a.min(b),
        "max" => a.max(b),
        "neg" => -a,
        "abs" => a.abs(),
        _ => panic!("an unknown instruction: {inst:?}"),
    };
    of_float(ty, flush(result))
}

fn compare(inst: &Instruction, a: u64, b: u64) -> bool {
    let ty = inst.types[0];
    let order = match ty.0 {
        'f' => to_float(ty, a).partial_cmp(&to_float(ty, b)),
        _ => Some(ty.int(a).cmp(&ty.int(b))),
    };
    match inst.last_modifier() {
        "eq" => order.is_some_and(Ordering::is_eq),
        "ne" => order.is_some_and(Ordering::is_ne),
        "lt" => order.is_some_and(Ordering::is_lt),
        "le" => order.is_some_and(Ordering::is_le),
        "neu" => order.is_none_or(Ordering::is_ne),
        other => panic!("an unknown comparison: {other}"),
    }
}

fn convert(inst: &Instruction, bits: u64) -> u64 {
    let (to, from) = (inst.types[0], inst.types[1]);
    let is_float = |ty: Type| "fg".contains(ty.0);
    if !is_float(from) {
        return match to {
            Type('f', 32) => (from.int(bits) as f32).to_bits().into(),
            Type('f', _) => (from.int(bits) as f64).to_bits(),
            _ => to.int(from.int(bits) as u64) as u64,
        };
    }
    let x = to_float(from, bits);
    let x = match inst.last_modifier() {
        "rzi" => x.trunc(),
        "rmi" => x.floor(),
        "rpi" => x.ceil(),
        "rni" => x.round_ties_even(),
        _ => x,
    };
    let top = 1 << (to.1 - 1);
    match to.0 {
        _ if is_float(to) => of_float(to, x),
        _ if x.is_nan() && (from.1 == 64 || to.1 == 64) => top,
        's' => (x as i128).clamp(to.int(top), to.int(top - 1)) as u64,
        _ => (x as i128).clamp(0, to.mask().into()) as u64,
    }
}
