/* A bridge to code that uses cudaPitchedPtr. This header needs CUDA's, but none of its libraries.
 *
 * Shapes are in your own axis order, with rank 1 to 3. The layout says which axis is CUDA's x: the
 * last for FERRY_ROW_MAJOR, and the first for FERRY_COL_MAJOR. */
#ifndef FERRY_PITCHED_H
#define FERRY_PITCHED_H

#include <driver_types.h>
#include <ferry/ferry.h>

#include "detail/exports.h"

/* A view of pitched memory. Its rows must fit the pitch, and its planes the ysize. */
static inline FERRY_MUST_CHECK ferry_view ferry_from_pitched(struct cudaPitchedPtr pitched,
                                                             ferry_dtype dtype, ferry_shape shape,
                                                             ferry_layout layout,
                                                             ferry_place place) {
    return ferry_from_pitched_(pitched.ptr, pitched.pitch, pitched.ysize, dtype, shape, layout,
                               place);
}

/* The pointer and the extent that cudaMemcpy3D wants for the view: the width and xsize are in
 * bytes. `extent` may be NULL. Fails for strides that a pitch and a ysize cannot express. */
static inline FERRY_MUST_CHECK ferry_status ferry_to_pitched(struct cudaPitchedPtr *pitched,
                                                             struct cudaExtent *extent,
                                                             ferry_view view, ferry_layout layout) {
    ferry_box_ box;
    if (!pitched) return ferry_fail(FERRY_BAD_ARGUMENT, "ferry_to_pitched: pitched is null");
    ferry_status status = ferry_to_pitched_(&box, view, layout);
    if (status != FERRY_OK) return status;
    const struct cudaPitchedPtr pointer = {view.data, box.pitch, box.width, box.plane_rows};
    const struct cudaExtent size = {box.width, box.rows, box.planes};
    *pitched = pointer;
    if (extent) *extent = size;
    return FERRY_OK;
}

#endif
