// A copy whose stores depend on the data.
extern "C" __global__ void some_stores(const float* __restrict__ from, float* __restrict__ to, long long* cycles) {
    long long t0 = clock64();
#pragma unroll 16
    for (int i = 0; i < 512; ++i) {
        float value = __ldcg(from + 1024 * i + threadIdx.x);
        if (value > 0) __stcg(to + 1024 * i + threadIdx.x, value);
    }
    cycles[threadIdx.x] = clock64() - t0;
}

// A stream that waits for its one accumulator.
extern "C" __global__ void long_chain(const double* from, double* sums, long long* cycles) {
    double sum = 0;
    long long t0 = clock64();
#pragma unroll 16
    for (int i = 0; i < 512; ++i) {
        double value = __ldcg(from + 1024 * i + threadIdx.x);
#pragma unroll
        for (int link = 0; link < 8; ++link) sum = fma(sum, value, value);
    }
    cycles[threadIdx.x] = clock64() - t0, sums[threadIdx.x] = sum;
}

// x * y + 1, which ptxas fuses.
extern "C" __global__ void plus_one(unsigned* out, unsigned x, unsigned y, long long* cycles) {
    long long t0 = clock64();
#pragma unroll 128
    for (int i = 0; i < 512; ++i)
        asm volatile("{.reg .b32 one; mov.b32 one, 0x3c003c00; mul.f16x2 %0, %0, %1; add.f16x2 %0, %0, one;}"
                     : "+r"(x) : "r"(y));
    cycles[threadIdx.x] = clock64() - t0, out[threadIdx.x] = x;
}
