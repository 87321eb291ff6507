//! Cuts the loads and the products of whole fragments into the matrix unit's instructions.
//!
//! ```text
//! v2.. = tile load left f16 1 by 2 m2, v0, 64    =>    v1 = v0 + lane % 16 * 64 + lane / 16 * 8
//!                                                      v2.. = tile load_rows f16 m2, v1
//!                                                      v6.. = tile load_rows f16 m2, v1 + 16
//! ```
//!
//! A fragment whose rows may not start on a vector gets ordinary loads.

use gridlane_ir::analysis::ranges::Ranges;
use gridlane_ir::ir::*;
use gridlane_ir::passes::rewrite::{Pass, Rewriter, rewrite};
use gridlane_ir::target::VECTOR_BYTES;
use gridlane_ir::target::layout::{Instruction, Operand};
use gridlane_ir::tile::Matrix;
use gridlane_ir::tile::fragment::{Held, tiles_of};

use super::copies::are_multiples;
use crate::gpu::grid;

/// Rewrites a coarsened kernel.
pub fn split(kernel: &Kernel, ranges: &Ranges) -> Kernel {
    rewrite(kernel, &mut Split(ranges))
}

struct Split<'a>(&'a Ranges);

impl Pass for Split<'_> {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: &Inst) -> Values {
        let Op::Tile { op, operands } = &inst.op else {
            return r.copy(self, inst);
        };
        match (*op, &r.values(operands)[..]) {
            (TileOp::Load(factor), &[start, pitch]) => {
                match are_multiples(self.0, operands, VECTOR_BYTES / factor.element.bytes()) {
                    true => load_by_rows(&mut r.b, factor, start, pitch),
                    false => load_by_elements(&mut r.b, factor, start, pitch),
                }
            }
            (TileOp::Multiply(product), operands)
                if let Some(instruction) = Instruction::native(product.unit, product.element) =>
            {
                multiply_by_tiles(&mut r.b, product, &instruction, operands)
            }
            _ => r.copy(self, inst),
        }
    }
}

fn multiply_by_tiles(
    b: &mut Builder,
    product: Product,
    instruction: &Instruction,
    operands: &[Value],
) -> Values {
    let [down, across, depth] = product.tiles;
    let [left, right, sums] = tiles_of(instruction, product.tiles, operands);
    let mut sums: Vec<Values> = sums.into_iter().map(Values::from_slice).collect();
    let op = TileOp::Multiply(Product {
        tiles: [1; 3],
        ..product
    });
    let types = instruction.registers(Operand::Accumulator);
    for k in 0..depth {
        for (i, j) in (0..down).flat_map(|i| (0..across).map(move |j| (i, j))) {
            let sums = &mut sums[i * across + j];
            let operands = [left[i * depth + k], right[k * across + j], sums].concat();
            *sums = b.tile(op, &operands, &types);
        }
    }
    sums.into_iter().flatten().collect()
}

fn load_by_rows(b: &mut Builder, factor: StoredFactor, start: Value, pitch: Value) -> Values {
    // The first 16 lanes have the left halves of the stored tile's rows.
    let thread = grid::thread(b);
    let (row, half) = (
        b.binary_imm(BinaryOp::Rem, thread, 16),
        b.binary_imm(BinaryOp::And, thread, 16),
    );
    let (down, across) = (b.mul(row, pitch), b.binary_imm(BinaryOp::Div, half, 2));
    let own = b.add(down, across);
    let first = b.add(start, own);
    let op = TileOp::LoadRows(Rows {
        memory: factor.memory,
        element: factor.element,
        is_transposed: (factor.operand == Operand::Left) == factor.is_transposed,
        pitch: b.as_const(pitch).map_or(0, |it| it.bits() as u32),
    });
    let load = |mut tile: [u64; 2]| {
        if factor.is_transposed {
            tile.reverse();
        }
        let down = b.binary_imm(BinaryOp::Mul, pitch, tile[0]);
        let offset = b.binary_imm(BinaryOp::Add, down, tile[1]);
        let index = b.add(first, offset);
        let mut blocks = b.tile(op, &[index], &[Type::U32; 4]);
        if factor.is_transposed {
            blocks.swap(1, 2);
        }
        blocks
    };
    Held::of_stored(factor).tiles().flat_map(load).collect()
}

fn load_by_elements(b: &mut Builder, factor: StoredFactor, start: Value, pitch: Value) -> Values {
    let mut strides = [pitch, b.constant(1u32)];
    if factor.is_transposed {
        strides.reverse();
    }
    let from = Matrix {
        memory: factor.memory,
        ty: factor.element,
        start,
        shape: factor.tiles.map(|count| b.constant(16 * count as u32)),
        strides,
    };
    let thread = grid::thread(b);
    Held::of_stored(factor).load_by_elements(b, &from, start, thread)
}
