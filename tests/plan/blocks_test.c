/* The choice of blocks. */
#include "plan/blocks.h"

#include <stdlib.h>

#include "views.h"

#define GIB ((int64_t)1 << 30)

/* From one array to another of that shape, in row-major float32. */
static fy_block_problem *problem_of(ferry_shape shape, int64_t halo) {
    static fy_block_problem problem;
    problem = (fy_block_problem){.space = shape, .arrays = 2};
    for (int i = 0; i < 2; i++)
        problem.array[i] = (fy_block_array){shape, 4, fy_layout_order(FERRY_ROW_MAJOR, shape.rank),
                                            .is_buffered = true};
    for (int a = 0; a < shape.rank; a++) problem.halo[a] = halo;
    return &problem;
}

static void store(fy_block_array *array, ferry_shape chunk) {
    array->is_stored = array->is_boxed = true;
    for (int a = 0; a < chunk.rank; a++) array->chunking[a] = (fy_chunking){chunk.dim[a], 0, true};
}

static fy_block_plan plan_within(const fy_block_problem *problem, int64_t bytes) {
    fy_block_plan plan;
    assert_true(fy_plan_blocks(&plan, problem, &(fy_block_memory){bytes, bytes, 1, 0, 1}));
    return plan;
}

/* The source's elements that are moved, in whole chunks, for each that it has. */
static double amplification(const fy_block_problem *problem, const fy_block_plan *plan, int array) {
    double moved = 0;
    for (int64_t b = 0; b < plan->blocks; b++) {
        const fy_region block = fy_block_at(&plan->grid, b),
                        region = fy_array_region(problem, array, &block);
        double elements = 1;
        for (int a = 0; a < region.shape.rank; a++) {
            const int64_t chunk = fy_max(problem->array[array].chunking[a].length, 1);
            const int64_t end =
                fy_min(region.origin[a] + region.shape.dim[a], problem->space.dim[a]);
            const int64_t begin = fy_max(region.origin[a], 0) / chunk * chunk;
            elements *= (double)(fy_round_up(end, chunk) - begin);
        }
        moved += elements;
    }
    return moved / (double)fy_count(&problem->space);
}

static void blocks_cover_each_index_once_and_fit(void **state) {
    for (int i = 0; i < case_count(1000); i++) {
        const ferry_shape shape = any_shape(20000);
        fy_block_problem *problem = problem_of(shape, random_below(3));
        problem->keeps_chunks = one_in(2);
        problem->array[1].has_seams = one_in(3);
        for (int a = 0; a < shape.rank; a++) {
            problem->is_whole[a] = one_in(8);
            for (int k = 0; k < 2 && one_in(2); k++) {
                const int64_t chunk = 1 + random_below(9);
                problem->array[k].chunking[a] = (fy_chunking){chunk, random_below(chunk), true};
            }
        }
        const fy_block_memory memory = {1000 << random_below(9), 1000 << random_below(9), 1,
                                        one_in(2), 2};
        fy_block_plan plan;
        const bool fits = fy_plan_blocks(&plan, problem, &memory);
        assert_int_equal(fits, fy_block_bytes(&plan, &memory, true) <= memory.gpu_bytes &&
                                   fy_block_bytes(&plan, &memory, false) <= memory.host_bytes);
        ferry_view marks =
            row_major(calloc((size_t)fy_count(&shape), 1), FERRY_U8, shape, FERRY_HOST);
        int64_t marked = 0;
        for (int64_t b = 0; b < plan.blocks; b++) {
            const fy_region block = fy_block_at(&plan.grid, b);
            const ferry_view part = fy_part_of(&marks, &block);
            for (int64_t e = 0; e < fy_count(&block.shape); e++, marked++) {
                char *mark = part.data;
                for (int64_t a = 0, rest = e; a < shape.rank; rest /= part.shape.dim[a++])
                    mark += rest % part.shape.dim[a] * part.stride[a];
                assert_int_equal(++*mark, 1);
            }
            for (int a = 0; a < shape.rank; a++) {
                const fy_chunking chunk = problem->array[0].chunking[a];
                assert_in_range(block.shape.dim[a], problem->is_whole[a] ? shape.dim[a] : 1,
                                plan.grid.extent[a]);
                if (problem->keeps_chunks && chunk.length && block.origin[a])
                    assert_int_equal((block.origin[a] + chunk.phase) % chunk.length, 0);
            }
        }
        assert_int_equal(marked, fy_count(&shape));
        free(marks.data);
    }
}

static void slabs_where_nothing_speaks_against_them(void **state) {
    const fy_block_plan plan = plan_within(problem_of(FERRY_SHAPE(2048, 1024, 1024), 0), 4 * GIB);
    assert_true(plan.grid.extent[1] == 1024 && plan.grid.extent[2] == 1024);
    assert_true(plan.slots == 3 && plan.blocks >= 20 && plan.blocks <= 200);
    assert_int_equal(plan_within(problem_of(FERRY_SHAPE(50, 50, 50), 2), GIB).blocks, 1);
}

static void a_halo_makes_blocks_compact(void **state) {
    const fy_block_problem *problem = problem_of(FERRY_SHAPE(2048, 1024, 1024), 8);
    const fy_block_plan roomy = plan_within(problem, 4 * GIB),
                        tight = plan_within(problem, GIB / 4);
    assert_true(amplification(problem, &roomy, 1) < 1.2 && roomy.slots == 3);
    assert_true(amplification(problem, &tight, 1) < 1.4 && tight.slots == 3);
}

static void a_plane_that_does_not_fit_is_cut(void **state) {
    const fy_block_plan plan = plan_within(problem_of(FERRY_SHAPE(3, 100000, 100000), 0), GIB);
    assert_true(plan.grid.extent[1] < 100000 && plan.grid.extent[2] == 100000);
}

static void blocks_are_whole_chunks_of_both_stores(void **state) {
    fy_block_problem *problem = problem_of(FERRY_SHAPE(3000, 2000, 2000), 0);
    store(&problem->array[0], FERRY_SHAPE(64, 64, 64));
    store(&problem->array[1], FERRY_SHAPE(10, 200, 100));
    const fy_block_plan plan = plan_within(problem, 40 * GIB), tight = plan_within(problem, GIB);
    for (int i = 0; i < 2; i++) {
        assert_true(amplification(problem, &plan, i) < 1.15);
        assert_true(amplification(problem, &tight, i) < 1.6);
    }
}

/* Planes of the one run across those of the other, and each plane is a chunk. */
static void a_permute_takes_many_planes_at_once(void **state) {
    fy_block_problem *problem = problem_of(FERRY_SHAPE(1024, 1024, 1024), 0);
    problem->array[0].is_buffered = false;
    problem->array[1].order = fy_layout_order(FERRY_COL_MAJOR, 3);
    store(&problem->array[0], FERRY_SHAPE(1, 1024, 1024));
    store(&problem->array[1], FERRY_SHAPE(1024, 1024, 1));
    const fy_block_plan plan = plan_within(problem, GIB);
    assert_true(amplification(problem, &plan, 0) + amplification(problem, &plan, 1) <= 16);
    /* Plain files are read once, in runs of a page or more. */
    for (int i = 0; i < 2; i++) store(&problem->array[i], FERRY_SHAPE(0, 0, 0));
    const fy_block_plan plain = plan_within(problem, GIB);
    assert_true(plain.grid.extent[0] == 1024 && plain.grid.extent[2] == 1024);
}

TEST_LIST(block_plan_tests, PLAN_TEST(blocks_cover_each_index_once_and_fit),
          PLAN_TEST(slabs_where_nothing_speaks_against_them),
          PLAN_TEST(a_halo_makes_blocks_compact), PLAN_TEST(a_plane_that_does_not_fit_is_cut),
          PLAN_TEST(blocks_are_whole_chunks_of_both_stores),
          PLAN_TEST(a_permute_takes_many_planes_at_once));
