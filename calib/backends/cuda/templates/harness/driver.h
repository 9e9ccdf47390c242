// The CUDA driver, loaded at run time so that the launcher builds on a machine without one.
#pragma once
#include <cuda.h>
#include <dlfcn.h>

// Their header is in a package of its own.
CUresult cuProfilerStart(void), cuProfilerStop(void);

_Noreturn static void give_up(const char* format, ...);

#define QUOTED(name) #name
// cuda.h renames some functions to their newest version, so the name is expanded before it is quoted.
#define DRIVER(name) ({ static __typeof__(&name) found; found ? found : (found = driver_symbol(QUOTED(name))); })
#define CHECKED(name, ...) check(DRIVER(name)(__VA_ARGS__), #name)

static void* driver_symbol(const char* name) {
    static void* driver;
    if (!driver && !(driver = dlopen("libcuda.so.1", RTLD_NOW))) give_up("there is no NVIDIA driver: %s", dlerror());
    void* symbol = dlsym(driver, name);
    if (!symbol) give_up("the NVIDIA driver is too old to have %s", name);
    return symbol;
}

static void check(CUresult result, const char* call) {
    const char* text = NULL;
    if (result == CUDA_SUCCESS) return;
    if (DRIVER(cuGetErrorString)(result, &text) != CUDA_SUCCESS) text = "unknown error";
    give_up("%s failed: %s (%d)", call, text, (int)result);
}

static int attribute(CUdevice device, CUdevice_attribute which) {
    int value;
    CHECKED(cuDeviceGetAttribute, &value, which, device);
    return value;
}

static int driver_version(void) {
    int version;
    CHECKED(cuDriverGetVersion, &version);
    return version;
}

static CUdevice open_device(int index) {
    CUdevice device;
    int count, version = driver_version();
    if (version / 1000 < CUDA_VERSION / 1000)
        give_up("the driver is for CUDA %d.%d, and cannot run code from the CUDA %d.%d toolkit", version / 1000,
                version % 1000 / 10, CUDA_VERSION / 1000, CUDA_VERSION % 1000 / 10);
    CHECKED(cuInit, 0);
    CHECKED(cuDeviceGetCount, &count);
    if (index >= count) give_up("there is no GPU %d: the driver shows %d", index, count);
    CHECKED(cuDeviceGet, &device, index);
    return device;
}
