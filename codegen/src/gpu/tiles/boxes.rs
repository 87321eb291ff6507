//! Gives the copy of a tile to Hopper's copy engine, which one thread starts, and which itself pads a
//! ragged tile with zeros.

use gridlane_ir::analysis::ranges::Ranges;
use gridlane_ir::analysis::uniformity::{Loads, Uniformity};
use gridlane_ir::ir::*;
use gridlane_ir::target::VECTOR_BYTES;
use gridlane_ir::target::layout::Order;
use gridlane_ir::tile::copy::Copy;

use super::copies::{Runs, fills};
use super::swizzle;
use crate::gpu::Lowering;

const MAX_BOX_ROWS: u32 = 256;

/// Tells which copies the engine can make.
pub struct Survey<'a> {
    kernel: &'a Kernel,
    ranges: &'a Ranges,
    cx: &'a Lowering<'a>,
    definitions: HandleMap<Value, Expr>,
    uniformity: Uniformity,
    pitches: HandleMap<MemoryId, u32>,
}

impl<'a> Survey<'a> {
    pub fn new(kernel: &'a Kernel, ranges: &'a Ranges, cx: &'a Lowering<'a>) -> Self {
        Self {
            kernel,
            ranges,
            cx,
            definitions: kernel.definitions(),
            uniformity: Uniformity::new(kernel, Loads::MayRace),
            pitches: swizzle::pitches(kernel),
        }
    }

    /// The tile must be all of a swizzled memory, and the host must know the matrix but for its start.
    pub fn boxes(&self, copy: &Copy) -> Option<Boxes> {
        let (Route { to, from, element }, matrix) = (copy.route, copy.from);
        let [rows, cols] = copy.shape.map(|it| self.definitions.constant(it));
        let (rows, cols) = (rows?.bits() as u32, cols?.bits() as u32);
        let runs = Runs::of(copy, self.ranges, self.cx);
        let suits = self.cx.items.info.has_copy_engine
            && self.pitches.get(to) == Some(&cols)
            && fills(copy, self.kernel, self.ranges)
            && rows <= MAX_BOX_ROWS
            && runs.len > 1
            && runs.is_aligned
            && self.definitions.constant(copy.is_short) == Some(true.into())
            && self.uniformity.of(matrix.start).is_uniform();
        suits.then_some(())?;
        let [height, width] = matrix.shape;
        let map = TensorMap {
            memory: from,
            element,
            box_rows: rows,
            dimensions: [
                self.word(height)?,
                self.word(width)?,
                self.word(matrix.strides[0])?,
            ],
        };
        Some(Boxes { map, cols })
    }

    fn word(&self, value: Value) -> Option<Word> {
        match *self.definitions.get(value)? {
            Expr::Const(number) => Some(Word::Const(number.bits())),
            Expr::Input(Input::Param(index)) => Some(Word::Param(index)),
            // The mask that only tells what divides a word.
            Expr::Binary(BinaryOp::And, word, mask) => {
                let Word::Param(index) = self.word(word)? else {
                    return None;
                };
                let divisor = self.cx.items.assumptions.divisors.get(index)?;
                let is_idle = self.definitions.constant(mask)?.bits() == divisor.wrapping_neg();
                is_idle.then_some(Word::Param(index))
            }
            _ => None,
        }
    }
}

/// A copy, as one box for each slab.
pub struct Boxes {
    map: TensorMap,
    cols: u32,
}

impl Boxes {
    pub fn bytes(&self) -> u32 {
        self.map.box_rows * self.cols * self.map.element.bytes() as u32
    }

    /// Starts them, to be counted by a transaction barrier.
    pub fn start(&self, b: &mut Builder, copy: &Copy, (barriers, barrier): (MemoryId, Value)) {
        let op = TileOp::CopyBox(BoxCopy {
            to: copy.route.to,
            order: Order::Rows(self.cols),
            barriers,
            map: self.map,
        });
        // The engine's positions are signed, and these are past the end of any short matrix.
        let [row, first_col] = copy.corner.map(|position| {
            let position = b.binary_imm(BinaryOp::Min, position, MAX_NARROW);
            b.cast(Type::U32, position)
        });
        let start = b.cast(Type::U32, copy.from.start);
        let vectors = b.binary_imm(
            BinaryOp::Div,
            start,
            VECTOR_BYTES / self.map.element.bytes(),
        );
        for slab in (0..self.cols).step_by(Order::SLAB_WIDTH as usize) {
            let [to, col] = [copy.start, first_col].map(|it| b.binary_imm(BinaryOp::Add, it, slab));
            b.tile(op, &[to, barrier, col, row, vectors], &[]);
        }
    }
}
