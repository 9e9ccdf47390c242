/* Sums the primes found by the sieve of Eratosthenes. Stresses strided byte stores in tight loops. */
#include <stdint.h>
#include <stdio.h>

enum { LIMIT = 36000 };
static uint8_t composite[LIMIT];

static void cross_out(void) {
    for (int prime = 2; prime * prime < LIMIT; prime++) {
        if (composite[prime]) continue;
        for (int multiple = prime * prime; multiple < LIMIT; multiple += prime) composite[multiple] = 1;
    }
}

static unsigned sum_primes(void) {
    unsigned sum = 0;
    for (int n = 2; n < LIMIT; n++) sum += n * (1 - composite[n]);
    return sum;
}

int main(void) {
    cross_out();
    printf("%u\n", sum_primes());
    return 0;
}
