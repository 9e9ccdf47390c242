// Reads the files in which Linux describes the machine.
#ifndef ROOT
#define ROOT ""  // where /proc and /sys are
#endif
#define CPUS "/sys/devices/system/cpu"
enum { MOST_CPUS = 8192 };

// CPUs or NUMA nodes, by number.
struct set { char has[MOST_CPUS]; };

_Noreturn static void fail(const char *what, const char *detail) {
    fprintf(stderr, "error: %s: %s\n", what, detail);
    exit(1);
}

__attribute__((format(printf, 1, 2))) static char *text(const char *format, ...) {
    char *made;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&made, format, arguments) < 0) fail("cannot make a string", strerror(errno));
    va_end(arguments);
    return made;
}

// All that is left of a stream, less the white space at its end. It closes the stream.
static char *read_all(FILE *stream) {
    char *all = NULL;
    size_t room = 0;
    ssize_t length = stream ? getdelim(&all, &room, 0, stream) : -1;
    if (stream) fclose(stream);
    if (length < 0) return free(all), text("%s", "");
    while (length && isspace((unsigned char)all[length - 1])) all[--length] = 0;
    return all;
}

// Empty for a file that is not there.
#define SYSTEM_FILE(...) read_all(fopen(text(ROOT __VA_ARGS__), "r"))

static const char *or_else(const char *value, const char *other) { return *value ? value : other; }

// A number such as 32K, and 0 for anything else.
static long integer(const char *number) {
    char *end;
    long value = strtol(number, &end, 10);
    return !*end ? value : end[1] ? 0 : *end == 'K' ? value << 10 : *end == 'M' ? value << 20 : *end == 'G' ? value << 30 : 0;
}

// What follows the first line that starts with `label`, and its blanks and colon.
static char *labelled(const char *lines, const char *label) {
    size_t length = strlen(label);
    for (const char *line = lines; *line; line += strcspn(line, "\n"), line += *line == '\n') {
        if (strncmp(line, label, length)) continue;
        const char *rest = line + length + strspn(line + length, " \t");
        if (*rest == ':') rest += 1 + strspn(rest + 1, " \t");
        else if (rest == line + length || !isdigit((unsigned char)*rest)) continue;
        return text("%.*s", (int)strcspn(rest, "\n"), rest);
    }
    return text("%s", "");
}

// A list such as 0-3,8.
static struct set numbers(char *list) {
    struct set set = {{0}};
    while (isdigit((unsigned char)*list)) {
        long first = strtol(list, &list, 10), last = *list == '-' ? strtol(list + 1, &list, 10) : first;
        for (long i = first; i <= last && i < MOST_CPUS; i++) set.has[i] = 1;
        list += *list == ',';
    }
    return set;
}

#define EACH(number, set) for (int number = 0; number < MOST_CPUS; number++) if ((set).has[number])

static int count(struct set set) {
    int members = 0;
    EACH(i, set) members++;
    return members;
}

// -1 when it is empty.
static int first(struct set set) {
    EACH(i, set) return i;
    return -1;
}

static struct set common(struct set a, struct set b) {
    EACH(i, a) a.has[i] = b.has[i];
    return a;
}

static char *joined(struct set set) {
    char *list = text("%s", "");
    EACH(i, set) list = text("%s%s%d", list, *list ? "," : "", i);
    return list;
}
