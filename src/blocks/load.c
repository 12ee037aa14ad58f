/* Only the part of a block that lies inside its array crosses the bus, and the rest of its halo is
 * made from that as a pad's border is.
 *
 * In place, earlier blocks have overwritten some of a halo. So before a row of blocks is written,
 * its last indices on the axis are saved as a seam for the next row. Two seams take turns. A halo
 * that wraps has a third, with the axis's first indices. */
#include "blocks/load.h"

#include "transfer/fill.h"

enum { FIRST_INDICES = 2 };

typedef struct {
    const fy_loader *loader;
    const fy_block_problem *problem;
    const fy_block_grid *grid;
    int array;
    const fy_region *block;
} load;

static const ferry_view *source_of(const load *l) { return &l->loader->call->job.view[l->array]; }

static ferry_view seam_of(const load *l, int axis, int64_t which) {
    char *memory = l->loader->seams;
    for (int i = 0;; i++)
        for (int a = 0; a < l->grid->space.rank; a++) {
            const ferry_shape shape = fy_seam_shape(l->problem, i, l->grid, a);
            const int64_t bytes = fy_count(&shape) * l->problem->array[i].size;
            if (i == l->array && a == axis)
                return fy_dense_view(memory + which * bytes, source_of(l)->dtype, shape,
                                     &l->problem->array[i].order, FERRY_HOST);
            memory += fy_count_seams(l->problem) * bytes;
        }
}

/* Copies the part of `region` from `begin` to `end` on one axis, out of an array whose first
 * element has the indices `first`. */
static ferry_status copy_part(const load *l, const ferry_view *into, const fy_region *region,
                              int axis, const int64_t range[2], const ferry_view *from,
                              const int64_t *first) {
    const int64_t begin = fy_max(range[0], region->origin[axis]);
    const int64_t end = fy_min(range[1], region->origin[axis] + region->shape.dim[axis]);
    if (begin >= end) return FERRY_OK;
    ferry_view to = *into;
    fy_narrow(&to, axis, begin - region->origin[axis], end - begin, 1);
    fy_region taken = {.shape = to.shape};
    for (int a = 0; a < to.shape.rank; a++)
        taken.origin[a] = (a == axis ? begin : region->origin[a]) - first[a];
    const ferry_view part = fy_part_of(from, &taken);
    return fy_copy_through(l->loader->queue, &to, &part, l->loader->buffer);
}

/* Copies a region of the source as it was before the job. */
static ferry_status copy_original(const load *l, ferry_view into, fy_region region) {
    static const int64_t zeros[FERRY_MAX_RANK];
    int64_t first[FERRY_MAX_RANK] = {0};
    for (int i = region.shape.rank - 1; i >= 0 && l->problem->array[l->array].has_seams; i--) {
        const int a = l->grid->order.axis[i];
        if (fy_blocks_along(l->grid, a) == 1) continue;
        const int64_t start = l->block->origin[a], end = start + l->block->shape.dim[a];
        const ferry_view seam = seam_of(l, a, fy_block_position(l->grid, l->block, a) % 2);
        const int64_t seam_start = fy_max(start - seam.shape.dim[a], 0);
        if (l->problem->wraps) {
            const ferry_view head = seam_of(l, a, FIRST_INDICES);
            FY_TRY(copy_part(l, &into, &region, a, (int64_t[]){0, seam_start}, &head, first));
        }
        first[a] = seam_start;
        FY_TRY(copy_part(l, &into, &region, a, (int64_t[]){seam_start, start}, &seam, first));
        FY_TRY(copy_part(l, &into, &region, a, (int64_t[]){end, INT64_MAX}, source_of(l), zeros));
        /* What is left lies in the block's own row, where faster axes have their seams. */
        const int64_t begin = fy_max(start, region.origin[a]);
        const int64_t left = fy_min(end, region.origin[a] + region.shape.dim[a]) - begin;
        if (left <= 0) return FERRY_OK;
        fy_narrow(&into, a, begin - region.origin[a], left, 1);
        region.origin[a] = begin;
        region.shape.dim[a] = left;
        first[a] = start;
    }
    const ferry_view part = fy_part_of(source_of(l), &region);
    return fy_copy_through(l->loader->queue, &into, &part, l->loader->buffer);
}

static ferry_status save_seam(const load *l, int axis, int64_t which, int64_t end) {
    ferry_view seam = seam_of(l, axis, which);
    fy_region saved = {.shape = seam.shape};
    for (const int *a = &l->grid->order.axis[seam.shape.rank - 1]; *a != axis; a--)
        if (!l->problem->is_whole[*a]) {
            saved.origin[*a] = l->block->origin[*a];
            saved.shape.dim[*a] = l->block->shape.dim[*a];
        }
    saved.origin[axis] = fy_max(end - seam.shape.dim[axis], 0);
    saved.shape.dim[axis] = end - saved.origin[axis];
    seam.shape = saved.shape;
    return copy_original(l, seam, saved);
}

/* A block begins a row on each axis up to the first on which it is not the first block. */
static ferry_status save_seams(const load *l) {
    int64_t position = 0;
    for (int i = 0; i < l->grid->space.rank && position == 0; i++) {
        const int a = l->grid->order.axis[i];
        const int64_t length = fy_seam_shape(l->problem, l->array, l->grid, a).dim[a];
        position = fy_block_position(l->grid, l->block, a);
        if (length > 0 && position == 0 && l->problem->wraps)
            FY_TRY(save_seam(l, a, FIRST_INDICES, length));
        if (length > 0 && position + 1 < fy_blocks_along(l->grid, a))
            FY_TRY(
                save_seam(l, a, (position + 1) % 2, l->block->origin[a] + l->block->shape.dim[a]));
    }
    return FERRY_OK;
}

/* Indices of the source that go to `at` in the block. */
typedef struct {
    int64_t at, from, count;
} stretch;

/* Sets the stretch that lies inside the array, and the one that wraps, which may be empty. An axis
 * that is loaded whole can wrap within the block. */
static void find_stretches(stretch found[2], int64_t low, int64_t count, int64_t n, bool wraps) {
    const int64_t first = fy_max(low, 0), end = fy_min(low + count, n);
    found[0] = (stretch){first - low, first, end - first};
    found[1] = (stretch){0, 0, 0};
    if (!wraps || found[0].count == n) return;
    found[1] = low < 0 ? (stretch){0, n + low, -low} : (stretch){end - low, 0, low + count - end};
}

ferry_status fy_load_block(const fy_loader *loader, int array, const fy_region *block,
                           const ferry_view *into) {
    const fy_block_call *call = loader->call;
    const load l = {loader, &call->problem, &call->plan.grid, array, block};
    if (fy_count(&into->shape) == 0) return FERRY_OK;
    if (call->problem.array[array].has_seams) FY_TRY(save_seams(&l));
    const fy_region wanted = fy_array_region(&call->problem, array, block);
    const int rank = wanted.shape.rank;
    fy_border border = {.mode = call->job.mode,
                        .constant = fy_element_of(call->job.value, into->dtype),
                        .inside.rank = rank};
    stretch stretches[FERRY_MAX_RANK][2];
    int corners = 1;
    for (int a = 0; a < rank; a++, corners *= 2) {
        const stretch *own = stretches[a];
        find_stretches(stretches[a], wanted.origin[a], wanted.shape.dim[a],
                       source_of(&l)->shape.dim[a], call->problem.wraps);
        border.before[a] = own[1].count ? 0 : own[0].at;
        border.inside.dim[a] = own[0].count + own[1].count;
    }
    for (int corner = 0; corner < corners; corner++) {
        fy_region to = {.shape.rank = rank}, from = to;
        for (int a = 0; a < rank; a++) {
            const stretch own = stretches[a][corner >> a & 1];
            to.origin[a] = own.at;
            from.origin[a] = own.from;
            to.shape.dim[a] = from.shape.dim[a] = own.count;
        }
        if (fy_count(&to.shape) > 0) FY_TRY(copy_original(&l, fy_part_of(into, &to), from));
    }
    if (fy_count(&border.inside) == fy_count(&into->shape)) return FERRY_OK;
    return fy_write_border(loader->queue, into, &border);
}
