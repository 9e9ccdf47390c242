// Tensor memory and barriers for the tcgen05 kernels, whose block is four warps.
#pragma once
#include "matrix.cuh"

// In shared memory, after the tiles.
struct Mailbox {
    unsigned long long finished;  // an mbarrier, whose phase flips when the committed MMAs are done
    long long start, end;         // the issuing thread's clock
    unsigned tensor_memory;       // the allocation's address: lane << 16 | column
};

constexpr unsigned TENSOR_COLUMNS = 512;

__device__ __forceinline__ unsigned in_shared(const void* place) { return __cvta_generic_to_shared(place); }

// Tells ptxas that a whole warp has one value, which it then keeps in a uniform register.
__device__ __forceinline__ unsigned uniform(unsigned value) { return __shfl_sync(~0u, value, 0); }

__device__ __forceinline__ unsigned warp_index() { return uniform(threadIdx.x / 32); }

// True in one thread of the block. Under any other guard ptxas wraps each MMA in a loop over the threads.
__device__ __forceinline__ bool is_issuer() {
    if (warp_index() != 0) return false;
    unsigned elected;
    asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p; }" : "=r"(elected));
    return elected;
}

// A barrier that also orders the threads' tcgen05 instructions.
__device__ __forceinline__ void meet() {
    __syncwarp();
    asm volatile("tcgen05.fence::before_thread_sync;" ::: "memory");
    __syncthreads();
    asm volatile("tcgen05.fence::after_thread_sync;" ::: "memory");
}

// Takes all of the SM's tensor memory, and readies the mbarrier.
__device__ __forceinline__ unsigned allocate(Mailbox* box) {
    if (warp_index() == 0) {
        asm volatile("tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%0], %1;"
                     ::"r"(in_shared(&box->tensor_memory)), "n"(TENSOR_COLUMNS) : "memory");
        asm volatile("tcgen05.relinquish_alloc_permit.cta_group::1.sync.aligned;");
    }
    if (threadIdx.x == 0) {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(in_shared(&box->finished)) : "memory");
        asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
    }
    meet();
    return uniform(box->tensor_memory);
}

__device__ __forceinline__ void deallocate(unsigned address) {
    meet();
    if (warp_index() == 0)
        asm volatile("tcgen05.dealloc.cta_group::1.sync.aligned.b32 %0, %1;"
                     ::"r"(address), "n"(TENSOR_COLUMNS));
}

// With K = 96 a row is 48 bytes, and the descriptor's leading field is the address of the last 16 (bit 52).
__device__ __forceinline__ auto describe_wide_tile(const uint4* tile, unsigned long long layout) {
    return describe_tile(tile, layout & ~0x3fff0000ull) | describe_tile(tile + 2, 0) << 16 | 1ull << 52;
}

// A warp reaches only its own 32 of the 128 lanes. An address has its lane from bit 16 on.
__device__ __forceinline__ unsigned own_lanes(unsigned address) { return address + (warp_index() << 21); }

// Sets `columns` columns, a multiple of eight, to `word` in every lane.
__device__ __forceinline__ void fill_columns(unsigned address, unsigned columns, unsigned word) {
    address = own_lanes(address);
#pragma unroll 1
    for (unsigned column = 0; column < columns; column += 8)
        asm volatile("tcgen05.st.sync.aligned.32x32b.x8.b32 [%0], {%1, %1, %1, %1, %1, %1, %1, %1};"
                     ::"r"(address + column), "r"(word) : "memory");
    asm volatile("tcgen05.wait::st.sync.aligned;" ::: "memory");
}

// An fp16 sum has a column to itself, and lies in its lower half.
__device__ __forceinline__ void from_column(unsigned word, unsigned& pair) {
    pair = __byte_perm(word, 0, 0x1010);
}
__device__ __forceinline__ void from_column(unsigned word, float& sum) { sum = __uint_as_float(word); }
__device__ __forceinline__ void from_column(unsigned word, int& sum) { sum = word; }

// all_hold, for this thread's lane of an accumulator.
template <class Sum>
__device__ __forceinline__ bool columns_hold(unsigned d, unsigned columns, double expected, double exact) {
    const unsigned address = own_lanes(d);
    bool right = true;
#pragma unroll 1
    for (unsigned column = 0; column < columns; column += 8) {
        unsigned w[8];
        asm volatile("tcgen05.ld.sync.aligned.32x32b.x8.b32 {%0, %1, %2, %3, %4, %5, %6, %7}, [%8];\n"
                     "tcgen05.wait::ld.sync.aligned;"
                     : "=r"(w[0]), "=r"(w[1]), "=r"(w[2]), "=r"(w[3]),
                       "=r"(w[4]), "=r"(w[5]), "=r"(w[6]), "=r"(w[7])
                     : "r"(address + column) : "memory");
        Sum sums[8];
        for (int i = 0; i < 8; ++i) from_column(w[i], sums[i]);
        right &= all_hold(sums, expected, exact);
    }
    return right;
}

// Waits for all of this thread's MMAs. `phase` is 0 on the first call, and alternates from there.
__device__ __forceinline__ void finish(unsigned barrier, unsigned phase) {
    asm volatile("tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [%0];"
                 ::"r"(barrier) : "memory");
    asm volatile("{ .reg .pred done;\n"
                 "retry: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
                 "@!done bra retry; }" ::"r"(barrier), "r"(phase) : "memory");
    asm volatile("tcgen05.fence::after_thread_sync;" ::: "memory");
}
