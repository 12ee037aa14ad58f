/* A verb's work on one processor, with views that may live anywhere. Where a kernel cannot use a
 * view as it is, a dense array in scratch stands in for it, and the verb copies between the two. */
#pragma once

#include "transfer/copy.h"

enum { FY_MOST_SCRATCH = 5 };

typedef struct {
    fy_queue caller;
    fy_queue queue; /* on the processor that does the work */
    const fy_backend *backend;
    char *scratch[FY_MOST_SCRATCH];
    int allocated;
} fy_workspace;

/* What a kernel asks of an array. */
typedef struct {
    ferry_dtype dtype;
    const fy_order *order; /* dense in this order; null takes any aligned strides */
    int64_t alignment;     /* of a dense array's first byte */
} fy_needs;

/* Refuses a capturing stream if a graph could not replay work on `processor` with these views.
 * A verb of several steps asks first, since a refused call must have queued nothing. */
ferry_status fy_check_capture(fy_queue caller, ferry_place processor,
                              const ferry_view *const *views, int count);

/* Makes that check. The workspace's work then follows the caller's. Close it unless this fails. */
ferry_status fy_open_workspace(fy_workspace *space, fy_queue caller, ferry_place processor,
                               const ferry_view *const *views, int count);

/* Frees the scratch, makes the caller's later work follow, and passes `status` on. */
ferry_status fy_close_workspace(fy_workspace *space, ferry_status status);

/* Valid until the workspace is closed. */
ferry_status fy_take_scratch(fy_workspace *space, int64_t bytes, char **memory);

/* A verb that works a slab at a time takes a share of this. */
int64_t fy_slab_bytes(const fy_workspace *space);

bool fy_is_usable(const fy_workspace *space, const ferry_view *view, fy_needs needs);

/* A usable array at `data`, which is row-major unless it needs another order. */
ferry_view fy_stand_in_at(const fy_workspace *space, char *data, ferry_shape shape, fy_needs needs);

/* The same in new scratch. */
ferry_status fy_stand_in(fy_workspace *space, ferry_shape shape, fy_needs needs, ferry_view *array);
