/* The tile kernel's phases. A barrier stands between each and the next, except that the next tile
 * is loaded while this one is stored. `turn` counts the block's tiles. */
#pragma once

#include "backend/cuda/access.cuh"

namespace fy {

struct alignas(FY_TILE_ENTRY_BYTES / 2) Tile {
    char *lowest[2];
    bool is_safe;           /* see fy_tile_plan.safe */
    bool is_first, is_last; /* on the grid's first axis */
};
static_assert(sizeof(Tile) == FY_TILE_ENTRY_BYTES);

/* Where one byte lies in global memory, and in shared memory. */
struct Address {
    char *global;
    uint32_t shared;
};

FY_DEVICE Tile locate_tile(const fy_tile_plan &plan, uint32_t number) {
    Tile tile = {{plan.side[FY_DST].lowest, plan.side[FY_SRC].lowest}, false, true, true};
    uint32_t group = number, member = take_digit(group, plan.group_tiles);
    FY_NO_UNROLL for (int a = 0; a < plan.grid_rank; a++) {
        const fy_tile_grid_axis &axis = plan.grid[a];
        uint32_t start = take_digit(group, axis.groups) * axis.in_group.value;
        start = (start + take_digit(member, axis.in_group)) * axis.step;
        if (start > axis.last_start) start = axis.last_start;
        tile.lowest[FY_DST] += start * axis.stride[FY_DST];
        tile.lowest[FY_SRC] += start * axis.stride[FY_SRC];
        if (a > 0 || !plan.owned_bytes) continue;
        tile.is_first = start == 0;
        tile.is_last = start == axis.last_start;
    }
    tile.is_safe = holds(plan.safe, tile.lowest[FY_SRC], 0);
    return tile;
}

/* A run's table entry: its offset in global memory, above 16 bits of that in shared memory. */
FY_DEVICE uint64_t run_entry(const fy_tile_side &side, uint32_t run) {
    uint64_t entry = 0;
    FY_NO_UNROLL for (int a = 0; a < side.rank; a++) {
        const fy_tile_run_axis &axis = side.axis[a];
        entry += take_digit(run, axis.extent) *
                 (static_cast<uint64_t>(axis.stride) << 16 | axis.shared_stride);
    }
    return entry;
}

constexpr uint32_t short_strip = 0x8000;

/* A strip's table entry: its source offset in the high 16 bits, then the flag `short_strip`, then
 * its destination offset. */
FY_DEVICE uint32_t strip_entry(const fy_tile_plan &plan, uint32_t strip) {
    uint32_t to = plan.side[FY_DST].first, from = plan.side[FY_SRC].first, along = 0;
    FY_NO_UNROLL for (int d = 0; d < plan.digits; d++) {
        uint32_t i = take_digit(strip, plan.digit[d].base);
        to += i * plan.digit[d].shared_stride[FY_DST];
        from += i * plan.digit[d].shared_stride[FY_SRC];
        along += i * plan.digit[d].along;
    }
    return from << 16 | (along >= plan.full_strips ? short_strip : 0) | to;
}

/* A block's tiles lie far apart, so that neighbours run at the same time in different blocks. */
FY_DEVICE uint32_t count_turns(const fy_tile_plan &plan, uint32_t block) {
    return block + plan.blocks < plan.tiles ? 2 : 1;
}

/* Each table starts at another warp, so that they are written side by side. */
FY_DEVICE void write_tables(const fy_tile_plan &plan, char *shared, uint32_t block,
                            uint32_t thread) {
    const uint32_t from_end = FY_TILE_THREADS - 1 - thread;
    if (from_end < count_turns(plan, block))
        table_entry<Tile>(shared, plan.tiles_start, from_end) =
            locate_tile(plan, block + from_end * plan.blocks);
    FY_UNROLL for (uint32_t s = 0; s < 2; s++) {
        const fy_tile_side &side = plan.side[s];
        FY_NO_UNROLL for (uint32_t run = (thread + s * FY_TILE_THREADS / 2) % FY_TILE_THREADS;
                          run < side.runs; run += FY_TILE_THREADS) {
            table_entry<uint64_t>(shared, side.table_start, run) = run_entry(side, run);
        }
    }
    FY_NO_UNROLL for (uint32_t strip = thread; strip < plan.strips; strip += FY_TILE_THREADS) {
        table_entry<uint32_t>(shared, plan.strips_start, strip) = strip_entry(plan, strip);
    }
}

FY_DEVICE Address origin_of(const fy_tile_plan &plan, const Tile &tile, int s) {
    return {tile.lowest[s],
            plan.side[s].shared_start + low_bits(tile.lowest[s], plan.side[s].granule)};
}

FY_DEVICE Address locate_run(const fy_tile_side &side, char *shared, Address origin, uint32_t run) {
    const uint64_t entry = table_entry<uint64_t>(shared, side.table_start, run);
    return {origin.global + (entry >> 16), origin.shared + static_cast<uint16_t>(entry)};
}

/* Calls body(address of the run, granule's number in it) for this thread's granules. */
template <class Body>
FY_DEVICE void for_granules(const fy_tile_side &side, char *shared, Address origin, uint32_t thread,
                            Body body) {
    const uint32_t count = side.runs * side.run_granules.value;
    FY_NO_UNROLL for (uint32_t i = thread; i < count; i += FY_TILE_THREADS) {
        uint32_t run = i, granule = take_digit(run, side.run_granules);
        body(locate_run(side, shared, origin, run), granule);
    }
}

template <int Bytes, int Least, int Side>
FY_DEVICE void move_exact(const fy_tile_side &side, char *shared, Address origin, uint32_t thread) {
    if (Bytes == Least || side.granule == Bytes) {
        for_granules(side, shared, origin, thread, [&](Address run, uint32_t granule) {
            char *near = shared + (run.shared + granule * Bytes);
            char *far = run.global + granule * Bytes;
            if constexpr (Side == FY_SRC)
                fetch<Bytes>(near, far);
            else
                store_global<Bytes>(far, load<Bytes>(near));
        });
    } else if constexpr (Bytes > Least) {
        move_exact<Bytes / 2, Least, Side>(side, shared, origin, thread);
    }
}

template <class Size>
FY_DEVICE void load_tile(const fy_tile_plan &plan, char *shared, uint32_t turn, uint32_t thread) {
    constexpr int V = FY_VECTOR_BYTES, S = Size::src;
    const fy_tile_side &side = plan.side[FY_SRC];
    const Tile &tile = table_entry<Tile>(shared, plan.tiles_start, turn);
    const Address origin = origin_of(plan, tile, FY_SRC);
    if (!side.is_ragged) return move_exact<V, S, FY_SRC>(side, shared, origin, thread);
    auto for_vectors = [&](auto body) {
        for_granules(side, shared, origin, thread, [&](Address run, uint32_t granule) {
            int offset = static_cast<int>(granule * V - run.shared % V);
            if (offset < static_cast<int>(side.run_bytes))
                body(shared + (run.shared + offset), run.global + offset);
        });
    };
    if (tile.is_safe) return for_vectors([](char *to, const char *from) { fetch<V>(to, from); });
    for_vectors([&](char *to, const char *from) {
        if (holds(plan.readable, from, V)) return fetch<V>(to, from);
        FY_NO_UNROLL for (int i = 0; i < V; i += S) {
            if (holds(plan.readable, from + i, S)) store<S>(to + i, load<S>(from + i));
        }
    });
}

/* Moves elements in groups, whose loads are all issued before the first store waits for one. */
template <class Size, int Group, class Convert>
FY_DEVICE void move_strip(const fy_tile_plan &plan, char *to, const char *from, uint32_t length,
                          Convert convert) {
    const int to_step = plan.strip_stride[FY_DST], from_step = plan.strip_stride[FY_SRC];
    FY_NO_UNROLL for (; length >= Group; length -= Group) {
        Bits<Size::src> held[Group];
        FY_UNROLL for (int k = 0; k < Group; k++) held[k] = load<Size::src>(from + k * from_step);
        FY_UNROLL for (int k = 0; k < Group; k++)
            store<Size::dst>(to + k * to_step, convert(held[k]));
        from += Group * from_step;
        to += Group * to_step;
    }
    if constexpr (Group > 1)
        move_strip<Size, Size::converts ? 1 : Group / 2>(plan, to, from, length, convert);
}

template <class Size>
FY_DEVICE void rearrange_tile(const fy_tile_plan &plan, char *shared, uint32_t turn,
                              uint32_t thread) {
    constexpr int group = Size::converts || Size::src > 4 ? 4 : 8;
    const Tile &tile = table_entry<Tile>(shared, plan.tiles_start, turn);
    const uint32_t to = origin_of(plan, tile, FY_DST).shared,
                   from = origin_of(plan, tile, FY_SRC).shared;
    with_conversion<Size>(plan.type, [&](auto convert) {
        FY_NO_UNROLL for (uint32_t strip = thread; strip < plan.strips; strip += FY_TILE_THREADS) {
            const uint32_t entry = table_entry<uint32_t>(shared, plan.strips_start, strip);
            move_strip<Size, group>(plan, shared + (to + entry % short_strip),
                                    shared + (from + (entry >> 16)),
                                    plan.strip_length - entry / short_strip % 2, convert);
        }
    });
}

/* Stores the partial vector at one end of each run, a word to a thread. */
template <int D>
FY_DEVICE void store_ends(const fy_tile_side &side, char *shared, Address origin,
                          uint32_t edge_offset, uint32_t thread) {
    constexpr uint32_t V = FY_VECTOR_BYTES, word = (D + 3) / 4 * 4, per_end = V / word;
    FY_NO_UNROLL for (uint32_t i = thread; i < side.runs * per_end; i += FY_TILE_THREADS) {
        const Address run = locate_run(side, shared, origin, i / per_end);
        const uint32_t end = run.shared + side.run_bytes, edge = run.shared + edge_offset;
        if (edge % V == 0) continue;
        const uint32_t at = edge / V * V + i % per_end * word;
        char *to = run.global + static_cast<int>(at - run.shared);
        if (at >= run.shared && at + word <= end) {
            store_global<word>(to, load<word>(shared + at));
        } else if constexpr (D < word) {
            FY_UNROLL for (uint32_t k = 0; k < word; k += D) {
                if (at + k >= run.shared && at + k < end)
                    store_global<D>(to + k, load<D>(shared + (at + k)));
            }
        }
    }
}

template <class Size>
FY_DEVICE void store_tile(const fy_tile_plan &plan, char *shared, uint32_t turn, uint32_t thread) {
    constexpr uint32_t V = FY_VECTOR_BYTES;
    const fy_tile_side &side = plan.side[FY_DST];
    const Tile tile = table_entry<Tile>(shared, plan.tiles_start, turn);
    const Address origin = origin_of(plan, tile, FY_DST);
    if (!side.is_ragged) return move_exact<V, Size::dst, FY_DST>(side, shared, origin, thread);
    const uint32_t start_unit = tile.is_first ? V : uint32_t{FY_SECTOR_BYTES};
    for_granules(side, shared, origin, thread, [&](Address run, uint32_t granule) {
        const uint32_t address = low_bits(run.global, FY_SECTOR_BYTES);
        const uint32_t offset = granule * V + ((0 - address) & (start_unit - 1));
        const uint32_t end =
            tile.is_last ? side.run_bytes
                         : plan.owned_bytes + (0 - address - plan.owned_bytes) % FY_SECTOR_BYTES;
        if (offset + V <= end)
            store_global<V>(run.global + offset, load<V>(shared + (run.shared + offset)));
    });
    if (tile.is_first) store_ends<Size::dst>(side, shared, origin, 0, thread);
    if (tile.is_last) store_ends<Size::dst>(side, shared, origin, side.run_bytes, thread);
}

} // namespace fy
