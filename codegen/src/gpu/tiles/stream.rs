//! Finds the loops that stream tiles through shared memory, whose copies can start early.
//!
//! ```text
//! loop (k) {
//!   if n <= k { break }              counted, with no other way out
//!   tile copy m2 from m0, ..., k     to a constant place, from one that the counters alone decide
//!   barrier
//!   ... reads of m2 ...              and nothing else in the kernel touches m2
//!   barrier
//! }
//! ```
//!
//! The source is read-only, and a copy cannot fault. So it does not matter when it is made, as long as
//! each iteration's reads find its own tile.

use gridlane_ir::analysis::loops::{CountedExit, Induction, Loop};
use gridlane_ir::ir::*;
use gridlane_ir::passes::rewrite::{Fold, Rewriter};
use gridlane_ir::tile::copy::Copy;

use super::{changes_memory, is_barrier, is_copy};

pub struct Stream<'a> {
    pub of_loop: Loop<'a>,
    pub exit: CountedExit<'a>,
    /// Each copy, with its instruction.
    pub copies: Vec<(&'a Inst, Copy)>,
    /// The memories that they write.
    pub memories: Vec<MemoryId>,
    /// The first barrier after them.
    pub barrier: &'a Inst,
    /// The counters that decide them.
    counters: Vec<Induction>,
    /// The instructions of the body that give the loop's bound and the counters' steps, and those that
    /// give the copies' operands.
    control: Vec<&'a Inst>,
    addressing: Vec<&'a Inst>,
}

impl<'a> Stream<'a> {
    pub fn all(kernel: &'a Kernel, definitions: &'a HandleMap<Value, Expr>) -> Vec<Self> {
        let mut all = Vec::new();
        kernel.body.walk(&mut |inst| {
            let of_loop = Loop::of(inst, kernel, definitions);
            all.extend(of_loop.and_then(|it| Self::of(it, kernel)));
        });
        all
    }

    fn of(of_loop: Loop<'a>, kernel: &'a Kernel) -> Option<Self> {
        let exit = of_loop.counted_exit()?;
        let insts = &of_loop.body.insts[exit.position + 1..];
        let after_copies = insts.iter().rposition(is_copy)?;
        let barrier = after_copies
            + insts[after_copies..]
                .iter()
                .position(|it| it.op == Op::Barrier)?;
        let is_obstacle = |inst: &Inst| {
            let is_fault = |it: &Inst| matches!(it.op, Op::Fault { .. });
            inst.any(&is_fault) || !is_copy(inst) && inst.any(&is_copy)
        };
        if of_loop.has_other_exits(&exit) || insts.iter().any(is_obstacle) {
            return None;
        }

        let copies = Vec::from_iter(insts.iter().filter_map(|it| Some((it, Copy::made_by(it)?))));
        let mut memories = Vec::from_iter(copies.iter().map(|(_, copy)| copy.route.to));
        memories.sort();
        memories.dedup();
        // Only the copies, and reads after the barrier, may touch the tiles.
        let touches = |inst: &Inst| memories.iter().any(|&it| inst.op.touches(it));
        let (mut everywhere, mut allowed) = (0, copies.len());
        kernel
            .body
            .walk(&mut |inst| everywhere += usize::from(touches(inst)));
        for inst in &insts[barrier..] {
            inst.walk(&mut |it| allowed += usize::from(touches(it) && !changes_memory(it)));
        }
        // Even an outer loop must not move a copy, or the tile would keep what was copied elsewhere.
        let stays = |(_, copy): &(_, Copy)| {
            let place = [copy.start, copy.pitch, copy.shape[0], copy.shape[1]];
            place.into_iter().all(|it| of_loop.constant(it).is_some())
        };
        let is_overwritten = memories.iter().any(|&it| overwrites(&insts[..barrier], it));
        (everywhere == allowed && copies.iter().all(stays) && !is_overwritten).then_some(())?;

        let operands = copies.iter().flat_map(|(inst, _)| inst.op.operands());
        let (addressing, needed) = slice(of_loop.body, operands, kernel)?;
        let is_needed = |&&param: &&Value| needed.contains(param) || param == exit.counter.variable;
        let params = of_loop.params.iter().filter(is_needed);
        let counters: Vec<_> = params
            .map(|&it| of_loop.induction(it))
            .collect::<Option<_>>()?;
        let steps = counters.iter().map(|it| it.step);
        let (control, _) = slice(of_loop.body, steps.chain([exit.bound]), kernel)?;
        Some(Self {
            of_loop,
            exit,
            copies,
            memories,
            barrier: &insts[barrier],
            counters,
            control,
            addressing,
        })
    }

    /// What an iteration does once it has passed the exit test.
    pub fn work(&self) -> &'a [Inst] {
        &self.of_loop.body.insts[self.exit.position + 1..]
    }

    /// Writes something with the copies of a later iteration, for the case that the loop gets there.
    /// That is `distance` on from the one whose parameters are `state`.
    pub fn ahead(
        &self,
        r: &mut Rewriter<'_>,
        state: &[Value],
        distance: u32,
        write: impl FnOnce(&mut Builder, &[Copy]),
    ) {
        let (mut bindings, loc) = (r.fork(), r.b.loc);
        r.within(&mut bindings, |r| {
            r.bind(self.of_loop.params, state);
            r.insts(&mut Fold, self.control.iter().copied());
            let mut gets_there = self.passes_exit(r);
            for _ in 0..distance {
                for counter in &self.counters {
                    let next = r.b.add(r.value(counter.variable), r.value(counter.step));
                    r.bind(&[counter.variable], &[next]);
                }
                let passes = self.passes_exit(r);
                gets_there = r.b.and(gets_there, passes);
            }
            r.when(gets_there, |r| {
                r.insts(&mut Fold, self.addressing.iter().copied());
                let copied = |(inst, copy): &(&Inst, Copy)| {
                    Copy::of(copy.route, &r.values(&inst.op.operands()))
                };
                let copies = Vec::from_iter(self.copies.iter().map(copied));
                write(&mut r.b, &copies);
            });
        });
        r.b.loc = loc;
    }

    fn passes_exit(&self, r: &mut Rewriter<'_>) -> Value {
        let test = match self.exit.is_inclusive {
            true => CompareOp::Le,
            false => CompareOp::Lt,
        };
        r.b.compare(
            test,
            r.value(self.exit.counter.variable),
            r.value(self.exit.bound),
        )
    }
}

/// Whether a barrier orders two copies to a memory. They may then overlap, and cannot start together.
fn overwrites(insts: &[Inst], memory: MemoryId) -> bool {
    let writes = |inst: &Inst| inst.op.touches(memory);
    let after_first = insts.iter().skip_while(|it| !writes(it));
    after_first
        .skip_while(|it| !it.any(&is_barrier))
        .any(writes)
}

/// The instructions of a body that some values come from, and all that those read. There are none unless
/// they only compute, and load from read-only memory.
fn slice<'a>(
    body: &'a Region,
    values: impl Iterator<Item = Value>,
    kernel: &Kernel,
) -> Option<(Vec<&'a Inst>, HandleSet<Value>)> {
    let (mut needed, mut insts) = (HandleSet::from_iter(values), Vec::new());
    for inst in body.insts.iter().rev() {
        if inst.results.iter().any(|&it| needed.contains(it)) {
            match inst.op {
                Op::Eval(_) => {}
                Op::Load { memory, .. } if kernel.header.memories[memory].is_read_only() => {}
                _ => return None,
            }
            needed.extend(inst.op.operands());
            insts.push(inst);
        }
    }
    insts.reverse();
    Some((insts, needed))
}
