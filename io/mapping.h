/* A file takes one write call at a time. Where the system backs it with huge pages, threads that
 * copy into a mapping of it are several times as fast, and elsewhere they are slower. */
#pragma once

#include <pthread.h>

#include "extent.h"

typedef struct {
    pthread_mutex_t lock; /* guards the rest, which the first long write sets */
    bool was_tried;
    char *data; /* null where it is of no use */
    int64_t bytes;
} io_mapping;

/* Writes a box of a dense extent. False leaves it to be written in the usual way, which also finds
 * the cause of any failure. */
bool io_write_mapped(io_mapping *mapping, int descriptor, const io_extent *extent,
                     const ferry_view *box, const int64_t *origin);

void io_unmap(io_mapping *mapping);
