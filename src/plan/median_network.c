/* Two windows that are a row apart share most of their values. Those are sorted once, by Batcher's
 * merge exchange, and each window's own values apart from them. The median of two sorted lists is
 * then the least, over all ways to take half of the values from their starts, of the greatest
 * taken. */
#include "plan/median_network.h"

#include <string.h>

typedef struct {
    int first, count;
} wires;

static void compare(fy_median_network *network, int low, int high, bool sets_low, bool sets_high) {
    network->comparator[network->comparators++] =
        (fy_comparator){(int16_t)low, (int16_t)high, sets_low, sets_high};
}

static void sort(fy_median_network *network, wires list) {
    int top = 1;
    while (2 * top < list.count) top *= 2;
    for (int bit = top; bit > 0; bit /= 2)
        for (int span = top, distance = bit, half = 0;;
             distance = span - bit, span /= 2, half = bit) {
            for (int i = 0; i + distance < list.count; i++)
                if ((i & bit) == half)
                    compare(network, list.first + i, list.first + i + distance, true, true);
            if (span == bit) break;
        }
}

/* Leaves the shared list as it is, and returns the wire of the median. */
static int select_middle(fy_median_network *network, wires shared, wires own) {
    const int middle = (shared.count + own.count) / 2;
    int result = -1;
    for (int taken = (int)fy_max(middle + 1 - shared.count, 1);
         taken <= fy_min(own.count, middle + 1); taken++) {
        const int last = own.first + taken - 1;
        if (taken <= middle) compare(network, shared.first + middle - taken, last, false, true);
        if (result >= 0) compare(network, result, last, true, false);
        if (result < 0) result = last;
    }
    if (middle < shared.count) compare(network, result, shared.first + middle, true, false);
    return result;
}

static void prune(fy_median_network *network) {
    bool is_live[FY_MOST_WIRES] = {false};
    for (int i = 0; i < network->outputs; i++) is_live[network->result[i]] = true;
    int first = network->comparators;
    for (int i = network->comparators - 1; i >= 0; i--) {
        fy_comparator c = network->comparator[i];
        c.sets_low &= is_live[c.low];
        c.sets_high &= is_live[c.high];
        if (!c.sets_low && !c.sets_high) continue;
        is_live[c.low] = is_live[c.high] = true;
        network->comparator[--first] = c;
    }
    network->comparators -= first;
    memmove(network->comparator, network->comparator + first,
            (size_t)network->comparators * sizeof *network->comparator);
}

typedef struct {
    const bool *is_used;
    int taps, columns, rows;
} footprint;

/* Adds the taps of one output's window that the other's has too, or those that it has not. */
static wires add_inputs(fy_median_network *network, const footprint *f, int output, bool shared) {
    const int first = network->wires, towards_other = output ? 1 : -1;
    for (int tap = 0; tap < f->taps; tap++) {
        const int row = tap / f->columns % f->rows + towards_other;
        const bool is_shared =
            row >= 0 && row < f->rows && f->is_used[tap + towards_other * f->columns];
        if (!f->is_used[tap] || is_shared != shared) continue;
        network->input[network->wires].tap = (int16_t)tap;
        network->input[network->wires++].output = (int16_t)output;
    }
    return (wires){first, network->wires - first};
}

void fy_plan_median_network(fy_median_network *network, const bool *is_used, int taps, int columns,
                            int rows) {
    const footprint f = {is_used, taps, columns, rows};
    network->outputs = rows > 1 ? 2 : 1;
    network->wires = network->comparators = 0;
    const wires shared = add_inputs(network, &f, 0, true);
    sort(network, shared);
    for (int output = 0; output < network->outputs; output++) {
        const wires own = add_inputs(network, &f, output, false);
        sort(network, own);
        network->result[output] = (int16_t)select_middle(network, shared, own);
    }
    prune(network);
}
