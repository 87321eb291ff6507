constexpr float EYES = 1.7f;
constexpr int FRACTION = 16;

DEVICE int nearest(int offset) { return (offset + (1 << (FRACTION - 1))) >> FRACTION; }

KERNEL viewshed_plain(OUT(u8) visible, IN(float) heights, int mast_y, int mast_x, float top,
                      int side) {
  if (X >= side || Y >= side) return;
  int dy = mast_y - Y, dx = mast_x - X, steps = max(max(abs(dy), abs(dx)), 1);
  int down = (dy << FRACTION) / steps, across = (dx << FRACTION) / steps;
  float eyes = heights[Y * side + X] + EYES, rise = (top - eyes) / steps;
  bool sees = true;
  for (int step = 1; step < steps && sees; step++) {
    int row = Y + nearest(step * down), col = X + nearest(step * across);
    sees = heights[row * side + col] <= eyes + rise * step;
  }
  visible[Y * side + X] = sees;
}
