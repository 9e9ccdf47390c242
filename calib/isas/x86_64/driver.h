// What Linux tells of an x86-64 core.
static char *feature_words(char *line) { return line; }

static int scalable_vector_bytes(void) { return 0; }
