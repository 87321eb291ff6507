//! The instructions of the tensor cores that a warp waits for.

use gridlane_ir::ir::*;
use gridlane_ir::target::MatrixUnit;

use super::printer::{Printer, emit};
use super::register::{Register, vector};
use super::{Printed, unsupported};

impl Printer<'_> {
    pub(super) fn tile(&mut self, inst: &Inst, op: TileOp, operands: &[Value]) -> Printed {
        let results = &inst.results;
        match op {
            TileOp::AssertUniform(_) => {}
            _ if self.target.sm < 80 => return unsupported(op),
            TileOp::Multiply(Product {
                unit: MatrixUnit::Ampere,
                element,
                tiles: [1, 1, 1],
            }) => match element {
                Type::F64 => self.multiply_doubles(operands, results),
                Type::I8 => self.multiply_packed("m16n8k32", "s32.s8.s8.s32", operands, results),
                _ => {
                    let types = format!("f32.{element}.{element}.f32");
                    self.multiply_packed("m16n8k16", &types, operands, results);
                }
            },
            TileOp::LoadRows(rows) => {
                let address = self.address(rows.memory, rows.element, operands[0]);
                let transpose = if rows.is_transposed { ".trans" } else { "" };
                let results = vector(&self.registers(results));
                emit!(
                    self,
                    "ldmatrix.sync.aligned.m8n8.x4{transpose}.shared.b16 {results}, {address}"
                );
            }
            _ => return self.asynchronous(inst, op, operands),
        }
        Ok(())
    }

    fn mma(&mut self, shape: &str, types: &str, registers: [&[Register]; 4]) {
        let operands = registers.map(vector).join(", ");
        emit!(self, "mma.sync.aligned.{shape}.row.col.{types} {operands}");
    }

    /// Two products of 8 columns, side by side, of factors that are packed in words.
    fn multiply_packed(&mut self, shape: &str, types: &str, operands: &[Value], results: &[Value]) {
        let (operands, results) = (self.in_registers(operands), self.registers(results));
        let (left, right, sums) = (&operands[..4], &operands[4..8], &operands[8..]);
        for ((results, right), sums) in results.chunks(4).zip(right.chunks(2)).zip(sums.chunks(4)) {
            self.mma(shape, types, [results, left, right, sums]);
        }
    }

    /// Before Hopper it takes two products of 8 rows.
    fn multiply_doubles(&mut self, operands: &[Value], results: &[Value]) {
        const TYPES: &str = "f64.f64.f64.f64";
        let (operands, results) = (self.in_registers(operands), self.registers(results));
        let (left, right, sums) = (&operands[..2], &operands[2..3], &operands[3..]);
        if self.target.sm >= 90 {
            return self.mma("m16n8k4", TYPES, [&results, left, right, sums]);
        }
        for ((results, left), sums) in results.chunks(2).zip(left.chunks(1)).zip(sums.chunks(2)) {
            self.mma("m8n8k4", TYPES, [results, left, right, sums]);
        }
    }
}
