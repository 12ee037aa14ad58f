/* FFTs of several signals at once, one in each lane of a vector. */
#pragma once

#include "backend/cpu/builds.h"
#include "plan/cpu_sweep.h"

/* A worker's buffers, as the plan lays them out, and how many signals are in them. */
typedef struct {
    char *buffer[2], *vectors;
    int64_t signals;
} fy_lanes_batch;

typedef struct {
    /* It borrows a worker's vectors. */
    void (*write_tables)(const fy_sweep *sweep, const fy_cpu_sweep_plan *plan, char *tables,
                         char *vectors);
    void (*transform)(const fy_sweep *sweep, const fy_cpu_sweep_plan *plan, char *tables,
                      fy_lanes_batch batch);
    void (*scale)(char *values, int64_t bytes, double factor);
} fy_lanes;

typedef struct {
    fy_lanes in_single, in_double;
} fy_lanes_table;

extern const fy_lanes_table fy_portable_lanes, fy_avx2_lanes;
