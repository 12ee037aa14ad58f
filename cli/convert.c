#include "commands.h"
#include "fail.h"
#include "sink.h"

static ferry_shape padded_shape(const request *r, ferry_shape shape) {
    if (!r->pad.rank) return shape;
    if (r->pad.rank != shape.rank)
        errx(EXIT_FAILED, "--pad has %d lengths, but the array has %d axes", r->pad.rank,
             shape.rank);
    for (int a = 0; a < shape.rank; a++)
        if (r->pad.dim[a] < shape.dim[a])
            errx(EXIT_FAILED,
                 "--pad gives the shape to pad to, but %s is shorter than %s on axis %d",
                 shape_words(r->pad).text, shape_words(shape).text, a);
    return r->pad;
}

/* A file comes from the host and goes back there, so a GPU would only add two transfers. */
void convert_command(const request *r) {
    input in = input_open(&r->in);
    const ferry_view part = select_input(&in, r);
    const ferry_dtype dtype = r->dtype ? r->dtype : part.dtype;
    if (is_complex(part.dtype) && !is_complex(dtype))
        errx(EXIT_FAILED, "%s is complex, and --dtype %s would lose its imaginary parts", in.name,
             ferry_dtype_name(dtype));
    sink out = sink_plan(r, &in, dtype, padded_shape(r, part.shape));
    ferry_view result = ferry_alloc(dtype, out.form.shape, out.form.layout, FERRY_HOST);
    require(ferry_pad(result, input_native(&in, part), &(ferry_pad_options){.mode = r->pad_mode},
                      NULL));
    input_check_unchanged(&in);
    sink_write_whole(&out, result);
    ferry_free(&result);
}
