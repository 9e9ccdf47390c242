// What the driver reports about a card, as one line of JSON.
#pragma once
#include <stdio.h>

#include "driver.h"

static void print_text(const char* text) {
    putchar('"');
    for (; *text; ++text) putchar(*text < ' ' || *text > '~' || *text == '"' || *text == '\\' ? '?' : *text);
    putchar('"');
}

static void describe(CUdevice device) {
    static const struct {
        const char* name;
        CUdevice_attribute which;
        double scale;
    } facts[] = {
        {"sm_count", CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 1},
        {"clock", CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 1e-3},
        {"shared_size", CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 1},
        {"shared_per_block", CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 1},
        {"constant_size", CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY, 1},
        {"l2_size", CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 1},
        {"dram_bus_width", CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 1},
        {"dram_clock", CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 1e-3},
        {"registers_per_sm", CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 1},
        {"registers_per_block", CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, 1},
        {"threads_per_sm", CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 1},
        {"threads_per_block", CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1},
        {"warp_size", CU_DEVICE_ATTRIBUTE_WARP_SIZE, 1},
        {"resident_blocks", CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, 1},
    };
    char name[256];
    size_t memory;
    CUuuid uuid;
    unsigned identity = 0;  // tells two cards of one model apart, and is not the UUID itself
    CHECKED(cuDeviceGetName, name, sizeof name, device);
    CHECKED(cuDeviceTotalMem, &memory, device);
    CHECKED(cuDeviceGetUuid, &uuid, device);
    for (int i = 0; i < 16; ++i) identity = identity * 31 + (unsigned char)uuid.bytes[i];
    printf("{\"format\":%d,\"name\":", RAW_FORMAT);
    print_text(name);
    printf(",\"identity\":%u,\"major\":%d,\"minor\":%d,\"driver\":%d,\"facts\":{\"dram_size\":%zu", identity,
           attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
           attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR), driver_version(), memory);
    for (size_t i = 0; i < sizeof facts / sizeof *facts; ++i)
        printf(",\"%s\":%.12g", facts[i].name, facts[i].scale * attribute(device, facts[i].which));
    puts("}}");
}
