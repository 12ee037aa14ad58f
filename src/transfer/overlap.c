/* Moves whose sides share memory. */
#include "transfer/routes.h"

ferry_status fy_run_overlapping(fy_queue queue, const fy_move *move, fy_route route) {
    const fy_backend *backend = fy_backend_of(queue.place);
    fy_buffer scratch = {NULL, fy_wire_type(move, FY_DST), queue.place, false};
    int64_t size = fy_size(scratch.type);
    int64_t elements = fy_side_bytes(move, FY_SRC) / fy_side_size(move, FY_SRC);
    int64_t chunk_elements = fy_elements(move);
    if (route != FY_ROUTE_TEMPORARY)
        chunk_elements = elements = fy_min(elements, backend->in_place_bytes / size);
    fy_grid grid = fy_cut_in_order(move, chunk_elements);
    /* One address has one processor, whatever places the views name. */
    grid.whole.place[FY_DST] = grid.whole.place[FY_SRC] = queue.place;

    FY_TRY(backend->borrow(queue, elements * size, &scratch.data));
    ferry_status status = FERRY_OK;
    for (int64_t i = 0; i < grid.boxes && status == FERRY_OK; i++) {
        fy_move chunk = fy_box(&grid, route == FY_ROUTE_BACKWARD ? grid.boxes - 1 - i : i), leg[2];
        fy_split_move(&chunk, scratch, leg);
        status = backend->move(queue, &leg[FY_SRC]);
        if (status == FERRY_OK) status = backend->move(queue, &leg[FY_DST]);
    }
    backend->give_back(queue, scratch.data);
    return status;
}
