/* Plans for copies: the route that each takes, and the bytes that its parts cover. */
#include <stdlib.h>

#include "view/derive.h"
#include "views.h"

enum { GPU = FERRY_GPU(0), MOST_ELEMENTS = 6000 };

static void assert_described(ferry_view dst, ferry_view src, const char *start) {
    const fy_copy_plan plan = plan_of(dst, src, &large_machine);
    char text[256];
    fy_describe_copy(&plan, text, sizeof text);
    if (strncmp(text, start, strlen(start)) != 0) fail_msg("\"%s\" is not \"%s\"", text, start);
}

static void each_route_is_taken_where_it_should_be(void **state) {
    const struct {
        ferry_place to, from;
        int64_t side, dst_offset;
        bool transposes;
        const char *description;
    } cases[] = {{FERRY_HOST, FERRY_PINNED, 4096, 0, false, "CPU, in rows"},
                 {FERRY_HOST, FERRY_HOST, 4096, 0, true, "CPU, in tiles"},
                 {GPU, GPU, 4096, 0, false, "dense copy"},
                 {GPU, GPU, 4096, 4, false, "rows kernel"},
                 {GPU, GPU, 4096, 0, true, "tile kernel"},
                 {GPU, GPU, 64, 0, true, "rows kernel"},
                 {GPU, FERRY_PINNED, 4096, 0, false, "one direct transfer"},
                 {FERRY_GPU(1), GPU, 4096, 0, false, "one direct transfer"},
                 {GPU, FERRY_HOST, 256, 0, false, "one direct transfer"},
                 {GPU, FERRY_HOST, 257, 0, false, "threaded pinned ring"},
                 {FERRY_HOST, GPU, 64, 0, true, "threaded pinned ring"},
                 {FERRY_PINNED, GPU, 4096, 0, true, "dense transfers, rearranged"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const ferry_shape shape = FERRY_SHAPE(cases[i].side, cases[i].side);
        ferry_view src = row_major(SRC_ADDRESS, FERRY_F32, shape, cases[i].from);
        if (cases[i].transposes) assert_ok(fy_permute(&src, NULL));
        assert_described(
            row_major(DST_ADDRESS + cases[i].dst_offset, FERRY_F32, shape, cases[i].to), src,
            cases[i].description);
    }
    const ferry_view rgb = row_major(DST_ADDRESS, FERRY_U8, FERRY_SHAPE(900, 900, 3), GPU);
    ferry_view rgba = row_major(SRC_ADDRESS, FERRY_U8, FERRY_SHAPE(900, 900, 4), GPU);
    rgba.shape = rgb.shape;
    assert_described(rgb, rgba, "cells kernel");
    assert_described(rgba, rgb, "cells kernel");
    const ferry_view square = row_major(SRC_ADDRESS, FERRY_F32, FERRY_SHAPE(9, 9), GPU);
    ferry_view later = square, transposed = square;
    later.data = SRC_ADDRESS + 4;
    assert_ok(fy_permute(&transposed, NULL));
    assert_described(square, square, "nothing to do");
    assert_described(square, later, "in place, forwards");
    assert_described(later, square, "in place, backwards");
    assert_described(square, transposed, "overlapping, through a temporary");
}

/* Where each byte of the destination comes from. In a conversion, only each element's first. */
typedef struct {
    uintptr_t to, from;
} pair;

typedef struct {
    pair item[MOST_ELEMENTS * 8];
    int64_t count;
} pair_list;

static void add_element(pair_list *list, uintptr_t to, uintptr_t from, int64_t bytes) {
    assert_in_range(list->count + bytes, 0, sizeof list->item / sizeof *list->item);
    for (int64_t i = 0; i < bytes; i++) list->item[list->count++] = (pair){to + i, from + i};
}

static void add_views(pair_list *list, const ferry_view *dst, const ferry_view *src) {
    for (int64_t i = 0; i < fy_count(&dst->shape); i++) {
        uintptr_t to = (uintptr_t)dst->data, from = (uintptr_t)src->data;
        for (int64_t a = 0, rest = i; a < dst->shape.rank; rest /= dst->shape.dim[a++]) {
            to += rest % dst->shape.dim[a] * dst->stride[a];
            from += rest % dst->shape.dim[a] * src->stride[a];
        }
        add_element(list, to, from, dst->dtype == src->dtype ? fy_size(dst->dtype) : 1);
    }
}

static void add_box(pair_list *list, const fy_move *box) {
    for (int64_t i = 0; i < fy_elements(box); i++) {
        uintptr_t to = (uintptr_t)box->data[FY_DST], from = (uintptr_t)box->data[FY_SRC];
        for (int64_t a = 0, rest = i; a < box->rank; rest /= box->axis[a++].n) {
            to += rest % box->axis[a].n * box->axis[a].stride[FY_DST];
            from += rest % box->axis[a].n * box->axis[a].stride[FY_SRC];
        }
        add_element(list, to, from, fy_converts(box) ? 1 : fy_side_size(box, FY_DST));
    }
}

static void add_dma(pair_list *list, const fy_dma *dma) {
    for (int64_t z = 0; z < dma->planes; z++)
        for (int64_t y = 0; y < dma->rows; y++) {
            uintptr_t row[2];
            for (int side = 0; side < 2; side++)
                row[side] =
                    (uintptr_t)dma->data[side] + (z * dma->plane_rows[side] + y) * dma->pitch[side];
            add_element(list, row[FY_DST], row[FY_SRC], dma->width);
        }
}

static void add_plan(pair_list *list, const fy_copy_plan *plan) {
    const bool is_local = plan->route == FY_ROUTE_LOCAL;
    if (plan->route == FY_ROUTE_DIRECT || (is_local && plan->local.method == FY_GPU_MEMCPY)) {
        add_dma(list, is_local ? &plan->local.dma : &plan->dma);
        return;
    }
    const fy_grid *grid = is_local ? &plan->local.grid : &plan->chunks;
    for (int64_t i = 0; i < grid->boxes; i++) {
        const fy_move box = fy_box(grid, i);
        if (!is_local)
            assert_in_range(fy_elements(&box) * fy_size(plan->buffer_type), 1, plan->buffer_bytes);
        add_box(list, &box);
    }
}

static int by_destination(const void *a, const void *b) {
    const uintptr_t x = ((const pair *)a)->to, y = ((const pair *)b)->to;
    return (x > y) - (x < y);
}

static void plans_move_each_byte_once_and_fit_their_buffers(void **state) {
    static pair_list lists[2];
    const ferry_place places[] = {FERRY_HOST, FERRY_PINNED, GPU, GPU, FERRY_GPU(1)};
    unsigned routes = 0;
    for (int i = 0; i < 1000; i++) {
        const ferry_shape shape = any_shape(one_in(4) ? MOST_ELEMENTS : 300);
        const ferry_dtype from = any_real_type(), to = one_in(3) ? any_real_type() : from;
        const ferry_view dst = any_view(DST_ADDRESS, to, shape, places[random_below(5)]);
        const ferry_view src = any_view(SRC_ADDRESS, from, shape, places[random_below(5)]);
        const fy_copy_plan plan = plan_of(dst, src, &tiny_machine);
        routes |= 1U << plan.route;
        lists[0].count = lists[1].count = 0;
        add_views(&lists[0], &dst, &src);
        add_plan(&lists[1], &plan);
        assert_int_equal(lists[1].count, lists[0].count);
        for (int k = 0; k < 2; k++)
            qsort(lists[k].item, (size_t)lists[k].count, sizeof(pair), by_destination);
        if (memcmp(lists[0].item, lists[1].item, (size_t)lists[0].count * sizeof(pair)) != 0)
            fail_msg("case %d moves other bytes than its views", i);
    }
    assert_int_equal(routes, 1 << FY_ROUTE_LOCAL | 1 << FY_ROUTE_DIRECT | 1 << FY_ROUTE_RELAY |
                                 1 << FY_ROUTE_RING);
}

static void no_chunk_overwrites_what_a_later_one_reads(void **state) {
    int in_place = 0;
    for (int i = 0; i < 2000; i++) {
        const ferry_shape shape = any_shape(2000);
        const ferry_view src = any_view(SRC_ADDRESS, any_real_type(), shape, GPU);
        ferry_view dst = one_in(2) ? src : any_view(SRC_ADDRESS, any_real_type(), shape, GPU);
        dst.data = SRC_ADDRESS + 8 * (random_below(9) - 4);
        const fy_copy_plan plan = plan_of(dst, src, &tiny_machine);
        if (plan.route == FY_ROUTE_TEMPORARY) assert_int_equal(plan.chunks.boxes, 1);
        if (plan.route != FY_ROUTE_FORWARD && plan.route != FY_ROUTE_BACKWARD) continue;
        in_place += plan.chunks.boxes > 1;
        for (int64_t k = 1; k < plan.chunks.boxes; k++) {
            const fy_move low = fy_box(&plan.chunks, k - 1), high = fy_box(&plan.chunks, k);
            const int first_side = plan.route == FY_ROUTE_FORWARD ? FY_DST : FY_SRC;
            if (fy_side_range(&low, first_side).end > fy_side_range(&high, !first_side).begin)
                fail_msg("case %d loses data between chunks %d and %d", i, (int)k - 1, (int)k);
        }
    }
    assert_in_range(in_place, 100, 2000);
}

static void the_narrower_type_crosses_the_bus(void **state) {
    const ferry_shape shape = FERRY_SHAPE(1 << 24);
    for (int uploads = 0; uploads < 2; uploads++)
        for (int widens = 0; widens < 2; widens++) {
            const fy_copy_plan plan = plan_of(row_major(DST_ADDRESS, widens ? FERRY_F32 : FERRY_I16,
                                                        shape, uploads ? GPU : FERRY_HOST),
                                              row_major(SRC_ADDRESS, widens ? FERRY_I16 : FERRY_F32,
                                                        shape, uploads ? FERRY_HOST : GPU),
                                              &large_machine);
            assert_int_equal(plan.route, FY_ROUTE_RING);
            assert_int_equal(plan.bus_bytes, 2 << 24);
        }
}

TEST_LIST(copy_plan_tests, PLAN_TEST(each_route_is_taken_where_it_should_be),
          PLAN_TEST(plans_move_each_byte_once_and_fit_their_buffers),
          PLAN_TEST(no_chunk_overwrites_what_a_later_one_reads),
          PLAN_TEST(the_narrower_type_crosses_the_bus));
