/* The loops of stencils for one size of element. This file has no guard: define REAL, KEY, MOST_KEY
 * and NAMED(name), then include it. */

typedef REAL NAMED(vector) __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(REAL))));

/* The sums stay in registers for many taps, and are then put aside so that few roundings add up. */
FY_SPECIALISED void NAMED(sum_vectors)(REAL *row, const fy_taps *taps, int vectors) {
    enum { MOST_VECTORS = 8, TERMS = 256 };
    const REAL *weight = taps->weight;
    NAMED(vector) total[MOST_VECTORS] = {{0}};
    for (int64_t first = 0; first < taps->count; first += TERMS) {
        NAMED(vector) sum[MOST_VECTORS] = {{0}};
        for (int64_t k = first; k < fy_min(first + TERMS, taps->count); k++) {
            const NAMED(vector) *from = (const NAMED(vector) *)(row + taps->offset[k]);
#pragma GCC unroll 8
            for (int v = 0; v < vectors; v++) sum[v] += weight[k] * from[v];
        }
#pragma GCC unroll 8
        for (int v = 0; v < vectors; v++) total[v] += sum[v];
    }
#pragma GCC unroll 8
    for (int v = 0; v < vectors; v++) ((NAMED(vector) *)row)[v] = total[v];
}

static void NAMED(sum)(char *bytes, int64_t length, const fy_taps *taps) {
    enum { LANES = VECTOR_BYTES / sizeof(REAL) };
    REAL *row = (REAL *)bytes;
    int64_t x = 0;
    for (; x + 8 * LANES <= length; x += 8 * LANES) NAMED(sum_vectors)(row + x, taps, 8);
    for (; x < length; x += FY_BRICK_LANES)
        NAMED(sum_vectors)(row + x, taps, FY_BRICK_LANES / LANES);
}

/* Cut a line into blocks as long as the box. Each window is then one block's suffix and the next
 * one's prefix. Nothing is subtracted, so a NaN or a huge value leaves no trace once it has passed.
 */
static void NAMED(sum_box_across)(REAL *first, int64_t count, fy_box_taps box) {
    for (; count > 0; count -= box.count, first += box.count * box.pitch) {
        double suffix[FY_BRICK_LANES] = {0}, prefix[FY_BRICK_LANES] = {0};
        for (int64_t k = box.count - 1; k >= 0; k--) {
            REAL *own = first + k * box.pitch;
#pragma GCC unroll 16
            for (int i = 0; i < FY_BRICK_LANES; i++)
                own[i] = (REAL)(suffix[i] += box.weight * own[i]);
        }
        for (int64_t k = 1; k < fy_min(box.count, count); k++) {
            REAL *own = first + k * box.pitch;
            const REAL *last = own + (box.count - 1) * box.pitch;
#pragma GCC unroll 16
            for (int i = 0; i < FY_BRICK_LANES; i++) prefix[i] += box.weight * last[i];
#pragma GCC unroll 16
            for (int i = 0; i < FY_BRICK_LANES; i++) own[i] += (REAL)prefix[i];
        }
    }
}

/* The same along a row. Each sum waits for the one before, so it takes two elements at a step. */
static void NAMED(sum_box_along)(REAL *first, int64_t count, fy_box_taps box) {
    for (; count > 0; count -= box.count, first += box.count) {
        const REAL *last = first + box.count - 1;
        const int64_t end = fy_min(box.count, count);
        double suffix = 0, prefix = 0;
        int64_t k = box.count - 1;
        for (; k > 0; k -= 2) {
            const double one = first[k], two = one + first[k - 1];
            first[k] = (REAL)(box.weight * (suffix + one));
            first[k - 1] = (REAL)(box.weight * (suffix += two));
        }
        if (k == 0) *first = (REAL)(box.weight * (suffix + *first));
        for (k = 1; k + 1 < end; k += 2) {
            const double one = last[k], two = one + last[k + 1];
            first[k] += (REAL)(box.weight * (prefix + one));
            first[k + 1] += (REAL)(box.weight * (prefix += two));
        }
        if (k < end) first[k] += (REAL)(box.weight * (prefix + last[k]));
    }
}

static void NAMED(sum_box)(char *row, int64_t length, int64_t count, const fy_box_taps *box) {
    if (box->pitch == 1) {
        NAMED(sum_box_along)((REAL *)row, length, *box);
        return;
    }
    for (int64_t x = 0; x < length; x += FY_BRICK_LANES)
        NAMED(sum_box_across)((REAL *)row + x, count, *box);
}

FY_SPECIALISED void NAMED(compare)(KEY *restrict low, KEY *restrict high, fy_comparator c,
                                   int run) {
    if (c.sets_low && c.sets_high)
        for (int i = 0; i < run; i++) {
            const KEY a = low[i], b = high[i];
            low[i] = a < b ? a : b;
            high[i] = a < b ? b : a;
        }
    else if (c.sets_low)
        for (int i = 0; i < run; i++) low[i] = low[i] < high[i] ? low[i] : high[i];
    else
        for (int i = 0; i < run; i++) high[i] = low[i] < high[i] ? high[i] : low[i];
}

FY_SPECIALISED void NAMED(sort_run)(KEY *row, KEY *next_row, const fy_median_network *network,
                                    const int64_t *offset, KEY *wires, int run) {
    const size_t bytes = (size_t)run * sizeof *row;
    for (int w = 0; w < network->wires; w++) memcpy(wires + w * run, row + offset[w], bytes);
    const fy_comparator *end = network->comparator + network->comparators;
    for (const fy_comparator *c = network->comparator; c < end; c++)
        NAMED(compare)(wires + c->low * run, wires + c->high * run, *c, run);
    memcpy(row, wires + network->result[0] * run, bytes);
    if (next_row) memcpy(next_row, wires + network->result[1] * run, bytes);
}

static void NAMED(sort_out)(char *row, char *next_row, int64_t length,
                            const fy_median_network *network, const int64_t *offset, char *wires) {
    for (int64_t x = 0; x < length;) {
        KEY *own = (KEY *)row + x, *next = next_row ? (KEY *)next_row + x : NULL;
        const bool is_full = length - x >= FY_MEDIAN_RUN;
        if (is_full)
            NAMED(sort_run)(own, next, network, offset, (KEY *)wires, FY_MEDIAN_RUN);
        else
            NAMED(sort_run)(own, next, network, offset, (KEY *)wires, FY_BRICK_LANES);
        x += is_full ? FY_MEDIAN_RUN : FY_BRICK_LANES;
    }
}

/* Halves each lane's range of values, and narrows it to keys that are there. True once all are
 * found. */
FY_SPECIALISED bool NAMED(halve)(KEY *low, KEY *high, const KEY *row, const fy_taps *taps) {
    KEY pivot[FY_BRICK_LANES], below[FY_BRICK_LANES], above[FY_BRICK_LANES],
        greater[FY_BRICK_LANES] = {0};
    for (int i = 0; i < FY_BRICK_LANES; i++) {
        pivot[i] = FY_KEY_BETWEEN(low[i], high[i]);
        below[i] = low[i];
        above[i] = high[i];
    }
    for (int64_t k = 0; k < taps->count; k++) {
        const KEY *keys = row + taps->offset[k];
#pragma GCC unroll 1
        for (int i = 0; i < FY_BRICK_LANES; i++) {
            const KEY is_above = -(KEY)(keys[i] > pivot[i]);
            const KEY lower = (keys[i] & ~is_above) | (low[i] & is_above);
            const KEY upper = (keys[i] & is_above) | (high[i] & ~is_above);
            greater[i] -= is_above;
            below[i] = lower > below[i] ? lower : below[i];
            above[i] = upper < above[i] ? upper : above[i];
        }
    }
    bool is_done = true;
    for (int i = 0; i < FY_BRICK_LANES; i++) {
        const bool is_low = taps->count - greater[i] > taps->count / 2;
        high[i] = is_low ? below[i] : high[i];
        low[i] = is_low ? low[i] : above[i];
        is_done &= low[i] == high[i];
    }
    return is_done;
}

static void NAMED(search)(char *bytes, int64_t length, const fy_taps *taps) {
    for (KEY *row = (KEY *)bytes; row < (KEY *)bytes + length; row += FY_BRICK_LANES) {
        KEY low[FY_BRICK_LANES], high[FY_BRICK_LANES];
        for (int i = 0; i < FY_BRICK_LANES; i++) {
            low[i] = -MOST_KEY - 1;
            high[i] = MOST_KEY;
        }
        while (!NAMED(halve)(low, high, row, taps)) continue;
        memcpy(row, low, sizeof low);
    }
}

#undef REAL
#undef KEY
#undef MOST_KEY
#undef NAMED
