constexpr double KAPPA = 0.5;

KERNEL grain_growth_plain(OUT(double) next, IN(double) eta, double dt, int fields, int h, int w) {
  if (X >= w || Y >= h) return;
  int north = Y == 0 ? h - 1 : Y - 1, south = Y == h - 1 ? 0 : Y + 1;
  int west = X == 0 ? w - 1 : X - 1, east = X == w - 1 ? 0 : X + 1;
  auto at = [&](int k, int y, int x) { return eta[(k * h + y) * w + x]; };
  double squares = 0;
  for (int k = 0; k < fields; k++) squares += at(k, Y, X) * at(k, Y, X);
  for (int k = 0; k < fields; k++) {
    double neighbours = at(k, north, X) + at(k, south, X) + at(k, Y, west) + at(k, Y, east);
    double here = at(k, Y, X), force = here * (2 * squares - here * here - 1);
    next[(k * h + Y) * w + X] = here + dt * (KAPPA * (neighbours - 4 * here) - force);
  }
}
