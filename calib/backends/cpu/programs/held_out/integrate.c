/* Finds pendulum periods by Simpson's rule. Stresses floating-point square roots and divides. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>

enum { AMPLITUDES = 50, PANELS = 240 };

/* The elliptic integrand 1 / sqrt(1 - m sin^2 x), with t = tan(x / 2). */
static double integrand(double t, double m) {
    double base = 1 + t * t;
    double sine = 2 * t / base;
    return 2 / (base * sqrt(1 - m * sine * sine));
}

static double quarter_period(double m) {
    double width = 1.0 / PANELS, sum = 0, left = integrand(0, m);
    for (int i = 0; i < PANELS; i++) {
        double middle = integrand((i + 0.5) * width, m), right = integrand((i + 1) * width, m);
        sum += left + 4 * middle + right;
        left = right;
    }
    return sum * width / 6;
}

int main(void) {
    double total = 0;
    for (int i = 0; i < AMPLITUDES; i++) total += 4 * quarter_period((i + 0.5) / AMPLITUDES);
    printf("%ld\n", (long)(total * 1e4 + 0.5));
    return 0;
}
