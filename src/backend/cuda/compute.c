#include "backend/cuda/compute.h"

#include "backend/cuda/device.h"
#include "backend/cuda/formula_source.h"
#include "backend/cuda/kernel_cache.h"
#include "backend/cuda/memory.h"
#include "system/shortage.h"

static ferry_status launch_all(fy_queue queue, const fy_program *program, fy_kernel_plan *plan,
                               const fy_kernel *kernel, char *partials) {
    /* From sm_90 on, the second kernel can start early and wait, which hides its launch. */
    CUlaunchAttribute starts_early = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                      .value.programmaticStreamSerializationAllowed = 1};
    for (int i = 0; i < plan->launches; i++) {
        const CUlaunchConfig config = {.gridDimX = (unsigned)plan->launch[i].blocks,
                                       .gridDimY = 1,
                                       .gridDimZ = 1,
                                       .blockDimX = FY_FORMULA_THREADS,
                                       .blockDimY = 1,
                                       .blockDimZ = 1,
                                       .sharedMemBytes = (unsigned)plan->shared_bytes,
                                       .hStream = queue.stream,
                                       .attrs = &starts_early,
                                       .numAttrs =
                                           i > 0 && fy_cuda_architecture(queue.place) >= 90};
        plan->launch[i].grid.partials = partials;
        void *arguments[] = {&plan->launch[i].grid, plan->array, (void *)program->number};
        const CUresult result =
            fy_driver.launch(&config, fy_kernel_function(kernel, i), arguments, NULL);
        FY_TRY(fy_cuda_status((cudaError_t)result, "launch a kernel"));
    }
    return FERRY_OK;
}

typedef struct {
    const fy_kernel_form *form;
    const fy_program *program;
} formula;

static void write_source(FILE *out, const void *context) {
    const formula *f = context;
    fy_write_formula_source(out, f->form, f->program);
}

static fy_kernel_recipe recipe_of(const formula *f) {
    const size_t form_bytes =
        offsetof(fy_kernel_form, array) + f->form->arrays * sizeof *f->form->array;
    return (fy_kernel_recipe){
        write_source,
        f,
        {{f->form, form_bytes}, {f->program->step, (size_t)f->program->steps * sizeof(fy_step)}},
        {"ferry_formula", f->form->kind == FY_REDUCTION_KERNEL ? "ferry_join" : NULL}};
}

ferry_status fy_cuda_compute(fy_queue queue, fy_computation *computation) {
    fy_kernel_plan plan;
    fy_plan_formula_kernel(&plan, computation->program, &computation->nest);
    if (plan.launch[0].blocks > INT32_MAX)
        return FY_FAIL(FERRY_UNSUPPORTED, "the result has too many elements for one kernel");
    FY_DEVICE_GUARD(queue.place);
    fy_kernel *kernel = NULL;
    const formula f = {&plan.form, computation->program};
    const fy_kernel_recipe recipe = recipe_of(&f);
    FY_TRY(FY_RECLAIMING(fy_take_kernel(queue, &recipe, &kernel)));
    char *partials = NULL;
    ferry_status status = FERRY_OK;
    if (plan.partial_bytes)
        status = FY_RECLAIMING(fy_cuda_allocate_scratch(queue, plan.partial_bytes, &partials));
    if (status == FERRY_OK) {
        status = launch_all(queue, computation->program, &plan, kernel, partials);
        fy_cuda_free_scratch(queue, partials);
    }
    fy_return_kernel(kernel);
    return status;
}
