//! Finds, by line, what is likely to make a kernel slow on a GPU although the compiler has done what it can.

use std::collections::BTreeSet;
use std::fmt;

use gridlane_ir::ir::*;
use serde::{Deserialize, Serialize};

use super::model::{self, Access, AccessKind, LINE_BYTES, Setting};
use crate::gpu::{self, Lowering};

/// An atomic is contended if this many of a subgroup's updates go to the device's busiest line.
const CONTENDED: f64 = 1.0;

/// A warning about one line.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Advice {
    loc: Loc,
    concern: Concern,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Concern {
    LocalArray,
    Uncoalesced(String),
    Contended(String),
    OrderedSum,
}

impl fmt::Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.loc)?;
        match &self.concern {
            Concern::LocalArray => f.write_str("a local array stays in memory, since its index here is not a constant"),
            Concern::Uncoalesced(name) => write!(f, "the access to `{name}` is uncoalesced: neighbouring items use elements that are far apart"),
            Concern::Contended(name) => write!(f, "the atomic on `{name}` is contended: all the groups update the same few elements"),
            Concern::OrderedSum => f.write_str("this loop's sum keeps its order; `#[kernel(reassociate)]` would let several lanes share it"),
        }
    }
}

/// The warnings for a kernel, given the code for threads that a schedule has made of it.
pub fn advise(items: &Kernel, threads: &Kernel, cx: &Lowering<'_>) -> Vec<Advice> {
    let mut advice = BTreeSet::new();
    let mut warn = |loc: Loc, concern| {
        let loc = loc.without_call();
        advice.insert(Advice { loc, concern });
    };
    let definitions = threads.definitions();
    threads.body.walk(&mut |inst| {
        if let Op::Load { memory, index } = inst.op
            && threads.header.memories[memory].space == Space::Private
            && definitions.constant(index).is_none()
        {
            warn(inst.loc, Concern::LocalArray);
        }
    });

    let trace = model::trace(threads, Setting::of(cx));
    let mut is_held_back = false;
    for access in trace
        .accesses
        .iter()
        .filter(|it| threads.header.memories[it.memory].is_global() && it.times >= 0.5)
    {
        let memory = &threads.header.memories[access.memory];
        if access.kind == AccessKind::Atomic {
            if model::contention(access, Setting::of(cx)) >= CONTENDED
                && !cx.schedule.privatises
                && !cx.schedule.aggregates
            {
                warn(access.loc, Concern::Contended(memory.name.clone()));
            }
        } else if is_uncoalesced(access, memory) {
            is_held_back |= !access.loops.is_empty();
            warn(access.loc, Concern::Uncoalesced(memory.name.clone()));
        }
    }
    let size = cx.items.assumptions.size.as_ref();
    is_held_back |= size.is_some_and(|size| size.items < cx.items.info.saturation / 3);
    if is_held_back && cx.items.assumptions.extents.is_some() {
        gpu::ordered_sums(items)
            .into_iter()
            .for_each(|loc| warn(loc, Concern::OrderedSum));
    }
    advice.into_iter().collect()
}

/// A gather is left out: its indexes may well be in order.
fn is_uncoalesced(access: &Access, memory: &Memory) -> bool {
    let request = access.request;
    let has_a_line_each = request.lines > 4.0 && request.lines >= request.addresses;
    has_a_line_each && !access.origin.has_data && memory.element_bytes < LINE_BYTES
}
