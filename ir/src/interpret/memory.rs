//! Loads, stores and atomics.

use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed};

use super::{Access, AccessKind, Group, Monitor};
use crate::Result;
use crate::abi::Frame;
use crate::ir::*;

/// What shared and private memory hold until they are written, so that a pass which wrongly counts
/// on zeros is caught.
pub(super) const JUNK: u64 = 0xA5A5_A5A5_A5A5_A5A5;

enum Backing {
    Global(*mut u8),
    /// `stride` bytes lie between one item's copy and the next; 0 if they share it.
    Local {
        words: Vec<u64>,
        stride: u64,
    },
}

/// All of a kernel's memories, for one workgroup.
pub(super) struct Storage {
    memories: Arena<MemoryId, Backing>,
    digests: Vec<u64>,
}

/// A hash of a value at an address, mixed well enough that sums of them do not collide.
fn hash(address: *mut u8, bits: u64) -> u64 {
    let mix = |word: u64| {
        let product = u128::from(word) * 0x9E37_79B9_7F4A_7C15;
        product as u64 ^ (product >> 64) as u64
    };
    mix(mix(mix(address.addr() as u64) ^ bits))
}

impl Storage {
    /// # Safety
    ///
    /// The frame's pointers are good for every access that is later made through this.
    pub(super) unsafe fn new(header: &Header, frame: &Frame<'_>, items: usize) -> Self {
        let mut memories = Arena::default();
        for (_, memory) in header.memories.iter() {
            let words = memory.bytes().div_ceil(8);
            memories.push(match memory.space {
                Space::Global { buffer, .. } => Backing::Global(frame.pointers()[buffer]),
                Space::Shared => Backing::Local {
                    words: vec![JUNK; words as usize],
                    stride: 0,
                },
                Space::Private => Backing::Local {
                    words: vec![JUNK; words as usize * items],
                    stride: 8 * words,
                },
            });
        }
        let digests = vec![0; memories.len()];
        Self { memories, digests }
    }

    /// A sum over the stores to a memory, which comes back to a value when its contents do.
    pub(super) fn digest(&self, memory: MemoryId) -> u64 {
        self.digests[memory.index()]
    }

    pub(super) fn zero(&mut self, memory: MemoryId) {
        if let Backing::Local { words, .. } = &mut self.memories[memory] {
            words.fill(0);
        }
    }

    /// Replaces the value at a byte offset, if `change` gives another, and gives the old one.
    fn update(
        &mut self,
        (memory, item, offset): (MemoryId, usize, u64),
        ty: Type,
        change: impl Fn(Scalar) -> Option<Scalar>,
    ) -> u64 {
        let address = match &mut self.memories[memory] {
            Backing::Global(start) => start.wrapping_add(offset as usize),
            Backing::Local { words, stride } => {
                let start = (item as u64 * *stride + offset) as usize;
                bytemuck::cast_slice_mut::<u64, u8>(words)[start..][..ty.bytes() as usize]
                    .as_mut_ptr()
            }
        };
        // Atomic, since launches on other threads may use other parts of the same array or log.
        macro_rules! update {
            ($atomic:ident) => {{
                // SAFETY: `new`'s caller vouches for a global address, and a local one was just
                // checked. Memories are aligned, and the offset is a multiple of the type's size.
                let cell = unsafe { $atomic::from_ptr(address.cast()) };
                let old = cell.load(Relaxed).into();
                if let Some(new) = change(Scalar::from_bits(ty, old)) {
                    cell.store(new.bits() as _, Relaxed);
                    let change = hash(address, new.bits()).wrapping_sub(hash(address, old));
                    let digest = &mut self.digests[memory.index()];
                    *digest = digest.wrapping_add(change);
                }
                old
            }};
        }
        match ty.bytes() {
            1 => update!(AtomicU8),
            2 => update!(AtomicU16),
            4 => update!(AtomicU32),
            _ => update!(AtomicU64),
        }
    }
}

/// A memory, a type, and an index in units of that type.
pub(super) type Cell = (MemoryId, Type, u64);

impl<M: Monitor> Group<'_, M> {
    /// Tells the monitor of an access, and gives its offset in bytes.
    fn announce(
        &mut self,
        (memory, ty, index): Cell,
        kind: AccessKind,
        item: usize,
        loc: Loc,
    ) -> Result<u64> {
        let offset = index * ty.bytes();
        if self.kernel.header.memories[memory].space != Space::Private {
            let (subgroup, item) = (item / self.subgroup_size(), self.global_id(item));
            self.monitor.access(Access {
                memory,
                offset,
                ty,
                kind,
                item,
                subgroup,
                loc,
            })?;
        }
        Ok(offset)
    }

    pub(super) fn read(
        &mut self,
        cell @ (memory, ty, _): Cell,
        item: usize,
        loc: Loc,
    ) -> Result<u64> {
        let offset = self.announce(cell, AccessKind::Read, item, loc)?;
        Ok(self.storage.update((memory, item, offset), ty, |_| None))
    }

    pub(super) fn write(
        &mut self,
        cell @ (memory, ty, _): Cell,
        bits: u64,
        item: usize,
        loc: Loc,
    ) -> Result<()> {
        let offset = self.announce(cell, AccessKind::Write(bits), item, loc)?;
        let new = Scalar::from_bits(ty, bits);
        self.storage
            .update((memory, item, offset), ty, |_| Some(new));
        Ok(())
    }

    /// A write by no item, which the monitor does not see.
    pub(super) fn deliver(&mut self, (memory, ty, index): Cell, bits: u64) {
        let new = Scalar::from_bits(ty, bits);
        self.storage
            .update((memory, 0, index * ty.bytes()), ty, |_| Some(new));
    }

    /// Does one item's load, store or atomic.
    pub(super) fn access(&mut self, inst: &Inst, item: usize) -> Result<()> {
        let Some((memory, index)) = inst.op.access() else {
            return Ok(());
        };
        let accessed = inst.accessed();
        let first = self.get(index, item).bits();
        debug_assert!(
            first.is_multiple_of(accessed.len() as u64),
            "a vector access is aligned"
        );
        for (lane, (index, &value)) in (first..).zip(accessed).enumerate() {
            let ty = self.kernel.ty(value);
            let (kind, op, operands) = match &inst.op {
                Op::Atomic { op, operands, .. } => (AccessKind::Atomic, *op, &operands[lane..]),
                Op::Store { .. } => (
                    AccessKind::Write(self.get(value, item).bits()),
                    AtomicOp::Store,
                    &[value][..],
                ),
                _ => (AccessKind::Read, AtomicOp::Load, &[][..]),
            };
            let offset = self.announce((memory, ty, index), kind, item, inst.loc)?;
            let [x, y] = [0, 1].map(|n| operands.get(n).map(|&operand| self.get(operand, item)));
            let change = |old| match op {
                AtomicOp::Load => None,
                AtomicOp::Store | AtomicOp::Swap => x,
                AtomicOp::CompareSwap => y.filter(|_| x == Some(old)),
                AtomicOp::Update(op) => x.map(|x| eval::binary(op, old, x)),
            };
            let place = (memory, item, offset);
            let old = self.storage.update(place, ty, change);
            if !inst.results.is_empty() {
                self.set(value, item, old);
            }
            if self.monitor.traces_non_finite() {
                let old = Scalar::from_bits(ty, old);
                self.trace_access(inst, place, value, (old, change(old)))?;
            }
        }
        Ok(())
    }
}
