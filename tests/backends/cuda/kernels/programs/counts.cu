// Sound kernels whose trips are decided by the launch.
struct alignas(64) Table { float weights[16]; };
#define CHAIN(count) \
    float x = threadIdx.x, a = blockIdx.y; \
    long long t0 = clock64(); \
    _Pragma("unroll 64") for (long long i = 0; i < (count); ++i) asm volatile("fma.rn.f32 %0, %0, %1, %1;" : "+f"(x) : "f"(a)); \
    *cycles = clock64() - t0; *io = x;

namespace bench {
template <class T> __global__ void __launch_bounds__(32) quotient(T* io, int seed, int bytes, unsigned stride, long long* cycles) {
    CHAIN(bytes / (int)stride) io[1] = seed;
}
template __global__ void quotient<float>(float*, int, int, unsigned, long long*);
}
extern "C" __global__ void narrow(float* io, Table table, char other, short count, long long* cycles) {
    CHAIN(count) io[1] = other + table.weights[0];
}
__global__ void by_grid(float* io, long long* cycles, unsigned long long each = 1) { CHAIN(each * gridDim.x) }
