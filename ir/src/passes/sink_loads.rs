//! Where both arms of an `if` end by loading from one table, chooses the index and loads once.
//!
//! ```text
//! v5 = if v0 { v2 = load m0[v1]; yield v2 }    =>    v6 = if v0 { yield v1 } else { yield v3 }
//!      else  { v4 = load m0[v3]; yield v4 }          v5 = load m0[v6]
//! ```
//!
//! On a GPU, lanes that disagree then wait for memory once, and not in each arm. Only lookups move, whose
//! indexes come from data: any other index says more where it stands than as a choice.

use super::dead_code;
use super::rewrite::{Pass, Rewriter, rewrite};
use crate::analysis::def_use::count_reads;
use crate::ir::*;

/// Rewrites a kernel whose accesses are all of single scalars. Each round moves loads out of one more branch.
pub fn sink_loads(mut kernel: Kernel) -> Kernel {
    loop {
        let survey = Survey::new(&kernel);
        if !kernel.body.any(&|inst| !survey.pairs(inst).is_empty()) {
            return kernel;
        }
        kernel = rewrite(&kernel, &mut Sink(&survey));
        dead_code::remove(&mut kernel);
    }
}

/// A load of a read-only memory, at an index plus a constant.
#[derive(Clone, Copy)]
struct Lookup {
    memory: MemoryId,
    base: Value,
    offset: Scalar,
}

/// The loads that give one of a branch's results.
#[derive(Clone, Copy)]
struct Pair {
    position: usize,
    /// That of the first arm.
    lookup: Lookup,
    other_base: Value,
}

/// The lookups that are read once, by their results.
struct Survey(HandleMap<Value, Lookup>);

impl Survey {
    fn new(kernel: &Kernel) -> Self {
        let (definitions, reads) = (kernel.definitions(), count_reads(kernel));
        let (mut is_data, mut lookups) = (HandleSet::default(), HandleMap::new());
        kernel.body.walk(&mut |inst| {
            if inst.op.access().is_some()
                || inst.op.operands().iter().any(|&it| is_data.contains(it))
            {
                is_data.extend(inst.results.iter().copied());
            }
            if let Op::Load { memory, index } = inst.op
                && kernel.header.memories[memory].is_read_only()
                && is_data.contains(index)
                && reads[inst.result().index()] == 1
            {
                let (base, offset) = match definitions.get(index) {
                    Some(&Expr::Binary(BinaryOp::Add, base, by))
                        if let Some(offset) = definitions.constant(by) =>
                    {
                        (base, offset)
                    }
                    _ => (index, Scalar::zero(kernel.ty(index))),
                };
                lookups.insert(
                    inst.result(),
                    Lookup {
                        memory,
                        base,
                        offset,
                    },
                );
            }
        });
        Self(lookups)
    }

    fn pairs(&self, inst: &Inst) -> Vec<Pair> {
        let Op::If {
            then, otherwise, ..
        } = &inst.op
        else {
            return Vec::new();
        };
        let given = |arm: &Region, position: usize| {
            let value = *arm.exit.values.get(position).filter(|_| arm.yields())?;
            let is_own = arm.insts.iter().any(|it| it.results.contains(&value));
            self.0.get(value).copied().filter(|_| is_own)
        };
        let pair = |position| {
            let (lookup, other) = (given(then, position)?, given(otherwise, position)?);
            ((lookup.memory, lookup.offset) == (other.memory, other.offset)).then_some(Pair {
                position,
                lookup,
                other_base: other.base,
            })
        };
        (0..inst.results.len()).filter_map(pair).collect()
    }
}

struct Sink<'a>(&'a Survey);

impl Pass for Sink<'_> {
    fn inst(&mut self, r: &mut Rewriter<'_>, inst: &Inst) -> Values {
        let (
            Op::If {
                cond,
                then,
                otherwise,
            },
            pairs @ [_, ..],
        ) = (&inst.op, &self.0.pairs(inst)[..])
        else {
            return r.copy(self, inst);
        };
        let bases = |pair: &Pair| [pair.lookup.base, pair.other_base];
        let mut results = r.in_branches(r.value(*cond), |r, truth| {
            let mut values = r.inline(self, if truth { then } else { otherwise });
            values.extend(
                pairs
                    .iter()
                    .map(|it| r.value(bases(it)[usize::from(!truth)])),
            );
            values
        });
        let chosen: Values = results.drain(inst.results.len()..).collect();
        r.b.loc = inst.loc;
        for pair in pairs {
            // The fields of a struct share one base, and so can become a vector.
            let first = pairs.iter().position(|it| bases(it) == bases(pair));
            let offset = r.b.constant(pair.lookup.offset);
            let index = r.b.add(chosen[first.unwrap_or_default()], offset);
            let ty = r.source.ty(inst.results[pair.position]);
            results[pair.position] = r.b.load(ty, pair.lookup.memory, index);
        }
        results
    }
}
