//! Drops the zeroing of shared memory that is always written before it is read.
//!
//! ```text
//! allocate m2, 256
//! store m2[local_index], v1   =>   store m2[local_index], v1
//! barrier                          barrier
//! v2 = load m2[v7]                 v2 = load m2[v7]
//! ```
//!
//! The workgroup's shape is known, so an index or a guard that depends only on the item's local
//! position is simply computed for every item. This holds only for full workgroups. A read that no
//! barrier orders after its write is a race, which may give anything.

use crate::analysis::local::LocalValues;
use crate::analysis::uniformity::{Loads, Uniformity};
use crate::ir::*;

/// The most expressions to compute for every item.
const FUEL: usize = 400;

/// Rewrites a kernel that runs in full workgroups of this shape.
pub fn drop_unread(kernel: &mut Kernel, workgroup: &[usize]) {
    let uniformity = Uniformity::new(kernel, Loads::MayRace);
    let mut locals = LocalValues::new(kernel, workgroup, FUEL);
    // One that is nested may run again, and then also keeps the new writes from the old reads.
    let unread = |(position, inst): (usize, &Inst)| {
        let Op::Allocate { memory, .. } = inst.op else {
            return false;
        };
        let bytes = kernel.header.memories[memory].bytes() as usize;
        let everyone = vec![true; workgroup.iter().product()];
        let mut search = Search {
            kernel,
            uniformity: &uniformity,
            memory,
            locals: &mut locals,
        };
        let rest = &kernel.body.insts[position + 1..];
        search.is_covered(rest, &mut vec![false; bytes], &everyone, true)
    };
    let unread: Vec<bool> = kernel.body.insts.iter().enumerate().map(unread).collect();
    let mut unread = unread.into_iter();
    kernel.body.insts.retain(|_| unread.next() != Some(true));
}

struct Search<'a> {
    kernel: &'a Kernel,
    uniformity: &'a Uniformity,
    memory: MemoryId,
    locals: &'a mut LocalValues,
}

impl Search<'_> {
    /// Whether the instructions read only bytes that are `written`, which they add to. At most the
    /// `active` items run them, and if `certain` then all of those do.
    fn is_covered(
        &mut self,
        insts: &[Inst],
        written: &mut Vec<bool>,
        active: &[bool],
        mut certain: bool,
    ) -> bool {
        for inst in insts {
            if !written.contains(&false) {
                return true;
            }
            let touches = |inst: &Inst| inst.op.touches(self.memory);
            if inst.any(&touches) && !self.covers(inst, written, active, certain) {
                return false;
            }
            certain &= inst.escapes().is_empty() || self.leaves_together(inst);
        }
        true
    }

    /// Whether the instruction is an exit test on no item's own position or data.
    fn leaves_together(&self, inst: &Inst) -> bool {
        matches!(&inst.op, Op::If { cond, then, otherwise }
            if then.insts.iter().chain(&otherwise.insts).all(|inner| inner.escapes().is_empty())
                && self.uniformity.of(*cond).is_uniform())
    }

    fn covers(
        &mut self,
        inst: &Inst,
        written: &mut Vec<bool>,
        active: &[bool],
        certain: bool,
    ) -> bool {
        match &inst.op {
            Op::Store { index, values, .. } => {
                if let Some(bytes) = self.bytes(*index, values[0], active).filter(|_| certain) {
                    for byte in bytes {
                        written[byte] = true;
                    }
                }
                true
            }
            Op::Load { index, .. } => {
                let bytes = self.bytes(*index, inst.result(), active);
                bytes.is_some_and(|bytes| bytes.into_iter().all(|byte| written[byte]))
            }
            Op::If {
                cond,
                then,
                otherwise,
            } if let Some(cond) = self.locals.get(*cond) => [(1, then), (0, otherwise)]
                .into_iter()
                .all(|(truth, region)| {
                    let taking = active
                        .iter()
                        .zip(&*cond)
                        .map(|(&on, cond)| on && cond.bits() == truth);
                    self.is_covered(&region.insts, written, &taking.collect::<Vec<_>>(), certain)
                }),
            Op::Atomic { .. } | Op::Tile { .. } => false,
            // What these write counts inside them only, since they may be skipped or left early.
            op => {
                let parts =
                    matches!(op, Op::If { cond, .. } if !self.uniformity.of(*cond).is_uniform());
                let mut regions = op.regions().into_iter();
                regions.all(|region| {
                    self.is_covered(
                        &region.insts,
                        &mut written.clone(),
                        active,
                        certain && !parts,
                    )
                })
            }
        }
    }

    /// The bytes within the memory that the active items access, if they are known.
    fn bytes(&mut self, index: Value, accessed: Value, active: &[bool]) -> Option<Vec<usize>> {
        let size = self.kernel.ty(accessed).bytes();
        let slots = self.kernel.header.memories[self.memory].bytes() / size;
        let indexes = self.locals.get(index)?;
        let used = indexes
            .iter()
            .zip(active)
            .filter(|(index, on)| **on && index.bits() < slots);
        Some(
            used.flat_map(|(index, _)| index.bits() * size..(index.bits() + 1) * size)
                .map(|byte| byte as usize)
                .collect(),
        )
    }
}
