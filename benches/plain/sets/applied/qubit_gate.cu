struct Complex {
  double re, im;
};

DEVICE Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }

DEVICE Complex operator*(Complex a, Complex b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

DEVICE int insert_zero(int bits, int position) {
  int below = bits & ((1 << position) - 1);
  return (bits - below) << 1 | below;
}

KERNEL qubit_gate_plain(OUT(Complex) state, IN(Complex) gate, int low, int high, int n) {
  if (X >= n) return;
  int base = insert_zero(insert_zero(X, low), high);
  int places[4] = {base, base | 1 << low, base | 1 << high, base | 1 << low | 1 << high};
  Complex old[4];
  for (int i = 0; i < 4; i++) old[i] = state[places[i]];
  for (int i = 0; i < 4; i++) {
    const Complex* row = &gate[4 * i];
    state[places[i]] = row[0] * old[0] + row[1] * old[1] + row[2] * old[2] + row[3] * old[3];
  }
}
