struct Transform {
  float rows[3][4];
};

struct Vertex {
  float position[3], normal[3];
};

struct Binding {
  unsigned short bones[4];
  float weights[4];
};

DEVICE float dot(const float* a, const float* b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

KERNEL skinning_plain(OUT(Vertex) posed, IN(Vertex) rest, IN(Binding) bindings, IN(Transform) bones,
                      int n) {
  if (X >= n) return;
  Binding binding = bindings[X];
  float blend[3][4] = {};
  for (int k = 0; k < 4; k++)
    for (int row = 0; row < 3; row++)
      for (int col = 0; col < 4; col++)
        blend[row][col] += binding.weights[k] * bones[binding.bones[k]].rows[row][col];
  Vertex vertex = rest[X], moved;
  for (int axis = 0; axis < 3; axis++) {
    moved.position[axis] = dot(blend[axis], vertex.position) + blend[axis][3];
    moved.normal[axis] = dot(blend[axis], vertex.normal);
  }
  float scale = 1 / sqrtf(dot(moved.normal, moved.normal));
  for (int axis = 0; axis < 3; axis++) moved.normal[axis] *= scale;
  posed[X] = moved;
}
