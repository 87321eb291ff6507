//! Activity analysis: a value is *active* if it depends on a variable and a variable's result depends on
//! it. Only those need derivatives, and only those can have a kernel refused.
//!
//! Dependence is followed through a float's bits too, so that a derivative is never lost in an integer
//! unnoticed.

use std::collections::{BTreeMap, BTreeSet};

use super::Variable;
use super::graph::{Cells, Node, cells_of, graph, updates_halves};
use crate::ir::*;
use crate::{Error, Result};

/// What is active.
pub(super) struct Activity {
    values: HandleSet<Value>,
    /// Those that need a shadow: the active ones, and all the floats of the variables' buffers.
    pub cells: BTreeSet<Cells>,
}

impl Activity {
    pub fn new(kernel: &Kernel, variables: &[Variable]) -> Result<Self> {
        let graph = graph(kernel);
        let (mut inputs, mut outputs, mut cells) = (Vec::new(), Vec::new(), BTreeSet::new());
        kernel.body.walk(&mut |inst| {
            if let Op::Eval(Expr::Input(Input::Param(index))) = inst.op
                && variables.iter().any(|it| it.has_param(index))
            {
                inputs.push(Node::Value(inst.result()));
            }
            let Some(own @ (memory, ty)) = cells_of(kernel, inst) else {
                return;
            };
            let is_variable = ty.is_real() && variables.iter().any(|it| it.is_buffer(memory));
            let is_stored = !matches!(inst.op, Op::Load { .. });
            if is_variable {
                cells.insert(own);
                inputs.push(Node::Cells(own));
            }
            // Bits that leave the kernel may come back as a float in the next.
            if is_stored
                && (is_variable || !ty.is_real() && kernel.header.memories[memory].is_global())
            {
                outputs.push(Node::Cells(own));
            }
        });

        let (varied, useful) = (graph.downstream(inputs), graph.upstream(outputs));
        let mut values = HandleSet::default();
        for node in varied.intersection(&useful) {
            match *node {
                Node::Value(value) => _ = values.insert(value),
                Node::Cells(own) => _ = cells.insert(own),
            }
        }
        let activity = Self { values, cells };
        activity.check(kernel, variables).map(|()| activity)
    }

    pub fn is_active(&self, value: Value) -> bool {
        self.values.contains(value)
    }

    /// Whether the instruction accesses cells that have a shadow.
    pub fn is_shadowed(&self, kernel: &Kernel, inst: &Inst) -> bool {
        cells_of(kernel, inst).is_some_and(|cells| self.cells.contains(&cells))
    }

    /// Refuses the first thing that has no derivative.
    fn check(&self, kernel: &Kernel, variables: &[Variable]) -> Result<()> {
        let mut refusal = None;
        kernel.body.walk(&mut |inst| {
            if refusal.is_none() {
                refusal = self
                    .objection(kernel, inst, variables)
                    .map(|reason| (inst.loc, reason));
            }
        });
        let mut order = AtomicOrder {
            activity: self,
            kernel,
            last: BTreeMap::new(),
            clash: None,
        };
        order.region(&kernel.body);
        let clash = order.clash.map(|loc| (loc, READ_WHILE_UPDATED.to_owned()));
        match refusal.or(clash) {
            Some((loc, reason)) => Err(refuse(kernel, loc, &reason)),
            None => Ok(()),
        }
    }

    fn objection(&self, kernel: &Kernel, inst: &Inst, variables: &[Variable]) -> Option<String> {
        let is_active = inst.results.iter().any(|&it| self.is_active(it));
        let reason = match inst.op {
            Op::Eval(Expr::Bitcast(ty, _)) if is_active && !ty.is_real() => {
                "the bits of a float have no derivative. Give the result one with `with_gradient`, or \
                 take the bits of `stop_gradient(x)`"
            }
            Op::Tile { .. } => {
                "matrix fragments and tile copies have no derivative. Call `matmul`, or write the loops"
            }
            _ if let Some(memory) = updates_halves(kernel, inst)
                && (self.is_shadowed(kernel, inst)
                    || variables.iter().any(|it| it.is_buffer(memory))) =>
            {
                "an atomic half has no derivative. Add in `f32`"
            }
            _ if !self.is_shadowed(kernel, inst) => return None,
            Op::Atomic {
                op: AtomicOp::Update(BinaryOp::Add | BinaryOp::Sub),
                ..
            } if is_active => {
                "the old value of an atomic depends on the order of the items, and so has no derivative"
            }
            Op::Atomic { op, .. }
                if !matches!(
                    op,
                    AtomicOp::Load
                        | AtomicOp::Store
                        | AtomicOp::Update(BinaryOp::Add | BinaryOp::Sub)
                ) =>
            {
                "of the atomic updates, only `fetch_add` and `fetch_sub` have a derivative. For an extreme, \
                 use `workgroup::max` or `algorithms::max`"
            }
            _ => return shadow_objection(kernel, cells_of(kernel, inst)?, variables),
        };
        Some(reason.to_owned())
    }
}

const READ_WHILE_UPDATED: &str = "this atomic may be read while other items add to it, and what is read then has no derivative. \
     Put a barrier between the two, or read it in a later launch";

pub(super) fn refuse(kernel: &Kernel, loc: Loc, reason: &str) -> Error {
    Error::refused(
        &kernel.header.name,
        loc,
        format!("it cannot be differentiated: {reason}"),
    )
}

/// Why cells that need a shadow cannot have one.
fn shadow_objection(kernel: &Kernel, (id, ty): Cells, variables: &[Variable]) -> Option<String> {
    let (memory, name) = (
        &kernel.header.memories[id],
        &kernel.header.memories[id].name,
    );
    let scale = if ty.is_half() { 2 } else { 1 };
    match variables.iter().find(|it| it.is_buffer(id)) {
        Some(&Variable::Buffer { element_bytes, .. })
            if element_bytes != scale * memory.element_bytes =>
        {
            Some(format!(
                "`{name}` holds halves beside other fields. Keep them in an array of their own"
            ))
        }
        None if memory.is_global() => Some(format!(
            "derivatives pass through `{name}`, which is written and then read. Give it an array of derivatives too"
        )),
        _ => None,
    }
}

impl Variable {
    fn has_param(&self, index: usize) -> bool {
        matches!(self, Self::Value { params, .. } if params.iter().any(|&(param, _)| param == index))
    }

    pub(super) fn is_buffer(&self, id: MemoryId) -> bool {
        matches!(*self, Self::Buffer { memory, .. } if memory == id)
    }
}

/// Looks for an atomic that one item may read or set while another adds to it.
struct AtomicOrder<'a> {
    activity: &'a Activity,
    kernel: &'a Kernel,
    /// The last kind of atomic access to each memory, since the last barrier that orders it.
    last: BTreeMap<MemoryId, std::mem::Discriminant<AtomicOp>>,
    clash: Option<Loc>,
}

impl AtomicOrder<'_> {
    fn region(&mut self, region: &Region) {
        for inst in &region.insts {
            match inst.op {
                Op::Barrier | Op::Allocate { .. } => {
                    self.last
                        .retain(|&memory, _| self.kernel.header.memories[memory].is_global());
                }
                Op::Atomic { op, memory, .. } if self.activity.is_shadowed(self.kernel, inst) => {
                    let kind = std::mem::discriminant(&op);
                    if self
                        .last
                        .insert(memory, kind)
                        .is_some_and(|last| last != kind)
                    {
                        self.clash.get_or_insert(inst.loc);
                    }
                }
                // The second time, the start of the body follows its end.
                Op::Loop { ref body, .. } if inst.any(&|it| matches!(it.op, Op::Atomic { .. })) => {
                    self.region(body);
                    self.region(body);
                }
                // A barrier that may be skipped orders nothing.
                _ => {
                    for inner in inst.op.regions() {
                        let before = self.last.clone();
                        self.region(inner);
                        for (memory, kind) in before {
                            self.last.entry(memory).or_insert(kind);
                        }
                    }
                }
            }
        }
    }
}
