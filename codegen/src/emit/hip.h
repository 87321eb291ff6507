#define GL_KERNEL(threads) \
  extern "C" __attribute__((global, amdgpu_flat_work_group_size(threads, threads))) void
#define GL_SHARED __attribute__((shared, aligned(16)))
#define GL static inline __attribute__((device, always_inline))

template <class To, class From> GL To gl_bits(From from) { return __builtin_bit_cast(To, from); }
template <class T> GL T gl_opaque(T x) {
  union { u64 bits; T x; } u = {0};
  u.x = x;
  asm volatile("" : "+v"(u.bits));
  return u.x;
}
GL void gl_spin() { asm volatile(""); }

#define gl_thread() __builtin_amdgcn_workitem_id_x()
#define gl_group_x() __builtin_amdgcn_workgroup_id_x()
#define gl_group_y() __builtin_amdgcn_workgroup_id_y()
#define gl_group_z() __builtin_amdgcn_workgroup_id_z()
GL void gl_barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
GL void gl_subgroup_barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}
#define gl_shuffle(x, lane) (u32) __builtin_amdgcn_ds_bpermute((lane) << 2, x)

// DPP moves a value within a row of 16 lanes as part of another instruction, and a swizzle needs no address.
GL u32 gl_shuffle_xor(u32 x, u32 mask) {
  switch (mask) {
#ifndef __GFX7__
    case 1: return __builtin_amdgcn_update_dpp(0u, x, 0xb1, 0xf, 0xf, true);   // quad_perm:[1,0,3,2]
    case 2: return __builtin_amdgcn_update_dpp(0u, x, 0x4e, 0xf, 0xf, true);   // quad_perm:[2,3,0,1]
    case 8: return __builtin_amdgcn_update_dpp(0u, x, 0x128, 0xf, 0xf, true);  // row_ror:8
#endif
    case 4: return __builtin_amdgcn_ds_swizzle(x, 4 << 10 | 0x1f);
    case 16: return __builtin_amdgcn_ds_swizzle(x, 16 << 10 | 0x1f);
    default: return gl_shuffle(x, gl_thread() ^ mask);
  }
}
// `ds_bpermute` ignores the bits beyond a lane's number.
#define gl_shuffle_within(x, mask, lanes) \
  (__builtin_constant_p(mask) ? gl_shuffle_xor(x, mask) : gl_shuffle(x, gl_thread() ^ (mask)))

// The older builtins of each pair are deprecated.
#if __clang_major__ >= 19
#define gl_ballot(vote) __builtin_amdgcn_ballot_w64(vote)
#define GL_RELAXED __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE
#define GL_ACCESS(name) __scoped_atomic_##name##_n
#define GL_UPDATE(name) __scoped_atomic_##name
#define gl_exchange_if(p, expected, x) \
  __scoped_atomic_compare_exchange_n(p, expected, x, false, __ATOMIC_RELAXED, GL_RELAXED)
#else
// 33 is LLVM's code for "not equal".
#define gl_ballot(vote) __builtin_amdgcn_uicmp((u32)(vote), 0, 33)
#define GL_RELAXED __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT
#define GL_ACCESS(name) __hip_atomic_##name
#define GL_UPDATE(name) __hip_atomic_##name
#define gl_exchange_if(p, expected, x) \
  __hip_atomic_compare_exchange_strong(p, expected, x, __ATOMIC_RELAXED, GL_RELAXED)
#endif
#define gl_atomic_load(p) GL_ACCESS(load)(p, GL_RELAXED)
#define gl_atomic_store(p, x) GL_ACCESS(store)(p, x, GL_RELAXED)
#define gl_atomic_swap(p, x) GL_ACCESS(exchange)(p, x, GL_RELAXED)
#define gl_atomic_add(p, x) GL_UPDATE(fetch_add)(p, x, GL_RELAXED)
#define gl_atomic_min(p, x) GL_UPDATE(fetch_min)(p, x, GL_RELAXED)
#define gl_atomic_max(p, x) GL_UPDATE(fetch_max)(p, x, GL_RELAXED)
#define gl_atomic_and(p, x) GL_UPDATE(fetch_and)(p, x, GL_RELAXED)
#define gl_atomic_or(p, x) GL_UPDATE(fetch_or)(p, x, GL_RELAXED)
#define gl_atomic_xor(p, x) GL_UPDATE(fetch_xor)(p, x, GL_RELAXED)
template <class T> GL T gl_atomic_compare_swap(T* p, T expected, T x) {
  gl_exchange_if(p, &expected, x);
  return expected;
}
template <class T> GL bool gl_barrier_any(T vote) {
  GL_SHARED u32 any;
  gl_barrier();
  if (gl_thread() == 0) any = 0;
  gl_barrier();
  if (vote) gl_atomic_store(&any, 1u);
  gl_barrier();
  return any;
}

GL u32 gl_count_ones(u32 x) { return __builtin_popcount(x); }
GL u32 gl_count_ones(u64 x) { return __builtin_popcountll(x); }
GL u32 gl_leading_zeros(u32 x) { return x ? __builtin_clz(x) : 32; }
GL u32 gl_leading_zeros(u64 x) { return x ? __builtin_clzll(x) : 64; }
GL u32 gl_reverse_bits(u32 x) { return __builtin_bitreverse32(x); }
GL u64 gl_reverse_bits(u64 x) { return __builtin_bitreverse64(x); }
GL u64 gl_mul_high(u64 a, u64 b) { return (unsigned __int128)a * b >> 64; }
GL i64 gl_mul_high(i64 a, i64 b) { return (__int128)a * b >> 64; }
#define gl_unfused_mul(a, b) ((a) * (b))

GL f32 gl_f16_to_f32(u16 x) { return gl_bits<_Float16>(x); }
GL u16 gl_f32_to_f16(f32 x) { return gl_bits<u16>((_Float16)x); }
GL f32 gl_bf16_to_f32(u16 x) { return gl_bits<f32>((u32)x << 16); }
GL u16 gl_f32_to_bf16(f32 x) {
  u32 bits = gl_bits<u32>(x);
  return x != x ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}
