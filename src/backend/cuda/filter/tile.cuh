/* The tile of the planes kernel. A thread's results lie in neighbouring rows, and in columns that
 * are a block's width of threads apart. */
#pragma once

#include "backend/cuda/filter/stencil.cuh"

constexpr int COLUMNS = THREADS_X * THREAD_COLUMNS;
constexpr int ROWS = FY_FILTER_THREADS / THREADS_X * THREAD_ROWS;
constexpr int OUTPUTS = THREAD_COLUMNS * THREAD_ROWS;

/* With the halo. */
constexpr int WIDTH = COLUMNS + TAPS_X - 1, HEIGHT = ROWS + TAPS_Y - 1;
constexpr int LOADS = (WIDTH * HEIGHT + FY_FILTER_THREADS - 1) / FY_FILTER_THREADS;

/* A thread then loads just its own columns, and shares nothing. */
constexpr bool IS_ALONG_Z = !IS_MEDIAN && TAPS_X == 1 && TAPS_Y == 1;

/* The rows are first summed along x, into a second tile. */
constexpr bool SUMS_ROWS = IS_SEPARABLE && TAPS_X > 1;

/* With an odd number of vectors in a row, threads that take one row each meet in no bank. */
constexpr int VECTOR = 16 / sizeof(Work);
constexpr int PITCH = SUMS_ROWS ? ((WIDTH + VECTOR - 1) / VECTOR | 1) * VECTOR : WIDTH;
constexpr int SUMMED_PITCH = COLUMNS + VECTOR;

/* A spare tile lets threads fill the next while others still read. */
constexpr int TILES = SUMS_ROWS ? 1 : IS_MEDIAN ? TAPS_Z + 1 : 2;
constexpr int SHARED_ELEMENTS = HEIGHT * (TILES * PITCH + (SUMS_ROWS ? SUMMED_PITCH : 0));

DEVICE int first_column() { return threadIdx.x % THREADS_X; }
DEVICE int first_row() { return threadIdx.x / THREADS_X * THREAD_ROWS; }

DEVICE Work *tile_at(Work *tiles, unsigned step) { return tiles + step % TILES * (HEIGHT * PITCH); }

/* A constant once the loops are unrolled. */
DEVICE bool is_used(int weight) { return USED[weight] == '1'; }
