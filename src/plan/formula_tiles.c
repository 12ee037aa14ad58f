/* Plans the tiles kernel, for operands that disagree with dst in order. A block reads a box of each
 * such operand in the operand's own order into shared memory, and then works in dst's. */
#include "plan/formula_kernel.h"
#include "plan/gpu_kernels.h"

/* Four vectors for each thread. Narrow elements take as many elements, for long enough runs. */
enum { TILE_BYTES = 4 * FY_VECTOR_BYTES * FY_FORMULA_THREADS };

/* What any kernel may have without asking. */
enum { MOST_SHARED_BYTES = 48 * FY_KIB };

/* With so few channels, as in RGBA, an element's neighbours share its cache lines in either order.
 */
enum { MOST_CHANNELS = 4 };

static int64_t tile_elements(ferry_dtype staged) {
    return fy_size(staged) < 4 ? TILE_BYTES : TILE_BYTES / fy_size(staged);
}

static uint64_t arrays_to_stage(const fy_nest *nest) {
    const bool is_large = fy_nest_count(nest, false) >= FY_LEAST_SPECIALISED;
    uint64_t staged = 0;
    for (int i = 1; i < nest->arrays; i++) {
        if (!fy_is_transposed(nest, i)) continue;
        const fy_order order = fy_nested_order(nest, i);
        const bool has_channels = (nest->n[0] <= MOST_CHANNELS && order.axis[0] == 1) ||
                                  (nest->n[order.axis[0]] <= MOST_CHANNELS && order.axis[1] == 0);
        if (!is_large || !has_channels) staged |= (uint64_t)1 << i;
    }
    return staged;
}

/* Odd pitches spread a warp over the banks in any order. Under 4 bytes, they must also carry the
 * next row into the next bank. */
static int64_t set_pitches(fy_grid_argument *grid, int rank, const int64_t *extent, int64_t size) {
    const int64_t padding = size == 1 ? 5 : size == 2 ? 3 : 1;
    int64_t pitch = 1;
    for (int a = 0; a < rank; a++) {
        grid->pitch[a] = (int32_t)pitch;
        if (extent[a] > 1) pitch = (pitch * extent[a] + (a ? 0 : padding)) | 1;
    }
    return pitch;
}

/* Each tile has a margin at both ends, into which a row's first and last groups reach. */
static void place_tiles(fy_kernel_plan *plan, const fy_nest *nest, uint64_t staged,
                        const int64_t *extent) {
    int64_t narrowest = FY_MAX_ELEMENT;
    for (int i = 1; i < nest->arrays; i++)
        if (staged >> i & 1) narrowest = fy_min(narrowest, fy_size(nest->array[i].dtype));
    const int64_t elements = set_pitches(&plan->launch[0].grid, nest->rank, extent, narrowest);
    plan->shared_bytes = 0;
    for (int i = 1; i < nest->arrays; i++) {
        if (!(staged >> i & 1)) continue;
        const int64_t size = fy_size(nest->array[i].dtype);
        const int64_t margin = fy_round_up(plan->form.width * size, FY_VECTOR_BYTES);
        plan->array[i].shared_offset = (int32_t)(plan->shared_bytes + margin);
        plan->shared_bytes += fy_round_up(elements * size, FY_VECTOR_BYTES) + 3 * margin;
    }
}

static void stage(fy_kernel_plan *plan, const fy_nest *nest, int array, const int64_t *extent) {
    const fy_order order = fy_nested_order(nest, array);
    const int fastest = order.axis[0];
    const int64_t width = FY_VECTOR_BYTES / fy_size(nest->array[array].dtype);
    fy_array_form *form = &plan->form.array[array];
    form->access = FY_STAGED;
    form->staged_access = fy_access_along(nest, array, fastest, width);
    for (int a = 0; a < nest->rank; a++) form->order[a] = (uint8_t)order.axis[a];
    plan->array[array].tile_groups = fy_radix_of(fy_ceil_div(extent[fastest], width));
}

bool fy_plan_formula_tiles(fy_kernel_plan *plan, const fy_program *program, const fy_nest *nest) {
    const uint64_t staged = arrays_to_stage(nest);
    if (!staged) return false;
    fy_grid_argument *grid = &plan->launch[0].grid;
    const int64_t widest = fy_widest_element(nest, 0), width = FY_VECTOR_BYTES / widest;
    plan->form.kind = FY_TILES_KERNEL;
    fy_choose_groups(&plan->form, program, nest, width, 1);

    int64_t extent[FERRY_MAX_RANK], elements = 2 * (int64_t)TILE_BYTES;
    for (int i = 1; i < nest->arrays; i++)
        if (staged >> i & 1) elements = fy_min(elements, 2 * tile_elements(nest->array[i].dtype));
    do {
        fy_shape_box(nest, staged | 1, elements /= 2, extent);
        place_tiles(plan, nest, staged, extent);
    } while (plan->shared_bytes > MOST_SHARED_BYTES);

    const bool cuts_vectors = extent[0] < nest->n[0] && extent[0] % width != 0;
    const int64_t skew = cuts_vectors ? width - 1 : fy_most_skew(&plan->form, nest, 1);
    fy_set_array_arguments(plan, nest, 1);
    place_tiles(plan, nest, staged, extent);
    for (int i = 1; i < nest->arrays; i++) {
        if (staged >> i & 1) stage(plan, nest, i, extent);
    }
    grid->tile_groups = fy_radix_of(fy_ceil_div(extent[0] + skew, width));
    plan->launch[0].blocks = 1;
    for (int a = 0; a < nest->rank; a++) {
        grid->extent[a] = fy_radix_of(extent[a]);
        grid->radix[a] = fy_radix_of(fy_ceil_div(nest->n[a], extent[a]));
        plan->launch[0].blocks *= grid->radix[a].length;
    }
    return true;
}
