/* The tiles kernel. plan/formula_tiles.c explains its steps. The generated source also defines
 * EACH_STAGED(X), as X(array, type, access along its fastest axis, its axes from that one). */
#include "backend/cuda/formula/groups.cuh"

extern __shared__ Vector<16> shared[];

struct Tile {
    Index origin[RANK];
    int extent[RANK];
};

template <class T>
DEVICE T *tile_of(const fy_array_argument &array) {
    return (T *)((char *)shared + array.shared_offset);
}

/* One group of a tile, whose axes are counted in the order Fastest, Others. */
template <int Fastest, int... Others>
struct Spot {
    int group, in_tile = 0; /* the latter for its row's first element */
    Index at[RANK];         /* of that element */
    bool is_there = true;

    DEVICE Spot(const fy_grid_argument &grid, const Tile &tile, const fy_radix &groups,
                int number) {
        constexpr int others[] = {Others...};
        group = take_digit(number, groups);
        at[Fastest] = tile.origin[Fastest];
        UNROLLED for (int i = 0; i < RANK - 1; i++) {
            const int axis = others[i];
            const int digit = i < RANK - 2 ? take_digit(number, grid.extent[axis]) : number;
            is_there &= digit < tile.extent[axis];
            at[axis] = tile.origin[axis] + digit;
            in_tile += digit * grid.pitch[axis];
        }
    }

    static DEVICE int count(const fy_grid_argument &grid, const fy_radix &groups) {
        return ((int)groups.length * ... * (int)grid.extent[Others].length);
    }
};

template <class T, int Access, int Fastest, int... Others>
DEVICE void stage(const fy_grid_argument &grid, const fy_array_argument &array, const Tile &tile) {
    using Place = Spot<Fastest, Others...>;
    constexpr int width = 16 / sizeof(T), unroll = 2;
    const int count = Place::count(grid, array.tile_groups), pitch = grid.pitch[Fastest];
    for (int number = threadIdx.x; number < count; number += unroll * FY_FORMULA_THREADS) {
        Group<T, Access, false, width> in[unroll];
        T *to[unroll];
        int end[unroll];
        UNROLLED for (int u = 0; u < unroll; u++) {
            const Place spot(grid, tile, array.tile_groups, number + u * FY_FORMULA_THREADS);
            const Span span = span_of(spot.group * width, tile.extent[Fastest], spot.is_there);
            in[u].load(grid, array, offset_of(array, spot.at, 0, RANK), array.stride[Fastest],
                       span);
            to[u] = tile_of<T>(array) + spot.in_tile + spot.group * width * pitch;
            end[u] = span.end;
        }
        UNROLLED for (int u = 0; u < unroll; u++) {
            in[u].align();
            UNROLLED for (int e = 0; e < width; e++) {
                if (e < end[u]) to[u][e * pitch] = in[u].get(e);
            }
        }
    }
}

KERNEL {
    Tile tile;
    spread(tile.origin, (int32_t)blockIdx.x, grid.radix, 0, RANK);
    UNROLLED for (int a = 0; a < RANK; a++) {
        const int extent = (int)grid.extent[a].length;
        tile.origin[a] *= extent;
        const Index left = (Index)grid.n[a] - tile.origin[a];
        tile.extent[a] = left < extent ? left : extent;
    }
#define STAGE(k, T, ...) stage<T, __VA_ARGS__>(grid, arrays.at[k], tile);
    EACH_STAGED(STAGE)
    __syncthreads();

    using Place = Spot<DST_ORDER>;
    const fy_array_argument &dst = arrays.at[0];
    const int count = Place::count(grid, grid.tile_groups);
    for (int number = threadIdx.x; number < count; number += UNROLL * FY_FORMULA_THREADS) {
        Inputs in[UNROLL];
        Span span[UNROLL];
        int64_t row[UNROLL];
        int in_tile[UNROLL];
        UNROLLED for (int u = 0; u < UNROLL; u++) {
            const Place spot(grid, tile, grid.tile_groups, number + u * FY_FORMULA_THREADS);
            row[u] = offset_of(dst, spot.at, 0, RANK);
            span[u] =
                span_of(spot.group * WIDTH - skew_of(dst, row[u]), tile.extent[0], spot.is_there);
            in_tile[u] = spot.in_tile + (int)span[u].x;
#define LOAD(k, T, access, is_index, is_invariant)                                                 \
    in[u].in##k.load(grid, arrays.at[k], offset_of(arrays.at[k], spot.at, 0, RANK),                \
                     arrays.at[k].stride[0], span[u]);
            EACH_INPUT(LOAD)
        }
        UNROLLED for (int u = 0; u < UNROLL; u++) {
            if (span[u].is_empty()) continue;
            in[u].align();
            Dst values[WIDTH];
#define GET(k, T, access, is_index, is_invariant)                                                  \
    , access == FY_STAGED ? tile_of<T>(arrays.at[k])[in_tile[u] + e] : in[u].in##k.get(e)
            UNROLLED for (int e = 0; e < WIDTH; e++) values[e] = evaluate(numbers EACH_INPUT(GET));
            store_group(grid, dst, row[u], span[u], values);
        }
    }
}
