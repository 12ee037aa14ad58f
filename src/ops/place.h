/* From the places that callers name to those that exist. */
#pragma once

#include "backend.h"

/* Decides FERRY_AUTO, makes FERRY_PINNED ordinary where that gives the host, and refuses a GPU that
 * is not there. */
ferry_status fy_resolve_place(ferry_place *place);

/* The place whose processor works on this memory. */
static inline ferry_place fy_processor_of(ferry_place place) {
    return fy_is_gpu(place) ? place : FERRY_HOST;
}
