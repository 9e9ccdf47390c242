/* Computes the table-driven CRC-32 of overlapping packets. Stresses a chain of dependent loads. */
#include <stdint.h>
#include <stdio.h>

enum { SIZE = 4096, PACKET = 1500, PACKETS = 44 };
static uint32_t table[256];
static uint8_t buffer[SIZE];

static uint32_t next_random(void) {
    static uint32_t state = 118580869u;
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
    return state;
}

static void build_table(void) {
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t remainder = byte;
        for (int bit = 0; bit < 8; bit++) remainder = (remainder >> 1) ^ (remainder & 1 ? 0xEDB88320u : 0);
        table[byte] = remainder;
    }
}

static uint32_t crc32(const uint8_t *data, int length) {
    uint32_t crc = UINT32_MAX;
    for (int i = 0; i < length; i++) crc = table[(crc ^ data[i]) & 255] ^ (crc >> 8);
    return ~crc;
}

int main(void) {
    build_table();
    for (int i = 0; i < SIZE; i++) buffer[i] = (uint8_t)next_random();
    unsigned checksum = 0;
    for (int i = 0; i < PACKETS; i++) checksum += crc32(buffer + next_random() % (SIZE - PACKET), PACKET);
    printf("%u\n", checksum);
    return 0;
}
