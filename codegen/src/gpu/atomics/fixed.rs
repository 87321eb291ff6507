//! The values that are fixed for the whole of a thread, and which threads agree on each.

use gridlane_ir::ir::*;
use gridlane_ir::passes::rewrite::{Fold, Rewriter};

use super::{MAX_TOTALS, Update};
use crate::gpu::THREAD;

/// The values of a kernel that are computed from the inputs alone.
pub(super) struct Fixed(HandleMap<Value, Spread>);

impl Fixed {
    /// Finds them in the source, and writes them all here.
    pub fn compute(r: &mut Rewriter<'_>, subgroup_size: usize) -> Self {
        let (source, mut insts) = (r.source, Vec::new());
        let spreads = spreads(source, subgroup_size);
        source.body.walk(&mut |inst| {
            let is_fixed = inst.results.first().is_some_and(|&it| spreads.contains(it));
            insts.extend(is_fixed.then_some(inst));
        });
        r.insts(&mut Fold, insts);
        Self(spreads)
    }

    pub fn spread(&self, value: Value) -> Option<Spread> {
        self.0.get(value).copied()
    }

    /// The different indexes of these updates, as they were written, if they are few and all fixed.
    pub fn few_indexes(
        &self,
        r: &Rewriter<'_>,
        updates: &[Update<'_>],
    ) -> Option<Vec<(Value, Spread)>> {
        let index = |it: &Update<'_>| {
            self.spread(it.index)
                .map(|spread| (r.value(it.index), spread))
        };
        let mut indexes = updates.iter().map(index).collect::<Option<Vec<_>>>()?;
        indexes.sort();
        indexes.dedup_by_key(|(index, _)| *index);
        (indexes.len() <= MAX_TOTALS).then_some(indexes)
    }
}

/// Which threads agree on a fixed value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Spread {
    Workgroup,
    Subgroup,
    Thread,
}

fn spreads(kernel: &Kernel, subgroup_size: usize) -> HandleMap<Value, Spread> {
    let definitions = kernel.definitions();
    let is_thread = |value| matches!(definitions.get(value), Some(&Expr::Cast(Type::U32, of)) if definitions.get(of) == Some(&Expr::Input(THREAD)));
    let is_whole =
        |divisor: Option<u64>| divisor.is_some_and(|it| it.is_multiple_of(subgroup_size as u64));
    let constant = |value| definitions.constant(value).map(Scalar::bits);
    let mut spreads = HandleMap::new();
    kernel.body.walk(&mut |inst| {
        let spread = match inst.op {
            Op::Eval(Expr::Input(THREAD)) => Some(Spread::Thread),
            Op::Eval(Expr::Binary(BinaryOp::Div, a, b))
                if is_thread(a) && is_whole(constant(b)) =>
            {
                Some(Spread::Subgroup)
            }
            Op::Eval(Expr::Binary(BinaryOp::Shr, a, b))
                if is_thread(a) && is_whole(constant(b).map(|count| 1 << (count % 32))) =>
            {
                Some(Spread::Subgroup)
            }
            Op::Eval(expr) => expr
                .operands()
                .iter()
                .try_fold(Spread::Workgroup, |all, &it| {
                    Some(all.max(*spreads.get(it)?))
                }),
            _ => None,
        };
        if let Some(spread) = spread {
            spreads.insert(inst.result(), spread);
        }
    });
    spreads
}
