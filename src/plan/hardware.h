/* What the planner knows of the machine. A back end gives the numbers, and says why. */
#pragma once

#include <stdint.h>

typedef struct {
    int64_t launch_elements;      /* the most that one kernel launch covers */
    int64_t least_tiled_bytes;    /* the smallest move for the tile kernel */
    int64_t in_place_bytes;       /* scratch for a move in place */
    int64_t driver_bytes;         /* the most pageable memory that the driver copies by itself */
    int64_t idle_driver_bytes[2]; /* the same while the threads sleep, by pageable side */
    int64_t relay_bytes;          /* scratch for a relay */
    int64_t least_chunk_bytes, staging_bytes; /* the ring's chunks lie between these */
} fy_gpu_limits;

typedef struct {
    const fy_gpu_limits *gpu;
    int threads;
    int64_t least_bypassing_bytes; /* the CPU writes a destination of this size past its caches */
    int64_t memory_limit;
} fy_hardware;
