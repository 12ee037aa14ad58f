/* What a call to ferry_fft asks for, and the shapes that go with it. */
#include <math.h>

#include "plan/fft.h"
#include "view/check.h"

static ferry_status check_options(const ferry_fft_options *options) {
    if (options->kind < FERRY_FFT_FORWARD || options->kind > FERRY_FFT_REAL_INVERSE)
        return FY_FAIL(FERRY_BAD_ARGUMENT, "options.kind %d is not a kind of FFT", options->kind);
    if (options->norm < FERRY_NORM_BACKWARD || options->norm > FERRY_NORM_NONE)
        return FY_FAIL(FERRY_BAD_ARGUMENT, "options.norm %d is not a norm", options->norm);
    if (options->real_length != 0 && !fy_is_real_fft(options->kind))
        return FY_FAIL(FERRY_BAD_ARGUMENT,
                       "options.real_length is %" PRId64 ", but the transform is complex",
                       options->real_length);
    FY_TRY(fy_check_place(options->place, "options.place"));
    return fy_check_reserved(options->reserved);
}

static ferry_status choose_precision(fy_fft_problem *problem, ferry_dtype dst, ferry_dtype src) {
    bool wants_real = problem->kind == FERRY_FFT_REAL_INVERSE;
    if (wants_real ? dst != FERRY_F32 && dst != FERRY_F64 : !fy_is_complex(dst))
        return FY_FAIL(FERRY_TYPE_MISMATCH, "dst is %s, but this kind of FFT gives %s",
                       ferry_dtype_name(dst),
                       wants_real ? "float32 or float64" : "complex64 or complex128");
    if (problem->kind == FERRY_FFT_REAL_FORWARD && fy_is_complex(src))
        return FY_FAIL(FERRY_TYPE_MISMATCH, "src is %s, but a forward real FFT takes real values",
                       ferry_dtype_name(src));
    problem->complex_type = dst == FERRY_F32 || dst == FERRY_C64 ? FERRY_C64 : FERRY_C128;
    return FERRY_OK;
}

/* The transformed axes, counted from 0, in the order of the options. */
typedef struct {
    int count, axis[FERRY_MAX_RANK];
} axis_list;

static ferry_status list_axes(axis_list *list, const ferry_fft_options *options, int rank) {
    if (options->naxes < 0 || options->naxes > rank)
        return FY_FAIL(FERRY_BAD_ARGUMENT, "options.naxes is %d, but the views have rank %d",
                       options->naxes, rank);
    if (rank == 0 && fy_is_real_fft(options->kind))
        return FY_FAIL(FERRY_BAD_ARGUMENT, "a real FFT needs rank 1 or more, not 0");
    *list = (axis_list){.count = options->naxes ? options->naxes : rank};
    for (int i = 0, seen = 0; i < list->count; i++) {
        int axis = options->naxes ? options->axes[i] : i;
        FY_TRY(fy_resolve_axis(&axis, rank, "options.axes: axis"));
        if (seen >> axis & 1)
            return FY_FAIL(FERRY_BAD_ARGUMENT, "options.axes lists axis %d twice", axis);
        seen |= 1 << axis;
        list->axis[i] = axis;
    }
    return FERRY_OK;
}

static ferry_status mark_axes(fy_fft_problem *problem, const ferry_fft_options *options) {
    axis_list list;
    FY_TRY(list_axes(&list, options, problem->size.rank));
    for (int i = 0; i < list.count; i++) {
        const int axis = list.axis[i];
        if (problem->size.dim[axis] == 0)
            return FY_FAIL(FERRY_SHAPE_MISMATCH,
                           "axis %d of dst has length 0, and an FFT needs at least 1", axis);
        problem->is_transformed[axis] = true;
        if (fy_is_real_fft(problem->kind)) problem->halved = axis;
    }
    return FERRY_OK;
}

static ferry_status halve(fy_fft_problem *problem, int64_t real_length) {
    int axis = problem->halved;
    int64_t length = problem->size.dim[axis], given = problem->given.dim[axis];
    bool is_forward = problem->kind == FERRY_FFT_REAL_FORWARD;
    if (real_length < 0 ||
        (real_length && (is_forward ? real_length / 2 + 1 : real_length) != length))
        return FY_FAIL(FERRY_SHAPE_MISMATCH,
                       "options.real_length %" PRId64 " does not give the length %" PRId64
                       " that axis %d of dst has",
                       real_length, length, axis);
    if (!is_forward)
        problem->spectrum.dim[axis] = length / 2 + 1;
    else if (real_length)
        problem->size.dim[axis] = real_length;
    else
        problem->size.dim[axis] = fy_max(given / 2 + 1 == length ? given : 2 * (length - 1), 1);
    return FERRY_OK;
}

static ferry_status check_source_fits(const fy_fft_problem *problem, const ferry_view *dst) {
    bool takes_spectrum = problem->kind == FERRY_FFT_REAL_INVERSE;
    for (int a = 0; a < problem->size.rank; a++) {
        int64_t room = takes_spectrum ? problem->spectrum.dim[a] : problem->size.dim[a];
        if (problem->given.dim[a] > room)
            return FY_FAIL(FERRY_SHAPE_MISMATCH,
                           "axis %d has length %" PRId64 " in src %s, but an FFT into dst %s takes "
                           "at most %" PRId64,
                           a, problem->given.dim[a], fy_shape_text(&problem->given).text,
                           fy_shape_text(&dst->shape).text, room);
    }
    return FERRY_OK;
}

static double scale_factor(const fy_fft_problem *problem, ferry_norm norm) {
    double n = 1;
    for (int a = 0; a < problem->size.rank; a++)
        if (problem->is_transformed[a]) n *= (double)problem->size.dim[a];
    const bool is_inverse = fy_is_inverse_fft(problem->kind);
    if (norm == FERRY_NORM_ORTHO) return 1 / sqrt(n);
    return norm == (is_inverse ? FERRY_NORM_BACKWARD : FERRY_NORM_FORWARD) ? 1 / n : 1;
}

ferry_status fy_define_fft(fy_fft_problem *problem, const ferry_view *dst, const ferry_view *src,
                           const ferry_fft_options *options) {
    FY_TRY(check_options(options));
    FY_TRY(fy_check_same_rank(dst, src));
    *problem = (fy_fft_problem){.kind = options->kind,
                                .size = dst->shape,
                                .spectrum = dst->shape,
                                .given = src->shape,
                                .halved = -1};
    FY_TRY(choose_precision(problem, dst->dtype, src->dtype));
    FY_TRY(mark_axes(problem, options));
    if (problem->halved >= 0) FY_TRY(halve(problem, options->real_length));
    problem->factor = scale_factor(problem, options->norm);
    return check_source_fits(problem, dst);
}

ferry_status ferry_fft_shapes(ferry_shape *dst, ferry_shape *src, const int64_t *lengths,
                              ferry_fft_options *options) {
    fy_name_call(__func__);
    if (!dst || !src || !options) return FY_FAIL(FERRY_BAD_ARGUMENT, "dst, src or options is null");
    ferry_fft_options chosen = *options;
    chosen.real_length = 0;
    axis_list list;
    FY_TRY(fy_check_shape(src, FERRY_U8, "src"));
    FY_TRY(check_options(&chosen));
    FY_TRY(list_axes(&list, &chosen, src->rank));
    ferry_shape result = *src, read = *src;
    for (int i = 0; i < list.count; i++) {
        const int axis = list.axis[i];
        const bool is_last = i == list.count - 1;
        const bool halves_dst = is_last && chosen.kind == FERRY_FFT_REAL_FORWARD;
        const bool halves_src = is_last && chosen.kind == FERRY_FFT_REAL_INVERSE;
        const int64_t given = src->dim[axis];
        const int64_t n = lengths ? lengths[i] : halves_src ? 2 * (given - 1) : given;
        if (n < 1)
            return FY_FAIL(FERRY_SHAPE_MISMATCH, "the transform has %" PRId64 " points on axis %d",
                           n, axis);
        result.dim[axis] = halves_dst ? n / 2 + 1 : n;
        read.dim[axis] = fy_min(given, halves_src ? n / 2 + 1 : n);
        if (halves_dst || halves_src) chosen.real_length = n;
    }
    *src = read;
    *dst = result;
    *options = chosen;
    return FERRY_OK;
}

int64_t ferry_fft_fast_size(int64_t n) {
    const int64_t limit = (int64_t)1 << 62;
    if (n < 0 || n > limit) return 0;
    /* 128 bits, since the last product tried may be seven times the limit. */
    __extension__ typedef __int128 wide;
    wide best = limit;
    for (wide sevens = 1; sevens < best; sevens *= 7)
        for (wide fives = sevens; fives < best; fives *= 5)
            for (wide threes = fives; threes < best; threes *= 3) {
                wide size = threes;
                while (size < n) size *= 2;
                if (size < best) best = size;
            }
    return (int64_t)best;
}
