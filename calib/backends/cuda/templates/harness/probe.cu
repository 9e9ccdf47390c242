// Watches the clock for `trips` x 1024 cycles, and leaves out every stretch in which it was not running.
// A card that is shared takes turns between its users, so the time left out is theirs.
#include "kernel.cuh"

KERNEL(neighbour_probe) {
    const long long before = read_clock();
    long long last = before, own = 1;
    while (last - before < 1024ll * trips) {
        const long long now = read_clock();
        if (now - last < 10000) own += now - last;
        last = now;
    }
    record(stamps, before, before + own, 0);
}
