/* Synthetic. Calls state.c's functions before their set-up, as they were tested, and with another polynomial. */
#include <stdint.h>
#include <stdio.h>

typedef uint32_t checksum(const uint8_t *, size_t);
checksum by_public, by_member, before_filling, by_choice, by_sharing, by_loan, by_flag, by_alias, by_other_file,
    by_heap, by_private, by_volatile, by_literal, by_pointer, by_first_caller;
void fill_public(void), fill_late(void), fill_heap(void), choose(uint32_t), share_other(void);
uint32_t *lend(void);
extern uint32_t public_table[256], other_name;
extern const struct holder { uint32_t *at; } literal;
extern struct settings { uint32_t polynomial; } settings;
extern int is_flagged;
uint32_t said_to_be_const[1] = {0x82F63B78}, pointed_at = 0x82F63B78, *const pointer_elsewhere = &pointed_at;

static void print_all(void)
{
    static checksum *const all[] = {by_public, by_member, before_filling, by_choice, by_sharing, by_loan, by_flag,
        by_alias, by_other_file, by_heap, by_private, by_volatile, by_literal, by_pointer, by_first_caller};
    static uint8_t data[4096];
    for (size_t at = 0; at < sizeof data; at++)
        data[at] = (uint8_t)(at * at >> 3);
    for (size_t at = 0; at < sizeof all / sizeof *all; at++)
        printf("%08x ", all[at](data, sizeof data));
    puts("");
    fputs("\n", stderr);
}

int main(void)
{
    is_flagged = 1;
    print_all();
    is_flagged = 0, fill_public(), fill_late(), fill_heap();
    by_flag(0, 0);
    print_all();
    for (int at = 0; at < 256; at += 5)
        public_table[at]++, lend()[at]++;
    choose(0xEDB88320), share_other();
    settings.polynomial = other_name = *said_to_be_const = *literal.at = pointed_at = 0xEDB88320;
    print_all();
    return 0;
}
