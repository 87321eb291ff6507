// The NVIDIA peers. "Plain" has one element for each thread, 32-bit indexes and no bounds check.
// "Tuned" is the same algorithm with several elements for each thread, and takes round sizes only.
#define KERNEL extern "C" __global__ void
#define IN(T) const T* __restrict__
#define OUT(T) T* __restrict__
#define ID (int)(blockIdx.x * blockDim.x + threadIdx.x)

KERNEL triad_plain(OUT(float) a, IN(float) b, IN(float) c, float s, int n) {
  int i = ID;
  if (i < n) a[i] = b[i] + s * c[i];
}

KERNEL triad_tuned(OUT(float4) a, IN(float4) b, IN(float4) c, float s, int n) {
  int i = ID;
  if (i >= n / 4) return;
  float4 x = b[i], y = c[i];
  a[i] = make_float4(x.x + s * y.x, x.y + s * y.y, x.z + s * y.z, x.w + s * y.w);
}

// Half arithmetic is written in PTX, since NVRTC may come without cuda_fp16.h.
KERNEL scale_plain(OUT(unsigned short) a, IN(unsigned short) b, unsigned s, int n) {
  int i = ID;
  if (i < n) asm("mul.f16 %0, %1, %2;" : "=h"(a[i]) : "h"((unsigned short)s), "h"(b[i]));
}

__device__ unsigned mul2(unsigned a, unsigned b) {
  unsigned product;
  asm("mul.f16x2 %0, %1, %2;" : "=r"(product) : "r"(a), "r"(b));
  return product;
}

KERNEL scale_tuned(OUT(uint4) a, IN(uint4) b, unsigned s, int n) {
  int i = ID;
  if (i >= n / 8) return;
  uint4 x = b[i];
  s *= 0x10001;
  a[i] = make_uint4(mul2(s, x.x), mul2(s, x.y), mul2(s, x.z), mul2(s, x.w));
}

KERNEL stencil_plain(OUT(float) out, IN(float) u, int n) {
  int x = ID, y = blockIdx.y * blockDim.y + threadIdx.y, z = blockIdx.z;
  if (z == 0 || y == 0 || x == 0 || z >= n - 1 || y >= n - 1 || x >= n - 1) return;
  int i = (z * n + y) * n + x;
  out[i] = u[i - 1] + u[i + 1] + u[i - n] + u[i + n] + u[i - n * n] + u[i + n * n] - 6.0f * u[i];
}

KERNEL stencil_tuned(OUT(float) out, IN(float) u, int n) {
  int x = ID, y = blockIdx.y * blockDim.y + threadIdx.y, z0 = blockIdx.z * 8;
  if (y == 0 || x == 0 || y >= n - 1 || x >= n - 1) return;
  int plane = n * n, first = (z0 * n + y) * n + x;
  float column[10];
#pragma unroll
  for (int k = 0; k < 10; k++)
    column[k] = (k > 0 || z0 > 0) && (k < 9 || z0 + 8 < n) ? u[first + (k - 1) * plane] : 0.0f;
#pragma unroll
  for (int k = 0; k < 8; k++) {
    int i = first + k * plane;
    float around = u[i - 1] + u[i + 1] + u[i - n] + u[i + n];
    if ((k > 0 || z0 > 0) && (k < 7 || z0 + 8 < n))
      out[i] = around + column[k] + column[k + 2] - 6.0f * column[k + 1];
  }
}

template <int ROWS> __device__ void transpose(OUT(float) out, IN(float) a, int rows, int cols) {
  __shared__ float tile[32][33];
  int lx = threadIdx.x, y0 = blockIdx.y * 32, x0 = blockIdx.x * 32;
#pragma unroll
  for (int k = 0; k < ROWS; k++) {
    int ly = threadIdx.y + k * (32 / ROWS);
    if (ROWS > 1 || (y0 + ly < rows && x0 + lx < cols)) tile[ly][lx] = a[(y0 + ly) * cols + x0 + lx];
  }
  __syncthreads();
#pragma unroll
  for (int k = 0; k < ROWS; k++) {
    int ly = threadIdx.y + k * (32 / ROWS);
    if (ROWS > 1 || (x0 + ly < cols && y0 + lx < rows)) out[(x0 + ly) * rows + y0 + lx] = tile[lx][ly];
  }
}

KERNEL transpose_plain(OUT(float) out, IN(float) a, int rows, int cols) { transpose<1>(out, a, rows, cols); }
KERNEL transpose_tuned(OUT(float) out, IN(float) a, int rows, int cols) { transpose<4>(out, a, rows, cols); }

template <int ROWS> __device__ void matmul(OUT(float) c, IN(float) a, IN(float) b, int n) {
  __shared__ __align__(16) float ta[32][32], tb[32][32];
  int lx = threadIdx.x, ly = threadIdx.y * ROWS;
  int row = blockIdx.y * 32 + ly, col = blockIdx.x * 32 + lx;
  float sum[ROWS] = {};
  for (int k0 = 0; k0 < n; k0 += 32) {
#pragma unroll
    for (int r = 0; r < ROWS; r++) {
      ta[ly + r][lx] = ROWS > 1 || (row < n && k0 + lx < n) ? a[(row + r) * n + k0 + lx] : 0.0f;
      tb[ly + r][lx] = ROWS > 1 || (k0 + ly < n && col < n) ? b[(k0 + ly + r) * n + col] : 0.0f;
    }
    __syncthreads();
#pragma unroll
    for (int j = 0; j < 32; j++)
#pragma unroll
      for (int r = 0; r < ROWS; r++) sum[r] += ta[ly + r][j] * tb[j][lx];
    __syncthreads();
  }
#pragma unroll
  for (int r = 0; r < ROWS; r++)
    if (ROWS > 1 || (row < n && col < n)) c[(row + r) * n + col] = sum[r];
}

KERNEL matmul_plain(OUT(float) c, IN(float) a, IN(float) b, int n) { matmul<1>(c, a, b, n); }
KERNEL matmul_tuned(OUT(float) c, IN(float) a, IN(float) b, int n) { matmul<8>(c, a, b, n); }

KERNEL tree_sum_plain(OUT(float) partial, IN(float) x, int n) {
  __shared__ float sums[256];
  int l = threadIdx.x;
  sums[l] = ID < n ? x[ID] : 0.0f;
  __syncthreads();
  for (int stride = 128; stride > 0; stride /= 2) {
    if (l < stride) sums[l] += sums[l + stride];
    __syncthreads();
  }
  if (l == 0) partial[blockIdx.x] = sums[0];
}

KERNEL potential_plain(OUT(float) out, IN(float) x, IN(float) y, IN(float) z, int n) {
  int i = ID;
  if (i >= n) return;
  float sum = 0.0f;
  for (int j = 0; j < n; j++) {
    float dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
    sum += 1.0f / sqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
  }
  out[i] = sum;
}

// Unfused, as the kernel's `strict_float` demands.
KERNEL mandelbrot_plain(OUT(unsigned) out, float step, int rows, int cols) {
  int x = ID, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (y >= rows || x >= cols) return;
  float cr = __fmul_rn(x, step) - 2.0f, ci = __fmul_rn(y, step) - 1.0f, re = 0.0f, im = 0.0f;
  unsigned count = 0;
  for (; count < 256; count++) {
    float re2 = __fmul_rn(re, re), im2 = __fmul_rn(im, im);
    if (re2 + im2 > 4.0f) break;
    im = __fmul_rn(2.0f * re, im) + ci;
    re = re2 - im2 + cr;
  }
  out[y * cols + x] = count;
}

KERNEL activate_plain(OUT(float) out, IN(float) x, int n) {
  int i = ID;
  if (i < n) out[i] = -logf(1.0f + expf(-x[i]));
}

KERNEL spmv_plain(OUT(float) y, IN(int) starts, IN(int) columns, IN(float) values, IN(float) x, int n) {
  int row = ID;
  if (row >= n) return;
  float sum = 0.0f;
  for (int k = starts[row]; k < starts[row + 1]; k++) sum += values[k] * x[columns[k]];
  y[row] = sum;
}

KERNEL convolve_plain(OUT(float) out, IN(float) image, IN(float) weights, int n) {
  int x = ID, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (y >= n || x >= n) return;
  float sum = 0.0f;
  for (int dy = 0; dy < 5; dy++)
    for (int dx = 0; dx < 5; dx++) sum += weights[dy * 5 + dx] * image[(y + dy) * (n + 4) + x + dx];
  out[y * n + x] = sum;
}

template <class Combine> __device__ float across_block(float x, float* parts, Combine combine) {
  for (int step = 16; step > 0; step /= 2) x = combine(x, __shfl_xor_sync(~0u, x, step));
  if (threadIdx.x % 32 == 0) parts[threadIdx.x / 32] = x;
  __syncthreads();
  x = parts[threadIdx.x % 8];
  for (int step = 4; step > 0; step /= 2) x = combine(x, __shfl_xor_sync(~0u, x, step));
  return x;
}

KERNEL softmax_plain(OUT(float) out, IN(float) x, int cols) {
  __shared__ float tops[8], totals[8];
  x += blockIdx.x * cols;
  out += blockIdx.x * cols;
  float top = __int_as_float(0xff800000), total = 0.0f;
  for (int col = threadIdx.x; col < cols; col += 256) top = fmaxf(top, x[col]);
  top = across_block(top, tops, [](float a, float b) { return fmaxf(a, b); });
  for (int col = threadIdx.x; col < cols; col += 256) total += expf(x[col] - top);
  total = across_block(total, totals, [](float a, float b) { return a + b; });
  for (int col = threadIdx.x; col < cols; col += 256) out[col] = expf(x[col] - top) / total;
}

KERNEL histogram_plain(unsigned* counts, IN(unsigned) values, int n) {
  __shared__ unsigned local[64];
  if (threadIdx.x < 64) local[threadIdx.x] = 0;
  __syncthreads();
  if (ID < n) atomicAdd(&local[values[ID] % 64], 1);
  __syncthreads();
  if (threadIdx.x < 64) atomicAdd(&counts[threadIdx.x], local[threadIdx.x]);
}

KERNEL nbody_plain(OUT(float4) pull, IN(float4) bodies, int n) {
  int i = ID;
  if (i >= n) return;
  float4 own = bodies[i], sum = make_float4(0.0f, 0.0f, 0.0f, 0.0f);
  for (int j = 0; j < n; j++) {
    float4 other = bodies[j];
    float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
    float squared = dx * dx + dy * dy + dz * dz + 0.01f;
    float scale = other.w / (squared * sqrtf(squared));
    sum = make_float4(sum.x + scale * dx, sum.y + scale * dy, sum.z + scale * dz, 0.0f);
  }
  pull[i] = sum;
}
