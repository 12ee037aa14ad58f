/* The way that FERRY_FOR_EACH shares a view among a GPU's threads, walked on the CPU. */
#include <ferry/detail/strips.h>
#include <stdlib.h>

#include "views.h"

static ferry_view large_random_view(void) {
    ferry_shape shape = {1 + (int)random_below(4), {0}};
    int64_t left = 1 + random_below(6000000);
    for (int a = 0; a < shape.rank; a++) {
        const int64_t most = one_in(3) ? 20 : 600;
        shape.dim[a] = a + 1 < shape.rank ? 1 + random_below(most < left ? most : left) : left;
        left /= shape.dim[a];
    }
    const fy_order order =
        fy_layout_order(one_in(2) ? FERRY_ROW_MAJOR : FERRY_COL_MAJOR, shape.rank);
    const bool is_pitched = one_in(2) && shape.dim[order.axis[0]] > 64;
    ferry_view view = {.shape = shape, .dtype = FERRY_U8, .place = FERRY_HOST};
    view.data = calloc((size_t)fy_lay_out(&view, &order, is_pitched ? 128 : 1), 1);
    return view;
}

static void gpu_strips_cover_each_index_once(void **state) {
    if (case_count(100) < 100) skip();
    for (int i = 0; i < 60; i++) {
        ferry_view view = large_random_view();
        const int rank = view.shape.rank;
        int64_t left = 1;
        for (int a = 0; a < rank; a++) left *= view.shape.dim[a];
        ferry_strips_ strips = ferry_plain_strips_(view.shape, one_in(2));
        if (i % 4) ferry_plan_strips_(&strips, &view);
        ferry_strip_ strip = {0};
        for (uint32_t number = 0; number < strips.count; number++)
            for (ferry_begin_strip_(&strip, &strips, number, rank); strip.length > 0;
                 ferry_step_strip_(&strip, &strips, rank), left--) {
                uint8_t *mark = view.data;
                for (int a = 0; a < rank; a++) {
                    if (strip.at[a] >= view.shape.dim[a]) fail_msg("case %d leaves axis %d", i, a);
                    mark += strip.at[a] * view.stride[a];
                }
                if (++*mark != 1) fail_msg("case %d visits an index twice", i);
            }
        assert_int_equal(left, 0);
        free(view.data);
    }
}

TEST_LIST(loop_strips_tests, PLAN_TEST(gpu_strips_cover_each_index_once));
