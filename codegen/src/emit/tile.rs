//! The instructions of matrix units. Each is defined only in the kernels that use it, since hiprtc
//! crashes on a builtin that its target lacks.

use gridlane_ir::ir::*;
use gridlane_ir::target::MatrixUnit;
use gridlane_ir::target::layout::{Instruction, Operand};

use super::Printer;
use super::expr::c_type;

/// The body of `gl_multiply_*`, which adds the product of `a` and `b` to `c`.
fn multiply_body(unit: MatrixUnit, element: Type) -> String {
    let by_halves = |shape: &str, sum: &str, factor: &str, constraint: &str| {
        include_str!("multiply_narrow.h")
            .replace("SHAPE", shape)
            .replace("SUM", sum)
            .replace("FACTOR", factor)
            .replace("KIND", constraint)
    };
    match (unit, element) {
        (MatrixUnit::Ampere, Type::F64) => include_str!("multiply_f64.h").to_owned(),
        (MatrixUnit::Ampere, Type::I8) => by_halves("m16n8k32", "s32", "s8", "r"),
        (MatrixUnit::Ampere, _) => by_halves("m16n8k16", "f32", element.name(), "f"),
        (MatrixUnit::Cdna1 | MatrixUnit::Cdna2, Type::I8) => {
            include_str!("multiply_i8_cdna.h").to_owned()
        }
        _ => amd_multiply_body(unit, element),
    }
}

/// The factors are swapped, as [`Instruction::native`] expects.
fn amd_multiply_body(unit: MatrixUnit, element: Type) -> String {
    let vector = |of: &str, like: &str| format!("{of} __attribute__((vector_size(sizeof {like})))");
    let (factor, sum, name) = match element {
        Type::F16 => (vector("_Float16", "a"), "f32", "f16"),
        Type::BF16 => (vector("i16", "a"), "f32", "bf16"),
        Type::I8 => (vector("i32", "a"), "i32", "iu8"),
        _ => (element.to_string(), element.name(), element.name()),
    };
    let builtin = match (unit, element) {
        (MatrixUnit::Rdna3, _) => format!("wmma_{sum}_16x16x16_{name}_w32"),
        (MatrixUnit::Rdna4, _) => format!("wmma_{sum}_16x16x16_{name}_w32_gfx12"),
        (_, Type::F16) => "mfma_f32_16x16x16f16".to_owned(),
        (_, Type::BF16) => "mfma_f32_16x16x16bf16_1k".to_owned(),
        _ => format!("mfma_{name}_16x16x4{name}"),
    };
    let (a, b, c) = (
        "gl_bits<factor>(a)",
        "gl_bits<factor>(b)",
        "gl_bits<sums>(c)",
    );
    let arguments = match (unit, element) {
        (MatrixUnit::Cdna1 | MatrixUnit::Cdna2, _) => format!("{b}, {a}, {c}, 0, 0, 0"),
        // Each factor is signed, and the sums do not saturate.
        (_, Type::I8) => format!("true, {b}, true, {a}, {c}, false"),
        _ => format!("{b}, {a}, {c}"),
    };
    format!(
        "  typedef {factor} factor;\n  typedef {} sums;\n  \
         c = gl_bits<decltype(c)>(__builtin_amdgcn_{builtin}({arguments}));\n",
        vector(sum, "c"),
    )
}

fn vector_of(types: &[Type]) -> String {
    format!("gl_vector<{}, {}>", c_type(types[0]), types.len())
}

impl Printer<'_> {
    pub(super) fn tile(&mut self, inst: &Inst, op: TileOp, operands: &[String]) {
        let call = match op {
            TileOp::AssertUniform(_) => return,
            TileOp::Multiply(product) => self.multiply(product.unit, product.element, operands),
            _ => return self.assembly(inst, op, operands),
        };
        let first = inst.result();
        self.line(&format!("auto vector_{first} = {call};"));
        for (position, &result) in inst.results.iter().enumerate() {
            self.define(result, &format!("vector_{first}.at[{position}]"));
        }
    }

    fn multiply(&mut self, unit: MatrixUnit, element: Type, operands: &[String]) -> String {
        let Some(instruction) = Instruction::native(unit, element) else {
            unreachable!("the validator refuses {element} on {unit:?}")
        };
        let registers = [Operand::Left, Operand::Right, Operand::Accumulator]
            .map(|operand| instruction.registers(operand));
        let [a, b, c] = registers.each_ref().map(|types| vector_of(types));
        let body = multiply_body(unit, element);
        self.declare(format!(
            "GL {c} gl_multiply_{element}({a} a, {b} b, {c} c) {{\n{body}  return c;\n}}\n"
        ));
        let mut rest = operands;
        let arguments = registers.map(|types| {
            let own;
            (own, rest) = rest.split_at(types.len());
            format!("{{{{{}}}}}", own.join(", "))
        });
        format!("gl_multiply_{element}({})", arguments.join(", "))
    }
}
