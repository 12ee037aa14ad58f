/* The copy engine carries dense chunks, and a kernel rearranges each in scratch on the GPU. */
#include "transfer/routes.h"

/* Both sides have one type, and their axes ascend together. */
static ferry_status send(fy_queue queue, const fy_move *move) {
    fy_dma dma;
    if (fy_plan_dma(move, &dma)) return fy_gpu.transfer(queue, &dma);
    const fy_axis *outer = &move->axis[move->rank - 1];
    for (int64_t i = 0; i < outer->n; i++) {
        fy_move part = *move;
        part.axis[move->rank - 1].n = 1;
        for (int side = 0; side < 2; side++) part.data[side] += i * outer->stride[side];
        fy_simplify(&part, FY_DST);
        FY_TRY(send(queue, &part));
    }
    return FERRY_OK;
}

ferry_status fy_relay_chunk(fy_queue queue, const fy_move *chunk, char **scratch,
                            int64_t scratch_bytes) {
    int far = fy_far_side(queue.place, chunk);
    fy_move move = *chunk, leg[2];
    fy_simplify(&move, far);
    fy_dma dma;
    if (fy_plan_dma(&move, &dma) && fy_dma_is_quick(&dma)) return fy_gpu.transfer(queue, &dma);

    if (!*scratch) FY_TRY(fy_allocate_scratch(queue, scratch_bytes, scratch));
    fy_split_move(&move, (fy_buffer){*scratch, move.type[far], queue.place, far == FY_DST}, leg);
    for (int side = FY_SRC; side >= FY_DST; side--)
        FY_TRY((side == far ? send : fy_move_locally)(queue, &leg[side]));
    return FERRY_OK;
}

typedef struct {
    fy_queue queue;
    int far;
    int64_t scratch_bytes;
    char *scratch;
    fy_buffer far_buffer; /* if a second GPU has to gather or scatter its side */
} relay;

static ferry_status relay_between_buffers(relay *r, const fy_move *chunk) {
    fy_move leg[2];
    fy_split_move(chunk, r->far_buffer, leg);
    for (int side = FY_SRC; side >= FY_DST; side--) {
        if (side != r->far) {
            FY_TRY(fy_relay_chunk(r->queue, &leg[side], &r->scratch, r->scratch_bytes));
            continue;
        }
        fy_queue there;
        FY_TRY(fy_switch_queue(r->queue, r->far_buffer.place, &there));
        FY_TRY(fy_switch_back(r->queue, there, fy_move_locally(there, &leg[side])));
    }
    return FERRY_OK;
}

static ferry_status relay_chunks(relay *r, const fy_grid *grid) {
    ferry_status status = FERRY_OK;
    for (int64_t i = 0; i < grid->boxes && status == FERRY_OK; i++) {
        fy_move chunk = fy_box(grid, i);
        status = r->far_buffer.data
                     ? relay_between_buffers(r, &chunk)
                     : fy_relay_chunk(r->queue, &chunk, &r->scratch, r->scratch_bytes);
    }
    fy_free_scratch(r->queue, r->scratch);
    return status;
}

ferry_status fy_run_relay(fy_queue queue, const fy_copy_plan *plan) {
    relay r = {.queue = queue, .far = plan->far, .scratch_bytes = plan->buffer_bytes};
    if (!plan->needs_far_buffer) return relay_chunks(&r, &plan->chunks);

    const ferry_place far_place = plan->move.place[plan->far];
    r.far_buffer = (fy_buffer){NULL, plan->buffer_type, far_place, false};
    fy_queue there;
    FY_TRY(fy_switch_queue(queue, far_place, &there));
    FY_TRY(fy_allocate_scratch(there, r.scratch_bytes, &r.far_buffer.data));
    ferry_status status = fy_switch_back(queue, there, FERRY_OK);
    if (status == FERRY_OK) status = relay_chunks(&r, &plan->chunks);
    status = fy_first_failure(status, fy_gpu.order(there, queue));
    fy_free_scratch(there, r.far_buffer.data);
    return status;
}
