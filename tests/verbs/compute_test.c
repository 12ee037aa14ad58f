/* The conformance suite for ferry_compute. tests/formula has the arithmetic. */
#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#include "support/arrays.h"
#include "support/device.h"
#include "support/gate.h"

/* A GPU compiles a kernel for each case. */
static int cases(ferry_place place, int usual) {
    return case_count(is_gpu(place) && !device_is_simulated() ? usual / 10 : usual);
}

static ferry_dtype random_integer_type(void) { return (ferry_dtype)(FERRY_I8 + random_below(6)); }

static ferry_shape stretched(ferry_shape shape) {
    for (int a = 0; a < shape.rank; a++) shape.dim[a] = one_in(3) ? 1 : shape.dim[a];
    return one_in(8) ? FERRY_SHAPE() : shape;
}

static char *stretched_address(const ferry_view *view, position p) {
    for (int a = 0; a < view->shape.rank; a++) p.at[a] = view->shape.dim[a] == 1 ? 0 : p.at[a];
    return address_of(view, &p);
}

static long double value_at(const ferry_view *view, position p) {
    return creall(read_value(view->dtype, stretched_address(view, p)));
}

static ferry_place mostly(ferry_place place) { return one_in(4) ? random_place(place) : place; }

static void random_formulas(void **state) {
    const ferry_place place = site(state);
    for (int i = 0; i < cases(place, 1500); i++) {
        const ferry_shape shape = random_shape(30000);
        array x = array_create(mostly(place), random_layout(random_integer_type(), shape, true));
        array y = array_create(mostly(place),
                               random_layout(random_integer_type(), stretched(shape), true));
        array dst = array_create(mostly(place), random_layout(random_type(), shape, false));
        const int gain = (int)random_below(7) - 3;
        FOR_EACH_POSITION(p, shape) {
            const int64_t value =
                (int64_t)value_at(&x.mirror, p) * gain - (int64_t)value_at(&y.mirror, p);
            write_value(dst.view.dtype, address_of(&dst.mirror, &p), value);
        }
        const ferry_view a = x.view, b = y.view;
        const ferry_stream stream = random_stream(place);
        assert_ok(FERRY_COMPUTE(dst.view, "a * gain - b", stream, a, b, gain));
        finish_stream(stream);
        arena_check(&dst.memory, NULL, describe_case(i, dst.view, a));
        arena_check(&x.memory, NULL, "a");
        arena_free(&x.memory);
        arena_free(&y.memory);
        arena_free(&dst.memory);
    }
}

static void random_reductions(void **state) {
    const ferry_place place = site(state);
    for (int i = 0; i < cases(place, 1000); i++) {
        const ferry_shape shape = random_shape(30000), kept = stretched(shape);
        array x = array_create(mostly(place), random_layout(random_integer_type(), shape, true));
        array dst = array_create(mostly(place), random_layout(FERRY_I64, kept, false));
        const bool is_sum = one_in(2) || element_count(shape) == 0;
        FOR_EACH_POSITION(p, kept)
            write_value(FERRY_I64, address_of(&dst.mirror, &p), is_sum ? 0 : INT64_MIN);
        FOR_EACH_POSITION(p, shape) {
            const long double so_far = value_at(&dst.mirror, p), value = value_at(&x.mirror, p);
            write_value(FERRY_I64, stretched_address(&dst.mirror, p),
                        is_sum ? so_far + value : fmaxl(so_far, value));
        }
        const ferry_view a = x.view;
        const ferry_stream stream = random_stream(place);
        assert_ok(FERRY_COMPUTE(dst.view, is_sum ? "sum(a)" : "max(a)", stream, a));
        finish_stream(stream);
        arena_check(&dst.memory, NULL, describe_case(i, dst.view, dst.view));
        arena_free(&x.memory);
        arena_free(&dst.memory);
    }
}

/* dst is itself one operand, and the other lies anywhere in the same memory. */
static void random_overlapping_formulas(void **state) {
    const ferry_place place = site(state);
    for (int i = 0; i < cases(place, 500); i++) {
        const ferry_shape shape = random_shape(20000);
        const layout to = random_layout(random_integer_type(), shape, false);
        const layout from =
            one_in(5) ? to : random_layout(random_integer_type(), stretched(shape), true);
        arena memory = arena_create(place, to.bytes > from.bytes ? to.bytes : from.bytes);
        const ferry_view a = view_in(&memory, &to), b = view_in(&memory, &from);
        char *before = arena_read(&memory);
        const ferry_view old_a = arena_mirror(&memory, a, before),
                         old_b = arena_mirror(&memory, b, before);
        const ferry_view expected = arena_mirror(&memory, a, memory.expected);
        FOR_EACH_POSITION(p, shape)
            write_value(a.dtype, address_of(&expected, &p),
                        value_at(&old_a, p) - value_at(&old_b, p));
        assert_ok(FERRY_COMPUTE(a, "a - b", NULL, a, b));
        arena_check(&memory, NULL, describe_case(i, a, b));
        free(before);
        arena_free(&memory);
    }
}

static double scalar_of(const char *formula, const ferry_operand *operands, int count) {
    double result = NAN;
    const ferry_view dst =
        ferry_wrap(&result, FERRY_F64, FERRY_SHAPE(), FERRY_ROW_MAJOR, FERRY_HOST);
    assert_ok(ferry_compute(dst, formula, operands, count, NULL, NULL));
    return result;
}

static void formulas_read_as_python_does(void **state) {
    static const struct {
        const char *formula;
        double value;
    } rows[] = {{"1 + 2 * 3 - 4 / 8", 6.5},
                {"-2 ** 2", -4},
                {"2 ** -1", 0.5},
                {"2 ** 3 ** 2", 512},
                {"7 - 2 - 1", 4},
                {"-7 // 2", -4},
                {"-7 % 3", 2},
                {"7 // 0 + 7 % 0", 0},
                {"1 | 6 ^ 3 & 2", 5},
                {"1 << 2 + 1", 8},
                {"1 | 2 == 3", 1},
                {"~5", -6},
                {"~True", 0},
                {"True + True", 2},
                {"0xfe+1", 255},
                {"1e+2-.5", 99.5},
                {"10 ** 20", 1e20},
                {"real(1j * 1J)", -1},
                {"-9223372036854775808 + 9223372036854775807", -1},
                {"18446744073709551615 > -1", 1},
                {"uint8(300) + int8(-2.5)", 252},
                {"cos(pi)", -1},
                {"sum(3)", 3},
                {"\xef\xbb\xbf 1\t+\r\n2\xc2\xa0* 3 ", 7}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        if (scalar_of(rows[i].formula, NULL, 0) != rows[i].value) fail_msg("%s", rows[i].formula);
    const ferry_view two = ferry_number(&(int){2}, FERRY_I32);
    const ferry_operand named[] = {
        {"mean", two}, {"pi", two}, {"\xcf\x83", two}, {"sqrt", two}, {"not used", {0}}};
    assert_true(scalar_of("mean * pi * \xcf\x83 * sqrt(sqrt + 7)", named, 5) == 24);
}

#define GAIN 2.5F

static void the_macro_takes_views_and_numbers(void **state) {
    float values[2] = {1, 2};
    const ferry_view a = ferry_wrap(values, FERRY_F32, FERRY_SHAPE(2), FERRY_ROW_MAJOR, FERRY_HOST);
    const size_t n = 3;
    const bool yes = true;
    const short down = -1;
    const ferry_c64 z = {3, 4};
    const double complex w = 2 * I;
    assert_ok(FERRY_COMPUTE(a, "a * GAIN + (down - n) * yes + abs(z) + imag(w)", NULL, a, GAIN, n,
                            yes, down, z, w));
    assert_true(values[0] == 5.5F && values[1] == 8);
    assert_ok(FERRY_COMPUTE(a, "index(-1) + n", (ferry_stream)strchr("", ','), fmax(1, 2), n));
    assert_true(values[0] == 3 && values[1] == 4);
    assert_ok(FERRY_COMPUTE(a, "7", NULL));
    assert_true(values[0] == 7 && values[1] == 7);
}

/* In single precision, 1 + 1e-9 is 1. */
static void only_arrays_and_dst_need_double(void **state) {
    const ferry_place place = site(state);
    ferry_view a = ferry_alloc(FERRY_F32, FERRY_SHAPE(1), FERRY_ROW_MAJOR, place);
    const double tiny = 1e-9;
    const ferry_view element =
        ferry_wrap(&tiny, FERRY_F64, FERRY_SHAPE(), FERRY_ROW_MAJOR, FERRY_HOST);
    float narrow = -1;
    double wide = -1;
    const ferry_view single = ferry_wrap(&narrow, FERRY_F32, a.shape, FERRY_ROW_MAJOR, FERRY_HOST);
    assert_ok(ferry_fill(a, 1, NULL));
    assert_ok(FERRY_COMPUTE(single, "(a + tiny + index(0)) - 1", NULL, a, tiny, element));
    assert_true(narrow == 0);
    assert_ok(FERRY_COMPUTE(single, "(a + element) - 1", NULL, a, element));
    assert_true(narrow == (float)(1 + tiny - 1));
    assert_ok(FERRY_COMPUTE(ferry_wrap(&wide, FERRY_F64, a.shape, FERRY_ROW_MAJOR, FERRY_HOST),
                            "(a + tiny) - 1", NULL, a, tiny));
    assert_true(wide == 1 + tiny - 1);
    ferry_free(&a);
}

static void a_mistake_names_its_column_and_writes_nothing(void **state) {
    static const struct {
        const char *formula;
        ferry_status status;
        const char *words;
    } rows[] = {
        {"", FERRY_BAD_ARGUMENT, "column 1: the end of the formula comes where a value"},
        {"a +", FERRY_BAD_ARGUMENT, "column 4: the end"},
        {"a + x", FERRY_BAD_ARGUMENT, "column 5: 'x' is not the name of an operand"},
        {"2 a", FERRY_BAD_ARGUMENT, "column 3: 'a' comes where an operator"},
        {"2a", FERRY_BAD_ARGUMENT, "column 1: '2a' is not a number"},
        {"1.2.3", FERRY_BAD_ARGUMENT, "'1.2.3' is not a number"},
        {"a * (a + 1", FERRY_BAD_ARGUMENT, "column 5: '(' is never closed"},
        {"a)", FERRY_BAD_ARGUMENT, "column 2: ')'"},
        {"sine(a)", FERRY_BAD_ARGUMENT, "column 1: 'sine' is not a function"},
        {"np.sin(a)", FERRY_BAD_ARGUMENT, "column 3: '.' has no meaning"},
        {"hypot(a)", FERRY_BAD_ARGUMENT, "'hypot' takes 2 arguments, not 1"},
        {"abs(a, a, a, a)", FERRY_BAD_ARGUMENT, "takes 1 argument, not 4"},
        {"max(a, 0)", FERRY_BAD_ARGUMENT, "minimum and maximum take 2"},
        {"a - mean(a)", FERRY_BAD_ARGUMENT, "column 5: 'mean' is a reduction"},
        {"sum(a) + 1", FERRY_BAD_ARGUMENT, "column 1: 'sum' is a reduction"},
        {"0 < a < 1", FERRY_BAD_ARGUMENT, "column 7: '<' follows another comparison"},
        {"a > 0 and a < 1", FERRY_BAD_ARGUMENT, "write &"},
        {"\xcf\x83 \xe2\x88\x92 a", FERRY_BAD_ARGUMENT, "column 3: '<U+2212>'"},
        {"a; %s%n\"", FERRY_BAD_ARGUMENT, "column 2: ';'"},
        {"index(a)", FERRY_BAD_ARGUMENT, "the number of an axis"},
        {"a + index(2)", FERRY_OUT_OF_RANGE, "column 5: 'index' names axis 2"},
        {"a ^ 2", FERRY_TYPE_MISMATCH, "column 3: '^' takes no floating-point numbers; a power"},
        {"a * 1j < 1", FERRY_TYPE_MISMATCH, "column 8: '<' takes no complex"},
        {"max(a * 1j)", FERRY_TYPE_MISMATCH, "'max' takes no complex"},
        {"float32(a * 1j)", FERRY_TYPE_MISMATCH, "lose the imaginary part"},
        {"a * 1j", FERRY_TYPE_MISMATCH, "the formula is complex and dst is float32"},
        {"a + row", FERRY_SHAPE_MISMATCH, "column 5: 'row' has shape (4), and must have rank 0"},
        {"a + turned", FERRY_SHAPE_MISMATCH, "(4, 3), which does not broadcast with (3, 4)"}};
    array dst = array_create(site(state), dense_layout(FERRY_F32, FERRY_SHAPE(3, 4)));
    const ferry_view a = dst.view, row = ferry_index(a, 0, 0);
    const ferry_operand operands[] = {
        {"a", a}, {"\xcf\x83", a}, {"row", row}, {"turned", ferry_permute(a, NULL)}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        assert_refused(ferry_compute(a, rows[i].formula, operands, 4, NULL, NULL), rows[i].status,
                       rows[i].words);
    arena_check(&dst.memory, NULL, "a mistake");
    arena_free(&dst.memory);
}

static void bad_arguments_of_a_formula_are_refused(void **state) {
    array dst = array_create(site(state), dense_layout(FERRY_F32, FERRY_SHAPE(3, 4)));
    const ferry_view a = dst.view, top = ferry_select(a, ":1"), none = ferry_select(a, ":0");
    const ferry_view failed = ferry_index(a, 0, 9), number = ferry_number(&(float){1}, FERRY_F32);
    const ferry_operand twice[] = {{"a", a}, {"a", a}}, nameless = {NULL, a};
    assert_refused(FERRY_COMPUTE(top, "a", NULL, a), FERRY_SHAPE_MISMATCH, "no reduction");
    assert_refused(FERRY_COMPUTE(top, "max(none)", NULL, none), FERRY_SHAPE_MISMATCH, "length 0");
    assert_refused(FERRY_COMPUTE(a, "failed", NULL, failed), FERRY_OUT_OF_RANGE, "ferry_index");
    assert_refused(FERRY_COMPUTE(ferry_read_only(a), "1", NULL), FERRY_READ_ONLY, "read-only");
    assert_refused(ferry_compute(a, "a", twice, 2, NULL, NULL), FERRY_BAD_ARGUMENT, "two operands");
    assert_refused(ferry_compute(a, "1", &nameless, 1, NULL, NULL), FERRY_BAD_ARGUMENT, "no name");
    assert_refused(ferry_compute(a, "1", NULL, 1, NULL, NULL), FERRY_BAD_ARGUMENT, "null");
    assert_refused(ferry_compute(a, NULL, NULL, 0, NULL, NULL), FERRY_BAD_ARGUMENT, "null");
    assert_refused(ferry_compute(a, "1", twice, 33, NULL, NULL), FERRY_BAD_ARGUMENT, "limit is 32");
    assert_refused(ferry_compute(a, "1", NULL, 0, &(ferry_compute_options){.reserved = {1}}, NULL),
                   FERRY_BAD_ARGUMENT, "reserved");
    assert_refused(ferry_copy(ferry_select(a, "0, 0"), number, NULL), FERRY_BAD_ARGUMENT,
                   "only a formula");
    assert_refused(ferry_number(NULL, FERRY_F32).status, FERRY_BAD_ARGUMENT, "null");
    assert_int_equal(ferry_number(&a, 99).status, FERRY_BAD_ARGUMENT);
    arena_check(&dst.memory, NULL, "a refusal");
    arena_free(&dst.memory);
}

/* `count` openings, a 1, and as many closings. */
static const char *nested(const char *opening, const char *closing, int count) {
    static char text[20000];
    char *end = text;
    for (int i = 0; i < count; i++) end = stpcpy(end, opening);
    end = stpcpy(end, "1");
    for (int i = 0; i < count; i++) end = stpcpy(end, closing);
    return text;
}

static void formulas_reach_their_limits_and_no_further(void **state) {
    ferry_formula_info info;
    assert_true(scalar_of(nested("(", ")", 64), NULL, 0) == 1);
    assert_true(scalar_of(nested("1+", "", 511), NULL, 0) == 512);
    assert_true(scalar_of(nested(" ", "", 16383), NULL, 0) == 1);
    assert_refused(ferry_inspect_formula(&info, nested("(", ")", 65), NULL, 0), FERRY_BAD_ARGUMENT,
                   "limit of 64");
    assert_refused(ferry_inspect_formula(&info, nested("-", "", 9000), NULL, 0), FERRY_BAD_ARGUMENT,
                   "limit of 64");
    assert_refused(ferry_inspect_formula(&info, nested("1+", "", 512), NULL, 0), FERRY_BAD_ARGUMENT,
                   "limit of 1024");
    assert_refused(ferry_inspect_formula(&info, nested(" ", "", 16384), NULL, 0),
                   FERRY_BAD_ARGUMENT, "limit of 16384");
}

static void a_formula_is_inspected(void **state) {
    const ferry_place place = site(state);
    ferry_view a = ferry_alloc(FERRY_U16, FERRY_SHAPE(5, 1, 3), FERRY_ROW_MAJOR, place);
    const ferry_operand operands[] = {
        {"b",
         ferry_wrap((int32_t[4]){0}, FERRY_I32, FERRY_SHAPE(4, 1), FERRY_ROW_MAJOR, FERRY_HOST)},
        {"a", a}};
    static const struct {
        const char *formula;
        ferry_dtype dtype;
    } rows[] = {
        {"a - 1", FERRY_I64},         {"a / 2", FERRY_F32},      {"a * 1j", FERRY_C64},
        {"a > 1", FERRY_BOOL},        {"uint64(a)", FERRY_U64},  {"float64(a) + 1", FERRY_F64},
        {"mean(a)", FERRY_F32},       {"sum(a > 1)", FERRY_I64}, {"max(a > 1)", FERRY_BOOL},
        {"argmax(a / 2)", FERRY_I64}, {"sum(a / b)", FERRY_F64}};
    ferry_formula_info info;
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        assert_ok(ferry_inspect_formula(&info, rows[i].formula, operands, 2));
        assert_int_equal(info.dtype, rows[i].dtype);
    }
    assert_true(info.is_reduction && info.place == place && info.shape.rank == 3);
    assert_memory_equal(info.shape.dim, ((int64_t[]){5, 4, 3}), 3 * sizeof(int64_t));
    ferry_free(&a);
}

enum { SIDE = 300 };

/* The sum has two launches and scratch between them. */
static ferry_status square_and_sum(ferry_view a, ferry_view total, ferry_stream stream) {
    const ferry_status status = FERRY_COMPUTE(a, "a * a", stream, a);
    return status ? status : FERRY_COMPUTE(total, "sum(a)", stream, a);
}

static void formulas_queue_and_replay(void **state) {
    const ferry_place gpu = site(state);
    const ferry_stream stream = device_open_stream(gpu);
    ferry_view a = ferry_alloc(FERRY_F32, FERRY_SHAPE(SIDE, SIDE), FERRY_ROW_MAJOR, gpu);
    ferry_view total = ferry_alloc(FERRY_F32, FERRY_SHAPE(), FERRY_ROW_MAJOR, FERRY_PINNED);
    assert_ok(ferry_fill(a, 1, NULL));
    assert_ok(square_and_sum(a, total, stream) || ferry_wait(stream));

    close_gate(stream);
    assert_ok(ferry_fill(a, 2, stream) || square_and_sum(a, total, stream));
    assert_true(*(float *)total.data == SIDE * SIDE);
    open_gate();
    assert_ok(ferry_wait(stream));
    assert_true(*(float *)total.data == 4 * SIDE * SIDE);

    const ferry_view pageable =
        ferry_wrap(&(float){1}, FERRY_F32, FERRY_SHAPE(1, 1), FERRY_ROW_MAJOR, FERRY_HOST);
    device_begin_capture(stream);
    assert_refused(FERRY_COMPUTE(a, "a + pageable", stream, a, pageable), FERRY_UNSUPPORTED,
                   "capturing");
    assert_ok(square_and_sum(a, total, stream));
    device_end_capture(stream);
    for (int value = 3; value < 5; value++) {
        assert_ok(ferry_fill(a, value, NULL));
        device_replay(stream);
        assert_true(*(float *)total.data == (float)(value * value * SIDE * SIDE));
    }
    ferry_free(&a);
    ferry_free(&total);
    device_close_stream(stream);
}

static void *sum_indices(void *place) {
    int64_t total = 0;
    ferry_view a =
        ferry_alloc(FERRY_I16, FERRY_SHAPE(SIDE, SIDE), FERRY_COL_MAJOR, *(ferry_place *)place);
    const ferry_view dst =
        ferry_wrap(&total, FERRY_I64, FERRY_SHAPE(), FERRY_ROW_MAJOR, FERRY_HOST);
    const bool has_failed =
        FERRY_COMPUTE(a, "index(0) ^ 0", NULL) || FERRY_COMPUTE(dst, "sum(a ^ 0)", NULL, a);
    ferry_free(&a);
    return !has_failed && total == SIDE * SIDE * (SIDE - 1) / 2 ? place : NULL;
}

static void small_threads_want_a_new_kernel_together(void **state) {
    enum { THREADS = 6, STACK_BYTES = 64 << 10 };
    ferry_place place = site(state);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    /* A sanitizer needs far more stack. */
    if (!device_is_simulated()) pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], &attributes, sum_indices, &place), 0);
    for (int i = 0; i < THREADS; i++) {
        void *result = NULL;
        pthread_join(threads[i], &result);
        assert_non_null(result);
    }
    pthread_attr_destroy(&attributes);
}

TEST_LIST(compute_tests, EVERYWHERE(random_formulas), EVERYWHERE(random_reductions),
          EVERYWHERE(random_overlapping_formulas), ON_HOST(formulas_read_as_python_does),
          ON_HOST(the_macro_takes_views_and_numbers), EVERYWHERE(only_arrays_and_dst_need_double),
          EVERYWHERE(a_mistake_names_its_column_and_writes_nothing),
          EVERYWHERE(bad_arguments_of_a_formula_are_refused),
          ON_HOST(formulas_reach_their_limits_and_no_further), EVERYWHERE(a_formula_is_inspected),
          ON_GPU(formulas_queue_and_replay), EVERYWHERE(small_threads_want_a_new_kernel_together));
