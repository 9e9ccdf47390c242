/* The smallest kernel: it sums some memory, and ends the simulation if the sum is right. */
static volatile long numbers[512];

void _start(void)
{
    long sum = 0;
    for (int i = 0; i < 512; i++)
        numbers[i] = i;
    for (int i = 0; i < 512; i++)
        sum += numbers[i];
    if (sum == 511 * 256)
        __asm__ volatile(".byte 0x0f, 0x04; .word 0x21" ::"D"(0L)); /* gem5's m5_exit */
    for (;;)
        ;
}
