/* What every phase of the sweep kernel has: its thread, and the batch in shared memory. */
#pragma once

#include "backend/cuda/sweep/butterflies.cuh"
extern "C" {
#include "plan/sweep_kernel.h"
}

namespace fy {

/* exp(-2 pi i k / n) */
template <class Real>
FY_DEVICE Complex<Real> root(uint32_t k, uint32_t n) {
    const int nearest = static_cast<int>(2 * k > n ? k - n : k);
    const Real half_turns = static_cast<Real>(-2 * nearest) / static_cast<Real>(n);
#ifdef __CUDACC__
    Complex<Real> z;
    sincospi(half_turns, &z.im, &z.re);
    return z;
#else
    return {static_cast<Real>(cos(M_PI * half_turns)), static_cast<Real>(sin(M_PI * half_turns))};
#endif
}

template <class Real>
struct SweepThread {
    using Point = Complex<Real>;

    const fy_sweep_plan &plan;
    char *const shared;
    const uint32_t thread;

    FY_DEVICE Point &point(uint32_t slot) const { return table_entry<Point>(shared, 0, slot); }
    FY_DEVICE uint32_t slot_of(int side, uint32_t j) const {
        return table_entry<uint16_t>(shared, plan.side[side].slots_start, j);
    }

    template <class Body>
    FY_DEVICE void for_each(uint32_t count, Body body) const {
        FY_NO_UNROLL for (uint32_t i = thread; i < count; i += plan.threads) body(i);
    }

    /* Calls body(the signal's first slot, i) for each i below `count` in each signal. */
    template <class Body>
    FY_DEVICE void for_signals(const fy_divisor &signals, uint32_t count, Body body) const {
        for_each(signals.value * count, [&](uint32_t i) {
            const uint32_t signal = take_digit(i, signals);
            body(signal * plan.signal_pitch, i);
        });
    }

    /* The chirp's spectrum lies after the batch, as one more signal. */
    FY_DEVICE uint32_t filter_slot() const { return plan.signals.value * plan.signal_pitch; }
};

} // namespace fy
