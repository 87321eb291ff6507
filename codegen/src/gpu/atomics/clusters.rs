//! Finds the *clusters* of a subgroup whose lanes agree on a value: those that differ only in the bits of their
//! numbers that it does not depend on.

use gridlane_ir::ir::*;

use super::lockstep::Lockstep;
use crate::gpu::{THREAD, grid};

/// A way to cut a subgroup into clusters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Cluster {
    /// The bits in which the numbers of one cluster's lanes differ.
    bits: u64,
    lanes: u64,
}

impl Cluster {
    pub fn bits(self) -> impl Iterator<Item = u64> {
        let all = (0..self.lanes.ilog2()).map(|position| 1 << position);
        all.filter(move |bit| self.bits & bit != 0)
    }

    /// Whether a mask, which holds in some lane of the subgroup, holds in one of this lane's cluster.
    pub fn any(self, b: &mut Builder, mask: Value) -> Value {
        if self.bits == self.lanes - 1 || b.as_const(mask).is_some() {
            return b.constant(true);
        }
        let thread = grid::thread(b);
        let first = b.binary_imm(BinaryOp::And, thread, (self.lanes - 1) & !self.bits);
        let first = b.cast(Type::U64, first);
        let ballot = b.collective(Scope::Subgroup, Collective::Ballot, &[mask]);
        let onwards = b.binary(BinaryOp::Shr, ballot, first);
        let members = (0..self.lanes).filter(|lane| lane & !self.bits == 0);
        let own = b.binary_imm(
            BinaryOp::And,
            onwards,
            members.map(|lane| 1 << lane).sum::<u64>(),
        );
        b.compare_imm(CompareOp::Ne, own, 0)
    }
}

/// For each value that a lane computes even outside the mask, the bits of its number that it depends on.
pub(super) struct Clusters {
    bits: HandleMap<Value, u64>,
    lanes: u64,
}

impl Clusters {
    pub fn new(kernel: &Kernel, lockstep: &Lockstep, lanes: u64) -> Self {
        let (definitions, mut bits) = (kernel.definitions(), HandleMap::new());
        // The values that are the thread's number, shifted right by this much.
        let mut shifts = HandleMap::<Value, u32>::new();
        let constant = |value| definitions.constant(value).map(Scalar::bits);
        kernel.body.walk(&mut |inst| {
            let Op::Eval(expr) = inst.op else { return };
            let of = |&value: &Value| match lockstep.is_common(value) {
                true => 0,
                false => bits.get(value).map_or(lanes - 1, |&it| it),
            };
            let mut own = expr.operands().iter().map(of).fold(0, |all, it| all | it);
            let shift = match expr {
                Expr::Input(THREAD) => Some(0),
                Expr::Cast(Type::U32 | Type::U64, a) => shifts.get(a).copied(),
                Expr::Binary(BinaryOp::Shr, a, count) if shifts.get(a) == Some(&0) => {
                    constant(count).filter(|&it| it < 32).map(|it| it as u32)
                }
                Expr::Binary(BinaryOp::And, a, mask)
                    if let (Some(shift), Some(mask)) = (shifts.get(a), constant(mask)) =>
                {
                    own &= mask << shift;
                    None
                }
                _ => None,
            };
            if let Some(shift) = shift {
                shifts.insert(inst.result(), shift);
                own = (lanes - 1) >> shift << shift;
            }
            bits.insert(inst.result(), own);
        });
        Self { bits, lanes }
    }

    /// The largest clusters that agree on a value, unless they are single lanes.
    pub fn of(&self, value: Value, lockstep: &Lockstep) -> Option<Cluster> {
        let (lanes, is_common) = (self.lanes, lockstep.is_common(value));
        let used = if is_common { 0 } else { *self.bits.get(value)? };
        let bits = (lanes - 1) & !used;
        (bits != 0).then_some(Cluster { bits, lanes })
    }
}
