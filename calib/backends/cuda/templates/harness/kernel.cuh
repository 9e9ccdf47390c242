// What every kernel shares. The launcher times a kernel at N trips and at 2N, and subtracts.
#pragma once
#include "stamp.h"

// `x` and `y` are the point being measured, and `data` is zeroed memory, or what NAME_setup made of it.
#define KERNEL(name) \
    extern "C" __global__ void name(unsigned trips, size_t x, size_t y, char* data, Stamp* stamps)

__device__ __forceinline__ long long read_clock() {
    long long now;
    asm volatile("mov.u64 %0, %%clock64;" : "=l"(now)::"memory");
    return now;
}

// A zero that the compiler cannot see through, and cannot know to be the same in every thread.
__device__ __forceinline__ unsigned opaque_zero(const char* data) {
    return ((const volatile unsigned*)data)[threadIdx.x];
}

__device__ __forceinline__ void record(Stamp* stamps, long long start, long long end, unsigned long long kept,
                                       bool wrong = false) {
    Stamp* stamp = stamps + blockIdx.x * ((blockDim.x + 31) / 32) + threadIdx.x / 32;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(stamp->sm));
    stamp->start = start, stamp->end = end, stamp->kept = kept;
    if (wrong) atomicAdd(&stamp->wrong, 1);
}
