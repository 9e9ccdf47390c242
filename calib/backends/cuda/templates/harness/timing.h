// Launches one kernel, and reads its cycles from the stamps and its nanoseconds from two events.
#pragma once
#include <stdlib.h>
#include <string.h>

#include "driver.h"
#include "stamp.h"

enum { MOST_SMS = 1024, MOST_BUFFERS = 8, STAMP_BYTES = 16 << 20, SETUP_THREADS = 256, SETUP_PHASES = 2 };

// One line of a plan. A `mode` of "trips" is for a KERNEL(), and "launches" launches it once for each trip.
// "own" is for a kernel that takes `buffers` pointers, and writes each thread's cycles to the last.
typedef struct {
    char cubin[256], kernel[256], mode[16];
    unsigned buffers, blocks_per_sm, threads, shared_bytes, carveout, trips, span_cycles, samples, counted;
    size_t memory, x, y;
} Launch;

typedef struct {
    long long cycles, ns;
    unsigned sms, wrong;
} Reading;

static struct {
    unsigned sms;
    CUevent before, after;
    CUdeviceptr data, stamps;
    size_t data_bytes;
    CUmodule module;
    char cubin[256];
    CUfunction kernel, setup;
} gpu;

static void start_context(CUdevice device) {
    CUcontext context;
    CHECKED(cuDevicePrimaryCtxRetain, &context, device);
    CHECKED(cuCtxSetCurrent, context);
    CHECKED(cuEventCreate, &gpu.before, CU_EVENT_DEFAULT);
    CHECKED(cuEventCreate, &gpu.after, CU_EVENT_DEFAULT);
    CHECKED(cuMemAlloc, &gpu.stamps, STAMP_BYTES);
    gpu.sms = attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
}

static unsigned blocks_of(const Launch* launch) { return launch->blocks_per_sm ? launch->blocks_per_sm * gpu.sms : 1; }

static size_t bytes_of(const Launch* launch) { return launch->memory * (launch->buffers > 1 ? launch->buffers - 1 : 1); }

static void prepare(const Launch* launch) {
    if (strcmp(gpu.cubin, launch->cubin)) {
        if (gpu.module) CHECKED(cuModuleUnload, gpu.module);
        CHECKED(cuModuleLoad, &gpu.module, launch->cubin);
        strcpy(gpu.cubin, launch->cubin);
    }
    char setup[sizeof launch->kernel + 8];
    const char* slash = strchr(launch->kernel, '/');  // FILE/FUNCTION, where the names differ
    const char* function = slash ? slash + 1 : launch->kernel;
    snprintf(setup, sizeof setup, "%s_setup", function);
    CUresult found = DRIVER(cuModuleGetFunction)(&gpu.setup, gpu.module, setup);
    if (found == CUDA_ERROR_NOT_FOUND) gpu.setup = NULL;
    else check(found, "cuModuleGetFunction");
    CHECKED(cuModuleGetFunction, &gpu.kernel, gpu.module, function);
    CHECKED(cuFuncSetAttribute, gpu.kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, launch->shared_bytes);
    CHECKED(cuFuncSetAttribute, gpu.kernel, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, launch->carveout);
    if (gpu.data_bytes < bytes_of(launch)) {
        if (gpu.data) CHECKED(cuMemFree, gpu.data);
        CHECKED(cuMemAlloc, &gpu.data, gpu.data_bytes = bytes_of(launch));
    }
    CHECKED(cuMemsetD8, gpu.data, 0, bytes_of(launch));
}

static int ascending(const void* a, const void* b) {
    return (*(const long long*)a > *(const long long*)b) - (*(const long long*)a < *(const long long*)b);
}

// Each SM has a clock of its own, so this is the median SM's time from its first start to its last end.
static void read_stamps(const Stamp* stamps, size_t count, Reading* reading) {
    long long first[MOST_SMS], last[MOST_SMS] = {0}, spans[MOST_SMS];
    for (const Stamp* stamp = stamps; stamp < stamps + count; ++stamp) {
        if (stamp->end <= stamp->start || stamp->sm >= MOST_SMS) give_up("a warp left no clock readings");
        if (!last[stamp->sm] || stamp->start < first[stamp->sm]) first[stamp->sm] = stamp->start;
        if (stamp->end > last[stamp->sm]) last[stamp->sm] = stamp->end;
        reading->wrong += stamp->wrong;
    }
    for (int sm = 0; sm < MOST_SMS; ++sm)
        if (last[sm]) spans[reading->sms++] = last[sm] - first[sm];
    qsort(spans, reading->sms, sizeof *spans, ascending);
    reading->cycles = spans[reading->sms / 2];
}

// A profiler counts the kernel alone, and only where `profiled`.
static Reading run(const Launch* launch, unsigned trips, int profiled) {
    static Stamp stamps[STAMP_BYTES / sizeof(Stamp)];
    int own = !strcmp(launch->mode, "own"), repeated = !strcmp(launch->mode, "launches");
    unsigned blocks = blocks_of(launch), first;
    size_t warps = (size_t)blocks * ((launch->threads + 31) / 32), x = launch->x, y = launch->y;
    size_t stamp_bytes = own ? launch->threads * sizeof(long long) : warps * sizeof(Stamp);
    if (stamp_bytes > STAMP_BYTES || launch->buffers > MOST_BUFFERS) give_up("the launch is too large");
    void* usual[] = {&first, &x, &y, &gpu.data, &gpu.stamps};
    void* pointers[MOST_BUFFERS];
    CUdeviceptr buffers[MOST_BUFFERS];
    for (unsigned i = 0; i < launch->buffers; ++i) {
        buffers[i] = i + 1 < launch->buffers ? gpu.data + i * launch->memory : gpu.stamps;
        pointers[i] = &buffers[i];
    }

    CHECKED(cuMemsetD8, gpu.stamps, 0, stamp_bytes);
    for (first = 0; gpu.setup && first < SETUP_PHASES; ++first)  // a set-up gets its phase in place of the trips
        CHECKED(cuLaunchKernel, gpu.setup, blocks, 1, 1, SETUP_THREADS, 1, 1, 0, NULL, usual, NULL);
    first = trips;
    if (profiled) CHECKED(cuProfilerStart);
    CHECKED(cuEventRecord, gpu.before, NULL);
    for (unsigned i = 0; i < (repeated && !profiled ? trips : 1); ++i)
        CHECKED(cuLaunchKernel, gpu.kernel, blocks, 1, 1, launch->threads, 1, 1, launch->shared_bytes, NULL,
                own ? pointers : usual, NULL);
    CHECKED(cuEventRecord, gpu.after, NULL);
    CHECKED(cuEventSynchronize, gpu.after);
    if (profiled) CHECKED(cuProfilerStop);

    float ms;
    CHECKED(cuEventElapsedTime, &ms, gpu.before, gpu.after);
    CHECKED(cuMemcpyDtoH, stamps, gpu.stamps, stamp_bytes);
    Reading reading = {.ns = (long long)(1e6 * ms)};
    for (unsigned i = 0; own && i < launch->threads; ++i) {
        long long cycles;
        memcpy(&cycles, (char*)stamps + i * sizeof cycles, sizeof cycles);
        if (cycles > reading.cycles) reading.cycles = cycles;
    }
    if (own || repeated) reading.sms = 1;
    else read_stamps(stamps, warps, &reading);
    return reading;
}
