/* Textures and ferry_sample, against interpolation of the padded array in long double. */
#include <math.h>
#include <stdlib.h>

#include "support/arrays.h"
#include "support/device.h"

/* Walks outwards one mirror or one period at a time. -1 stands for the constant. */
static int64_t padded_index(int64_t i, int64_t n, ferry_mode mode) {
    while (i < 0 || i >= n) {
        if (mode == FERRY_CONSTANT) return -1;
        if (mode == FERRY_EDGE || n == 1) return i < 0 ? 0 : n - 1;
        if (mode == FERRY_WRAP) i += i < 0 ? n : -n;
        if (mode == FERRY_REFLECT) i = i < 0 ? -i : 2 * (n - 1) - i;
        if (mode == FERRY_SYMMETRIC) i = i < 0 ? -1 - i : 2 * n - 1 - i;
    }
    return i;
}

typedef struct {
    long double complex value;
    long double spread; /* the largest difference between two of the neighbours */
} estimate;

static estimate reference_sample(const ferry_view *src, const ferry_texture_options *options,
                                 const long double *point) {
    long double complex corners[8];
    estimate found = {0, 0};
    for (int c = 0; c < 1 << src->shape.rank; c++) {
        position p = {{0}};
        long double weight = 1;
        bool is_outside = false;
        for (int a = 0; a < src->shape.rank; a++) {
            long double x = options->filter == FERRY_NEAREST ? floorl(point[a] + 0.5L) : point[a];
            long double near = (c >> a & 1) ? ceill(x) : floorl(x);
            weight *= (c >> a & 1) ? x - floorl(x) : 1 - (x - floorl(x));
            p.at[a] = padded_index((int64_t)near, src->shape.dim[a], options->mode);
            is_outside |= p.at[a] < 0;
        }
        corners[c] = is_outside ? options->value : read_value(src->dtype, address_of(src, &p));
        found.value += weight * corners[c];
        for (int b = 0; b < c; b++)
            found.spread = fmaxl(found.spread, cabsl(corners[c] - corners[b]));
    }
    return found;
}

static long double random_fraction(void) { return (long double)random_below(1 << 30) / (1 << 30); }

static void randomise(array *a, long double low, long double high) {
    FOR_EACH_POSITION(p, a->mirror.shape) {
        long double value = low + (high - low) * random_fraction();
        if (one_in(4)) value = roundl(2 * value) / 2;
        write_value(a->mirror.dtype, address_of(&a->mirror, &p),
                    value + 100 * random_fraction() * I * is_complex(a->mirror.dtype));
    }
    arena_reset(&a->memory);
}

static ferry_dtype random_real_type(void) {
    return one_in(4) ? FERRY_BOOL + (ferry_dtype)random_below(13) : FERRY_F32 + one_in(3);
}

static bool has_doubles(ferry_dtype dtype) { return dtype == FERRY_F64 || dtype == FERRY_C128; }

/* Takes each result as expected if it is close enough, so that the guard bytes can be compared. */
static void check_samples(array *dst, const array *src, const array *points, ferry_texture texture,
                          const ferry_texture_options *options, int number) {
    char *memory = arena_read(&dst->memory);
    ferry_view got = arena_mirror(&dst->memory, dst->view, memory);
    int rank = src->view.shape.rank;
    bool is_rough =
        options->filter == FERRY_LINEAR && is_gpu(texture.place) && !has_doubles(texture.dtype);
    FOR_EACH_POSITION(p, got.shape) {
        long double point[3] = {0};
        for (int a = 0; a < rank; a++) {
            ferry_view axis = ferry_index(points->mirror, 0, a);
            point[a] = creall(read_value(axis.dtype, address_of(&axis, &p)));
        }
        estimate wanted = reference_sample(&src->mirror, options, point);
        long double slack = (has_doubles(got.dtype) && !is_rough ? 1e-12 : 2e-4) +
                            (is_rough ? rank * wanted.spread / 256 : 0);
        long double complex value = read_value(got.dtype, address_of(&got, &p));
        char low[16], high[16];
        write_value(got.dtype, low, creall(wanted.value) - slack);
        write_value(got.dtype, high, creall(wanted.value) + slack);
        if (!(creall(value) >= creall(read_value(got.dtype, low)) &&
              creall(value) <= creall(read_value(got.dtype, high)) &&
              fabsl(cimagl(value) - cimagl(wanted.value)) <= slack))
            fail_msg("filter %d, mode %d, at %Lg %Lg %Lg: %Lg, not %Lg within %Lg\n%s",
                     options->filter, options->mode, point[0], point[1], point[2], creall(value),
                     creall(wanted.value), slack, describe_case(number, dst->view, src->view));
        memcpy(address_of(&dst->mirror, &p), address_of(&got, &p), ferry_dtype_size(got.dtype));
    }
    free(memory);
    arena_check(&dst->memory, NULL, "sampled values");
}

static void sample_randomly(ferry_place place, ferry_texture texture, const array *src,
                            const ferry_texture_options *options, int number) {
    ferry_shape shape = random_shape(300), stacked = {1, {texture.shape.rank}};
    if (shape.rank == FERRY_MAX_RANK) shape.rank--;
    for (int a = 0; a < shape.rank; a++) stacked.dim[stacked.rank++] = shape.dim[a];
    ferry_dtype type =
        is_complex(texture.dtype) || one_in(8) ? FERRY_C64 + one_in(2) : random_real_type();
    if (type == FERRY_BOOL) type = FERRY_F32; /* the only type that is not monotonic */
    bool is_local = one_in(2);
    array points = array_create(is_local ? texture.place : random_place(place),
                                random_layout(random_real_type(), stacked, true));
    array dst = array_create(is_local ? texture.place : random_place(place),
                             random_layout(type, shape, false));
    randomise(&points, one_in(2) ? -1.5 : -40, one_in(2) ? 6 : 40);
    ferry_stream stream = random_stream(place);
    assert_ok(ferry_sample(dst.view, texture, points.view, stream));
    finish_stream(stream);
    check_samples(&dst, src, &points, texture, options, number);
    arena_check(&points.memory, NULL, "coordinates");
    arena_free(&points.memory);
    arena_free(&dst.memory);
}

static void random_textures(void **state) {
    ferry_place place = site(state);
    for (int i = 0; i < case_count(600); i++) {
        ferry_shape shape = {1 + i % 3, {0}};
        for (int a = 0; a < shape.rank; a++) shape.dim[a] = 1 + random_below(one_in(4) ? 24 : 6);
        const ferry_texture_options options = {.filter = (ferry_filter)random_below(3),
                                               .mode = (ferry_mode)random_below(5),
                                               .value = one_in(2) ? 0 : 12.25,
                                               .place = one_in(5) ? random_place(place) : place};
        ferry_dtype type = one_in(2) ? random_type() : FERRY_F32;
        ferry_texture texture;
        for (int round = 0; round < 2; round++) {
            array src = array_create(random_place(place), random_layout(type, shape, true));
            randomise(&src, -100, 100);
            ferry_stream stream = random_stream(place);
            assert_ok(round == 0 ? ferry_texture_create(&texture, src.view, &options)
                                 : ferry_texture_update(texture, src.view, stream));
            finish_stream(stream);
            assert_ok(ferry_fill(ferry_wrap(src.memory.buffer.data, FERRY_U8,
                                            FERRY_SHAPE(src.memory.bytes), FERRY_ROW_MAJOR,
                                            src.view.place),
                                 0, NULL)); /* the texture holds a copy */
            sample_randomly(place, texture, &src, &options, i);
            arena_free(&src.memory);
        }
        ferry_texture_free(&texture);
    }
}

static ferry_view on_host(const void *data, ferry_dtype dtype, ferry_shape shape) {
    return ferry_wrap(data, dtype, shape, FERRY_ROW_MAJOR, FERRY_HOST);
}

static ferry_texture texture_of(ferry_view src, ferry_texture_options options) {
    ferry_texture texture;
    assert_ok(ferry_texture_create(&texture, src, &options));
    return texture;
}

/* In single precision, which on a GPU is the hardware's own path. */
static float single_at(ferry_texture texture, float i, float j, float k) {
    float value = 0;
    assert_ok(ferry_sample(on_host(&value, FERRY_F32, FERRY_SHAPE()), texture,
                           on_host((float[]){i, j, k}, FERRY_F32, FERRY_SHAPE(texture.shape.rank)),
                           NULL));
    return value;
}

static double double_at(ferry_texture texture, double i) {
    double value = 0;
    assert_ok(ferry_sample(on_host(&value, FERRY_F64, FERRY_SHAPE()), texture,
                           on_host(&i, FERRY_F64, FERRY_SHAPE(1)), NULL));
    return value;
}

static void texture_axes_keep_their_order(void **state) {
    float depth[10] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
    ferry_view src =
        ferry_broadcast(on_host(depth, FERRY_F32, FERRY_SHAPE(10)), FERRY_SHAPE(1, 2, 10));
    ferry_texture t = texture_of(src, (ferry_texture_options){.place = site(state)});
    for (int k = 0; k < 10; k++) assert_true(single_at(t, 0, 1, (float)k) == (float)k);
    ferry_texture_free(&t);
}

static void textures_have_no_half_texel_shift(void **state) {
    ferry_view src = on_host((float[]){0, 10}, FERRY_F32, FERRY_SHAPE(2));
    ferry_texture_options options = {.place = site(state), .mode = FERRY_EDGE};
    for (; options.filter <= FERRY_LINEAR_EXACT; options.filter++) {
        ferry_texture t = texture_of(src, options);
        assert_true(single_at(t, 1, 0, 0) == 10);
        if (options.filter == FERRY_LINEAR_EXACT) assert_true(fabs(double_at(t, 0.3) - 3) < 1e-15);
        if (options.filter == FERRY_NEAREST) {
            assert_true(single_at(t, 0.5F, 0, 0) == 10 && double_at(t, 0.5) == 10);
            assert_true(single_at(t, nextafterf(0.5F, 0), 0, 0) == 0);
            assert_true(double_at(t, nextafter(0.5, 0)) == 0);
        }
        ferry_texture_free(&t);
    }
}

static void integer_texels_keep_their_values(void **state) {
    const ferry_texture_options here = {.place = site(state)};
    ferry_texture t =
        texture_of(on_host((int16_t[]){-32768, -32767}, FERRY_I16, FERRY_SHAPE(2)), here);
    assert_true(single_at(t, 0, 0, 0) == -32768 && single_at(t, 1, 0, 0) == -32767);
    ferry_texture_free(&t);
    t = texture_of(on_host((uint32_t[]){2147483647}, FERRY_U32, FERRY_SHAPE(1)), here);
    assert_true(double_at(t, 0) == 2147483647);
    ferry_texture_free(&t);
}

static bool is_same(float a, float b) { return a == b || (isnan(a) && isnan(b)); }

static void whole_indices_ignore_wild_texture_neighbours(void **state) {
    const float values[] = {1.1F, NAN, 2.3F, INFINITY, 3e38F, -3e38F, 1e-30F, 4.7F};
    ferry_texture_options options = {.place = site(state), .value = NAN};
    for (int i = 0; i < 3 * 15; i++) {
        options.filter = i % 3;
        options.mode = i / 3 % 5;
        const ferry_shape shapes[] = {FERRY_SHAPE(8), FERRY_SHAPE(2, 4), FERRY_SHAPE(2, 2, 2)};
        ferry_texture t = texture_of(on_host(values, FERRY_F32, shapes[i / 15]), options);
        position p = {{0}};
        for (int n = 0; n < 8; n++, advance(&p, t.shape)) {
            float got = single_at(t, (float)p.at[0], (float)p.at[1], (float)p.at[2]);
            if (!is_same(got, values[n])) fail_msg("case %d: %g, not %g", i, got, values[n]);
        }
        ferry_texture_free(&t);
    }
}

static void wild_texture_coordinates_are_harmless(void **state) {
    const float wild[] = {NAN, -INFINITY, INFINITY, 3e38F, -3e38F, 1e10F, -1e10F, 16777216, -7e5F};
    ferry_view src = on_host((float[]){1, 2, 3, 4, 5, 6}, FERRY_F32, FERRY_SHAPE(1, 2, 3));
    ferry_place place = site(state);
    for (int i = 0; i < 15; i++) {
        ferry_texture_options options = {
            .filter = i % 3, .mode = i / 3, .value = -1, .place = place};
        ferry_texture t = texture_of(src, options);
        options.place = FERRY_HOST;
        ferry_texture cpu = texture_of(src, options);
        for (size_t w = 0; w < sizeof wild / sizeof *wild; w++) {
            float got = single_at(t, 0, 1, wild[w]), edge = wild[w] > 0 ? 6 : 4;
            assert_true(options.mode == FERRY_CONSTANT ? got == -1
                        : options.mode == FERRY_EDGE   ? got == edge
                                                       : got >= 4 && got <= 6);
            assert_true(got == single_at(cpu, 0, 1, wild[w]));
            assert_true(single_at(t, wild[w], wild[w], 1) == single_at(cpu, wild[w], wild[w], 1));
        }
        ferry_texture_free(&t);
        ferry_texture_free(&cpu);
    }
}

/* Each shape is the sum of a ramp on its second axis and one on its third. */
static void long_texture_axes_and_many_slabs(void **state) {
    ferry_place place = site(state);
    if (device_is_simulated() || case_count(100) < 100) skip();
    const ferry_shape shapes[] = {FERRY_SHAPE(1, 58800, 1792), FERRY_SHAPE(2, 16384, 2100)};
    for (int s = 0; s < 1 + is_gpu(place); s++) {
        const int64_t *n = shapes[s].dim;
        ferry_view src = ferry_alloc(FERRY_F32, shapes[s], FERRY_ROW_MAJOR, FERRY_HOST);
        assert_ok(src.status);
        float *next = src.data;
        for (int64_t row = 0; row < n[0] * n[1]; row++)
            for (int64_t k = 0; k < n[2]; k++) *next++ = (float)(row + 4 * k);
        ferry_texture t = texture_of(src, (ferry_texture_options){.place = place});
        for (int i = 0; i < 200; i++) {
            int64_t z = random_below(n[0]), y = i ? random_below(n[1] - 1) : n[1] - 2;
            int64_t x = random_below(n[2] - 1);
            assert_true(single_at(t, (float)z, (float)y + 0.5F, (float)x + 0.25F) ==
                        (float)(z * n[1] + y + 4 * x) + 1.5F);
        }
        ferry_texture_free(&t);
        ferry_free(&src);
    }
}

static void texture_samples_may_replace_their_coordinates(void **state) {
    enum { POINTS = 3000 };
    static float host[POINTS];
    for (int i = 0; i < POINTS; i++) host[i] = (float)i;
    ferry_view h = on_host(host, FERRY_F32, FERRY_SHAPE(POINTS));
    ferry_view d = ferry_alloc(FERRY_F32, h.shape, FERRY_ROW_MAJOR, site(state));
    ferry_texture t = texture_of(h, (ferry_texture_options){.place = d.place});
    assert_ok(ferry_copy(d, h, NULL));
    assert_ok(ferry_sample(ferry_flip(d, 0), t, ferry_select(d, "None"), NULL));
    assert_ok(ferry_copy(h, d, NULL));
    for (int i = 0; i < POINTS; i++) assert_true(host[i] == (float)(POINTS - 1 - i));
    ferry_texture_free(&t);
    ferry_free(&d);
}

static void a_graph_replays_a_texture_update(void **state) {
    ferry_view a = ferry_alloc(FERRY_I16, FERRY_SHAPE(3, 5), FERRY_ROW_MAJOR, site(state));
    ferry_view row = ferry_index(a, 0, 0);
    assert_ok(ferry_fill(a, 0, NULL));
    ferry_texture t = texture_of(row, (ferry_texture_options){0});
    assert_int_equal(t.place, a.place);
    int16_t result[5] = {0};
    ferry_view h = on_host(result, FERRY_I16, row.shape), zeros = ferry_select(a, "1:2");
    ferry_stream stream = device_open_stream(a.place);
    device_begin_capture(stream);
    assert_refused(ferry_texture_update(t, h, stream), FERRY_UNSUPPORTED, "capturing");
    assert_refused(ferry_sample(h, t, zeros, stream), FERRY_UNSUPPORTED, "capturing");
    assert_ok(ferry_texture_update(t, row, stream));
    assert_ok(ferry_sample(ferry_index(a, 0, 2), t, zeros, stream));
    device_end_capture(stream);
    assert_ok(ferry_fill(row, 42, NULL));
    device_replay(stream);
    assert_ok(ferry_copy(h, ferry_index(a, 0, 2), NULL));
    assert_int_equal(result[4], 42);
    device_close_stream(stream);
    ferry_texture_free(&t);
    ferry_free(&a);
}

static void bad_textures(void **state) {
    const ferry_place place = site(state);
    float data[12] = {0};
    ferry_view a = on_host(data, FERRY_F32, FERRY_SHAPE(2, 3)), row = ferry_index(a, 0, 0);
    ferry_view z = on_host(data, FERRY_C64, a.shape), empty = ferry_select(row, ":0");
    ferry_texture t;
#define CREATE(src, ...) ferry_texture_create(&t, src, &(ferry_texture_options){__VA_ARGS__})
    assert_refused(ferry_texture_create(NULL, a, NULL), FERRY_BAD_ARGUMENT, "texture is null");
    assert_refused(CREATE(ferry_select(a, "None, None"), 0), FERRY_BAD_ARGUMENT, "rank 1 to 3");
    assert_refused(CREATE(a, .filter = 4), FERRY_BAD_ARGUMENT, "options.filter 4");
    assert_refused(CREATE(a, .mode = 5), FERRY_BAD_ARGUMENT, "options.mode 5");
    assert_refused(CREATE(a, .reserved = {1}), FERRY_BAD_ARGUMENT, "reserved");
    assert_refused(CREATE(a, .place = FERRY_GPU(99)), FERRY_NO_DEVICE, "GPU");
    assert_refused(CREATE(empty, .mode = FERRY_WRAP), FERRY_BAD_ARGUMENT, "is empty");
    assert_refused(ferry_sample(row, t, a, NULL), FERRY_BAD_ARGUMENT, "is empty");
    ferry_texture_free(&t);
    assert_ok(CREATE(empty, .value = 3, .place = place));
    assert_true(single_at(t, -0.5F, 0, 0) == 3);
    ferry_texture_free(&t);

    assert_ok(CREATE(a, .place = place));
    assert_refused(ferry_texture_update(t, ferry_permute(a, NULL), NULL), FERRY_SHAPE_MISMATCH,
                   "the texture has shape (2, 3) but src has (3, 2)");
    assert_refused(ferry_texture_update(t, z, NULL), FERRY_TYPE_MISMATCH, "texture is real");
    assert_refused(ferry_sample(row, t, ferry_permute(a, NULL), NULL), FERRY_SHAPE_MISMATCH,
                   "coordinates has shape (3, 2)");
    assert_refused(ferry_sample(row, t, z, NULL), FERRY_TYPE_MISMATCH, "must be real");
    assert_refused(ferry_sample(ferry_read_only(row), t, a, NULL), FERRY_READ_ONLY, "dst");
    ferry_texture copy = t;
    ferry_texture_free(&t);
    assert_refused(ferry_sample(row, t, a, NULL), FERRY_BAD_ARGUMENT, "zeroed or freed");
    assert_refused(ferry_texture_update(copy, a, NULL), FERRY_BAD_ARGUMENT, "has been freed");
    ferry_texture_free(&copy);
    assert_ok(CREATE(z, .place = place));
    assert_refused(ferry_sample(row, t, a, NULL), FERRY_TYPE_MISMATCH, "imaginary part");
    ferry_texture_free(&t);
}

TEST_LIST(texture_tests, EVERYWHERE(random_textures), EVERYWHERE(texture_axes_keep_their_order),
          EVERYWHERE(textures_have_no_half_texel_shift),
          EVERYWHERE(integer_texels_keep_their_values),
          EVERYWHERE(whole_indices_ignore_wild_texture_neighbours),
          EVERYWHERE(wild_texture_coordinates_are_harmless),
          EVERYWHERE(long_texture_axes_and_many_slabs),
          EVERYWHERE(texture_samples_may_replace_their_coordinates),
          ON_GPU(a_graph_replays_a_texture_update), EVERYWHERE(bad_textures));
