/* The functions behind kernel.h's complex arithmetic. It is included once for each precision, with
 * FERRY_PAIR_, FERRY_REAL_, FERRY_NAMED_(name) and FERRY_MATH_(name) set. */

FERRY_INLINE_ FERRY_PAIR_ FERRY_NAMED_(complex)(FERRY_REAL_ re, FERRY_REAL_ im) {
    const FERRY_PAIR_ z = {re, im};
    return z;
}

FERRY_INLINE_ FERRY_PAIR_ FERRY_NAMED_(cadd)(FERRY_PAIR_ a, FERRY_PAIR_ b) {
    return FERRY_NAMED_(complex)(a.re + b.re, a.im + b.im);
}

FERRY_INLINE_ FERRY_PAIR_ FERRY_NAMED_(csub)(FERRY_PAIR_ a, FERRY_PAIR_ b) {
    return FERRY_NAMED_(complex)(a.re - b.re, a.im - b.im);
}

FERRY_INLINE_ FERRY_PAIR_ FERRY_NAMED_(cmul)(FERRY_PAIR_ a, FERRY_PAIR_ b) {
    return FERRY_NAMED_(complex)(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

/* Smith's method, which squares neither part and so does not overflow before the result does. */
FERRY_INLINE_ FERRY_PAIR_ FERRY_NAMED_(cdiv)(FERRY_PAIR_ a, FERRY_PAIR_ b) {
    if (b.im == 0) return FERRY_NAMED_(complex)(a.re / b.re, a.im / b.re);
    if (FERRY_MATH_(fabs)(b.re) < FERRY_MATH_(fabs)(b.im)) {
        a = FERRY_NAMED_(complex)(a.im, -a.re);
        b = FERRY_NAMED_(complex)(b.im, -b.re);
    }
    const FERRY_REAL_ ratio = b.im / b.re, divisor = b.re + b.im * ratio;
    return FERRY_NAMED_(complex)((a.re + a.im * ratio) / divisor, (a.im - a.re * ratio) / divisor);
}

FERRY_INLINE_ FERRY_PAIR_ FERRY_NAMED_(cscale)(FERRY_PAIR_ z, FERRY_REAL_ factor) {
    return FERRY_NAMED_(complex)(z.re * factor, z.im * factor);
}

FERRY_INLINE_ FERRY_PAIR_ FERRY_NAMED_(conj)(FERRY_PAIR_ z) {
    return FERRY_NAMED_(complex)(z.re, -z.im);
}

FERRY_INLINE_ FERRY_REAL_ FERRY_NAMED_(cabs)(FERRY_PAIR_ z) {
    return FERRY_MATH_(hypot)(z.re, z.im);
}

FERRY_INLINE_ FERRY_REAL_ FERRY_NAMED_(carg)(FERRY_PAIR_ z) {
    return FERRY_MATH_(atan2)(z.im, z.re);
}

FERRY_INLINE_ FERRY_PAIR_ FERRY_NAMED_(cexp)(FERRY_PAIR_ z) {
    const FERRY_REAL_ size = FERRY_MATH_(exp)(z.re);
    /* An infinite size times a sine of 0 would be NaN. */
    return FERRY_NAMED_(complex)(size * FERRY_MATH_(cos)(z.im),
                                 z.im == 0 ? z.im : size * FERRY_MATH_(sin)(z.im));
}

#undef FERRY_PAIR_
#undef FERRY_REAL_
#undef FERRY_NAMED_
#undef FERRY_MATH_
