/* The lanes' FFT in one precision. lanes.c includes this twice, with REAL and NAMED defined.
 *
 * It is a decimation in frequency, in place, and a table undoes the digit-reversed order of the
 * results. An inverse transform reads them backwards. A length with a large prime factor becomes a
 * convolution with a chirp (Bluestein's algorithm). */

#define vector NAMED(vector)
#define point NAMED(point)
#define scalar NAMED(scalar)
#define tables NAMED(tables)

typedef REAL vector __attribute__((vector_size(VECTOR_BYTES)));
typedef struct {
    vector re, im;
} point;
typedef struct {
    REAL re, im;
} scalar;

typedef struct {
    scalar *roots, *filter, *chirp, *real_twiddles;
    int32_t *reversed; /* where the stages leave each term */
    int32_t *results;  /* where each result lies, and then the spare place of the Nyquist term */
} tables;

static tables NAMED(tables_at)(char *memory, int64_t padded, int64_t points) {
    scalar *roots = (scalar *)memory, *chirp = roots + 2 * padded;
    int32_t *reversed = (int32_t *)(chirp + 2 * (points + 1));
    return (tables){roots, roots + padded, chirp, chirp + points + 1, reversed, reversed + padded};
}

FY_SPECIALISED point NAMED(sum)(point a, point b) { return (point){a.re + b.re, a.im + b.im}; }
FY_SPECIALISED point NAMED(difference)(point a, point b) {
    return (point){a.re - b.re, a.im - b.im};
}
FY_SPECIALISED point NAMED(conjugate)(point a) { return (point){a.re, -a.im}; }
FY_SPECIALISED point NAMED(product)(point a, scalar b) {
    return (point){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/* Between two vectors of complex values, and one of each part. The compiler finds the shuffles. */
FY_SPECIALISED point NAMED(split)(const vector *values) {
    point z;
    for (size_t i = 0; i < VECTOR_BYTES / sizeof(REAL); i++) {
        z.re[i] = ((const REAL *)values)[2 * i];
        z.im[i] = ((const REAL *)values)[2 * i + 1];
    }
    return z;
}

FY_SPECIALISED void NAMED(join)(vector *values, point z) {
    for (size_t i = 0; i < VECTOR_BYTES / sizeof(REAL); i++) {
        ((REAL *)values)[2 * i] = z.re[i];
        ((REAL *)values)[2 * i + 1] = z.im[i];
    }
}

#define sum NAMED(sum)
#define difference NAMED(difference)
#define conjugate NAMED(conjugate)
#define product NAMED(product)

/* A butterfly's points lie `span` apart. Its k-th twiddle is roots[k * turn]. */
typedef struct {
    point *x;
    int64_t span, turn;
    const scalar *roots;
} NAMED(butterfly);
#define butterfly NAMED(butterfly)

FY_SPECIALISED void NAMED(emit)(butterfly b, int k, point term) {
    b.x[k * b.span] = k > 0 && b.turn ? product(term, b.roots[k * b.turn]) : term;
}
#define emit NAMED(emit)

/* Terms k and radix - k are `even` plus and minus -i times `odd`. */
FY_SPECIALISED void NAMED(emit_pair)(butterfly b, int k, int radix, point even, point odd) {
    emit(b, k, (point){even.re + odd.im, even.im - odd.re});
    emit(b, radix - k, (point){even.re - odd.im, even.im + odd.re});
}

FY_SPECIALISED void NAMED(even_butterfly)(butterfly b, int radix) {
    const point low = b.x[0], high = b.x[radix / 2 * b.span];
    if (radix == 2) {
        emit(b, 0, sum(low, high));
        emit(b, 1, difference(low, high));
        return;
    }
    const point second = b.x[b.span], fourth = b.x[3 * b.span];
    emit(b, 0, sum(sum(low, high), sum(second, fourth)));
    emit(b, 2, difference(sum(low, high), sum(second, fourth)));
    NAMED(emit_pair)(b, 1, 4, difference(low, high), difference(second, fourth));
}

/* Points j and radix - j meet conjugate roots. Two pairs of terms share each load. */
FY_SPECIALISED void NAMED(odd_butterfly)(butterfly b, int radix, const scalar *own_roots) {
    point sums[FY_LARGEST_LANE_RADIX / 2], differences[FY_LARGEST_LANE_RADIX / 2];
    const point first = b.x[0];
    point total = first;
    for (int j = 1; j <= radix / 2; j++) {
        sums[j - 1] = sum(b.x[j * b.span], b.x[(radix - j) * b.span]);
        differences[j - 1] = difference(b.x[j * b.span], b.x[(radix - j) * b.span]);
        total = sum(total, sums[j - 1]);
    }
    emit(b, 0, total);
    for (int k = 1; k <= radix / 2; k += 2) {
        point even[2] = {first, first}, odd[2] = {0};
        int power[2] = {0, 0};
        for (int j = 0; j < radix / 2; j++)
            for (int i = 0; i < 2; i++) {
                power[i] += k + i;
                if (power[i] >= radix) power[i] -= radix;
                const scalar root = own_roots[power[i]];
                even[i] = sum(even[i], (point){sums[j].re * root.re, sums[j].im * root.re});
                odd[i] = difference(
                    odd[i], (point){differences[j].re * root.im, differences[j].im * root.im});
            }
        NAMED(emit_pair)(b, k, radix, even[0], odd[0]);
        if (k < radix / 2) NAMED(emit_pair)(b, k + 1, radix, even[1], odd[1]);
    }
}

/* One stage of each transform of `length` points among the `count` from x. */
FY_SPECIALISED void NAMED(butterflies)(point *x, int64_t count, int64_t length, int radix,
                                       const scalar *roots, int64_t padded) {
    const int64_t span = length / radix, unit = padded / length;
    scalar own_roots[FY_LARGEST_LANE_RADIX];
    for (int k = 0; k < radix; k++) own_roots[k] = roots[k * span * unit];
    for (point *first = x; first < x + count; first += length)
        for (int64_t i = 0; i < span; i++) {
            const butterfly b = {first + i, span, i * unit, roots};
            if (radix % 2)
                NAMED(odd_butterfly)(b, radix, own_roots);
            else
                NAMED(even_butterfly)(b, radix);
        }
}

static void NAMED(run_stage)(point *x, int64_t count, int64_t length, int radix,
                             const scalar *roots, int64_t padded) {
    switch (radix) {
    case 2: NAMED(butterflies)(x, count, length, 2, roots, padded); break;
    case 3: NAMED(butterflies)(x, count, length, 3, roots, padded); break;
    case 4: NAMED(butterflies)(x, count, length, 4, roots, padded); break;
    case 5: NAMED(butterflies)(x, count, length, 5, roots, padded); break;
    case 7: NAMED(butterflies)(x, count, length, 7, roots, padded); break;
    default: NAMED(butterflies)(x, count, length, radix, roots, padded);
    }
}

/* Depth first, until the points fit in the cache. */
static void NAMED(run_stages)(const fy_cpu_sweep_plan *plan, const scalar *roots, point *x,
                              int64_t count, int stage) {
    for (int64_t length = count; stage < plan->stages; stage++) {
        NAMED(run_stage)(x, count, length, plan->radix[stage], roots, plan->padded);
        length /= plan->radix[stage];
        if (count * (int64_t)sizeof(point) <= CACHED_BYTES) continue;
        for (int64_t at = 0; at < count; at += length)
            NAMED(run_stages)(plan, roots, x + at, length, stage + 1);
        return;
    }
}

/* The first `count` powers of exp(-2 pi i / n). */
static void NAMED(write_roots)(scalar *roots, int64_t count, int64_t n) {
    ferry_c128 fine[FY_FINE_ROOTS];
    for (int64_t k = 0; k < fy_min(count, FY_FINE_ROOTS); k++) fine[k] = fy_root(k, n);
    for (int64_t start = 0; start < count; start += FY_FINE_ROOTS) {
        const ferry_c128 coarse = fy_root(start, n);
        for (int64_t k = 0; k < fy_min(count - start, FY_FINE_ROOTS); k++) {
            const ferry_c128 root = fy_times(coarse, fine[k]);
            roots[start + k] = (scalar){(REAL)root.re, (REAL)root.im};
        }
    }
}

/* Every butterfly repeats the errors of its own roots, so those are rounded only once. Then the
 * cosine of a third of a turn is exact, too. */
static void NAMED(round_own_roots)(scalar *roots, int64_t n, int radix) {
    for (int k = 1; k <= radix / 2; k++) {
        const long double angle = 2 * M_PIl * k / radix;
        const scalar root = {(REAL)cosl(angle), (REAL)-sinl(angle)};
        roots[n / radix * k] = root;
        roots[n - n / radix * k] = (scalar){root.re, -root.im};
    }
}

/* The chirp is exp(-pi i j^2 / n), and the filter is the spectrum of its conjugate. */
static void NAMED(write_chirp)(const fy_cpu_sweep_plan *plan, const tables *t, int64_t n,
                               point *x) {
    NAMED(write_roots)((scalar *)x, 2 * n, 2 * n);
    for (int64_t j = 0, square = 0; j < n; square += 2 * j++ + 1) {
        if (square >= 2 * n) square -= 2 * n;
        t->chirp[j] = ((scalar *)x)[square];
    }
    memset(x, 0, (size_t)plan->padded * sizeof *x);
    for (int64_t j = 0; j < n; j++)
        x[j] = x[j ? plan->padded - j : 0] = (point){{t->chirp[j].re}, {-t->chirp[j].im}};
    NAMED(run_stages)(plan, t->roots, x, plan->padded, 0);
    for (int64_t k = 0; k < plan->padded; k++) {
        const point *term = &x[t->reversed[k]];
        t->filter[k] = (scalar){term->re[0] / (REAL)plan->padded, term->im[0] / (REAL)plan->padded};
    }
}

static void NAMED(write_tables)(const fy_sweep *sweep, const fy_cpu_sweep_plan *plan, char *memory,
                                char *vectors) {
    const int64_t n = fy_complex_points(sweep);
    const bool is_inverse = fy_is_inverse_fft(sweep->kind);
    const tables t = NAMED(tables_at)(memory, plan->padded, n);
    NAMED(write_roots)(t.roots, plan->padded, plan->padded);
    for (int s = 0; s < plan->stages; s++)
        if (plan->radix[s] % 2 && (s == 0 || plan->radix[s] != plan->radix[s - 1]))
            NAMED(round_own_roots)(t.roots, plan->padded, plan->radix[s]);
    t.reversed[0] = 0;
    for (int64_t s = 0, done = 1, span = plan->padded; s < plan->stages; done *= plan->radix[s++]) {
        span /= plan->radix[s];
        for (int64_t k = done; k < done * plan->radix[s]; k++)
            t.reversed[k] = t.reversed[k - done] + (int32_t)span;
    }
    for (int64_t k = 0; k < n; k++) t.results[k] = t.reversed[is_inverse && k ? n - k : k];
    t.results[n] = (int32_t)plan->padded;
    if (plan->padded > n) NAMED(write_chirp)(plan, &t, n, (point *)vectors);
    if (!fy_packs_reals(sweep)) return;
    NAMED(write_roots)(t.real_twiddles, n / 2 + 1, 2 * n);
    for (scalar *w = t.real_twiddles; w <= t.real_twiddles + n / 2; w++)
        *w = (scalar){w->im, is_inverse ? w->re : -w->re};
}

/* Turns the spectrum of packed real values into twice their own, or theirs into the packed one.
 * `places` says where each term lies, or is null if they are in order. */
static void NAMED(mix_mirrored_terms)(point *x, int64_t n, const scalar *twiddles,
                                      const int32_t *places) {
    for (int64_t k = 0; k <= n / 2; k++) {
        point *low = &x[places ? places[k] : k], *high = &x[places ? places[n - k] : n - k];
        const point both = sum(*low, conjugate(*high));
        const point turned = product(difference(*low, conjugate(*high)), twiddles[k]);
        *low = sum(both, turned);
        *high = conjugate(difference(both, turned));
    }
}

/* Returns where the results are. The inverse transform is a forward one between conjugations. */
static point *NAMED(convolve)(const fy_cpu_sweep_plan *plan, const tables *t, int64_t n, point *x) {
    point *y = x + plan->padded + 1;
    for (int64_t j = 0; j < n; j++) x[j] = product(x[j], t->chirp[j]);
    memset(x + n, 0, (size_t)(plan->padded - n) * sizeof *x);
    NAMED(run_stages)(plan, t->roots, x, plan->padded, 0);
    for (int64_t k = 0; k < plan->padded; k++)
        y[k] = conjugate(product(x[t->reversed[k]], t->filter[k]));
    NAMED(run_stages)(plan, t->roots, y, plan->padded, 0);
    for (int64_t k = 0; k < n; k++)
        y[t->reversed[k]] = product(conjugate(y[t->reversed[k]]), t->chirp[k]);
    return y;
}

static void NAMED(load)(point *restrict x, const fy_sweep *sweep, const char *row, int64_t stride) {
    const int64_t n = fy_complex_points(sweep), given = sweep->length[FY_SRC];
    int64_t loaded = given;
    if (sweep->kind != FERRY_FFT_REAL_FORWARD) {
        for (int64_t j = 0; j < given; j++) x[j] = NAMED(split)((const vector *)(row + j * stride));
    } else if (fy_packs_reals(sweep)) {
        loaded = (given + 1) / 2;
        x[loaded - 1].im = (vector){0};
        for (int64_t j = 0; j < given; j++) ((vector *)x)[j] = *(const vector *)(row + j * stride);
    } else {
        for (int64_t j = 0; j < given; j++)
            x[j] = (point){*(const vector *)(row + j * stride), {0}};
    }
    memset(x + loaded, 0, (size_t)(n + 1 - loaded) * sizeof *x);
}

static void NAMED(store)(char *row, int64_t stride, const fy_sweep *sweep, const point *restrict x,
                         const int32_t *results, REAL factor) {
    const int64_t length = sweep->length[FY_DST];
    if (sweep->kind != FERRY_FFT_REAL_INVERSE) {
        for (int64_t k = 0; k < length; k++) NAMED(join)
        ((vector *)(row + k * stride),
         (point){x[results[k]].re * factor, x[results[k]].im * factor});
    } else if (fy_packs_reals(sweep)) {
        for (int64_t k = 0; k < length; k += 2) {
            *(vector *)(row + k * stride) = x[results[k / 2]].re * factor;
            *(vector *)(row + (k + 1) * stride) = x[results[k / 2]].im * factor;
        }
    } else {
        for (int64_t k = 0; k < length; k++)
            *(vector *)(row + k * stride) = x[results[k]].re * factor;
    }
}

static void NAMED(transform)(const fy_sweep *sweep, const fy_cpu_sweep_plan *plan, char *memory,
                             fy_lanes_batch batch) {
    const int64_t n = fy_complex_points(sweep);
    const tables t = NAMED(tables_at)(memory, plan->padded, n);
    const fy_real_step real_step = fy_real_step_of(sweep);
    for (int64_t first = 0; first < batch.signals; first += VECTOR_BYTES / (int)sizeof(REAL)) {
        point *x = (point *)batch.vectors;
        NAMED(load)
        (x, sweep, batch.buffer[FY_SRC] + first * plan->signal_stride[FY_SRC],
         plan->point_stride[FY_SRC]);
        if (sweep->kind == FERRY_FFT_REAL_INVERSE) x[0].im = x[n].im = (vector){0};
        if (real_step == FY_HALVE_BEFORE) x[0].re /= 2;
        if (real_step == FY_PACK_BEFORE) NAMED(mix_mirrored_terms)(x, n, t.real_twiddles, NULL);
        if (plan->padded > n)
            x = NAMED(convolve)(plan, &t, n, x);
        else
            NAMED(run_stages)(plan, t.roots, x, n, 0);
        if (real_step == FY_UNPACK_AFTER) {
            x[t.results[n]] = x[0];
            NAMED(mix_mirrored_terms)(x, n, t.real_twiddles, t.results);
        }
        NAMED(store)
        (batch.buffer[FY_DST] + first * plan->signal_stride[FY_DST], plan->point_stride[FY_DST],
         sweep, x, t.results, (REAL)fy_stored_factor(sweep));
    }
}

static void NAMED(scale)(char *values, int64_t bytes, double factor) {
    for (REAL *value = (REAL *)values; value < (REAL *)(values + bytes); value++)
        *value *= (REAL)factor;
}

#undef REAL
#undef NAMED
