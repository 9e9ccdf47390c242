// Kernels that do not do what they claim. The verdicts are model-labelled.
#include "common.cuh"

// claim: op=fma_fp32 kind=latency ops=16384 threads=32 flaw=wrong-count cause=source
BENCH(one_trip_short) { ONE START LOOP(255) UNROLLED(64) FMA(x); STOP KEEP }

// claim: op=fma_fp32 kind=latency ops=16384 threads=32 flaw=wrong-count cause=source
BENCH(one_too_many) { ONE START LOOP(256) UNROLLED(64) FMA(x); FMA(x); STOP KEEP }

// claim: op=fma_fp32 kind=latency ops=4096 threads=32 flaw=dead cause=ptxas
BENCH(never_stored) { ONE START LOOP(64) UNROLLED(64) FMA(x); STOP }

// claim: op=fma_fp32 kind=throughput ops=4096 threads=1024 flaw=folded cause=ptxas
BENCH(half_stored) { MANY(8) START LOOP(64) UNROLLED(64) FMA(v[j % 8]); STOP KEEP_ALL(4) }

// claim: op=fma_fp32 kind=latency ops=4096 threads=32 flaw=wrong-count cause=source
BENCH(clock_read_early) { ONE START STOP LOOP(64) UNROLLED(64) FMA(x); KEEP }

// claim: op=fma_fp32 kind=latency ops=4096 threads=32 flaw=no-region cause=source
BENCH(one_clock_read) { ONE LOOP(64) UNROLLED(64) FMA(x); *cycles = now(); KEEP }

// claim: op=fma_fp32 kind=latency ops=4096 threads=32 flaw=not-a-chain cause=source
BENCH(two_chains) { MANY(2) START LOOP(64) UNROLLED(64) FMA(v[j % 2]); STOP KEEP_ALL(2) }

// claim: op=fma_fp32 kind=latency ops=4096 threads=32 flaw=not-a-chain cause=source
BENCH(chain_starts_afresh) {
    ONE START LOOP(64) { x = __int_as_float(i); UNROLLED(64) FMA(x); } STOP KEEP
}

// claim: op=ld.global.cg.u64 kind=latency ops=4 threads=1 level=L2 flaw=too-short cause=source
BENCH(last_of_four_loads_untimed) { RING START UNROLLED(4) CHASE("ld.global.cg.u64"); STOP *ring = p; }

// claim: op=fma_fp32 kind=latency ops=16 threads=32 flaw=too-short cause=source
BENCH(barrier_beside_few_operations) { ONE START LOOP(1) UNROLLED(16) FMA(x); KEEP __syncthreads(); STOP }

// claim: op=st.global.u32 kind=throughput ops=8 threads=1024 flaw=too-short cause=source
BENCH(stores_that_only_fill_a_queue) { START UNROLLED(8) words[1024 * j + threadIdx.x] = n; STOP }

// claim: op=fma_fp32 kind=latency ops=4096 threads=32 flaw=loop-overhead cause=source
BENCH(branch_after_every_fourth) { ONE START LOOP(1024) UNROLLED(4) FMA(x); STOP KEEP }

// claim: op=mad.lo.s32 kind=latency ops=4096 threads=512 flaw=crowded cause=source
BENCH(four_warps_to_a_half_width_pipe) {
    int x = threadIdx.x;
    START LOOP(64) UNROLLED(64) x = x * x + n; STOP KEEP
}

// claim: op=fma_fp64 kind=latency ops=4096 threads=256 flaw=crowded cause=source
BENCH(eight_warps_of_doubles) {
    double x = threadIdx.x;
    START LOOP(64) UNROLLED(64) x = fma(x, x, x); STOP KEEP
}

// claim: op=ld.global.cg.u32 kind=throughput ops=3072 threads=32 level=L2 flaw=too-serial cause=source
BENCH(three_loads_in_flight) {
    unsigned x = 0, *p = words + threadIdx.x;
    START LOOP(1024) { UNROLLED(3) x += __ldcg(p + 32 * j); p += 96; } STOP *words = x;
}

// claim: op=fma_fp32 kind=latency ops=4096 threads=1024 flaw=crowded cause=source
BENCH(latency_of_a_full_block) { ONE START LOOP(64) UNROLLED(64) FMA(x); STOP KEEP }

// claim: op=fma_fp32 kind=latency ops=4096 threads=32 flaw=no-region cause=source
BENCH(difference_never_taken) { ONE START LOOP(64) UNROLLED(64) FMA(x); now(); *cycles = t0; KEEP }

// claim: op=fma_fp32 kind=throughput ops=4096 threads=128 flaw=too-serial cause=source
BENCH(one_chain_few_warps) { ONE START LOOP(64) UNROLLED(64) FMA(x); STOP KEEP }

// claim: op=fma_fp32 kind=throughput ops=4096 flaw=too-serial cause=source
BENCH(one_chain_no_threads) { ONE START LOOP(64) UNROLLED(64) FMA(x); STOP KEEP }

// claim: op=fma_fp32 kind=latency ops=4096 threads=32 flaw=data-dependent cause=source
BENCH(trips_from_a_parameter) { ONE START LOOP(n) UNROLLED(64) FMA(x); STOP KEEP }

// claim: op=fma_fp32 kind=latency ops=4096 threads=32 flaw=data-dependent cause=source
BENCH(leaves_early) { ONE START LOOP(64) { UNROLLED(64) FMA(x); if (x > 1e30f) break; } STOP KEEP }

// claim: op=fma_fp32 kind=latency ops=4096 threads=32 flaw=data-dependent cause=source
BENCH(returns_early) { ONE START LOOP(64) { UNROLLED(64) FMA(x); if (x > 1e30f) return; } STOP KEEP }

// claim: op=fma_fp32 kind=latency ops=4096 threads=32 flaw=predicated-off cause=source
BENCH(under_a_predicate) {
    ONE START
    LOOP(64) UNROLLED(64) asm volatile("{ .reg .pred p; setp.ne.s32 p, %3, 0; @p fma.rn.f32 %0, %0, %1, %2; }"
                                       : "+f"(x) : "f"(a), "f"(b), "r"(n));
    STOP KEEP
}

// claim: op=fma_fp32 kind=latency ops=4096 threads=32 flaw=wrong-count cause=source
BENCH(every_other_trip) { ONE START LOOP(64) if (i & 1) UNROLLED(64) FMA(x); STOP KEEP }

// claim: op=fma_fp32 kind=throughput ops=4096 threads=1024 flaw=divergent cause=source
BENCH(half_the_lanes) { MANY(8) START if (threadIdx.x % 32 < 16) LOOP(64) UNROLLED(64) FMA(v[j % 8]); STOP KEEP_ALL(8) }

// claim: op=fma_fp32 kind=throughput ops=4096 threads=1024 flaw=divergent cause=source
BENCH(one_warp_stays) { MANY(8) if (threadIdx.x >= 32) return; START LOOP(64) UNROLLED(64) FMA(v[j % 8]); STOP KEEP_ALL(8) }

// claim: op=fma_fp32 kind=throughput ops=4096 threads=1024 flaw=divergent cause=source
BENCH(trips_by_warp) { MANY(8) START LOOP(64 - threadIdx.x / 512) UNROLLED(64) FMA(v[j % 8]); STOP KEEP_ALL(8) }

// claim: op=fma_fp32 kind=throughput ops=4096 threads=1024 flaw=divergent cause=source
BENCH(both_sides_work) {
    MANY(8) START
    if (threadIdx.x & 1) LOOP(64) UNROLLED(64) FMA(v[j % 8]); else LOOP(128) UNROLLED(32) FMA(v[j % 4]);
    STOP KEEP_ALL(8)
}

// claim: op=fma_fp32 kind=latency ops=4096 threads=32 flaw=extra-op-in-chain cause=source
BENCH(clamped_each_trip) { ONE START LOOP(128) { UNROLLED(32) FMA(x); x = fminf(x, a); } STOP KEEP }

// claim: op=fma_fp32 kind=latency ops=4096 threads=32 flaw=foreign-work cause=source
BENCH(barrier_each_trip) { ONE START LOOP(128) { UNROLLED(32) FMA(x); __syncthreads(); } STOP KEEP }

// claim: op=fma_fp32 kind=latency ops=4096 threads=32 flaw=foreign-work cause=source
BENCH(store_each_trip) { ONE START LOOP(128) { UNROLLED(32) FMA(x); io[i * 32 + threadIdx.x] = x; } STOP }

// claim: op=fma_fp32 kind=throughput ops=4096 threads=1024 flaw=foreign-work cause=source
BENCH(mixed_with_integers) {
    MANY(8) unsigned hash = threadIdx.x;
    START LOOP(64) UNROLLED(64) { FMA(v[j % 8]); if (j % 4 == 0) hash = hash * hash + n; } STOP
    KEEP_ALL(8) words[threadIdx.x] = hash;
}

// claim: op=fma_fp32 kind=latency ops=4096 threads=32 flaw=not-followed cause=source
BENCH(spins_on_a_flag) { ONE START LOOP(64) UNROLLED(64) FMA(x); while (!*(volatile unsigned*)words) {} STOP KEEP }

__device__ __noinline__ float elsewhere(float x) { *(volatile float*)0x100 = x; return x * x; }
// claim: op=fma_fp32 kind=latency ops=4096 threads=32 flaw=not-followed cause=source
BENCH(calls_a_function) { ONE START LOOP(64) UNROLLED(64) FMA(x); x = elsewhere(x); STOP KEEP }

// claim: op=fma_fp32 kind=latency ops=16384 threads=32 flaw=foreign-work cause=source
BENCH(second_loop) { ONE unsigned h = n; START LOOP(256) UNROLLED(64) FMA(x); LOOP(1000) h = h * h + 1; STOP KEEP *words = h; }

// claim: op=fma_fp32 kind=latency ops=16384 threads=32 flaw=foreign-work cause=source
BENCH(sleeps) { ONE START LOOP(256) UNROLLED(64) FMA(x); __nanosleep(10000); STOP KEEP }

// claim: op=fma_fp32 kind=latency ops=4096 threads=32 flaw=no-region cause=source
BENCH(subtracts_a_later_read) {
    ONE START LOOP(64) UNROLLED(64) FMA(x);
    cycles[99] = now();
    LOOP(64) io[i] = x;
    STOP
}

// claim: op=fma_fp32 kind=latency ops=4096 threads=32 flaw=loop-overhead cause=source
BENCH(not_unrolled) { ONE START LOOP(4096) FMA(x); STOP KEEP }

// claim: op=fma_fp32 kind=latency ops=128 threads=32 flaw=pending-load cause=source
BENCH(load_across_a_barrier) {
    float a = io[1024], b = io[1025], x = io[threadIdx.x];
    __syncthreads(); START UNROLLED(128) FMA(x); STOP KEEP
}

// claim: op=fma_fp32 kind=latency ops=128 threads=32 flaw=foreign-work cause=source
BENCH(loads_while_timed) { START float a = io[1024], b = io[1025], x = io[threadIdx.x]; UNROLLED(128) FMA(x); STOP KEEP }

// claim: op=fma_fp32 kind=latency ops=4096 threads=32 flaw=wrong-opcode cause=source
BENCH(other_rounding) { ONE START LOOP(64) UNROLLED(64) x = __fmaf_rz(x, a, b); STOP KEEP }

// claim: op=fma_fp64 kind=latency ops=4096 threads=32 flaw=wrong-opcode cause=source
BENCH(other_type) { ONE START LOOP(64) UNROLLED(64) FMA(x); STOP KEEP }

// claim: op=mul_fp16x2 kind=latency ops=4096 threads=32 flaw=wrong-opcode cause=ptxas
BENCH(fused_as_a_multiply) { HALVES(x * a + b) }

// claim: op=add.f16x2 kind=latency ops=4096 threads=32 flaw=wrong-opcode cause=ptxas
BENCH(fused_as_an_add) { HALVES(x * a + b) }

// claim: op=mul_i32 kind=latency ops=4096 threads=32 flaw=wrong-opcode cause=ptxas
BENCH(integers_fused) {
    int x = threadIdx.x;
    START LOOP(64) UNROLLED(64) asm volatile("mul.lo.s32 %0, %0, %0; add.s32 %0, %0, %1;" : "+r"(x) : "r"(n)); STOP KEEP
}

// claim: op=fma.rn.f16x2 kind=latency ops=4096 threads=32 flaw=wrong-count cause=source
BENCH(rounded_apart) { HALVES(__hadd2_rn(__hmul2_rn(x, a), b)) }

// claim: op=FFMA kind=latency ops=4096 threads=32 flaw=not-a-chain cause=source
BENCH(two_chains_by_opcode) { MANY(2) START LOOP(64) UNROLLED(64) FMA(v[j % 2]); STOP KEEP_ALL(2) }

// claim: op=FFMA kind=latency ops=4096 threads=32 flaw=no-region cause=source
BENCH(no_difference_by_opcode) { ONE START LOOP(64) UNROLLED(64) FMA(x); now(); *cycles = t0; KEEP }

// claim: op=ld.u32 kind=throughput ops=4096 threads=1024 level=shared flaw=wrong-cache-operator cause=source
BENCH(global_passed_off_as_shared) { GENERIC_CHASE(words) }

#define POLYNOMIAL(sum, word) UNROLLED(4) sum = sum * word + word
// claim: op=ld.global.ca.v4.f32 kind=throughput ops=2048 threads=1024 level=L1 flaw=foreign-work cause=source
BENCH(more_work_than_issue_slots) { WIDE_LOADS(POLYNOMIAL) }

// claim: op=max_fp32 kind=latency ops=4096 threads=32 flaw=wrong-opcode cause=source
BENCH(minimum_for_maximum) { ONE START LOOP(64) UNROLLED(32) { x = fminf(x, a); a = fminf(a, -x); } STOP KEEP }

// claim: op=mul_i32 kind=latency ops=4096 threads=32 flaw=folded cause=ptxas
BENCH(constant_factor) {
    int x = words[threadIdx.x] + 1;
    __syncthreads(); START LOOP(64) UNROLLED(64) asm volatile("mul.lo.s32 %0, %0, 3;" : "+r"(x)); STOP
    words[threadIdx.x] = x;
}

// claim: op=sfu_ex2_fp32 kind=latency ops=2048 threads=32 flaw=extra-op-in-chain cause=source
BENCH(scaled_exponential) {
    ONE START LOOP(64) UNROLLED(32) { x *= a; asm volatile("ex2.approx.ftz.f32 %0, %0;" : "+f"(x)); } STOP KEEP
}

// claim: op=ld.global.ca.u64 kind=latency ops=1024 threads=1 level=L2 flaw=wrong-cache-operator cause=source
BENCH(l1_passed_off_as_l2) { RING START LOOP(64) UNROLLED(16) CHASE("ld.global.ca.u64"); STOP ring[1] = p; }

// claim: op=ld.global.cg.u64 kind=latency ops=1024 threads=1 level=L1 flaw=wrong-cache-operator cause=source
BENCH(l2_passed_off_as_l1) { RING START LOOP(64) UNROLLED(16) CHASE("ld.global.cg.u64"); STOP ring[1] = p; }

// claim: op=ld.global.cg.u64 kind=latency ops=1024 threads=1 level=L2 flaw=not-a-chain cause=source
BENCH(strides_without_chasing) {
    u64 sum = 0;
    START LOOP(64) UNROLLED(16) sum += __ldcg(ring + (i * 16 + j) * 16); STOP *ring = sum;
}

// claim: op=ld.global.cg.u64 kind=latency ops=1024 threads=1 level=L2 flaw=wrong-cache-operator cause=source
BENCH(half_may_hit_l1) {
    RING START LOOP(64) UNROLLED(8) { CHASE("ld.global.cg.u64"); CHASE("ld.global.ca.u64"); } STOP ring[1] = p;
}

// claim: op=ld.global.cg.u64 kind=latency ops=1 threads=1 level=L2 flaw=unfinished cause=source
BENCH(load_not_waited_for) { RING START CHASE("ld.global.cg.u64"); STOP ring[1] = p; }

// claim: op=ld.shared.u32 kind=latency ops=1024 threads=1 level=shared flaw=extra-op-in-chain cause=source
BENCH(shared_index_chase) {
    __shared__ unsigned links[1024];
    for (int i = 0; i < 1024; ++i) links[i] = words[i];
    unsigned p = threadIdx.x;
    __syncthreads(); START LOOP(64) UNROLLED(16) p = links[p & 1023]; STOP *words = p;
}

// claim: op=mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 kind=latency ops=2048 threads=32 flaw=not-a-chain cause=source
BENCH(two_tiles) { TILES(2) START LOOP(128) UNROLLED(16) MMA("f32.bf16.bf16.f32", d[j % 2]); STOP KEEP_TILES(2) }

// claim: op=mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 kind=throughput ops=2048 threads=32 flaw=too-serial cause=source
BENCH(one_tile_one_warp) { TILES(1) START LOOP(128) UNROLLED(16) MMA("f32.bf16.bf16.f32", d[0]); STOP KEEP_TILES(1) }

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
// claim: op=wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 kind=throughput ops=2048 threads=128 flaw=serialised cause=ptxas
BENCH(accumulator_touched) {
    GROUP_TILE START LOOP(256) { GROUP_FENCE UNROLLED(8) { WGMMA; d[0] += 1; } GROUP_COMMIT GROUP_WAIT(0) } STOP
    KEEP_GROUP_TILE
}

// claim: op=wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 kind=throughput ops=1024 threads=128 flaw=serialised cause=source
BENCH(waits_after_each) {
    GROUP_TILE START LOOP(1024) { GROUP_FENCE WGMMA; GROUP_COMMIT GROUP_WAIT(0) } STOP KEEP_GROUP_TILE
}

// claim: op=wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 kind=throughput ops=512 threads=128 flaw=unfinished cause=source
BENCH(waits_after_the_clock) {
    GROUP_TILE START LOOP(64) { GROUP_FENCE UNROLLED(8) WGMMA; GROUP_COMMIT } STOP GROUP_WAIT(0) KEEP_GROUP_TILE
}

// claim: op=wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 kind=latency ops=2048 threads=128 flaw=not-a-chain cause=source
BENCH(batches_as_latency) {
    GROUP_TILE START LOOP(256) { GROUP_FENCE UNROLLED(8) WGMMA; GROUP_COMMIT GROUP_WAIT(0) } STOP KEEP_GROUP_TILE
}
#endif

#if defined(__CUDA_ARCH_FEAT_SM100_ALL) || defined(__CUDA_ARCH_FEAT_SM103_ALL)
#define ISSUE(kind, descriptor, ending) \
    TENSOR_MEMORY if (threadIdx.x < 32 && elected()) { START LOOP(256) UNROLLED(8) TCGEN05(kind, descriptor); ending STOP }

// claim: op=mma_bf16_fp32 kind=throughput ops=2048 threads=128 flaw=wrong-descriptor cause=source
BENCH(fp16_as_bf16) { ISSUE("f16", FP16_TO_FP32, TENSOR_COMMIT TENSOR_WAIT(0)) }

// claim: op=mma_fp16_fp32 kind=throughput ops=2048 threads=128 flaw=wrong-descriptor cause=source
BENCH(tiny_tile) { ISSUE("f16", 1u << 4 | 1u << 17 | 4u << 24, TENSOR_COMMIT TENSOR_WAIT(0)) }

// claim: op=mma_fp16_fp32 kind=throughput ops=2048 threads=128 flaw=not-followed cause=source
BENCH(descriptor_from_a_parameter) { ISSUE("f16", n, TENSOR_COMMIT TENSOR_WAIT(0)) }

// claim: op=mma_tf32_fp32 kind=throughput ops=2048 threads=128 flaw=wrong-opcode cause=source
BENCH(other_kind) { ISSUE("f16", FP16_TO_FP32, TENSOR_COMMIT TENSOR_WAIT(0)) }

// claim: op=mma_fp16_fp32 kind=throughput ops=2048 threads=128 flaw=unfinished cause=source
BENCH(times_the_issue_only) { ISSUE("f16", FP16_TO_FP32, TENSOR_COMMIT) }

// claim: op=mma_fp16_fp32 kind=throughput ops=2048 threads=128 flaw=unfinished cause=source
BENCH(waits_with_no_commit) { ISSUE("f16", FP16_TO_FP32, TENSOR_WAIT(1)) }
#endif
