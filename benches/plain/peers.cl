// The PoCL peers: each plain kernel in OpenCL C, with no bounds check. One that needs no workgroup
// runs on its exact range, with no guard, and PoCL chooses the groups. Unrolling the matmul's inner
// loop makes it ten times slower.
#define KERNEL __kernel void
#define GROUP(x, y) __attribute__((reqd_work_group_size(x, y, 1)))
#define IN(T) __global const T* restrict
#define OUT(T) __global T* restrict
#define ID get_global_id(0)

KERNEL triad_plain(OUT(float) a, IN(float) b, IN(float) c, float s, int n) { a[ID] = b[ID] + s * c[ID]; }

KERNEL scale_plain(OUT(half) a, IN(half) b, uint s, int n) {
  vstore_half_rte(vload_half(0, (const half*)&s) * vload_half(ID, b), ID, a);
}

KERNEL stencil_plain(OUT(float) out, IN(float) u, int n) {
  size_t x = ID, y = get_global_id(1), z = get_global_id(2);
  if (z == 0 || y == 0 || x == 0 || z == n - 1 || y == n - 1 || x == n - 1) return;
  size_t i = (z * n + y) * n + x;
  out[i] = u[i - 1] + u[i + 1] + u[i - n] + u[i + n] + u[i - n * n] + u[i + n * n] - 6.0f * u[i];
}

GROUP(32, 32) KERNEL transpose_plain(OUT(float) out, IN(float) a, int rows, int cols) {
  __local float tile[32][33];
  size_t lx = get_local_id(0), ly = get_local_id(1), x0 = get_group_id(0) * 32, y0 = get_group_id(1) * 32;
  if (y0 + ly < rows && x0 + lx < cols) tile[ly][lx] = a[(y0 + ly) * cols + x0 + lx];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (x0 + ly < cols && y0 + lx < rows) out[(x0 + ly) * rows + y0 + lx] = tile[lx][ly];
}

GROUP(32, 32) KERNEL matmul_plain(OUT(float) c, IN(float) a, IN(float) b, int n) {
  __local float ta[32][32], tb[32][32];
  size_t lx = get_local_id(0), ly = get_local_id(1), col = ID, row = get_global_id(1);
  float sum = 0.0f;
  for (int k0 = 0; k0 < n; k0 += 32) {
    ta[ly][lx] = row < n && k0 + lx < n ? a[row * n + k0 + lx] : 0.0f;
    tb[ly][lx] = k0 + ly < n && col < n ? b[(k0 + ly) * n + col] : 0.0f;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = 0; j < 32; j++) sum += ta[ly][j] * tb[j][lx];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (row < n && col < n) c[row * n + col] = sum;
}

GROUP(256, 1) KERNEL tree_sum_plain(OUT(float) partial, IN(float) x, int n) {
  __local float sums[256];
  size_t l = get_local_id(0);
  sums[l] = ID < n ? x[ID] : 0.0f;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int stride = 128; stride > 0; stride /= 2) {
    if (l < stride) sums[l] += sums[l + stride];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (l == 0) partial[get_group_id(0)] = sums[0];
}

KERNEL potential_plain(OUT(float) out, IN(float) x, IN(float) y, IN(float) z, int n) {
  float sum = 0.0f;
  for (int j = 0; j < n; j++) {
    float dx = x[j] - x[ID], dy = y[j] - y[ID], dz = z[j] - z[ID];
    sum += 1.0f / sqrt(dx * dx + dy * dy + dz * dz + 0.01f);
  }
  out[ID] = sum;
}

KERNEL mandelbrot_plain(OUT(uint) out, float scale, int rows, int cols) {
#pragma OPENCL FP_CONTRACT OFF
  int x = ID, y = get_global_id(1);
  float cr = x * scale - 2.0f, ci = y * scale - 1.0f, re = 0.0f, im = 0.0f;
  uint time = 0;
  for (; time < 256 && re * re + im * im <= 4.0f; time++) {
    float next = re * re - im * im + cr;
    im = 2.0f * re * im + ci;
    re = next;
  }
  out[y * cols + x] = time;
}

KERNEL activate_plain(OUT(float) out, IN(float) x, int n) { out[ID] = -log(1.0f + exp(-x[ID])); }

KERNEL spmv_plain(OUT(float) y, IN(int) starts, IN(int) columns, IN(float) values, IN(float) x, int n) {
  float sum = 0.0f;
  for (int k = starts[ID]; k < starts[ID + 1]; k++) sum += values[k] * x[columns[k]];
  y[ID] = sum;
}

KERNEL convolve_plain(OUT(float) out, IN(float) image, IN(float) weights, int n) {
  size_t x = ID, y = get_global_id(1);
  float sum = 0.0f;
#pragma unroll
  for (int tap = 0; tap < 25; tap++) sum += weights[tap] * image[(y + tap / 5) * (n + 4) + x + tap % 5];
  out[y * n + x] = sum;
}

// PoCL has no work_group_reduce. On a CPU, one item's loop is the fastest stand-in.
#define REDUCE(value, combine)                                       \
  parts[l] = value;                                                  \
  barrier(CLK_LOCAL_MEM_FENCE);                                      \
  if (l == 0) {                                                      \
    float all = parts[0];                                            \
    for (int k = 1; k < 256; k++) all = combine(all, parts[k]);      \
    parts[256] = all;                                                \
  }                                                                  \
  barrier(CLK_LOCAL_MEM_FENCE);                                      \
  value = parts[256];
#define SUM(a, b) (a + b)

GROUP(256, 1) KERNEL softmax_plain(OUT(float) out, IN(float) x, int cols) {
  __local float parts[257];
  size_t l = get_local_id(0), first = get_group_id(0) * cols;
  float top = -INFINITY, total = 0.0f;
  for (size_t col = l; col < cols; col += 256) top = fmax(top, x[first + col]);
  REDUCE(top, fmax)
  for (size_t col = l; col < cols; col += 256) total += exp(x[first + col] - top);
  REDUCE(total, SUM)
  for (size_t col = l; col < cols; col += 256) out[first + col] = exp(x[first + col] - top) / total;
}

GROUP(1024, 1) KERNEL histogram_plain(__global uint* counts, IN(uint) values, int n) {
  __local uint bins[64];
  size_t l = get_local_id(0);
  if (l < 64) bins[l] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (ID < n) atomic_inc(&bins[values[ID] % 64]);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (l < 64) atomic_add(&counts[l], bins[l]);
}

KERNEL nbody_plain(OUT(float4) pull, IN(float4) bodies, int n) {
  float4 own = bodies[ID];
  float ax = 0.0f, ay = 0.0f, az = 0.0f;
  for (int j = 0; j < n; j++) {
    float dx = bodies[j].x - own.x, dy = bodies[j].y - own.y, dz = bodies[j].z - own.z;
    float squared = dx * dx + dy * dy + dz * dz + 0.01f;
    float scale = bodies[j].w / (squared * sqrt(squared));
    ax += scale * dx, ay += scale * dy, az += scale * dz;
  }
  pull[ID] = (float4)(ax, ay, az, 0.0f);
}
