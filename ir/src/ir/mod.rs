//! The intermediate representation. This page is its specification, and
//! [`crate::interpret`] is the same specification as a program.
//!
//! A [`Kernel`] says what **one work-item** does. It is typed SSA over scalars: the front end has
//! inlined every call and flattened every struct, tuple and array. Only the instructions' locations
//! remember the [`Calls`].
//!
//! ```text
//! kernel "saxpy" rank 1
//!   params u64 extent, u64 extent, f32 scalar
//!   m0 "y": global 0 write, elements of 4
//!   m1 "x": global 1 read, elements of 4
//!   msg0 of m1: "index out of bounds: the len is ", u64 signed, " but the index is ", u64 signed
//!   v0: u64 = global_index 0 @"src/main.rs":5
//!   v1: u64 = param 0
//!   v2: bool = lt v0, v1
//!   check v2, msg0, v1, v0
//!   v3: f32 = load m0[v0]
//!   ...
//! ```
//!
//! That is what displaying a kernel gives, and [`parse`] reads it back with nothing lost.
//!
//! # Values
//!
//! An instruction defines its results once. They are visible to the later instructions of its
//! [`Region`] and to the regions nested in those. An [`Expr`] is pure and total, so it may be moved,
//! merged or dropped at will; [`eval`] gives its meaning. `f16` and `bf16` are storage types: they
//! are only loaded, stored, selected, bit-cast and cast to and from `f32`.
//!
//! # Control flow
//!
//! Control flow is structured, as in WebAssembly. A region runs its instructions in order and then
//! takes its [`Exit`]:
//!
//! | Instruction | `yield` in its region | `break` to its label |
//! |---|---|---|
//! | [`Op::If`] | gives the results | (it has none) |
//! | [`Op::Block`] | gives the results | gives the results |
//! | [`Op::Loop`] | starts the next iteration, with these parameters | gives the results |
//!
//! `continue` is a break from a block around the loop's body, and `return` a break from a block
//! around the function.
//!
//! # Memory
//!
//! An access names a [`Memory`] and an index, **in units of the accessed type**. The index is a
//! `u64`, or a `u32` where it is known to be at most [`MAX_NARROW`].
//!
//! Accesses check nothing. Whoever builds a kernel guards each with [`Op::Check`]s that imply that it is in
//! bounds, and this is why running hand-built IR is `unsafe`. A check of the form `a < b` is an *index
//! check*: unless `a` is a constant, only accesses whose index is computed from `a` rely on it. Two accesses to the same bytes have
//! the same type. Memories do not overlap, unless both are read-only.
//!
//! # Inactive items
//!
//! An item outside the launch's range is *inactive*, and so is one that failed a check. It does
//! nothing, adds nothing to a collective and holds up no barrier. Once any item has failed a check,
//! the launch's outputs are unspecified, so any other item may be stopped too; an item of the same
//! workgroup *must* be stopped before it can loop for ever around a barrier or a collective.
//!
//! # Subgroups
//!
//! A workgroup's items are numbered in row-major order. Subgroup `s` holds the numbers from
//! `s * size` to `s * size + size - 1`, and an item's lane is its number modulo the size.
//!
//! # Tiles
//!
//! A matrix fragment is the scalars that each lane holds of it, so a kernel that has any is for one kind
//! of subgroup only. For a matrix unit, copies, loads and products of whole tiles stay single
//! [instructions](TileOp), until lowering for the GPU chooses how to make them.

mod arena;
mod builder;
pub mod eval;
mod expr;
mod fault;
mod fold;
mod hints;
mod inst;
mod message;
mod ssa;
mod text;
mod tile;
mod validate;

use serde::{Deserialize, Serialize};

pub use arena::{Arena, Handle, HandleMap, HandleSet};
pub use builder::{Builder, Suspended, ViewParam};
pub use expr::{BinaryOp, CompareOp, Expr, Input, MathFn, MathFn2, UnaryOp};
pub use hints::{Hints, Unroll};
pub use inst::{AtomicOp, Collective, Combine, Exit, Inst, Op, Region, Scope, Values};
pub use message::{Align, Format, Message, Piece, Style};
pub use text::{ParseError, parse};
pub use tile::{
    BoxCopy, Product, Route, Rows, SharedFactor, SharedProduct, StoredFactor, TensorMap, TileOp,
    Word,
};
pub use validate::{validate, validate_form};

pub use crate::calls::{Call, Calls, Chain};
pub use crate::loc::{CallId, Loc};
pub use crate::scalar::{Scalar, Type};
pub use crate::shape::MAX_RANK;

/// The greatest `u32` index. It leaves room to treat one as signed and to move small constants
/// out of it.
pub const MAX_NARROW: u64 = (1 << 31) - (1 << 24);
/// The deepest that regions may nest.
pub const MAX_DEPTH: usize = 200;
/// The most instructions that a kernel may have once its helpers are inlined.
pub const MAX_INSTRUCTIONS: usize = 200_000;
/// The most values that the message of an [`Op::Check`] may show.
pub const MAX_FAULT_VALUES: usize = 14;
/// The most values that the message of an [`Op::Print`] may show.
pub const MAX_PRINT_VALUES: usize = 64;
/// The most private memory that one work-item may have, in bytes.
pub const MAX_PRIVATE_BYTES: u64 = 64 << 10;

arena::handles! {
    /// An SSA value.
    Value "v",
    /// An instruction, by which analyses know it.
    InstId "i",
    /// The target of a break.
    Label "L",
    /// A mutable variable, which exists only until [`Builder::finish`].
    Var "x",
    /// A [`Memory`] of the kernel.
    MemoryId "m",
    /// A [`Message`] of the kernel.
    MessageId "msg",
}

/// What one work-item does.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Kernel {
    /// What the kernel takes and names.
    pub header: Header,
    /// The type of each value.
    pub values: Arena<Value, Type>,
    /// What is known of each block and loop.
    pub labels: Arena<Label, Hints>,
    /// Hands out the instructions' ids.
    pub ids: Arena<InstId, ()>,
    /// The code. It yields nothing.
    pub body: Region,
}

/// All of a kernel but its code. Passes hand it on, so its handles stay valid from pass to pass.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Header {
    /// The user's name for the kernel.
    pub name: String,
    /// The arguments of a generic kernel, as in `<f32, 3>`. Any other kernel has none.
    pub generics: String,
    /// Whether it belongs to gridlane's library of algorithms.
    pub is_library: bool,
    /// How many dimensions the launch has.
    pub rank: usize,
    /// The workgroup that the kernel demands, if any.
    pub workgroup: Option<Vec<usize>>,
    /// Whether a range is rounded up to whole workgroups.
    pub whole_groups: bool,
    /// Whether a multiplication and an addition must round separately.
    pub strict_float: bool,
    /// Whether an item's float sums and products may be reordered.
    pub reassociate: bool,
    /// How many values reverse mode can record for an item, of each that a loop produces, if stated.
    pub tape: Option<u32>,
    /// The words that a launch passes, which [`Input::Param`] reads.
    pub params: Vec<Param>,
    /// The user's names for the floats that are passed by value, each with its run of parameters.
    pub value_names: Vec<(String, std::ops::Range<usize>)>,
    /// The memories. The global ones come in the order of the launch's buffers.
    pub memories: Arena<MemoryId, Memory>,
    /// The texts of checks and prints.
    pub messages: Arena<MessageId, Message>,
    /// The inlined calls, which locations refer to.
    pub calls: Calls,
}

impl Header {
    /// Whether a line is the library's, and not the user's.
    pub fn is_in_library(&self, loc: Loc) -> bool {
        let call = self.calls.around(loc);
        call.map_or(self.is_library, |call| call.is_library)
    }

    /// The shared memory of one workgroup, with each array padded to 16 bytes.
    pub fn shared_bytes(&self) -> u128 {
        let shared = self
            .memories
            .iter()
            .filter(|(_, memory)| memory.space == Space::Shared);
        shared
            .map(|(_, memory)| u128::from(memory.bytes()).next_multiple_of(16))
            .sum()
    }

    /// Which parameters give the shape of each of the user's buffers, in order. A view's extents are
    /// followed by as many strides, and any other extent is a slice's.
    pub fn buffer_shapes(&self) -> impl Iterator<Item = BufferShape> {
        let run = |from: usize, role| {
            self.params[from..]
                .iter()
                .take_while(|it| it.role == role)
                .count()
        };
        let mut next = 0;
        std::iter::from_fn(move || {
            let first = next
                + self.params[next..]
                    .iter()
                    .position(|it| it.role == Role::Extent)?;
            let extents = run(first, Role::Extent);
            let view_rank = (run(first + extents, Role::Stride) == extents).then_some(extents);
            next = first + view_rank.map_or(1, |rank| 2 * rank);
            Some(BufferShape { first, view_rank })
        })
    }

    /// The global memories, in the order of the launch's buffers.
    pub fn buffers(&self) -> impl Iterator<Item = (MemoryId, &Memory)> {
        let number = |memory: &Memory| match memory.space {
            Space::Global { buffer, .. } => Some(buffer),
            _ => None,
        };
        let mut buffers = Vec::from_iter(self.memories.iter().filter(|it| it.1.is_global()));
        // A table is declared where it is used, but its buffer follows those of a derivative's shadows.
        buffers.sort_by_key(|(_, memory)| number(memory));
        buffers.into_iter()
    }
}

/// The parameters that give a buffer's shape.
#[derive(Clone, Copy, Debug)]
pub struct BufferShape {
    /// The first of them.
    pub first: usize,
    /// For a view, its rank. A slice has only its length.
    pub view_rank: Option<usize>,
}

/// One 64-bit word of a launch's arguments: a scalar's bits, zero-extended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Param {
    /// The scalar's type.
    pub ty: Type,
    /// What the word stands for.
    pub role: Role,
}

/// What a [`Param`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// A scalar argument, or one field of a struct argument.
    Scalar,
    /// A `#[constant]` argument: the kernel is compiled for each value.
    Constant,
    /// The length of a slice, or of one axis of a view.
    Extent,
    /// The distance between neighbours along one axis of a view, in elements.
    Stride,
}

/// Something that loads and stores address.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Memory {
    /// The user's name for it, for messages.
    pub name: String,
    /// Where it lives.
    pub space: Space,
    /// The size of one of the user's elements.
    pub element_bytes: u64,
    /// How many elements it has. Global memory leaves this 0, and shared memory has it from the
    /// time that the kernel is specialised.
    pub len: u64,
    /// The extents of a shared view, if the source fixes them, for messages.
    pub shape: Vec<u64>,
    /// Whether it is a local or a shared memory's shadow, in which what nothing has written is meant to be zero.
    pub is_shadow: bool,
}

impl Memory {
    /// How a sentence names it. Only a buffer has a name of the user's; the others have descriptions.
    pub fn description(&self) -> String {
        match self.space {
            Space::Global { .. } => format!("`{}`", self.name),
            Space::Shared | Space::Private => self.name.clone(),
        }
    }

    /// The size of a shared or private memory.
    pub fn bytes(&self) -> u64 {
        self.len.saturating_mul(self.element_bytes)
    }

    /// Whether it is one of the launch's buffers.
    pub fn is_global(&self) -> bool {
        matches!(self.space, Space::Global { .. })
    }

    /// Whether nothing changes this memory while the kernel runs.
    pub fn is_read_only(&self) -> bool {
        matches!(
            self.space,
            Space::Global {
                writable: false,
                ..
            }
        )
    }
}

/// Where a [`Memory`] lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Space {
    /// One of the launch's buffers.
    Global {
        /// Its position among them.
        buffer: usize,
        /// Whether the kernel may store to it, or update it atomically.
        writable: bool,
    },
    /// One copy for each workgroup, set up by [`Op::Allocate`].
    Shared,
    /// One copy for each item. What it holds before the first store is unspecified.
    Private,
}

impl Kernel {
    /// The type of a value.
    pub fn ty(&self, value: Value) -> Type {
        self.values[value]
    }

    /// The expression behind each value that has one.
    pub fn definitions(&self) -> HandleMap<Value, Expr> {
        let mut definitions = HandleMap::new();
        self.body.walk(&mut |inst| {
            if let Op::Eval(expr) = inst.op {
                definitions.insert(inst.result(), expr);
            }
        });
        definitions
    }

    /// An instruction for a pass that edits the kernel in place.
    pub fn new_inst(&mut self, op: Op, results: Values, loc: Loc) -> Inst {
        let id = self.ids.push(());
        Inst {
            id,
            op,
            results,
            loc,
        }
    }

    /// Whether it has an [`Op::Tile`].
    pub fn has_tiles(&self) -> bool {
        self.body.any(&|inst| matches!(inst.op, Op::Tile { .. }))
    }

    /// Whether it has a [`TileOp::MultiplyShared`].
    pub fn multiplies_by_warpgroups(&self) -> bool {
        let is_one = |inst: &Inst| matches!(inst.op.tile(), Some(TileOp::MultiplyShared(_)));
        self.body.any(&is_one)
    }

    /// The tensor maps that its copies use, in the order in which a launch passes them after its words.
    pub fn tensor_maps(&self) -> Vec<TensorMap> {
        let mut maps = Vec::new();
        self.body.walk(&mut |inst| {
            if let Some(TileOp::CopyBox(copy)) = inst.op.tile()
                && !maps.contains(&copy.map)
            {
                maps.push(copy.map);
            }
        });
        maps
    }

    /// Whether a result could depend on how the range is cut into workgroups.
    pub fn observes_group(&self) -> bool {
        let observes = |inst: &Inst| match inst.op {
            Op::Eval(Expr::Input(input)) => input.observes_group(),
            _ => inst.op.synchronizes(),
        };
        self.header.whole_groups || self.body.any(&observes)
    }
}
