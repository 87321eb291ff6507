//! Finds the longest end of each read that occurs in a genome, by backward search in an FM-index.

use crate::sets::prelude::*;

inventory::submit!(Case::new(module_path!(), include_str!("fm_search.cu"), run));

/// The bases in a read, at two bits each. The last is in the lowest bits.
const BASES: u32 = 32;

/// 64 bases of the Burrows-Wheeler transform, as two planes of bits.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, DeviceType)]
struct Block {
    /// For each base, how many smaller ones there are in all, plus its count in earlier blocks.
    before: [u32; 4],
    low: u64,
    high: u64,
}

#[device]
impl Block {
    #[inline(always)]
    fn places_of(&self, base: usize) -> u64 {
        let low = if base & 1 == 0 { !self.low } else { self.low };
        let high = if base & 2 == 0 { !self.high } else { self.high };
        low & high
    }
}

/// The sorted suffixes from `start` to `end` begin with the read's last `length` bases.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, DeviceType)]
struct Hit {
    start: u32,
    end: u32,
    length: u32,
}

#[device]
#[inline(always)]
fn step_back(index: &[Block], base: usize, row: u32) -> u32 {
    let block = &index[row as usize / 64];
    block.before[base] + (block.places_of(base) & ((1 << (row % 64)) - 1)).count_ones()
}

#[device]
#[inline(always)]
fn search(index: &[Block], read: u64, rows: u32) -> Hit {
    let mut hit = Hit {
        start: 0,
        end: rows,
        length: 0,
    };
    while hit.length < BASES {
        let base = (read >> (2 * hit.length)) as usize & 3;
        let (start, end) = (
            step_back(index, base, hit.start),
            step_back(index, base, hit.end),
        );
        if start == end {
            break;
        }
        hit = Hit {
            start,
            end,
            length: hit.length + 1,
        };
    }
    hit
}

#[kernel]
fn fm_search(hits: &mut [Hit], reads: &[u64], index: &[Block], rows: u32) {
    hits[global_id()] = search(index, reads[global_id()], rows);
}

multiversion!(
    fn with_rayon(hits: &mut [Hit], reads: &[u64], index: &[Block], rows: u32) {
        let chunks = hits.par_chunks_mut(CHUNK).zip(reads.par_chunks(CHUNK));
        chunks.for_each(|(hits, reads)| {
            for (hit, &read) in hits.iter_mut().zip(reads) {
                *hit = search(index, read, rows);
            }
        })
    }
);

fn random_word(i: usize, seed: u32) -> u64 {
    u64::from(mix(i as u32, seed)) << 32 | u64::from(mix(i as u32, seed + 1))
}

/// Any string is the transform of some circular chromosomes. One more block ends the index.
fn random_index(blocks: usize) -> Vec<Block> {
    let mut counts = [0; 4];
    let mut index = Vec::with_capacity(blocks + 1);
    for i in 0..=blocks {
        let block = Block {
            before: counts,
            low: random_word(i, 1),
            high: random_word(i, 3),
        };
        for base in 0..4 {
            counts[base] += block.places_of(base).count_ones();
        }
        index.push(block);
    }
    let [a, c, g, _] = index[blocks].before;
    for block in &mut index {
        block.before[1] += a;
        block.before[2] += a + c;
        block.before[3] += a + c + g;
    }
    index
}

fn run(bench: &mut Bench) -> Result<()> {
    let (n, blocks) = (
        bench.size(8_000_000, 250_000, 1000),
        bench.size(750_000, 190_000, 500),
    );
    let (rows, on_host) = (64 * blocks as u32, random_index(blocks));
    let index = bench.array(on_host.len(), |i| on_host[i])?;
    let reads = bench.array(n, |i| random_word(i, 5))?;
    let args: Arguments = &[&OUTPUT, &reads, &index, &rows, &n];
    let job = Job::new(bench.zeros(n)?, |hits, it| {
        it.launch(fm_search(hits, &*reads, &*index, rows), n)
    })
    .rayon(|hits, _| with_rayon(hits, reads.host(), index.host(), rows))
    .plain(Peer::new("fm_search_plain", &[n], LINE, args));
    bench.run(job)
}
