/* The sweep kernel. plan/sweep_kernel.h has its method. */
#pragma once

#include "backend/cuda/butterflies.cuh"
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

/* A butterfly's twiddles are the powers of one root. Two stored powers keep the products short. */
template <class Real>
struct alignas(FY_VECTOR_BYTES) Twiddles {
    Complex<Real> first, fourth;

    FY_DEVICE Complex<Real> power(int k) const {
        const Complex<Real> second = first * first, eighth = fourth * fourth;
        const Complex<Real> low[] = {{}, first, second, second * first};
        const Complex<Real> high[] = {
            {}, fourth, eighth, eighth * fourth, eighth * eighth, eighth * eighth * fourth};
        return k < 4 ? low[k] : k % 4 == 0 ? high[k / 4] : high[k / 4] * low[k % 4];
    }
};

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

/* Calls `body` with a function that reads one real value of the type from an address. */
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

/* One thread's part in each phase. A barrier stands between each phase and the next. */
template <class Real>
struct Sweeper {
    using Point = Complex<Real>;

    const fy_sweep_plan &plan;
    char *const shared;
    const uint32_t thread;

    template <class Entry>
    FY_DEVICE Entry &entry(uint32_t start, uint32_t index) const {
        return table_entry<Entry>(shared, start, index);
    }
    FY_DEVICE Point &point(uint32_t slot) const { return entry<Point>(0, slot); }
    FY_DEVICE uint32_t slot_of(int side, uint32_t j) const {
        return entry<uint16_t>(plan.side[side].slots_start, j);
    }

    /* The chirp's spectrum lies after the batch, as one more signal. */
    FY_DEVICE uint32_t filter_slot() const { return plan.signals.value * plan.signal_pitch; }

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

    /* An inverse transform is a forward one whose results are stored backwards. */
    FY_DEVICE void write_tables() const {
        const uint32_t n = plan.points;
        for_each(n + 1, [&](uint32_t j) {
            const uint32_t k = plan.is_inverse && j > 0 ? n - j : j;
            const uint32_t result = plan.is_chirped ? natural_slot(k) : reversed_slot(k);
            entry<uint16_t>(plan.side[FY_SRC].slots_start, j) =
                static_cast<uint16_t>(j < n ? natural_slot(j) : plan.spare_slot);
            entry<uint16_t>(plan.side[FY_DST].slots_start, j) =
                static_cast<uint16_t>(j < n ? result : plan.spare_slot);
            if (plan.is_chirped && j < n)
                entry<Point>(plan.chirp_start, j) = root<Real>(j * j % (2 * n), 2 * n);
            if (!plan.real_twiddles_start || 2 * j > n) return;
            const Point twiddle = root<Real>(j, 2 * n).times_minus_i();
            entry<Point>(plan.real_twiddles_start, j) =
                plan.is_inverse ? twiddle.conjugate() : twiddle;
        });
        FY_NO_UNROLL for (int s = 0; s + 1 < plan.stages; s++) {
            const fy_sweep_stage &stage = plan.stage[s];
            for_each(2 * stage.span.value, [&](uint32_t i) {
                entry<Point>(stage.twiddles_start, i) =
                    root<Real>(i / 2 * (i % 2 && stage.radix.value > 4 ? 4 : 1),
                               stage.span.value * stage.radix.value);
            });
        }
    }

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

    /* The first point of a signal's butterfly, and its place among the twiddles. */
    FY_DEVICE Point *locate_butterfly(const fy_sweep_stage &stage, uint32_t signal, uint32_t number,
                                      uint32_t radix, uint32_t &column) const {
        const uint32_t row = take_digit(number, stage.rows);
        column = take_digit(number, stage.span);
        return &point(signal + row * plan.row_pitch + number * radix * stage.span.value + column);
    }

    /* With its twiddles first, a stage is one of a decimation in time, which undoes the order. */
    template <int Radix>
    FY_DEVICE void run_butterflies(const fy_sweep_stage &stage, const fy_divisor &signals,
                                   uint32_t first_slot, bool twiddles_first) const {
        for_signals(signals, stage.butterflies, [&](uint32_t signal, uint32_t number) {
            uint32_t column = 0;
            Point *const first =
                locate_butterfly(stage, first_slot + signal, number, Radix, column);
            Point x[Radix];
            FY_UNROLL for (int k = 0; k < Radix; k++) x[k] = first[k * stage.stride];
            const bool has_twiddles = stage.span.value > 1;
            if (has_twiddles && twiddles_first) {
                const auto twiddles = entry<Twiddles<Real>>(stage.twiddles_start, column);
                FY_UNROLL for (int k = 1; k < Radix; k++) x[k] = x[k] * twiddles.power(k);
            }
            if (!has_twiddles || twiddles_first)
                return dft(x, [&](int k, Point term) { first[k * stage.stride] = term; });
            const auto twiddles = entry<Twiddles<Real>>(stage.twiddles_start, column);
            dft(x, [&](int k, Point term) {
                first[k * stage.stride] = k == 0 ? term : term * twiddles.power(k);
            });
        });
    }

    FY_DEVICE void run_stage(const fy_sweep_stage &stage, bool is_filter,
                             bool twiddles_first) const {
        const fy_divisor signals = is_filter ? fy_divisor{1, 1, 0} : plan.signals;
        const uint32_t first_slot = is_filter ? filter_slot() : 0;
#define FY_CASE(radix)                                                                             \
    case radix: return run_butterflies<radix>(stage, signals, first_slot, twiddles_first);
        switch (stage.radix.value) {
            FY_CASE(2)
            FY_CASE(3)
            FY_CASE(4)
            FY_CASE(5)
            FY_CASE(6)
            FY_CASE(7)
            FY_CASE(8)
            FY_CASE(9)
            FY_CASE(10)
            FY_CASE(11)
            FY_CASE(12)
            FY_CASE(13)
            FY_CASE(14)
            FY_CASE(15) FY_CASE(16) FY_CASE(17) FY_CASE(19) default : FY_CASE(FY_LARGEST_RADIX)
        }
#undef FY_CASE
    }

    /* In the order of a generator's powers, a prime's DFT is a correlation (Rader), so that each
     * term reads the same table of roots, one place further on. */
    FY_DEVICE void write_prime_tables() const {
        const uint32_t prime = plan.stage[plan.stages - 1].radix.value;
        for_each(2 * plan.pairs, [&](uint32_t exponent) {
            uint32_t power = 1, square = plan.generator;
            for (uint32_t bits = exponent; bits; bits /= 2, square = square * square % prime)
                if (bits % 2) power = power * square % prime;
            if (exponent < plan.pairs)
                entry<uint16_t>(plan.powers_start, exponent) = static_cast<uint16_t>(power);
            entry<Point>(plan.prime_roots_start, exponent) = root<Real>(power, prime);
        });
    }

    /* Calls body(the butterfly's points, its column of the folded points, i) for i below `count`.
     */
    template <class Body>
    FY_DEVICE void for_prime_butterflies(uint32_t count, Body body) const {
        const fy_sweep_stage &stage = plan.stage[plan.stages - 1];
        for_each(plan.prime_butterflies.value * count, [&](uint32_t i) {
            uint32_t number = take_digit(i, plan.prime_butterflies), unused = 0;
            Point *const folded = &entry<Point>(plan.folded_start, number);
            const uint32_t signal = take_digit(number, plan.signals) * plan.signal_pitch;
            body(locate_butterfly(stage, signal, number, stage.radix.value, unused), folded, i);
        });
    }

    /* The rows of the folded points are sums and turned differences, and then the first points. */
    FY_DEVICE void fold_prime() const {
        const uint32_t prime = plan.stage[plan.stages - 1].radix.value;
        const uint32_t row = plan.prime_butterflies.value;
        for_prime_butterflies(plan.pairs / FY_PRIME_PAIRS,
                              [&](Point *x, Point *folded, uint32_t group) {
                                  if (group == 0) folded[2 * plan.pairs * row] = x[0];
                                  FY_UNROLL for (uint32_t i = 0; i < FY_PRIME_PAIRS; i++) {
                                      const uint32_t a = group * FY_PRIME_PAIRS + i,
                                                     j = entry<uint16_t>(plan.powers_start, a);
                                      const Point low = a < prime / 2 ? x[j] : Point{},
                                                  high = a < prime / 2 ? x[prime - j] : Point{};
                                      folded[2 * a * row] = low + high;
                                      folded[(2 * a + 1) * row] = (high - low).times_minus_i();
                                  }
                              });
    }

    FY_DEVICE void sum_prime() const {
        constexpr uint32_t n = FY_PRIME_PAIRS;
        const uint32_t prime = plan.stage[plan.stages - 1].radix.value;
        const uint32_t row = plan.prime_butterflies.value;
        for_prime_butterflies(plan.pairs / n, [&](Point *x, const Point *folded, uint32_t group) {
            const Point *roots = &entry<Point>(plan.prime_roots_start, group * n);
            Point total = folded[2 * plan.pairs * row], even[n], odd[n] = {}, window[n];
            FY_UNROLL for (uint32_t k = 0; k < n; k++) {
                even[k] = total;
                window[k] = roots[k];
            }
            FY_NO_UNROLL for (uint32_t a = 0; a < plan.pairs; a += n) {
                FY_UNROLL for (uint32_t i = 0; i < n; i++, folded += 2 * row) {
                    const Point sum = folded[0], difference = folded[row];
                    total = total + sum;
                    FY_UNROLL for (uint32_t k = 0; k < n; k++) {
                        even[k] = even[k] + sum * window[(i + k) % n].re;
                        odd[k] = odd[k] + difference * window[(i + k) % n].im;
                    }
                    window[i] = roots[a + i + n];
                }
            }
            if (group == 0) x[0] = total;
            FY_UNROLL for (uint32_t k = 0; k < n; k++) {
                if (group * n + k >= prime / 2) continue;
                const uint32_t term = entry<uint16_t>(plan.powers_start, group * n + k);
                x[term] = even[k] + odd[k];
                x[prime - term] = even[k] - odd[k];
            }
        });
    }

    /* Turns the spectrum of packed real values into twice their own, or theirs into the packed one.
     * The constant and Nyquist terms are real, whatever imaginary parts they are given. */
    FY_DEVICE void mix_mirrored_terms(int side) const {
        for_signals(plan.signals, plan.points / 2 + 1, [&](uint32_t signal, uint32_t k) {
            Point &low = point(signal + slot_of(side, k));
            Point &high = point(signal + slot_of(side, plan.points - k));
            Point a = low, b = (k == 0 && side == FY_DST ? low : high).conjugate();
            if (k == 0 && side == FY_SRC) a.im = b.im = 0;
            const Point turned = (a - b) * entry<Point>(plan.real_twiddles_start, k);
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
                distance < plan.points ? entry<Point>(plan.chirp_start, distance).conjugate() *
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
                                                   entry<Point>(plan.chirp_start, j);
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
