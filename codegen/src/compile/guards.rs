//! The comparisons that a launch's facts may decide. Each outcome is a variant, so they are few.

use gridlane_ir::analysis::def_use::DefUse;
use gridlane_ir::analysis::uniformity::{Loads, Uniformity};
use gridlane_ir::ir::*;
use gridlane_ir::tile::copy::Copy;

/// The tests of how far an integer is from its type's greatest value, such as `..=` and `step_by` make
/// in each iteration. Hardly any launch comes near.
pub fn of_overflow(kernel: &Kernel, definitions: &HandleMap<Value, Expr>) -> Vec<Value> {
    let mut guards = Vec::new();
    kernel.body.walk(&mut |inst| {
        if let Op::Eval(Expr::Compare(CompareOp::Lt | CompareOp::Le, a, b)) = inst.op
            && [a, b].into_iter().any(|it| is_headroom(it, definitions))
        {
            guards.push(inst.result());
        }
    });
    guards
}

fn is_headroom(value: Value, definitions: &HandleMap<Value, Expr>) -> bool {
    match definitions.get(value) {
        Some(&Expr::Cast(_, from)) => is_headroom(from, definitions),
        Some(&Expr::Binary(BinaryOp::Sub, from, _)) => definitions
            .constant(from)
            .is_some_and(|it| it.ty().is_int() && it.as_int() == it.ty().max_int()),
        _ => false,
    }
}

/// The tests of an item's position that a branch or a selection depends on.
///
/// With tiles, a test that the whole group shares counts too if it is part of one of those, as that of a
/// fragment's columns is.
pub fn of_position(kernel: &Kernel, has_tiles: bool) -> Vec<Value> {
    let uniformity = Uniformity::new(kernel, Loads::MayRace);
    let varies = |&value: &Value| !uniformity.of(value).is_uniform();
    let mut conditions = Vec::new();
    kernel.body.walk(&mut |inst| {
        if let Op::If { cond, .. } | Op::Eval(Expr::Select(cond, ..)) = inst.op {
            conditions.push(cond);
        }
    });
    conditions.retain(|it| !has_tiles || varies(it));
    let mut guards = comparisons(kernel, conditions);
    guards.retain(|it| has_tiles || varies(it));
    guards
}

/// The tests behind one of the conditions of each tile's copy.
pub fn of_copies(kernel: &Kernel, condition: fn(Copy) -> Value) -> Vec<Value> {
    let mut conditions = Vec::new();
    kernel
        .body
        .walk(&mut |inst| conditions.extend(Copy::made_by(inst).map(condition)));
    comparisons(kernel, conditions)
}

/// The comparisons that some conditions are made of.
fn comparisons(kernel: &Kernel, conditions: Vec<Value>) -> Vec<Value> {
    let def_use = DefUse::new(kernel, |inst| {
        matches!(
            inst.op,
            Op::Eval(Expr::Unary(..) | Expr::Binary(..) | Expr::Select(..))
        )
    });
    let (decides, mut found) = (def_use.closure(conditions), Vec::new());
    kernel.body.walk(&mut |inst| {
        if matches!(inst.op, Op::Eval(Expr::Compare(..))) && decides.contains(inst.result()) {
            found.push(inst.result());
        }
    });
    found
}

/// Those of the guards that depend on an extent of a view, as the tests for a ragged tile do.
pub fn of_edges(kernel: &Kernel, guards: &[Value]) -> Vec<Value> {
    let mut from_extents = HandleSet::default();
    kernel.body.walk(&mut |inst| {
        let depends = match inst.op {
            Op::Eval(Expr::Input(Input::Param(index))) => {
                kernel.header.params[index].role == Role::Extent
            }
            Op::Eval(expr) => expr.operands().iter().any(|&it| from_extents.contains(it)),
            _ => false,
        };
        from_extents.extend(depends.then(|| inst.result()));
    });
    let is_edge = |&guard: &Value| from_extents.contains(guard);
    guards.iter().copied().filter(is_edge).collect()
}
