//! The graph of what each value's derivative depends on.

use super::flows::Flows;
use crate::analysis::def_use::for_each_hand_over;
use crate::ir::*;

/// The scalars of one type in one memory.
pub(super) type Cells = (MemoryId, Type);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Node {
    Value(Value),
    Cells(Cells),
}

/// The cells that an instruction accesses.
pub(super) fn cells_of(kernel: &Kernel, inst: &Inst) -> Option<Cells> {
    Some((inst.op.access()?.0, kernel.ty(inst.accessed()[0])))
}

/// The memory of an atomic half, which is accessed as its bits.
pub(super) fn updates_halves(kernel: &Kernel, inst: &Inst) -> Option<MemoryId> {
    let (memory, ty) = cells_of(kernel, inst)?;
    (matches!(inst.op, Op::Atomic { .. }) && ty == Type::U16).then_some(memory)
}

pub(super) fn graph(kernel: &Kernel) -> Flows<Node> {
    let mut graph = Flows::default();
    for_each_hand_over(kernel, |from, to| {
        graph.link(Node::Value(from), Node::Value(to))
    });
    kernel.body.walk(&mut |inst| {
        if let Some(cells) = cells_of(kernel, inst).map(Node::Cells) {
            inst.op.operands()[1..]
                .iter()
                .for_each(|&it| graph.link(Node::Value(it), cells));
            inst.results
                .iter()
                .for_each(|&it| graph.link(cells, Node::Value(it)));
        }
        if let Some(memory) = updates_halves(kernel, inst) {
            for half in [Type::F16, Type::BF16] {
                let [bits, half] = [Type::U16, half].map(|ty| Node::Cells((memory, ty)));
                graph.link(bits, half);
                graph.link(half, bits);
            }
        }
        for source in sources(kernel, inst) {
            graph.link(Node::Value(source), Node::Value(inst.result()));
        }
    });
    graph
}

/// The operands that the result of an expression, or of its like, changes with smoothly or by their bits.
fn sources(kernel: &Kernel, inst: &Inst) -> Values {
    use UnaryOp::{Ceil, Floor, Round, RoundEven, Trunc};
    match inst.op {
        Op::Eval(Expr::Compare(..) | Expr::Unary(Floor | Ceil | Trunc | Round | RoundEven, _)) => {
            Values::new()
        }
        Op::Eval(Expr::Cast(to, from)) if kernel.ty(from).is_real() && !to.is_real() => {
            Values::new()
        }
        Op::Eval(Expr::Select(_, a, b)) => Values::from_slice(&[a, b]),
        Op::Eval(Expr::Binary(BinaryOp::CopySign, magnitude, _)) => {
            Values::from_slice(&[magnitude])
        }
        Op::Eval(_) => inst.op.operands(),
        Op::Collective { ref operands, .. } => Values::from_slice(&operands[..1]),
        Op::Linearised(ref operands) => operands[1..].iter().copied().step_by(2).collect(),
        _ => Values::new(),
    }
}
