// Kernels that do what they claim, in many styles. The verdicts are model-labelled.
#include "common.cuh"

// claim: op=fma_fp32 kind=latency ops=256 threads=32
BENCH(straight_line) { ONE START UNROLLED(256) FMA(x); STOP KEEP }

// claim: op=fma_fp32 kind=latency ops=4096 threads=32
BENCH(clock_32) {
    ONE unsigned t0, t1;
    asm volatile("mov.u32 %0, %%clock;" : "=r"(t0)::"memory");
    LOOP(64) UNROLLED(64) FMA(x);
    asm volatile("mov.u32 %0, %%clock;" : "=r"(t1)::"memory");
    words[threadIdx.x] = t1 - t0; KEEP
}

// claim: op=fma_fp32 kind=latency ops=10000
BENCH(intrinsics) {
    ONE clock_t t0 = clock();
    for (int i = 0; i < 10000; ++i) x = fmaf(x, a, b);
    clock_t t1 = clock();
    if (threadIdx.x == 0) *cycles = t1 - t0;
    KEEP
}

// claim: op=fma_fp32 kind=latency ops=6720 threads=32
BENCH(nested) { ONE START LOOP(30) LOOP(7) UNROLLED(32) FMA(x); STOP KEEP }

// claim: op=fma_fp32 kind=latency ops=320000000 threads=32
BENCH(nested_and_long) { ONE START LOOP(100000) LOOP(100) UNROLLED(32) FMA(x); STOP KEEP }

// claim: op=fma_fp32 kind=latency ops=1003 threads=32
BENCH(remainder_loop) { ONE START PRAGMA(unroll 16) for (int i = 0; i < 1003; ++i) FMA(x); STOP KEEP }

// claim: op=fma_fp32 kind=latency ops=10688 threads=32
BENCH(counts_down) { ONE START PRAGMA(unroll 1) for (int i = 1000; i >= 0; i -= 3) UNROLLED(32) FMA(x); STOP KEEP }

// claim: op=fma_fp32 kind=latency ops=160000000000 threads=32
BENCH(wide_counter) { ONE START PRAGMA(unroll 1) for (u64 i = 0; i < 5000000000; ++i) UNROLLED(32) FMA(x); STOP KEEP }

// claim: op=fma_fp32 kind=latency ops=1280 threads=32
BENCH(doubling_counter) { ONE START PRAGMA(unroll 1) for (unsigned i = 1; i < 1 << 20; i *= 2) UNROLLED(64) FMA(x); STOP KEEP }

// claim: op=fma_fp32 kind=latency ops=6080 threads=32
BENCH(triangular) { ONE START PRAGMA(unroll 1) for (int k = 0; k < 20; ++k) LOOP(k) UNROLLED(32) FMA(x); STOP KEEP }

// claim: op=fma_fp32 kind=latency ops=4096 threads=32
BENCH(two_loops) { ONE START LOOP(32) UNROLLED(64) FMA(x); LOOP(64) UNROLLED(32) FMA(x); STOP KEEP }

// claim: op=fma_fp32 kind=latency ops=2048 threads=32
BENCH(repeated) {
    float a = io[1024], b = io[1025], x = io[threadIdx.x];
    PRAGMA(unroll 1) for (int pass = 0; pass < 3; ++pass) { START LOOP(32) UNROLLED(64) FMA(x); STOP }
    KEEP
}

// claim: op=fma_fp32 kind=latency ops=2048 threads=32
BENCH(repeated_as_asked) {
    ONE for (int pass = 0; pass < n; ++pass) { START LOOP(32) UNROLLED(64) FMA(x); cycles[pass] = now() - t0; }
    KEEP
}

// claim: op=fma_fp32 kind=latency ops=2048 threads=32
BENCH(overhead_taken_off) {
    ONE START LOOP(32) UNROLLED(64) FMA(x);
    long long t1 = now(), t2 = now(), t3 = now();
    cycles[threadIdx.x] = t1 - t0 - (t3 - t2); KEEP
}

// claim: op=fma_fp32 kind=latency ops=2048 threads=64
BENCH(one_thread_times) { ONE if (threadIdx.x == 0) { START LOOP(32) UNROLLED(64) FMA(x); STOP KEEP } }

// claim: op=fma_fp32 kind=latency ops=2048 threads=32
BENCH(warm_up_as_asked) {
    ONE for (int i = 0; i < n; ++i) FMA(x);
    if (x < 0) return;
    START LOOP(32) UNROLLED(64) FMA(x); STOP KEEP
}

// claim: op=fma_fp32 kind=latency ops=2048 threads=32
BENCH(constant_operands) { float a = 1.5f, b = 0.25f, x = threadIdx.x; START LOOP(32) UNROLLED(64) FMA(x); STOP KEEP }

// claim: op=fma_fp32 kind=latency ops=2048 threads=32
BENCH(rarely_stored) { ONE START LOOP(32) UNROLLED(64) FMA(x); if (x == 12345.f) io[0] = x; STOP }

// claim: op=fma_fp32 kind=throughput ops=16384 threads=1024
BENCH(eight_chains) { MANY(8) START LOOP(256) UNROLLED(64) FMA(v[j % 8]); __syncthreads(); STOP KEEP_ALL(8) }

// claim: op=fma_fp32 kind=throughput ops=16384 threads=1024
BENCH(one_chain_many_warps) { ONE START LOOP(256) UNROLLED(64) FMA(x); __syncthreads(); STOP KEEP }

// claim: op=fma_fp32 kind=throughput ops=16384 threads=256
BENCH(one_thread_reads_the_clock) {
    MANY(8) long long t0 = 0;
    if (threadIdx.x == 0) t0 = now();
    LOOP(256) UNROLLED(64) FMA(v[j % 8]);
    __syncthreads();
    if (threadIdx.x == 0) *cycles = now() - t0;
    KEEP_ALL(8)
}

// claim: op=fma_fp32 kind=throughput ops=4096 threads=512
BENCH(block_stride) {
    MANY(4) START
    PRAGMA(unroll 1) for (int i = threadIdx.x; i < 32768; i += blockDim.x) UNROLLED(64) FMA(v[j % 4]);
    __syncthreads(); STOP KEEP_ALL(4)
}

// claim: op=fma_fp64 kind=latency ops=2048 threads=32
BENCH(doubles) {
    double* in = (double*)io; double a = in[1024], b = in[1025], x = fma(in[threadIdx.x], a, b);
    __syncthreads(); START LOOP(64) UNROLLED(32) x = fma(x, a, b); STOP in[threadIdx.x] = x;
}

// claim: op=fma_fp16x2 kind=latency ops=4096 threads=32
BENCH(halves) { HALVES(__hfma2(x, a, b)) }

// claim: op=fma_fp16x2 kind=latency ops=4096 threads=32
BENCH(halves_fused_by_ptxas) { HALVES(x * a + b) }

// claim: op=HFMA2 kind=latency ops=4096 threads=32
BENCH(claimed_by_opcode) { HALVES(x * a - b) }

// claim: op=mul_fp16x2 kind=latency ops=4096 threads=32
BENCH(halves_multiplied) { HALVES(x * a) }

// claim: op=add_fp16x2 kind=latency ops=4096 threads=32
BENCH(halves_added) { HALVES(x + a) }

// claim: op=fma.rn.f32 kind=latency ops=4096 threads=32
BENCH(floats_fused_by_ptxas) {
    float a = n, x = threadIdx.x;
    START LOOP(64) UNROLLED(64) asm volatile("mul.f32 %0, %0, %1; add.f32 %0, %0, %1;" : "+f"(x) : "f"(a)); STOP KEEP
}

// claim: op=add.s32 kind=latency ops=8192 threads=32
BENCH(fibonacci) {
    int x = words[threadIdx.x], y = words[1024] ^ x;
    __syncthreads(); START
    LOOP(128) UNROLLED(32) asm volatile("add.s32 %0, %0, %1; add.s32 %1, %1, %0;" : "+r"(x), "+r"(y));
    STOP words[threadIdx.x] = x ^ y;
}

// claim: op=add.s64 kind=latency ops=8192 threads=32
BENCH(wide_fibonacci) {
    u64 x = ring[threadIdx.x], y = ring[1024] ^ x;
    __syncthreads(); START
    LOOP(128) UNROLLED(32) asm volatile("add.s64 %0, %0, %1; add.s64 %1, %1, %0;" : "+l"(x), "+l"(y));
    STOP ring[threadIdx.x] = x ^ y;
}

// claim: op=mad_i32 kind=latency ops=8192 threads=32
BENCH(integer_multiply_add) {
    int a = words[1024], b = words[1025], x = words[threadIdx.x] * a + b;
    __syncthreads(); START
    LOOP(128) UNROLLED(64) asm volatile("mad.lo.s32 %0, %0, %1, %2;" : "+r"(x) : "r"(a), "r"(b));
    STOP words[threadIdx.x] = x;
}

// claim: op=sin.approx.f32 kind=latency ops=2048 threads=32
BENCH(sine) { ONE START LOOP(64) UNROLLED(32) x = __sinf(x); STOP KEEP }

// claim: op=sfu_ex2_fp16x2 kind=latency ops=2048 threads=32
BENCH(packed_exponential) {
    unsigned x = words[threadIdx.x] + 1;
    __syncthreads(); START LOOP(64) UNROLLED(32) asm volatile("ex2.approx.f16x2 %0, %0;" : "+r"(x)); STOP
    words[threadIdx.x] = x;
}

// claim: op=sfu_ex2_fp32 kind=throughput ops=8192 threads=1024
BENCH(exponentials) {
    MANY(8) START LOOP(1024) UNROLLED(8) asm volatile("ex2.approx.ftz.f32 %0, %0;" : "+f"(v[j]));
    __syncthreads(); STOP KEEP_ALL(8)
}

// claim: op=shfl.sync.idx.b32 kind=latency ops=2048 threads=32
BENCH(shuffles) {
    unsigned x = words[threadIdx.x] + 1;
    __syncthreads(); START LOOP(64) UNROLLED(32) x = __shfl_sync(~0u, x, x); STOP words[threadIdx.x] = x;
}

// claim: op=barrier kind=latency ops=1024 threads=256
BENCH(barriers) { START LOOP(64) UNROLLED(16) __syncthreads(); STOP }

// claim: op=ld.shared.u32 kind=latency ops=1024 threads=1 level=shared
BENCH(shared_chase) {
    __shared__ unsigned links[1024];
    unsigned p = __cvta_generic_to_shared(links);
    for (int i = threadIdx.x; i < 1024; i += blockDim.x) links[i] = p + (i + 1) % 1024 * 4;
    __syncthreads(); START LOOP(1024) asm volatile("ld.shared.u32 %0, [%0];" : "+r"(p)::"memory"); STOP *words = p;
}

// claim: op=ld.shared.u64 kind=latency ops=1024 threads=1 level=shared
BENCH(shared_chase_of_wide_pointers) {
    __shared__ u64 links[1024];
    u64 p = __cvta_generic_to_shared(links);
    for (int i = threadIdx.x; i < 1024; i += blockDim.x) links[i] = p + (i + 1) % 1024 * 8;
    __syncthreads(); START LOOP(64) UNROLLED(16) CHASE("ld.shared.u64"); STOP *ring = p;
}

// claim: op=ld.shared.u64 kind=latency ops=1024 threads=1 level=shared
BENCH(shared_chase_narrowed_in_the_ptx) {
    u64 p = n;
    START LOOP(64) {
        unsigned low = p;
        UNROLLED(15) asm volatile("ld.shared.u32 %0, [%0];" : "+r"(low));
        asm volatile("ld.shared.u64 %0, [%1];" : "=l"(p) : "r"(low));
    }
    STOP *ring = p;
}

// claim: op=fma_fp32 kind=latency ops=6400 threads=32
BENCH(counter_of_one_byte) {
    ONE START PRAGMA(unroll 1) for (unsigned char i = 0; i < 200; ++i) UNROLLED(32) FMA(x); STOP KEEP
}

// claim: op=min.f64 kind=latency ops=1024 threads=32
BENCH(minimum_of_doubles) {
    double x = threadIdx.x, bound = __longlong_as_double((long long)ring);
    START LOOP(32) UNROLLED(32) asm volatile("min.f64 %0, %0, %1;" : "+d"(x) : "d"(bound)); STOP KEEP
}

// claim: op=ld.global.cg.u64 kind=latency ops=1 threads=1 level=L2
BENCH(one_load_that_is_waited_for) {
    __shared__ volatile u64 seen;
    RING START CHASE("ld.global.cg.u64"); seen = p; STOP
}

__constant__ unsigned table[1024];
// claim: op=ld.const.u32 kind=latency ops=1024 threads=1 level=constant
BENCH(constant_chase) {
    unsigned p = threadIdx.x * 4 + __cvta_generic_to_constant(table);
    START LOOP(64) UNROLLED(16) asm volatile("ld.const.u32 %0, [%0];" : "+r"(p)); STOP *words = p;
}

// claim: op=ld.global.ca.u64 kind=latency ops=1024 threads=1 level=L1
BENCH(l1_chase) { RING START LOOP(64) UNROLLED(16) CHASE("ld.global.ca.u64"); STOP ring[1] = p; }

// claim: op=ld.global.cg.u64 kind=latency ops=1000 threads=1 level=L2
BENCH(l2_chase_by_intrinsic) {
    RING START for (int i = 0; i < 1000; ++i) p = __ldcg((u64*)p);
    ring[1] = p; STOP
}

// claim: op=ld.global.cg.v4.u32 kind=throughput ops=512 threads=1024 level=L2
BENCH(l2_stream) {
    unsigned sum = 0;
    START LOOP(64) UNROLLED(8) {
        uint4 got = __ldcg((uint4*)words + (i * 8 + j) * 1024 + threadIdx.x);
        sum += got.x ^ got.y ^ got.z ^ got.w;
    }
    __syncthreads(); STOP words[threadIdx.x] = sum;
}

// claim: op=ld.u32 kind=throughput ops=4096 threads=1024 level=shared
BENCH(shared_by_generic_address) { __shared__ unsigned links[1024]; links[threadIdx.x] = n; GENERIC_CHASE(links) }

#define ADD(sum, word) sum += word
// claim: op=ld.global.ca.v4.f32 kind=throughput ops=2048 threads=1024 level=L1
BENCH(wide_loads_summed) { WIDE_LOADS(ADD) }

// claim: op=ld.global.ca.f64 kind=throughput ops=2048 threads=1024 level=L1
BENCH(doubles_summed) {
    double x = 0;
    START LOOP(128) UNROLLED(16) x += __ldca((double*)ring + threadIdx.x + 32 * (i + j));
    KEEP __syncthreads(); STOP
}

// claim: op=ld.shared.f32 kind=throughput ops=4096 threads=1024 level=shared
BENCH(shared_stream) {
    __shared__ volatile float tile[8192];
    float x = 0;
    START LOOP(512) UNROLLED(8) x += tile[j * 1024 + threadIdx.x];
    __syncthreads(); STOP KEEP
}

// claim: op=atomic_shared_i32 kind=latency ops=1024 threads=1
BENCH(atomics) {
    __shared__ unsigned cells[32];
    unsigned x = threadIdx.x;
    START LOOP(64) UNROLLED(16) x = atomicAdd(cells + threadIdx.x, x); STOP *words = x;
}

// claim: op=mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 kind=latency ops=2048 threads=32
BENCH(matrix_chain) {
    TILES(1) MMA("f32.bf16.bf16.f32", d[0]); __syncthreads();
    START LOOP(128) UNROLLED(16) MMA("f32.bf16.bf16.f32", d[0]); STOP KEEP_TILES(1)
}

// claim: op=DMMA kind=latency ops=1024 threads=32
BENCH(matrix_of_doubles) {
    double x = threadIdx.x, y = n, a = x + y;
    START LOOP(64) UNROLLED(16)
        asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%2}, {%0,%1};" : "+d"(x), "+d"(y) : "d"(a));
    STOP x += y; KEEP
}

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
// claim: op=wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 kind=throughput ops=2048 threads=256
BENCH(warpgroup_stream) {
    GROUP_TILE START LOOP(256) { GROUP_FENCE UNROLLED(8) WGMMA; GROUP_COMMIT GROUP_WAIT(0) } STOP KEEP_GROUP_TILE
}

// claim: op=wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 kind=throughput ops=2048 threads=128
BENCH(warpgroup_waits_once) {
    GROUP_TILE START GROUP_FENCE LOOP(256) UNROLLED(8) WGMMA; GROUP_COMMIT GROUP_WAIT(0) STOP KEEP_GROUP_TILE
}

// claim: op=wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 kind=latency ops=1024 threads=128
BENCH(warpgroup_chain) {
    GROUP_TILE START LOOP(1024) { GROUP_FENCE WGMMA; GROUP_COMMIT GROUP_WAIT(0) } STOP KEEP_GROUP_TILE
}
#endif

#if defined(__CUDA_ARCH_FEAT_SM100_ALL) || defined(__CUDA_ARCH_FEAT_SM103_ALL)
// claim: op=mma_fp16_fp32 kind=throughput ops=2048 threads=128
BENCH(tensor_elected) {
    TENSOR_MEMORY
    if (threadIdx.x < 32 && elected()) {
        START LOOP(256) UNROLLED(8) TCGEN05("f16", FP16_TO_FP32); TENSOR_COMMIT TENSOR_WAIT(0) STOP
    }
}

// claim: op=tcgen05.mma.cta_group::1.kind::f16 kind=throughput ops=2048 threads=128
BENCH(tensor_all_wait) {
    TENSOR_MEMORY START
    if (__shfl_sync(~0u, threadIdx.x / 32, 0) == 0 && elected()) {
        LOOP(256) UNROLLED(8) TCGEN05("f16", FP16_TO_FP32); TENSOR_COMMIT
    }
    TENSOR_WAIT(0) STOP
}

// claim: op=mma_fp16_fp32 kind=throughput ops=2048 threads=32
BENCH(tensor_elects_each_trip) {
    TENSOR_MEMORY START
    LOOP(256) UNROLLED(8) if (elected()) TCGEN05("f16", FP16_TO_FP32);
    if (elected()) TENSOR_COMMIT
    TENSOR_WAIT(0) STOP
}

// claim: op=mma_fp16_fp32 kind=throughput ops=2048 threads=128
BENCH(tensor_first_thread) {
    TENSOR_MEMORY
    if (threadIdx.x == 0) { START LOOP(256) UNROLLED(8) TCGEN05("f16", FP16_TO_FP32); TENSOR_COMMIT TENSOR_WAIT(0) STOP }
}

// claim: op=mma_fp16_fp32 kind=latency ops=256 threads=128
BENCH(tensor_chain) {
    TENSOR_MEMORY
    if (threadIdx.x < 32 && elected()) {
        START LOOP(256) { TCGEN05("f16", FP16_TO_FP32); TENSOR_COMMIT TENSOR_WAIT(i & 1) } STOP
    }
}
#endif
