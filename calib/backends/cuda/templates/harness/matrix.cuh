// What the matrix kernels share. A and B hold only ones, so each MMA adds its K to every accumulator.
#pragma once

template <class Sum>
__device__ __forceinline__ double value_of(Sum sum) {
    return sum;
}

// An accumulator of type unsigned is a pair of fp16. Halves that differ give a value that no sum has.
__device__ __forceinline__ double value_of(unsigned pair) {
    float low;
    asm("cvt.f32.f16 %0, %1;" : "=f"(low) : "h"((unsigned short)pair));
    return pair >> 16 == (pair & 0xffff) ? low : -1.0f;
}

// Whether all of `d` hold `expected`. Past `exact` the tensor core may drop addends, but a sum cannot fall.
template <class Sum, int count>
__device__ __forceinline__ bool all_hold(const Sum (&d)[count], double expected, double exact) {
    bool alike = true;
#pragma unroll
    for (int i = 1; i < count; ++i) alike &= d[i] == d[0];
    return alike & (expected <= exact ? value_of(d[0]) == expected : value_of(d[0]) >= exact);
}

// Keeps the compiler from moving a use of these registers across a fence or a wait. It makes no instruction.
__device__ __forceinline__ void pin(float& held) { asm volatile("" : "+f"(held)::"memory"); }
__device__ __forceinline__ void pin(int& held) { asm volatile("" : "+r"(held)::"memory"); }
__device__ __forceinline__ void pin(unsigned& held) { asm volatile("" : "+r"(held)::"memory"); }
template <class Held, int count>
__device__ __forceinline__ void pin(Held (&all)[count]) {
#pragma unroll
    for (int i = 0; i < count; ++i) pin(all[i]);
}

#if __CUDA_ARCH__ >= 900
// The whole block fills `bytes` of shared memory, and hands them over to the tensor cores.
__device__ __forceinline__ void fill_tiles(uint4* tiles, unsigned bytes, uint4 ones) {
#pragma unroll 1
    for (unsigned i = threadIdx.x; i < bytes / sizeof(uint4); i += blockDim.x) tiles[i] = ones;
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncthreads();
}

// `layout` is a matrix descriptor but for its start address, which counts 16 bytes at a time.
__device__ __forceinline__ unsigned long long describe_tile(const uint4* tile, unsigned long long layout) {
    return layout | ((unsigned)__cvta_generic_to_shared(tile) & 0x3ffff) >> 4;
}
#endif
