/* A job while it runs. A rank's blocks are its turns, which its slots take in rotation. */
#pragma once

#include "blocks/load.h"
#include "runtime/cache.h"

/* Only the end of the call reports 1. */
#define FY_NEARLY_DONE 0.999

typedef struct {
    struct fy_run *run;
    fy_slot *slot;
    fy_segment *blocks, *boxes;
    fy_box_buffer buffer;
    int64_t turn;
    fy_region block;
    ferry_view view[FY_MOST_BLOCK_ARRAYS];
} fy_run_slot;

typedef struct fy_run {
    fy_block_call *call;
    const char *call_name;
    int64_t rank, ranks, turns;
    bool is_ordered[2]; /* by side. Stores that are thread-safe need no order */
    double done;        /* of the call, at the last report */
    fy_slots *slots;
    fy_segment *seams, *temporaries;

    pthread_mutex_t lock; /* guards the next two */
    pthread_cond_t turn_ended;
    int64_t next_turn[2];
    fy_failure failure;

    fy_run_slot state[];
} fy_run;

/* Loads, works on and delivers every block. The job is this share of its call. */
ferry_status fy_take_turns(fy_run *r, double share);

/* The callbacks of a slot's fy_box_buffer. The context is the fy_run_slot. */
ferry_status fy_await_delivery(void *context);
ferry_status fy_between_boxes(void *context);
