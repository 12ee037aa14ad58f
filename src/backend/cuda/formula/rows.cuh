/* The rows kernel. plan/formula_rows.c explains its steps. */
#include "backend/cuda/formula/groups.cuh"

constexpr int STEP_AXIS = STEPS_ALONG_ROW ? ROW_AXES - 1 : ROW_AXES;

struct Position {
    Index at[RANK]; /* in place of the row's last axis, the group */

    DEVICE int64_t row_of(const fy_array_argument &array) const {
        return offset_of(array, at, ROW_AXES, RANK);
    }

    DEVICE Span span(const fy_grid_argument &grid, const fy_array_argument &dst) const {
        const bool is_there = STEPS_ALONG_ROW || at[STEP_AXIS] < (Index)grid.n[STEP_AXIS];
        return span_of(at[ROW_AXES - 1] * WIDTH - skew_of(dst, row_of(dst)), (Index)grid.row_length,
                       is_there);
    }
};

KERNEL {
    const Index thread = (Index)blockIdx.x * FY_FORMULA_THREADS + threadIdx.x;
    if (thread >= (Index)grid.threads) return;
    const fy_array_argument &dst = arrays.at[0];
    Position next;
    spread(next.at, thread, grid.radix, ROW_AXES - 1, RANK);

    /* Along a row, the first step may lack elements that the later ones have. */
    Span all = next.span(grid, dst);
    if (STEPS_ALONG_ROW) all = {all.x + (Index)grid.step * WIDTH, 0, WIDTH};
    Inputs fixed;
#define LOAD_FIXED(k, T, access, is_index, is_invariant)                                           \
    if (is_invariant)                                                                              \
        fixed.in##k.load(grid, arrays.at[k], next.row_of(arrays.at[k]), arrays.at[k].stride[0],    \
                         all);
    EACH_INPUT(LOAD_FIXED)
    fixed.align();

    for (int step = 0; step < (int)grid.steps; step += UNROLL) {
        Inputs in[UNROLL];
        Span span[UNROLL];
        int64_t row[UNROLL];
        UNROLLED for (int u = 0; u < UNROLL; u++) {
            span[u] = next.span(grid, dst);
            row[u] = next.row_of(dst);
#define LOAD(k, T, access, is_index, is_invariant)                                                 \
    if (!is_invariant)                                                                             \
        in[u].in##k.load(grid, arrays.at[k], next.row_of(arrays.at[k]), arrays.at[k].stride[0],    \
                         span[u]);
            EACH_INPUT(LOAD)
            next.at[STEP_AXIS] += (Index)grid.step;
        }
        UNROLLED for (int u = 0; u < UNROLL; u++) {
            if (span[u].is_empty()) continue;
            in[u].align();
            Dst values[WIDTH];
#define GET(k, T, access, is_index, is_invariant) , (is_invariant ? fixed : in[u]).in##k.get(e)
            UNROLLED for (int e = 0; e < WIDTH; e++) values[e] = evaluate(numbers EACH_INPUT(GET));
            store_group(grid, dst, row[u], span[u], values);
        }
    }
}
