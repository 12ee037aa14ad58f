/* A grey picture of a plane, or of a volume's three middle planes side by side. */
#include <math.h>
#include <stdio.h>
#ifdef HAS_PNG
#include <png.h>
#endif

#include "commands.h"
#include "fail.h"
#include "result.h"

enum { GAP = 4, DECIBELS = 60, MOST_SIDE = 1000000, MOST_PIXELS = 1 << 28 };

static int choose_planes(ferry_view view, ferry_view *planes) {
    const ferry_shape shape = view.shape;
    if (ferry_byte_count(view.dtype, shape) == 0)
        errx(EXIT_FAILED, "the shape %s is empty", io_shape_words(shape).text);
    for (int a = shape.rank - 1; a >= 0 && view.shape.rank > 2; a--)
        if (shape.dim[a] == 1) view = ferry_index(view, a, 0);
    if (view.shape.rank < 2 || view.shape.rank > 3)
        errx(EXIT_FAILED,
             "show needs 2 or 3 axes, but the shape is %s; --slice can drop or add one",
             io_shape_words(shape).text);
    planes[0] = view;
    if (view.shape.rank == 2) return 1;
    for (int a = 0; a < 3; a++) planes[a] = ferry_index(view, a, view.shape.dim[a] / 2);
    return 3;
}

static ferry_view lay_out(const ferry_view *planes, int count) {
    ferry_shape size = FERRY_SHAPE(0, -GAP);
    for (int i = 0; i < count; i++) {
        if (planes[i].shape.dim[0] > size.dim[0]) size.dim[0] = planes[i].shape.dim[0];
        size.dim[1] += GAP + planes[i].shape.dim[1];
    }
    if (size.dim[0] > MOST_SIDE || size.dim[1] > MOST_SIDE ||
        size.dim[0] * size.dim[1] > MOST_PIXELS)
        errx(EXIT_FAILED,
             "the picture would be %s; the limit is %d a side and 2^28 in all, so take steps with "
             "--slice",
             io_shape_words(size).text, MOST_SIDE);
    ferry_view canvas = ferry_alloc(io_is_complex(planes->dtype) ? FERRY_C128 : FERRY_F64, size,
                                    FERRY_ROW_MAJOR, FERRY_HOST);
    require(ferry_fill(canvas, NAN, NULL));
    for (int64_t i = 0, left = 0; i < count; left += GAP + planes[i++].shape.dim[1]) {
        const int64_t *n = planes[i].shape.dim;
        require(ferry_copy(ferry_slice(ferry_slice(canvas, 0, 0, n[0], 1), 1, left, left + n[1], 1),
                           planes[i], NULL));
    }
    return canvas;
}

/* From the lowest finite value, which is black like the gaps, to the highest. */
static ferry_view shade(const request *r, ferry_view canvas, double *low, double *high) {
    double *values = canvas.data;
    const int64_t count = ferry_byte_count(FERRY_U8, canvas.shape);
    *low = INFINITY;
    *high = -INFINITY;
    for (int64_t i = 0; i < count; i++) {
        double value =
            io_is_complex(canvas.dtype) ? hypot(values[2 * i], values[2 * i + 1]) : values[i];
        values[i] = value = r->in_decibels ? 20 * log10(fabs(value)) : value;
        if (!isfinite(value)) continue;
        *low = fmin(*low, value);
        *high = fmax(*high, value);
    }
    if (r->in_decibels) *low = *high - DECIBELS;
    for (int64_t i = 0; i < count; i++)
        values[i] = 255 * ((values[i] / 2 - *low / 2) / (*high / 2 - *low / 2));
    ferry_view grey = ferry_alloc(FERRY_U8, canvas.shape, FERRY_ROW_MAJOR, FERRY_HOST);
    require(ferry_copy(
        grey, ferry_wrap(values, FERRY_F64, canvas.shape, FERRY_ROW_MAJOR, FERRY_HOST), NULL));
    return grey;
}

static void write_png(const request *r, ferry_view grey) {
#ifdef HAS_PNG
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)grey.shape.dim[1],
                       .height = (png_uint_32)grey.shape.dim[0],
                       .format = PNG_FORMAT_GRAY};
    png_alloc_size_t bytes = PNG_IMAGE_PNG_SIZE_MAX(image);
    ferry_view file =
        required(ferry_alloc(FERRY_U8, FERRY_SHAPE(bytes), FERRY_ROW_MAJOR, FERRY_HOST));
    if (!png_image_write_to_memory(&image, file.data, &bytes, 0, grey.data, 0, NULL))
        errx(EXIT_FAILED, "cannot make a PNG: %s", image.message);
    const request as_bytes = {.out = r->out, .format = &io_formats[IO_RAW], .is_quiet = true};
    result out = result_create(&as_bytes, &(input){0}, FERRY_U8, FERRY_SHAPE(bytes));
    require(ferry_copy(out.view, ferry_slice(file, 0, 0, (int64_t)bytes, 1), NULL));
    result_commit(&out);
    ferry_free(&file);
#else
    errx(EXIT_FAILED, "show needs libpng, which this build lacks; install libpng-dev and rebuild");
#endif
}

void show_command(const request *r) {
    if (!io_has_ending(r->out, strlen(r->out), ".png") && !result_target(r).is_stream)
        errx(EXIT_USAGE, "%s does not end in .png", r->out);
    const input in = input_open(r);
    ferry_view planes[3];
    const int count = choose_planes(in.view, planes);
    double low = 0, high = 0;
    ferry_view canvas = lay_out(planes, count), grey = shade(r, canvas, &low, &high);
    write_png(r, grey);
    if (!r->is_quiet)
        fprintf(stderr, "%s: %" PRId64 " x %" PRId64 " pixels, from %g to %g%s\n", r->out,
                grey.shape.dim[1], grey.shape.dim[0], low, high, r->in_decibels ? " dB" : "");
    ferry_free(&canvas);
    ferry_free(&grey);
}
