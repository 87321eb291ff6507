constexpr int BLOCK = 256, LONGEST = 11;

struct Entry {
  u8 byte, length;
};

KERNEL huffman_plain(OUT(u8) text, IN(u32) words, IN(u32) starts, IN(Entry) table, int blocks) {
  if (X >= blocks) return;
  int next = starts[X], held = 0;
  u64 buffer = 0;
  for (int i = 0; i < BLOCK; i++) {
    if (held < LONGEST) {
      buffer |= (u64)words[next++] << (32 - held);
      held += 32;
    }
    Entry entry = table[buffer >> (64 - LONGEST)];
    buffer <<= entry.length;
    held -= entry.length;
    text[X * BLOCK + i] = entry.byte;
  }
}
