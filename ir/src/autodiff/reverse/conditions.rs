//! Joins the conditions under which adjoints count.
//!
//! Each is a disjunction, mostly of one term for each output that a value flows to. Where values are coupled, two
//! share most of their terms. Joined as they come, they would make a graph with exponentially many paths, which
//! NVRTC does not finish compiling. So a term stands only once in each.

use std::collections::BTreeSet;

use crate::ir::*;

/// How far a condition is taken apart. The rest of it counts as one term.
const MAX_SPLITS: usize = 256;

/// That one of two conditions holds.
pub(super) struct Either {
    pub condition: Value,
    /// For each of the two, whether that is the same.
    pub is_same: [bool; 2],
}

pub(super) fn either(b: &mut Builder, conditions: [Value; 2]) -> Either {
    let terms = conditions.map(|it| terms(b, it));
    let lacks =
        [0, 1].map(|side| Vec::from_iter(terms[1 - side].difference(&terms[side]).copied()));
    let fuller = usize::from(lacks[1].len() < lacks[0].len());
    let more = match terms[0].is_disjoint(&terms[1]) {
        true => &[conditions[1 - fuller]],
        false => &lacks[fuller][..],
    };
    let join = |all, &term| b.binary(BinaryOp::Or, all, term);
    Either {
        condition: more.iter().fold(conditions[fuller], join),
        is_same: lacks.each_ref().map(Vec::is_empty),
    }
}

fn terms(b: &Builder, condition: Value) -> BTreeSet<Value> {
    let (mut terms, mut pending, mut splits) = (BTreeSet::new(), vec![condition], 0);
    while let Some(value) = pending.pop() {
        match b.definition(value) {
            Some(Expr::Binary(BinaryOp::Or, x, y)) if splits < MAX_SPLITS => {
                splits += 1;
                pending.extend([x, y]);
            }
            _ => _ = terms.insert(value),
        }
    }
    terms
}
