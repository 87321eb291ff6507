//! Turns an early `return` or `continue` into an `if` around what follows it.
//!
//! ```text
//! block L0 {                       block L0 {
//!   if v0 { break L0 }       =>      if v0 {} else { store m0[v1], v2 }
//!   store m0[v1], v2               }
//! }
//! ```
//!
//! Most blocks then have no break left, and melt into their surroundings. Items that part at an
//! `if` meet again at its end, which is what makes it easy to widen.

use super::rewrite::one;
use crate::ir::*;

/// Each exit that is turned nests the rest one level deeper.
const MAX_NESTING: usize = 48;

/// Rewrites every block of the kernel.
pub fn nest(kernel: &mut Kernel) {
    let mut body = std::mem::take(&mut kernel.body);
    visit(&mut body, kernel, 0);
    kernel.body = body;
}

fn visit(region: &mut Region, kernel: &mut Kernel, depth: usize) {
    for inst in &mut region.insts {
        if let Op::Block { label, body } = &mut inst.op {
            let results = inst.results.iter().map(|&value| kernel.ty(value)).collect();
            Block {
                label: *label,
                results,
                kernel,
            }
            .nest(body, depth + 1);
        }
        for inner in inst.op.regions_mut() {
            visit(inner, kernel, depth + 1);
        }
    }
}

struct Block<'a> {
    label: Label,
    results: Vec<Type>,
    kernel: &'a mut Kernel,
}

impl Block<'_> {
    /// Rewrites a region for which to yield is to leave the block.
    fn nest(&mut self, region: &mut Region, depth: usize) {
        let target = Some(self.label);
        if region.exit.target == target {
            (region.exit.target, region.exit.loc) = (None, Loc::default());
        }
        let exits = |inst: &Inst| {
            matches!(&inst.op, Op::If { then, otherwise, .. }
                if then.exit.target == target || otherwise.exit.target == target)
        };
        if let Some(position) = region.insts.iter().position(exits)
            && depth < MAX_NESTING
        {
            self.sink_rest(region, position);
        }
        if let Some(Inst {
            op: Op::If {
                then, otherwise, ..
            },
            results,
            ..
        }) = region.insts.last_mut()
            && region.exit.target.is_none()
            && region.exit.values == *results
        {
            self.nest(then, depth + 1);
            self.nest(otherwise, depth + 1);
        }
    }

    /// Moves all that follows the `if` at `position` into its branch that carries on, if any does.
    fn sink_rest(&mut self, region: &mut Region, position: usize) {
        let rest = region.insts.split_off(position + 1);
        let inst = &mut region.insts[position];
        let results: Values = self
            .results
            .iter()
            .map(|&ty| self.kernel.values.push(ty))
            .collect();
        let exit = Exit {
            target: None,
            values: results.clone(),
            loc: Loc::default(),
        };
        let exit = std::mem::replace(&mut *region.exit, exit);
        let old_results = std::mem::replace(&mut inst.results, results);
        if let Some(branch) = inst
            .op
            .regions_mut()
            .into_iter()
            .find(|branch| branch.yields())
        {
            // A bit-cast to a value's own type is a copy, which the next rewrite folds away.
            for (result, &value) in old_results.into_iter().zip(&branch.exit.values) {
                let op = Op::Eval(Expr::Bitcast(self.kernel.ty(result), value));
                branch
                    .insts
                    .push(self.kernel.new_inst(op, one(result), inst.loc));
            }
            branch.insts.extend(rest);
            *branch.exit = exit;
        }
    }
}
