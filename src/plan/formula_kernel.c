/* Chooses a formula's kernel, and holds what the three kernels' planners share. */
#include "plan/formula_kernel.h"

#include <string.h>

#include "plan/gpu_kernels.h"

enum { MOST_UNROLLED = 4 };

/* NVRTC takes about 0.2 ms for each instruction, so a kernel repeats a formula only this far. Where
 * not even one group fits, the formula becomes a function that each element calls. */
enum { MOST_UNROLLED_INSTRUCTIONS = 400, MOST_INLINED_INSTRUCTIONS = 1600 };

fy_radix fy_radix_of(int64_t length) {
    const fy_divisor divisor = fy_divisor_of(fy_min(length, INT32_MAX));
    return (fy_radix){length, divisor.multiplier, divisor.shift};
}

bool fy_is_even(const fy_nest *nest, int array, int axes) {
    const int64_t *stride = nest->array[array].stride;
    for (int a = 1; a < axes; a++)
        if (stride[a] != nest->n[a - 1] * stride[a - 1]) return false;
    return true;
}

static bool is_stretched(const fy_nest *nest, const fy_nested *array) {
    for (int a = 0; a < nest->rank; a++)
        if (array->stride[a] == 0) return true;
    return false;
}

int64_t fy_widest_element(const fy_nest *nest, int first) {
    int64_t widest = 0;
    for (int i = first; i < nest->arrays; i++) {
        const fy_nested *array = &nest->array[i];
        const int64_t size = array->data && array->stride[0] ? fy_size(array->dtype) : 0;
        /* A broadcast operand comes from the cache, where two vectors cost little more than one. */
        const bool is_cached = i > 0 && i != nest->lead && size >= 4 && is_stretched(nest, array);
        widest = fy_max(widest, is_cached ? size / 2 : size);
    }
    return widest ? widest : (int64_t)sizeof(float);
}

static int64_t count_instructions(const fy_program *program) {
    int64_t count = 0;
    for (const fy_step *step = program->step; step < program->step + program->steps; step++) {
        const int argument = fy_count_arguments(step) ? step->argument[0] : 0;
        const ferry_dtype type = program->step[argument].dtype;
        const int64_t scale = (fy_is_complex(type) ? 4 : 1) * (fy_is_double(type) ? 2 : 1);
        count += step->kind == FY_STEP_OPERATE ? scale * fy_operations[step->operation].instructions
                                               : step->kind != FY_STEP_NUMBER;
    }
    return count;
}

uint8_t fy_access_along(const fy_nest *nest, int array, int axis, int64_t width) {
    const fy_nested *nested = &nest->array[array];
    const int64_t size = fy_size(nested->dtype), stride = nested->stride[axis];
    if (stride == 0) return FY_REPEATED;
    /* A group of under four bytes fills no register, and a complex number may straddle vectors. */
    int64_t bits = (int64_t)(uintptr_t)nested->data;
    for (int a = 0; a < nest->rank; a++) bits |= nested->stride[a];
    const bool has_vectors = nested->data && width * size >= 4 && bits % size == 0;
    if (!has_vectors || fy_abs(stride) != size) return FY_STRIDED;
    return stride > 0 ? FY_PACKED : array > 0 ? FY_REVERSED : FY_STRIDED;
}

/* A thread takes several groups at once until it moves this many bytes. More would cost registers,
 * and so threads. A tile's threads also wait at a barrier, and a reduction of narrow elements has
 * many partial results to hold. */
static int64_t bytes_in_flight(const fy_kernel_form *form) {
    if (form->kind == FY_TILES_KERNEL) return 64;
    return form->kind == FY_REDUCTION_KERNEL && form->width > 4 ? 16 : 32;
}

void fy_choose_groups(fy_kernel_form *form, const fy_program *program, const fy_nest *nest,
                      int64_t width, int row_axes) {
    const int64_t instructions = count_instructions(program) * width;
    form->width = (uint8_t)width;
    form->is_outlined = instructions > MOST_INLINED_INSTRUCTIONS;
    int64_t bytes = 0;
    for (const fy_nested *array = nest->array + (program->fold != FY_NO_FOLD);
         array < nest->array + nest->arrays; array++)
        if (array->data && (array == nest->array + nest->lead || !is_stretched(nest, array)))
            bytes += width * fy_size(array->dtype);
    form->unroll = 1;
    while (form->unroll < MOST_UNROLLED && form->unroll * bytes < bytes_in_flight(form) &&
           2 * form->unroll * instructions <= MOST_UNROLLED_INSTRUCTIONS)
        form->unroll *= 2;
    for (int i = 0; i < nest->arrays; i++)
        form->array[i] = (fy_array_form){.dtype = (uint8_t)nest->array[i].dtype,
                                         .access = fy_is_even(nest, i, row_axes)
                                                       ? fy_access_along(nest, i, 0, width)
                                                       : FY_GATHERED,
                                         .is_index = !nest->array[i].data};
}

int64_t fy_most_skew(const fy_kernel_form *form, const fy_nest *nest, int row_axes) {
    const fy_nested *dst = &nest->array[0];
    const int64_t size = fy_size(dst->dtype);
    if (form->array[0].access != FY_PACKED) return 0;
    for (int a = row_axes; a < nest->rank; a++)
        if (dst->stride[a] % (form->width * size)) return form->width - 1;
    return (int64_t)((uintptr_t)dst->data / (uintptr_t)size % form->width);
}

/* Whether the skew that aligns dst's groups aligns this array's too, in every row. */
static bool has_aligned_groups(const fy_kernel_form *form, const fy_nest *nest,
                               const fy_nested *array, int row_axes) {
    const fy_nested *dst = &nest->array[0];
    const bool is_skewed = form->array[0].access == FY_PACKED && form->kind != FY_REDUCTION_KERNEL;
    const int64_t size = fy_size(array->dtype), dst_size = fy_size(dst->dtype);
    const int64_t step = !is_skewed ? 0 : array->stride[0] < 0 ? -size : size;
    const int64_t skew = (int64_t)((uintptr_t)dst->data / (uintptr_t)dst_size % form->width);
    int64_t bits = (int64_t)(uintptr_t)array->data - skew * step;
    if (array->stride[0] < 0) bits -= (form->width - 1) * size;
    for (int a = row_axes; a < nest->rank; a++)
        bits |= array->stride[a] - dst->stride[a] / dst_size % form->width * step;
    return bits % fy_min(form->width * size, FY_VECTOR_BYTES) == 0;
}

static fy_array_argument argument_of(const fy_nest *nest, const fy_nested *array) {
    fy_array_argument argument = {.data = array->data, .start = array->start};
    int64_t low = 0, high = fy_size(array->dtype);
    for (int a = 0; a < nest->rank; a++) {
        argument.stride[a] = array->stride[a];
        *(array->stride[a] < 0 ? &low : &high) += (nest->n[a] - 1) * array->stride[a];
    }
    argument.begin = array->data ? array->data + low : NULL;
    argument.end = array->data ? array->data + high : NULL;
    return argument;
}

void fy_set_array_arguments(fy_kernel_plan *plan, const fy_nest *nest, int row_axes) {
    /* The alignment of later rows would depend on the sizes. */
    plan->form.is_aligned = nest->rank == row_axes;
    for (int i = 0; i < nest->arrays; i++) {
        plan->array[i] = argument_of(nest, &nest->array[i]);
        plan->array[i].is_aligned =
            has_aligned_groups(&plan->form, nest, &nest->array[i], row_axes);
        if (plan->form.array[i].access <= FY_REVERSED && !plan->array[i].is_aligned)
            plan->form.is_aligned = false;
    }
    for (int a = 0; a < nest->rank; a++) plan->launch[0].grid.n[a] = nest->n[a];
}

void fy_plan_formula_kernel(fy_kernel_plan *plan, const fy_program *program, fy_nest *nest) {
    const int64_t elements = fy_nest_count(nest, true) * fy_nest_count(nest, false);
    plan->form = (fy_kernel_form){.fold = (uint8_t)program->fold,
                                  .is_mean = program->is_mean,
                                  .rank = (uint8_t)nest->rank,
                                  .arrays = (uint8_t)nest->arrays,
                                  .is_wide = elements > FY_LAUNCH_ELEMENTS};
    plan->launches = 1;
    plan->shared_bytes = plan->partial_bytes = 0;
    memset(&plan->launch[0], 0, sizeof plan->launch[0]);
    if (program->fold != FY_NO_FOLD)
        fy_plan_formula_reduction(plan, program, nest);
    else if (!fy_plan_formula_tiles(plan, program, nest))
        fy_plan_formula_rows(plan, program, nest);
}
