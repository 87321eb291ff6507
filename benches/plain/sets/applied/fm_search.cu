constexpr u32 BASES = 32;

struct Block {
  u32 before[4];
  u64 low, high;
};

struct Hit {
  u32 start, end, length;
};

DEVICE u32 step_back(IN(Block) index, int base, u32 row) {
  const Block& block = index[row / 64];
  u64 places = (base & 1 ? block.low : ~block.low) & (base & 2 ? block.high : ~block.high);
  return block.before[base] + __popcll(places & ((1ull << row % 64) - 1));
}

KERNEL fm_search_plain(OUT(Hit) hits, IN(u64) reads, IN(Block) index, u32 rows, int n) {
  if (X >= n) return;
  u64 read = reads[X];
  Hit hit = {0, rows, 0};
  while (hit.length < BASES) {
    int base = read >> 2 * hit.length & 3;
    u32 start = step_back(index, base, hit.start), end = step_back(index, base, hit.end);
    if (start == end) break;
    hit = {start, end, hit.length + 1};
  }
  hits[X] = hit;
}
