/* ferry_explain. */
#include <stdio.h>

#include "backend/table.h"
#include "plan/gpu_kernels.h"
#include "runtime/arguments.h"

static const char *local_method(const fy_move *whole) {
    fy_move move = *whole;
    bool is_on_gpu = fy_is_gpu(move.place[FY_DST]);
    fy_choose_unit(&move, FY_MAX_ELEMENT, is_on_gpu);
    if (!is_on_gpu) return fy_side_order(&move, FY_SRC).axis[0] ? "CPU, in tiles" : "CPU, in rows";
    if (fy_prefers_tiles(&move, FY_LEAST_TILED_BYTES)) return "tile kernel";
    fy_dma dma;
    return fy_plan_dma(&move, &dma) && dma.rows == 1 ? "dense copy" : "rows kernel";
}

static const char *method(const fy_move *move) {
    switch (fy_choose_route(move, fy_gpu.driver_bytes)) {
    case FY_ROUTE_NOTHING: return "nothing to do";
    case FY_ROUTE_LOCAL: return local_method(move);
    case FY_ROUTE_FORWARD: return "in place, forwards";
    case FY_ROUTE_BACKWARD: return "in place, backwards";
    case FY_ROUTE_TEMPORARY: return "overlapping, through a temporary";
    case FY_ROUTE_DIRECT: return "one direct transfer";
    case FY_ROUTE_RELAY: return "dense transfers, rearranged on the GPU";
    default: return "threaded pinned ring";
    }
}

ferry_status ferry_explain(ferry_view dst, ferry_view src, char *text, size_t size) {
    fy_name_call(__func__);
    FY_TRY(fy_check_copy(&dst, &src));
    FY_TRY(fy_check_text(text, size));
    if (fy_count(&dst.shape) == 0) {
        snprintf(text, size, "nothing to do: the arrays are empty");
        return FERRY_OK;
    }
    fy_move move = fy_move_between(&dst, &src);
    snprintf(text, size,
             "%s: %s in %s to %s in %s; %" PRId64 " elements on %d merged %s, in runs of %" PRId64
             " bytes read and %" PRId64 " written",
             method(&move), ferry_dtype_name(src.dtype), fy_place_text(src.place).text,
             ferry_dtype_name(dst.dtype), fy_place_text(dst.place).text, fy_elements(&move),
             move.rank, move.rank == 1 ? "axis" : "axes", fy_run_bytes(&move, FY_SRC),
             fy_run_bytes(&move, FY_DST));
    return FERRY_OK;
}
