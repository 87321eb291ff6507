//! The operations behind matrix fragments and tile copies.

use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

use super::{MemoryId, Scope, Type};
use crate::target::MatrixUnit;
use crate::target::layout::{Instruction, Operand, Order};

/// What an [`Op::Tile`](super::Op::Tile) does. Only a device with a [`MatrixUnit`] is handed any but
/// `AssertUniform`.
///
/// The front end writes the first four, which treat whole tiles and fragments. Lowering for a GPU chooses
/// the instructions, which are the rest. An index of shared memory is a `u32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TileOp {
    /// Does nothing, but a kernel is refused unless all the items of the scope reach it with the
    /// same operands. Specialising removes it.
    AssertUniform(Scope),
    /// Each item does its share of a [copy](crate::tile::copy::Copy), at any time up to the next barrier.
    Copy(Route),
    /// A full subgroup loads one of Ampere's factors of halves from shared memory. The operands are the
    /// index of its first element, and the distance between the memory's rows.
    Load(StoredFactor),
    /// A full subgroup multiplies. The operands are each lane's registers of the left factor, the right
    /// one and the sums; the results are the new sums. A GPU has it only for single tiles.
    Multiply(Product),

    /// A full subgroup loads four blocks of 8 by 8 halves. Lane `8 * block + row` has the index of that
    /// row. Of each block, lane `l` gets pair `l % 4` of row `l / 4`, or of that column.
    LoadRows(Rows),

    /// Starts to copy this many neighbouring elements. The operands are the index to copy to, the index
    /// to copy from, and how many elements to read; the rest become zeros.
    CopyRun(Route, u64),
    /// Makes a batch of the runs that the thread has started since the last one.
    CommitRuns,
    /// Waits until only this many of the thread's batches, the latest, are unfinished.
    AwaitRuns(u8),

    /// Sets up the *transaction barrier* at an index of this memory. Each of its phases ends when one
    /// `ExpectBytes` has run and those bytes have arrived.
    InitBarrier(MemoryId),
    /// Announces the bytes of the current phase of the barrier at an index.
    ExpectBytes(MemoryId, u32),
    /// Has the copy engine start on a box. The operands are the index to copy to, that of the barrier
    /// that counts its bytes, and three `u32`s: the box's column and row in its matrix, and how many
    /// vectors from the buffer's start that matrix is.
    CopyBox(BoxCopy),
    /// Waits until the barrier at an index has ended a phase, whose number modulo 2 is the second operand.
    AwaitBytes(MemoryId),

    /// Lets the copy engine and `MultiplyShared` see what the thread has written to shared memory.
    FenceShared,
    /// Hands its operands to the `MultiplyShared`s that follow, which may read no other registers but
    /// zeros. It gives them back as its results.
    BeginProducts,
    /// Four full subgroups start to multiply 64 rows, 16 deep. The operands are the index of the right
    /// factor; that of the left, or each lane's registers of it; and the sums. Until the product is
    /// awaited, only another such may use the results.
    MultiplyShared(SharedProduct),
    /// Makes a batch of the products since the last one.
    CommitProducts,
    /// Waits until only this many of those batches are unfinished.
    /// It gives back its operands, which are sums that are then ready.
    AwaitProducts(u8),
}

/// The two ends of a copy, from read-only memory to shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Route {
    pub to: MemoryId,
    pub from: MemoryId,
    pub element: Type,
}

/// A factor in shared memory, which may hold its transpose.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct StoredFactor {
    pub memory: MemoryId,
    pub element: Type,
    pub operand: Operand,
    /// How many tiles it has, down and across.
    pub tiles: [usize; 2],
    pub is_transposed: bool,
}

/// A product of fragments, whose tiles are each in row-major order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Product {
    pub unit: MatrixUnit,
    pub element: Type,
    /// How many tiles the sums have down and across, and the shared axis.
    pub tiles: [usize; 3],
}

/// What [`TileOp::LoadRows`] reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Rows {
    pub memory: MemoryId,
    pub element: Type,
    pub is_transposed: bool,
    /// The distance between the memory's rows, or 0 if that is not fixed. It only guides the compiler.
    pub pitch: u32,
}

/// A box has zeros where its matrix ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct BoxCopy {
    pub to: MemoryId,
    pub barriers: MemoryId,
    pub map: TensorMap,
}

/// What the host must tell the copy engine of some matrices, before a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TensorMap {
    /// The buffer that has them.
    pub memory: MemoryId,
    /// The type of their elements.
    pub element: Type,
    /// The rows and columns of a box.
    pub box_shape: [u32; 2],
    /// How shared memory holds a box. The engine writes rows with no gap between them, or one slab of halves.
    pub order: Order,
    /// The rows and columns of each matrix, and the distance between its rows.
    pub dimensions: [Word; 3],
}

impl TensorMap {
    /// What the place of a box in shared memory is aligned to.
    pub const BOX_ALIGNMENT: u64 = 128;

    /// The size of a box.
    pub fn box_bytes(self) -> u32 {
        self.box_shape[0] * self.box_shape[1] * self.element.bytes() as u32
    }

    /// Whether the engine permutes the vectors of each row.
    pub fn is_swizzled(self) -> bool {
        matches!(self.order, Order::Swizzled(_))
    }
}

/// A number that the host knows at each launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Word {
    /// The launch's word at this position.
    Param(u32),
    /// This number.
    Const(u32),
}

impl Word {
    /// Its value in a launch with these words.
    pub fn among(self, words: &[u64]) -> u64 {
        match self {
            Self::Param(index) => words[index as usize],
            Self::Const(number) => number.into(),
        }
    }
}

/// What [`TileOp::MultiplyShared`] reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct SharedProduct {
    pub element: Type,
    pub right: SharedFactor,
    /// There is none if the left factor is in registers.
    pub left: Option<SharedFactor>,
}

/// How a factor of a [`SharedProduct`] lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct SharedFactor {
    pub memory: MemoryId,
    pub order: Order,
    /// Whether each of the memory's rows is one position along the shared axis.
    pub is_depth_first: bool,
}

impl SharedProduct {
    /// How many operands come before the sums.
    pub fn factor_operands(self) -> usize {
        if self.left.is_some() { 2 } else { 5 }
    }
}

impl TileOp {
    /// The items that must all reach it.
    pub fn sync_scope(self) -> Option<Scope> {
        match self {
            Self::AssertUniform(scope) => Some(scope),
            Self::Load(_)
            | Self::Multiply(_)
            | Self::LoadRows(_)
            | Self::BeginProducts
            | Self::MultiplyShared(_)
            | Self::CommitProducts
            | Self::AwaitProducts(_) => Some(Scope::Subgroup),
            Self::Copy(_)
            | Self::CopyRun(..)
            | Self::CommitRuns
            | Self::AwaitRuns(_)
            | Self::InitBarrier(_)
            | Self::ExpectBytes(..)
            | Self::CopyBox(_)
            | Self::AwaitBytes(_)
            | Self::FenceShared => None,
        }
    }

    /// The shared memories that it reads or writes. Its first operands are indexes of these, in turn.
    pub fn shared(self) -> SmallVec<[MemoryId; 2]> {
        match self {
            Self::Copy(Route { to: memory, .. })
            | Self::CopyRun(Route { to: memory, .. }, _)
            | Self::Load(StoredFactor { memory, .. })
            | Self::LoadRows(Rows { memory, .. })
            | Self::InitBarrier(memory)
            | Self::ExpectBytes(memory, _)
            | Self::AwaitBytes(memory) => smallvec![memory],
            Self::CopyBox(copy) => smallvec![copy.to, copy.barriers],
            Self::MultiplyShared(SharedProduct { right, left, .. }) => {
                let factors = std::iter::once(right).chain(left);
                factors.map(|factor| factor.memory).collect()
            }
            Self::AssertUniform(_)
            | Self::Multiply(_)
            | Self::CommitRuns
            | Self::AwaitRuns(_)
            | Self::FenceShared
            | Self::BeginProducts
            | Self::CommitProducts
            | Self::AwaitProducts(_) => SmallVec::new(),
        }
    }

    /// Whether it must stay even if nothing needs its results.
    pub fn has_effect(self) -> bool {
        !matches!(self, Self::Load(_) | Self::Multiply(_) | Self::LoadRows(_))
    }

    /// Whether it takes operands and gives results of these types.
    pub(super) fn accepts(self, operands: &[Type], results: &[Type]) -> bool {
        use Type::{Bool, F32, U32, U64};
        let only_takes = |types: &[Type]| operands == types && results.is_empty();
        match self {
            Self::AssertUniform(_) => results.is_empty(),
            Self::Copy(_) => only_takes(&[&[U32; 4][..], &[U64; 7], &[Bool; 2]].concat()),
            Self::Load(StoredFactor {
                element,
                tiles: [down, across],
                ..
            }) => {
                let count = down.saturating_mul(across).saturating_mul(4);
                let are_words = results.len() == count && results.iter().all(|&ty| ty == U32);
                element.is_half() && operands == [U32; 2] && are_words
            }
            Self::Multiply(product) => product.accepts(operands, results),
            Self::LoadRows(rows) => {
                rows.element.is_half() && operands == [U32] && results == [U32; 4]
            }
            Self::CopyRun(..) => only_takes(&[U32; 3]) || only_takes(&[U32, U64, U32]),
            Self::CommitRuns | Self::AwaitRuns(_) | Self::FenceShared | Self::CommitProducts => {
                only_takes(&[])
            }
            Self::InitBarrier(_) | Self::ExpectBytes(..) => only_takes(&[U32]),
            Self::CopyBox(_) => only_takes(&[U32; 5]),
            Self::AwaitBytes(_) => only_takes(&[U32; 2]),
            Self::MultiplyShared(product) => {
                let factors = vec![U32; product.factor_operands()];
                product.element.is_half()
                    && results.iter().all(|&ty| ty == F32)
                    && results.len().is_multiple_of(8)
                    && operands == [&factors, results].concat()
            }
            Self::BeginProducts | Self::AwaitProducts(_) => operands == results,
        }
    }
}

impl Product {
    fn accepts(self, operands: &[Type], results: &[Type]) -> bool {
        use Operand::*;
        let [down, across, depth] = self.tiles;
        let is_sane = self.tiles.iter().all(|count| (1..=256).contains(count));
        let native = Instruction::native(self.unit, self.element).filter(|_| is_sane);
        native.is_some_and(|it| {
            let counts = [
                (Left, down * depth),
                (Right, depth * across),
                (Accumulator, down * across),
            ];
            let registers = counts.map(|(operand, tiles)| it.registers(operand).repeat(tiles));
            operands == registers.concat() && results == registers[2]
        })
    }
}
