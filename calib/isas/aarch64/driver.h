// What Linux tells of an AArch64 core.
static char *feature_words(char *line) { return line; }

// A container may hide the file, and the kernel is then asked. Without SVE, the answer is not used.
static int scalable_vector_bytes(void) {
    enum { SVE_GET_LENGTH = 51 };
    long stated = integer(SYSTEM_FILE("/proc/sys/abi/sve_default_vector_length"));
    return stated ? stated : (int)fmax(16, prctl(SVE_GET_LENGTH, 0L, 0L, 0L, 0L)) & 0xffff;
}
