/* Copies between a store and memory in any place. */
#pragma once

#include "runtime/queue.h"

/* Host memory that the store's boxes pass through, unless the other view is such a box itself. */
typedef struct {
    char *memory;
    int64_t bytes; /* enough for one element */
    ferry_place place;
    /* Either may be null, and a failure of either ends the copy. */
    ferry_status (*before_write)(void *context);
    ferry_status (*between_boxes)(void *context);
    void *context;
} fy_box_buffer;

/* Any copy between valid views of which at most one is stored. A store has been read or written on
 * return, but the queue may still be reading the buffer. */
ferry_status fy_copy_through(fy_queue queue, const ferry_view *dst, const ferry_view *src,
                             const fy_box_buffer *buffer);

/* The same with a buffer of its own, where one view is stored. */
ferry_status fy_copy_stored(fy_queue queue, const ferry_view *dst, const ferry_view *src);
