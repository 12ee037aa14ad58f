/* The real and complex part of functions.h, which includes it once for each precision. */
#include <ferry/detail/macros.h>

#define FERRY_PAIR_ FY_PAIR
#define FERRY_REAL_ FY_REAL
#define FERRY_NAMED_ FY_OF_PAIR
#define FERRY_MATH_ FY_MATH
#include <ferry/detail/complex_functions.h>

FY_INLINE FY_PAIR FY_OF_REAL(pair)(FY_REAL re, FY_REAL im) { return FY_OF_PAIR(complex)(re, im); }

FY_INLINE FY_REAL FY_OF_REAL(remainder)(FY_REAL a, FY_REAL b) {
    const FY_REAL rest = FY_MATH(fmod)(a, b);
    return rest == 0 ? FY_MATH(copysign)((FY_REAL)0, b) : (rest < 0) != (b < 0) ? rest + b : rest;
}

/* floor(a / b) would disagree with the remainder where the quotient rounds up to a whole number. */
FY_INLINE FY_REAL FY_OF_REAL(floor_divide)(FY_REAL a, FY_REAL b) {
    if (b == 0) return a / b;
    const FY_REAL rest = FY_MATH(fmod)(a, b);
    const FY_REAL whole = (a - rest) / b - (rest != 0 && (rest < 0) != (b < 0) ? 1.0F : 0.0F);
    const FY_REAL below = FY_MATH(floor)(whole);
    return whole == 0             ? FY_MATH(copysign)((FY_REAL)0, a / b)
           : whole - below > 0.5F ? below + 1
                                  : below;
}

/* A square is exact, which no vector library's pow promises. */
FY_INLINE FY_REAL FY_OF_REAL(power)(FY_REAL a, FY_REAL b) {
    const FY_REAL general = FY_MATH(pow)(a, b);
    return b == 2 ? a * a : general;
}

FY_INLINE FY_PAIR FY_OF_PAIR(divide)(FY_PAIR a, FY_PAIR b) {
    /* A complex zero has no sign to give the infinities. */
    if (b.re == 0 && b.im == 0) b.re = 0;
    return FY_OF_PAIR(cdiv)(a, b);
}

FY_INLINE FY_PAIR FY_OF_PAIR(sign)(FY_PAIR z) {
    const FY_REAL size = FY_OF_PAIR(cabs)(z);
    return size == 0 ? FY_OF_PAIR(complex)(0, 0) : FY_OF_PAIR(complex)(z.re / size, z.im / size);
}

FY_INLINE FY_PAIR FY_OF_PAIR(sqrt)(FY_PAIR z) {
    const FY_REAL re = FY_MATH(fabs)(z.re), im = FY_MATH(fabs)(z.im);
    if (im == FY_INFINITY || (re == 0 && im == 0)) return FY_OF_PAIR(complex)(im, z.im);
    /* Scaling by a square keeps the sum from overflowing, and subnormals from losing digits. */
    const FY_REAL scale = re > 1 || im > 1 ? 0.5F : 0x1p30F, square = scale * scale;
    const FY_REAL larger =
        FY_MATH(sqrt)((re * square + FY_MATH(hypot)(re * square, im * square)) / 2) / scale;
    const FY_REAL smaller = im / (2 * larger);
    return FY_OF_PAIR(complex)(z.re < 0 ? smaller : larger,
                               FY_MATH(copysign)(z.re < 0 ? larger : smaller, z.im));
}

FY_INLINE FY_PAIR FY_OF_PAIR(log)(FY_PAIR z) {
    /* The modulus of a large number could overflow, and that of a tiny one lose digits. */
    const FY_REAL reach = FY_MATH(fabs)(z.re) + FY_MATH(fabs)(z.im);
    const FY_REAL doublings = reach > 0x1p100F ? -64.0F : reach < 0x1p-100F ? 64.0F : 0.0F;
    const FY_REAL scale = doublings < 0 ? 0x1p-64F : doublings > 0 ? 0x1p64F : 1.0F;
    const FY_REAL size = FY_OF_PAIR(cabs)(FY_OF_PAIR(cscale)(z, scale));
    return FY_OF_PAIR(complex)(FY_MATH(log)(size) - doublings * (FY_REAL)0.6931471805599453,
                               FY_OF_PAIR(carg)(z));
}

FY_INLINE FY_PAIR FY_OF_PAIR(power)(FY_PAIR a, FY_PAIR b) {
    /* Up to here, as in NumPy, a whole exponent multiplies, so that 1j ** 2 is exactly -1. */
    enum { MOST_MULTIPLIED = 100 };
    const FY_PAIR one = FY_OF_PAIR(complex)(1, 0);
    const FY_REAL size = FY_MATH(fabs)(b.re);
    if (b.im == 0 && size < MOST_MULTIPLIED && size == FY_MATH(floor)(size)) {
        FY_PAIR result = one;
        for (int bits = (int)size; bits > 0; bits >>= 1, a = FY_OF_PAIR(cmul)(a, a))
            if (bits & 1) result = FY_OF_PAIR(cmul)(result, a);
        return b.re < 0 ? FY_OF_PAIR(divide)(one, result) : result;
    }
    if (a.re == 0 && a.im == 0 && b.re > 0) return FY_OF_PAIR(complex)(0, 0);
    return FY_OF_PAIR(cexp)(FY_OF_PAIR(cmul)(b, FY_OF_PAIR(log)(a)));
}

/* A factor of 0 wins over an infinite one, so that a real argument has a real result. */
FY_INLINE FY_REAL FY_OF_REAL(times)(FY_REAL size, FY_REAL factor) {
    return factor == 0 ? factor * FY_MATH(copysign)((FY_REAL)1, size) : size * factor;
}

FY_INLINE FY_PAIR FY_OF_PAIR(sinh)(FY_PAIR z) {
    return FY_OF_PAIR(complex)(FY_MATH(sinh)(z.re) * FY_MATH(cos)(z.im),
                               FY_OF_REAL(times)(FY_MATH(cosh)(z.re), FY_MATH(sin)(z.im)));
}

FY_INLINE FY_PAIR FY_OF_PAIR(cosh)(FY_PAIR z) {
    return FY_OF_PAIR(complex)(FY_MATH(cosh)(z.re) * FY_MATH(cos)(z.im),
                               FY_OF_REAL(times)(FY_MATH(sinh)(z.re), FY_MATH(sin)(z.im)));
}

/* The addition rule, in terms that cannot overflow. */
FY_INLINE FY_PAIR FY_OF_PAIR(tanh)(FY_PAIR z) {
    const FY_REAL t = FY_MATH(tanh)(z.re), u = FY_MATH(tan)(z.im), sech = 1 / FY_MATH(cosh)(z.re);
    const FY_REAL divisor = 1 + t * t * u * u;
    return FY_OF_PAIR(complex)(t * (1 + u * u) / divisor, u * sech * sech / divisor);
}

FY_INLINE FY_PAIR FY_OF_PAIR(times_i)(FY_PAIR z) { return FY_OF_PAIR(complex)(-z.im, z.re); }
FY_INLINE FY_PAIR FY_OF_PAIR(over_i)(FY_PAIR z) { return FY_OF_PAIR(complex)(z.im, -z.re); }

FY_INLINE FY_PAIR FY_OF_PAIR(sin)(FY_PAIR z) {
    return FY_OF_PAIR(over_i)(FY_OF_PAIR(sinh)(FY_OF_PAIR(times_i)(z)));
}

FY_INLINE FY_PAIR FY_OF_PAIR(cos)(FY_PAIR z) { return FY_OF_PAIR(cosh)(FY_OF_PAIR(times_i)(z)); }

FY_INLINE FY_PAIR FY_OF_PAIR(tan)(FY_PAIR z) {
    return FY_OF_PAIR(over_i)(FY_OF_PAIR(tanh)(FY_OF_PAIR(times_i)(z)));
}

#undef FY_REAL
#undef FY_PAIR
#undef FY_OF_REAL
#undef FY_OF_PAIR
#undef FY_MATH
