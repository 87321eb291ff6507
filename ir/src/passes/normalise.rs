//! Loop normalisation: a loop from `a` to `a + n` gets a second counter, from 0 to `n`, which ends it.
//!
//! ```text
//! loop L0 (j) from (i) {           loop L0 (j, k) from (i, 0) {
//!   if i + 8 <= j { break L0 }       if 8 <= k { break L0 }
//!   ...                      =>      ...
//!   yield j + 1                      yield j + 1, k + 1
//! }                                }
//! ```
//!
//! A window around an item is then seen to have a constant length, and can be unrolled. An item's row is
//! seen to be as long as its neighbours'. The launch's [`Facts`] rule out that either end has wrapped.
//! Values keep their names, so the facts still apply afterwards.

use super::rewrite::one;
use crate::analysis::affine::Polynomials;
use crate::analysis::def_use::DefUse;
use crate::analysis::loops::Loop;
use crate::analysis::ranges::Facts;
use crate::ir::*;

/// Rewrites the kernel that the facts were found for, and extends them to its new values.
pub fn normalise_loops(kernel: &mut Kernel, facts: &mut Facts) {
    if facts.plain_loops.is_empty() {
        return;
    }
    let lengths = lengths(kernel, facts);
    let (mut body, first_new) = (std::mem::take(&mut kernel.body), kernel.values.len());
    visit(&mut body, kernel, &lengths);
    kernel.body = body;
    // Each new integer lies between zero and a loop's length, which fits.
    let new = kernel.values.iter().skip(first_new);
    let long = new.filter(|(_, ty)| ty.narrowed().is_some());
    facts.fitting.extend(long.map(|(value, _)| value));
}

/// A loop's bound less its start.
#[derive(Clone, Copy)]
enum Distance {
    Constant(Scalar),
    Value(Value),
}

#[derive(Clone, Copy)]
struct Length {
    distance: Distance,
    /// The position of the counted exit in the body.
    position: usize,
    is_inclusive: bool,
}

fn lengths(kernel: &Kernel, facts: &Facts) -> HandleMap<Label, Length> {
    let (definitions, mut exits) = (kernel.definitions(), Vec::new());
    kernel.body.walk(&mut |inst| {
        let of_loop = Loop::of(inst, kernel, &definitions);
        let of_loop = of_loop.filter(|it| facts.plain_loops.contains(it.label));
        exits.extend(of_loop.and_then(|it| Some((it.label, it.counted_exit()?))));
    });
    let ends = exits
        .iter()
        .flat_map(|(_, exit)| [exit.counter.start, exit.bound]);
    let polynomials = Polynomials::new(kernel, &DefUse::of_expressions(kernel).closure(ends));

    let mut lengths = HandleMap::new();
    for (label, exit) in exits {
        let ty = kernel.ty(exit.bound);
        let difference = polynomials
            .of(exit.bound)
            .minus(&polynomials.of(exit.counter.start), ty);
        let constant = Scalar::from_bits(ty, difference.constant);
        // An unsigned value must not stand for a negative distance, and the new counter must fit in 32 bits.
        let is_exact = |value| match ty.narrowed() {
            Some(_) => facts.fitting.contains(value),
            None => !ty.is_unsigned(),
        };
        let is_bare = constant.bits() == 0 && !exit.is_inclusive;
        let distance = match Vec::from_iter(difference.terms).as_slice() {
            [] if (0..1 << 30).contains(&constant.as_signed()) => Distance::Constant(constant),
            [(product, 1)]
                if let [value] = product[..]
                    && is_bare
                    && is_exact(value) =>
            {
                Distance::Value(value)
            }
            _ => continue,
        };
        if definitions
            .constant(exit.counter.step)
            .is_some_and(|step| step.bits() == 1)
        {
            let length = Length {
                distance,
                position: exit.position,
                is_inclusive: exit.is_inclusive,
            };
            lengths.insert(label, length);
        }
    }
    lengths
}

fn visit(region: &mut Region, kernel: &mut Kernel, lengths: &HandleMap<Label, Length>) {
    for mut inst in std::mem::take(&mut region.insts) {
        for inner in inst.op.regions_mut() {
            visit(inner, kernel, lengths);
        }
        if let Some(&length) = inst.op.label().and_then(|label| lengths.get(label)) {
            add_counter(&mut inst, length, &mut region.insts, kernel);
        }
        region.insts.push(inst);
    }
}

fn add_counter(inst: &mut Inst, length: Length, before: &mut Vec<Inst>, kernel: &mut Kernel) {
    let Op::Loop {
        params, init, body, ..
    } = &mut inst.op
    else {
        return;
    };
    let ty = match length.distance {
        Distance::Constant(constant) => constant.ty(),
        Distance::Value(value) => kernel.ty(value),
    };
    let counter = kernel.values.push(ty);
    let mut eval = |insts: &mut Vec<Inst>, ty, expr| {
        let result = kernel.values.push(ty);
        insts.push(kernel.new_inst(Op::Eval(expr), one(result), inst.loc));
        result
    };
    let [zero, step] = [0, 1].map(|it| eval(before, ty, Expr::Const(Scalar::int(ty, it))));
    let bound = match length.distance {
        Distance::Constant(constant) => eval(before, ty, Expr::Const(constant)),
        Distance::Value(value) => value,
    };
    params.push(counter);
    init.push(zero);

    let mut rest = body.insts.split_off(length.position);
    let op = if length.is_inclusive {
        CompareOp::Lt
    } else {
        CompareOp::Le
    };
    let is_done = eval(
        &mut body.insts,
        Type::Bool,
        Expr::Compare(op, bound, counter),
    );
    *rest[0].op.operands_mut()[0] = is_done;
    body.insts.extend(rest);
    let next = eval(
        &mut body.insts,
        ty,
        Expr::Binary(BinaryOp::Add, counter, step),
    );
    body.exit.values.push(next);
}
