/* Medians with no branch: a sorting network, less the comparators that the middle does not need. */
#pragma once

#include "plan/stencil.h"

/* Beyond this, a search by value is quicker. */
enum { FY_MOST_NETWORK_TAPS = 512 };
enum { FY_MOST_WIRES = 2 * FY_MOST_NETWORK_TAPS, FY_MOST_COMPARATORS = 24 * FY_MOST_WIRES };

/* It leaves the lesser value in `low` and the greater in `high`, where they are wanted. */
typedef struct {
    int16_t low, high;
    bool sets_low, sets_high;
} fy_comparator;

/* Where the window has several rows, the network gives the medians of two neighbouring ones. */
typedef struct {
    int outputs, wires, comparators;
    int16_t result[2]; /* the wires that end with the medians */
    struct {
        int16_t tap, output; /* in whose window the tap is */
    } input[FY_MOST_WIRES];
    fy_comparator comparator[FY_MOST_COMPARATORS];
} fy_median_network;

/* `is_used` has a flag for each of up to FY_MOST_NETWORK_TAPS taps, and one at least is set. The
 * taps lie in planes of `rows` rows of `columns`. */
void fy_plan_median_network(fy_median_network *network, const bool *is_used, int taps, int columns,
                            int rows);
