// What Linux tells of a RISC-V core.

// As in rv64imafdcv_zba_zbb: single letters, then longer names.
static char *feature_words(char *line) {
    char *words = text("%s", ""), *at = line + (strncmp(line, "rv64", 4) ? 0 : 4);
    for (; *at && *at != '_'; at++) words = text("%s%s%c", words, *words ? " " : "", *at);
    for (; *at; at++) words = text("%s%c", words, *at == '_' ? ' ' : *at);
    return words;
}

// The CSR vlenb. Without vectors, the answer is not used.
static int scalable_vector_bytes(void) {
    long bytes = 16;
#ifdef __riscv
    if (has_feature("v")) __asm__ volatile("csrr %0, 0xc22" : "=r"(bytes));
#endif
    return bytes;
}
