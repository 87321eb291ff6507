//! Gives the copy of a tile to Hopper's copy engine, which one thread starts, and which itself pads a
//! ragged tile with zeros.

use gridlane_ir::analysis::ranges::Ranges;
use gridlane_ir::analysis::uniformity::{Loads, Uniformity};
use gridlane_ir::ir::*;
use gridlane_ir::target::VECTOR_BYTES;
use gridlane_ir::target::layout::Order;
use gridlane_ir::tile::copy::Copy;

use super::copies::{Runs, fills};
use super::{padding, swizzle};
use crate::gpu::Lowering;

const MAX_BOX_SIDE: u32 = 256;
/// The engine's time goes by the number of rows, so threads are faster at shorter ones.
const MIN_ROW_BYTES: u64 = 64;

/// Tells which copies the engine can make.
pub struct Survey<'a> {
    pub kernel: &'a Kernel,
    pub ranges: &'a Ranges,
    pub cx: &'a Lowering<'a>,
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

    /// The host must know the matrix, but for its start.
    pub fn boxes(&self, copy: &Copy) -> Option<Boxes> {
        let (matrix, runs) = (copy.from, Runs::of(copy, self.ranges, self.cx));
        let suits = self.cx.items.info.has_copy_engine
            && runs.len > 1
            && runs.is_aligned
            && self.definitions.constant(copy.is_short) == Some(true.into())
            && self.uniformity.of(matrix.start).is_uniform();
        suits.then_some(())?;
        let dimensions = [
            self.word(matrix.shape[0])?,
            self.word(matrix.shape[1])?,
            self.word(matrix.strides[0])?,
        ];
        let ([rows, pitch], route) = (self.whole_rows(copy)?, copy.route);
        let cols = match self.pitches.get(route.to) {
            Some(&swizzled) => (swizzled == pitch).then_some(Order::SLAB_WIDTH)?,
            None => pitch,
        };
        let map = TensorMap {
            memory: route.from,
            element: route.element,
            box_shape: [rows, cols],
            order: Order::Rows(pitch),
            dimensions,
        };
        let fits = rows > 0
            && rows.max(cols) <= MAX_BOX_SIDE
            && u64::from(map.box_bytes()).is_multiple_of(TensorMap::BOX_ALIGNMENT);
        fits.then_some(Boxes { map, pitch })
    }

    /// The rows and the pitch of the tile, if its rows are long and the copy may write all of its memory. The
    /// engine leaves no gap between rows, so their padding gets the elements that follow in the matrix.
    fn whole_rows(&self, copy: &Copy) -> Option<[u32; 2]> {
        let constant = |value| Some(self.definitions.constant(value)?.bits() as u32);
        let [rows, cols, pitch] = [copy.shape[0], copy.shape[1], copy.pitch].map(constant);
        let (rows, cols, pitch) = (rows?, cols?, pitch?);
        let padded = Copy {
            shape: [copy.shape[0], copy.pitch],
            ..*copy
        };
        let is_long = u64::from(cols) * copy.route.element.bytes() >= MIN_ROW_BYTES;
        (is_long && cols <= pitch && fills(&padded, self.kernel, self.ranges)).then_some(())?;
        let may_fill = cols == pitch
            || padding::is_unread(self.kernel, self.ranges, copy.route, [cols, pitch]);
        may_fill.then_some([rows, pitch])
    }

    fn word(&self, value: Value) -> Option<Word> {
        match *self.definitions.get(value)? {
            Expr::Const(number) => number.bits().try_into().ok().map(Word::Const),
            Expr::Input(Input::Param(index)) => index.try_into().ok().map(Word::Param),
            // The mask that only tells what divides a word.
            Expr::Binary(BinaryOp::And, word, mask) => {
                let Word::Param(index) = self.word(word)? else {
                    return None;
                };
                let divisor = self.cx.items.assumptions.divisors.get(index as usize)?;
                let is_idle = self.definitions.constant(mask)?.bits() == divisor.wrapping_neg();
                is_idle.then_some(Word::Param(index))
            }
            _ => None,
        }
    }
}

/// A copy, as one box, or as one for each slab of a swizzled memory.
pub struct Boxes {
    map: TensorMap,
    pitch: u32,
}

impl Boxes {
    pub fn bytes(&self) -> u32 {
        self.pitch / self.map.box_shape[1] * self.map.box_bytes()
    }

    /// Starts them, to be counted by a transaction barrier.
    pub fn start(&self, b: &mut Builder, copy: &Copy, (barriers, barrier): (MemoryId, Value)) {
        let op = TileOp::CopyBox(BoxCopy {
            to: copy.route.to,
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
        for slab in (0..self.pitch).step_by(self.map.box_shape[1] as usize) {
            let [to, col] = [copy.start, first_col].map(|it| b.binary_imm(BinaryOp::Add, it, slab));
            b.tile(op, &[to, barrier, col, row, vectors], &[]);
        }
    }
}
