/* Each refusal: its status, the cause in its message, and that it writes nothing. */
#include "support/arrays.h"

#define BAD FERRY_BAD_ARGUMENT
#define ROWS FERRY_ROW_MAJOR

static void bad_descriptions(void **state) {
    const ferry_shape shape = FERRY_SHAPE(2, 3);
    float data[6];
    assert_refused(ferry_alloc(0, shape, ROWS, FERRY_HOST).status, BAD, "not an element type");
    assert_refused(ferry_alloc(ROWS, shape, FERRY_F32, FERRY_HOST).status, BAD, "swapped");
    assert_refused(ferry_alloc(FERRY_F32, shape, FERRY_HOST, ROWS).status, BAD, "swapped");
    assert_refused(ferry_alloc(FERRY_F32, shape, ROWS, 77).status, BAD, "not a place");
    assert_refused(ferry_alloc(FERRY_F32, shape, ROWS, FERRY_GPU(63)).status, FERRY_NO_DEVICE,
                   "no GPU");
    assert_refused(ferry_alloc(FERRY_F32, FERRY_SHAPE(2, -3), ROWS, FERRY_HOST).status, BAD,
                   "axis 1");
    assert_refused(
        ferry_alloc(FERRY_U8, FERRY_SHAPE(1, 1, 1, 1, 1, 1, 1, 1, 1), ROWS, FERRY_HOST).status, BAD,
        "rank 9");
    assert_refused(
        ferry_alloc(FERRY_F32, FERRY_SHAPE(1LL << 40, 1LL << 40), ROWS, FERRY_HOST).status, BAD,
        "too large");
    for (ferry_layout order = ROWS; order <= FERRY_COL_MAJOR; order *= 2)
        assert_refused(ferry_alloc(FERRY_U8, FERRY_SHAPE(order != ROWS, 1LL << 56, order == ROWS),
                                   order | FERRY_PITCHED, FERRY_HOST)
                           .status,
                       FERRY_NO_MEMORY, "2^56");
    assert_refused(ferry_wrap(NULL, FERRY_F32, shape, ROWS, FERRY_HOST).status, BAD,
                   "null pointer");
    assert_refused(ferry_wrap(data, FERRY_F32, shape, ROWS | FERRY_PITCHED, FERRY_HOST).status, BAD,
                   "FERRY_PITCHED");
    assert_refused(ferry_wrap_strided(data, FERRY_F32, shape, NULL, FERRY_HOST).status, BAD,
                   "byte_strides");
    assert_refused(
        ferry_wrap_strided(data, FERRY_F32, shape, (int64_t[]){INT64_MAX, 4}, FERRY_HOST).status,
        BAD, "limit");
    assert_refused(ferry_set_threads(-1), FERRY_OUT_OF_RANGE, "-1");
    assert_refused(ferry_set_staging_limit(1000), FERRY_OUT_OF_RANGE, "4 MiB");
    assert_refused(ferry_describe(FERRY_HOST, NULL, 0), BAD, "text");
    assert_refused(ferry_describe_libraries(NULL, 0), BAD, "text");
}

static void bad_subscripts(void **state) {
    float data[6];
    ferry_view v = ferry_wrap(data, FERRY_F32, FERRY_SHAPE(2, 3), ROWS, FERRY_HOST);
    assert_refused(ferry_index(v, 2, 0).status, FERRY_OUT_OF_RANGE, "axis 2");
    assert_refused(ferry_index(v, 0, -3).status, FERRY_OUT_OF_RANGE, "index -3");
    assert_refused(ferry_slice(v, 1, 0, 4, 1).status, FERRY_OUT_OF_RANGE, "stop 4");
    assert_refused(ferry_slice(v, 1, 4, 3, 1).status, FERRY_OUT_OF_RANGE, "start 4");
    assert_refused(ferry_slice(v, 1, 0, 3, 0).status, BAD, "step");
    assert_refused(ferry_permute(v, (int[]){1, -1}).status, BAD, "twice");
    assert_refused(ferry_reshape(v, FERRY_SHAPE(7), ROWS).status, FERRY_SHAPE_MISMATCH, "7");
    assert_refused(ferry_reshape(v, FERRY_SHAPE(6), FERRY_COL_MAJOR).status, FERRY_UNSUPPORTED,
                   "copy");
    assert_refused(ferry_broadcast(v, FERRY_SHAPE(4, 3)).status, FERRY_SHAPE_MISMATCH, "axis 0");
    assert_refused(ferry_broadcast(v, FERRY_SHAPE(3)).status, FERRY_SHAPE_MISMATCH, "more axes");
    assert_refused(ferry_parts(v).status, FERRY_TYPE_MISMATCH, "float32");
    assert_refused(ferry_select(v, NULL).status, BAD, "null");
    assert_refused(ferry_select(v, "0, %s%n").status, BAD, "\"0, %s%n\"");
    assert_refused(ferry_select(v, "0, 0, 0").status, FERRY_OUT_OF_RANGE, "3 subscripts");
    assert_refused(ferry_select(v, "..., ...").status, BAD, "more than one");
    assert_refused(ferry_select(v, "99999999999999999999").status, BAD, "64 bits");
}

static ferry_view retyped(ferry_view v, ferry_dtype dtype, ferry_shape shape) {
    return ferry_wrap(v.data, dtype, shape, ROWS, v.place);
}

static void bad_copies(void **state) {
    array a = array_create(site(state), dense_layout(FERRY_F32, FERRY_SHAPE(4, 6)));
    ferry_view v = a.view, top = ferry_select(v, ":2");
    assert_refused(ferry_copy(v, (ferry_view){0}, NULL), BAD, "src is a zeroed");
    assert_refused(ferry_copy(v, top, NULL), FERRY_SHAPE_MISMATCH,
                   "axis 0 has length 4 in dst (4, 6) but 2");
    assert_refused(ferry_copy(v, ferry_index(v, 0, 0), NULL), FERRY_SHAPE_MISMATCH, "rank 1");
    assert_refused(ferry_copy(top, retyped(v, FERRY_C64, top.shape), NULL), FERRY_TYPE_MISMATCH,
                   "imaginary");
    assert_refused(ferry_copy(ferry_flip(ferry_read_only(v), 0), v, NULL), FERRY_READ_ONLY,
                   "read-only");
    assert_refused(ferry_fill(ferry_read_only(v), 0, NULL), FERRY_READ_ONLY, "read-only");
    assert_refused(ferry_fill(ferry_broadcast(ferry_index(v, 0, 0), v.shape), 0, NULL), BAD,
                   "overlap itself");
    assert_refused(
        ferry_fill(ferry_wrap_strided(v.data, FERRY_F32, v.shape, (int64_t[]){20, 4}, v.place), 0,
                   NULL),
        BAD, "overlap itself");
    assert_refused(ferry_explain(v, v, NULL, 10), BAD, "text");
    arena_check(&a.memory, NULL, "refused copies");
    arena_free(&a.memory);
}

static void bad_pads(void **state) {
    array a = array_create(site(state), dense_layout(FERRY_F32, FERRY_SHAPE(4, 6)));
    ferry_view v = a.view, top = ferry_select(v, ":2");
#define PAD(dst, src, ...) ferry_pad(dst, src, &(ferry_pad_options){__VA_ARGS__}, NULL)
    assert_refused(PAD(top, v, 0), FERRY_SHAPE_MISMATCH, "axis 0");
    assert_refused(PAD(v, top, .before = {3}), FERRY_OUT_OF_RANGE, "0 to 2");
    assert_refused(PAD(v, top, .before = {-1}), FERRY_OUT_OF_RANGE, "before[0] is -1");
    assert_refused(PAD(v, top, .before = {0, 0, 1}), FERRY_OUT_OF_RANGE, "rank 2");
    assert_refused(PAD(v, top, .mode = 5), BAD, "mode 5");
    assert_refused(PAD(v, top, .reserved = {0, 1}), BAD, "reserved");
    assert_refused(PAD(v, ferry_select(v, ":0"), .mode = FERRY_WRAP), BAD, "empty");
    assert_refused(PAD(v, retyped(v, FERRY_C64, top.shape), 0), FERRY_TYPE_MISMATCH, "imaginary");
    arena_check(&a.memory, NULL, "refused pads");
    arena_free(&a.memory);
}

static void bad_transforms(void **state) {
    array a = array_create(site(state), dense_layout(FERRY_C64, FERRY_SHAPE(4, 6)));
    ferry_view c = a.view, real = retyped(c, FERRY_F32, FERRY_SHAPE(4, 12));
    const ferry_fft_kind forward = FERRY_FFT_REAL_FORWARD, inverse = FERRY_FFT_REAL_INVERSE;
#define FFT(dst, src, ...) ferry_fft(dst, src, &(ferry_fft_options){__VA_ARGS__}, NULL)
    assert_refused(FFT(c, c, .kind = 4), BAD, "kind 4");
    assert_refused(FFT(c, c, .norm = 4), BAD, "norm 4");
    assert_refused(FFT(c, c, .naxes = 3), BAD, "naxes");
    assert_refused(FFT(c, c, .naxes = 2, .axes = {1, -1}), BAD, "twice");
    assert_refused(FFT(c, c, .naxes = 1, .axes = {2}), FERRY_OUT_OF_RANGE, "axis 2");
    assert_refused(FFT(c, c, .real_length = 6), BAD, "complex");
    assert_refused(FFT(c, c, .place = FERRY_GPU(63)), FERRY_NO_DEVICE, "no GPU");
    assert_refused(FFT(c, c, .reserved = {1}), BAD, "reserved");
    assert_refused(FFT(real, real, 0), FERRY_TYPE_MISMATCH, "complex64 or complex128");
    assert_refused(FFT(c, c, .kind = inverse), FERRY_TYPE_MISMATCH, "float32 or float64");
    assert_refused(FFT(c, c, .kind = forward), FERRY_TYPE_MISMATCH, "real values");
    assert_refused(FFT(c, real, .kind = forward), FERRY_SHAPE_MISMATCH, "at most 10");
    assert_refused(FFT(c, real, .kind = forward, .real_length = 12), FERRY_SHAPE_MISMATCH,
                   "real_length 12");
    assert_refused(FFT(ferry_select(real, ":, :8"), c, .kind = inverse), FERRY_SHAPE_MISMATCH,
                   "at most 5");
    assert_refused(FFT(ferry_select(c, ":0"), ferry_select(c, ":0"), 0), FERRY_SHAPE_MISMATCH,
                   "length 0");
    assert_refused(FFT(c, ferry_index(c, 0, 0), 0), FERRY_SHAPE_MISMATCH, "rank");
    arena_check(&a.memory, NULL, "refused transforms");
    arena_free(&a.memory);
}

static void wrong_places(void **state) {
    ferry_place gpu = site(state);
    float data[6];
    const ferry_shape shape = FERRY_SHAPE(6);
    ferry_view d = ferry_alloc(FERRY_F32, shape, ROWS, gpu);
    assert_refused(ferry_wrap(data, FERRY_F32, shape, ROWS, gpu).status, BAD,
                   "is in ordinary host");
    assert_refused(ferry_wrap(data, FERRY_F32, shape, ROWS, FERRY_PINNED).status, BAD,
                   "is in ordinary host");
    assert_refused(ferry_wrap(d.data, FERRY_F32, shape, ROWS, FERRY_HOST).status, BAD,
                   "is in GPU 0");
    assert_refused(ferry_wrap(d.data, FERRY_F32, FERRY_SHAPE(1LL << 44), ROWS, gpu).status,
                   FERRY_OUT_OF_RANGE, "past the end");
    assert_refused(ferry_alloc(FERRY_U8, FERRY_SHAPE(1LL << 45), ROWS, gpu).status, FERRY_NO_MEMORY,
                   "35184372088832 bytes");
    assert_ok(ferry_fill(d, 1, NULL));
    ferry_free(&d);
}

TEST_LIST(refusal_tests, ON_HOST(bad_descriptions), ON_HOST(bad_subscripts), EVERYWHERE(bad_copies),
          EVERYWHERE(bad_pads), EVERYWHERE(bad_transforms), ON_GPU(wrong_places));
