/* The way that a move takes between its places. */
#pragma once

#include "plan/move.h"

typedef enum {
    FY_ROUTE_NOTHING,   /* every element is already where it belongs */
    FY_ROUTE_LOCAL,     /* one back end does it all */
    FY_ROUTE_FORWARD,   /* in place, from the lowest address up */
    FY_ROUTE_BACKWARD,  /* in place, from the highest address down */
    FY_ROUTE_TEMPORARY, /* any other overlap */
    FY_ROUTE_DIRECT,    /* one transfer by the copy engine */
    FY_ROUTE_RELAY,     /* the copy engine, through scratch on the GPU */
    FY_ROUTE_RING       /* host threads and the copy engine, through pinned buffers */
} fy_route;

/* Pageable memory of up to `driver_bytes` is left to the driver. */
fy_route fy_choose_route(const fy_move *move, int64_t driver_bytes);

/* What a copy engine can do in one call. */
typedef struct {
    char *data[2];
    ferry_place place[2];
    int64_t width, rows, planes; /* width is in bytes */
    int64_t pitch[2], plane_rows[2];
} fy_dma;

/* False if one call cannot do the move, which is simplified for either side. */
bool fy_plan_dma(const fy_move *move, fy_dma *dma);

/* Whether the driver would copy this much pageable memory well, by the call in `dma`. */
bool fy_suits_driver(const fy_move *move, int64_t most_bytes, fy_dma *dma);

/* Whether the copy engine's cost for each row is less than that of a kernel on the way. */
bool fy_dma_is_quick(const fy_dma *dma);

/* Whether the copy engine can reach one side of a move at nearly the speed of the bus. */
bool fy_dma_can_reach(const fy_move *move, int side);

/* The narrower type crosses the bus. Between types of one size, the `near` side converts. */
ferry_dtype fy_transfer_type(const fy_move *move, int near);
