// A ring of pointers for each block: `bytes` are shared out among the blocks, with a link every `stride`.
#pragma once

struct Ring {
    char* base;
    unsigned links, stride;

    __device__ Ring(char* data, size_t bytes, unsigned stride) : stride(stride) {
        links = max(1u, (unsigned)(bytes / stride) / gridDim.x);
        base = data + (size_t)blockIdx.x * links * stride;
    }

    // A link sits in any sector of its stride, so that a long stride still uses every set of a cache.
    __device__ char** link(unsigned i) const {
        return (char**)(base + (size_t)i * stride + 32 * __umulhi(i * i * 0x9E3779B1u, stride / 32));
    }

    // Links within a line go in order. Others take a long step, which has no common factor with the ring.
    __device__ unsigned step() const {
        unsigned step = stride < 128 ? 1 : max(1u, __umulhi(links, 0x9E3779B1u));
        for (;; ++step) {
            unsigned a = links, b = step;
            while (b) {
                const unsigned rest = a % b;
                a = b, b = rest;
            }
            if (a == 1) return step;
        }
    }

    __device__ void build() const {
        const unsigned by = step();
        for (unsigned i = threadIdx.x; i < links; i += blockDim.x) *link(i) = (char*)link((i + by) % links);
    }

    __device__ char* after(size_t loads) const { return (char*)link(loads * step() % links); }
};
