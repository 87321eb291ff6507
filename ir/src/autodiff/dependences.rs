//! How derivatives can pass through a kernel from buffer to buffer, for a sequence of launches.

use std::collections::BTreeSet;

use super::graph::{Node, cells_of, graph, updates_halves};
use super::prepare;
use crate::ir::*;

/// The scalars of one type in the launch's buffer of this position.
pub type Scalars = (usize, Type);

/// What a kernel does with its buffers.
#[derive(Clone, Debug, Default)]
pub struct Dependences {
    /// What it reads, also by an atomic update.
    pub read: BTreeSet<Scalars>,
    /// What it writes.
    pub written: BTreeSet<Scalars>,
    /// Each thing that is read, with each that is written from it.
    pub flows: Vec<(Scalars, Scalars)>,
    /// An atomic whose old value it uses, so that two runs may differ by more than rounding.
    pub racing_atomic: Option<Loc>,
}

impl Dependences {
    /// Those of a kernel, unless it has tiles or atomic halves, which are not followed.
    pub fn of(kernel: &Kernel) -> Option<Self> {
        let kernel = prepare(kernel);
        let scalars = |(memory, ty): (MemoryId, Type)| match kernel.header.memories[memory].space {
            Space::Global { buffer, .. } => Some((buffer, ty)),
            Space::Shared | Space::Private => None,
        };
        let (mut own, mut is_opaque) = (Self::default(), false);
        let (mut sources, mut used) = (BTreeSet::new(), HandleSet::default());
        kernel.body.walk(&mut |inst| {
            is_opaque |=
                matches!(inst.op, Op::Tile { .. }) || updates_halves(&kernel, inst).is_some();
            used.extend(inst.op.operands());
            for region in inst.op.regions() {
                used.extend(region.exit.values.iter().copied());
            }
            let Some(cells) = cells_of(&kernel, inst) else {
                return;
            };
            let Some(accessed) = scalars(cells) else {
                return;
            };
            if !matches!(inst.op, Op::Store { .. }) {
                own.read.insert(accessed);
                sources.insert((cells, accessed));
            }
            if !matches!(
                inst.op,
                Op::Load { .. }
                    | Op::Atomic {
                        op: AtomicOp::Load,
                        ..
                    }
            ) {
                own.written.insert(accessed);
            }
        });
        kernel.body.walk(&mut |inst| {
            let is_update = matches!(inst.op, Op::Atomic { op, .. } if op != AtomicOp::Load);
            if is_update && inst.results.iter().any(|&it| used.contains(it)) {
                own.racing_atomic.get_or_insert(inst.loc);
            }
        });
        let graph = graph(&kernel);
        for (cells, from) in sources {
            for node in graph.downstream(vec![Node::Cells(cells)]) {
                if let Node::Cells(reached) = node
                    && let Some(to) = scalars(reached).filter(|it| own.written.contains(it))
                {
                    own.flows.push((from, to));
                }
            }
        }
        (!is_opaque).then_some(own)
    }
}
