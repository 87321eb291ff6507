constexpr int WIDTH = 640, HEIGHT = 480;
constexpr float TRUNCATION = 0.1f, MAX_WEIGHT = 64;

struct Voxel {
  float distance, weight;
};

DEVICE float project(const float* row) { return row[0] * X + row[1] * Y + row[2] * Z + row[3]; }

KERNEL depth_fusion_plain(OUT(Voxel) map, IN(unsigned short) frame, IN(float) camera, int side) {
  if (X >= side || Y >= side || Z >= side) return;
  float depth = project(&camera[8]);
  float col = project(&camera[0]) / depth, row = project(&camera[4]) / depth;
  if (!(depth > 0 && col >= 0 && col < WIDTH && row >= 0 && row < HEIGHT)) return;
  int millimetres = frame[(int)row * WIDTH + (int)col];
  float ahead = millimetres * 0.001f - depth;
  if (millimetres != 0 && ahead > -TRUNCATION) {
    Voxel& voxel = map[(Z * side + Y) * side + X];
    float sum = voxel.distance * voxel.weight + fminf(ahead, TRUNCATION);
    voxel.distance = sum / (voxel.weight + 1);
    voxel.weight = fminf(voxel.weight + 1, MAX_WEIGHT);
  }
}
