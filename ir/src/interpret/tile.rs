//! The instructions of matrix units.

use super::asynchrony::Contents;
use super::{Group, Monitor};
use crate::Result;
use crate::ir::*;
use crate::target::MatrixUnit;
use crate::target::layout::{Instruction, Operand};
use crate::tile::copy::Copy;
use crate::tile::fragment::{Held, tiles_of};

/// A tile's elements, by row and column.
type Elements = Vec<Vec<Scalar>>;

impl<M: Monitor> Group<'_, M> {
    pub(super) fn tile(
        &mut self,
        inst: &Inst,
        op: TileOp,
        operands: &[Value],
        items: &[usize],
    ) -> Result<()> {
        let together = op.sync_scope().map_or(1, |_| self.subgroup_size());
        let mut each = items.chunks(together);
        each.try_for_each(|lanes| self.tile_for(inst, op, operands, lanes))
    }

    /// Runs an instruction for one subgroup, or for one item if it needs no others.
    fn tile_for(
        &mut self,
        inst: &Inst,
        op: TileOp,
        operands: &[Value],
        lanes: &[usize],
    ) -> Result<()> {
        let (item, loc) = (lanes[0], inst.loc);
        let word = |at: usize| self.get(operands[at], item).bits();
        match op {
            TileOp::AssertUniform(_) | TileOp::FenceShared => {}
            TileOp::Copy(route) => self.copy_tile(&Copy::of(route, operands), item, loc)?,
            TileOp::Load(factor) => self.load_factor(inst, factor, [word(0), word(1)], lanes)?,
            TileOp::Multiply(product) => self.multiply_tiles(inst, product, operands, lanes),
            TileOp::LoadRows(rows) => self.load_rows(inst, rows, operands[0], lanes)?,
            TileOp::CopyRun(route, len) => self.copy_run(inst, route, len, item)?,
            TileOp::CommitRuns => self.commit_runs(item),
            TileOp::AwaitRuns(pending) => self.await_runs(pending, item, loc)?,
            TileOp::InitBarrier(memory) => self.init_barrier((memory, word(0)))?,
            TileOp::ExpectBytes(memory, bytes) => self.expect_bytes((memory, word(0)), bytes)?,
            TileOp::CopyBox(copy) => self.copy_box(inst, copy, item)?,
            TileOp::AwaitBytes(memory) => self.await_bytes((memory, word(0)), word(1))?,
            TileOp::BeginProducts => self.hand_over(operands, &inst.results, lanes),
            TileOp::MultiplyShared(product) => {
                self.multiply_shared(inst, product, operands, lanes)?;
            }
            TileOp::CommitProducts => self.commit_products(item),
            TileOp::AwaitProducts(pending) => {
                self.await_products(pending, item, loc)?;
                self.hand_over(operands, &inst.results, lanes);
            }
        }
        Ok(())
    }

    fn elements(
        &self,
        instruction: &Instruction,
        operand: Operand,
        registers: &[Value],
        lanes: &[usize],
    ) -> Elements {
        let layout = instruction.layout(operand);
        let [rows, cols] = layout.shape().map(|extent| extent as usize);
        let mut elements = vec![vec![Scalar::zero(instruction.sum()); cols]; rows];
        let (ty, packing) = (instruction.element, instruction.packing(operand) as u64);
        for (lane, &item) in (0..).zip(lanes) {
            for slot in 0..layout.slot_count() {
                let register = self.get(registers[(slot / packing) as usize], item);
                let element = if packing == 1 {
                    register
                } else {
                    let bits = register.bits() >> (slot % packing * u64::from(ty.bits()));
                    eval::cast(instruction.sum(), Scalar::from_bits(ty, bits))
                };
                let [row, col] = layout.position(lane, slot);
                elements[row as usize][col as usize] = element;
            }
        }
        elements
    }

    fn multiply(
        &mut self,
        instruction: &Instruction,
        [left, right]: [&Elements; 2],
        [sums, results]: [&[Value]; 2],
        lanes: &[usize],
    ) {
        let sums = self.elements(instruction, Operand::Accumulator, sums, lanes);
        for (lane, &item) in (0..).zip(lanes) {
            for (slot, &result) in (0..).zip(results) {
                let [i, j] = instruction
                    .layout(Operand::Accumulator)
                    .position(lane, slot)
                    .map(|at| at as usize);
                let terms = left[i].iter().zip(right);
                let sum = terms.fold(sums[i][j], |sum, (&x, row)| {
                    let product = eval::binary(BinaryOp::Mul, x, row[j]);
                    eval::binary(BinaryOp::Add, sum, product)
                });
                self.set(result, item, sum.bits());
            }
        }
    }

    fn multiply_tiles(
        &mut self,
        inst: &Inst,
        product: Product,
        operands: &[Value],
        lanes: &[usize],
    ) {
        let Some(instruction) = Instruction::native(product.unit, product.element) else {
            return;
        };
        let [_, across, depth] = product.tiles;
        let [left, right, sums] = tiles_of(&instruction, product.tiles, operands);
        let results = inst.results.chunks(sums[0].len());
        for (tile, (mut sums, results)) in sums.into_iter().zip(results).enumerate() {
            for k in 0..depth {
                let (left, right) = (
                    left[tile / across * depth + k],
                    right[k * across + tile % across],
                );
                let left = self.elements(&instruction, Operand::Left, left, lanes);
                let right = self.elements(&instruction, Operand::Right, right, lanes);
                self.multiply(&instruction, [&left, &right], [sums, results], lanes);
                sums = results;
            }
        }
    }

    fn multiply_shared(
        &mut self,
        inst: &Inst,
        product: SharedProduct,
        operands: &[Value],
        lanes: &[usize],
    ) -> Result<()> {
        let Some(instruction) = Instruction::native(MatrixUnit::Ampere, product.element) else {
            return Ok(());
        };
        let (item, mut read) = (lanes[0], Contents::new());
        // The factor's *side* is the axis that it shares with the sums.
        let mut tile = |this: &mut Self, factor: SharedFactor, operand, first_side: u32| {
            let start = operands[usize::from(operand == Operand::Left)];
            let (start, mut tile) = (this.get(start, item).bits(), vec![Vec::new(); 16]);
            for [row, col] in (0..256).map(|at| [at / 16, at % 16]) {
                let mut position = match operand {
                    Operand::Left => [first_side + row, col],
                    _ => [first_side + col, row],
                };
                if factor.is_depth_first {
                    position.reverse();
                }
                let index = factor.order.index(start as u32, position);
                let cell = (factor.memory, product.element, index.into());
                let bits = this.read(cell, item, inst.loc)?;
                read.push((cell, bits));
                let half = Scalar::from_bits(product.element, bits);
                tile[row as usize].push(eval::cast(Type::F32, half));
            }
            Result::Ok(tile)
        };
        let left = match product.left {
            Some(factor) => tile(self, factor, Operand::Left, 16 * (item as u32 / 32 % 4))?,
            None => self.elements(&instruction, Operand::Left, &operands[1..5], lanes),
        };
        let sums = operands[product.factor_operands()..].chunks(8);
        for (j, (sums, results)) in (0..).zip(sums.zip(inst.results.chunks(8))) {
            let right = tile(self, product.right, Operand::Right, 16 * j)?;
            self.multiply(&instruction, [&left, &right], [sums, results], lanes);
        }
        self.start_product(read, item);
        Ok(())
    }

    fn load_factor(
        &mut self,
        inst: &Inst,
        factor: StoredFactor,
        [start, pitch]: [u64; 2],
        lanes: &[usize],
    ) -> Result<()> {
        let held = Held::of_stored(factor);
        let [down, across] = match factor.is_transposed {
            true => [1, pitch],
            false => [pitch, 1],
        };
        for ([top, left], words) in held.tiles().zip(inst.results.chunks(4)) {
            let index = |lane: usize, slot: usize| {
                let [row, col] = held.layout().position(lane as u64, slot as u64);
                start + (top + row) * down + (left + col) * across
            };
            self.load_pairs(
                words,
                (factor.memory, factor.element),
                index,
                lanes,
                inst.loc,
            )?;
        }
        Ok(())
    }

    fn load_rows(&mut self, inst: &Inst, rows: Rows, index: Value, lanes: &[usize]) -> Result<()> {
        let starts = Vec::from_iter(lanes.iter().map(|&item| self.get(index, item).bits()));
        debug_assert!(starts.iter().all(|it| it % 8 == 0), "rows are aligned");
        let index = |lane: usize, slot: usize| {
            let mut position = [lane / 4, lane % 4 * 2 + slot % 2];
            if rows.is_transposed {
                position.reverse();
            }
            starts[slot / 2 * 8 + position[0]] + position[1] as u64
        };
        self.load_pairs(
            &inst.results,
            (rows.memory, rows.element),
            index,
            lanes,
            inst.loc,
        )
    }

    /// Fills each word with two halves, given the index for a lane and a slot.
    fn load_pairs(
        &mut self,
        words: &[Value],
        (memory, element): (MemoryId, Type),
        index: impl Fn(usize, usize) -> u64,
        lanes: &[usize],
        loc: Loc,
    ) -> Result<()> {
        for (lane, &item) in lanes.iter().enumerate() {
            for (pair, &word) in words.iter().enumerate() {
                let low = self.read((memory, element, index(lane, 2 * pair)), item, loc)?;
                let high = self.read((memory, element, index(lane, 2 * pair + 1)), item, loc)?;
                self.set(word, item, low | high << 16);
            }
        }
        Ok(())
    }
}
