//! Hopper's copy engine, and the barriers that count its bytes.

use std::collections::HashMap;

use super::thread::word;

/// What stands for the driver's encoding of a tensor map: the buffer's address, a matrix's rows, columns
/// and pitch in elements, the size of one, a box's rows and columns, and whether it is swizzled.
pub fn encode(fields: [u64; 8]) -> Vec<u8> {
    let mut bytes = Vec::from_iter(fields.into_iter().flat_map(u64::to_le_bytes));
    bytes.resize(128, 0);
    bytes
}

#[derive(Default)]
struct Barrier {
    phase: u64,
    expected: Option<usize>,
    /// The bytes that are on their way, and where to.
    arriving: Vec<(usize, u8)>,
}

/// The barriers, by their addresses.
#[derive(Default)]
pub struct Engine(HashMap<u64, Barrier>);

impl Engine {
    pub fn init(&mut self, barrier: u64) {
        assert!(barrier.is_multiple_of(8));
        assert!(self.0.insert(barrier, Barrier::default()).is_none());
    }

    fn barrier(&mut self, address: u64) -> &mut Barrier {
        self.0.get_mut(&address).expect("it has been set up")
    }

    pub fn expect(&mut self, barrier: u64, bytes: usize) {
        assert_eq!(self.barrier(barrier).expected.replace(bytes), None);
    }

    /// A swizzled box has rows of 128 bytes, whose vectors are permuted by three bits of their address.
    pub fn copy(&mut self, to: usize, map: &[u8], [left, top, vectors]: [u64; 3], barrier: u64) {
        let [start, rows, cols, pitch, size, box_rows, box_cols, swizzle] =
            std::array::from_fn(|at| word(&map[8 * at..][..8]));
        assert!((left | top | vectors) < 1 << 31 && rows > 0 && cols > 0);
        assert!(box_rows.max(box_cols) <= 256);
        let [left, cols, pitch, width] = [left, cols, pitch, box_cols].map(|it| it * size);
        assert!(to.is_multiple_of(128) && (start | pitch | left | width).is_multiple_of(16));
        assert!(swizzle == 0 || width == 128);
        for at in 0..width * box_rows {
            let (row, col, mut byte) = (top + at / width, left + at % width, 0);
            if row < rows && col < cols {
                let from = start + 16 * vectors + row * pitch + col;
                // SAFETY: the kernel's matrices are within its buffers.
                byte = unsafe { *std::ptr::with_exposed_provenance(from as usize) };
            }
            let address = to + at as usize;
            let flipped = swizzle as usize * ((address >> 7 & 7) << 4);
            self.barrier(barrier)
                .arriving
                .push((address ^ flipped, byte));
        }
    }

    /// Ends a phase, unless that is over.
    pub fn wait(&mut self, barrier: u64, parity: u64, shared: &mut [u8]) {
        let barrier = self.barrier(barrier);
        if barrier.phase % 2 == parity {
            assert_eq!(barrier.expected.take(), Some(barrier.arriving.len()));
            barrier.phase += 1;
            for (to, byte) in barrier.arriving.drain(..) {
                shared[to] = byte;
            }
        }
    }
}
