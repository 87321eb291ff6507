constexpr int BINS = 10;
constexpr double STEP = 2.5e-4;

KERNEL phase_folding_plain(OUT(float) scores, IN(double) days, IN(float) magnitudes, IN(u32) starts,
                           int stars, int trials) {
  if (X >= trials || Y >= stars) return;
  int start = starts[Y], end = starts[Y + 1];
  double frequency = (X + 1) * STEP;
  float sums[BINS] = {}, squares = 0;
  u32 counts[BINS] = {};
  for (int i = start; i < end; i++) {
    double cycles = days[i] * frequency;
    int bin = (cycles - trunc(cycles)) * BINS;
    sums[bin] += magnitudes[i];
    counts[bin]++;
    squares += magnitudes[i] * magnitudes[i];
  }
  float total = 0, explained = 0;
  int filled = 0, n = end - start;
  for (int bin = 0; bin < BINS; bin++)
    if (counts[bin] > 0) {
      total += sums[bin];
      explained += sums[bin] * sums[bin] / counts[bin];
      filled++;
    }
  float within = (squares - explained) / (n - filled);
  scores[Y * trials + X] = within * (n - 1) / (squares - total * total / n);
}
