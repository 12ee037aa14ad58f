/* Launching the filters' kernels. */
#include "backend/cuda/filters.h"

#include <stdlib.h>

#include "backend/cuda/filter_source.h"
#include "backend/cuda/kernel_cache.h"
#include "backend/cuda/memory.h"
#include "plan/convolution.h"
#include "system/shortage.h"

static ferry_status launch(fy_queue queue, const fy_kernel_recipe *recipe, int64_t blocks,
                           void **arguments) {
    if (blocks > INT32_MAX)
        return FY_FAIL(FERRY_UNSUPPORTED, "the result has too many elements for one kernel");
    FY_DEVICE_GUARD(queue.place);
    fy_kernel *kernel = NULL;
    FY_TRY(FY_RECLAIMING(fy_take_kernel(queue, recipe, &kernel)));
    const CUlaunchConfig config = {(unsigned)blocks,       1, 1, FY_FILTER_THREADS, 1, 1,
                                   .hStream = queue.stream};
    const CUresult result =
        fy_driver.launch(&config, fy_kernel_function(kernel, 0), arguments, NULL);
    fy_return_kernel(kernel);
    return fy_cuda_status((cudaError_t)result, "launch a kernel");
}

typedef struct {
    fy_stencil_plan plan;
    fy_median_network *network;
    void *weights;
} stencil_launch;

static void write_stencil(FILE *out, const void *context) {
    const stencil_launch *l = context;
    fy_write_stencil_source(out, &l->plan.form, l->network);
}

static ferry_status launch_stencil(fy_queue queue, stencil_launch *l) {
    const size_t flags = l->plan.form.has_tiles ? (size_t)l->plan.weights : 0;
    const fy_kernel_recipe recipe = {write_stencil,
                                     l,
                                     {{&l->plan.form, offsetof(fy_stencil_form, is_used) + flags}},
                                     {"ferry_stencil"}};
    return launch(queue, &recipe, l->plan.blocks, (void *[]){&l->plan.argument, l->weights});
}

/* The driver has taken pageable memory by the time that it returns. */
static ferry_status upload_and_launch(fy_queue queue, stencil_launch *l, int64_t bytes) {
    FY_DEVICE_GUARD(queue.place);
    char *uploaded = NULL;
    FY_TRY(FY_RECLAIMING(fy_cuda_allocate_scratch(queue, bytes, &uploaded)));
    l->plan.argument.weights = uploaded;
    ferry_status status = fy_cuda_status(
        cudaMemcpyAsync(uploaded, l->weights, (size_t)bytes, cudaMemcpyDefault, queue.stream),
        "copy");
    if (status == FERRY_OK) status = launch_stencil(queue, l);
    fy_cuda_free_scratch(queue, uploaded);
    return status;
}

static ferry_status weigh_and_launch(fy_queue queue, stencil_launch *l, const fy_stencil *stencil) {
    const ferry_dtype type = fy_weight_type(&l->plan.form);
    for (int64_t i = 0; i < l->plan.weights; i++) {
        const double weight = fy_planned_weight(&l->plan, stencil, i);
        if (type == FERRY_F64)
            ((double *)l->weights)[i] = weight;
        else
            ((float *)l->weights)[i] = (float)weight;
    }
    return l->plan.weights > FY_MOST_PASSED_WEIGHTS
               ? upload_and_launch(queue, l, l->plan.weights * fy_size(type))
               : launch_stencil(queue, l);
}

ferry_status fy_cuda_apply_stencil(fy_queue queue, const fy_stencil *stencil) {
    stencil_launch l = {.network = NULL};
    fy_plan_stencil_kernel(&l.plan, stencil);
    l.weights = fy_calloc((size_t)fy_max(l.plan.weights, FY_MOST_PASSED_WEIGHTS) * sizeof(double));
    if (l.plan.form.has_network) l.network = fy_calloc(sizeof *l.network);
    const ferry_status status = l.weights && (l.network || !l.plan.form.has_network)
                                    ? weigh_and_launch(queue, &l, stencil)
                                    : FY_FAIL(FERRY_NO_MEMORY, "no memory for a filter's weights");
    free(l.weights);
    free(l.network);
    return status;
}

static void write_affine(FILE *out, const void *form) { fy_write_affine_source(out, form); }

ferry_status fy_cuda_resample(fy_queue queue, const fy_resampling *resampling) {
    fy_resampling argument = *resampling;
    fy_affine_form form;
    const int64_t blocks = fy_plan_affine_kernel(&form, &argument);
    const fy_kernel_recipe recipe = {write_affine, &form, {{&form, sizeof form}}, {"ferry_affine"}};
    return launch(queue, &recipe, blocks, (void *[]){&argument});
}

static void write_columns(FILE *out, const void *columns) { fy_write_columns_source(out, columns); }

ferry_status fy_cuda_sum_columns(fy_queue queue, const fy_columns *columns) {
    fy_columns argument = *columns;
    const int64_t blocks = fy_plan_columns_kernel(&argument);
    const int32_t form[] = {columns->work, columns->taps};
    const fy_kernel_recipe recipe = {
        write_columns, columns, {{form, sizeof form}}, {"ferry_columns"}};
    return launch(queue, &recipe, blocks, (void *[]){&argument});
}
