//! The instructions of matrix units. Each is defined only in the kernels that use it, since hiprtc
//! crashes on a builtin that its target lacks.

use super::Printer;
use super::expr::c_type;
use crate::backend::MatrixUnit;
use crate::ir::*;
use crate::tile::layout::{Instruction, Operand};

const SHARED_ADDRESS: &str =
    "GL u32 gl_shared_address(void* p) { return __cvta_generic_to_shared(p); }\n";

/// The body of `gl_multiply_*`, which adds the product of `a` and `b` to `c`.
fn multiply_body(unit: MatrixUnit, element: Type) -> String {
    let builtin = match (unit, element) {
        (MatrixUnit::Ampere, Type::F64) => return include_str!("multiply_f64.h").to_owned(),
        (MatrixUnit::Ampere, _) => {
            return include_str!("multiply_halves.h").replace("HALF", element.name());
        }
        (MatrixUnit::Rdna3, _) => format!("wmma_f32_16x16x16_{element}_w32"),
        (MatrixUnit::Rdna4, _) => format!("wmma_f32_16x16x16_{element}_w32_gfx12"),
        (_, Type::F16) => "mfma_f32_16x16x16f16".to_owned(),
        (_, Type::BF16) => "mfma_f32_16x16x16bf16_1k".to_owned(),
        _ => format!("mfma_{element}_16x16x4{element}"),
    };
    let vector = |of: &str, like: &str| format!("{of} __attribute__((vector_size(sizeof {like})))");
    let (factor, sum) = match element {
        Type::F16 => (vector("_Float16", "a"), "f32"),
        Type::BF16 => (vector("i16", "a"), "f32"),
        _ => (element.to_string(), element.name()),
    };
    let modifiers = if builtin.starts_with("mfma") {
        ", 0, 0, 0"
    } else {
        ""
    };
    format!(
        "  typedef {factor} factor;\n  typedef {} sums;\n  c = gl_bits<decltype(c)>(\
         __builtin_amdgcn_{builtin}(gl_bits<factor>(a), gl_bits<factor>(b), gl_bits<sums>(c){modifiers}));\n",
        vector(sum, "c"),
    )
}

fn vector_of(types: &[Type]) -> String {
    format!("gl_vector<{}, {}>", c_type(types[0]), types.len())
}

impl Printer<'_> {
    pub(super) fn tile(&mut self, inst: &Inst, op: TileOp, operands: &[String]) {
        let call = match op {
            TileOp::Agree(_) => return,
            TileOp::Multiply(unit, element) => self.multiply(unit, element, operands),
            TileOp::Load { memory, layout, .. } => self.load_tile(memory, layout, operands),
            TileOp::Copy(run) => return self.copy_run(run, operands),
        };
        let first = inst.result();
        self.line(&format!("auto vector_{first} = {call};"));
        for (position, &result) in inst.results.iter().enumerate() {
            self.define(result, &format!("vector_{first}.at[{position}]"));
        }
    }

    /// What precedes each barrier, and the kernel's end.
    pub(super) fn await_copies(&mut self) {
        if self.copies_in_background {
            self.line(r#"asm volatile("cp.async.wait_all;" ::: "memory");"#);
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

    fn load_tile(&mut self, memory: MemoryId, layout: Operand, operands: &[String]) -> String {
        let (name, modifier) = match layout {
            Operand::Right => ("gl_load_right", ".trans"),
            _ => ("gl_load_left", ""),
        };
        self.declare(SHARED_ADDRESS.to_owned());
        let definition = include_str!("load_tile.h").replace("NAME", name);
        self.declare(definition.replace(".MODIFIER", modifier));
        format!("{name}({memory}, {}, {})", operands[0], operands[1])
    }

    fn copy_run(&mut self, run: Run, operands: &[String]) {
        let (size, bytes) = (run.element.bytes(), run.len * run.element.bytes());
        // Only a whole vector may go past the first level of cache.
        let level = if bytes == 16 { "cg" } else { "ca" };
        self.declare(SHARED_ADDRESS.to_owned());
        self.line(&format!(
            r#"asm volatile("cp.async.{level}.shared.global [%0], [%1], {bytes}, %2;" :: "r"(gl_shared_address({}) + (u32){} * {size}), "l"({} + {} * {size}), "r"((u32){} * {size}));"#,
            run.to, operands[0], run.from, operands[1], operands[2],
        ));
    }
}
