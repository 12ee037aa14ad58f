/* Copies that other GPU array code has got wrong. */
#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/arrays.h"
#include "support/device.h"

static ferry_view host(const void *data, ferry_dtype dtype, ferry_shape shape) {
    return ferry_wrap(data, dtype, shape, FERRY_ROW_MAJOR, FERRY_HOST);
}

static ferry_view copy_to(ferry_place place, ferry_view src) {
    ferry_view copy = ferry_alloc(src.dtype, src.shape, FERRY_ROW_MAJOR, place);
    assert_ok(ferry_copy(copy, src, NULL));
    return copy;
}

static void corner_uses_parents_height(void **state) {
    int32_t values[64], corner[8];
    for (int i = 0; i < 64; i++) values[i] = i;
    ferry_view cube = copy_to(site(state), host(values, FERRY_I32, FERRY_SHAPE(4, 4, 4)));
    assert_ok(ferry_copy(host(corner, FERRY_I32, FERRY_SHAPE(2, 2, 2)),
                         ferry_select(cube, ":2, :2, :2"), NULL));
    assert_memory_equal(corner, ((int32_t[]){0, 1, 4, 5, 16, 17, 20, 21}), sizeof corner);
    ferry_free(&cube);
}

static void download_keeps_gaps(void **state) {
    int64_t values[12] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
    ferry_view h = host(values, FERRY_I64, FERRY_SHAPE(3, 4)), d = copy_to(site(state), h);
    assert_ok(ferry_copy(ferry_select(h, ":2, :2"), ferry_select(d, "1:, 2:"), NULL));
    assert_memory_equal(values, ((int64_t[]){6, 7, 2, 3, 10, 11, 6, 7, 8, 9, 10, 11}),
                        sizeof values);
    ferry_free(&d);
}

static void pitched_round_trip(void **state) {
    ferry_shape shape = FERRY_SHAPE(100, 4);
    ferry_view d = ferry_alloc(FERRY_I16, shape, FERRY_COL_MAJOR | FERRY_PITCHED, site(state));
    int16_t in[400], out[400];
    for (int i = 0; i < 400; i++) in[i] = (int16_t)random_bits();
    assert_int_equal(d.stride[1], 256);
    assert_ok(ferry_copy(d, ferry_wrap(in, FERRY_I16, shape, FERRY_COL_MAJOR, FERRY_HOST), NULL));
    assert_ok(ferry_copy(ferry_wrap(out, FERRY_I16, shape, FERRY_COL_MAJOR, FERRY_HOST), d, NULL));
    assert_memory_equal(in, out, sizeof in);
    ferry_free(&d);
}

static void check_route(array dst, array src, const char *route) {
    const char *what = describe_case(0, dst.view, src.view);
    if (!strstr(what, route)) fail_msg("expected \"%s\" in %s", route, what);
    reference_pad(&dst.mirror, &src.mirror, NULL);
    assert_ok(ferry_copy(dst.view, src.view, NULL));
    arena_check(&dst.memory, NULL, what);
    arena_free(&dst.memory);
    arena_free(&src.memory);
}

static void narrow_rows_are_packed(void **state) {
    ferry_place place = site(state);
    layout column = dense_layout(FERRY_F32, FERRY_SHAPE(1 << 20, 2));
    column.shape.rank = 1;
    check_route(array_create(place, dense_layout(FERRY_F32, column.shape)),
                array_create(FERRY_HOST, column), "ring");
}

static void a_plane_is_one_transfer(void **state) {
    ferry_place place = site(state);
    layout plane = dense_layout(FERRY_F32, FERRY_SHAPE(512, 9 * 512));
    plane.shape.dim[1] = 512;
    plane.offset = (int64_t)7 * 512 * 4;
    check_route(array_create(FERRY_PINNED, dense_layout(FERRY_F32, plane.shape)),
                array_create(place, plane), "one direct transfer");
}

static void overlap_reads_first(void **state) {
    uint8_t values[] = {0, 1, 2, 3};
    ferry_view h = host(values, FERRY_U8, FERRY_SHAPE(4)), d = copy_to(site(state), h);
    assert_ok(ferry_copy(ferry_select(d, "1:"), ferry_select(d, ":3"), NULL));
    assert_ok(ferry_copy(h, d, NULL));
    assert_memory_equal(values, ((uint8_t[]){0, 0, 1, 2}), 4);
    ferry_free(&d);
}

static void stride_past_32_bits(void **state) {
    ferry_place place = site(state);
    const int64_t strides[] = {((int64_t)1 << 32) + 8, 1};
    ferry_view buffer = ferry_alloc(FERRY_U8, FERRY_SHAPE(strides[0] + 3), FERRY_ROW_MAJOR, place);
    ferry_view rows = ferry_wrap_strided(buffer.data, FERRY_U8, FERRY_SHAPE(2, 3), strides, place);
    uint8_t in[] = {1, 2, 3, 4, 5, 6}, out[6];
    assert_ok(ferry_copy(rows, host(in, FERRY_U8, FERRY_SHAPE(2, 3)), NULL));
    assert_ok(ferry_copy(host(out, FERRY_U8, FERRY_SHAPE(3)), ferry_select(buffer, "-3:"), NULL));
    assert_memory_equal(out, in + 3, 3);
    assert_ok(ferry_copy(host(out, FERRY_U8, FERRY_SHAPE(3, 2)), ferry_permute(rows, NULL), NULL));
    assert_memory_equal(out, ((uint8_t[]){1, 4, 2, 5, 3, 6}), 6);
    ferry_free(&buffer);
}

static bool is_too_slow(void) { return device_is_simulated() || case_count(100) < 100; }

/* Row i of the source is noise[i * step ...], so every row of the result is known. */
static void check_huge_transpose(ferry_place place, int64_t rows, int64_t columns) {
    const int64_t step = 3;
    arena noise = arena_create(place, rows * step + columns);
    ferry_view src =
        copy_to(place, ferry_wrap_strided(noise.buffer.data, FERRY_U8, FERRY_SHAPE(rows, columns),
                                          (int64_t[]){step, 1}, place));
    ferry_view dst = copy_to(place, ferry_permute(src, NULL));
    const int64_t band = columns < 1000 ? columns : 1000;
    char *actual = malloc((size_t)(band * rows));
    for (int64_t first = 0; first < columns; first += band) {
        const char *from = (char *)dst.data + first * rows;
        if (is_gpu(place)) device_copy(actual, from, (size_t)(band * rows));
        if (is_gpu(place)) from = actual;
        int wrong = 0;
        for (int64_t j = 0; j < band; j++)
            for (int64_t i = 0; i < rows; i++)
                wrong |= from[j * rows + i] ^ noise.expected[i * step + first + j];
        assert_int_equal(wrong, 0);
    }
    free(actual);
    ferry_free(&dst);
    ferry_free(&src);
    arena_free(&noise);
}

static void transpose_past_grid_limits(void **state) {
    ferry_place place = site(state);
    if (is_too_slow()) skip();
    check_huge_transpose(place, 2097152, 32);
}

static void transpose_past_32_bits(void **state) {
    ferry_place place = site(state);
    if (is_too_slow()) skip();
    check_huge_transpose(place, 70000, 70000);
}

static void empty_with_null_pointer(void **state) {
    ferry_view dst = ferry_wrap(NULL, FERRY_F64, FERRY_SHAPE(0), FERRY_ROW_MAJOR, site(state));
    assert_ok(ferry_copy(dst, host(NULL, FERRY_F64, FERRY_SHAPE(0)), NULL));
    assert_ok(ferry_fill(dst, 1, NULL));
}

static void casts_saturate(void **state) {
    ferry_place place = site(state);
    ferry_view src = copy_to(place, host((double[]){-1, 300, 2.5, NAN}, FERRY_F64, FERRY_SHAPE(4)));
    array dst = array_create(place, dense_layout(FERRY_U8, FERRY_SHAPE(4)));
    assert_ok(ferry_copy(dst.view, src, NULL));
    memcpy(dst.memory.expected, (uint8_t[]){0, 255, 3, 0}, 4);
    arena_check(&dst.memory, NULL, "doubles as bytes");
    arena_free(&dst.memory);
    ferry_free(&src);
}

static void blocking_upload_has_landed(void **state) {
    array dst = array_create(site(state), dense_layout(FERRY_U8, FERRY_SHAPE(1024)));
    for (int i = 0; i < 200; i++) {
        memset(dst.memory.expected, i, 1024);
        assert_ok(
            ferry_copy(dst.view, host(dst.memory.expected, FERRY_U8, FERRY_SHAPE(1024)), NULL));
        arena_check(&dst.memory, NULL, "an upload read on another stream");
    }
    arena_free(&dst.memory);
}

/* The source maps one file many times over, so it needs little real memory. */
static void upload_30_gb_through_a_small_ring(void **state) {
    ferry_place place = site(state);
    if (is_too_slow()) skip();
    const int64_t part = (int64_t)4099 * 65536, parts = 112;
    ferry_view dst = ferry_alloc(FERRY_U8, FERRY_SHAPE(parts, part), FERRY_ROW_MAJOR, place);
    if (dst.status == FERRY_NO_MEMORY) skip();
    arena noise = arena_create(FERRY_HOST, part);
    int file = memfd_create("part", 0);
    assert_int_equal(write(file, noise.expected, (size_t)part), part);
    char *src = mmap(NULL, (size_t)(parts * part), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int64_t i = 0; i < parts; i++)
        assert_ptr_equal(
            mmap(src + i * part, (size_t)part, PROT_READ, MAP_SHARED | MAP_FIXED, file, 0),
            src + i * part);
    assert_ok(ferry_copy(dst, host(src, FERRY_U8, dst.shape), NULL));
    for (int64_t i = 0; i < parts; i += 37) {
        device_copy(noise.buffer.data, (char *)dst.data + i * part, (size_t)part);
        arena_check(&noise, NULL, "a part of the upload");
    }
    munmap(src, (size_t)(parts * part));
    close(file);
    arena_free(&noise);
    ferry_free(&dst);
}

TEST_LIST(field_tests, EVERYWHERE(corner_uses_parents_height), EVERYWHERE(download_keeps_gaps),
          EVERYWHERE(pitched_round_trip), ON_GPU(narrow_rows_are_packed),
          ON_GPU(a_plane_is_one_transfer), EVERYWHERE(overlap_reads_first),
          EVERYWHERE(stride_past_32_bits), EVERYWHERE(transpose_past_grid_limits),
          ON_GPU(transpose_past_32_bits), EVERYWHERE(empty_with_null_pointer),
          EVERYWHERE(casts_saturate), ON_GPU(blocking_upload_has_landed),
          ON_GPU(upload_30_gb_through_a_small_ring));
