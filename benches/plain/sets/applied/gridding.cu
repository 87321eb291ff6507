constexpr int SUPPORT = 7, OVERSAMPLING = 64;

struct Visibility {
  float u, v, re, im;
};

KERNEL gridding_plain(OUT(float2) grid, IN(Visibility) samples, IN(float) window, int side, int n) {
  if (X >= n) return;
  Visibility sample = samples[X];
  int u = sample.u * OVERSAMPLING, v = sample.v * OVERSAMPLING;
  int left = u / OVERSAMPLING - SUPPORT / 2, across = u % OVERSAMPLING;
  int top = v / OVERSAMPLING - SUPPORT / 2, down = v % OVERSAMPLING;
  for (int j = 0; j < SUPPORT; j++)
    for (int i = 0; i < SUPPORT; i++) {
      float weight = window[down * SUPPORT + j] * window[across * SUPPORT + i];
      float2* cell = &grid[(top + j) * side + left + i];
      atomicAdd(&cell->x, weight * sample.re);
      atomicAdd(&cell->y, weight * sample.im);
    }
}
