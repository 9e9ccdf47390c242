// Runs each x86 instruction that a cure touches on awkward values, and prints a sum of its results and flags.
#include <stdint.h>
#include <stdio.h>

enum { CF = 1, PF = 4, ZF = 64, SF = 128, OF = 2048, USUAL = CF | PF | ZF | SF };
static const uint64_t values[] = {0, 1, 0x80, 0x7fffffff, 0x80000000, 0xdeadbeefcafef00d, 1ul << 63, -1ul};

// `defined` are the flags that the architecture defines after `code`. A compare sets them all beforehand.
#define TRY(code, defined) do { \
    uint64_t sum = 0; \
    for (int i = 0; i < 64; i++) { \
        uint64_t a = values[i / 8], b = values[i % 8], d = b, flags; \
        __asm__ volatile("cmp %%rbx, %%rax\n" code "\nlea -128(%%rsp), %%rsp\npushf\npop %%rcx\nlea 128(%%rsp), %%rsp" \
                         : "+a"(a), "+b"(b), "+d"(d), "=c"(flags) : "S"(values + i % 8) : "cc", "xmm0", "xmm1"); \
        sum = ((sum * 31 + a) * 31 + d) * 31 + (flags & (defined)); \
    } \
    printf("sum %d %lx\n", __LINE__, sum); \
} while (0)
#define PAIR(code) "movq %%rax, %%xmm0\nmovq %%rbx, %%xmm1\nunpcklpd %%xmm1, %%xmm0\n" code \
    "\nmovq %%xmm0, %%rax\nunpckhpd %%xmm0, %%xmm0\nmovq %%xmm0, %%rdx"

int main(void) {
    TRY("xor %%al, %%al", USUAL | OF);
    TRY("xor %%ah, %%al", USUAL | OF);
    TRY("xor %%ax, %%ax", USUAL | OF);
    TRY("xor %%eax, %%eax", USUAL | OF);
    TRY("xor %%rax, %%rax", USUAL | OF);
    TRY("xor %%rbx, %%rax", USUAL | OF);
    TRY(PAIR("pxor %%xmm0, %%xmm0"), 0);
    TRY(PAIR("xorps %%xmm1, %%xmm0"), 0);
    TRY(PAIR("movapd %%xmm1, %%xmm0"), 0);
    TRY(PAIR("movsd %%xmm1, %%xmm0"), 0);
    TRY("imul %%rbx, %%rax", CF | OF);
    TRY("imul %%ebx, %%eax", CF | OF);
    TRY("imul %%rbx", CF | OF);
    TRY("mul %%rbx", CF | OF);
    TRY("mul %%ebx", CF | OF);
    TRY("shl $1, %%rax", USUAL | OF);
    TRY("shl $7, %%eax", USUAL);
    TRY("shr $33, %%rax", USUAL);
    TRY("sar $3, %%ax", USUAL);
    TRY("shl $0, %%rax", PF | ZF | SF);
    TRY("cmovb %%bx, %%ax", USUAL | OF);
    TRY("cmovl %%ebx, %%eax", USUAL | OF);
    TRY("cmovne %%rbx, %%rax", USUAL | OF);
    TRY("cmovg (%%rsi), %%eax", USUAL | OF);
    return 0;
}
