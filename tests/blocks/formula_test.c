/* Formulas and reductions in blocks, against plain loops. */
#include <math.h>
#include <stdlib.h>

#include "support/device.h"
#include "support/stores.h"

/* A GPU compiles kernels for each case. */
static int cases(ferry_place place, int usual) {
    return case_count(is_gpu(place) && !device_is_simulated() ? usual / 12 : usual);
}

static ferry_shape stretched(ferry_shape shape) {
    for (int a = 0; a < shape.rank; a++) shape.dim[a] = one_in(2) ? 1 : shape.dim[a];
    return one_in(8) ? FERRY_SHAPE() : shape;
}

static position within(ferry_shape shape, position p) {
    for (int a = 0; a < shape.rank; a++) p.at[a] = shape.dim[a] == 1 ? 0 : p.at[a];
    return p;
}

static long double complex value_at(const ferry_view *view, position p) {
    p = within(view->shape, p);
    return read_value(view->dtype, address_of(view, &p));
}

static void random_blocked_formulas(void **state) {
    const ferry_place place = site(state);
    for (int i = 0; i < cases(place, 300); i++) {
        const ferry_shape shape = random_shape(20000);
        if (shape.rank == 0) continue;
        array x = array_anywhere(place, FERRY_I8 + (int)random_below(4), shape, true);
        array y = array_anywhere(place, FERRY_I16, stretched(shape), true);
        array dst = array_anywhere(place, FERRY_I32, shape, false);
        FOR_EACH_POSITION(p, shape)
            write_value(FERRY_I32, address_of(&dst.mirror, &p),
                        value_at(&x.mirror, p) * p.at[0] - value_at(&y.mirror, p) +
                            p.at[shape.rank - 1] + floorl(creall(value_at(&dst.mirror, p)) / 4));
        const ferry_operand operands[] = {{"x", x.view}, {"y", y.view}, {"old", dst.view}};
        const ferry_compute_options options = {.place = one_in(3) ? FERRY_AUTO : place};
        assert_ok_in_blocks(&dst.memory, element_count(shape) / 2,
                            ferry_compute(dst.view, "x * index(0) - y + index(-1) + old // 4",
                                          operands, 3, &options, NULL));
        arena_check(&dst.memory, NULL, describe_case(i, dst.view, x.view));
        arena_free(&x.memory);
        arena_free(&y.memory);
        arena_free(&dst.memory);
    }
}

enum { SUM, MEAN, MIN, MAX, ANY, ALL, ARGMIN, ARGMAX, REDUCTIONS };

typedef struct {
    long double complex value;
    int64_t seen, best;
} running;

/* The first NaN wins, and else the first extreme. */
static void fold(running *r, int reduction, long double complex x) {
    const long double value = creall(x), so_far = creall(r->value);
    const bool is_least = reduction == MIN || reduction == ARGMIN;
    if (reduction <= MEAN) {
        r->value += x;
    } else if (reduction == ANY || reduction == ALL) {
        if (r->seen == 0 || (value != 0) == (reduction == ANY)) r->value = value != 0;
    } else if (r->seen == 0 ||
               (!isnan(so_far) && !(is_least ? value >= so_far : value <= so_far))) {
        r->value = x;
        r->best = r->seen;
    }
    r->seen++;
}

/* The values are small and often equal, so that sums are exact and extremes tie. */
static void reduce_by_hand(const array *dst, const array *x, int reduction) {
    const ferry_shape kept = dst->mirror.shape;
    ferry_view all = ferry_alloc(FERRY_I64, kept, FERRY_ROW_MAJOR, FERRY_HOST);
    running *results = calloc((size_t)element_count(kept), sizeof *results);
    const bool has_nans =
        (x->view.dtype == FERRY_F32 || x->view.dtype == FERRY_F64) && reduction > MEAN && one_in(3);
    FOR_EACH_POSITION(p, x->mirror.shape)
        write_value(x->view.dtype, address_of(&x->mirror, &p),
                    has_nans && one_in(200)
                        ? NAN
                        : random_below(40) + (is_complex(x->view.dtype) ? random_below(9) * I : 0));
    FOR_EACH_POSITION(p, x->mirror.shape) {
        const position at = within(kept, p);
        fold(&results[(int64_t *)address_of(&all, &at) - (int64_t *)all.data], reduction,
             value_at(&x->mirror, p));
    }
    const running *r = results;
    FOR_EACH_POSITION(p, kept) {
        const double count = reduction == MEAN ? (double)r->seen : 1;
        write_value(dst->view.dtype, address_of(&dst->mirror, &p),
                    reduction >= ARGMIN
                        ? r->best
                        : (double)creall(r->value) / count + (double)cimagl(r->value) / count * I);
        r++;
    }
    arena_reset(&x->memory);
    free(results);
    ferry_free(&all);
}

static void random_blocked_reductions(void **state) {
    const ferry_place place = site(state);
    const char *formulas[] = {"sum(x)", "mean(x)", "min(x)",    "max(x)",
                              "any(x)", "all(x)",  "argmin(x)", "argmax(x)"};
    for (int i = 0; i < cases(place, 600); i++) {
        const ferry_shape shape = random_shape(30000);
        if (element_count(shape) == 0) continue;
        const int reduction = i % REDUCTIONS;
        const ferry_dtype type = FERRY_BOOL + (int)random_below(reduction <= MEAN ? 15 : 13);
        array x = array_anywhere(place, type, shape, true);
        array dst = array_anywhere(place, is_complex(type) ? FERRY_C128 : FERRY_F64,
                                   stretched(shape), false);
        reduce_by_hand(&dst, &x, reduction);
        const ferry_compute_options options = {.place = one_in(3) ? FERRY_AUTO : place};
        assert_ok_in_blocks(&dst.memory, element_count(shape) / 4,
                            ferry_compute(dst.view, formulas[reduction],
                                          &(ferry_operand){"x", x.view}, 1, &options, NULL));
        const ferry_view written = in_arena(&dst);
        arena_check(&dst.memory, &written, describe_case(i, dst.view, x.view));
        arena_free(&x.memory);
        arena_free(&dst.memory);
    }
}

/* Each block's sum is exact, but adding them in plain double precision would lose every 1. */
static void the_sum_of_blocks_is_compensated(void **state) {
    const ferry_compute_options options = {.place = site(state)};
    array x = stored_array((ferry_store){FERRY_F64, FERRY_SHAPE(40, 1000), .chunk = {1, 1000}});
    FOR_EACH_POSITION(p, x.mirror.shape)
        write_value(FERRY_F64, address_of(&x.mirror, &p),
                    p.at[1]         ? 0
                    : p.at[0] == 0  ? 1e20L
                    : p.at[0] == 39 ? -1e20L
                                    : p.at[0] > 3 && p.at[0] < 36);
    arena_reset(&x.memory);
    double sum = 0;
    assert_ok(ferry_set_memory_limit(20000));
    const ferry_status status =
        ferry_compute(ferry_wrap(&sum, FERRY_F64, FERRY_SHAPE(), FERRY_ROW_MAJOR, FERRY_HOST),
                      "sum(x)", &(ferry_operand){"x", x.view}, 1, &options, NULL);
    assert_ok(ferry_set_memory_limit(0));
    assert_ok(status);
    assert_true(sum == 32);
    arena_free(&x.memory);
}

TEST_LIST(blocked_formula_tests, EVERYWHERE(random_blocked_formulas),
          EVERYWHERE(random_blocked_reductions), EVERYWHERE(the_sum_of_blocks_is_compensated));
