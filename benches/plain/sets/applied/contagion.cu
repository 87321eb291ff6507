constexpr int INFECTIOUS_UNTIL = 8, IMMUNE_UNTIL = 120;

DEVICE u32 mix(u32 i, u32 seed) {
  u32 x = i * 0x9E3779B9 + seed * 0x85EBCA6B;
  x = (x ^ (x >> 16)) * 0x7FEB352D;
  x = (x ^ (x >> 15)) * 0x846CA68B;
  return x ^ (x >> 16);
}

KERNEL contagion_plain(OUT(u8) next, IN(u8) hosts, IN(u32) risks, u32 day, int h, int w) {
  if (X >= w || Y >= h) return;
  int rows[3] = {(Y + h - 1) % h, Y, (Y + 1) % h}, cols[3] = {(X + w - 1) % w, X, (X + 1) % w};
  int contacts = 0;
  for (int row : rows)
    for (int col : cols) {
      u8 state = hosts[row * w + col];
      contacts += state >= 1 && state <= INFECTIOUS_UNTIL;
    }
  bool is_exposed = mix(Y * w + X, day) < risks[contacts];
  u8 state = hosts[Y * w + X];
  next[Y * w + X] = state == 0 ? is_exposed : state >= IMMUNE_UNTIL ? 0 : state + 1;
}
