// CUB and cuBLAS, behind the C interface that cuda.rs loads.

#include <cublasLt.h>
#include <cublas_v2.h>

#include <cub/cub.cuh>
#include <functional>

void check(int status, const char* what) {
  if (status != 0) {
    fprintf(stderr, "%s failed with status %d\n", what, status);
    abort();
  }
}
#define CHECK(call) check(call, #call)

struct Peer {
  std::vector<void*> buffers;
  void* out = nullptr;
  std::function<void()> run;

  void* allocate(size_t bytes, const void* from = nullptr) {
    void* buffer;
    CHECK(cudaMalloc(&buffer, bytes));
    if (from) CHECK(cudaMemcpy(buffer, from, bytes, cudaMemcpyHostToDevice));
    buffers.push_back(buffer);
    return buffer;
  }
};

// `call` is one of CUB's, which first tells how much scratch memory it wants.
template <class T, class Call> Peer* of_cub(const T* x, int len, size_t out_len, Call call) {
  Peer* peer = new Peer;
  T* in = (T*)peer->allocate(sizeof(T) * len, x);
  T* out = (T*)(peer->out = peer->allocate(sizeof(T) * out_len));
  size_t bytes = 0;
  CHECK(call(nullptr, bytes, in, out, len));
  void* scratch = peer->allocate(bytes);
  peer->run = [=]() mutable { CHECK(call(scratch, bytes, in, out, len)); };
  return peer;
}

// `job` has m, n and k, the number of products, and whether each factor is stored as its transpose.
template <class Sum> Peer* of_cublas(const void* a, const void* b, const int* job, size_t size,
                                     cudaDataType type, cublasComputeType_t compute) {
  static cublasHandle_t handle;
  if (!handle) CHECK(cublasCreate(&handle));
  int m = job[0], n = job[1], k = job[2], batch = job[3];
  cublasOperation_t a_op = job[4] ? CUBLAS_OP_T : CUBLAS_OP_N, b_op = job[5] ? CUBLAS_OP_T : CUBLAS_OP_N;
  int a_row = job[4] ? m : k, b_row = job[5] ? k : n;
  Peer* peer = new Peer;
  a = peer->allocate(size * batch * m * k, a);
  b = peer->allocate(size * batch * k * n, b);
  void* c = peer->out = peer->allocate(size * batch * m * n);
  // cuBLAS is column-major, so it is asked for the transpose.
  peer->run = [=] {
    Sum one = 1, zero = 0;
    if (batch == 1) {
      CHECK(cublasGemmEx(handle, b_op, a_op, n, m, k, &one, b, type, b_row, a, type, a_row, &zero, c, type, n,
                         compute, CUBLAS_GEMM_DEFAULT));
    } else {
      CHECK(cublasGemmStridedBatchedEx(handle, b_op, a_op, n, m, k, &one, b, type, b_row, k * n, a, type, a_row,
                                       m * k, &zero, c, type, n, m * n, batch, compute, CUBLAS_GEMM_DEFAULT));
    }
  };
  return peer;
}

// A linear layer with cuBLASLt's own bias and GELU. The right factor is stored as its transpose, and the
// biases follow it.
Peer* of_layer(const void* a, const void* b, const int* job, size_t size, cudaDataType type) {
  static cublasLtHandle_t handle;
  if (!handle) CHECK(cublasLtCreate(&handle));
  int m = job[0], n = job[1], k = job[2];
  size_t scratch_bytes = 32 << 20;
  Peer* peer = new Peer;
  a = peer->allocate(size * m * k, a);
  b = peer->allocate(size * (k + 1) * n, b);
  const void* bias = (const char*)b + size * k * n;
  void* c = peer->out = peer->allocate(size * m * n);
  void* scratch = peer->allocate(scratch_bytes);

  cublasLtMatmulDesc_t product;
  CHECK(cublasLtMatmulDescCreate(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  auto set = [&](auto name, auto value) { CHECK(cublasLtMatmulDescSetAttribute(product, name, &value, sizeof value)); };
  set(CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_T);
  set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_GELU_BIAS);
  set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
  auto matrix = [&](int rows, int cols) {
    cublasLtMatrixLayout_t layout;
    CHECK(cublasLtMatrixLayoutCreate(&layout, type, rows, cols, rows));
    return layout;
  };
  auto a_layout = matrix(k, m), b_layout = matrix(k, n), c_layout = matrix(n, m);
  peer->run = [=] {
    float one = 1, zero = 0;
    CHECK(cublasLtMatmul(handle, product, &one, b, b_layout, a, a_layout, &zero, c, c_layout, c, c_layout, nullptr,
                         scratch, scratch_bytes, 0));
  };
  return peer;
}

#define CUB(function) [](void* scratch, size_t& bytes, auto... rest) { return cub::function(scratch, bytes, rest...); }
#define PEER(name) extern "C" Peer* name(const void* a, const void* b, const int* job)

PEER(sum) { return of_cub((const float*)a, *job, 1, CUB(DeviceReduce::Sum)); }
PEER(scan) { return of_cub((const unsigned*)a, *job, *job, CUB(DeviceScan::InclusiveSum)); }
PEER(sort) { return of_cub((const unsigned*)a, *job, *job, CUB(DeviceRadixSort::SortKeys)); }
PEER(matmul_f16) { return of_cublas<float>(a, b, job, 2, CUDA_R_16F, CUBLAS_COMPUTE_32F); }
PEER(matmul_bf16) { return of_cublas<float>(a, b, job, 2, CUDA_R_16BF, CUBLAS_COMPUTE_32F); }
PEER(matmul_f32) { return of_cublas<float>(a, b, job, 4, CUDA_R_32F, CUBLAS_COMPUTE_32F); }
PEER(matmul_f64) { return of_cublas<double>(a, b, job, 8, CUDA_R_64F, CUBLAS_COMPUTE_64F); }
PEER(layer_f16) { return of_layer(a, b, job, 2, CUDA_R_16F); }
PEER(layer_bf16) { return of_layer(a, b, job, 2, CUDA_R_16BF); }

extern "C" float peer_milliseconds(Peer* peer, unsigned runs) {
  cudaEvent_t start, end;
  CHECK(cudaEventCreate(&start));
  CHECK(cudaEventCreate(&end));
  CHECK(cudaEventRecord(start));
  while (runs--) peer->run();
  CHECK(cudaEventRecord(end));
  CHECK(cudaEventSynchronize(end));
  float milliseconds;
  CHECK(cudaEventElapsedTime(&milliseconds, start, end));
  CHECK(cudaEventDestroy(start));
  CHECK(cudaEventDestroy(end));
  return milliseconds;
}

extern "C" void peer_read(Peer* peer, void* to, size_t bytes) {
  CHECK(cudaMemcpy(to, peer->out, bytes, cudaMemcpyDeviceToHost));
}

extern "C" void peer_free(Peer* peer) {
  for (void* buffer : peer->buffers) CHECK(cudaFree(buffer));
  delete peer;
}
