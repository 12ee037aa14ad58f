/* Plans for the GPU's kernels, at sizes that no test could allocate. */
#include "plan/gpu_kernels.h"
#include "views.h"

static void divisors_are_exact(void **state) {
    for (int i = 0; i < 100000; i++) {
        const int64_t value = 1 + random_below((int64_t)1 << random_below(32));
        const fy_divisor divisor = fy_divisor_of(value);
        const int64_t last_multiple = INT32_MAX / value * value;
        const int64_t numbers[] = {random_below(INT32_MAX), INT32_MAX, last_multiple, value - 1};
        for (int k = 0; k < 4; k++) {
            const uint32_t n = (uint32_t)numbers[k];
            const uint32_t high = (uint32_t)((uint64_t)n * divisor.multiplier >> 32);
            assert_int_equal((high + n) >> divisor.shift, n / value);
        }
    }
}

static void check_tiles(const fy_tile_plan *tiles, int64_t elements) {
    assert_in_range(tiles->shared_bytes, 1, FY_MOST_SHARED_BYTES);
    assert_in_range(tiles->blocks, (tiles->tiles + 1) / 2, tiles->tiles);
    assert_in_range(tiles->digits, 0, FY_MAX_DIGITS);
    assert_true((int64_t)tiles->tiles * tiles->strips * tiles->strip_length >= elements);
}

static void check_rows(const fy_rows_plan *rows, int64_t elements) {
    const int64_t per_item = rows->has_vectors ? FY_VECTOR_BYTES : 1;
    const int64_t size = fy_max(fy_size(rows->type[FY_DST]), fy_size(rows->type[FY_SRC]));
    const int64_t items = rows->cell.value ? FY_CELL_ITEMS(size) : FY_ROWS_ITEMS;
    assert_in_range(rows->threads, 1, INT32_MAX);
    assert_true((int64_t)rows->blocks * FY_ROWS_THREADS >= rows->threads);
    assert_true((int64_t)rows->threads * items * per_item >= elements);
}

static void huge_copies_keep_within_the_hardware(void **state) {
    int tiled = 0, cut = 0;
    for (int i = 0; i < 3000; i++) {
        const ferry_shape shape = any_shape((int64_t)1 << (20 + random_below(17)));
        const ferry_dtype from = any_real_type(), to = one_in(3) ? any_real_type() : from;
        const ferry_view dst = any_view(DST_ADDRESS, to, shape, FERRY_GPU(0));
        const ferry_view src = any_view(SRC_ADDRESS, from, shape, FERRY_GPU(0));
        const fy_local_plan plan = plan_of(dst, src, &large_machine).local;
        if (plan.method == FY_GPU_MEMCPY) continue;
        cut += plan.grid.boxes > 1;
        for (int is_last = 0; is_last < 2; is_last++) {
            const int64_t index = is_last * (plan.grid.boxes - 1);
            const fy_move box = fy_box(&plan.grid, index);
            assert_in_range(fy_elements(&box), 1, FY_LAUNCH_ELEMENTS);
            fy_launch_plan launch;
            fy_plan_launch(&launch, &plan, index);
            tiled += launch.is_tiled;
            if (launch.is_tiled)
                check_tiles(&launch.tiles, fy_elements(&box));
            else
                check_rows(&launch.rows, fy_elements(&box));
        }
    }
    assert_true(tiled > 500 && cut > 100);
}

TEST_LIST(kernel_plan_tests, PLAN_TEST(divisors_are_exact),
          PLAN_TEST(huge_copies_keep_within_the_hardware));
