/* The sweep kernel's stages: a radix that fits in a thread's registers, or one large prime. */
#pragma once

#include "backend/cuda/sweep/batches.cuh"

namespace fy {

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

template <class Real>
struct StageRunner : BatchMover<Real> {
    using Point = Complex<Real>;
    using Base = BatchMover<Real>;
    using Base::plan, Base::shared, Base::point, Base::for_each, Base::for_signals,
        Base::filter_slot;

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
                const auto twiddles =
                    table_entry<Twiddles<Real>>(shared, stage.twiddles_start, column);
                FY_UNROLL for (int k = 1; k < Radix; k++) x[k] = x[k] * twiddles.power(k);
            }
            if (!has_twiddles || twiddles_first)
                return dft(x, [&](int k, Point term) { first[k * stage.stride] = term; });
            const auto twiddles = table_entry<Twiddles<Real>>(shared, stage.twiddles_start, column);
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
                table_entry<uint16_t>(shared, plan.powers_start, exponent) =
                    static_cast<uint16_t>(power);
            table_entry<Point>(shared, plan.prime_roots_start, exponent) = root<Real>(power, prime);
        });
    }

    /* Calls body(the butterfly's points, its column of the folded points, i) for i below `count`.
     */
    template <class Body>
    FY_DEVICE void for_prime_butterflies(uint32_t count, Body body) const {
        const fy_sweep_stage &stage = plan.stage[plan.stages - 1];
        for_each(plan.prime_butterflies.value * count, [&](uint32_t i) {
            uint32_t number = take_digit(i, plan.prime_butterflies), unused = 0;
            Point *const folded = &table_entry<Point>(shared, plan.folded_start, number);
            const uint32_t signal = take_digit(number, plan.signals) * plan.signal_pitch;
            body(locate_butterfly(stage, signal, number, stage.radix.value, unused), folded, i);
        });
    }

    /* The rows of the folded points are sums and turned differences, and then the first points. */
    FY_DEVICE void fold_prime() const {
        const uint32_t prime = plan.stage[plan.stages - 1].radix.value;
        const uint32_t row = plan.prime_butterflies.value;
        for_prime_butterflies(
            plan.pairs / FY_PRIME_PAIRS, [&](Point *x, Point *folded, uint32_t group) {
                if (group == 0) folded[2 * plan.pairs * row] = x[0];
                FY_UNROLL for (uint32_t i = 0; i < FY_PRIME_PAIRS; i++) {
                    const uint32_t a = group * FY_PRIME_PAIRS + i,
                                   j = table_entry<uint16_t>(shared, plan.powers_start, a);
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
            const Point *roots = &table_entry<Point>(shared, plan.prime_roots_start, group * n);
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
                const uint32_t term =
                    table_entry<uint16_t>(shared, plan.powers_start, group * n + k);
                x[term] = even[k] + odd[k];
                x[prime - term] = even[k] - odd[k];
            }
        });
    }
};

} // namespace fy
