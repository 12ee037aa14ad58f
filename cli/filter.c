/* ferry filter and ferry deconvolve. */
#include "commands.h"
#include "fail.h"
#include "result.h"

/* Each iteration widens a block's halo. */
enum { DECONVOLUTION_MEBIBYTES = 4096 };

typedef struct {
    const request *request;
    ferry_view dst, src, kernel;
    double sigma[FERRY_MAX_RANK];
    int64_t size[FERRY_MAX_RANK];
} job;

static ferry_status run(void *user) {
    const job *j = user;
    const request *r = j->request;
    const ferry_mode mode = r->has_mode ? r->mode : FERRY_SYMMETRIC;
    if (r->command == DECONVOLVE)
        return ferry_deconvolve(j->dst, j->src, j->kernel,
                                &(ferry_deconvolve_options){r->iterations, mode, .value = r->fill},
                                NULL);
    if (r->gaussian.count)
        return ferry_gaussian(j->dst, j->src, j->sigma,
                              &(ferry_gaussian_options){mode, .value = r->fill}, NULL);
    if (r->median.rank)
        return ferry_median(j->dst, j->src, j->size,
                            &(ferry_median_options){mode, .value = r->fill}, NULL);
    return ferry_convolve(j->dst, j->src, j->kernel,
                          &(ferry_convolve_options){mode, .value = r->fill}, NULL);
}

/* One with fewer axes works on the last ones, as a 2-D kernel does on each slice. */
static ferry_view open_kernel(const char *text, const input *in) {
    const ferry_view kernel = input_open_other(text).view;
    const int rank = in->view.shape.rank;
    if (kernel.shape.rank > rank)
        errx(EXIT_FAILED, "%s has %d axes, but %s has only %d", text, kernel.shape.rank, in->name,
             rank);
    return with_rank(kernel, rank);
}

static ferry_dtype usual_type(const job *j) {
    const ferry_dtype own = j->src.dtype;
    const bool is_double = io_size(io_part_type(own)) >= 4 && io_part_type(own) != FERRY_F32;
    if (j->request->command == DECONVOLVE) return is_double ? FERRY_F64 : FERRY_F32;
    return io_is_complex(j->kernel.dtype) ? (is_double ? FERRY_C128 : FERRY_C64) : own;
}

void filter_command(const request *r) {
    if (!!r->gaussian.count + !!r->median.rank + !!r->kernel != 1)
        errx(EXIT_USAGE, "filter takes one of --gaussian, --median and --kernel");
    const input in = input_open(r);
    const int rank = in.view.shape.rank;
    const reals sizes = whole_numbers_as_reals(r->median);
    job j = {r, .src = in.view};
    for (int a = 0; a < rank; a++) {
        if (r->gaussian.count) j.sigma[a] = for_axis("--gaussian", &r->gaussian, a, rank);
        if (sizes.count) j.size[a] = (int64_t)for_axis("--median", &sizes, a, rank);
    }
    if (r->kernel) j.kernel = open_kernel(r->kernel, &in);
    result out = result_create(r, &in, result_type(r, &in, usual_type(&j)), in.view.shape);
    j.dst = out.view;
    const int64_t mebibytes = r->command == DECONVOLVE ? DECONVOLUTION_MEBIBYTES : USUAL_MEBIBYTES;
    result_work(
        r, &(block_work){run, &j, input_bytes(&in), result_usual_limit(FERRY_AUTO, mebibytes)});
    result_commit(&out);
}
