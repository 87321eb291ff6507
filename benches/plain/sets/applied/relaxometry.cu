constexpr int ECHOES = 8, STEPS = 8;
constexpr float NOISE_FLOOR = 100;

DEVICE float2 fit(const float* signal, float spacing) {
  if (signal[0] < NOISE_FLOOR) return {0, 0};
  float rate = logf(signal[0] / signal[3]) / (3 * spacing);
  float density = signal[0] * expf(rate * spacing);
  for (int step = 0; step < STEPS; step++) {
    float dd = 0, dr = 0, rr = 0, along_d = 0, along_r = 0;
    for (int echo = 0; echo < ECHOES; echo++) {
      float time = (echo + 1) * spacing, decay = expf(-rate * time);
      float slope = -density * time * decay, residual = signal[echo] - density * decay;
      dd += decay * decay;
      dr += decay * slope;
      rr += slope * slope;
      along_d += decay * residual;
      along_r += slope * residual;
    }
    float determinant = dd * rr - dr * dr;
    density += (rr * along_d - dr * along_r) / determinant;
    rate = fminf(fmaxf(rate + (dd * along_r - dr * along_d) / determinant, 2e-4f), 0.2f);
  }
  return {density, 1 / rate};
}

KERNEL relaxometry_plain(OUT(float2) maps, IN(unsigned short) echoes, float spacing, int n) {
  if (X >= n) return;
  float signal[ECHOES];
  for (int echo = 0; echo < ECHOES; echo++) signal[echo] = echoes[echo * n + X];
  maps[X] = fit(signal, spacing);
}
