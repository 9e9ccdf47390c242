// The latency of a fused multiply-add, as a kernel of one's own. To prove it:
//   calib verify examples/chain.cu --arch sm_90a --op fma.rn.f32 --kind latency --ops 1024 --threads 32
#define FMA(x, k) asm volatile("fma.rn.f32 %0, %0, %1, %1;" : "+f"(x) : "f"(k))

extern "C" __global__ void chain(float *data, long long *cycles) {
    float x = data[threadIdx.x], k = data[32];
    FMA(x, k);  // untimed: it waits for both loads, which would otherwise end after the clock starts

    long long start = clock64();
#pragma unroll
    for (int i = 0; i < 1024; i++) FMA(x, k);
    long long stop = clock64();

    data[threadIdx.x] = x;  // or the compiler deletes the chain
    cycles[threadIdx.x] = stop - start;
}
