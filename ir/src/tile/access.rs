//! Loads and stores fragments.

use super::fragment::{
    Fragment, Held, convert, is_before, item_number, join, lane_position, moved, slot_offset, split,
};
use super::{Matrix, either, gather};
use crate::ir::*;
use crate::passes::rewrite::one;
use crate::target::MatrixUnit;
use crate::target::layout::Layout;

impl Held {
    /// Faults unless the matrix has all of it.
    pub fn load(&self, b: &mut Builder, from: &Matrix, corner: [Value; 2]) -> Values {
        gather(b, Scope::Subgroup, &corner);
        let shape = self.shape(b);
        from.check_contains(b, corner, shape);
        let start = from.index(b, corner);
        self.load_whole(b, from, start).unwrap_or_else(|| {
            let item = item_number(b);
            self.load_by_elements(b, from, start, item)
        })
    }

    /// The scalars of the item that has this number in its group. `start` is the index of the corner.
    pub fn load_by_elements(
        &self,
        b: &mut Builder,
        from: &Matrix,
        start: Value,
        item: Value,
    ) -> Values {
        let (shape, lane) = (
            self.shape(b),
            Lane::new(b, self.layout(), from, start, item),
        );
        let load = |tile| self.load_tile(b, &lane, tile, self.overhangs(tile).then_some(shape));
        self.tiles().flat_map(load).collect()
    }

    /// A lane's registers of one tile, loaded one by one. Elements past `limit` are zeros.
    fn load_tile(
        &self,
        b: &mut Builder,
        lane: &Lane<'_>,
        tile: [u64; 2],
        limit: Option<[Value; 2]>,
    ) -> Values {
        let Matrix { memory, ty, .. } = *lane.matrix;
        let load = |b: &mut Builder, slot| {
            let (index, is_inside) = lane.element(b, tile, slot, limit);
            match is_inside {
                Some(is_inside) => {
                    b.when_or_zeros(is_inside, |b| one(b.load(ty, memory, index)))[0]
                }
                None => b.load(ty, memory, index),
            }
        };
        let elements: Values = (0..self.layout().slot_count())
            .map(|slot| load(b, slot))
            .collect();
        self.pack(b, &elements)
    }

    /// A lane's scalars, if this is a factor that the matrix unit can load from shared memory.
    fn load_whole(&self, b: &mut Builder, from: &Matrix, start: Value) -> Option<Values> {
        let Fragment {
            operand, element, ..
        } = self.fragment;
        let suits = self.instruction.unit == Some(MatrixUnit::Ampere)
            && self.instruction.packing(operand) == 2
            && b.header.memories[from.memory].space == Space::Shared
            && from.ty == element
            && !self.tiles().any(|tile| self.overhangs(tile));
        let is_unit = |stride| b.as_const(stride) == Some(1u64.into());
        let along = from
            .strides
            .into_iter()
            .rposition(is_unit)
            .filter(|_| suits)?;
        let factor = StoredFactor {
            memory: from.memory,
            element,
            operand,
            tiles: self.tile_counts(),
            is_transposed: along == 0,
        };
        let operands = [start, from.strides[1 - along]].map(|it| b.cast(Type::U32, it));
        let types = self.registers().repeat(self.tiles().count());
        Some(b.tile(TileOp::Load(factor), &operands, &types))
    }

    /// Stores the part of an accumulator that the matrix has room for.
    pub fn store(&self, b: &mut Builder, to: &Matrix, corner: [Value; 2], scalars: &[Value]) {
        gather(b, Scope::Subgroup, &corner);
        let (shape, start) = (self.shape(b), to.index(b, corner));
        let elements: Values = scalars.iter().map(|&sum| convert(b, to.ty, sum)).collect();
        let widens = self.gains_by_widening(b, to);
        let layout = if widens {
            widened_layout()
        } else {
            self.layout().clone()
        };
        let item = item_number(b);
        let lane = Lane::new(b, &layout, to, start, item);
        let ([_, cols], slots) = (layout.shape(), layout.slot_count() as usize);
        let tiles = Vec::from_iter(self.tiles().filter(|&[_, col]| col % cols == 0));
        let fits = to.contains(b, corner, shape);
        // No store passes a shuffle. So each tile follows its own, and is on its way while the next is computed.
        let together = if widens { 1 } else { tiles.len() };
        for (tiles, elements) in tiles
            .chunks(together)
            .zip(elements.chunks(together * slots))
        {
            let elements = if widens {
                widen(b, elements)
            } else {
                elements.into()
            };
            let store = |b: &mut Builder, limit: &dyn Fn([u64; 2]) -> Option<[Value; 2]>| {
                for (&tile, elements) in tiles.iter().zip(elements.chunks(slots)) {
                    lane.store(b, tile, elements, limit(tile));
                }
            };
            let whole = |b: &mut Builder| store(b, &|tile| self.overhangs(tile).then_some(shape));
            either(b, fits, whole, |b| {
                let room = to.room(b, corner);
                let limit = [0, 1].map(|axis| b.binary(BinaryOp::Min, room[axis], shape[axis]));
                store(b, &|_| Some(limit));
            });
        }
    }

    /// Whether its stores would each fill half of a sector, as Ampere's of halves do.
    fn gains_by_widening(&self, b: &Builder, to: &Matrix) -> bool {
        self.instruction.unit == Some(MatrixUnit::Ampere)
            && self.layout().shape() == [16, 16]
            && to.ty.bytes() == 2
            && b.header.memories[to.memory].is_global()
            && self.fragment.shape[1].is_multiple_of(32)
    }
}

/// Trades Ampere's sums among each four lanes, so that a lane has eight neighbours in place of four
/// pairs. It takes two tiles that are side by side.
fn widen(b: &mut Builder, two_tiles: &[Value]) -> Values {
    let (ty, item) = (b.ty(two_tiles[0]), item_number(b));
    let lane = b.binary_imm(BinaryOp::Rem, item, MatrixUnit::Ampere.lanes());
    let mut widened = Values::new();
    for row in [0, 1] {
        let mut pairs = [0, 4, 8, 12].map(|at| join(b, &two_tiles[at + 2 * row..][..2]));
        // Two rounds transpose the four pairs of four lanes.
        for (bit, low) in [(1, 0), (1, 2), (2, 0), (2, 1)] {
            let (high, partner) = (low + bit, b.binary_imm(BinaryOp::Xor, lane, bit as u64));
            let is_first = b.compare(CompareOp::Lt, lane, partner);
            let given = b.select(is_first, pairs[high], pairs[low]);
            let taken = b.collective(Scope::Subgroup, Collective::Shuffle, &[given, partner]);
            pairs[low] = b.select(is_first, pairs[low], taken);
            pairs[high] = b.select(is_first, taken, pairs[high]);
        }
        widened.extend(pairs.into_iter().flat_map(|pair| split(b, ty, pair)));
    }
    widened
}

/// That of what [`widen`] gives.
fn widened_layout() -> Layout {
    Layout::new(&[(4, [0, 8]), (8, [1, 0])], &[(8, [0, 1]), (2, [8, 0])])
}

/// Where one lane's elements of a fragment are in a matrix.
struct Lane<'a> {
    layout: &'a Layout,
    matrix: &'a Matrix,
    /// The position in the fragment of its first element, and that element's index.
    origin: [Value; 2],
    first: Value,
}

impl<'a> Lane<'a> {
    /// `start` is the index of the fragment's corner.
    fn new(
        b: &mut Builder,
        layout: &'a Layout,
        matrix: &'a Matrix,
        start: Value,
        item: Value,
    ) -> Self {
        let origin = lane_position(b, layout, item);
        let offset = matrix.offset(b, origin);
        Self {
            layout,
            matrix,
            origin,
            first: b.add(start, offset),
        }
    }

    /// Stores the elements of a tile that are before the limit, if there is one.
    fn store(
        &self,
        b: &mut Builder,
        tile: [u64; 2],
        elements: &[Value],
        limit: Option<[Value; 2]>,
    ) {
        for (slot, &value) in (0..).zip(elements) {
            let (memory, (index, is_inside)) =
                (self.matrix.memory, self.element(b, tile, slot, limit));
            match is_inside {
                Some(is_inside) => b.when(is_inside, |b| b.store(memory, index, value)),
                None => b.store(memory, index, value),
            }
        }
    }

    /// An element's index, and whether its position is before the limit, if there is one.
    fn element(
        &self,
        b: &mut Builder,
        tile: [u64; 2],
        slot: u64,
        limit: Option<[Value; 2]>,
    ) -> (Value, Option<Value>) {
        let offset = slot_offset(self.layout, tile, slot);
        let index = (0..2).fold(self.first, |index, axis| {
            let step = b.binary_imm(BinaryOp::Mul, self.matrix.strides[axis], offset[axis]);
            b.add(index, step)
        });
        let is_inside = limit.map(|limit| {
            let position = moved(b, self.origin, offset);
            is_before(b, position, limit)
        });
        (index, is_inside)
    }
}
