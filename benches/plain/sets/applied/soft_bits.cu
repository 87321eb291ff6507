constexpr int BITS = 5, POINTS = 1 << BITS;

KERNEL soft_bits_plain(OUT(signed char) bits, IN(float2) symbols, IN(float2) points, float gain,
                       int n) {
  if (X >= n) return;
  float2 symbol = symbols[X];
  float nearest[BITS][2];
  for (int bit = 0; bit < BITS; bit++) nearest[bit][0] = nearest[bit][1] = INFINITY;
  for (int label = 0; label < POINTS; label++) {
    float i = symbol.x - points[label].x, q = symbol.y - points[label].y, distance = i * i + q * q;
    for (int bit = 0; bit < BITS; bit++) {
      float& best = nearest[bit][label >> bit & 1];
      best = fminf(best, distance);
    }
  }
  for (int bit = 0; bit < BITS; bit++) {
    float level = roundf((nearest[bit][1] - nearest[bit][0]) * gain);
    bits[BITS * X + bit] = fminf(fmaxf(level, -127), 127);
  }
}
