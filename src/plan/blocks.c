/* Blocks start as the whole array. Each step shortens the axis that frees most memory for the least
 * cost, and of all the blocks on the way that fit, the cheapest wins. */
#include "plan/blocks.h"

#include <math.h>
#include <stdio.h>

#include "plan/block_costs.h"

/* One block each in its loading, its stage and its delivery. */
enum { FULL_DEPTH = 3 };

/* A larger box would take long to pin, and a store a second or more to move. */
enum { MOST_BOX_BYTES = 128 * FY_MIB };

/* More than any memory has, and far enough from overflow for a few sums and multiples. */
static const int64_t too_many_bytes = (int64_t)1 << 52;

static int64_t bytes_of(const ferry_shape *shape, double size) {
    for (int a = 0; a < shape->rank; a++) size *= (double)shape->dim[a];
    return size < (double)too_many_bytes ? (int64_t)ceil(size) : too_many_bytes;
}

static fy_region with_halo(const fy_block_problem *problem, int array, const fy_region *block) {
    fy_region region = {.shape = problem->array[array].shape};
    for (int a = 0; a < region.shape.rank; a++) {
        if (problem->is_whole[a] || region.shape.dim[a] == 1) continue;
        const int64_t halo = array ? problem->halo[a] : 0;
        region.origin[a] = block->origin[a] - halo;
        region.shape.dim[a] = block->shape.dim[a] + 2 * halo;
    }
    return region;
}

fy_region fy_array_region(const fy_block_problem *problem, int array, const fy_region *block) {
    if (array > 0 && problem->map) return fy_mapped_region(problem->map, block);
    fy_region region = with_halo(problem, array, block);
    for (int a = 0; a < region.shape.rank && problem->clips_halo; a++) {
        const int64_t n = problem->array[array].shape.dim[a], length = region.shape.dim[a];
        if (problem->wraps && length < n) continue;
        const int64_t end = problem->wraps ? n : fy_min(region.origin[a] + length, n);
        region.origin[a] = problem->wraps ? 0 : fy_max(region.origin[a], 0);
        region.shape.dim[a] = end - region.origin[a];
    }
    return region;
}

ferry_shape fy_largest_array_shape(const fy_block_problem *problem, int array,
                                   const fy_block_grid *grid) {
    const fy_region block = fy_largest_block(grid);
    if (array > 0 && problem->map)
        return fy_largest_mapped_shape(problem->map, &block.shape, &grid->space);
    ferry_shape shape = with_halo(problem, array, &block).shape;
    for (int a = 0; a < shape.rank && problem->clips_halo; a++)
        shape.dim[a] = fy_min(shape.dim[a], problem->array[array].shape.dim[a]);
    return shape;
}

static int64_t largest_bytes(const fy_block_problem *problem, int array, const fy_block_grid *grid,
                             double size) {
    const ferry_shape shape = fy_largest_array_shape(problem, array, grid);
    return bytes_of(&shape, size);
}

int64_t fy_buffer_bytes(const fy_block_problem *problem, int array, const fy_block_grid *grid) {
    if (!problem->array[array].is_buffered) return 0;
    const double size = (double)problem->array[array].size;
    return fy_round_up(largest_bytes(problem, array, grid, size), FY_BUFFER_ALIGNMENT);
}

ferry_shape fy_seam_shape(const fy_block_problem *problem, int array, const fy_block_grid *grid,
                          int axis) {
    ferry_shape shape = problem->array[array].shape;
    const bool has_seam = problem->array[array].has_seams && fy_blocks_along(grid, axis) > 1;
    shape.dim[axis] = has_seam ? fy_min(problem->halo[axis], shape.dim[axis]) : 0;
    for (const int *a = &grid->order.axis[shape.rank - 1]; *a != axis; a--)
        if (!problem->is_whole[*a]) shape.dim[*a] = grid->extent[*a];
    return shape;
}

/* A large block passes in several boxes, of at least one chunk. */
static int64_t box_bytes(const fy_block_problem *problem, int number, const fy_block_grid *grid) {
    const fy_block_array *array = &problem->array[number];
    const int64_t bytes =
        fy_max(largest_bytes(problem, number, grid, (double)array->size), FY_MAX_ELEMENT);
    ferry_shape chunk = {.rank = grid->space.rank};
    for (int a = 0; a < chunk.rank; a++) chunk.dim[a] = fy_max(array->chunking[a].length, 1);
    const int64_t most = fy_max(bytes_of(&chunk, (double)array->size), MOST_BOX_BYTES);
    return array->is_stored ? fy_min(bytes, most) : bytes;
}

static void count_bytes(fy_block_plan *plan, const fy_block_problem *problem) {
    const fy_block_grid *grid = &plan->grid;
    *plan = (fy_block_plan){.grid = *grid, .blocks = fy_count_blocks(grid)};
    for (int i = 0; i < problem->arrays; i++) {
        const fy_block_array *array = &problem->array[i];
        plan->slot_bytes =
            fy_min(plan->slot_bytes + fy_buffer_bytes(problem, i, grid), too_many_bytes);
        plan->work_bytes =
            fy_max(plan->work_bytes, largest_bytes(problem, i, grid, problem->work_bytes));
        if (array->is_boxed) plan->box_bytes = fy_max(plan->box_bytes, box_bytes(problem, i, grid));
        for (int a = 0; a < grid->space.rank && array->has_seams; a++) {
            const ferry_shape seam = fy_seam_shape(problem, i, grid, a);
            plan->seam_bytes += fy_count_seams(problem) * bytes_of(&seam, (double)array->size);
        }
    }
}

int64_t fy_block_bytes(const fy_block_plan *plan, const fy_block_memory *memory, bool on_gpu) {
    const int64_t turns = on_gpu ? memory->gpu_turns : memory->host_turns;
    const int64_t slots = fy_min(turns * fy_ceil_div(plan->slots, memory->places), plan->slots);
    const int64_t own = turns ? slots * plan->slot_bytes + plan->work_bytes : 0;
    return on_gpu ? own : own + plan->slots * plan->box_bytes + plan->seam_bytes;
}

/* Sets the depth that is quickest of those that fit. False, with one slot, if none does. */
static bool choose_depth(fy_block_plan *plan, const fy_block_problem *problem,
                         const fy_block_memory *memory) {
    const fy_region block = fy_largest_block(&plan->grid);
    const bool is_too_long =
        problem->most_elements && fy_count(&block.shape) > problem->most_elements;
    const bool moves_blocks = plan->slot_bytes > 0 || plan->box_bytes > 0;
    for (int depth = moves_blocks ? FULL_DEPTH : 1; depth > 0; depth--) {
        plan->slots = (int)fy_min(depth * memory->places, plan->blocks);
        plan->cost = fy_grid_cost(problem, memory, &plan->grid, depth);
        if (!is_too_long && fy_block_bytes(plan, memory, true) <= memory->gpu_bytes &&
            fy_block_bytes(plan, memory, false) <= memory->host_bytes)
            return true;
    }
    return false;
}

/* What a cut must lower: a block's memory, or where it takes none its elements. */
static double bulk_of(const fy_block_plan *plan) {
    const fy_region block = fy_largest_block(&plan->grid);
    return (double)(plan->slot_bytes + plan->box_bytes + plan->work_bytes + fy_count(&block.shape));
}

typedef struct {
    const fy_block_problem *problem;
    const fy_block_memory *memory;
    fy_block_plan from, best;
    double from_cost, least_price;
} step;

/* Tries blocks that are a whole number of `unit`s long on the axis. */
static void try_cut(step *s, int axis, fy_chunking unit) {
    const fy_block_grid *from = &s->from.grid;
    const int64_t units = fy_ceil_div(from->space.dim[axis] + unit.phase, unit.length);
    const int64_t shorter = (from->extent[axis] - 1) / unit.length;
    if (shorter == 0) return;
    /* About a quarter more blocks, all of one length. */
    const int64_t blocks = fy_max(fy_ceil_div(units, shorter), fy_blocks_along(from, axis) * 5 / 4);
    fy_block_plan plan = {.grid = *from};
    plan.grid.extent[axis] = fy_ceil_div(units, blocks) * unit.length;
    plan.grid.phase[axis] = unit.phase;
    count_bytes(&plan, s->problem);
    const double price =
        log(fy_grid_cost(s->problem, s->memory, &plan.grid, FULL_DEPTH) / s->from_cost) /
        (log(bulk_of(&s->from) / bulk_of(&plan)) + 1e-9);
    if (price >= s->least_price) return;
    s->least_price = price;
    s->best = plan;
}

static int64_t common_multiple(int64_t a, int64_t b) {
    int64_t divisor = a;
    for (int64_t rest = b, next; rest; divisor = rest, rest = next) next = divisor % rest;
    return a / divisor <= FY_MAX_BYTES / b ? a / divisor * b : a;
}

static void try_axis(step *s, int axis) {
    const fy_block_problem *problem = s->problem;
    const fy_chunking written = problem->array[0].chunking[axis];
    const bool must_align = problem->keeps_chunks && written.length > 0;
    if (problem->is_whole[axis] || (must_align && !written.is_exact)) return;
    if (!must_align) try_cut(s, axis, (fy_chunking){.length = 1});
    fy_chunking common = {.length = 1, .phase = written.phase};
    for (int i = 0; i < problem->arrays; i++) {
        const fy_chunking own = problem->array[i].chunking[axis];
        if (own.length == 0 || (i > 0 && problem->map)) continue;
        common.length = common_multiple(common.length, own.length);
        if (i == 0 || !must_align) try_cut(s, axis, own);
        if (i > 0) try_cut(s, axis, common);
    }
}

/* False if no axis can be cut any more. Of equal cuts, that of the slowest axis wins. */
static bool cut_once(fy_block_plan *plan, const fy_block_problem *problem,
                     const fy_block_memory *memory, bool cuts_halos) {
    step s = {problem, memory, *plan, *plan, fy_grid_cost(problem, memory, &plan->grid, FULL_DEPTH),
              INFINITY};
    for (int i = plan->grid.space.rank - 1; i >= 0; i--)
        if (cuts_halos || problem->halo[plan->grid.order.axis[i]] == 0)
            try_axis(&s, plan->grid.order.axis[i]);
    *plan = s.best;
    return s.least_price < INFINITY;
}

/* Blocks follow each other as the array lies that is dearest to move. */
static fy_block_grid whole_grid(const fy_block_problem *problem) {
    fy_block_grid grid = {.space = problem->space};
    for (int a = 0; a < grid.space.rank; a++) grid.extent[a] = grid.space.dim[a];
    int dearest = 0;
    for (int i = 1; i < problem->arrays && !problem->map; i++)
        if (fy_array_cost(problem, i, &grid) > fy_array_cost(problem, dearest, &grid)) dearest = i;
    grid.order = problem->array[dearest].order;
    return grid;
}

static int64_t total_bytes(const fy_block_plan *plan, const fy_block_memory *memory) {
    return fy_block_bytes(plan, memory, true) + fy_block_bytes(plan, memory, false);
}

bool fy_plan_blocks(fy_block_plan *best, const fy_block_problem *problem,
                    const fy_block_memory *memory) {
    bool has_fitted = false, has_seams = false;
    for (int i = 0; i < problem->arrays; i++) has_seams |= problem->array[i].has_seams;
    best->slots = 0;
    /* Cutting an axis with a halo may take more memory for seams than it saves. */
    for (int spares_halos = 0; spares_halos <= has_seams; spares_halos++) {
        fy_block_plan plan = {.grid = whole_grid(problem)};
        count_bytes(&plan, problem);
        do {
            const bool fits = choose_depth(&plan, problem, memory);
            const bool is_better = has_fitted
                                       ? fits && plan.cost < best->cost
                                       : fits || !best->slots ||
                                             total_bytes(&plan, memory) < total_bytes(best, memory);
            if (is_better) *best = plan;
            has_fitted |= fits;
            /* Smaller blocks only cost more from here on. */
            if (has_fitted &&
                fy_grid_cost(problem, memory, &plan.grid, FULL_DEPTH) > 2 * best->cost)
                break;
        } while (cut_once(&plan, problem, memory, !spares_halos));
    }
    return has_fitted;
}

int fy_describe_blocks(const fy_block_plan *plan, const fy_block_memory *memory, char *text,
                       size_t size) {
    const fy_region block = fy_largest_block(&plan->grid);
    return snprintf(text, size,
                    "%" PRId64 " block%s of %s, %d at a time, in %" PRId64
                    " bytes on a GPU and %" PRId64 " on the host",
                    plan->blocks, plan->blocks == 1 ? "" : "s", fy_shape_text(&block.shape).text,
                    plan->slots, fy_block_bytes(plan, memory, true),
                    fy_block_bytes(plan, memory, false));
}
