/* Calls what libferry exported at 0b6a904. kernels.cpp and mpi_exports.c call the rest. */
#include <ferry/detail/exports.h>
#include <math.h>

#include "expect.h"

static int16_t counts[2][3] = {{1, 2, 3}, {4, 5, 6}};

static ferry_view counted(void) {
    return ferry_wrap(counts, FERRY_I16, FERRY_SHAPE(2, 3), FERRY_ROW_MAJOR, FERRY_HOST);
}

/* Whether the view's values, in row-major order, are these. */
static bool holds(ferry_view view, const double *wanted) {
    double got[32] = {0};
    int64_t count = 1;
    OK(ferry_copy(ferry_wrap(got, FERRY_F64, view.shape, FERRY_ROW_MAJOR, FERRY_HOST), view, NULL));
    for (int a = 0; a < view.shape.rank; a++) count *= view.shape.dim[a];
    while (count > 0 && fabs(got[count - 1] - wanted[count - 1]) < 1e-4) count--;
    return count == 0;
}
#define HOLDS(view, ...) EXPECT(holds(view, (double[32]){__VA_ARGS__}))

static void views(void) {
    ferry_view d =
        ferry_alloc(FERRY_F32, FERRY_SHAPE(2, 3), FERRY_COL_MAJOR | FERRY_PITCHED, FERRY_AUTO);
    EXPECT(d.stride[0] == 4 && d.stride[1] == 128 && d.dtype == FERRY_F32);
    OK(ferry_copy(d, counted(), NULL));
    HOLDS(ferry_slice(d, 1, FERRY_END, FERRY_END, 2), 1, 3, 4, 6);
    HOLDS(ferry_index(d, 0, -1), 4, 5, 6);
    HOLDS(ferry_select(d, "::-1, 1:"), 5, 6, 2, 3);
    HOLDS(ferry_flip(d, 1), 3, 2, 1, 6, 5, 4);
    HOLDS(ferry_permute(d, (int[]){1, 0}), 1, 4, 2, 5, 3, 6);
    HOLDS(ferry_reshape(counted(), FERRY_SHAPE(6), FERRY_ROW_MAJOR), 1, 2, 3, 4, 5, 6);
    HOLDS(ferry_broadcast(ferry_index(d, 1, 0), FERRY_SHAPE(2, 2)), 1, 4, 1, 4);
    HOLDS(ferry_wrap_strided(counts, FERRY_I16, FERRY_SHAPE(2), (int64_t[]){8}, FERRY_AUTO), 1, 5);
    EXPECT(ferry_fill(ferry_read_only(d), 0, NULL) == FERRY_READ_ONLY);
    EXPECT(ferry_index(d, 0, 2).status == FERRY_OUT_OF_RANGE);

    ferry_box_ box;
    OK(ferry_to_pitched_(&box, d, FERRY_COL_MAJOR));
    EXPECT(box.width == 8 && box.rows == 3 && box.planes == 1 && box.pitch == 128);
    HOLDS(ferry_from_pitched_(d.data, box.pitch, box.plane_rows, FERRY_F32, d.shape,
                              FERRY_COL_MAJOR, d.place),
          1, 2, 3, 4, 5, 6);
    ferry_free(&d);
    EXPECT(d.data == NULL);
}

static void verbs(void) {
    char text[200] = "";
    ferry_view d = ferry_alloc(FERRY_F32, FERRY_SHAPE(2, 5), FERRY_ROW_MAJOR, FERRY_AUTO);
    ferry_view z = ferry_alloc(FERRY_C64, FERRY_SHAPE(2, 3), FERRY_ROW_MAJOR, FERRY_PINNED);
    OK(ferry_pad(d, counted(), &(ferry_pad_options){FERRY_CONSTANT, 9, {0, 1}, {0}}, NULL));
    OK(ferry_fill(ferry_select(d, "1, :2"), -1, NULL) || ferry_wait(NULL) ||
       ferry_wait_place(d.place));
    HOLDS(d, 9, 1, 2, 3, 9, -1, -1, 5, 6, 9);
    const ferry_fft_options options = {FERRY_FFT_REAL_FORWARD, 1,          {1}, 4,
                                       FERRY_NORM_ORTHO,       FERRY_AUTO, {0}};
    OK(ferry_fft(z, counted(), &options, NULL));
    HOLDS(ferry_parts(ferry_index(z, 0, 0)), 3, 0, -1, -1, 1, 0);
    EXPECT(ferry_fft_fast_size(11) == 12);
    EXPECT(ferry_explain(z, counted(), text, sizeof text) == FERRY_OK && *text);
    EXPECT(ferry_copy(d, counted(), NULL) == FERRY_SHAPE_MISMATCH);
    ferry_free(&d);
    ferry_free(&z);
}

static void textures(void) {
    float points[2][2] = {{0.5F, 1}, {1, 7}}, got[2];
    const ferry_view out = ferry_wrap(got, FERRY_F32, FERRY_SHAPE(2), FERRY_ROW_MAJOR, FERRY_HOST);
    const ferry_view at =
        ferry_wrap(points, FERRY_F32, FERRY_SHAPE(2, 2), FERRY_ROW_MAJOR, FERRY_HOST);
    const ferry_texture_options options = {FERRY_LINEAR_EXACT, FERRY_CONSTANT, -3, FERRY_AUTO, {0}};
    ferry_texture texture;
    OK(ferry_texture_create(&texture, ferry_flip(counted(), 1), &options));
    EXPECT(texture.dtype == FERRY_F32 && texture.shape.dim[1] == 3);
    OK(ferry_texture_update(texture, counted(), NULL) || ferry_sample(out, texture, at, NULL));
    HOLDS(out, 3.5, -3);
    ferry_texture_free(&texture);
}

static ferry_status reverse(ferry_view dst, ferry_view src, ferry_stream stream, void *calls) {
    if (++*(int *)calls == 4) return ferry_fail(FERRY_UNSUPPORTED, "the fourth");
    return ferry_copy(dst, ferry_flip(src, 0), stream);
}

static void pipelines(void) {
    int calls = 0;
    ferry_view out = ferry_alloc(FERRY_F32, FERRY_SHAPE(2, 3), FERRY_ROW_MAJOR, FERRY_HOST), popped;
    ferry_pipeline *pipeline = NULL;
    OK(ferry_pipeline_create(&pipeline, reverse, &calls,
                             &(ferry_pipeline_options){2, {FERRY_AUTO}, {0}}));
    OK(ferry_pipeline_run(pipeline, out, counted(), 0));
    HOLDS(out, 3, 2, 1, 6, 5, 4);
    OK(ferry_pipeline_push(pipeline, out, counted()));
    OK(ferry_pipeline_pop(pipeline, &popped));
    HOLDS(popped, 4, 5, 6, 1, 2, 3);
    OK(ferry_pipeline_push(pipeline, out, counted()));
    EXPECT(ferry_pipeline_pop(pipeline, NULL) == FERRY_UNSUPPORTED &&
           strstr(ferry_error(), "fourth"));
    ferry_pipeline_free(pipeline);
    ferry_free(&out);
}

static void allocate_two(void *pair) {
    ferry_view *view = pair;
    for (int i = 0; i < 2; i++)
        view[i] = ferry_alloc(FERRY_U8, FERRY_SHAPE(1), FERRY_ROW_MAJOR, FERRY_AUTO);
    ferry_hand_over_(view[1].private_ticket, NULL, pair);
}

/* As <ferry/mex.h> uses them. */
static void scopes(void) {
    static ferry_view pair[2];
    ferry_run_scope_(allocate_two, pair);
    EXPECT(ferry_fill(pair[0], 1, NULL) != FERRY_OK && ferry_fill(pair[1], 1, NULL) == FERRY_OK);
    ferry_release_(pair);
    EXPECT(ferry_fill(pair[1], 1, NULL) != FERRY_OK);
}

static void machine(void) {
    char text[200] = "";
    EXPECT(strchr(ferry_version(), '.') && ferry_gpu_count() >= 0);
    EXPECT(ferry_describe(FERRY_AUTO, text, sizeof text) == FERRY_OK && *text);
    EXPECT(ferry_dtype_size(FERRY_C128) == 16 && !strcmp(ferry_dtype_name(FERRY_BF16), "bfloat16"));
    OK(ferry_set_threads(2) || ferry_set_staging_limit(8 << 20));
    EXPECT(ferry_report_cuda_("kernel", "why") == FERRY_DEVICE_FAILED &&
           strstr(ferry_error(), "why"));
}

int main(void) {
    machine();
    views();
    verbs();
    textures();
    pipelines();
    scopes();
    return 0;
}
