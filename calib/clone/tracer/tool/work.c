// The mix, the dependencies, and the time on ideal cores whose only limit is their window.
// On one, each kind of work has its latency and every load hits. On two others, only a load that is a near
// miss, or a far one, takes any time: one unit. WINDOWS and LATENCIES are those of core/causes.py.
#include "operations.h"

enum { WINDOWS = 6, NARROWEST = 16, WIDEST = 512, CORES = 4, FARTHEST = 32, LOAD_LATENCY = 4 };
enum { CALLS = KINDS, TAKEN, ALL, MIX_COUNTERS, TABLE_BITS = 11 };
// After the first instructions, one burst in so many is studied, and the bursts are run end to end.
enum { UNSKIPPED = 1 << 21, BURST = 1 << 13, ONE_IN = 6, PLENTY = 1 << 25, CROWDED = 3 };
static const UChar LATENCIES[KINDS] = {
    [INTEGER] = 1, [VECTOR] = 1, [MULTIPLY] = 3, [FLOAT] = 4, [DIVIDE] = 16, [FLOAT_DIVIDE] = 12};

// A moment on every core: for each window, the cores in the order HIT, NEAR, FAR and a spare. The clocks wrap,
// which does no harm, since all that is in flight is much less than half a turn apart.
typedef UShort Lanes __attribute__((vector_size(16)));
typedef Short SignedLanes __attribute__((vector_size(16)));
typedef ULong Pair __attribute__((vector_size(16)));
typedef struct {
    Lanes part[WINDOWS / 2];
} Moment;
#define EACH_PART _Pragma("GCC unroll 4") for (Int part = 0; part < WINDOWS / 2; part++)
#define ON_CORE(core, value) ((Lanes)(Pair){(ULong)(value) << 16 * (core), (ULong)(value) << 16 * (core)})

// Twice the number of an instruction, for its result. One more is for the registers that it stepped.
typedef ULong Producer;
typedef struct {
    Addr key;
    Producer producer;
} Latest;

static Moment done[2 * WIDEST], retired[WIDEST], arrived[WIDEST], counted;
static Producer registers[REGISTERS], now = 4 * WIDEST;
static Latest stores[1 << TABLE_BITS], missed_lines[1 << TABLE_BITS];
static ULong *mix, *distances, *times, *load_misses, weight;

static inline void wait_for(Moment *moment, const Moment *other) {
    EACH_PART {
        SignedLanes ahead = (SignedLanes)(other->part[part] - moment->part[part]);
        moment->part[part] += (Lanes)(ahead & ~(ahead >> 15));
    }
}

static inline void delay(Moment *moment, Lanes time) { EACH_PART moment->part[part] += time; }

static inline Bool is_in_flight(Producer producer) { return producer >= now - 2 * (WIDEST - 1); }

static inline void need(Moment *ready, Producer producer, Producer *latest) {
    *latest = GREATER(*latest, producer);
    wait_for(ready, &done[GREATER(producer, now - 2 * (WIDEST - 1)) % (2 * WIDEST)]);
}

static inline void need_all(Moment *ready, const Registers *list, Producer *latest) {
    for (Int index = 0; index < list->count; index++) need(ready, registers[list->at[index]], latest);
}

static inline void produce(const Registers *list, Producer producer) {
    for (Int index = 0; index < list->count; index++) registers[list->at[index]] = producer;
}

// An instruction enters when the one a window before it has retired.
static inline Moment entry(void) {
    Moment moment;
#define RETIRED(window) ((Pair)retired[(now / 2 - (NARROWEST << (window))) % WIDEST].part[part])[(window) % 2]
    EACH_PART moment.part[part] = (Lanes)(Pair){RETIRED(2 * part), RETIRED(2 * part + 1)};
    return moment;
}

static inline void access_memory(Moment *ready, const Batch *batch, UInt from, UInt to, Producer *latest) {
    Lanes waits = {0};
    Bool has_missed = False;
    for (UInt place = from; place < to; place++) {
        Access access = batch->data[place];
        Addr address = ADDRESS_OF(access);
        Latest *store = &stores[HASHED(address, TABLE_BITS)];
        if (access & READS) {
            if (store->key == address) need(ready, store->producer, latest);
            Latest *line = &missed_lines[HASHED(LINE_OF(access), TABLE_BITS)];
            if (batch->outcome[place] != HIT) {
                waits |= ON_CORE(batch->outcome[place], 1);
                load_misses[batch->outcome[place]] += weight;
                has_missed = True;
                *line = (Latest){LINE_OF(access), now};
            } else if (line->key == LINE_OF(access) && is_in_flight(line->producer) && line->producer != now) {
                // It counts as a hit, but its line is still on the way. A chase often goes on by such a load.
                Moment arrival = arrived[line->producer / 2 % WIDEST];
                Lanes hits = ON_CORE(HIT, 0xffff);
                EACH_PART arrival.part[part] = (arrival.part[part] & ~hits) | (ready->part[part] & hits);
                wait_for(ready, &arrival);
            }
        }
        if (access & WRITES) *store = (Latest){address, now};
    }
    if (!has_missed) return;
    delay(ready, waits);
    arrived[now / 2 % WIDEST] = *ready;
}

static void count_time(void) {
    const Moment *last = &retired[(now / 2 - 1) % WIDEST];
    for (Int lane = 0; lane < WINDOWS * CORES; lane++)
        times[lane] += weight * (UShort)(last->part[lane / 8][lane % 8] - counted.part[lane / 8][lane % 8]);
    counted = *last;
}

static inline void execute(const Operation *operation, const Batch *batch, UInt from, UInt to) {
    Moment ready = entry();
    Producer latest = 0;
    if (operation->is_move) {
        registers[operation->results.at[0]] = registers[operation->data.at[0]];
    } else {
        if (RARELY(operation->stepped.count)) {
            Moment stepped = ready;
            need_all(&stepped, &operation->stepped, &latest);
            delay(&stepped, ON_CORE(HIT, LATENCIES[INTEGER]));
            done[(now + 1) % (2 * WIDEST)] = stepped;
        }
        need_all(&ready, &operation->address, &latest);
        if (from < to) access_memory(&ready, batch, from, to, &latest);
        if (operation->loads) delay(&ready, ON_CORE(HIT, LOAD_LATENCY));
        need_all(&ready, &operation->data, &latest);
        delay(&ready, ON_CORE(HIT, LATENCIES[operation->kind]));
        produce(&operation->results, now);
        produce(&operation->stepped, now + 1);
    }
    distances[LESSER(now / 2 - latest / 2, FARTHEST + 1)] += weight;
    done[now % (2 * WIDEST)] = ready;
    wait_for(&ready, &retired[(now / 2 - 1) % WIDEST]);
    retired[now / 2 % WIDEST] = ready;
    now += 2;
    if (RARELY(now % (2 * WIDEST) == 0)) count_time();
}

// How many bursts this one stands for. Far misses come in crowds, which are too few to skip any.
static void weigh(const Batch *batch) {
    static ULong seen, far_seen, burst_end, bursts;
    ULong far = 0;
    for (UInt index = 0; index < batch->misses; index++) far += batch->outcome[batch->miss[index]] == FAR;
    if (seen >= burst_end) {
        Bool is_crowded = far * seen > CROWDED * far_seen * batch->instructions;
        ULong one_in = seen < UNSKIPPED || is_crowded ? 1 : seen < PLENTY ? ONE_IN : 3 * ONE_IN;
        weight = one_in > 1 && bursts++ % one_in ? 0 : one_in;
        burst_end = seen + BURST;
    }
    seen += batch->instructions, far_seen += far;
}

static void time_batch(const Batch *batch) {
    if (batch->mode != FULL) return;
    weigh(batch);
    if (!weight) return;
    UInt first = 0, calls = 0, taken = 0;
    Addr next = 0;
    for (const Run *run = batch->run; run < batch->run + batch->runs; run++) {
        const Path *path = run->path;
        UInt made = 0;
        for (UInt index = 0; index < path->instructions; index++) {
            Instruction *instruction = &path->instruction[index];
            if (RARELY(!instruction->flow))
                instruction->flow = (void *)operation_at(instruction->address, instruction->length);
            const Operation *operation = instruction->flow;
            UInt from = made;
            while (made < path->accesses && path->maker[made] == index) made++;
            execute(operation, batch, first + from, first + made);
            mix[operation->kind] += weight;
            calls += operation->is_call;
            taken += next && instruction->address != next;
            next = instruction->address + instruction->length;
        }
        first += path->accesses;
    }
    mix[CALLS] += weight * calls, mix[TAKEN] += weight * taken, mix[ALL] += weight * batch->instructions;
    count_time();
}

static void start(void) {
    mix = counters("mix", MIX_COUNTERS, SAMPLED);
    distances = counters("dependencies", FARTHEST + 2, SAMPLED);
    load_misses = counters("load_misses", CORES, SAMPLED);
    times = counters("times", WINDOWS * CORES, SAMPLED);
}

const Study work_study = {.start = start, .batch = time_batch};
