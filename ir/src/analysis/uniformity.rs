//! Finds along which axes each value may differ between the items of a workgroup.
//!
//! A value is compared only among the items that are there to compute it. In
//!
//! ```text
//! for j in 0..n { if x[i] < y[j] { break } }
//! ```
//!
//! `j` is uniform inside the loop, although items leave at different times; the loop's results vary.

use std::ops::{BitOr, BitOrAssign};

use crate::ir::*;
use crate::{Error, Result};

/// The ways in which a value may differ within a workgroup.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Variation(u8);

impl Variation {
    /// The same for every item.
    pub const UNIFORM: Self = Self(0);
    /// The same within each subgroup.
    pub const BY_SUBGROUP: Self = Self((1 << MAX_RANK) - 1);
    /// Nothing is known.
    pub const ANY: Self = Self(Self::BY_SUBGROUP.0 | Self::LANE);
    const LANE: u8 = 1 << MAX_RANK;

    /// It depends on the item's position along this axis alone.
    pub fn axis(axis: usize) -> Self {
        Self(1 << axis | Self::LANE)
    }

    /// Whether it is the same for every item.
    pub fn is_uniform(self) -> bool {
        self == Self::UNIFORM
    }

    /// Whether two items that differ only along this axis may disagree.
    pub fn along(self, axis: usize) -> bool {
        self.0 >> axis & 1 == 1
    }

    /// Whether two items of one subgroup may disagree.
    pub fn by_lane(self) -> bool {
        self.0 & Self::LANE != 0
    }
}

impl BitOr for Variation {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Variation {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// What to assume of a load from global or shared memory that the kernel also writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loads {
    /// It may give each item something else. This is the rule that users are held to.
    MayRace,
    /// It varies as its index does. Code that relies on this must load once for all those items.
    Merged,
}

/// The result of the analysis.
pub struct Uniformity {
    values: HandleMap<Value, Variation>,
    exits: HandleMap<Label, Variation>,
    /// For each instruction that is not an expression.
    control: HandleMap<InstId, Variation>,
    divergent_sync: Option<(Loc, &'static str, Split)>,
    /// The first tile whose place may differ between the items that share it.
    disagreement: Option<(Loc, Scope)>,
}

impl Uniformity {
    /// Analyses a valid kernel.
    pub fn new(kernel: &Kernel, loads: Loads) -> Self {
        Self::knowing(kernel, loads, &HandleSet::default(), &|_| false)
    }

    /// Analyses code that is lowered for a GPU, given the values that number a thread's subgroup.
    #[doc(hidden)]
    pub fn of_threads(kernel: &Kernel, is_of_subgroup: &dyn Fn(Value) -> bool) -> Self {
        Self::knowing(
            kernel,
            Loads::MayRace,
            &HandleSet::default(),
            is_of_subgroup,
        )
    }

    fn knowing(
        kernel: &Kernel,
        loads: Loads,
        tables: &HandleSet<MemoryId>,
        is_of_subgroup: &dyn Fn(Value) -> bool,
    ) -> Self {
        let result = Self {
            values: HandleMap::new(),
            exits: HandleMap::new(),
            control: HandleMap::new(),
            divergent_sync: None,
            disagreement: None,
        };
        let mut analysis = Analysis {
            kernel,
            loads,
            tables,
            is_of_subgroup,
            result,
            frames: Vec::new(),
            earlier_breaks: HandleMap::new(),
            changed: true,
        };
        while std::mem::take(&mut analysis.changed) {
            analysis.region(&kernel.body, &[]);
        }
        analysis.result
    }

    /// How a value varies.
    pub fn of(&self, value: Value) -> Variation {
        self.values.get(value).copied().unwrap_or_default()
    }

    /// How it varies whether items run this instruction, which is in the kernel that was analysed
    /// and is not an expression. For a loop, whether they run any one iteration of it.
    pub fn control(&self, inst: &Inst) -> Variation {
        self.control.get(inst.id).copied().unwrap_or(Variation::ANY)
    }

    /// How it varies whether, where and when items break to this label.
    pub fn exits(&self, label: Label) -> Variation {
        self.exits.get(label).copied().unwrap_or_default()
    }
}

/// The line of a barrier or a collective that only some items might reach. `tables` are as for [`refuse_divergence`].
pub fn divergent_sync(kernel: &Kernel, tables: &HandleSet<MemoryId>) -> Option<Loc> {
    let uniformity = Uniformity::knowing(kernel, Loads::MayRace, tables, &|_| false);
    uniformity.divergent_sync.map(|(loc, ..)| loc)
}

/// Refuses a kernel with a barrier or a collective that only some items might reach.
///
/// `tables` are the private memories that become read-only buffers before any back end widens it.
pub fn refuse_divergence(kernel: &Kernel, tables: &HandleSet<MemoryId>) -> Result<()> {
    let uniformity = Uniformity::knowing(kernel, Loads::MayRace, tables, &|_| false);
    if let Some((loc, scope)) = uniformity.disagreement {
        let reason = match scope {
            Scope::Subgroup => {
                "the corner of a fragment can differ between the lanes of a subgroup. Compute it \
                 from `subgroup::id()` and `group_index()`, not from an item's own position"
            }
            Scope::Workgroup => {
                "the corners or the shape of a tile can differ between the items that copy it. \
                 Compute them from `group_index()`, not from an item's own position"
            }
        };
        return Err(Error::refused(&kernel.header.name, loc, reason));
    }
    let Some((loc, what, split)) = uniformity.divergent_sync else {
        return Ok(());
    };
    let (branch, cure) = (
        split.branch,
        "or make the condition the same for all with `workgroup::any`",
    );
    let reason = match split.exit {
        None => format!(
            "only some work-items might reach this {what}, because the condition at {branch} can \
             differ between them. Move the {what} out of that branch, {cure}"
        ),
        Some(exit) => format!(
            "only some work-items might reach this {what}, because others may have left at {exit}, \
             under the condition at {branch}. Keep them, and put the work that they skip in an \
             `if`; {cure}"
        ),
    };
    Err(Error::refused(&kernel.header.name, loc, reason))
}

/// How the items that entered a construct have parted since, and where.
#[derive(Clone, Copy, Debug, Default)]
struct Split {
    variation: Variation,
    branch: Loc,
    exit: Option<Loc>,
}

impl Split {
    /// Both, with the place of the one that parts the most.
    fn join(self, other: Self) -> Self {
        let rank = |split: Self| (split.variation.by_lane(), !split.variation.is_uniform());
        let cause = if rank(other) > rank(self) {
            other
        } else {
            self
        };
        Self {
            variation: self.variation | other.variation,
            ..cause
        }
    }
}

/// An enclosing `if`, block or loop.
#[derive(Clone)]
struct Frame {
    label: Option<Label>,
    is_loop: bool,
    results: Values,
    split: Split,
}

struct Analysis<'a> {
    kernel: &'a Kernel,
    loads: Loads,
    tables: &'a HandleSet<MemoryId>,
    is_of_subgroup: &'a dyn Fn(Value) -> bool,
    result: Uniformity,
    frames: Vec<Frame>,
    /// For each loop, the breaks that an earlier iteration may have taken, by their target's depth.
    earlier_breaks: HandleMap<Label, Vec<Split>>,
    changed: bool,
}

impl Analysis<'_> {
    fn raise(&mut self, value: Value, variation: Variation) {
        let old = self.result.of(value);
        self.changed |= old | variation != old;
        self.result.values.insert(value, old | variation);
    }

    fn flow(&mut self, from: &[Value], to: &[Value]) {
        for (&from, &to) in from.iter().zip(to) {
            self.raise(to, self.result.of(from));
        }
    }

    /// How items have parted since they entered the frame at this depth.
    fn split_since(&self, depth: usize) -> Split {
        self.frames[depth..]
            .iter()
            .fold(Split::default(), |all, frame| all.join(frame.split))
    }

    fn region(&mut self, region: &Region, yields_to: &[Value]) {
        region.insts.iter().for_each(|inst| self.inst(inst));
        let exit = &region.exit;
        match self
            .frames
            .iter()
            .rposition(|frame| exit.target.is_some() && frame.label == exit.target)
        {
            Some(depth) => self.break_to(depth, exit),
            None => self.flow(&exit.values, yields_to),
        }
    }

    fn break_to(&mut self, depth: usize, exit: &Exit) {
        let split = self.split_since(depth);
        let split = Split {
            exit: split.exit.or(Some(exit.loc)),
            ..split
        };
        self.frames[depth].split = self.frames[depth].split.join(split);
        self.flow(&exit.values, &self.frames[depth].results.clone());
        let loops = self.frames[depth..].iter().filter(|frame| frame.is_loop);
        for label in loops.filter_map(|frame| frame.label) {
            if let Some(earlier) = self.earlier_breaks.get_mut(label) {
                let joined = earlier[depth].join(split);
                self.changed |= joined.variation != earlier[depth].variation;
                earlier[depth] = joined;
            }
        }
    }

    fn inst(&mut self, inst: &Inst) {
        if !matches!(inst.op, Op::Eval(_)) {
            self.note_control(inst);
        }
        let variation = match &inst.op {
            Op::If {
                cond,
                then,
                otherwise,
            } => self.branch(inst, *cond, then, otherwise),
            Op::Block { label, body } => self.labelled(inst, *label, body, &inst.results),
            Op::Loop {
                label,
                params,
                init,
                body,
            } => {
                self.flow(init, params);
                self.labelled(inst, *label, body, params)
            }
            _ => self.leaf(inst),
        };
        inst.results
            .iter()
            .for_each(|&result| self.raise(result, variation));
    }

    fn branch(&mut self, inst: &Inst, cond: Value, then: &Region, otherwise: &Region) -> Variation {
        let variation = self.result.of(cond);
        let split = Split {
            variation,
            branch: inst.loc,
            exit: None,
        };
        self.frames.push(Frame {
            label: None,
            is_loop: false,
            results: Values::new(),
            split,
        });
        // A break in one branch does not thin out the items of the other.
        let before = self.frames.clone();
        self.region(then, &inst.results);
        let after_then = std::mem::replace(&mut self.frames, before);
        self.region(otherwise, &inst.results);
        for (frame, other) in self.frames.iter_mut().zip(after_then) {
            frame.split = other.split.join(frame.split);
        }
        self.frames.pop();
        if then.yields() && otherwise.yields() {
            variation
        } else {
            Variation::UNIFORM
        }
    }

    fn labelled(
        &mut self,
        inst: &Inst,
        label: Label,
        body: &Region,
        yields_to: &[Value],
    ) -> Variation {
        let is_loop = matches!(inst.op, Op::Loop { .. });
        let results = inst.results.clone();
        self.frames.push(Frame {
            label: Some(label),
            is_loop,
            results,
            split: Split::default(),
        });
        if let Some(earlier) = self.earlier_breaks.get(label) {
            for (frame, &split) in self.frames.iter_mut().zip(earlier) {
                frame.split = frame.split.join(split);
            }
        } else if is_loop {
            self.earlier_breaks
                .insert(label, vec![Split::default(); self.frames.len()]);
        }
        if is_loop {
            self.note_control(inst);
        }
        self.region(body, yields_to);
        let variation = self
            .frames
            .pop()
            .map_or(Variation::ANY, |frame| frame.split.variation);
        self.result.exits.insert(label, variation);
        variation
    }

    fn leaf(&mut self, inst: &Inst) -> Variation {
        self.note_sync(inst);
        match &inst.op {
            Op::Eval(Expr::Input(Input::GlobalIndex(axis) | Input::LocalIndex(axis))) => {
                Variation::axis(*axis)
            }
            Op::Eval(Expr::Input(Input::Lane)) => Variation(Variation::LANE),
            Op::Eval(Expr::Input(Input::SubgroupId)) => Variation::BY_SUBGROUP,
            Op::Eval(_) if (self.is_of_subgroup)(inst.result()) => Variation::BY_SUBGROUP,
            Op::Eval(expr) => expr
                .operands()
                .iter()
                .fold(Variation::UNIFORM, |all, &v| all | self.result.of(v)),
            Op::Load { memory, index } if self.tables.contains(*memory) => self.result.of(*index),
            Op::Load { memory, index } => {
                let memory = &self.kernel.header.memories[*memory];
                let merged = self.loads == Loads::Merged && memory.space != Space::Private;
                if memory.is_read_only() || merged {
                    self.result.of(*index)
                } else {
                    Variation::ANY
                }
            }
            Op::Collective {
                scope,
                op,
                operands,
            } => match (scope, op) {
                (Scope::Workgroup, Collective::Reduce(_)) => Variation::UNIFORM,
                (Scope::Workgroup, Collective::Shuffle) => self.result.of(operands[1]),
                (Scope::Subgroup, Collective::Reduce(_) | Collective::Ballot) => {
                    Variation::BY_SUBGROUP
                }
                _ => Variation::ANY,
            },
            _ => Variation::ANY,
        }
    }

    fn note_control(&mut self, inst: &Inst) {
        self.result
            .control
            .insert(inst.id, self.split_since(0).variation);
    }

    fn note_sync(&mut self, inst: &Inst) {
        let Some(scope) = inst.op.sync_scope() else {
            return;
        };
        let parts = |variation: Variation| match scope {
            Scope::Subgroup => variation.by_lane(),
            Scope::Workgroup => !variation.is_uniform(),
        };
        if let Op::Tile {
            op: TileOp::AssertUniform(_),
            operands,
        } = &inst.op
            && operands.iter().any(|&value| parts(self.result.of(value)))
        {
            self.result.disagreement.get_or_insert((inst.loc, scope));
        }
        let split = self.split_since(0);
        let what = match (&inst.op, scope) {
            _ if !parts(split.variation) => return,
            (Op::Tile { .. }, Scope::Subgroup) => "`matrix::` call",
            (_, Scope::Subgroup) => "`subgroup::` call",
            (Op::Barrier, _) => "barrier",
            (Op::Allocate { .. }, _) => "`shared` call (which counts as a barrier)",
            _ => "`workgroup::` call (which counts as a barrier)",
        };
        self.result
            .divergent_sync
            .get_or_insert((inst.loc, what, split));
    }
}
