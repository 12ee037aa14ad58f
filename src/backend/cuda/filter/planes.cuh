/* The planes kernel: a block takes one tile of x and y, and marches along z.
 *
 * Each thread loads the same few places of every plane, so their offsets, with the mode applied,
 * are found once. Any stride, alignment or border then costs nothing more. A plane's loads are in
 * flight while the last one is worked on. The source before this defines the taps and the tile, and
 * includes sums.cuh or medians.cuh. */
#pragma once

#include "backend/cuda/filter/tile.cuh"

/* Where a thread's loads lie in a plane, and a bit for each that is the constant. */
struct Places {
    Index offset[LOADS];
    uint32_t outside;
};

struct Loads {
    Src value[LOADS];
    bool is_outside;
};

/* Which element of the tile, with its halo, a thread's load is for. */
DEVICE void locate_load(int load, int *row, int *column) {
    const int element = min(load * FY_FILTER_THREADS + (int)threadIdx.x, WIDTH * HEIGHT - 1);
    *row = IS_ALONG_Z ? first_row() + load % THREAD_ROWS : element / WIDTH;
    *column = IS_ALONG_Z ? first_column() + load / THREAD_ROWS * THREADS_X : element % WIDTH;
}

constexpr Index OUTSIDE = sizeof(Index) == 4 ? INT32_MIN : INT64_MIN;
constexpr int64_t OUTSIDE_PLANE = INT64_MIN;

/* `table` is shared memory for the offsets of the tile's columns and rows. */
DEVICE Places find_places(const fy_stencil_argument &s, const int64_t *corner, Index *table) {
    FERRY_ROLLED_ for (int i = threadIdx.x; i < WIDTH + HEIGHT; i += FY_FILTER_THREADS) {
        const int axis = i < WIDTH ? X : Y;
        const int64_t at = source_index(s, axis, i < WIDTH ? corner[X] + i : corner[Y] + i - WIDTH);
        table[i] = at < 0 ? OUTSIDE : Index(at * s.axis[axis].src_stride);
    }
    __syncthreads();
    Places places = {};
    UNROLLED for (int load = 0; load < LOADS; load++) {
        int row, column;
        locate_load(load, &row, &column);
        const Index x = table[column], y = table[WIDTH + row];
        const bool is_outside = IS_CONSTANT && (x == OUTSIDE || y == OUTSIDE);
        places.offset[load] = is_outside ? 0 : x + y;
        places.outside |= uint32_t{is_outside} << load;
    }
    __syncthreads();
    return places;
}

DEVICE void load_plane(Loads *loads, const Src *src, int64_t plane_offset, const Places &places) {
    loads->is_outside = IS_CONSTANT && plane_offset == OUTSIDE_PLANE;
    const Src *plane = src + (loads->is_outside ? 0 : plane_offset);
    UNROLLED for (int load = 0; load < LOADS; load++) loads->value[load] =
        __ldg(element_at(plane, places.offset[load]));
}

DEVICE void convert_plane(Work *values, const Loads &loads, const Places &places, Work constant) {
    const uint32_t outside = loads.is_outside ? ~0U : places.outside;
    UNROLLED for (int load = 0; load < LOADS; load++) values[load] =
        IS_CONSTANT && outside >> load & 1 ? constant : to_work(loads.value[load]);
}

DEVICE void share_plane(Work *tile, const Work *values) {
    UNROLLED for (int load = 0; load < LOADS; load++) {
        int row, column;
        locate_load(load, &row, &column);
        if (load + 1 < LOADS || load * FY_FILTER_THREADS + threadIdx.x < WIDTH * HEIGHT)
            tile[row * PITCH + column] = values[load];
    }
}

/* A thread's results in one plane of dst, of which this many lie inside it. */
struct Outputs {
    Dst *first;
    int columns, rows;
};

DEVICE void store_plane(const fy_stencil_argument &s, const Outputs &outputs, const Work *results) {
    const Index x = Index(s.axis[X].dst_stride) * THREADS_X, y = Index(s.axis[Y].dst_stride);
    const auto store = [&](bool are_all_inside) {
        UNROLLED for (int i = 0; i < OUTPUTS; i++) {
            const int c = i / THREAD_ROWS, r = i % THREAD_ROWS;
            if (are_all_inside || (c * THREADS_X < outputs.columns && r < outputs.rows))
                *element_at(outputs.first, c * x + r * y) = to_dst(results[i]);
        }
    };
    if (outputs.columns > COLUMNS - THREADS_X && outputs.rows >= THREAD_ROWS)
        store(true);
    else if (OUTPUTS > 1)
        store(false);
}

union Shared {
    alignas(16) Work tiles[IS_ALONG_Z ? 1 : SHARED_ELEMENTS];
    Index table[WIDTH + HEIGHT];
};

extern "C" __global__ void __launch_bounds__(FY_FILTER_THREADS, LEAST_BLOCKS)
    ferry_stencil(const __grid_constant__ fy_stencil_argument s,
                  const __grid_constant__ Weights weights) {
    __shared__ Shared shared;
    __shared__ int64_t plane_offset[FY_MOST_PLANES];
    const Src *src = reinterpret_cast<const Src *>(s.src);
    Outputs outputs = {reinterpret_cast<Dst *>(s.dst)};
    int64_t corner[RANK];
    UNROLLED for (int a = 0; a < RANK; a++) {
        corner[a] = position_of_block(s.axis[a].digit) * (a == X   ? COLUMNS
                                                          : a == Y ? ROWS
                                                          : a == Z ? s.planes
                                                                   : 1);
        const int64_t own = corner[a] + (a == X ? first_column() : a == Y ? first_row() : 0);
        outputs.first += own * s.axis[a].dst_stride;
        if (a == X) outputs.columns = min(s.axis[a].dst_length - own, int64_t{COLUMNS});
        if (a == Y) outputs.rows = min(s.axis[a].dst_length - own, int64_t{ROWS});
        if (a > Z) src += corner[a] * s.axis[a].src_stride;
    }
    const int steps = min(s.axis[Z].dst_length - corner[Z], int64_t{s.planes}) + TAPS_Z - 1;
    FERRY_ROLLED_ for (int i = threadIdx.x; i < steps; i += FY_FILTER_THREADS) {
        const int64_t at = source_index(s, Z, corner[Z] + i);
        plane_offset[i] = at < 0 ? OUTSIDE_PLANE : at * s.axis[Z].src_stride;
    }
    const Places places = find_places(s, corner, shared.table);
    const Work constant = constant_of(s);

    Loads loads[DEPTH];
    UNROLLED for (int d = 0; d < DEPTH; d++)
        load_plane(&loads[d], src, plane_offset[min(d, steps - 1)], places);
    March march = {};
    FERRY_ROLLED_ for (int first = 0; first < steps; first += DEPTH)
        UNROLLED for (int d = 0; d < DEPTH; d++) {
        const int step = first + d;
        Work values[LOADS], results[OUTPUTS];
        convert_plane(values, loads[d], places, constant);
        if constexpr (!IS_ALONG_Z) share_plane(tile_at(shared.tiles, step), values);
        if (step + DEPTH < steps) load_plane(&loads[d], src, plane_offset[step + DEPTH], places);
        if constexpr (!IS_ALONG_Z) __syncthreads();
        march.advance(results, values, shared.tiles, step, weights);
        if (step < TAPS_Z - 1 || step >= steps) continue;
        store_plane(s, outputs, results);
        outputs.first += s.axis[Z].dst_stride;
    }
}
