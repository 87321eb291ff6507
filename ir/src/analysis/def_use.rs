//! The def-use graph, for backward slices: which values flow into which.

use crate::ir::*;

/// For each value, the values that it is computed from.
pub struct DefUse {
    edges: HandleMap<Value, Values>,
}

impl DefUse {
    /// Links each result or parameter of a construct to what is handed to it, and each other
    /// result to the operands of its instruction, if `follow` says so.
    pub fn new(kernel: &Kernel, follow: impl Fn(&Inst) -> bool) -> Self {
        let mut def_use = Self {
            edges: HandleMap::new(),
        };
        for_each_hand_over(kernel, |from, to| def_use.link(from, to));
        kernel.body.walk(&mut |inst| {
            if inst.op.regions().is_empty() && follow(inst) {
                for &result in &inst.results {
                    def_use.edges.insert(result, inst.op.operands());
                }
            }
        });
        def_use
    }

    /// Follows expressions, and no other instruction.
    pub fn of_expressions(kernel: &Kernel) -> Self {
        Self::new(kernel, |inst| matches!(inst.op, Op::Eval(_)))
    }

    fn link(&mut self, from: Value, to: Value) {
        match self.edges.get_mut(to) {
            Some(def_use) => def_use.push(from),
            None => _ = self.edges.insert(to, Values::from_slice(&[from])),
        }
    }

    /// The roots, and all that flows into them.
    pub fn closure(&self, roots: impl IntoIterator<Item = Value>) -> HandleSet<Value> {
        let mut reached = HandleSet::default();
        self.extend(&mut reached, roots);
        reached
    }

    /// Adds more roots to a closure.
    pub fn extend(&self, reached: &mut HandleSet<Value>, roots: impl IntoIterator<Item = Value>) {
        let mut pending: Vec<Value> = roots.into_iter().collect();
        while let Some(value) = pending.pop() {
            if reached.insert(value) {
                pending.extend(self.edges.get(value).into_iter().flatten());
            }
        }
    }
}

/// Visits each value that a loop starts with or a region ends with, and the parameter or result that takes it.
pub(crate) fn for_each_hand_over(kernel: &Kernel, mut visit: impl FnMut(Value, Value)) {
    let mut hand_over = |from: &Values, to: &Values| {
        from.iter().zip(to).for_each(|(&from, &to)| visit(from, to));
    };
    let mut results_of = HandleMap::<Label, &Values>::new();
    kernel.body.walk(&mut |inst| {
        if let Some(label) = inst.op.label() {
            results_of.insert(label, &inst.results);
        }
        let mut yields_to = &inst.results;
        if let Op::Loop { params, init, .. } = &inst.op {
            hand_over(init, params);
            yields_to = params;
        }
        for Region { exit, .. } in inst.op.regions() {
            let receivers = exit.target.map_or(yields_to, |label| results_of[label]);
            hand_over(&exit.values, receivers);
        }
    });
}

/// For each of the kernel's parameters, whether a read of it is among `values`.
pub fn params_among(kernel: &Kernel, values: &HandleSet<Value>) -> Vec<bool> {
    let mut among = vec![false; kernel.header.params.len()];
    kernel.body.walk(&mut |inst| {
        if let Op::Eval(Expr::Input(Input::Param(index))) = inst.op {
            among[index] |= values.contains(inst.result());
        }
    });
    among
}

/// The values that anything reads.
pub fn used_values(kernel: &Kernel) -> HandleSet<Value> {
    let mut used = HandleSet::default();
    kernel.body.walk(&mut |inst| used.extend(inst.reads()));
    used
}

/// The values that a construct reads but does not define, in the order of their first use.
pub fn free_values(construct: &Inst) -> Vec<Value> {
    let (mut read, mut known) = (Vec::new(), HandleSet::default());
    construct.walk(&mut |inst| {
        read.extend(inst.reads());
        known.extend(inst.results.iter().copied());
        if let Op::Loop { params, .. } = &inst.op {
            known.extend(params.iter().copied());
        }
    });
    read.retain(|&value| known.insert(value));
    read
}

/// How many times each value is read, by its index.
pub fn count_reads(kernel: &Kernel) -> Vec<usize> {
    let mut reads = vec![0; kernel.values.len()];
    kernel.body.walk(&mut |inst| {
        for value in inst.reads() {
            reads[value.index()] += 1;
        }
    });
    reads
}
