//! Which lane holds which element of a matrix instruction's operands, and how shared memory holds them.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{MatrixUnit, Subgroups};
use crate::scalar::Type;

/// The part that a matrix plays in `left * right + accumulator`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Operand {
    Left,
    Right,
    Accumulator,
}

/// One digit of a number: how many values it has, and the rows and columns that each moves on by.
pub type Digit = (u64, [u64; 2]);

/// An element's position is the sum of what the digits of its lane and of its slot stand for. The
/// lowest digit comes first.
#[derive(Clone)]
pub struct Layout {
    pub lanes: SmallVec<[Digit; 3]>,
    slots: SmallVec<[Digit; 3]>,
}

impl Layout {
    pub(crate) fn new(lanes: &[Digit], slots: &[Digit]) -> Self {
        Self {
            lanes: lanes.into(),
            slots: slots.into(),
        }
    }

    fn transposed(mut self) -> Self {
        for (_, step) in self.lanes.iter_mut().chain(&mut self.slots) {
            step.reverse();
        }
        self
    }

    pub fn lane_count(&self) -> u64 {
        self.lanes.iter().map(|(count, _)| count).product()
    }

    /// How many elements each lane holds.
    pub fn slot_count(&self) -> u64 {
        self.slots.iter().map(|(count, _)| count).product()
    }

    pub fn position(&self, lane: u64, slot: u64) -> [u64; 2] {
        let mut position = [0, 0];
        for (digits, mut number) in [(&self.lanes, lane), (&self.slots, slot)] {
            for (count, step) in digits {
                position = [0, 1].map(|axis| position[axis] + number % count * step[axis]);
                number /= count;
            }
        }
        position
    }

    /// The lane and the slot that have a position, in whichever tile that is. A digit that stands
    /// for nothing is taken from the lane `reader`.
    pub fn holder(&self, [row, col]: [u64; 2], reader: u64) -> [u64; 2] {
        [&self.lanes, &self.slots].map(|digits| {
            let (mut number, mut weight) = (0, 1);
            for &(count, step) in digits {
                let digit = match step {
                    [0, 0] => reader / weight,
                    [0, step] => col / step,
                    [step, _] => row / step,
                };
                number += digit % count * weight;
                weight *= count;
            }
            number
        })
    }

    /// The rows and columns that it covers.
    pub fn shape(&self) -> [u64; 2] {
        let last = self.position(self.lane_count() - 1, self.slot_count() - 1);
        last.map(|position| position + 1)
    }
}

/// How shared memory holds a matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Order {
    /// In rows that are this many elements apart.
    Rows(u32),
    /// Halves, cut into *slabs* of 64 columns, which are this many elements apart. Each row of a slab then fills
    /// the banks once, and its vectors are permuted by the row's number, so that a column's are in
    /// different banks. Hopper's largest product demands this.
    Swizzled(u32),
}

impl Order {
    /// The columns of a slab.
    pub const SLAB_WIDTH: u32 = 64;
    /// The permutation repeats after this many rows.
    pub const PERIOD: u32 = 8;

    /// The index of an element of a matrix. `start` is that of its first, were it not permuted.
    pub fn index(self, start: u32, [row, col]: [u32; 2]) -> u32 {
        let width = Self::SLAB_WIDTH;
        match self {
            Self::Rows(pitch) => start + row * pitch + col,
            Self::Swizzled(slab) => {
                let index = start + col / width * slab + row * width + col % width;
                index ^ (index / width % Self::PERIOD * (width / Self::PERIOD))
            }
        }
    }
}

/// The smallest product that a subgroup computes. Larger ones are tiled with it.
pub struct Instruction {
    /// Without one, each lane holds all the factors of its own sums.
    pub unit: Option<MatrixUnit>,
    /// The type of the factors.
    pub element: Type,
    layouts: [Layout; 3],
}

impl Instruction {
    /// The best that the subgroups have for factors of this type.
    pub fn new(subgroups: Subgroups, element: Type) -> Self {
        let native = subgroups.unit.and_then(|unit| Self::native(unit, element));
        native.unwrap_or_else(|| Self::by_lane(subgroups.size, element))
    }

    /// The unit's own, if it has one for this type.
    pub fn native(unit: MatrixUnit, element: Type) -> Option<Self> {
        use MatrixUnit::*;
        use Type::{BF16, F16, F32, F64, I8};
        const ROW: [u64; 2] = [1, 0];
        const COLUMN: [u64; 2] = [0, 1];
        let new = Layout::new;
        // On AMD the right factor is laid out as the left one's transpose. So the printer can swap
        // them, and get the transpose of the sums that the manuals show. Each lane then has a part of
        // one row, as it has of a left factor.
        let mirrored =
            |left: Layout, sums: Layout| [left.clone(), left.transposed(), sums.transposed()];
        let ampere_sums = || {
            let slots = [(2, COLUMN), (2, [8, 0]), (2, [0, 8])];
            new(&[(4, [0, 2]), (8, ROW)], &slots)
        };
        let cdna_sums = || new(&[(16, COLUMN), (4, [4, 0])], &[(4, ROW)]);
        let cdna_singles = || new(&[(16, ROW), (4, COLUMN)], &[]);
        let layouts = match (unit, element) {
            // Two `m16n8k16`, side by side.
            (Ampere, F16 | BF16) => [
                ampere_sums(),
                new(
                    &[(4, [2, 0]), (8, COLUMN)],
                    &[(2, ROW), (2, [8, 0]), (2, [0, 8])],
                ),
                ampere_sums(),
            ],
            // Two `m16n8k32`, side by side.
            (Ampere, I8) => [
                new(
                    &[(4, [0, 4]), (8, ROW)],
                    &[(4, COLUMN), (2, [8, 0]), (2, [0, 16])],
                ),
                new(
                    &[(4, [4, 0]), (8, COLUMN)],
                    &[(4, ROW), (2, [16, 0]), (2, [0, 8])],
                ),
                ampere_sums(),
            ],
            (Ampere, F64) => [
                new(&[(4, COLUMN), (8, ROW)], &[(2, [8, 0])]),
                new(&[(4, ROW), (8, COLUMN)], &[]),
                new(&[(4, [0, 2]), (8, ROW)], &[(2, COLUMN), (2, [8, 0])]),
            ],
            (Cdna1 | Cdna2, F16) | (Cdna2, BF16) => {
                mirrored(new(&[(16, ROW), (4, [0, 4])], &[(4, COLUMN)]), cdna_sums())
            }
            (Cdna1 | Cdna2, I8) => {
                mirrored(new(&[(16, ROW), (4, [0, 8])], &[(8, COLUMN)]), cdna_sums())
            }
            (Cdna1 | Cdna2, F32) => mirrored(cdna_singles(), cdna_sums()),
            (Cdna2, F64) => mirrored(
                cdna_singles(),
                new(&[(16, COLUMN), (4, ROW)], &[(4, [4, 0])]),
            ),
            (Rdna3, F16 | BF16 | I8) => mirrored(
                new(&[(16, ROW), (2, [0, 0])], &[(16, COLUMN)]),
                new(&[(16, COLUMN), (2, ROW)], &[(8, [2, 0])]),
            ),
            (Rdna4, F16 | BF16 | I8) => mirrored(
                new(&[(16, ROW), (2, [0, 8])], &[(8, COLUMN)]),
                new(&[(16, COLUMN), (2, [8, 0])], &[(8, ROW)]),
            ),
            _ => return None,
        };
        Some(Self {
            unit: Some(unit),
            element,
            layouts,
        })
    }

    /// An outer product. A GPU's lane has a square of the sums, whose sides are vector accesses. A
    /// narrower subgroup is a CPU's vector, and has a row.
    fn by_lane(lanes: u64, element: Type) -> Self {
        let (across, side) = match (lanes, element) {
            (..32, _) => (lanes, 1),
            (_, Type::F64) => (8, 2),
            _ => (8, 4),
        };
        let down = lanes / across;
        let (row, column) = ((side, [1, 0]), (side, [0, 1]));
        let (rows, columns) = ((down, [side, 0]), (across, [0, side]));
        Self {
            unit: None,
            element,
            layouts: [
                Layout::new(&[(across, [0, 0]), rows], &[row]),
                Layout::new(&[columns, (down, [0, 0])], &[column]),
                Layout::new(&[columns, rows], &[column, row]),
            ],
        }
    }

    pub fn layout(&self, operand: Operand) -> &Layout {
        &self.layouts[operand as usize]
    }

    /// How many of this operand's elements share a register. Several are the parts of a `u32`.
    pub fn packing(&self, operand: Operand) -> usize {
        match (self.unit, operand) {
            (None, _) | (_, Operand::Accumulator) => 1,
            _ => (u32::BITS / self.element.bits()).max(1) as usize,
        }
    }

    /// The type in which products are added.
    pub fn sum(&self) -> Type {
        match self.element {
            Type::F16 | Type::BF16 => Type::F32,
            Type::I8 => Type::I32,
            wide => wide,
        }
    }

    /// The types of the scalars that a lane holds of one operand.
    pub fn registers(&self, operand: Operand) -> Vec<Type> {
        let slots = self.layout(operand).slot_count() as usize;
        match self.packing(operand) {
            1 => vec![self.sum(); slots],
            packing => vec![Type::U32; slots / packing],
        }
    }
}
