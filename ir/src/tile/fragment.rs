//! How a subgroup holds a fragment, and multiplies it.
//!
//! A fragment is cut into *tiles* of its [`Instruction`]'s shape, in row-major order, and a lane's
//! scalars are its registers of each in turn. Where tiles overhang the fragment they are padded: with
//! zeros in a factor, and with anything in an accumulator.

use super::gather;
use crate::ir::*;
use crate::target::layout::{Instruction, Layout, Operand};
use crate::target::{MatrixUnit, Subgroups};

/// The type of a fragment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fragment {
    /// The part that it plays.
    pub operand: Operand,
    /// The type of the product's factors.
    pub element: Type,
    /// Its rows and columns.
    pub shape: [u64; 2],
}

/// Whether a lane's slot holds an element of the fragment, and not padding.
#[derive(Clone, Copy)]
pub enum Presence {
    Always,
    Never,
    When(Value),
}

/// A fragment's type, as one kind of subgroup holds it.
pub struct Held {
    pub(super) fragment: Fragment,
    pub(super) instruction: Instruction,
}

impl Held {
    pub fn new(fragment: Fragment, subgroups: Subgroups) -> Self {
        Self {
            fragment,
            instruction: Instruction::new(subgroups, fragment.element),
        }
    }

    /// That of a factor which [`TileOp::Load`] loads.
    pub fn of_stored(factor: StoredFactor) -> Self {
        let subgroups = Subgroups {
            size: MatrixUnit::Ampere.lanes(),
            unit: Some(MatrixUnit::Ampere),
        };
        let fragment = Fragment {
            operand: factor.operand,
            element: factor.element,
            shape: factor.tiles.map(|count| 16 * count as u64),
        };
        Self::new(fragment, subgroups)
    }

    pub fn layout(&self) -> &Layout {
        self.instruction.layout(self.fragment.operand)
    }

    pub(super) fn registers(&self) -> Vec<Type> {
        self.instruction.registers(self.fragment.operand)
    }

    pub(super) fn tile_counts(&self) -> [usize; 2] {
        let tile = self.layout().shape();
        [0, 1].map(|axis| self.fragment.shape[axis].div_ceil(tile[axis]) as usize)
    }

    /// The position of each tile.
    pub fn tiles(&self) -> impl Iterator<Item = [u64; 2]> + use<> {
        let ([rows, cols], [down, across]) = (self.layout().shape(), self.tile_counts());
        (0..down as u64).flat_map(move |i| (0..across as u64).map(move |j| [i * rows, j * cols]))
    }

    pub(super) fn shape(&self, b: &mut Builder) -> [Value; 2] {
        self.fragment.shape.map(|extent| b.constant(extent))
    }

    /// Whether some lanes have a part of this tile that is not in the fragment.
    pub(super) fn overhangs(&self, tile: [u64; 2]) -> bool {
        let size = self.layout().shape();
        (0..2).any(|axis| tile[axis] + size[axis] > self.fragment.shape[axis])
    }

    pub fn zeros(&self, b: &mut Builder) -> Values {
        b.zeros(&self.registers().repeat(self.tiles().count()))
    }

    /// The position of each of the first lane's slots. Those of any other lane are all moved alike.
    pub(super) fn offsets(&self) -> impl Iterator<Item = [u64; 2]> {
        let layout = self.layout();
        self.tiles().flat_map(move |tile| {
            (0..layout.slot_count()).map(move |slot| slot_offset(layout, tile, slot))
        })
    }

    /// The position of this lane's first slot.
    pub(super) fn origin(&self, b: &mut Builder) -> [Value; 2] {
        let item = item_number(b);
        lane_position(b, self.layout(), item)
    }

    /// The position of each of this lane's slots, and whether that is in the fragment.
    pub fn positions(&self, b: &mut Builder) -> Vec<([Value; 2], Presence)> {
        gather(b, Scope::Subgroup, &[]);
        let origin = self.origin(b);
        let place = |offset| {
            let position = moved(b, origin, offset);
            (position, self.presence(b, position, offset))
        };
        self.offsets().map(place).collect()
    }

    /// Whether the fragment has `position`, which is that of a slot with this offset in some lane.
    pub(super) fn presence(
        &self,
        b: &mut Builder,
        position: [Value; 2],
        offset: [u64; 2],
    ) -> Presence {
        let (layout, shape) = (self.layout(), self.fragment.shape);
        let furthest = layout.position(layout.lane_count() - 1, 0);
        if (0..2).any(|axis| offset[axis] >= shape[axis]) {
            return Presence::Never;
        }
        let doubtful = (0..2).filter(|&axis| offset[axis] + furthest[axis] >= shape[axis]);
        let tests: Values = doubtful
            .map(|axis| b.compare_imm(CompareOp::Lt, position[axis], shape[axis]))
            .collect();
        let all = tests.into_iter().reduce(|row, col| b.and(row, col));
        all.map_or(Presence::Always, Presence::When)
    }

    /// What each of a lane's slots holds, in the type of the sums.
    pub fn unpack(&self, b: &mut Builder, scalars: &[Value]) -> Values {
        let Fragment {
            operand, element, ..
        } = self.fragment;
        let mut elements = Values::new();
        for &scalar in scalars {
            match self.instruction.packing(operand) {
                1 => elements.push(scalar),
                _ => elements.extend(split(b, element, scalar)),
            }
        }
        let sum = self.instruction.sum();
        elements.iter().map(|&x| convert(b, sum, x)).collect()
    }

    /// The scalars of a lane whose slots get these numbers. A factor rounds them to its own type.
    pub fn pack(&self, b: &mut Builder, elements: &[Value]) -> Values {
        let (operand, sum) = (self.fragment.operand, self.instruction.sum());
        let kept = match operand {
            Operand::Accumulator => sum,
            Operand::Left | Operand::Right => self.fragment.element,
        };
        let elements: Values = elements.iter().map(|&x| convert(b, kept, x)).collect();
        match self.instruction.packing(operand) {
            1 => elements.iter().map(|&x| convert(b, sum, x)).collect(),
            packing => elements.chunks(packing).map(|run| join(b, run)).collect(),
        }
    }

    /// `left * right + sums`, where `self` is the type of `left`, and `right` has `cols` columns.
    pub fn mul_add(
        &self,
        b: &mut Builder,
        cols: u64,
        [left, right, sums]: [&[Value]; 3],
    ) -> Values {
        gather(b, Scope::Subgroup, &[]);
        let [down, depth] = self.tile_counts();
        let across = cols.div_ceil(self.instruction.layout(Operand::Right).shape()[1]) as usize;
        let (tiles, operands) = ([down, across, depth], [left, right, sums].concat());
        let Some(unit) = self.instruction.unit else {
            return multiply_by_lane(b, &self.instruction, tiles, &operands);
        };
        let product = Product {
            unit,
            element: self.instruction.element,
            tiles,
        };
        let types = self.instruction.registers(Operand::Accumulator);
        b.tile(
            TileOp::Multiply(product),
            &operands,
            &types.repeat(down * across),
        )
    }
}

/// Each tile's registers of the left factor, the right one and the sums, among a product's operands.
pub fn tiles_of<'a>(
    instruction: &Instruction,
    [down, across, depth]: [usize; 3],
    mut operands: &'a [Value],
) -> [Vec<&'a [Value]>; 3] {
    let counts = [
        (Operand::Left, down * depth),
        (Operand::Right, depth * across),
        (Operand::Accumulator, down * across),
    ];
    counts.map(|(operand, tiles)| {
        let (registers, own) = (instruction.registers(operand).len(), operands);
        operands = &operands[registers * tiles..];
        own.chunks(registers).take(tiles).collect()
    })
}

/// Adds outer products, a whole row at a time. A GPU then keeps the row's factor at hand, and reads one
/// register fewer.
fn multiply_by_lane(
    b: &mut Builder,
    instruction: &Instruction,
    tiles @ [down, across, depth]: [usize; 3],
    operands: &[Value],
) -> Values {
    let [left, right, sums] = tiles_of(instruction, tiles, operands);
    let mut sums: Vec<Values> = sums.into_iter().map(Values::from_slice).collect();
    for (k, i) in (0..depth).flat_map(|k| (0..down).map(move |i| (k, i))) {
        for (row, &x) in left[i * depth + k].iter().enumerate() {
            for (right, sums) in right[k * across..][..across]
                .iter()
                .zip(&mut sums[i * across..])
            {
                for (&y, sum) in right.iter().zip(&mut sums[row * right.len()..]) {
                    *sum = multiply_add(b, x, y, *sum);
                }
            }
        }
    }
    sums.into_iter().flatten().collect()
}

fn multiply_add(b: &mut Builder, x: Value, y: Value, sum: Value) -> Value {
    if b.ty(sum).is_float() {
        return b.eval(Expr::Fma(x, y, sum));
    }
    let product = b.mul(x, y);
    b.add(sum, product)
}

pub(super) fn item_number(b: &mut Builder) -> Value {
    b.row_major(Input::LocalIndex, Input::WorkgroupShape)
}

/// Where the first element of the item with this number is in the fragment.
pub(super) fn lane_position(b: &mut Builder, layout: &Layout, mut number: Value) -> [Value; 2] {
    let mut position = [b.int_like(number, 0); 2];
    for &(count, step) in &layout.lanes {
        let digit = b.binary_imm(BinaryOp::Rem, number, count);
        number = b.binary_imm(BinaryOp::Div, number, count);
        position = [0, 1].map(|axis| {
            let distance = b.binary_imm(BinaryOp::Mul, digit, step[axis]);
            b.add(position[axis], distance)
        });
    }
    position
}

pub(super) fn slot_offset(layout: &Layout, tile: [u64; 2], slot: u64) -> [u64; 2] {
    let within = layout.position(0, slot);
    [tile[0] + within[0], tile[1] + within[1]]
}

pub(super) fn moved(b: &mut Builder, position: [Value; 2], by: [u64; 2]) -> [Value; 2] {
    [0, 1].map(|axis| b.binary_imm(BinaryOp::Add, position[axis], by[axis]))
}

pub(super) fn is_before(b: &mut Builder, position: [Value; 2], limit: [Value; 2]) -> Value {
    let [row, col] = [0, 1].map(|axis| b.compare(CompareOp::Lt, position[axis], limit[axis]));
    b.and(row, col)
}

/// One number as another. The half types convert through `f32`.
pub(super) fn convert(b: &mut Builder, to: Type, mut x: Value) -> Value {
    if b.ty(x) != to && (b.ty(x).is_half() || to.is_half()) {
        x = b.cast(Type::F32, x);
    }
    b.cast(to, x)
}

/// Narrow numbers as a `u32`, with the first in its low bits.
pub fn join(b: &mut Builder, run: &[Value]) -> Value {
    let (ty, mut word) = (b.ty(run[0]), b.constant(0u32));
    for (place, &x) in (0..).zip(run) {
        let bits = b.bitcast(ty.unsigned(), x);
        let bits = b.cast(Type::U32, bits);
        let bits = b.binary_imm(BinaryOp::Shl, bits, place * ty.bits());
        word = b.binary(BinaryOp::Or, word, bits);
    }
    word
}

/// The inverse of [`join`].
pub fn split(b: &mut Builder, ty: Type, word: Value) -> Values {
    let part = |place| {
        let bits = b.binary_imm(BinaryOp::Shr, word, place * ty.bits());
        b.of_word(ty, bits)
    };
    (0..u32::BITS / ty.bits()).map(part).collect()
}
