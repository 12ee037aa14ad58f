/* The reduction kernel. plan/formula_reduction.c explains its steps. The generated source also
 * defines Value, FOLD(name), HAS_EXTRA, POSITION(inputs, e) and `to_dst`. */
#include "backend/cuda/formula/groups.cuh"

using Extra = FOLD(extra);

/* The axes that number the results, and those that number the steps. */
constexpr int FIRST_KEPT = STEPS_ALONG_ROW ? INNER_AXES : 0;
constexpr int END_KEPT = STEPS_ALONG_ROW ? RANK : INNER_AXES;
constexpr int FIRST_REDUCED = STEPS_ALONG_ROW ? 0 : INNER_AXES;
constexpr int END_REDUCED = STEPS_ALONG_ROW ? INNER_AXES : RANK;

/* How many values a thread's result has. */
constexpr int VALUES = STEPS_ALONG_ROW ? 1 : WIDTH;

template <bool HasExtra>
struct PartialOf {
    Value value;
    Extra extra;
};

template <>
struct PartialOf<false> {
    union {
        Value value;
        Extra extra; /* never used, and so given no room */
    };
};

struct Partial : PartialOf<HAS_EXTRA> {
    DEVICE void start() {
        Extra unused;
        FOLD(start)(&value, HAS_EXTRA ? &extra : &unused);
    }
    DEVICE void join(Value x, Extra x_extra) { FOLD(join)(&value, &extra, x, x_extra); }
    DEVICE void join(const Partial &other) { join(other.value, HAS_EXTRA ? other.extra : Extra()); }
    DEVICE auto finish() const { return FOLD(finish)(value, HAS_EXTRA ? extra : Extra()); }
};

DEVICE Partial shuffle_down(Partial partial, int distance) {
    uint32_t word[sizeof partial / 4];
    memcpy(word, &partial, sizeof partial);
    UNROLLED for (uint32_t &part : word) part = __shfl_down_sync(~0U, part, distance);
    memcpy(&partial, word, sizeof partial);
    return partial;
}

/* A block's threads: `lanes` of them share each result. Those of one result are neighbours, or else
 * those of neighbouring results are. */
struct Team {
    int lane, lanes, spacing, member; /* `member` numbers the block's results */

    DEVICE Team(int lane_bits, bool are_neighbours) : lanes(1 << lane_bits) {
        const int thread = threadIdx.x, side_bits = __ffs(FY_FORMULA_THREADS) - 1 - lane_bits;
        spacing = are_neighbours ? 1 : 1 << side_bits;
        lane = are_neighbours ? thread & (lanes - 1) : thread >> side_bits;
        member = are_neighbours ? thread >> lane_bits : thread & (spacing - 1);
    }

    /* Leaves each result in its first lane. */
    template <int Values>
    DEVICE void join(Partial *partial) const {
        /* As many values at once as 16 KiB hold. */
        constexpr int fit = 128 / sizeof(Partial), batch = Values < fit ? Values : fit;
        __shared__ Partial exchange[batch][FY_FORMULA_THREADS / 2];
        ROLLED for (int half = lanes / 2; half > 0; half /= 2) {
            const int distance = half * spacing;
            if (Values == 1 && distance < 32) {
                partial->join(shuffle_down(*partial, distance));
                continue;
            }
            /* A sender and its receiver differ in one bit, and the other bits number their slot. */
            const int slot = (threadIdx.x / 2 & -distance) | (threadIdx.x & (distance - 1));
            UNROLLED for (int first = 0; first < Values; first += batch) {
                __syncthreads();
                if (lane >= half && lane < 2 * half) {
                    UNROLLED for (int e = 0; e < batch; e++) exchange[e][slot] = partial[first + e];
                }
                __syncthreads();
                if (lane < half) {
                    UNROLLED for (int e = 0; e < batch; e++) partial[first + e].join(
                        exchange[e][slot]);
                }
            }
        }
    }
};

/* What one thread has folded so far. */
template <bool SumsSmall = SUMS_SMALL, bool Ascends = ASCENDS, class V = Value>
struct Running {
    Partial partial;
    int32_t small_sum = 0;

    DEVICE Running() { partial.start(); }
    DEVICE void take(V x, Extra position) {
        if constexpr (SumsSmall)
            small_sum += (int32_t)x;
        else if constexpr (Ascends)
            FOLD(join_later)((V *)&partial.value, &partial.extra, x, position);
        else
            partial.join(x, position);
    }
    DEVICE Partial result() {
        if constexpr (SumsSmall) partial.value = (V)small_sum;
        return partial;
    }
};

DEVICE void fold_steps(const fy_grid_argument &grid, const Arrays &arrays, const Numbers &numbers,
                       Index *at, Index step, Index end, int lanes, Running<> *running) {
    ROLLED for (; step < end; step += UNROLL * lanes) {
        Inputs in[UNROLL];
        Span span[UNROLL];
        UNROLLED for (int u = 0; u < UNROLL; u++) {
            spread(at, step + u * lanes, grid.radix, FIRST_REDUCED, END_REDUCED);
            span[u] = span_of(at[0] * WIDTH, (Index)grid.row_length, step + u * lanes < end);
            span[u].first = 0;
#define LOAD(k, T, access, is_index, is_invariant)                                                 \
    in[u].in##k.load(grid, arrays.at[k], offset_of(arrays.at[k], at, 1, RANK),                     \
                     arrays.at[k].stride[0], span[u]);
            EACH_INPUT(LOAD)
        }
#define GET(k, T, access, is_index, is_invariant) , in[u].in##k.get(e)
        UNROLLED for (int u = 0; u < UNROLL; u++) {
            if (span[u].is_empty()) continue;
            in[u].align();
            Value values[WIDTH];
            UNROLLED for (int e = 0; e < WIDTH; e++) values[e] = evaluate(numbers EACH_INPUT(GET));
            /* What lies beyond a kept row's end is folded too, but is never stored. */
            if (!STEPS_ALONG_ROW || (WIDTH > 4 && span[u].is_whole())) {
                UNROLLED for (int e = 0; e < WIDTH; e++) running[e % VALUES].take(
                    values[e], POSITION(in[u], e));
            } else {
                UNROLLED for (int e = 0; e < WIDTH; e++) {
                    if (e < span[u].end) running->take(values[e], POSITION(in[u], e));
                }
            }
        }
    }
}

KERNEL {
#if __CUDA_ARCH__ >= 900
    /* The next kernel may start now, and wait for this one's end on the GPU itself. */
    if (grid.splits > 1) asm volatile("griddepcontrol.launch_dependents;");
#endif
    const Team team(grid.lane_bits, STEPS_ALONG_ROW);
    int32_t split = blockIdx.x;
    const Index block = take_digit(split, grid.blocks_per_split),
                results = (Index)grid.results.length;
    const Index result = block * (FY_FORMULA_THREADS >> grid.lane_bits) + team.member;
    const Index first = split * (Index)grid.steps, left = (Index)grid.all_steps - first;
    const Index end =
        result >= results ? 0 : first + (left < grid.steps ? left : (Index)grid.steps);

    Index at[RANK];
    spread(at, result, grid.radix, FIRST_KEPT, END_KEPT);
    Running<> running[VALUES];
    fold_steps(grid, arrays, numbers, at, first + team.lane, end, team.lanes, running);
    Partial partial[VALUES];
    UNROLLED for (int e = 0; e < VALUES; e++) partial[e] = running[e].result();
    team.join<VALUES>(partial);
    if (team.lane > 0 || result >= results) return;

    if (grid.splits > 1) {
        Partial *const partials =
            (Partial *)grid.partials + (int64_t)split * VALUES * results + result;
        UNROLLED for (int e = 0; e < VALUES; e++) partials[e * results] = partial[e];
        return;
    }
    const fy_array_argument &dst = arrays.at[0];
    Dst values[WIDTH];
    UNROLLED for (int e = 0; e < VALUES; e++) values[e] = to_dst(partial[e].finish(), grid.count);
    if (STEPS_ALONG_ROW)
        *(Dst *)(dst.data + offset_of(dst, at, FIRST_KEPT, END_KEPT)) = values[0];
    else
        store_group(grid, dst, offset_of(dst, at, 1, END_KEPT),
                    span_of(at[0] * WIDTH, (Index)grid.row_length, true), values);
}

/* Joins the splits. Here each value of a group is a result of its own. */
extern "C" __global__ void __launch_bounds__(FY_FORMULA_THREADS)
    ferry_join(const __grid_constant__ fy_grid_argument grid,
               const __grid_constant__ Arrays arrays) {
    const Team team(grid.lane_bits, false);
    const Index value = (Index)blockIdx.x * (FY_FORMULA_THREADS >> grid.lane_bits) + team.member;
    const Index values = (Index)grid.results.length * VALUES;
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
    Partial partial;
    partial.start();
    _Pragma("unroll 4") for (int64_t split = team.lane; split < grid.splits && value < values;
                             split += team.lanes)
        partial.join(((const Partial *)grid.partials)[split * values + value]);
    team.join<1>(&partial);
    if (team.lane > 0 || value >= values) return;

    Index at[RANK], e = value;
    spread(at, take_digit(e, grid.results), grid.radix, FIRST_KEPT, END_KEPT);
    if (!STEPS_ALONG_ROW) at[0] = at[0] * WIDTH + e;
    const fy_array_argument &dst = arrays.at[0];
    if (STEPS_ALONG_ROW || at[0] < grid.row_length)
        *(Dst *)(dst.data + offset_of(dst, at, FIRST_KEPT, END_KEPT)) =
            to_dst(partial.finish(), grid.count);
}
