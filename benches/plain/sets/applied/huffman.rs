//! Decodes blocks of Huffman-coded text, each from its own place in the stream, with a table.

use std::iter;

use crate::sets::prelude::*;

inventory::submit!(Case::new(module_path!(), include_str!("huffman.cu"), run));

/// The bytes in a decoded block.
const BLOCK: usize = 256;
/// The bits in the longest code.
const LONGEST: u32 = 11;
/// How many codes there are of each length. They make a complete code, of 4.7 bits a byte.
const CODES: [usize; LONGEST as usize + 1] = [0, 0, 0, 2, 4, 8, 8, 8, 8, 8, 8, 16];

#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, DeviceType)]
struct Entry {
    byte: u8,
    length: u8,
}

/// Reads the highest bit of each word first.
#[device]
struct Reader<'a> {
    words: &'a [u32],
    next: usize,
    buffer: u64,
    held: u32,
}

#[device]
impl<'a> Reader<'a> {
    #[inline(always)]
    fn new(words: &'a [u32], start: u32) -> Self {
        Self {
            words,
            next: start as usize,
            buffer: 0,
            held: 0,
        }
    }

    #[inline(always)]
    fn decode(&mut self, table: &[Entry]) -> u8 {
        if self.held < LONGEST {
            self.buffer |= u64::from(self.words[self.next]) << (32 - self.held);
            self.next += 1;
            self.held += 32;
        }
        let entry = table[(self.buffer >> (64 - LONGEST)) as usize];
        self.buffer <<= entry.length;
        self.held -= u32::from(entry.length);
        entry.byte
    }
}

#[kernel]
fn huffman(text: &mut [u8], words: &[u32], starts: &[u32], table: &[Entry]) {
    let block = global_id();
    let mut reader = Reader::new(words, starts[block]);
    for byte in &mut text[block * BLOCK..][..BLOCK] {
        *byte = reader.decode(table);
    }
}

multiversion!(
    /// It decodes two blocks at once, since each is one long chain of dependent steps.
    fn with_rayon(text: &mut [u8], words: &[u32], starts: &[u32], table: &[Entry]) {
        let pairs = text
            .par_chunks_exact_mut(2 * BLOCK)
            .zip(starts.par_chunks_exact(2));
        pairs.for_each(|(text, starts)| {
            let table = &table[..1 << LONGEST];
            let (mut a, mut b) = (Reader::new(words, starts[0]), Reader::new(words, starts[1]));
            let (first, second) = text.split_at_mut(BLOCK);
            for (first, second) in first.iter_mut().zip(second) {
                (*first, *second) = (a.decode(table), b.decode(table));
            }
        })
    }
);

fn run(bench: &mut Bench) -> Result<()> {
    let blocks = bench.size(400_000, 80_000, 70);
    let lengths = (0u8..)
        .zip(CODES)
        .flat_map(|(length, count)| iter::repeat_n(length, count));
    let entries: Vec<Entry> = lengths
        .zip(b'0'..)
        .flat_map(|(length, byte)| iter::repeat_n(Entry { byte, length }, 1 << LONGEST >> length))
        .collect();
    let table = bench.array(1 << LONGEST, |i| entries[i])?;
    // Random bits decode to bytes with the code's own frequencies. A block takes about 38 words.
    let words = bench.array(40 * blocks + BLOCK, |i| mix(i as u32, 1))?;
    let starts = bench.array(blocks, |i| 40 * i as u32 + mix(i as u32, 2) % 3)?;
    let args: Arguments = &[&OUTPUT, &words, &starts, &table, &blocks];
    let job = Job::new(bench.zeros(blocks * BLOCK)?, |text, it| {
        it.launch(huffman(text, &*words, &*starts, &*table), blocks)
    })
    .rayon(|text, _| with_rayon(text, words.host(), starts.host(), table.host()))
    .plain(Peer::new("huffman_plain", &[blocks], LINE, args));
    bench.run(job)
}
