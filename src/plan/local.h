/* Plans for a move that one processor does alone. */
#pragma once

#include "plan/grid.h"
#include "plan/hardware.h"
#include "plan/route.h"

typedef enum {
    FY_CPU_ROWS,
    FY_CPU_TILES,
    FY_GPU_MEMCPY,
    FY_GPU_ROWS,
    FY_GPU_CELLS,
    FY_GPU_TILES
} fy_method;

typedef struct {
    fy_method method;
    fy_grid grid;            /* a box is one kernel launch, or on the CPU what fits in the cache */
    int64_t boxes_per_task;  /* on the CPU */
    bool bypasses_cache;     /* on the CPU, long runs are written past it */
    fy_dma dma;              /* for FY_GPU_MEMCPY */
    const fy_element *value; /* for a fill on a GPU; null in a copy */
} fy_local_plan;

enum { FY_CPU_LINE_BYTES = 64 };

/* A box fits in the L1 data cache, or for a transpose in twice that. It may be a third larger. */
enum { FY_CPU_BOX_BYTES = 32 * FY_KIB };

/* From four cache lines on, a run repays the set-up of a vector loop. */
enum { FY_LONG_RUN_BYTES = 256 };

bool fy_should_bypass_cache(const fy_move *move, const fy_hardware *hardware);
void fy_plan_cpu_move(fy_local_plan *plan, const fy_move *move, int threads, bool bypasses_cache);
void fy_plan_gpu_move(fy_local_plan *plan, const fy_move *move, const fy_gpu_limits *limits);
void fy_plan_gpu_fill(fy_local_plan *plan, const fy_move *move, const fy_element *value,
                      const fy_gpu_limits *limits);

static inline void fy_plan_local(fy_local_plan *plan, const fy_move *move, ferry_place processor,
                                 const fy_hardware *hardware) {
    if (fy_is_gpu(processor))
        fy_plan_gpu_move(plan, move, hardware->gpu);
    else
        fy_plan_cpu_move(plan, move, hardware->threads, fy_should_bypass_cache(move, hardware));
}
