/* The tile kernel's three phases. A barrier stands between each and the next. */
#pragma once

#include "cuda/access.cuh"

namespace fy {

/* The lowest address of a tile or a run, and its offset in shared memory. */
struct Spot {
    char *global;
    uint32_t shared;
};

struct Tile {
    Spot side[2];
};

FY_DEVICE Tile locate_tile(const fy_tile_plan &plan, uint32_t block) {
    char *lowest[2] = {plan.side[FY_DST].lowest, plan.side[FY_SRC].lowest};
    FY_NO_UNROLL for (int a = 0; a < plan.grid_rank; a++) {
        const fy_tile_grid_axis &axis = plan.grid[a];
        uint32_t start = take_digit(block, axis.count) * axis.extent;
        if (start > axis.last_start) start = axis.last_start;
        lowest[FY_DST] += start * axis.stride[FY_DST];
        lowest[FY_SRC] += start * axis.stride[FY_SRC];
    }
    Tile tile;
    FY_UNROLL for (int s = 0; s < 2; s++) {
        tile.side[s] = {lowest[s],
                        plan.side[s].shared_start + low_bits(lowest[s], plan.side[s].granule)};
    }
    return tile;
}

FY_DEVICE Spot locate_run(const fy_tile_side &side, Spot spot, uint32_t run) {
    FY_NO_UNROLL for (int a = 1; a < side.rank; a++) {
        uint32_t i = take_digit(run, side.axis[a - 1].extent);
        spot.global += i * side.axis[a - 1].stride;
        spot.shared += i * side.axis[a - 1].shared_stride;
    }
    const fy_tile_run_axis &last = side.axis[side.rank > 0 ? side.rank - 1 : 0];
    return {spot.global + run * last.stride, spot.shared + run * last.shared_stride};
}

/* From sm_80 on this passes through no register, so a whole tile is in flight at once. */
template <int Bytes>
FY_DEVICE void fetch(char *shared, const char *global) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    auto to = static_cast<uint32_t>(__cvta_generic_to_shared(shared));
    if constexpr (Bytes == 16)
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(global));
    else if constexpr (Bytes >= 4)
        asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(to), "l"(global),
                     "n"(Bytes));
    else
#endif
        store<Bytes>(shared, load<Bytes>(global));
}

FY_DEVICE void await_fetches() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

/* Calls body(spot of the run, granule's number in it) for this thread's granules. */
template <class Body>
FY_DEVICE void for_granules(const fy_tile_side &side, Spot tile, uint32_t thread, Body body) {
    uint32_t count = side.runs * side.run_granules.value;
    FY_NO_UNROLL for (uint32_t i = thread; i < count; i += FY_TILE_THREADS) {
        uint32_t run = i, granule = take_digit(run, side.run_granules);
        body(locate_run(side, tile, run), granule);
    }
}

template <int Bytes, int Side>
FY_DEVICE void move_exact(const fy_tile_side &side, Spot tile, char *shared, uint32_t thread) {
    if (side.granule == Bytes) {
        for_granules(side, tile, thread, [&](Spot run, uint32_t granule) {
            char *near = shared + (run.shared + granule * Bytes);
            char *far = run.global + granule * Bytes;
            if constexpr (Side == FY_SRC)
                fetch<Bytes>(near, far);
            else
                store<Bytes>(far, load<Bytes>(near));
        });
    } else if constexpr (Bytes < FY_VECTOR_BYTES) {
        move_exact<2 * Bytes, Side>(side, tile, shared, thread);
    }
}

template <class Size>
FY_DEVICE void load_tile(const fy_tile_plan &plan, const Tile &tile, char *shared,
                         uint32_t thread) {
    constexpr int V = FY_VECTOR_BYTES, S = Size::src;
    const fy_tile_side &side = plan.side[FY_SRC];
    if (!side.is_ragged) return move_exact<S, FY_SRC>(side, tile.side[FY_SRC], shared, thread);
    for_granules(side, tile.side[FY_SRC], thread, [&](Spot run, uint32_t granule) {
        int offset = static_cast<int>(granule * V - run.shared % V);
        if (offset >= static_cast<int>(side.run_bytes)) return;
        char *to = shared + (run.shared + offset);
        const char *from = run.global + offset;
        if (holds(plan.readable, from, V)) return fetch<V>(to, from);
        FY_NO_UNROLL for (int i = 0; i < V; i += S) {
            if (holds(plan.readable, from + i, S)) store<S>(to + i, load<S>(from + i));
        }
    });
}

template <class Size, class Convert>
FY_DEVICE void move_line(const fy_tile_plan &plan, char *to, const char *from, uint32_t length,
                         Convert convert) {
    constexpr int group = 4;
    const int to_step = plan.line_stride[FY_DST], from_step = plan.line_stride[FY_SRC];
    FY_NO_UNROLL for (; length >= group; length -= group) {
        Bits<Size::src> held[group];
        FY_UNROLL for (int k = 0; k < group; k++, from += from_step) {
            held[k] = load<Size::src>(from);
        }
        FY_UNROLL for (int k = 0; k < group; k++, to += to_step) {
            store<Size::dst>(to, convert(held[k]));
        }
    }
    FY_NO_UNROLL for (; length > 0; length--, to += to_step, from += from_step) {
        store<Size::dst>(to, convert(load<Size::src>(from)));
    }
}

template <class Size>
FY_DEVICE void rearrange_tile(const fy_tile_plan &plan, const Tile &tile, char *shared,
                              uint32_t thread) {
    FY_NO_UNROLL for (uint32_t line = thread; line < plan.lines; line += FY_TILE_THREADS) {
        uint32_t to = tile.side[FY_DST].shared + plan.side[FY_DST].first;
        uint32_t from = tile.side[FY_SRC].shared + plan.side[FY_SRC].first;
        uint32_t along = 0, number = line;
        FY_NO_UNROLL for (int d = 0; d < plan.digits; d++) {
            uint32_t i = take_digit(number, plan.digit[d].base);
            to += i * plan.digit[d].shared_stride[FY_DST];
            from += i * plan.digit[d].shared_stride[FY_SRC];
            along += i * plan.digit[d].along;
        }
        uint32_t length = plan.line_length - (along >= plan.full_lines);
        with_conversion<Size>(plan.type, [&](auto convert) {
            move_line<Size>(plan, shared + to, shared + from, length, convert);
        });
    }
}

/* Stores the partial vectors at both ends of each run, a word to a thread. */
template <int D>
FY_DEVICE void store_ends(const fy_tile_side &side, Spot tile, const char *shared,
                          uint32_t thread) {
    constexpr uint32_t V = FY_VECTOR_BYTES, word = D > 4 ? D : 4, per_end = V / word;
    FY_NO_UNROLL for (uint32_t i = thread; i < side.runs * 2 * per_end; i += FY_TILE_THREADS) {
        Spot run = locate_run(side, tile, i / (2 * per_end));
        uint32_t end = run.shared + side.run_bytes;
        uint32_t edge = i / per_end % 2 ? end : run.shared;
        if (edge % V == 0) continue;
        uint32_t at = edge / V * V + i % per_end * word;
        char *to = run.global + static_cast<int>(at - run.shared);
        if (at >= run.shared && at + word <= end) {
            store<word>(to, load<word>(shared + at));
        } else if constexpr (D < word) {
            FY_UNROLL for (uint32_t k = 0; k < word; k += D) {
                if (at + k >= run.shared && at + k < end)
                    store<D>(to + k, load<D>(shared + (at + k)));
            }
        }
    }
}

template <class Size>
FY_DEVICE void store_tile(const fy_tile_plan &plan, const Tile &tile, char *shared,
                          uint32_t thread) {
    constexpr int V = FY_VECTOR_BYTES;
    const fy_tile_side &side = plan.side[FY_DST];
    if (!side.is_ragged)
        return move_exact<Size::dst, FY_DST>(side, tile.side[FY_DST], shared, thread);
    for_granules(side, tile.side[FY_DST], thread, [&](Spot run, uint32_t granule) {
        uint32_t offset = granule * V + (0 - run.shared) % V;
        if (offset + V <= side.run_bytes)
            store<V>(run.global + offset, load<V>(shared + (run.shared + offset)));
    });
    store_ends<Size::dst>(side, tile.side[FY_DST], shared, thread);
}

} // namespace fy
