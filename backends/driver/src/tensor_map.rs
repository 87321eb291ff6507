//! The arguments by which a kernel tells Hopper's copy engine of a matrix.

use gridlane_core::Result;
use gridlane_ir::ir::{Kernel, TensorMap};

use crate::{Address, Gpu, Vendor};

/// Matrices, one of which may start at each 16 bytes of a buffer. The engine copies boxes of them.
#[derive(Clone, Copy)]
pub struct Matrices {
    /// The buffer.
    pub address: Address,
    /// The rows and columns of each.
    pub shape: [u64; 2],
    /// The size of an element.
    pub element_bytes: u64,
    /// From one row to the next.
    pub row_bytes: u64,
    /// The rows and columns of a box.
    pub box_shape: [u32; 2],
    /// Whether the vectors of a box's rows are permuted in shared memory.
    pub is_swizzled: bool,
}

/// The driver's encoding of some [`Matrices`].
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Encoded(pub [u64; 16]);

/// A kernel's maps, each with the position of its buffer.
pub fn of_kernel(kernel: &Kernel) -> Vec<(usize, TensorMap)> {
    let with_buffer = |map: TensorMap| {
        let mut buffers = kernel.header.buffers();
        Some((buffers.position(|(id, _)| id == map.memory)?, map))
    };
    let maps = kernel.tensor_maps().into_iter();
    maps.filter_map(with_buffer).collect()
}

impl<V: Vendor> Gpu<V> {
    /// The argument for a map, in a launch with these words.
    pub(crate) fn encode(
        &self,
        map: TensorMap,
        address: Address,
        words: &[u64],
    ) -> Result<Encoded> {
        let [rows, cols, pitch] = map.dimensions.map(|word| word.among(words));
        let matrices = Matrices {
            address,
            shape: [rows, cols],
            element_bytes: map.element.bytes(),
            row_bytes: pitch * map.element.bytes(),
            box_shape: map.box_shape,
            is_swizzled: map.is_swizzled(),
        };
        let mut encoded = Encoded([0; 16]);
        let status = self.quick_status(|_| self.0.encode_map(matrices, &mut encoded));
        self.check("describing a matrix to the copy engine", status)?;
        Ok(encoded)
    }
}
