/* Forward DFTs of a few points, in registers. Every loop unrolls, so the roots of unity become
 * constants in the instructions. */
#pragma once

#include "backend/cuda/access.cuh"

namespace fy {

template <class Real>
struct alignas(2 * sizeof(Real)) Complex {
    Real re, im;

    FY_DEVICE Complex operator+(Complex b) const { return {re + b.re, im + b.im}; }
    FY_DEVICE Complex operator-(Complex b) const { return {re - b.re, im - b.im}; }
    FY_DEVICE Complex operator*(Real b) const { return {re * b, im * b}; }
    FY_DEVICE Complex operator*(Complex b) const {
        return {re * b.re - im * b.im, re * b.im + im * b.re};
    }
    FY_DEVICE Complex conjugate() const { return {re, -im}; }
    FY_DEVICE Complex times_minus_i() const { return {im, -re}; }
};

/* exp(-2 pi i k / N) for each k, by Taylor's series within a quarter turn. */
template <int N>
struct Roots {
    double re[N] = {}, im[N] = {};

    FY_DEVICE constexpr Roots() {
        for (int k = 0; k < N; k++) {
            const int quarters = (8 * k + N) / (2 * N);
            const double angle = 1.57079632679489661923 * (4 * k - quarters * N) / N;
            double cosine = 1, sine = 1;
            for (int order = 24; order > 0; order -= 2) {
                cosine = 1 - cosine * angle * angle / (order * (order - 1));
                sine = 1 - sine * angle * angle / (order * (order + 1));
            }
            const double turned[] = {cosine, -sine * angle, -cosine, sine * angle};
            re[k] = turned[quarters % 4];
            im[k] = turned[(quarters + 1) % 4];
        }
    }
};

template <int N, class Real>
FY_DEVICE Complex<Real> times_root(Complex<Real> z, int k) {
    constexpr Roots<N> roots;
    if (k == 0) return z;
    if (4 * k == N) return z.times_minus_i();
    return z * Complex<Real>{static_cast<Real>(roots.re[k]), static_cast<Real>(roots.im[k])};
}

/* Terms j and N - j meet conjugate roots, so their sum and difference give two results at once.
 * Each result goes to `emit` as soon as it is known, which frees its registers. */
template <int N, class Real, class Emit>
FY_DEVICE void prime_dft(Complex<Real> (&x)[N], Emit emit) {
    constexpr Roots<N> roots;
    Complex<Real> total = x[0];
    FY_UNROLL for (int j = 1; j <= N / 2; j++) {
        const Complex<Real> sum = x[j] + x[N - j];
        x[N - j] = (x[j] - x[N - j]).times_minus_i();
        x[j] = sum;
        total = total + sum;
    }
    emit(0, total);
    FY_UNROLL for (int k = 1; k <= N / 2; k++) {
        Complex<Real> even = x[0], odd = x[N - 1] * static_cast<Real>(-roots.im[k]);
        FY_UNROLL for (int j = 1; j <= N / 2; j++) {
            even = even + x[j] * static_cast<Real>(roots.re[j * k % N]);
            if (j > 1) odd = odd + x[N - j] * static_cast<Real>(-roots.im[j * k % N]);
        }
        emit(k, even + odd);
        emit(N - k, even - odd);
    }
}

/* A composite radix has one of these factors. */
FY_DEVICE constexpr int first_factor(int n) {
    for (int factor = 4; factor > 1; factor--)
        if (n % factor == 0 && n > factor) return factor;
    return n;
}

/* Calls emit(k, term k of the DFT of x) for each k. N is A times B. Where those have no common
 * factor, Good and Thomas's order of the points needs no twiddles between them. */
template <int N, class Real, class Emit>
FY_DEVICE void dft(Complex<Real> (&x)[N], Emit emit) {
    constexpr int A = first_factor(N), B = N / A;
    if constexpr (N == 2) {
        emit(0, x[0] + x[1]);
        emit(1, x[0] - x[1]);
    } else if constexpr (B == 1) {
        prime_dft(x, emit);
    } else {
        constexpr bool are_coprime = A % B != 0 && B % A != 0;
        Complex<Real> rows[A][B];
        FY_UNROLL for (int b = 0; b < B; b++) {
            Complex<Real> column[A];
            FY_UNROLL for (int a = 0; a < A; a++) column[a] =
                x[(a * B + b * (are_coprime ? A : 1)) % N];
            dft(column, [&](int a, Complex<Real> term) {
                rows[a][b] = are_coprime ? term : times_root<N>(term, a * b);
            });
        }
        FY_UNROLL for (int a = 0; a < A; a++) {
            dft(rows[a], [&](int b, Complex<Real> term) {
                int k = a + A * b;
                FY_UNROLL for (int i = 0; are_coprime && i < B; i++) {
                    if ((a + A * i) % B == b) k = a + A * i;
                }
                emit(k, term);
            });
        }
    }
}

} // namespace fy
