//! The instructions of matrix units.

use std::collections::HashMap;

use super::{Group, Monitor};
use crate::Result;
use crate::backend::MatrixUnit;
use crate::ir::*;
use crate::tile::layout::{Instruction, Operand};

impl<M: Monitor> Group<'_, M> {
    pub(super) fn tile(
        &mut self,
        inst: &Inst,
        op: TileOp,
        operands: &[Value],
        items: &[usize],
    ) -> Result<()> {
        match op {
            TileOp::Agree(_) => Ok(()),
            TileOp::Multiply(unit, element) => {
                if let Some(instruction) = Instruction::native(unit, element) {
                    for lanes in items.chunks(self.subgroup_size()) {
                        self.multiply(&instruction, operands, &inst.results, lanes);
                    }
                }
                Ok(())
            }
            TileOp::Load {
                memory,
                element,
                layout,
            } => items
                .iter()
                .try_for_each(|&item| self.load_tile(inst, (memory, element), layout, item)),
            TileOp::Copy(run) => items
                .iter()
                .try_for_each(|&item| self.copy_run(inst, run, item)),
        }
    }

    /// The elements of one operand, by their positions.
    fn elements(
        &self,
        instruction: &Instruction,
        operand: Operand,
        registers: &[Value],
        lanes: &[usize],
    ) -> HashMap<[u64; 2], Scalar> {
        let (layout, mut elements) = (instruction.layout(operand), HashMap::new());
        for (lane, &item) in (0..).zip(lanes) {
            for slot in 0..layout.slot_count() {
                let element = if instruction.is_paired(operand) {
                    let pair = self.get(registers[slot as usize / 2], item).bits();
                    let half = Scalar::from_bits(instruction.element, pair >> (slot % 2 * 16));
                    eval::cast(Type::F32, half)
                } else {
                    self.get(registers[slot as usize], item)
                };
                elements.insert(layout.position(lane, slot), element);
            }
        }
        elements
    }

    fn multiply(
        &mut self,
        instruction: &Instruction,
        mut operands: &[Value],
        results: &[Value],
        lanes: &[usize],
    ) {
        let [left, right, sums] = [Operand::Left, Operand::Right, Operand::Accumulator].map(|it| {
            let registers;
            (registers, operands) = operands.split_at(instruction.registers(it).len());
            self.elements(instruction, it, registers, lanes)
        });
        let [_, depth] = instruction.layout(Operand::Left).shape();
        for (lane, &item) in (0..).zip(lanes) {
            for (slot, &result) in (0..).zip(results) {
                let [i, j] = instruction
                    .layout(Operand::Accumulator)
                    .position(lane, slot);
                let sum = (0..depth).fold(sums[&[i, j]], |sum, k| {
                    let product = eval::binary(BinaryOp::Mul, left[&[i, k]], right[&[k, j]]);
                    eval::binary(BinaryOp::Add, sum, product)
                });
                self.set(result, item, sum.bits());
            }
        }
    }

    fn load_tile(
        &mut self,
        inst: &Inst,
        (memory, element): (MemoryId, Type),
        operand: Operand,
        item: usize,
    ) -> Result<()> {
        let Some(instruction) = Instruction::native(MatrixUnit::Ampere, element) else {
            return Ok(());
        };
        let words = self.words(&inst.op.operands(), item);
        debug_assert!(words.iter().all(|word| word % 8 == 0), "rows are aligned");
        let (start, pitch, lane) = (words[0], words[1], (item % self.subgroup_size()) as u64);
        for (pair, &result) in (0..).zip(&inst.results) {
            let mut bits = 0;
            for half in 0..2 {
                let [row, col] = instruction.layout(operand).position(lane, 2 * pair + half);
                let place = (memory, element, start + row * pitch + col);
                bits |= self.read(place, item, inst.loc)? << (16 * half);
            }
            self.set(result, item, bits);
        }
        Ok(())
    }

    fn copy_run(&mut self, inst: &Inst, run: Run, item: usize) -> Result<()> {
        let words = self.words(&inst.op.operands(), item);
        let (to, from, count) = (words[0], words[1], words[2]);
        debug_assert!((to | from) % run.len == 0, "a run is aligned");
        for offset in 0..run.len {
            let bits = match offset < count {
                true => self.read((run.from, run.element, from + offset), item, inst.loc)?,
                false => 0,
            };
            self.write((run.to, run.element, to + offset), bits, item, inst.loc)?;
        }
        Ok(())
    }
}
