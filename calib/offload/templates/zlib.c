// What zlib does, and the same through ISA-L. Each is given synthetic text, and returns 0 if it fails.
#include <isa-l.h>
#include <stdint.h>
#include <string.h>
#include <zlib.h>

enum { ROOM = 1 << 18 };
static uint8_t packed[ROOM], unpacked[ROOM], workspace[ISAL_DEF_LVL1_DEFAULT];
static size_t packed_size;

static size_t zlib_pack(uint8_t *data, size_t size) {
    static z_stream stream;
    if (!stream.state) deflateInit(&stream, 1);
    deflateReset(&stream);
    stream.next_in = data, stream.avail_in = size, stream.next_out = packed, stream.avail_out = ROOM;
    return deflate(&stream, Z_FINISH) == Z_STREAM_END ? stream.total_out : 0;
}

static size_t isal_pack(uint8_t *data, size_t size) {
    static struct isal_zstream stream;
    isal_deflate_stateless_init(&stream);
    stream.gzip_flag = IGZIP_ZLIB, stream.end_of_stream = 1;
    stream.level = 1, stream.level_buf = workspace, stream.level_buf_size = sizeof workspace;
    stream.next_in = data, stream.avail_in = size, stream.next_out = packed, stream.avail_out = ROOM;
    return isal_deflate_stateless(&stream) == COMP_OK ? stream.total_out : 0;
}

static size_t zlib_unpack(void) {
    uLongf size = ROOM;
    return uncompress(unpacked, &size, packed, packed_size) == Z_OK ? size : 0;
}

static size_t isal_unpack(void) {
    static struct inflate_state state;
    isal_inflate_init(&state);
    state.crc_flag = ISAL_ZLIB;
    state.next_in = packed, state.avail_in = packed_size, state.next_out = unpacked, state.avail_out = ROOM;
    return isal_inflate_stateless(&state) == ISAL_DECOMP_OK ? state.total_out : 0;
}

uint64_t with_crc32(uint8_t *data, size_t size) { return ISAL ? crc32_gzip_refl(0, data, size) : crc32(0, data, size); }

uint64_t with_adler32(uint8_t *data, size_t size) { return ISAL ? isal_adler32(1, data, size) : adler32(1, data, size); }

// The two pack differently, so the first call shows that zlib can read what was packed.
uint64_t with_deflate(uint8_t *data, size_t size) {
    int is_first = !packed_size;
    packed_size = ISAL ? isal_pack(data, size) : zlib_pack(data, size);
    return !is_first || (zlib_unpack() == size && !memcmp(data, unpacked, size));
}

uint64_t with_inflate(uint8_t *data, size_t size) {
    static int has_packed;
    if (has_packed++) return ISAL ? isal_unpack() : zlib_unpack();
    packed_size = zlib_pack(data, size);
    return (ISAL ? isal_unpack() : zlib_unpack()) == size && !memcmp(data, unpacked, size);
}
