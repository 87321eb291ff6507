//! Jump threading for exits: an arm that settles the test after it leaves at once. `while let` and `?` make
//! such code of a function that returns an `Option`.
//!
//! ```text
//! v3, v4 = if v0 { yield true, load m0[v1] }         v3, v4 = if v0 { yield true, load m0[v1] }
//!          else { yield false, 0 }              =>            else { break L0, v2 }
//! if !v3 { break L0, v2 }                            if !v3 { break L0, v2 }
//! ```
//!
//! Only expressions lie between the two, so nothing is skipped that could be seen. The test that is left
//! usually folds away.

use crate::ir::*;

/// Rewrites every region of the kernel.
pub fn thread_exits(kernel: &mut Kernel) {
    let definitions = kernel.definitions();
    visit(&mut kernel.body, &definitions);
}

fn visit(region: &mut Region, definitions: &HandleMap<Value, Expr>) {
    for position in 0..region.insts.len() {
        let (before, rest) = region.insts.split_at_mut(position + 1);
        let inst = &mut before[position];
        for inner in inst.op.regions_mut() {
            visit(inner, definitions);
        }
        if let Op::If {
            then, otherwise, ..
        } = &mut inst.op
            && then.yields()
            && otherwise.yields()
            && let Some(test) = Test::after(&inst.results, rest, definitions)
        {
            let settles = |arm: &&mut Region| {
                definitions.constant(arm.exit.values[test.flag]) == Some(test.leaves_if.into())
            };
            if let Some(arm) = [then, otherwise].into_iter().find(settles) {
                *arm.exit = test.exit_from(arm, &inst.results);
            }
        }
    }
}

/// An exit that depends on one of a branch's results.
struct Test<'a> {
    /// Its position among them.
    flag: usize,
    leaves_if: bool,
    exit: &'a Exit,
}

impl<'a> Test<'a> {
    fn after(
        results: &[Value],
        rest: &'a [Inst],
        definitions: &HandleMap<Value, Expr>,
    ) -> Option<Self> {
        results.first()?;
        let position = rest.iter().position(|it| !matches!(it.op, Op::Eval(_)))?;
        let Op::If { cond, then, .. } = &rest[position].op else {
            return None;
        };
        let (flag, leaves_if) = match definitions.get(*cond) {
            Some(&Expr::Unary(UnaryOp::Not, flag)) => (flag, false),
            _ => (*cond, true),
        };
        let is_too_late = |inst: &Inst| then.exit.values.contains(&inst.result());
        let only_leaves = then.insts.is_empty() && !then.yields();
        (only_leaves && !rest[..position].iter().any(is_too_late)).then_some(Self {
            flag: results.iter().position(|&it| it == flag)?,
            leaves_if,
            exit: &then.exit,
        })
    }

    /// The same exit, from the end of an arm of the branch with these results.
    fn exit_from(&self, arm: &Region, results: &[Value]) -> Exit {
        let in_arm = |value: &Value| {
            let position = results.iter().position(|it| it == value);
            position.map_or(*value, |at| arm.exit.values[at])
        };
        Exit {
            values: self.exit.values.iter().map(in_arm).collect(),
            ..*self.exit
        }
    }
}
