DEVICE u32 mix(u32 i, u32 seed) {
  u32 x = i * 0x9E3779B9 + seed * 0x85EBCA6B;
  x = (x ^ (x >> 16)) * 0x7FEB352D;
  x = (x ^ (x >> 15)) * 0x846CA68B;
  return x ^ (x >> 16);
}

KERNEL bootstrap_plain(OUT(double) correlations, IN(double2) pairs, u32 seed, int n,
                       int replicates) {
  if (X >= replicates) return;
  double sx = 0, sy = 0, sxx = 0, sxy = 0, syy = 0;
  for (int draw = 0; draw < n; draw++) {
    double2 pair = pairs[(u64)mix(X * n + draw, seed) * (u32)n >> 32];
    sx += pair.x;
    sy += pair.y;
    sxx += pair.x * pair.x;
    sxy += pair.x * pair.y;
    syy += pair.y * pair.y;
  }
  correlations[X] = (n * sxy - sx * sy) / sqrt((n * sxx - sx * sx) * (n * syy - sy * sy));
}
