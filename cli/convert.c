#include "commands.h"
#include "fail.h"
#include "result.h"

typedef struct {
    ferry_view dst, src;
    ferry_pad_options options;
} conversion;

static ferry_shape padded_shape(const request *r, ferry_shape shape) {
    if (!r->pad.rank) return shape;
    if (r->pad.rank != shape.rank)
        errx(EXIT_FAILED, "--pad has %d lengths, but the array has %d axes", r->pad.rank,
             shape.rank);
    for (int a = 0; a < shape.rank; a++)
        if (r->pad.dim[a] < shape.dim[a])
            errx(EXIT_FAILED,
                 "--pad gives the shape to pad to, but %s is shorter than %s on axis %d",
                 io_shape_words(r->pad).text, io_shape_words(shape).text, a);
    return r->pad;
}

static ferry_status convert(void *user) {
    const conversion *c = user;
    return ferry_pad(c->dst, c->src, &c->options, NULL);
}

/* A file comes from the host and goes back there, so a GPU would only add two transfers. */
void convert_command(const request *r) {
    const input in = input_open(r);
    result out =
        result_create(r, &in, result_type(r, &in, in.view.dtype), padded_shape(r, in.view.shape));
    conversion c = {out.view, in.view, {.mode = r->pad_mode}};
    result_work(r, &(block_work){convert, &c, input_bytes(&in),
                                 result_usual_limit(FERRY_HOST, USUAL_MEBIBYTES)});
    result_commit(&out);
}
