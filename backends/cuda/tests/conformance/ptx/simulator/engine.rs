//! Hopper's copy engine, and the barriers that count its bytes.

use std::collections::HashMap;

use super::thread::word;

/// What stands for the driver's encoding of a tensor map: the buffer's address, a matrix's rows, columns
/// and pitch in halves, and the rows of a box.
pub fn encode(fields: [u64; 5]) -> Vec<u8> {
    let mut bytes = Vec::from_iter(fields.into_iter().flat_map(u64::to_le_bytes));
    bytes.resize(128, 0);
    bytes
}

#[derive(Default)]
struct Barrier {
    phase: u64,
    expected: Option<usize>,
    /// The halves that are on their way, and where to.
    arriving: Vec<(usize, [u8; 2])>,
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

    /// A box has rows of 128 bytes, whose vectors are permuted by three bits of their address.
    pub fn copy(&mut self, to: usize, map: &[u8], [left, top, vectors]: [u64; 3], barrier: u64) {
        let [start, rows, cols, pitch, box_rows] =
            [0, 1, 2, 3, 4].map(|at| word(&map[8 * at..][..8]));
        assert!(to.is_multiple_of(128) && (start | (2 * pitch) | (2 * left)).is_multiple_of(16));
        assert!((left | top | vectors) < 1 << 31 && rows > 0 && cols > 0 && box_rows <= 256);
        for at in 0..64 * box_rows {
            let (row, col, mut half) = (top + at / 64, left + at % 64, [0; 2]);
            if row < rows && col < cols {
                let from = start + 16 * vectors + 2 * (row * pitch + col);
                // SAFETY: the kernel's matrices are within its buffers.
                half = unsafe { *std::ptr::with_exposed_provenance(from as usize) };
            }
            let address = to + 2 * at as usize;
            let swizzled = address ^ (address >> 7 & 7) << 4;
            self.barrier(barrier).arriving.push((swizzled, half));
        }
    }

    /// Ends a phase, unless that is over.
    pub fn wait(&mut self, barrier: u64, parity: u64, shared: &mut [u8]) {
        let barrier = self.barrier(barrier);
        if barrier.phase % 2 == parity {
            assert_eq!(barrier.expected.take(), Some(2 * barrier.arriving.len()));
            barrier.phase += 1;
            for (to, half) in barrier.arriving.drain(..) {
                shared[to..][..2].copy_from_slice(&half);
            }
        }
    }
}
