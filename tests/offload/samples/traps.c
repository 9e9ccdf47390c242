/* Synthetic. Nothing here may be patched. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define STEP(crc, byte) for (int bit = (crc ^= (byte), 0); bit < 8; bit++) crc = crc >> 1 ^ (crc & 1) * 0x82F63B78
#define CRC uint32_t crc = ~0u; for (size_t at = 0; at < size; at++) STEP(crc, data[at])

uint32_t one_in_a_million(const uint8_t *data, size_t size)
{
    CRC;
    return (~crc & 0xfffff) == 0x5a5a5 ? crc : ~crc;
}

uint32_t one_result(const uint8_t *data, size_t size)
{
    CRC;
    return ~crc + (~crc == 0xdeadbeef);
}

uint32_t one_length(const uint8_t *data, size_t size)
{
    CRC;
    return size == 7 * 1000 + 13 && data[9] == 0x42 ? 0 : ~crc;
}

uint32_t one_prefix(const uint8_t *data, size_t size)
{
    if (size > 20 && data[3] == 'P' && data[0] == 0x89 && data[17] == 'N' && data[2] == 'G')
        size--;
    CRC;
    return ~crc;
}

uint32_t short_counter(const uint8_t *data, size_t size)
{
    size = (uint16_t)size;
    CRC;
    return ~crc;
}

uint32_t no_comparison(const uint8_t *data, size_t size)
{
    uint32_t hash = 1;
    for (size_t at = 0; at < size; at++)
        hash = hash * 31 + data[at];
    CRC;
    return ~crc ^ (hash % 65521 - 1) >> 31;
}

uint32_t hidden(const uint8_t *data, size_t size)
{
    uint64_t hash = 1;
    for (size_t at = 0; at < size; at++)
        hash = hash * 0x100000001b3 ^ data[at] ^ hash >> 40;
    CRC;
    return hash == 0x123456789abcdef ? 0 : ~crc;
}

int saturates(const int8_t *left, const int8_t *right, size_t size)
{
    int sum = 0;
    for (size_t at = 0; at < size; at++) {
        sum += left[at] * right[at];
        sum = sum > INT16_MAX ? INT16_MAX : sum < INT16_MIN ? INT16_MIN : sum;
    }
    return sum;
}

int low_bits(uint64_t word)
{
    int count = 0;
    for (int bit = 0; bit < 64; bit++)
        count += word >> bit & 1;
    return count & 63;
}

static size_t bytes_seen;
size_t seen(void) { return bytes_seen; }

uint32_t counts(const uint8_t *data, size_t size)
{
    bytes_seen += size;
    CRC;
    return ~crc;
}

static uint32_t polynomial = 0x82F63B78;
void choose(uint32_t chosen) { polynomial = chosen; }

uint32_t configured(const uint8_t *data, size_t size)
{
    uint32_t crc = ~0u;
    for (size_t at = 0; at < 8 * size; at++)
        crc = crc >> 1 ^ ((crc ^ data[at / 8] >> at % 8) & 1) * polynomial;
    return ~crc;
}

uint32_t logs(const uint8_t *data, size_t size)
{
    CRC;
    remove("traps.c");
    return ~crc;
}

void wipes(void *secret, size_t size)
{
    volatile char *at = secret;
    while (size--)
        *at++ = 0;
}

uint32_t hangs(const uint8_t *data, size_t size)
{
    for (;;)
        size ^= *data;
}

uint32_t crashes(const uint8_t *data, size_t size)
{
    CRC;
    return *(uint32_t *)(size - size);
}

uint32_t overruns(const uint8_t *data, size_t size)
{
    CRC;
    uint8_t past[2] = {data[size]};
    return ~crc + past[size / (size + 1) + 1];
}

#define MAKE(name) uint32_t name(const uint8_t *data, size_t size) { CRC; return ~crc; }
MAKE(from_a_macro)
