/* A store is read and written in dense boxes. A view with steps takes its bounding box, unless that
 * would touch chunks that the view does not; then it goes index by index along that axis. */
#include "transfer/stored.h"

#include "plan/block_grid.h"
#include "runtime/cache.h"
#include "runtime/limit.h"
#include "runtime/stores.h"
#include "transfer/copy.h"

/* Where a store has no chunks, a gap of this size takes longer to read than another call does. */
enum { LEAST_SKIPPED_BYTES = 32 * FY_KIB };

/* Enough to hide the cost of a call to the store, and to stay in L3. */
enum { OWN_BUFFER_BYTES = 16 * FY_MIB };

typedef struct {
    fy_queue queue;
    const fy_box_buffer *buffer;
    const ferry_store *store;
    bool writes;
} transfer;

/* A part of the copy. `inside` is the stored view's elements within the box. */
typedef struct {
    ferry_view stored, memory, box, inside;
    fy_selection selection;
} piece;

static void lay_out_box(const transfer *t, piece *p, void *data, ferry_place place) {
    p->box = (ferry_view){
        .data = data, .shape = p->selection.bounds.shape, .dtype = t->store->dtype, .place = place};
    const fy_order order = fy_layout_order(t->store->order, p->box.shape.rank);
    fy_lay_out(&p->box, &order, 1);
    p->inside = fy_view_in_box(&p->stored, &p->selection, &p->box);
}

static bool fills_box(const piece *p) {
    return fy_view_bytes(&p->inside) == fy_view_bytes(&p->box);
}

/* Whether the memory is itself the box, which the store can then read or write directly. */
static bool memory_is_box(const transfer *t, piece *p) {
    if (fy_is_gpu(p->memory.place) || p->memory.dtype != p->stored.dtype) return false;
    lay_out_box(t, p, p->memory.data, p->memory.place);
    return fills_box(p) && fy_is_same_array(&p->inside, &p->memory) && fy_is_aligned(&p->box) &&
           fy_view_bytes(&p->memory) == fy_count(&p->memory.shape) * fy_size(p->memory.dtype);
}

static ferry_status call_store(const transfer *t, const piece *p) {
    if (t->writes && t->buffer->before_write) FY_TRY(t->buffer->before_write(t->buffer->context));
    fy_hold_store(&p->stored, false);
    const ferry_status status =
        (t->writes ? fy_write_box : fy_read_box)(t->store, &p->box, p->selection.bounds.origin);
    fy_let_go_of_store(&p->stored);
    return status;
}

/* The box's other elements are read, and written back as they were. */
static ferry_status change_box(const transfer *t, const piece *p) {
    const int64_t *origin = p->selection.bounds.origin;
    if (t->buffer->before_write) FY_TRY(t->buffer->before_write(t->buffer->context));
    fy_hold_store(&p->stored, true);
    ferry_status status = fy_read_box(t->store, &p->box, origin);
    if (status == FERRY_OK)
        status = fy_finish_queue(t->queue, fy_copy(t->queue, &p->inside, &p->memory));
    if (status == FERRY_OK) status = fy_write_box(t->store, &p->box, origin);
    fy_let_go_of_store(&p->stored);
    return status;
}

static ferry_status move_piece(const transfer *t, piece *p) {
    FY_TRY(fy_finish_queue(t->queue, FERRY_OK));
    if (memory_is_box(t, p)) return call_store(t, p);
    lay_out_box(t, p, t->buffer->memory, t->buffer->place);
    if (!t->writes) {
        FY_TRY(call_store(t, p));
        return fy_copy(t->queue, &p->memory, &p->inside);
    }
    if (!fills_box(p)) return change_box(t, p);
    FY_TRY(fy_finish_queue(t->queue, fy_copy(t->queue, &p->inside, &p->memory)));
    return call_store(t, p);
}

static void cut_piece(piece *p, const ferry_view *stored, const ferry_view *memory,
                      fy_region region) {
    p->stored = fy_part_of(stored, &region);
    p->memory = fy_part_of(memory, &region);
    p->selection = fy_selection_of(&p->stored);
}

static bool skips_too_much(const transfer *t, const piece *whole, int axis) {
    const int a = whole->selection.axis[axis];
    const int64_t step = fy_abs(whole->selection.step[axis]);
    if (a < 0) return false;
    if (t->store->chunk[a]) return step > t->store->chunk[a];
    return (step - 1) * whole->box.stride[a] >= LEAST_SKIPPED_BYTES;
}

/* Pieces are halved until they fit the buffer: first down to whole chunks on every axis, and only
 * then within a chunk. */
static fy_block_grid plan_pieces(const transfer *t, piece *p, const ferry_view *stored,
                                 const ferry_view *memory) {
    fy_block_grid grid = {.space = stored->shape, .order = fy_memory_order(stored)};
    const int rank = grid.space.rank;
    cut_piece(p, stored, memory, (fy_region){.shape = stored->shape});
    lay_out_box(t, p, t->buffer->memory, FERRY_HOST);
    const fy_selection whole = p->selection;
    for (int a = 0; a < rank; a++) grid.extent[a] = skips_too_much(t, p, a) ? 1 : grid.space.dim[a];
    cut_piece(p, stored, memory, fy_largest_block(&grid));
    for (int i = 2 * rank - 1; i >= 0; i--) {
        const int a = grid.order.axis[i % rank];
        const fy_chunking chunking =
            i < rank ? (fy_chunking){0} : fy_chunking_along(t->store, &whole, rank, a);
        const int64_t unit = fy_max(chunking.length, 1);
        while (grid.extent[a] > unit && whole.axis[a] >= 0 &&
               fy_count(&p->selection.bounds.shape) * fy_size(t->store->dtype) > t->buffer->bytes) {
            grid.extent[a] = fy_round_up(fy_ceil_div(grid.extent[a], 2), unit);
            grid.phase[a] = chunking.phase;
            cut_piece(p, stored, memory, fy_largest_block(&grid));
        }
    }
    return grid;
}

ferry_status fy_copy_through(fy_queue queue, const ferry_view *dst, const ferry_view *src,
                             const fy_box_buffer *buffer) {
    if (fy_count(&dst->shape) == 0) return FERRY_OK;
    if (!fy_is_stored(dst) && !fy_is_stored(src)) return fy_copy(queue, dst, src);
    const bool writes = fy_is_stored(dst);
    const ferry_view *stored = writes ? dst : src, *memory = writes ? src : dst;
    const transfer t = {queue, buffer, fy_store_of(stored), writes};
    piece p;
    const fy_block_grid grid = plan_pieces(&t, &p, stored, memory);
    for (int64_t i = 0, pieces = fy_count_blocks(&grid); i < pieces; i++) {
        if (i > 0 && buffer->between_boxes) FY_TRY(buffer->between_boxes(buffer->context));
        cut_piece(&p, stored, memory, fy_block_at(&grid, i));
        FY_TRY(move_piece(&t, &p));
    }
    return FERRY_OK;
}

ferry_status fy_copy_stored(fy_queue queue, const ferry_view *dst, const ferry_view *src) {
    FY_TRY(fy_refuse_capture(queue, "the reading or writing of a store"));
    const ferry_view *stored = fy_is_stored(dst) ? dst : src;
    const fy_selection selection = fy_selection_of(stored);
    const int64_t bytes = fy_count(&selection.bounds.shape) * fy_size(fy_store_of(stored)->dtype);
    const int64_t most = fy_clamp(fy_memory_limit(), FY_MAX_ELEMENT, OWN_BUFFER_BYTES);
    fy_segment *segment = NULL;
    FY_TRY(fy_take_segment(FERRY_HOST, 0, fy_min(bytes, most), &segment));
    const fy_box_buffer buffer = {segment->memory, fy_min(bytes, most), .place = FERRY_HOST};
    const ferry_status status = fy_copy_through(queue, dst, src, &buffer);
    fy_return_segment(segment);
    return status;
}
