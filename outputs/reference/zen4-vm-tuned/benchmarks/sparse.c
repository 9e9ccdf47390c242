// Multiplies a sparse matrix by a vector, y = A x, one row a trip. Each row has 8 nonzeros in random columns.
// The point is the bytes in x.
//
// Claim: each trip of row_product holds one row of 8 nonzeros, with its pointer steps, and nothing else.
//
//   cc -O2 -fno-stack-protector -masm=intel -fcf-protection=none sparse.c harness/harness.c -o sparse -pthread -lm
#include "harness/harness.h"

enum { ROWS = 65536, PER_ROW = 8 };

struct cursor { int32_t *columns; double *values, *y; };
struct matrix { struct cursor at, start; int32_t *end; double *x; };

KERNEL row_product(long trips, void *state) {
    __asm__ volatile(
        "mov rax, [%[state] + 0]\n"
        "mov rbx, [%[state] + 8]\n"
        "mov rcx, [%[state] + 16]\n"
        "mov r8, [%[state] + 24]\n"
        "mov r9, [%[state] + 32]\n"
        "mov r10, [%[state] + 40]\n"
        "mov r11, [%[state] + 48]\n"
        "mov r12, [%[state] + 56]\n"
        ".p2align 6\n"
        "7:\n"
        "movsxd r13, dword ptr [rax + 0]\n"
        "movsd xmm0, [r12 + 8*r13]\n"
        "movsd xmm2, [rbx + 0]\n"
        "mulsd xmm0, xmm2\n"
        "movsxd r13, dword ptr [rax + 4]\n"
        "movsd xmm1, [r12 + 8*r13]\n"
        "movsd xmm2, [rbx + 8]\n"
        "mulsd xmm1, xmm2\n"
        "addsd xmm0, xmm1\n"
        "movsxd r13, dword ptr [rax + 8]\n"
        "movsd xmm1, [r12 + 8*r13]\n"
        "movsd xmm2, [rbx + 16]\n"
        "mulsd xmm1, xmm2\n"
        "addsd xmm0, xmm1\n"
        "movsxd r13, dword ptr [rax + 12]\n"
        "movsd xmm1, [r12 + 8*r13]\n"
        "movsd xmm2, [rbx + 24]\n"
        "mulsd xmm1, xmm2\n"
        "addsd xmm0, xmm1\n"
        "movsxd r13, dword ptr [rax + 16]\n"
        "movsd xmm1, [r12 + 8*r13]\n"
        "movsd xmm2, [rbx + 32]\n"
        "mulsd xmm1, xmm2\n"
        "addsd xmm0, xmm1\n"
        "movsxd r13, dword ptr [rax + 20]\n"
        "movsd xmm1, [r12 + 8*r13]\n"
        "movsd xmm2, [rbx + 40]\n"
        "mulsd xmm1, xmm2\n"
        "addsd xmm0, xmm1\n"
        "movsxd r13, dword ptr [rax + 24]\n"
        "movsd xmm1, [r12 + 8*r13]\n"
        "movsd xmm2, [rbx + 48]\n"
        "mulsd xmm1, xmm2\n"
        "addsd xmm0, xmm1\n"
        "movsxd r13, dword ptr [rax + 28]\n"
        "movsd xmm1, [r12 + 8*r13]\n"
        "movsd xmm2, [rbx + 56]\n"
        "mulsd xmm1, xmm2\n"
        "addsd xmm0, xmm1\n"
        "movsd [rcx + 0], xmm0\n"
        "add rax, 32\n"
        "add rbx, 64\n"
        "add rcx, 8\n"
        "cmp rax, r11\n"
        "cmovae rax, r8\n"
        "cmovae rbx, r9\n"
        "cmovae rcx, r10\n"
        "sub %[trips], 1\n"
        "jne 7b\n"
        "mov [%[state] + 0], rax\n"
        "mov [%[state] + 8], rbx\n"
        "mov [%[state] + 16], rcx\n"
        : [trips] "+r"(trips) : [state] "r"(state) : ALL_REGISTERS);
}

static void set_up(struct point *point) {
    static struct matrix matrix;
    size_t length = point->arguments[0] / sizeof(double), nonzeros = ROWS * PER_ROW;
    double *values = (double *)buffer(12 * nonzeros + 8 * (ROWS + length)), *y = values + nonzeros, *x = y + ROWS;
    int32_t *columns = (int32_t *)(x + length);
    for (size_t i = 0; i < nonzeros; i++) columns[i] = random_below(length), values[i] = 1 + i % 7;
    for (size_t i = 0; i < ROWS; i++) y[i] = -1;
    for (size_t i = 0; i < length; i++) x[i] = i % 1021;
    struct cursor start = {columns, values, y};
    matrix = (struct matrix){start, start, columns + nonzeros, x};
    point->kernel = row_product;
    point->state = &matrix;
    point->warm_trips = ROWS / 8;
}

static int computed_right(struct point *point) {
    struct matrix *matrix = point->state;
    for (size_t row = 0; row < 64; row++) {
        double expected = 0;
        for (size_t i = row * PER_ROW; i < (row + 1) * PER_ROW; i++)
            expected += matrix->start.values[i] * matrix->x[matrix->start.columns[i]];
        if (matrix->start.y[row] != expected) return 0;
    }
    return 1;
}

const struct benchmark benchmark = {"16777216", set_up, computed_right, 0};
