/* Synthetic. Each function is a CRC in the tests, and most can be made another by state_main.c. */
#include <stddef.h>
#include <stdint.h>

#define FILL(table, polynomial) \
    for (uint32_t byte = 0, crc = 0; byte < 256; table[byte] = crc, crc = ++byte) \
        for (int bit = 0; bit < 8; bit++) \
            crc = crc >> 1 ^ (crc & 1 ? polynomial : 0)
#define SUM(table) \
    uint32_t sum = ~0u; \
    while (size--) \
        sum = sum >> 8 ^ (table)[(sum ^ *data++) & 255]; \
    return ~sum
#define BY_BITS(polynomial) \
    uint32_t sum = ~0u; \
    for (size_t at = 0; at < 8 * size; at++) \
        sum = sum >> 1 ^ ((sum ^ data[at / 8] >> at % 8) & 1) * (polynomial); \
    return ~sum
#define DATA const uint8_t *data, size_t size
enum { USUAL = 0x82F63B78u };

uint32_t public_table[256];
void fill_public(void) { FILL(public_table, USUAL); }
uint32_t by_public(DATA) { SUM(public_table); }

struct settings { uint32_t polynomial; } settings = {USUAL};
uint32_t by_member(DATA) { BY_BITS(settings.polynomial); }

static uint32_t late_table[256];
void fill_late(void) { FILL(late_table, USUAL); }
uint32_t before_filling(DATA) { SUM(late_table); }

static uint32_t chosen_table[256], is_chosen;
void choose(uint32_t polynomial) { is_chosen = 1; FILL(chosen_table, polynomial); }
uint32_t by_choice(DATA) { if (!is_chosen) choose(USUAL); SUM(chosen_table); }

static uint32_t shared_table[256], is_shared;
static void share(uint32_t polynomial) { is_shared = 1; FILL(shared_table, polynomial); }
void share_other(void) { share(0xEDB88320); }
uint32_t by_sharing(DATA) { if (!is_shared) share(USUAL); SUM(shared_table); }

static uint32_t lent_table[256], is_lent;
uint32_t *lend(void) { if (!is_lent) FILL(lent_table, USUAL); is_lent = 1; return lent_table; }
uint32_t by_loan(DATA) { const uint32_t *table = lend(); SUM(table); }

static uint32_t flagged_table[256];
int is_flagged;
static void fill_flagged(void) { is_flagged = 1; FILL(flagged_table, USUAL); }
uint32_t by_flag(DATA) { if (!is_flagged) fill_flagged(); SUM(flagged_table); }

static uint32_t aliased = USUAL;
extern uint32_t other_name __attribute__((alias("aliased")));
uint32_t by_alias(DATA) { BY_BITS(aliased); }

extern const uint32_t said_to_be_const[];
uint32_t by_other_file(DATA) { BY_BITS(said_to_be_const[0]); }

static uint32_t *heap_table;
void fill_heap(void) { heap_table = __builtin_malloc(1024); FILL(heap_table, USUAL); }
uint32_t by_heap(DATA) { if (!heap_table) return 0; SUM(heap_table); }

/* Nothing else can change this one. */
static uint32_t private_table[256], is_private;
static void fill_private(uint32_t polynomial) { is_private = 1; FILL(private_table, polynomial); }
uint32_t by_private(DATA) { if (!is_private) fill_private(USUAL); SUM(private_table); }

/* No check would do for these. */
static const volatile uint32_t strapped = USUAL;
uint32_t by_volatile(DATA) { BY_BITS(strapped); }

const struct holder { uint32_t *at; } literal = {(uint32_t[]){USUAL}};
uint32_t by_literal(DATA) { BY_BITS(*literal.at); }

extern uint32_t *const pointer_elsewhere;
uint32_t by_pointer(DATA) { BY_BITS(*pointer_elsewhere); }

const uint32_t *table_for(uint32_t polynomial)
{
    static uint32_t table[256];
    if (!table[1])
        FILL(table, polynomial);
    return table;
}
uint32_t by_first_caller(DATA) { const uint32_t *table = table_for(USUAL); SUM(table); }
