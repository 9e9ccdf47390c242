/* Synthetic. Each function computes something in the catalogue, in a way that people write it. */
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define TURN(x, n) ({ __typeof__(x) held = (x); held >> (n) | held << (32 - (n)); })
#define ROUNDS 10

uint32_t castagnoli(uint32_t crc, const void *data, size_t size)
{
    const unsigned char *at = data;
    if (size >> 30)
        return 0;
    crc = ~crc;
    while (size--) {
        crc ^= *at++;
        for (int bit = 0; bit < 8; bit++)
            crc = __builtin_expect(crc & 1, 0) ? crc >> 1 ^ 0x82F63B78 : crc >> 1;
    }
    return ~crc;
}

static unsigned long lazy_table[256];
static int is_filled;

static void fill_lazy_table(void)
{
    for (unsigned long byte = 0; byte < 256; byte++) {
        unsigned long crc = byte;
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320 : 0);
        lazy_table[byte] = crc;
    }
    is_filled = 1;
}

unsigned long old_style(crc, text, size)
    unsigned long crc;
    char *text;
    int size;
{
    if (!text)
        return 0;
    if (!is_filled)
        fill_lazy_table();
    for (int at = 0; at < size; at++)
        crc = lazy_table[(crc ^ text[at]) & 0xff] ^ crc >> 8;
    return crc;
}

static uint32_t forward_table[256];

void fill_forward_table(void)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte << 24;
        for (int bit = 0; bit < 8; bit++)
            crc = crc << 1 ^ (crc >> 31 ? 0x04C11DB7 : 0);
        forward_table[byte] = crc;
    }
}

static inline uint32_t __attribute__((pure, unused)) forward(const uint8_t *at, const uint8_t *end)
{
    uint32_t crc = 0x1234abcd;
    while (at != end)
        crc = crc << 8 ^ forward_table[crc >> 24 ^ *at++];
    return crc;
}

typedef struct { uint64_t total; uint32_t check, words[8]; } context;

void koopman(context *held, const uint8_t *data, unsigned size)
{
    for (unsigned at = 0; at < 8 * (uint64_t)size; at++)
        held->check = held->check >> 1 ^ ((held->check ^ data[at / 8] >> at % 8) & 1 ? 0xEB31D82E : 0);
}

static uint32_t roots[64];

static void fill_roots(void)
{
    for (unsigned prime = 2, found = 0; found < 64; prime++) {
        unsigned factor = 2;
        unsigned __int128 root = 0;
        while (prime % factor)
            factor++;
        for (int bit = 35; bit >= 0 && factor == prime; bit--) {
            const unsigned __int128 next = root | 1ul << bit;
            root = next * next * next <= (unsigned __int128)prime << 96 ? next : root;
        }
        if (factor == prime)
            roots[found++] = (uint32_t)root;
    }
}

void compress_block(context *held, const uint8_t block[64])
{
    uint32_t w[64], v[8];
    memcpy(v, held->words, sizeof v);
    for (int t = 0; t < 64; t++) {
        if (t < 16)
            w[t] = (uint32_t)block[4 * t] << 24 | block[4 * t + 1] << 16 | block[4 * t + 2] << 8 | block[4 * t + 3];
        else
            w[t] = w[t - 16] + (TURN(w[t - 15], 7) ^ TURN(w[t - 15], 18) ^ w[t - 15] >> 3) + w[t - 7]
                + (TURN(w[t - 2], 17) ^ TURN(w[t - 2], 19) ^ w[t - 2] >> 10);
        uint32_t one = v[7] + (TURN(v[4], 6) ^ TURN(v[4], 11) ^ TURN(v[4], 25)) + (v[6] ^ (v[4] & (v[5] ^ v[6])));
        uint32_t two = (TURN(v[0], 2) ^ TURN(v[0], 13) ^ TURN(v[0], 22)) + ((v[0] & v[1]) ^ (v[2] & (v[0] ^ v[1])));
        one += roots[t] + w[t];
        v[7] = v[6], v[6] = v[5], v[5] = v[4], v[4] = v[3] + one;
        v[3] = v[2], v[2] = v[1], v[1] = v[0], v[0] = one + two;
    }
    for (int t = 0; t < 8; t++)
        held->words[t] += v[t];
}

static uint8_t box[256];

static uint8_t doubled(uint8_t byte) { return (uint8_t)(byte << 1 ^ (byte >> 7) * 0x1b); }

static void fill_box(void)
{
    uint8_t powers[256] = {1};
    for (int at = 1; at < 256; at++)
        powers[at] = powers[at - 1] ^ doubled(powers[at - 1]);
    box[0] = 0x63;
    for (int at = 0; at < 255; at++) {
        unsigned spread = powers[255 - at] * 0x101u;
        box[powers[at]] = (uint8_t)(0x63 ^ spread ^ spread >> 4 ^ spread >> 5 ^ spread >> 6 ^ spread >> 7);
    }
}

void encipher(const uint8_t *keys, const uint8_t *plain, uint8_t *hidden)
{
    uint8_t state[16], moved[16];
    for (int at = 0; at < 16; at++)
        state[at] = plain[at] ^ keys[at];
    for (int round = 1; round <= ROUNDS; round++) {
        for (int at = 0; at < 16; at++)
            moved[at] = box[state[(at + 4 * (at % 4)) % 16]];
        for (int at = 0; at < 16; at++) {
            const uint8_t *column = moved + at / 4 * 4;
            state[at] = moved[at] ^ keys[16 * round + at];
            if (round < ROUNDS)
                state[at] ^= column[0] ^ column[1] ^ column[2] ^ column[3] ^ doubled(moved[at] ^ column[(at + 1) % 4]);
        }
    }
    memcpy(hidden, state, 16);
}

int weight(unsigned word) { int count = 0; for (; word; word &= word - 1) count++; return count; }

size_t members(const uint64_t *set, uint64_t *end)
{
    size_t count = 0;
    for (size_t at = 0; set + at < end; at++)
        for (int bit = 0; bit < 64; bit++)
            count += set[at] >> bit & 1;
    return count;
}

int32_t score(int count, const uint8_t *activations, const int8_t *weights, int32_t sum)
{
    assert(count >= 0);
    for (int at = 0; at < count; at++)
        sum += activations[at] * weights[at];
    return sum;
}

void layer(int rows, int depth, int columns, int32_t *out, const int8_t *left, const int8_t *right)
{
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++) {
            int32_t sum = 0;
            for (int at = 0; at < depth; at++)
                sum += left[row * depth + at] * right[at * columns + column];
            out[row * columns + column] = sum;
        }
}

void *repeat(void *to, const void *from, size_t size)
{
    char *at = to;
    const char *source = from;
    while (size--)
        *at++ = *source++;
    return to;
}

void paint(unsigned char *to, size_t size, int byte)
{
    for (size_t at = 0; at < size; at++)
        to[at] = (unsigned char)byte;
}

/* Its macros would have the names of paint's, and the next ones are taken too. */
#define PAINT2_BREAK_EVEN 77
void Paint(unsigned *to, const unsigned *end) { while (to < end) *to++ = 0; }

/* These compute something else, whatever they are called. */
uint32_t crc32c(const uint8_t *data, size_t size)
{
    uint32_t hash = 2166136261u;
    while (size--)
        hash = (hash ^ *data++) * 16777619;
    return hash;
}

int popcount(unsigned word)
{
    return word % 7 & 3;
}

int main(void)
{
    static uint8_t data[5000];
    static int32_t product[400];
    context held = {0};
    fill_forward_table(), fill_roots(), fill_box();
    for (size_t at = 0; at < sizeof data; at++)
        data[at] = (uint8_t)(at * at >> 3);
    for (int size = 0; size < 2000; size += 1 + size / 3) {
        koopman(&held, data, size), compress_block(&held, data + size), encipher(data, data + 200, data + 200);
        layer(size % 20, size % 50, 20, product, (int8_t *)data, (int8_t *)data + 99);
        repeat(data + 2000 + size % 3, data + 2000, size), paint(data + 4000, size / 2, size);
        printf("%x %lx %x %x %x %d %d %x\n", castagnoli(1, data, size), old_style(7, (char *)data, size),
               forward(data, data + size), held.check, held.words[3], weight(size),
               score(size, data, (int8_t *)data + 5, -size) + product[21], crc32c(data, sizeof data));
    }
    printf("%x\n", castagnoli(1, data, 1ul << 30));
    return 0;
}
