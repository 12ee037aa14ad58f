/* Plans for a move on a GPU: the driver's memcpy, or launches of the rows, cells or tile kernel. */
#include "plan/gpu_kernels.h"

/* The driver's memcpy is the quickest to launch, and the quickest where all is aligned. Within
 * pinned memory it would block the caller. */
static bool suits_memcpy(const fy_move *move, fy_dma *dma, const fy_gpu_limits *limits) {
    return fy_is_gpu(move->place[FY_DST]) && fy_plan_dma(move, dma) && dma->rows == 1 &&
           (dma->width < limits->least_tiled_bytes ||
            ((uintptr_t)dma->data[FY_DST] | (uintptr_t)dma->data[FY_SRC]) % FY_VECTOR_BYTES == 0);
}

static fy_move part_of(const fy_local_plan *plan, int64_t index) {
    fy_move part = fy_box(&plan->grid, index);
    if (plan->grid.boxes > 1) fy_simplify(&part, FY_DST);
    return part;
}

void fy_plan_gpu_move(fy_local_plan *plan, const fy_move *whole, const fy_gpu_limits *limits) {
    plan->method = FY_GPU_MEMCPY;
    plan->value = NULL;
    if (suits_memcpy(whole, &plan->dma, limits)) return;
    fy_move move = *whole;
    fy_choose_unit(&move, FY_VECTOR_BYTES, true);
    plan->grid = fy_cut_in_order(&move, limits->launch_elements);
    const fy_move first = part_of(plan, 0);
    plan->method = fy_prefers_cells(&first)                              ? FY_GPU_CELLS
                   : fy_prefers_tiles(&first, limits->least_tiled_bytes) ? FY_GPU_TILES
                                                                         : FY_GPU_ROWS;
}

void fy_plan_gpu_fill(fy_local_plan *plan, const fy_move *move, const fy_element *value,
                      const fy_gpu_limits *limits) {
    plan->method = fy_prefers_cells(move) ? FY_GPU_CELLS : FY_GPU_ROWS;
    plan->value = value;
    plan->grid = fy_cut_in_order(move, limits->launch_elements);
}

void fy_plan_launch(fy_launch_plan *launch, const fy_local_plan *plan, int64_t index) {
    const fy_move part = part_of(plan, index);
    /* A short last box may have lost the axis that a tile would transpose. */
    launch->is_tiled = plan->method == FY_GPU_TILES && (index == 0 || fy_prefers_tiles(&part, 0));
    if (launch->is_tiled)
        fy_plan_tiles(&launch->tiles, &part);
    else if (plan->method == FY_GPU_CELLS && fy_prefers_cells(&part))
        fy_plan_cells(&launch->rows, &part);
    else
        fy_plan_rows(&launch->rows, &part);
    if (plan->value) fy_plan_fill(&launch->rows, plan->value);
}
