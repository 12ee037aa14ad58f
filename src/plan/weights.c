#include "plan/weights.h"

#include <math.h>

/* A derivative of the Gaussian is a Hermite polynomial times the Gaussian. */
static double hermite(int order, double x) {
    double before = 0, value = 1;
    for (int n = 0; n < order; n++) {
        const double next = x * value - n * before;
        before = value;
        value = next;
    }
    return value;
}

void fy_write_gaussian(double *line, int64_t taps, double sigma, int order) {
    const int64_t radius = taps / 2;
    double sum = 0;
    for (int64_t k = 0; k < taps; k++) {
        const double x = (double)(k - radius) / sigma;
        sum += line[k] = exp(-0.5 * x * x);
    }
    for (int64_t k = 0; k < taps; k++)
        if (line[k] > 0)
            line[k] *= hermite(order, (double)(k - radius) / sigma) / pow(sigma, order) / sum;
}

void fy_write_spline_filter(double *line, int64_t radius) {
    const double pole = sqrt(3) - 2;
    double weight = sqrt(3);
    for (int64_t k = 0; k < radius; k++) {
        line[radius - k] = line[radius + k] = weight;
        weight *= pole;
    }
    /* The last weights stand for all beyond them, so that a constant stays the same. */
    line[0] = line[2 * radius] = weight / (1 - pole);
}

/* Adds up how far the weights from one axis on are from `scale` times the product of their
 * lines. */
static double misfit(const double *lines, const double **weights, const ferry_shape *taps, int axis,
                     double scale) {
    if (axis == taps->rank) return fabs(*(*weights)++ - scale);
    double sum = 0;
    for (int64_t k = 0; k < taps->dim[axis]; k++)
        sum += misfit(lines + taps->dim[axis], weights, taps, axis + 1, scale * lines[k]);
    return sum;
}

/* The factors of an outer product are its lines through the largest weight. */
bool fy_factor_weights(double *lines, const double *weights, const ferry_shape *taps,
                       double tolerance) {
    const int64_t count = fy_count(taps);
    int64_t pivot = 0, stride = count;
    double total = 0;
    for (int64_t i = 0; i < count; i++) {
        total += fabs(weights[i]);
        if (fabs(weights[i]) > fabs(weights[pivot])) pivot = i;
    }
    /* One line keeps its weights as they are, so that a kernel along one axis is not rounded. */
    int scaled = 0;
    while (scaled + 1 < taps->rank && taps->dim[scaled] == 1) scaled++;
    double *line = lines;
    for (int a = 0; a < taps->rank; line += taps->dim[a++]) {
        stride /= taps->dim[a];
        const double *first = weights + pivot - pivot / stride % taps->dim[a] * stride;
        const double divisor = a != scaled && total > 0 ? weights[pivot] : 1;
        for (int64_t k = 0; k < taps->dim[a]; k++) line[k] = first[k * stride] / divisor;
    }
    return misfit(lines, &weights, taps, 0, 1) <= tolerance * total;
}
