// A bandwidth that counts both what it loads and what it stores.
#ifdef __CUDA_ARCH_FEAT_SM90_ALL  // which nvcc does not always define when it only preprocesses
__global__ void copy(const float4* __restrict__ from, float4* __restrict__ to, long long* cycles) {
    long long t0 = clock64();
#pragma unroll 8
    for (int i = 0; i < 512; ++i) to[1024 * i + threadIdx.x] = from[1024 * i + threadIdx.x];
    __syncthreads();
    *cycles = clock64() - t0;
}
#endif
