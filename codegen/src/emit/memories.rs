//! Where a kernel's memories lie, for every printer that declares them itself.

use std::cmp::Reverse;

use gridlane_ir::ir::*;

/// Hopper's copy engine and matrix unit take the swizzle's permutation from an address's bits, so
/// their memories must start where its period does.
const SWIZZLED_ALIGNMENT: u64 = 1024;

/// Every memory is aligned to the widest access.
pub(super) const ALIGNMENT: u64 = gridlane_ir::target::VECTOR_BYTES;

/// Where one memory lies.
#[derive(Clone, Copy)]
pub(super) enum Place {
    /// In a buffer, whose address is a parameter.
    Buffer,
    /// Nowhere, since it is empty.
    Nowhere,
    /// At this offset in the shared memory that the launch provides.
    Dynamic(u32),
    /// In a shared array of this many bytes.
    Shared(u64),
    /// In a private array of this many bytes.
    Private(u64),
}

pub(super) struct Layout {
    pub places: Vec<(MemoryId, Place)>,
    /// What the shared memory that the launch provides is aligned to, if the kernel has any.
    pub dynamic_alignment: Option<u64>,
    pub dynamic_bytes: u32,
}

impl Layout {
    /// `static_bytes` is the most shared memory that can be declared with a size.
    pub fn new(kernel: &Kernel, static_bytes: u128) -> Self {
        let (header, alignments) = (&kernel.header, special_alignments(kernel));
        // Each size is a multiple of its alignment, so putting the strictest first aligns them all.
        let mut memories: Vec<_> = header.memories.iter().collect();
        memories.sort_by_key(|&(id, _)| Reverse(alignments.get(id)));
        let strictest = memories.first().and_then(|&(id, _)| alignments.get(id));
        let is_large = header.shared_bytes() > static_bytes;
        let dynamic_alignment = strictest.copied().or(is_large.then_some(ALIGNMENT));
        let mut dynamic_bytes = 0;
        let place = |(id, memory): (MemoryId, &Memory)| {
            let bytes = memory.bytes().next_multiple_of(ALIGNMENT);
            let place = match memory.space {
                Space::Global { .. } => Place::Buffer,
                Space::Shared if dynamic_alignment.is_some() => {
                    let offset = dynamic_bytes;
                    dynamic_bytes += bytes as u32;
                    Place::Dynamic(offset)
                }
                _ if bytes == 0 => Place::Nowhere,
                Space::Shared => Place::Shared(bytes),
                Space::Private => Place::Private(bytes),
            };
            (id, place)
        };
        Self {
            places: memories.into_iter().map(place).collect(),
            dynamic_alignment,
            dynamic_bytes,
        }
    }
}

/// Those of the memories that Hopper's copy engine writes, or that its matrix unit reads.
fn special_alignments(kernel: &Kernel) -> HandleMap<MemoryId, u64> {
    let mut alignments = HandleMap::new();
    kernel.body.walk(&mut |inst| match inst.op.tile() {
        Some(TileOp::CopyBox(BoxCopy { to, map, .. })) if !map.is_swizzled() => {
            alignments.insert(to, TensorMap::BOX_ALIGNMENT);
        }
        Some(TileOp::CopyBox(copy)) => _ = alignments.insert(copy.to, SWIZZLED_ALIGNMENT),
        Some(op @ TileOp::MultiplyShared(_)) => {
            for memory in op.shared() {
                alignments.insert(memory, SWIZZLED_ALIGNMENT);
            }
        }
        _ => {}
    });
    alignments
}
