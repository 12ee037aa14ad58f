#include "views.h"

static const fy_gpu_limits large_gpu = {.launch_elements = 1 << 30,
                                        .least_tiled_bytes = 512 * FY_KIB,
                                        .in_place_bytes = 8 * FY_MIB,
                                        .driver_bytes = 256 * FY_KIB,
                                        .relay_bytes = 32 * FY_MIB,
                                        .least_chunk_bytes = FY_MIB,
                                        .staging_bytes = 4 * FY_MIB};
static const fy_gpu_limits tiny_gpu = {.launch_elements = 500,
                                       .least_tiled_bytes = 64,
                                       .in_place_bytes = 256,
                                       .driver_bytes = 64,
                                       .relay_bytes = 1024,
                                       .least_chunk_bytes = 256,
                                       .staging_bytes = 1024};
const fy_hardware large_machine = {&large_gpu, 16, 16 << 20, FY_MAX_BYTES},
                  tiny_machine = {&tiny_gpu, 3, 4096, FY_MAX_BYTES};

int seed_test(void **state) {
    restart_random();
    return 0;
}

ferry_view row_major(char *data, ferry_dtype dtype, ferry_shape shape, ferry_place place) {
    ferry_view view = {.data = data, .shape = shape, .dtype = dtype, .place = place};
    const fy_order order = fy_layout_order(FERRY_ROW_MAJOR, shape.rank);
    fy_lay_out(&view, &order, 1);
    return view;
}

ferry_shape any_shape(int64_t most) {
    ferry_shape shape = {1 + (int)random_below(5), {0}};
    for (int a = 0; a < shape.rank; a++) {
        const int64_t longest = a + 1 == shape.rank ? most : one_in(2) ? 9 : 700;
        shape.dim[a] = 1 + random_below(fy_min(longest, most));
        most /= shape.dim[a];
    }
    return shape;
}

ferry_view any_view(char *data, ferry_dtype dtype, ferry_shape shape, ferry_place place) {
    ferry_view view = {.data = data, .shape = shape, .dtype = dtype, .place = place};
    const bool is_plain = one_in(3);
    int64_t step = fy_size(dtype);
    for (int placed = 0, a = shape.rank - 1; placed < shape.rank; placed++, a--) {
        if (!is_plain) a = (int)random_below(shape.rank);
        while (view.stride[a]) a = (a + 1) % shape.rank;
        if (one_in(5)) step += fy_size(dtype) * (1 + random_below(3));
        view.stride[a] = !is_plain && one_in(5) ? -step : step;
        step *= shape.dim[a];
    }
    return view;
}

ferry_dtype any_real_type(void) { return FERRY_BOOL + (ferry_dtype)random_below(FERRY_F64); }

fy_copy_plan plan_of(ferry_view dst, ferry_view src, const fy_hardware *hardware) {
    const fy_move move = fy_move_between(&dst, &src);
    fy_copy_plan plan;
    fy_plan_copy(&plan, &move, FERRY_AUTO, hardware);
    return plan;
}
