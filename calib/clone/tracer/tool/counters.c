/* Named counters, and the file that raw.py reads: one line that names them, and then words of 64 bits.
   A word has a counter's value above its number, of 16 bits. A record ends with the word for number 0. */
#include "parts.h"
#include "pub_tool_libcfile.h"
#include "pub_tool_libcproc.h"
#include "pub_tool_vki.h"

#define MOST_COUNTERS (1 << 16)
/* A record's own fields come first. Times are in microseconds. */
enum { END, MODE, SLICE, STARTED, ENDED, PROCESSOR, ENDING, PACE, FIELDS };

static ULong values[MOST_COUNTERS];
static struct {
    const HChar *name;
    Int first, count;
    Kind kind;
} groups[128] = {{"record", 0, FIELDS, EXACT}};
static Int group_count = 1, used = FIELDS, file = -1;
static ULong started;

ULong *counters(const HChar *name, Int count, Kind kind) {
    tl_assert(file < 0 && group_count < COUNT(groups) && used + count <= MOST_COUNTERS);
    groups[group_count++] = (__typeof__(*groups)){name, used, count, kind};
    used += count;
    return values + used - count;
}

void clear_counters(Kind kind) {
    for (Int i = 0; i < group_count; i++)
        if (groups[i].kind == kind) VG_(memset)(values + groups[i].first, 0, groups[i].count * sizeof *values);
}

static ULong microseconds(vki_clockid_t clock) {
    struct vki_timespec time;
    VG_(clock_gettime)(&time, clock);
    return time.tv_sec * 1000000ULL + time.tv_nsec / 1000;
}

static void put(const void *bytes, Int count) {
    tl_assert2(VG_(write)(file, bytes, count) == count, "the counts cannot be written");
}

void open_file(void) {
    /* Moves it to where the program can neither see nor close it. */
    extern Int VG_(safe_fd)(Int);
    static HChar text[8192];
    if (file >= 0) VG_(close)(file);
    started = microseconds(VKI_CLOCK_MONOTONIC);
    VG_(snprintf)(text, sizeof text, "%s/%llu-%d-%d.counts", settings.folder, started, VG_(getpid)(), VG_(getppid)());
    file = VG_(fd_open)(text, VKI_O_WRONLY | VKI_O_CREAT | VKI_O_EXCL, 0600);
    tl_assert2(file >= 0, "the counts cannot be written");
    file = VG_(safe_fd)(file);
    Int length = 0;
    for (Int i = 0; i < group_count; i++)
        length += VG_(sprintf)(text + length, "%s:%d:%d ", groups[i].name, groups[i].count, (Int)groups[i].kind);
    text[length - 1] = '\n';
    put(text, length);
}

void write_record(Mode of, ULong slice, Ending ending) {
    static ULong words[MOST_COUNTERS];
    Int count = 0;
    values[MODE] = of;
    values[SLICE] = slice;
    values[STARTED] = started;
    values[ENDED] = started = microseconds(VKI_CLOCK_MONOTONIC);
    values[PROCESSOR] = microseconds(VKI_CLOCK_PROCESS_CPUTIME_ID);
    values[ENDING] = ending;
    values[PACE] = pace;
    for (Int i = 1; i < used; i++) {
        words[count] = values[i] << 16 | i;
        count += values[i] != 0;
        values[i] = 0;
    }
    words[count++] = END;
    put(words, count * sizeof *words);
}
