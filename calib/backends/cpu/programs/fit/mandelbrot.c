/* Counts escape times over the Mandelbrot set. Stresses floating-point latency and varying loop exits. */
#include <stdint.h>
#include <stdio.h>

enum { WIDTH = 56, HEIGHT = 40, LIMIT = 48 };

static int escape_time(double real, double imaginary) {
    double x = 0, y = 0;
    int steps = 0;
    while (steps < LIMIT && x * x + y * y <= 4.0) {
        double next_x = x * x - y * y + real;
        y = 2.0 * x * y + imaginary;
        x = next_x;
        steps++;
    }
    return steps;
}

int main(void) {
    unsigned checksum = 0;
    for (int row = 0; row < HEIGHT; row++) {
        double imaginary = -1.2 + 2.4 * (row + 0.5) / HEIGHT;
        for (int column = 0; column < WIDTH; column++)
            checksum += escape_time(-2.1 + 2.9 * (column + 0.5) / WIDTH, imaginary);
    }
    printf("%u\n", checksum);
    return 0;
}
