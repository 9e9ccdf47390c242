// Prints the length of a vector register, which is the CSR vlenb. Its number needs no assembler that knows "V".
#include <stdio.h>

int main(void) {
    long bytes;
    __asm__ volatile("csrr %0, 0xc22" : "=r"(bytes));
    printf("%ld\n", bytes);
}
