/* The sweep kernel. plan/sweep_kernel.h has its method. */
#pragma once

#include "backend/cuda/sweep/stages.cuh"

namespace fy {

/* One thread's part in each phase. A barrier stands between each phase and the next. */
template <class Real>
struct Sweeper : StageRunner<Real> {
    using Point = Complex<Real>;
    using Base = StageRunner<Real>;
    using Base::plan, Base::shared, Base::point, Base::slot_of, Base::for_each, Base::for_signals,
        Base::filter_slot;

    FY_DEVICE uint32_t natural_slot(uint32_t j) const {
        const uint32_t column = take_digit(j, plan.row_length);
        return j * plan.row_pitch + column;
    }

    FY_DEVICE uint32_t reversed_slot(uint32_t k) const {
        uint32_t slot = 0;
        FY_NO_UNROLL for (int s = 0; s < plan.stages; s++) {
            slot += take_digit(k, plan.stage[s].radix) * plan.stage[s].stride;
        }
        return slot;
    }

    /* An inverse transform is a forward one whose results are stored backwards. */
    FY_DEVICE void write_tables() const {
        const uint32_t n = plan.points;
        for_each(n + 1, [&](uint32_t j) {
            const uint32_t k = plan.is_inverse && j > 0 ? n - j : j;
            const uint32_t result = plan.is_chirped ? natural_slot(k) : reversed_slot(k);
            table_entry<uint16_t>(shared, plan.side[FY_SRC].slots_start, j) =
                static_cast<uint16_t>(j < n ? natural_slot(j) : plan.spare_slot);
            table_entry<uint16_t>(shared, plan.side[FY_DST].slots_start, j) =
                static_cast<uint16_t>(j < n ? result : plan.spare_slot);
            if (plan.is_chirped && j < n)
                table_entry<Point>(shared, plan.chirp_start, j) =
                    root<Real>(j * j % (2 * n), 2 * n);
            if (!plan.real_twiddles_start || 2 * j > n) return;
            const Point twiddle = root<Real>(j, 2 * n).times_minus_i();
            table_entry<Point>(shared, plan.real_twiddles_start, j) =
                plan.is_inverse ? twiddle.conjugate() : twiddle;
        });
        FY_NO_UNROLL for (int s = 0; s + 1 < plan.stages; s++) {
            const fy_sweep_stage &stage = plan.stage[s];
            for_each(2 * stage.span.value, [&](uint32_t i) {
                table_entry<Point>(shared, stage.twiddles_start, i) =
                    root<Real>(i / 2 * (i % 2 && stage.radix.value > 4 ? 4 : 1),
                               stage.span.value * stage.radix.value);
            });
        }
    }

    /* Turns the spectrum of packed real values into twice their own, or theirs into the packed one.
     * The constant and Nyquist terms are real, whatever imaginary parts they are given. */
    FY_DEVICE void mix_mirrored_terms(int side) const {
        for_signals(plan.signals, plan.points / 2 + 1, [&](uint32_t signal, uint32_t k) {
            Point &low = point(signal + slot_of(side, k));
            Point &high = point(signal + slot_of(side, plan.points - k));
            Point a = low, b = (k == 0 && side == FY_DST ? low : high).conjugate();
            if (k == 0 && side == FY_SRC) a.im = b.im = 0;
            const Point turned = (a - b) * table_entry<Point>(shared, plan.real_twiddles_start, k);
            low = a + b + turned;
            high = (a + b - turned).conjugate();
        });
    }

    FY_DEVICE void halve_constant_terms() const {
        for_signals(plan.signals, 1, [&](uint32_t signal, uint32_t) {
            point(signal) = {point(signal).re / 2, 0};
        });
    }

    FY_DEVICE void write_filter() const {
        const uint32_t n = plan.padded.value;
        for_each(n, [&](uint32_t j) {
            const uint32_t distance = j < n - j ? j : n - j;
            point(filter_slot() + natural_slot(j)) =
                distance < plan.points
                    ? table_entry<Point>(shared, plan.chirp_start, distance).conjugate() *
                          (Real{1} / static_cast<Real>(n))
                    : Point{};
        });
    }

    /* The convolution's inverse transform is a forward one between two conjugations. */
    FY_DEVICE void apply_filter() const {
        for_signals(plan.signals, plan.padded.value, [&](uint32_t signal, uint32_t j) {
            const uint32_t slot = natural_slot(j);
            point(signal + slot) = (point(signal + slot) * point(filter_slot() + slot)).conjugate();
        });
    }

    FY_DEVICE void apply_chirp(bool is_after) const {
        for_signals(plan.signals, is_after ? plan.points : plan.padded.value,
                    [&](uint32_t signal, uint32_t j) {
                        Point &z = point(signal + natural_slot(j));
                        z = j >= plan.points ? Point{}
                                             : (is_after ? z.conjugate() : z) *
                                                   table_entry<Point>(shared, plan.chirp_start, j);
                    });
    }
};

/* `phase` calls its argument with the Sweeper of each thread, and then waits for them all. The
 * filter goes round the same loop as a batch, so that the stages are compiled only once. */
template <class Phase>
FY_DEVICE void sweep_block(const fy_sweep_plan &plan, uint32_t block, Phase phase) {
    phase([](auto s) { s.write_tables(); });
    if (plan.generator) phase([](auto s) { s.write_prime_tables(); });
    bool is_filter = plan.is_chirped;
    FY_NO_UNROLL for (uint32_t number = block; number < plan.batches; is_filter = false) {
        if (is_filter) {
            phase([](auto s) { s.write_filter(); });
        } else {
            phase([&](auto s) { s.load_batch(locate_batch(plan, number)); });
            if (plan.real_step == FY_PACK_BEFORE)
                phase([](auto s) { s.mix_mirrored_terms(FY_SRC); });
            if (plan.real_step == FY_HALVE_BEFORE) phase([](auto s) { s.halve_constant_terms(); });
            if (plan.is_chirped) phase([](auto s) { s.apply_chirp(false); });
        }
        const int stages = plan.stages - (plan.generator != 0);
        const int turns = plan.is_chirped && !is_filter ? 2 * stages : stages;
        FY_NO_UNROLL for (int turn = 0; turn < turns; turn++) {
            if (turn == stages) phase([](auto s) { s.apply_filter(); });
            const fy_sweep_stage &stage = plan.stage[turn < stages ? turn : turns - 1 - turn];
            phase([&](auto s) { s.run_stage(stage, is_filter, turn >= stages); });
        }
        if (is_filter) continue;
        if (plan.generator) {
            phase([](auto s) { s.fold_prime(); });
            phase([](auto s) { s.sum_prime(); });
        }
        if (plan.is_chirped) phase([](auto s) { s.apply_chirp(true); });
        if (plan.real_step == FY_UNPACK_AFTER) phase([](auto s) { s.mix_mirrored_terms(FY_DST); });
        phase([&](auto s) { s.store_batch(locate_batch(plan, number)); });
        number += plan.blocks;
    }
}

} // namespace fy
