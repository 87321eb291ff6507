#define GL_KERNEL(...) extern "C" __global__ void __launch_bounds__(__VA_ARGS__)
#define GL_SHARED __shared__ __align__(16)
#define GL static __device__ __forceinline__

template <class To, class From> GL To gl_bits(From from) { union { From from; To to; } u = {from}; return u.to; }
template <class T> GL T gl_opaque(T x) {
  union { u64 bits; T x; } u = {0};
  u.x = x;
  asm volatile("" : "+l"(u.bits));
  return u.x;
}
GL void gl_spin() { asm volatile(""); }

#define gl_thread() threadIdx.x
#define gl_group_x() blockIdx.x
#define gl_group_y() blockIdx.y
#define gl_group_z() blockIdx.z
#define gl_barrier() __syncthreads()
#define gl_subgroup_barrier() __syncwarp()
#define gl_barrier_any(vote) __syncthreads_or(vote)
#define gl_shuffle(x, lane) __shfl_sync(~0u, x, lane)
#define gl_shuffle_within(value, mask, lanes) \
  __shfl_xor_sync(~0u >> (32 - lanes) << (threadIdx.x & (32 - lanes)), value, mask)
#define gl_ballot(vote) __ballot_sync(~0u, vote)

template <class T> GL T gl_atomic_load(T* p) { return *(volatile T*)p; }
template <class T> GL void gl_atomic_store(T* p, T x) { *(volatile T*)p = x; }
#define gl_atomic_swap atomicExch
#define gl_atomic_compare_swap atomicCAS
#if __CUDA_ARCH__ < 700
GL u16 atomicCAS(u16* p, u16 expected, u16 x) {
  u32 *word = (u32*)((u8*)p - (u64)p % 4), shift = (u64)p % 4 * 8;
  for (u32 old = gl_atomic_load(word), seen;; old = seen) {
    if ((u16)(old >> shift) != expected) return old >> shift;
    seen = atomicCAS(word, old, old ^ (u32)(expected ^ x) << shift);
    if (seen == old) return expected;
  }
}
#endif
#if __CUDA_ARCH__ >= 600
#define gl_atomic_add atomicAdd
#else
template <class T> GL T gl_atomic_add(T* p, T x) { return atomicAdd(p, x); }
GL f64 gl_atomic_add(f64* p, f64 x) {
  for (u64 old = gl_atomic_load((u64*)p), seen;; old = seen) {
    seen = atomicCAS((u64*)p, old, gl_bits<u64>(gl_bits<f64>(old) + x));
    if (seen == old) return gl_bits<f64>(old);
  }
}
#endif
#if __CUDA_ARCH__ >= 900
GL void gl_add_vector(f32* p, f32 a, f32 b) {
  asm volatile("red.global.add.v2.f32 [%0], {%1, %2};" :: "l"(p), "f"(a), "f"(b));
}
GL void gl_add_vector(f32* p, f32 a, f32 b, f32 c, f32 d) {
  asm volatile("red.global.add.v4.f32 [%0], {%1, %2, %3, %4};" :: "l"(p), "f"(a), "f"(b), "f"(c), "f"(d));
}
#endif
#define gl_atomic_min atomicMin
#define gl_atomic_max atomicMax
#define gl_atomic_and atomicAnd
#define gl_atomic_or atomicOr
#define gl_atomic_xor atomicXor

GL u32 gl_count_ones(u32 x) { return __popc(x); }
GL u32 gl_count_ones(u64 x) { return __popcll(x); }
GL u32 gl_leading_zeros(u32 x) { return __clz(x); }
GL u32 gl_leading_zeros(u64 x) { return __clzll(x); }
GL u32 gl_reverse_bits(u32 x) { return __brev(x); }
GL u64 gl_reverse_bits(u64 x) { return __brevll(x); }
GL u64 gl_mul_high(u64 a, u64 b) { return __umul64hi(a, b); }
GL i64 gl_mul_high(i64 a, i64 b) { return __mul64hi(a, b); }
GL f32 gl_unfused_mul(f32 a, f32 b) { return __fmul_rn(a, b); }
GL f64 gl_unfused_mul(f64 a, f64 b) { return __dmul_rn(a, b); }

GL f32 gl_f16_to_f32(u16 x) { f32 y; asm("cvt.f32.f16 %0, %1;" : "=f"(y) : "h"(x)); return y; }
GL u16 gl_f32_to_f16(f32 x) { u16 y; asm("cvt.rn.f16.f32 %0, %1;" : "=h"(y) : "f"(x)); return y; }
GL f32 gl_bf16_to_f32(u16 x) { return gl_bits<f32>((u32)x << 16); }
GL u16 gl_f32_to_bf16(f32 x) {
#if __CUDA_ARCH__ >= 800
  u16 y;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(y) : "f"(x));
  return y;
#else
  u32 bits = gl_bits<u32>(x);
  return x != x ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
#endif
}
