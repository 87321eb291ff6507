//! Drops the filling of a local array that is used as a stack: one that is read only below a top, which
//! rises only over elements that were just stored.
//!
//! ```text
//! store m0[0], v0                          store m0[0], v0
//! ..                                       store m0[1], v0
//! store m0[31], v0                   =>    loop (v1) from (1) {
//! loop (v1) from (1) {                       ..
//!   if v1 == 0 { break }
//!   v2 = load m0[v1 - 1]
//!   ..
//! ```
//!
//! A search's stack is deep for the worst case, and filling it would push the tree out of a GPU's cache.
//!
//! A value is a *top* if every element below it has been stored, with its bits read as unsigned. Each value
//! that a loop or a branch hands over is taken for one until that is refuted.

use crate::ir::*;

/// The first elements are still filled, since a stack may start with them on it.
const KEPT: u64 = 2;
/// How far to look behind an index.
const LOOK_BACK: usize = 6;

/// Rewrites a kernel that is not yet lowered.
pub fn drop_fills(kernel: &mut Kernel) {
    let definitions = kernel.definitions();
    let memories = kernel.header.memories.iter();
    let locals = memories.filter(|(_, it)| it.space == Space::Private);
    let mut unread = HandleSet::default();
    for (memory, _) in locals {
        unread.extend(unread_fill(kernel, &definitions, memory).unwrap_or_default());
    }
    remove(&mut kernel.body, &unread);
}

fn remove(region: &mut Region, unread: &HandleSet<InstId>) {
    region.insts.retain(|inst| !unread.contains(inst.id));
    for inner in region.insts.iter_mut().flat_map(|it| it.op.regions_mut()) {
        remove(inner, unread);
    }
}

/// The stores of a memory's fill that nothing reads.
fn unread_fill(
    kernel: &Kernel,
    definitions: &HandleMap<Value, Expr>,
    memory: MemoryId,
) -> Option<Vec<InstId>> {
    let is_access = |inst: &Inst| inst.op.touches(memory);
    let mut accesses = Vec::new();
    kernel
        .body
        .walk(&mut |it| accesses.extend(is_access(it).then_some(it)));
    let ty = kernel.ty(*accesses.first()?.accessed().first()?);
    let is_alike = |inst: &&Inst| matches!(*inst.accessed(), [value] if kernel.ty(value) == ty);
    if !accesses.iter().all(is_alike) {
        return None;
    }

    // The fill comes first in the innermost region that has all the accesses.
    let mut region = &kernel.body;
    while !region.insts.iter().any(is_access) {
        let inner = region.insts.iter().flat_map(|it| it.op.regions());
        let [only] = Vec::from_iter(inner.filter(|it| it.any(&is_access)))[..] else {
            return None;
        };
        region = only;
    }
    let users = region.insts.iter().enumerate();
    let users = users.filter(|(_, inst)| inst.any(&is_access));
    let fills = |&(element, (_, inst)): &(u64, (usize, &Inst))| {
        matches!(inst.op, Op::Store { index, .. }
            if definitions.constant(index).is_some_and(|it| it.bits() == element))
    };
    let fill = Vec::from_iter((0..).zip(users).take_while(fills).map(|(_, store)| store));
    let unread = fill.get(KEPT as usize..)?;
    let rest = &region.insts[unread.last()?.0 + 1..];

    let is_stack = Search::new(kernel, definitions, memory, rest).reads_only_below_tops(rest);
    is_stack.then(|| unread.iter().map(|(_, store)| store.id).collect())
}

/// What holds from some instruction to the end of its region.
#[derive(PartialEq)]
enum Fact {
    /// The element at a value, if there is one, plus a constant.
    Stored(Option<Value>, u64),
    NotZero(Value),
    /// Of two unsigned integers.
    Less(Value, Value),
}

struct Search<'a> {
    kernel: &'a Kernel,
    definitions: &'a HandleMap<Value, Expr>,
    memory: MemoryId,
    /// The parameters and the results of constructs that may still be tops.
    tops: HandleSet<Value>,
    /// The results of each block and loop.
    results: HandleMap<Label, &'a [Value]>,
    facts: Vec<Fact>,
    has_refuted: bool,
}

impl<'a> Search<'a> {
    fn new(
        kernel: &'a Kernel,
        definitions: &'a HandleMap<Value, Expr>,
        memory: MemoryId,
        insts: &'a [Inst],
    ) -> Self {
        let (mut tops, mut results) = (HandleSet::default(), HandleMap::new());
        let mut visit = |inst: &'a Inst| {
            if let Op::Loop { params, .. } = &inst.op {
                tops.extend(params.iter().copied());
            }
            if !inst.op.regions().is_empty() {
                tops.extend(inst.results.iter().copied());
            }
            if let Some(label) = inst.op.label() {
                results.insert(label, &inst.results[..]);
            }
        };
        insts.iter().for_each(|inst| inst.walk(&mut visit));
        Self {
            kernel,
            definitions,
            memory,
            tops,
            results,
            facts: Vec::new(),
            has_refuted: true,
        }
    }

    fn reads_only_below_tops(mut self, insts: &[Inst]) -> bool {
        while std::mem::take(&mut self.has_refuted) {
            self.facts = Vec::from_iter((0..KEPT).map(|element| Fact::Stored(None, element)));
            if self.insts(insts).is_none() {
                return false;
            }
        }
        true
    }

    /// Fails at a load of an element that may not have been stored.
    fn insts(&mut self, insts: &[Inst]) -> Option<()> {
        for inst in insts {
            match &inst.op {
                &Op::Store { memory, index, .. } if memory == self.memory => {
                    let (base, offset) = self.split(index);
                    self.facts.push(Fact::Stored(base, offset));
                }
                op @ (&Op::Load { index, .. } | &Op::Atomic { index, .. })
                    if op.touches(self.memory) =>
                {
                    let (base, offset) = self.split(index);
                    let is_stored = self.facts.contains(&Fact::Stored(base, offset));
                    (is_stored || self.is_below_top(index, LOOK_BACK)).then_some(())?;
                }
                Op::If {
                    cond,
                    then,
                    otherwise,
                } => {
                    for (arm, holds) in [(then, true), (otherwise, false)] {
                        self.region(arm, self.implied(*cond, holds), &inst.results)?;
                    }
                    if then.yields() != otherwise.yields() {
                        self.facts.extend(self.implied(*cond, then.yields()));
                    }
                }
                Op::Block { body, .. } => self.region(body, None, &inst.results)?,
                Op::Loop {
                    params, init, body, ..
                } => {
                    self.hand_over(init, params);
                    self.region(body, None, params)?;
                }
                _ => {}
            }
        }
        Some(())
    }

    fn region(&mut self, region: &Region, fact: Option<Fact>, yields_to: &[Value]) -> Option<()> {
        let outer = self.facts.len();
        self.facts.extend(fact);
        self.insts(&region.insts)?;
        let to = match region.exit.target {
            Some(label) => self.results.get(label).copied().unwrap_or_default(),
            None => yields_to,
        };
        self.hand_over(&region.exit.values, to);
        self.facts.truncate(outer);
        Some(())
    }

    fn hand_over(&mut self, from: &[Value], to: &[Value]) {
        for (&from, &to) in from.iter().zip(to) {
            if !self.is_top(from, LOOK_BACK) {
                self.has_refuted |= self.tops.remove(to);
            }
        }
    }

    fn implied(&self, cond: Value, holds: bool) -> Option<Fact> {
        let is_zero = |value| self.split(value) == (None, 0);
        let (op, a, b) = match *self.definitions.get(cond)? {
            Expr::Unary(UnaryOp::Not, inner) => return self.implied(inner, !holds),
            Expr::Compare(op, a, b) if self.kernel.ty(a).is_int() => (op, a, b),
            _ => return None,
        };
        let (low, high) = match (op, holds) {
            (CompareOp::Eq, false) | (CompareOp::Ne, true) => {
                return is_zero(b).then_some(Fact::NotZero(a));
            }
            (CompareOp::Lt, true) => (a, b),
            (CompareOp::Le, false) => (b, a),
            _ => return None,
        };
        match is_zero(low) {
            true => Some(Fact::NotZero(high)),
            false => self.is_unsigned(low).then_some(Fact::Less(low, high)),
        }
    }

    /// An integer as another plus a constant.
    fn split(&self, value: Value) -> (Option<Value>, u64) {
        match self.definitions.get(value) {
            Some(Expr::Const(constant)) => (None, constant.bits()),
            Some(&Expr::Binary(BinaryOp::Add, base, offset))
                if let Some(offset) = self.definitions.constant(offset) =>
            {
                (Some(base), offset.bits())
            }
            _ => (Some(value), 0),
        }
    }

    fn is_unsigned(&self, value: Value) -> bool {
        matches!(self.kernel.ty(value), Type::U32 | Type::U64)
    }

    /// Whether it is an integer that wraps, or is negative, only beyond any local array.
    fn is_wide(&self, value: Value) -> bool {
        let ty = self.kernel.ty(value);
        ty.is_int() && ty.bits() >= 32
    }

    fn is_top(&self, value: Value, depth: usize) -> bool {
        if depth == 0 || !self.is_wide(value) {
            return false;
        }
        let is_top = |it| self.is_top(it, depth - 1);
        let (base, offset) = self.split(value);
        let is_stored = |offset| self.facts.contains(&Fact::Stored(base, offset));
        let has_risen =
            base != Some(value) && (0..offset).all(is_stored) && base.is_none_or(is_top);
        let by_form = || match self.definitions.get(value) {
            Some(&Expr::Cast(_, from)) => is_top(from),
            Some(&Expr::Select(_, a, b)) => is_top(a) && is_top(b),
            Some(&Expr::Binary(BinaryOp::Min, a, b)) if self.is_unsigned(a) => {
                is_top(a) || is_top(b)
            }
            _ => self.is_below_top(value, depth),
        };
        self.tops.contains(value) || has_risen || by_form()
    }

    fn is_below_top(&self, value: Value, depth: usize) -> bool {
        if depth == 0 || !self.is_wide(value) {
            return false;
        }
        let is_top = |it| self.is_top(it, depth - 1);
        let is_below = |it| self.is_below_top(it, depth - 1);
        let bounds =
            |fact: &Fact| matches!(*fact, Fact::Less(low, high) if low == value && is_top(high));
        let is_one = |it| self.split(it) == (None, 1);
        let is_minus_one =
            |it| self.split(it) == (None, u64::MAX >> (64 - self.kernel.ty(it).bits()));
        let can_fall = |top| self.facts.contains(&Fact::NotZero(top)) && is_top(top);
        self.facts.iter().any(bounds)
            || match self.definitions.get(value) {
                Some(&Expr::Cast(_, from)) => is_below(from),
                Some(&Expr::Binary(BinaryOp::Min, a, b)) if self.is_unsigned(a) => {
                    is_below(a) || is_below(b)
                }
                Some(&Expr::Binary(BinaryOp::Add, top, by)) => is_minus_one(by) && can_fall(top),
                Some(&Expr::Binary(BinaryOp::Sub, top, by)) => is_one(by) && can_fall(top),
                _ => false,
            }
    }
}
