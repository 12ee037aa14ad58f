/* Choosing the kernel for each part of a move. */
#include "plan/gpu_kernels.h"

ferry_status fy_launch_move(const fy_launcher *launcher, const fy_move *whole,
                            const fy_element *value) {
    fy_move move = *whole;
    if (!value) fy_choose_unit(&move, FY_VECTOR_BYTES, true);
    fy_grid grid = fy_cut_in_order(&move, launcher->most_elements);
    for (int64_t i = 0; i < grid.boxes; i++) {
        fy_move part = fy_box(&grid, i);
        if (grid.boxes > 1) fy_simplify(&part, FY_DST);
        if (!value && fy_prefers_tiles(&part, launcher->least_tiled_bytes)) {
            fy_tile_plan tiles;
            fy_plan_tiles(&tiles, &part);
            FY_TRY(launcher->tiles(&tiles, launcher->stream));
        } else {
            fy_rows_plan rows;
            if (value)
                fy_plan_fill(&rows, &part, value);
            else
                fy_plan_rows(&rows, &part);
            FY_TRY(launcher->rows(&rows, launcher->stream));
        }
    }
    return FERRY_OK;
}
