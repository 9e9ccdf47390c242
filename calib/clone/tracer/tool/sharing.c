/* The misses of lines that several threads or processes use. A sample of the lines has its recent users in a
   table that all of the processes map. The order of their turns does not matter: once a second one uses a line,
   the first one's misses count too. What was used before a thread began was handed to it, and is not shared. */
#include "parts.h"
#include "pub_tool_aspacemgr.h"
#include "pub_tool_libcproc.h"
#include "pub_tool_vki.h"
#include "pub_tool_vkiscnums.h"

enum { SAMPLE_BITS = 4, TABLE_BITS = 19, FAR_WAYS = 8, FAR_SETS = (1 << 14 >> SAMPLE_BITS) / FAR_WAYS };
enum { MOST_REGIONS = 256, LOOK_AHEAD = 128, TICK_BITS = 12, MAP_KIND = 3 };
enum { ALL, READ, WRITTEN };

/* The times are in ticks of all the processes' instructions. `other_at` is a use by any but `user`. */
typedef struct {
    UInt tag, user, used_at, other_at, written_at, alone_since;
    UInt alone[2]; /* the near and far misses since then */
} Line;

/* Processes race on it, and at worst spoil one line's record. */
typedef struct {
    ULong instructions;
    Line line[1 << TABLE_BITS];
} Table;

/* Memory that other processes may map elsewhere. Adding `shift` to an address in it gives the same in all. */
typedef struct {
    Addr start, end;
    ULong shift;
} Region;

static Table *table;
static ULong (*counts)[3], process, recent[FAR_SETS][FAR_WAYS], lately_missed[512 >> SAMPLE_BITS];
static struct { UInt thread, at; } births[1024]; /* by the thread's number, which is held plus 1 */
static Bool has_threads;
static Region regions[MOST_REGIONS];
static Int region_count;

ULong instructions_of_all(void) { return table->instructions; }

static ULong mixed(ULong value) {
    value *= 0x9e3779b97f4a7c15ULL;
    return (value ^ value >> 32) * 0xd6e8feb86659fd93ULL;
}

/* The lines are a sample, so a cache that is smaller by as much stands for the whole one. */
static Bool is_far(ULong key) {
    ULong *set = recent[(key >> 32) % FAR_SETS], moved = key;
    for (Int way = 0; way < FAR_WAYS; way++) {
        ULong held = set[way];
        set[way] = moved, moved = held;
        if (held == key) return False;
    }
    return True;
}

/* A load that misses is often followed by a store that hits. */
static Bool is_written(const Batch *batch, UInt at) {
    const Access *data = with_kinds(batch);
    for (UInt next = at; next < LESSER(at + LOOK_AHEAD, batch->accesses); next++)
        if (data[next] & WRITES && ADDRESS_OF(data[next] ^ data[at]) < 64) return True;
    return False;
}

static void use(ULong key, Bool far, Bool writes, UInt user, UInt born, UInt now) {
    Line *line = &table->line[(key >> 36) % COUNT(table->line)];
    UInt tag = key >> 16 | 1;
    /* Of two lines that want one place, the same one always has it. */
    if (tag < line->tag) return;
    if (tag > line->tag) *line = (Line){.tag = tag, .user = user, .alone_since = now};
    Bool is_handed_on = line->user != user;
    if (is_handed_on) line->other_at = line->used_at, line->user = user;
    if (writes) line->written_at = now;
    line->used_at = now;
    /* What happened in the first half of its life may have been another phase. */
    UInt lately = born + (now - born) / 2;
    counts[far][ALL]++;
    if (line->other_at >= (is_handed_on ? born : lately)) {
        Int kind = line->written_at >= LESSER(lately, line->other_at) ? WRITTEN : READ;
        counts[far][kind]++;
        for (Int each = 0; each < 2; each++) {
            if (line->alone_since >= born) counts[each][kind] += line->alone[each];
            line->alone[each] = 0;
        }
    } else {
        if (is_handed_on || !(line->alone[0] | line->alone[1]))
            line->alone_since = now, line->alone[0] = line->alone[1] = 0;
        line->alone[far]++;
    }
}

static const Region *region_of(Addr address) {
    for (const Region *each = regions; each < regions + region_count; each++)
        if (address - each->start < each->end - each->start) return each;
    return NULL;
}

static void study(const Batch *batch) {
    if (is_shut_out()) return;
    UInt now = ((table->instructions += batch->instructions) >> TICK_BITS) + 1;
    __typeof__(*births) *birth = &births[batch->thread % COUNT(births)];
    if (birth->thread != batch->thread + 1) birth->thread = batch->thread + 1, birth->at = now;
    UInt born = LESSER(now, birth->at), user = mixed(process + batch->thread) >> 32;
    has_threads |= batch->thread > 0;
    for (const UInt *miss = batch->miss; miss < batch->miss + batch->misses; miss++) {
        Addr address = ADDRESS_OF(batch->data[*miss]) & ~63UL;
        const Region *region = region_of(address);
        ULong key = mixed(address + (region ? region->shift : process));
        if (key >> (64 - SAMPLE_BITS)) continue;
        /* The sieve misses both halves of a line, and more often than the first level. */
        ULong *latest = &lately_missed[(key >> 32) % COUNT(lately_missed)];
        if (batch->is_skipped && *latest == key) continue;
        *latest = key;
        Bool far = is_far(key);
        if (region || has_threads) use(key, far, is_written(batch, *miss), user, born, now);
        else counts[far][ALL]++;
    }
}

static void forget(Addr start, SizeT length) {
    for (Int each = region_count - 1; each >= 0; each--) {
        Region *region = &regions[each];
        if (region->start >= start + length || region->end <= start) continue;
        if (region->start < start) region->end = start;
        else if (region->end > start + length) region->start = start + length;
        else *region = regions[--region_count];
    }
}

static void remember(Addr start, SizeT length, ULong identity, ULong offset) {
    if (region_count < MOST_REGIONS)
        regions[region_count++] = (Region){start, start + length, (mixed(identity) << 12) + offset - start};
}

static void after_syscall(ThreadId thread, UInt number, UWord *arguments, SysRes result) {
    if (sr_isError(result)) return;
    Addr start = sr_Res(result);
    if (number == __NR_munmap || number == __NR_shmdt) {
        const Region *region = region_of(arguments[0]);
        if (region) forget(arguments[0], number == __NR_munmap ? arguments[1] : region->end - arguments[0]);
    } else if (number == __NR_shmat) {
        const NSegment *segment = VG_(am_find_nsegment)(start);
        if (segment) remember(start, segment->end + 1 - start, arguments[0] + 1, 0);
    } else if (number == __NR_mmap) {
        const NSegment *segment = VG_(am_find_nsegment)(start);
        forget(start, arguments[1]);
        if (!segment || (arguments[3] & MAP_KIND) == VKI_MAP_PRIVATE) return;
        /* Only its maker's descendants can have one that is no file. */
        if (arguments[3] & VKI_MAP_ANONYMOUS) remember(start, arguments[1], process + start, 0);
        else remember(start, arguments[1], mixed(segment->dev) + segment->ino, arguments[5]);
    }
}

static void begin_process(void) {
    process = mixed((table->instructions << 22) + VG_(getpid)()) << 12;
    VG_(memset)(births, 0, sizeof births);
    has_threads = False;
}

static void start(void) {
    counts = (void *)counters("shared", 2 * 3, EXACT);
    static HChar path[VKI_PATH_MAX];
    VG_(snprintf)(path, sizeof path, "%s/sharing", settings.folder);
    table = mapped_by_all(path, sizeof *table, True);
    begin_process();
}

const Study sharing_study = {.start = start, .batch = study, .forked = begin_process, .after_syscall = after_syscall};
