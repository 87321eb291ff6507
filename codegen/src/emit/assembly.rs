//! NVIDIA's instructions for tiles, which CUDA C++ has only as inline assembly.

use std::fmt::Display;

use gridlane_ir::ir::*;

use super::{Printer, asynchronous};

/// The operands of an `asm` statement. The outputs must be listed first.
#[derive(Default)]
struct Operands {
    outputs: Vec<String>,
    inputs: Vec<String>,
}

impl Operands {
    /// Gives the placeholders, as a vector.
    fn outputs(&mut self, mode: char, kernel: &Kernel, values: &[Value]) -> String {
        let output = |&value: &Value| {
            let kind = if kernel.ty(value) == Type::F32 {
                'f'
            } else {
                'r'
            };
            self.outputs.push(format!(r#""{mode}{kind}"({value})"#));
            format!("%{}", self.outputs.len() - 1)
        };
        vector(values.iter().map(output))
    }

    /// Gives the placeholder.
    fn input(&mut self, kind: char, expression: impl Display) -> String {
        self.inputs.push(format!(r#""{kind}"({expression})"#));
        format!("%{}", self.outputs.len() + self.inputs.len() - 1)
    }

    fn address(&mut self, memory: MemoryId, bytes: u64, index: &str) -> String {
        format!(
            "[{}]",
            self.input('r', shared_address(memory, bytes, index))
        )
    }
}

fn vector(elements: impl Iterator<Item = String>) -> String {
    format!("{{{}}}", Vec::from_iter(elements).join(", "))
}

fn shared_address(memory: MemoryId, bytes: u64, index: &str) -> String {
    format!("(u32)__cvta_generic_to_shared({memory}) + {bytes} * {index}")
}

impl Printer<'_> {
    pub(super) fn assembly(&mut self, inst: &Inst, op: TileOp, operands: &[String]) {
        let mut list = Operands::default();
        let text = match op {
            TileOp::LoadRows(rows) => {
                self.define_all(&inst.results, &vec!["0".to_owned(); 4]);
                let words = list.outputs('=', self.kernel, &inst.results);
                let row = list.address(rows.memory, rows.element.bytes(), &operands[0]);
                let transpose = if rows.is_transposed { ".trans" } else { "" };
                format!("ldmatrix.sync.aligned.m8n8.x4{transpose}.shared.b16 {words}, {row}")
            }
            TileOp::CopyRun(Route { to, from, element }, len) => {
                let bytes = element.bytes();
                let to = list.address(to, bytes, &operands[0]);
                let from = list.input('l', format!("{from} + (u64){} * {bytes}", operands[1]));
                let read = list.input('r', format!("{} * {bytes}", operands[2]));
                asynchronous::copy_run(len * bytes, [&to, &format!("[{from}]"), &read])
            }
            TileOp::InitBarrier(memory) => {
                asynchronous::init_barrier(&list.address(memory, 8, &operands[0]))
            }
            TileOp::ExpectBytes(memory, bytes) => {
                asynchronous::expect_bytes(&list.address(memory, 8, &operands[0]), bytes)
            }
            TileOp::AwaitBytes(memory) => {
                let barrier = list.address(memory, 8, &operands[0]);
                let attempt =
                    asynchronous::try_barrier([&"p", &barrier, &list.input('r', &operands[1])]);
                format!("{{ .reg .pred p; again: {attempt}; @!p bra again; }}")
            }
            TileOp::CopyBox(copy) => {
                let to = list.address(copy.to, copy.map.element.bytes(), &operands[0]);
                let barrier = list.address(copy.barriers, 8, &operands[1]);
                let map = list.input(
                    'l',
                    format!("&{}", asynchronous::map_name(&self.maps, &copy.map)),
                );
                let [col, row, vectors] = [2, 3, 4].map(|at| list.input('r', &operands[at]));
                asynchronous::copy_box([&to, &barrier, &map], [&col, &row, &vectors])
            }
            TileOp::MultiplyShared(product) => {
                self.multiply_shared(inst, product, operands, &mut list)
            }
            _ => {
                self.define_all(&inst.results, operands);
                list.outputs('+', self.kernel, &inst.results);
                asynchronous::ordering(op).expect("lowering leaves no whole tiles")
            }
        };
        let end = if text.ends_with('}') { "" } else { ";" };
        let [outputs, inputs] = [list.outputs, list.inputs].map(|it| it.join(", "));
        self.line(&format!(
            r#"asm volatile("{text}{end}" : {outputs} : {inputs} : "memory");"#
        ));
    }

    fn define_all(&mut self, values: &[Value], inits: &[String]) {
        for (&value, init) in values.iter().zip(inits) {
            self.define(value, init);
        }
    }

    fn multiply_shared(
        &mut self,
        inst: &Inst,
        product: SharedProduct,
        operands: &[String],
        list: &mut Operands,
    ) -> String {
        let first_sum = product.factor_operands();
        let adds = !asynchronous::are_zeros(&inst.op.operands()[first_sum..], &self.definitions);
        self.define_all(&inst.results, &operands[first_sum..]);
        let sums = list.outputs(if adds { '+' } else { '=' }, self.kernel, &inst.results);
        let describe = |list: &mut Operands, factor: SharedFactor, index: &str| {
            let rest = asynchronous::descriptor(factor).expect("its factors are swizzled");
            let address = shared_address(factor.memory, product.element.bytes(), index);
            list.input('l', format!("{rest:#x}ull | ({address}) / 16 % 0x4000"))
        };
        let left = match product.left {
            Some(factor) => describe(list, factor, &operands[1]),
            None => vector(operands[1..first_sum].iter().map(|it| list.input('r', it))),
        };
        let right = describe(list, product.right, &operands[0]);
        asynchronous::multiply(product, inst.results.len(), adds, [&sums, &left, &right])
    }
}
