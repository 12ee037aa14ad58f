#include "backend/cpu/stencil_taps.h"

#include <stdlib.h>

#include "backend/cpu/median_heaps.h"
#include "system/shortage.h"

/* A shorter line of equal weights is quicker summed tap by tap. */
enum { LEAST_BOX_BYTES = 96 };

typedef struct {
    const fy_stencil *stencil;
    const fy_bricks_plan *plan;
    int64_t *unused;
} lister;

static fy_taps new_list(lister *l, int64_t room) {
    l->unused += 2 * room;
    return (fy_taps){.offset = l->unused - 2 * room, .weight = l->unused - room};
}

static void add_tap(const lister *l, fy_taps *taps, int64_t offset, double weight) {
    if (weight == 0) return;
    if (fy_size(l->stencil->work) == sizeof(double))
        ((double *)taps->weight)[taps->count] = weight;
    else
        ((float *)taps->weight)[taps->count] = (float)weight;
    taps->offset[taps->count++] = offset;
}

static int64_t offset_of_tap(const lister *l, int64_t tap) {
    int64_t offset = 0;
    for (int a = 0; a < l->stencil->rank; tap /= l->stencil->axis[a++].taps)
        offset += tap % l->stencil->axis[a].taps * l->plan->pitch[a];
    return offset;
}

static void list_wires(fy_stencil_taps *taps, lister *l, int count) {
    const fy_stencil *s = l->stencil;
    fy_median_network *network = taps->network;
    bool is_used[FY_MOST_NETWORK_TAPS];
    for (int tap = 0; tap < count; tap++) is_used[tap] = fy_weight_of_tap(s, tap) != 0;
    fy_plan_median_network(network, is_used, count, (int)s->axis[FY_X].taps,
                           (int)s->axis[FY_Y].taps);
    taps->taps[0] = new_list(l, network->wires);
    for (int w = 0; w < network->wires; w++)
        taps->taps->offset[w] = offset_of_tap(l, network->input[w].tap) +
                                network->input[w].output * l->plan->pitch[FY_Y];
    taps->room_elements = network->wires * FY_MEDIAN_RUN;
}

static void list_line(fy_stencil_taps *taps, lister *l, int a) {
    const double *line = l->stencil->axis[a].line;
    const int64_t count = l->stencil->axis[a].taps, pitch = l->plan->pitch[a];
    bool is_box = count * fy_size(l->stencil->work) >= LEAST_BOX_BYTES && line[0] != 0;
    for (int64_t k = 1; k < count; k++) is_box &= line[k] == line[0];
    if (is_box) {
        taps->box[a] = (fy_box_taps){count, pitch, line[0]};
        return;
    }
    taps->taps[a] = new_list(l, count);
    for (int64_t k = 0; k < count; k++) add_tap(l, &taps->taps[a], k * pitch, line[k]);
}

static fy_stencil_method choose_method(const fy_stencil *s) {
    if (s->kind != FY_MEDIAN) return FY_BY_SUMS;
    if (fy_is_running_median(s)) return FY_BY_HEAPS;
    return fy_count_taps(s) <= FY_MOST_NETWORK_TAPS ? FY_BY_NETWORK : FY_BY_SEARCH;
}

bool fy_list_taps(fy_stencil_taps *taps, const fy_stencil *s, const fy_bricks_plan *plan) {
    *taps = (fy_stencil_taps){.method = choose_method(s)};
    int64_t count = s->kind == FY_SEPARABLE ? 0 : fy_count_taps(s);
    for (int a = 0; a < s->rank && s->kind == FY_SEPARABLE; a++) count += s->axis[a].taps;
    /* A tap has an offset and a weight, and wires at most double the taps. */
    lister l = {s, plan, taps->memory = fy_calloc(4 * (size_t)count * sizeof *taps->memory)};
    if (taps->method == FY_BY_NETWORK) taps->network = fy_calloc(sizeof *taps->network);
    if (!taps->memory || (taps->method == FY_BY_NETWORK && !taps->network)) return false;
    if (taps->method == FY_BY_NETWORK) {
        list_wires(taps, &l, (int)count);
    } else if (taps->method == FY_BY_HEAPS) {
        taps->room_elements =
            fy_round_up(fy_median_heaps_bytes(count) / fy_size(s->work), FY_BRICK_LANES);
    } else if (s->kind == FY_SEPARABLE) {
        for (int a = 0; a < s->rank; a++)
            if (s->axis[a].line) list_line(taps, &l, a);
    } else {
        taps->taps[0] = new_list(&l, count);
        for (int64_t tap = 0; tap < count; tap++)
            add_tap(&l, taps->taps, offset_of_tap(&l, tap), fy_weight_of_tap(s, tap));
    }
    return true;
}

void fy_free_taps(fy_stencil_taps *taps) {
    free(taps->memory);
    free(taps->network);
}
