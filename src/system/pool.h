/* The thread pool. Workers start when first needed, and sleep soon after the work ends. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { FY_MOST_THREADS = 1024 };

typedef void (*fy_piece_function)(void *context, int64_t piece);

/* Pieces of work that may run in any order. */
typedef struct fy_batch {
    fy_piece_function run;
    void *context;
    int64_t pieces, taken;
    int64_t finished; /* atomic, by built-ins, since C++ reads this header too */
    struct fy_batch *later;
} fy_batch;

/* Offers the pieces to the workers. There may be none, so the owner must help. */
void fy_submit(fy_batch *batch, fy_piece_function run, void *context, int64_t pieces);

/* Runs one piece. False if all are taken. */
bool fy_help(fy_batch *batch);

bool fy_is_finished(fy_batch *batch);
void fy_finish(fy_batch *batch);
void fy_run_in_parallel(fy_piece_function run, void *context, int64_t pieces);

/* The caller's thread counts as one. */
int fy_thread_count(void);

/* 0 restores the default. */
void fy_set_thread_count(int count);
