//! Instructions and regions.

use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

use super::{Expr, InstId, Label, Loc, MemoryId, MessageId, TileOp, Value, Var};

/// A short list of values.
pub type Values = SmallVec<[Value; 4]>;

/// Instructions that run in order, and where control goes after them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Region {
    /// The instructions.
    pub insts: Vec<Inst>,
    /// What follows the last one. Kept in line, it would make every instruction half as large again.
    pub exit: Box<Exit>,
}

/// How a [`Region`] ends.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Exit {
    /// The enclosing block or loop to break from. With none, the region yields to its own
    /// instruction.
    pub target: Option<Label>,
    /// The values handed over.
    pub values: Values,
    /// The user's `break`, `continue` or `return`. A yield has none.
    pub loc: Loc,
}

/// An operation and the values that it defines.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Inst {
    /// No other instruction of the kernel has it. A pass that copies the kernel gives out new ones.
    pub id: InstId,
    /// What it does.
    pub op: Op,
    /// What it defines.
    pub results: Values,
    /// The line that it came from.
    pub loc: Loc,
}

/// Ids only tell a kernel's instructions apart, and are no part of what they say.
impl PartialEq for Inst {
    fn eq(&self, other: &Self) -> bool {
        (&self.op, &self.results, self.loc) == (&other.op, &other.results, other.loc)
    }
}

/// What an [`Inst`] does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Op {
    /// Computes its one result.
    Eval(Expr),
    /// Reads one value. A load with several results, which only code lowered for a GPU has, reads
    /// neighbours that are aligned to their total size.
    Load { memory: MemoryId, index: Value },
    /// Writes one value, or several as [`Op::Load`] reads them.
    Store {
        memory: MemoryId,
        index: Value,
        values: Values,
    },
    /// A relaxed atomic access to a 32- or 64-bit number in global or shared memory. Its result is
    /// the old value; a store has none. A `u16` has only [`AtomicOp::Load`] and [`AtomicOp::CompareSwap`].
    ///
    /// In code that is lowered for a GPU, an addition may be of two or four `f32`s, which lie as those of
    /// a [`Op::Load`] do. Nothing reads its results.
    Atomic {
        op: AtomicOp,
        memory: MemoryId,
        index: Value,
        operands: Values,
    },
    /// Fills shared memory of `len` elements with zeros, between two barriers. `len` must become a
    /// constant when the kernel is specialised.
    Allocate { memory: MemoryId, len: Value },
    /// Waits until every item of the workgroup has reached it. Each then sees the others' earlier
    /// writes.
    Barrier,
    /// The same for the items of a subgroup. Only a device that says it has one is handed it.
    SubgroupBarrier,
    /// Exchanges values among the items of the scope, which must all reach it. It orders no memory access.
    Collective {
        scope: Scope,
        op: Collective,
        operands: Values,
    },
    /// A step of the code of a matrix fragment or of a tile's copy.
    Tile { op: TileOp, operands: Values },
    /// Unless `ok`, reports a fault with this message and makes the item inactive.
    Check {
        ok: Value,
        message: MessageId,
        values: Values,
    },
    /// What a check becomes in code lowered for a GPU. Unless `ok`, reports a fault of the item at
    /// a row-major position, and then, if it `stops`, the thread leaves the block that
    /// [catches faults](super::Hints::catches_faults), or ends if it is in none.
    Fault {
        ok: Value,
        stops: bool,
        message: MessageId,
        item_and_values: Values,
    },
    /// Prints the message, which ends in a newline if it wants one.
    Print { message: MessageId, values: Values },
    /// Does nothing. It marks an integer `Add`, `Sub`, `Mul`, `Neg`, `Abs`, `Shl` or `Shr` whose
    /// overflow would panic in a debug build of Rust, so that the checker can warn of it.
    NoOverflow(Value),
    /// Gives its first operand, a float. The others are pairs of a float and the result's partial
    /// derivative with respect to it, which [differentiation](crate::autodiff) takes in place of the
    /// first's own. No kernel has it once that is done.
    Linearised(Values),
    /// Runs one of two regions.
    If {
        cond: Value,
        then: Region,
        otherwise: Region,
    },
    /// Runs a region that can be left early.
    Block { label: Label, body: Region },
    /// Runs a region until it breaks. `params` hold `init`, and then what the region last yielded.
    Loop {
        label: Label,
        params: Values,
        init: Values,
        body: Region,
    },
    /// Reads a variable.
    Get(Var),
    /// Writes a variable. The first write declares it, for the rest of its region.
    Set(Var, Value),
}

/// An atomic access. It takes one operand unless it says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum AtomicOp {
    /// Takes no operand.
    Load,
    /// Has no result.
    Store,
    /// Stores, and gives the old value.
    Swap,
    /// Stores the second operand if the old value has the bits of the first.
    CompareSwap,
    /// Stores the old value combined with the operand by `Add`, `Sub`, `Min`, `Max`, `And`, `Or`
    /// or `Xor`.
    Update(super::BinaryOp),
}

/// The items that take part in a [`Collective`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Scope {
    /// Those of one subgroup.
    Subgroup,
    /// Those of one workgroup.
    Workgroup,
}

/// An exchange among the present items of a [`Scope`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Collective {
    /// Combines the operand over all items.
    Reduce(Combine),
    /// Adds the operand over the items up to this one.
    InclusiveSum,
    /// Adds the operand over the items before this one.
    ExclusiveSum,
    /// The first operand of the item whose number in the scope is the second, a `u64`. If that
    /// item is inactive, a subgroup gives the caller's own value and a workgroup gives zero.
    Shuffle,
    /// A `u64` with a bit for each lane whose operand is true. Subgroups only.
    Ballot,
    /// The first operand, a `u32`, of the lane whose number differs from this one's in the bits of the
    /// second, a `u64`. Both are in one aligned cluster of this many lanes, and only those must reach
    /// it together. Subgroups of code that is lowered for a GPU only.
    ShuffleWithin(u8),
}

/// How a reduction combines its values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Combine {
    /// Integers and floats.
    Sum,
    /// Integers and floats.
    Min,
    /// Integers and floats.
    Max,
    /// `bool`s.
    Any,
    /// `bool`s.
    All,
}

impl Combine {
    /// The operation that combines two values.
    pub fn binary(self) -> super::BinaryOp {
        match self {
            Self::Sum => super::BinaryOp::Add,
            Self::Min => super::BinaryOp::Min,
            Self::Max => super::BinaryOp::Max,
            Self::Any => super::BinaryOp::Or,
            Self::All => super::BinaryOp::And,
        }
    }

    /// The value that changes no other when combined with it.
    pub fn identity(self, ty: super::Type) -> super::Scalar {
        let identity = self.binary().identity(ty);
        identity.expect("each of these operations has one")
    }
}

/// Lists the operands of an operation, borrowed as `$iter` borrows them.
macro_rules! list_operands {
    ($op:expr, $iter:ident, $of_expr:expr) => {{
        let (first, rest) = match $op {
            Op::Eval(expr) => return $of_expr(expr),
            Op::Barrier | Op::SubgroupBarrier | Op::Block { .. } | Op::Get(_) => (None, None),
            Op::Load { index: first, .. }
            | Op::Allocate { len: first, .. }
            | Op::If { cond: first, .. }
            | Op::NoOverflow(first)
            | Op::Set(_, first) => (Some(first), None),
            Op::Collective { operands: rest, .. }
            | Op::Tile { operands: rest, .. }
            | Op::Print { values: rest, .. }
            | Op::Linearised(rest)
            | Op::Loop { init: rest, .. } => (None, Some(rest)),
            Op::Store {
                index: first,
                values: rest,
                ..
            }
            | Op::Atomic {
                index: first,
                operands: rest,
                ..
            }
            | Op::Fault {
                ok: first,
                item_and_values: rest,
                ..
            }
            | Op::Check {
                ok: first,
                values: rest,
                ..
            } => (Some(first), Some(rest)),
        };
        first
            .into_iter()
            .chain(rest.into_iter().flat_map(|rest| rest.$iter()))
    }};
}

impl Op {
    /// The values that it reads, not counting those that its regions read.
    #[inline]
    pub fn operands(&self) -> Values {
        list_operands!(self, iter, |expr: &Expr| expr.operands())
            .copied()
            .collect()
    }

    /// The values that it reads, as [`Self::operands`] lists them. An access's index is the first.
    pub fn operands_mut(&mut self) -> SmallVec<[&mut Value; 3]> {
        list_operands!(self, iter_mut, Expr::operands_mut).collect()
    }

    /// Its regions.
    #[inline]
    pub fn regions(&self) -> SmallVec<[&Region; 2]> {
        match self {
            Self::If {
                then, otherwise, ..
            } => SmallVec::from_buf([then, otherwise]),
            Self::Block { body, .. } | Self::Loop { body, .. } => {
                SmallVec::from_buf_and_len([body; 2], 1)
            }
            _ => SmallVec::new(),
        }
    }

    /// Its regions.
    pub fn regions_mut(&mut self) -> SmallVec<[&mut Region; 2]> {
        match self {
            Self::If {
                then, otherwise, ..
            } => smallvec![then, otherwise],
            Self::Block { body, .. } | Self::Loop { body, .. } => smallvec![body],
            _ => smallvec![],
        }
    }

    /// The label of a block or a loop.
    pub fn label(&self) -> Option<Label> {
        match self {
            Self::Block { label, .. } | Self::Loop { label, .. } => Some(*label),
            _ => None,
        }
    }

    /// The memory that it accesses, and the index.
    pub fn access(&self) -> Option<(MemoryId, Value)> {
        match *self {
            Self::Load { memory, index }
            | Self::Store { memory, index, .. }
            | Self::Atomic { memory, index, .. } => Some((memory, index)),
            _ => None,
        }
    }

    /// What it does, if it is an [`Op::Tile`].
    pub fn tile(&self) -> Option<TileOp> {
        match *self {
            Self::Tile { op, .. } => Some(op),
            _ => None,
        }
    }

    /// Whether it reads or writes a memory, which is shared.
    pub fn touches(&self, shared: MemoryId) -> bool {
        match self {
            Self::Tile { op, .. } => op.shared().contains(&shared),
            op => op.access().is_some_and(|(memory, _)| memory == shared),
        }
    }

    /// The condition of a check, or of a fault that stops. The code after it runs only if that holds.
    pub fn required(&self) -> Option<Value> {
        match *self {
            Self::Check { ok, .. }
            | Self::Fault {
                ok, stops: true, ..
            } => Some(ok),
            _ => None,
        }
    }

    /// The items that must all reach it, if it is a convergent operation.
    pub fn sync_scope(&self) -> Option<Scope> {
        match self {
            Self::Barrier | Self::Allocate { .. } => Some(Scope::Workgroup),
            Self::SubgroupBarrier => Some(Scope::Subgroup),
            Self::Collective {
                op: Collective::ShuffleWithin(_),
                ..
            } => None,
            Self::Collective { scope, .. } => Some(*scope),
            Self::Tile { op, .. } => op.sync_scope(),
            _ => None,
        }
    }

    /// Whether passes must take it that other items, or a copy in the background, can see or change
    /// memory here.
    pub fn orders_memory(&self) -> bool {
        self.synchronizes() || matches!(self, Self::Atomic { .. } | Self::Tile { .. })
    }

    /// Whether it is a convergent operation, such as a barrier or a collective.
    pub fn synchronizes(&self) -> bool {
        self.sync_scope().is_some()
    }
}

impl Inst {
    /// The result of an instruction that has one.
    pub fn result(&self) -> Value {
        self.results[0]
    }

    /// The values that a load, a store or an atomic moves, which tell its type and its width.
    pub fn accessed(&self) -> &[Value] {
        match &self.op {
            Op::Store { values, .. }
            | Op::Atomic {
                op: AtomicOp::Store,
                operands: values,
                ..
            } => values,
            _ => &self.results,
        }
    }

    /// Its operands, and the values that its own regions hand over.
    pub fn reads(&self) -> Values {
        let mut values = self.op.operands();
        for region in self.op.regions() {
            values.extend_from_slice(&region.exit.values);
        }
        values
    }

    /// Whether the test holds for this instruction, or for any nested in it.
    pub fn any(&self, test: &impl Fn(&Inst) -> bool) -> bool {
        test(self) || self.op.regions().iter().any(|region| region.any(test))
    }

    /// Visits this instruction, and then those nested in it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Inst)) {
        visit(self);
        for region in &self.op.regions() {
            region.walk(visit);
        }
    }

    /// The labels outside this instruction that it may break to.
    pub fn escapes(&self) -> SmallVec<[Label; 2]> {
        let mut labels = SmallVec::new();
        for region in self.op.regions() {
            let inner = region.insts.iter().flat_map(Inst::escapes);
            for label in inner.chain(region.exit.target) {
                if Some(label) != self.op.label() && !labels.contains(&label) {
                    labels.push(label);
                }
            }
        }
        labels
    }

    /// Whether a region nested in this instruction breaks to a label that passes the test.
    pub fn breaks_to(&self, test: &impl Fn(Label) -> bool) -> bool {
        self.op
            .regions()
            .iter()
            .any(|region| region.breaks_to(test))
    }
}

impl Region {
    /// Visits each instruction, before those nested in it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Inst)) {
        self.insts.iter().for_each(|inst| inst.walk(visit));
    }

    /// Whether the test holds for any instruction, however deeply nested.
    pub fn any(&self, test: &impl Fn(&Inst) -> bool) -> bool {
        self.insts.iter().any(|inst| inst.any(test))
    }

    /// Whether this region, or one nested in it, breaks to a label that passes the test.
    pub fn breaks_to(&self, test: &impl Fn(Label) -> bool) -> bool {
        self.exit.target.is_some_and(test) || self.insts.iter().any(|inst| inst.breaks_to(test))
    }

    /// Whether it ends by yielding.
    pub fn yields(&self) -> bool {
        self.exit.target.is_none()
    }

    /// How many instructions it holds, nested ones included.
    pub fn size(&self) -> usize {
        let mut size = 0;
        self.walk(&mut |_| size += 1);
        size
    }
}
