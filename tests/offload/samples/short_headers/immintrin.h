/* The compiler's own headers for 128-bit vectors. Its whole immintrin.h takes longer to read than a test takes to run. */
#include <nmmintrin.h>
#include <wmmintrin.h>
