//! Makes one atomic addition of those that a thread makes to neighbouring `f32`s.
//!
//! ```text
//! sums[4 * k].fetch_add(a)
//! sums[4 * k + 1].fetch_add(b)     =>    sums[4 * k..].fetch_add([a, b])
//! ```
//!
//! The atomic units take as long over a sector whether one of its scalars changes or all do. A struct whose
//! alignment is not known, such as one of three floats, still has an aligned pair wherever it starts. The
//! kernel does nothing else with these memories and never looks at an old value, so only the totals can be seen.

use gridlane_ir::analysis::ranges::Ranges;
use gridlane_ir::ir::*;
use gridlane_ir::passes::rewrite::{Pass, Rewriter, one, rewrite};

use super::blind_updates;
use super::groups::{Group, Member};
use crate::gpu::Lowering;

/// Rewrites a kernel whose atomics are all of single scalars.
pub fn vectorise(kernel: Kernel, cx: &Lowering<'_>) -> Kernel {
    if !(cx.items.info.has_vector_updates && cx.items.assumptions.aligned) {
        return kernel;
    }
    let mut updates = blind_updates(&kernel).concat();
    updates.retain(|it| it.op == BinaryOp::Add && kernel.ty(it.operand) == Type::F32);
    if updates.len() < 2 {
        return kernel;
    }
    let mut pass = Vectorise {
        vectors: HandleMap::new(),
        members: HandleSet::default(),
    };
    let ranges = cx.ranges(&kernel);
    for group in Group::all(&kernel, &updates) {
        let is_of_structs = kernel.header.memories[group.0[0].update.memory].element_bytes > 4;
        let follows = |a: &Member<'_>, b: &Member<'_>| b.offset.wrapping_sub(a.offset) == 1;
        for run in group.0.chunk_by(follows) {
            match aligned_offset(&group, 2, &ranges) {
                Some(_) => pass.cut(run, &group, &ranges),
                None if is_of_structs && run.len() > 2 => pass.add(run, Alignment::Unknown),
                None => {}
            }
        }
    }
    rewrite(&kernel, &mut pass)
}

/// The offset of a member whose index is a multiple of `width`, which tells which others' are.
fn aligned_offset(group: &Group<'_>, width: usize, ranges: &Ranges) -> Option<i64> {
    let is_aligned = |member: &&Member<'_>| {
        let index = ranges.of(member.update.index);
        index.is_some_and(|it| it.is_multiple_of(width as u64))
    };
    Some(group.0.iter().find(is_aligned)?.offset)
}

#[derive(Clone, Copy)]
enum Alignment {
    ToItsSize,
    Unknown,
}

struct Vectorise<'a> {
    /// The neighbours whose work each of these does, being the last of them to be reached.
    vectors: HandleMap<InstId, (Group<'a>, Alignment)>,
    members: HandleSet<InstId>,
}

impl<'a> Vectorise<'a> {
    /// Cuts a run of neighbours into the widest vectors.
    fn cut(&mut self, mut run: &[Member<'a>], group: &Group<'a>, ranges: &Ranges) {
        while let Some(first) = run.first() {
            let fits = |&width: &usize| {
                let starts = |aligned| first.offset.abs_diff(aligned).is_multiple_of(width as u64);
                width <= run.len() && aligned_offset(group, width, ranges).is_some_and(starts)
            };
            let vector;
            (vector, run) = run.split_at([4, 2].into_iter().find(fits).unwrap_or(1));
            if vector.len() > 1 {
                self.add(vector, Alignment::ToItsSize);
            }
        }
    }

    fn add(&mut self, run: &[Member<'a>], alignment: Alignment) {
        self.members.extend(run.iter().map(|it| it.update.inst.id));
        let group = Group(run.to_vec());
        (self.vectors).insert(group.last().update.inst.id, (group, alignment));
    }
}

impl Pass for Vectorise<'_> {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: &Inst) -> Values {
        if !self.members.contains(inst.id) {
            return r.copy(self, inst);
        }
        if let Some((Group(run), alignment)) = self.vectors.remove(inst.id) {
            let operands: Values = run.iter().map(|it| r.value(it.update.operand)).collect();
            let (memory, first) = (run[0].update.memory, r.value(run[0].update.index));
            match alignment {
                Alignment::ToItsSize => add(&mut r.b, memory, first, &operands),
                Alignment::Unknown => add_in_pairs(&mut r.b, memory, first, &operands),
            }
        }
        // Nothing reads the old value.
        one(r.value(inst.op.operands()[1]))
    }
}

fn add(b: &mut Builder, memory: MemoryId, index: Value, operands: &[Value]) {
    let update = Op::Atomic {
        op: AtomicOp::Update(BinaryOp::Add),
        memory,
        index,
        operands: operands.into(),
    };
    b.push(update, &vec![Type::F32; operands.len()]);
}

/// The pairs start at the first even index. What they leave at either end goes alone.
fn add_in_pairs(b: &mut Builder, memory: MemoryId, first: Value, operands: &[Value]) {
    let parity = b.binary_imm(BinaryOp::And, first, 1);
    let (is_odd, even) = (
        b.compare_imm(CompareOp::Eq, parity, 1),
        b.add(first, parity),
    );
    let paired = (operands.len() - 1) / 2 * 2;
    for at in (0..paired).step_by(2) {
        let pair = [at, at + 1].map(|at| b.select(is_odd, operands[at + 1], operands[at]));
        let index = b.binary_imm(BinaryOp::Add, even, at as u64);
        add(b, memory, index, &pair);
    }
    let after = b.binary_imm(BinaryOp::Add, first, paired as u64);
    let (index, operand) = (
        b.select(is_odd, first, after),
        b.select(is_odd, operands[0], operands[paired]),
    );
    add(b, memory, index, &[operand]);
    if let Some(&last) = operands.get(paired + 1) {
        let index = b.binary_imm(BinaryOp::Add, after, 1);
        add(b, memory, index, &[last]);
    }
}
