/* Loading and storing the sweep kernel's batches, in any layout and from any type. */
#pragma once

#include "backend/cuda/sweep/thread.cuh"

namespace fy {

/* Some signals of a sweep. One at an array's edge has fewer than the plan's extents. */
struct Batch {
    int64_t offset[2];
    uint32_t count[2];
};

FY_DEVICE Batch locate_batch(const fy_sweep_plan &plan, uint32_t number) {
    Batch batch = {};
    auto step_along = [&](const fy_sweep_axis &axis) {
        const uint32_t start = take_digit(number, axis.batches) * axis.extent;
        batch.offset[FY_DST] += start * axis.stride[FY_DST];
        batch.offset[FY_SRC] += start * axis.stride[FY_SRC];
        return axis.n - start < axis.extent ? axis.n - start : axis.extent;
    };
    batch.count[0] = step_along(plan.axis[0]);
    batch.count[1] = step_along(plan.axis[1]);
    FY_NO_UNROLL for (int a = 2; a < plan.rank; a++) step_along(plan.axis[a]);
    return batch;
}

/* Calls `body` with a value of the stored type, and a function that converts one to Real. */
template <class Real, class Body>
FY_DEVICE void with_reader(ferry_dtype type, Body body) {
#define FY_CASE(T)                                                                                 \
    case FERRY_##T:                                                                                \
        return body(fy_##T{}, [](fy_##T stored) { return static_cast<Real>(fy_read_##T(stored)); });
    switch (type) {
        FY_CASE(BOOL)
        FY_CASE(I8)
        FY_CASE(U8)
        FY_CASE(I16)
        FY_CASE(U16)
        FY_CASE(I32)
        FY_CASE(U32)
        FY_CASE(I64)
        FY_CASE(U64)
        FY_CASE(F16)
        FY_CASE(BF16)
        FY_CASE(F32)
    default: FY_CASE(F64)
    }
#undef FY_CASE
}

template <class Real>
struct BatchMover : SweepThread<Real> {
    using Point = Complex<Real>;
    using Base = SweepThread<Real>;
    using Base::plan, Base::thread, Base::point, Base::slot_of;

    /* Evenly spaced points of the batch: along a signal, or the same point of several. */
    struct Strip {
        char *address;
        int64_t stride;
        uint32_t j, j_step, slot, slot_step;
        int left, left_step; /* it has ended where `left` is not positive */

        FY_DEVICE void advance() {
            address += stride;
            j += j_step;
            slot += slot_step;
            left -= left_step;
        }
    };

    template <int Side, class Body>
    FY_DEVICE void for_strips(const Batch &batch, Body body) const {
        const fy_sweep_side &side = plan.side[Side];
        const bool is_turned = side.inner;
        const uint32_t far_pitch = plan.signal_pitch * plan.axis[0].extent;
        const uint32_t lane_pitch = is_turned ? far_pitch : plan.signal_pitch;
        const uint32_t pitch = is_turned ? plan.signal_pitch : far_pitch;
        const uint32_t lanes = is_turned ? batch.count[1] : batch.count[0];
        const uint32_t signals = is_turned ? batch.count[0] : batch.count[1];
        const int64_t stride = plan.axis[!side.inner].stride[Side];
        uint32_t first_signal = thread;
        const uint32_t first_lane = take_digit(first_signal, side.lanes);
        const uint32_t j = take_digit(first_signal, side.point_threads);
        if (first_signal >= side.signal_threads) return;
        const uint32_t across = side.signal_threads, along = side.point_threads.value;
        FY_NO_UNROLL for (uint32_t lane = first_lane; lane < lanes; lane += side.lanes.value) {
            FY_NO_UNROLL for (uint32_t signal = first_signal; signal < signals;
                              signal += side.steps_signals ? signals : across) {
                char *const address = side.data + batch.offset[Side] + j * side.stride +
                                      lane * plan.axis[side.inner].stride[Side] + signal * stride;
                const uint32_t slot = lane * lane_pitch + signal * pitch;
                body(side.steps_signals
                         ? Strip{address, across * stride, j, 0, slot, across * pitch,
                                 static_cast<int>(signals - signal), static_cast<int>(across)}
                         : Strip{address, along * side.stride, j, along, slot, 0,
                                 static_cast<int>(side.points - j), static_cast<int>(along)});
            }
        }
    }

    template <int Side>
    FY_DEVICE Point &point_of(const Strip &strip) const {
        return point(strip.slot + slot_of(Side, strip.j));
    }

    /* All the loads of a group are issued before the first conversion waits for one. */
    template <class Stored, class Convert>
    FY_DEVICE void load_parts(Strip strip, Convert convert) const {
        constexpr int group = sizeof(Stored) < 8 ? 8 : 4;
        const fy_sweep_side &side = plan.side[FY_SRC];
        FY_NO_UNROLL for (Strip ahead = strip; strip.left > 0;) {
            Stored parts[group][2] = {};
            FY_UNROLL for (int i = 0; i < group; i++, ahead.advance()) {
                FY_UNROLL for (int k = 0; k < 2; k++) {
                    if (ahead.left > 0 && ahead.j < side.parts[k])
                        parts[i][k] = same_bits<Stored>(
                            load_global<sizeof(Stored)>(ahead.address + k * side.second_part));
                }
            }
            FY_UNROLL for (int i = 0; i < group; i++, strip.advance()) {
                if (strip.left > 0)
                    point_of<FY_SRC>(strip) = {convert(parts[i][0]), convert(parts[i][1])};
            }
        }
    }

    /* The slots of a group are looked up together, so that their latencies overlap. */
    template <int Side, class Body>
    FY_DEVICE void for_points(Strip strip, Body body) const {
        constexpr int group = 4;
        FY_NO_UNROLL while (strip.left > (group - 1) * strip.left_step) {
            Strip each[group];
            Point *points[group];
            FY_UNROLL for (int i = 0; i < group; i++, strip.advance()) {
                each[i] = strip;
                points[i] = &point_of<Side>(strip);
            }
            FY_UNROLL for (int i = 0; i < group; i++) body(each[i], *points[i]);
        }
        FY_NO_UNROLL for (; strip.left > 0; strip.advance()) body(strip, point_of<Side>(strip));
    }

    FY_DEVICE void load_batch(const Batch &batch) const {
        const fy_sweep_side &side = plan.side[FY_SRC];
        auto fetch_point = [](const Strip &at, Point &z) {
            fetch<sizeof(Point)>(reinterpret_cast<char *>(&z), at.address);
        };
        for_strips<FY_SRC>(batch, [&](const Strip &strip) {
            if (!side.is_whole)
                return with_reader<Real>(side.part_type, [&](auto stored, auto convert) {
                    load_parts<decltype(stored)>(strip, convert);
                });
            if (side.parts[0] == side.points) return for_points<FY_SRC>(strip, fetch_point);
            for_points<FY_SRC>(strip, [&](const Strip &at, Point &z) {
                if (at.j < side.parts[0])
                    fetch_point(at, z);
                else
                    z = {};
            });
        });
        await_fetches();
    }

    FY_DEVICE void store_batch(const Batch &batch) const {
        const fy_sweep_side &side = plan.side[FY_DST];
        const auto factor = static_cast<Real>(plan.factor);
        auto write = [](char *to, auto value) {
            store_global<sizeof value>(to, same_bits<Bits<sizeof value>>(value));
        };
        for_strips<FY_DST>(batch, [&](const Strip &strip) {
            if (side.is_whole)
                return for_points<FY_DST>(
                    strip, [&](const Strip &at, Point z) { write(at.address, z * factor); });
            for_points<FY_DST>(strip, [&](const Strip &at, Point z) {
                write(at.address, z.re * factor);
                if (side.parts[1]) write(at.address + side.second_part, z.im * factor);
            });
        });
    }
};

} // namespace fy
