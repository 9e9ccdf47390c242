// A sound kernel in a program that no longer compiles. Only the host's launch instantiates it.
#include <helper_cuda.h>
#include <nvml.h>

template <class T, int trips> __global__ void chain(T* io, long long* cycles) {
    T x = threadIdx.x, a = blockIdx.x;
    long long t0 = clock64();
#pragma unroll 64
    for (int i = 0; i < trips; ++i) asm volatile("fma.rn.f32 %0, %0, %1, %1;" : "+f"(x) : "f"(a));
    *cycles = clock64() - t0;
    *io = x;
}

typedef struct { nvmlMemory_t memory; } Usage;
nvmlDevice_t card;
static int check(nvmlReturn_t status) { return status != NVML_SUCCESS; }
struct Card { nvmlDevice_t handle; cudaDeviceProp p; float mhz() const { return p.memoryClockRate / 1e3f; } };

template <class T> void run(const cudaDeviceProp& p) {
    const int khz = p.clockRate, sizes[] = {1, 2};
    T* io; long long* cycles; const char* text = "}; {";
    checkCudaErrors(cudaMalloc(&io, sizes[0]));
    if (p.deviceOverlap) { chain<T, 16384><<<p.computeMode, khz>>>(io, cycles); } else { cudaThreadSynchronize(); }
}

int main() { cudaDeviceProp p; check(nvmlInit()); run<float>(p); return p.kernelExecTimeoutEnabled; }
