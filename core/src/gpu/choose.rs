//! Chooses a plan.

use super::{Lowering, Plan};
use crate::ir::*;

/// How much of an axis a workgroup can cover without leaving most of its threads idle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Room(usize);

impl Room {
    /// The classes are few, since each is a variant.
    pub fn of(extent: u64, plentiful: bool) -> Self {
        Self(match extent {
            0..=1 => 1,
            2..=8 => 4,
            256.. if plentiful => usize::MAX,
            _ => 32,
        })
    }

    /// For the first axis, which takes whatever the others leave.
    pub const UNLIMITED: Self = Self(usize::MAX);
}

const THREADS: usize = 256;

fn thread_shape(room: &[Room]) -> Vec<usize> {
    let mut left = THREADS;
    let mut shape = vec![1; room.len()];
    for axis in (0..room.len()).rev() {
        shape[axis] = left
            .min(room[axis].0)
            .min(if axis > 0 && axis + 1 == room.len() {
                64
            } else {
                THREADS
            });
        left /= shape[axis];
    }
    shape
}

pub(super) fn choose(lowering: &Lowering<'_>) -> (Plan, Kernel, &'static str) {
    let tile = lowering
        .traits
        .room
        .as_deref()
        .map_or(lowering.workgroup.to_vec(), thread_shape);
    let plans = lowering
        .traits
        .plan
        .clone()
        .into_iter()
        .chain([Plan::plain(&tile)]);
    plans
        .filter_map(|plan| lowering.widen(&plan).map(|ir| (plan, ir, "")))
        .next()
        .expect("plain")
}
