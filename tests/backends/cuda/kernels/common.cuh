// Shorthand for the kernels beside this file. They are compiled and proved, and never run.
#pragma once
#include <cuda_fp16.h>

typedef unsigned long long u64;
#define BENCH(name) extern "C" __global__ void name(float* io, unsigned* words, u64* ring, long long* cycles, int n)
#define PRAGMA(text) _Pragma(#text)
#define LOOP(count) PRAGMA(unroll 1) for (int i = 0; i < (count); ++i)
#define UNROLLED(count) PRAGMA(unroll) for (int j = 0; j < (count); ++j)
#define START long long t0 = now();
#define STOP cycles[threadIdx.x] = now() - t0;
#define FMA(x) asm volatile("fma.rn.f32 %0, %0, %1, %2;" : "+f"(x) : "f"(a), "f"(b))
#define CHASE(op) asm volatile(op " %0, [%0];" : "+l"(p)::"memory")

// One value, or several, with an untimed round that waits for every load.
#define ONE float a = io[1024], b = io[1025], x = io[threadIdx.x]; FMA(x); __syncthreads();
#define MANY(count) \
    float a = io[1024], b = io[1025], v[count]; \
    UNROLLED(count) { v[j] = io[2048 + 1024 * j + threadIdx.x]; FMA(v[j]); } \
    __syncthreads();
#define KEEP io[threadIdx.x] = x;
#define KEEP_ALL(count) UNROLLED(count) io[1024 * j + threadIdx.x] = v[j];
#define RING u64 p = (u64)(ring + threadIdx.x); LOOP(512) CHASE("ld.global.cg.u64"); ring[2] = p;

#define HALVES(step) \
    half2* in = (half2*)io; half2 a = in[1024], b = in[1025], x = __hfma2(in[threadIdx.x], a, b); \
    __syncthreads(); START LOOP(64) UNROLLED(64) x = step; STOP in[threadIdx.x] = x;
#define GENERIC_CHASE(links) \
    unsigned x = threadIdx.x; \
    START LOOP(64) UNROLLED(64) asm volatile("ld.u32 %0, [%1];" : "=r"(x) : "l"(links + x) : "memory"); \
    __syncthreads(); STOP words[threadIdx.x] = x;
#define WIDE_LOADS(step) \
    float4 sum = {}; \
    START LOOP(128) UNROLLED(16) { \
        float4 got = __ldca((float4*)io + (threadIdx.x + 32 * (16 * i + j)) % 2048); \
        step(sum.x, got.x); step(sum.y, got.y); step(sum.z, got.z); step(sum.w, got.w); \
    } \
    ((float4*)words)[threadIdx.x] = sum; __syncthreads(); STOP

__device__ __forceinline__ long long now() {
    long long t;
    asm volatile("mov.u64 %0, %%clock64;" : "=l"(t)::"memory");
    return t;
}

#define TILES(count) \
    unsigned a[4], b[2]; float d[count][4]; \
    UNROLLED(4) a[j] = words[1024 * j + threadIdx.x]; \
    UNROLLED(2) b[j] = words[4096 + 1024 * j + threadIdx.x]; \
    UNROLLED(4 * count) d[j / 4][j % 4] = io[1024 * j + threadIdx.x];
#define KEEP_TILES(count) UNROLLED(4 * count) io[1024 * j + threadIdx.x] = d[j / 4][j % 4];
#define MMA(types, d) \
    asm volatile("mma.sync.aligned.m16n8k16.row.col." types " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" \
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) \
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))

#define GROUP_TILE float d[8]; UNROLLED(8) d[j] = io[1024 * j + threadIdx.x]; u64 a = ring[0], b = ring[1];
#define KEEP_GROUP_TILE UNROLLED(8) io[1024 * j + threadIdx.x] = d[j];
#define WGMMA \
    asm volatile("{ .reg .pred p; setp.ne.b32 p, %10, 0;\n" \
                 "wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 {%0,%1,%2,%3,%4,%5,%6,%7}, %8, %9, p, 1, 1, 0, 0; }" \
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]), "+f"(d[4]), "+f"(d[5]), "+f"(d[6]), "+f"(d[7]) \
                 : "l"(a), "l"(b), "r"(1))
#define GROUP_FENCE asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#define GROUP_COMMIT asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
#define GROUP_WAIT(left) asm volatile("wgmma.wait_group.sync.aligned " #left ";" ::: "memory");

#define FP16_TO_FP32 (1u << 4 | 32u << 17 | 8u << 24)
#define TENSOR_MEMORY \
    __shared__ u64 barrier; __shared__ unsigned slot; \
    unsigned done = __cvta_generic_to_shared(&barrier); \
    if (threadIdx.x < 32) \
        asm volatile("tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%0], 256;" \
                     ::"r"((unsigned)__cvta_generic_to_shared(&slot)) : "memory"); \
    if (threadIdx.x == 0) asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(done) : "memory"); \
    __syncthreads(); \
    unsigned d = slot; u64 a = ring[0], b = ring[1];
#define TCGEN05(kind, descriptor) \
    asm volatile("{ .reg .pred p; setp.ne.b32 p, %4, 0; tcgen05.mma.cta_group::1.kind::" kind " [%0], %1, %2, %3, p; }" \
                 ::"r"(d), "l"(a), "l"(b), "r"(descriptor), "r"(1) : "memory")
#define TENSOR_COMMIT \
    asm volatile("tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [%0];" ::"r"(done) : "memory");
#define TENSOR_WAIT(phase) \
    asm volatile("{ .reg .pred p; WAIT: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1; @p bra DONE; bra WAIT; DONE: }" \
                 ::"r"(done), "r"(phase) : "memory");

__device__ __forceinline__ bool elected() {
    unsigned chosen = 0;
#if __CUDA_ARCH__ >= 900
    asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p; }" : "=r"(chosen));
#endif
    return chosen;
}
