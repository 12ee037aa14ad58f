/* Convolution with a real kernel, as a filter. */
#pragma once

#include "filters/windows.h"

/* A copy on the host, as float64 or complex128. What the view repeats is still held once. */
typedef struct {
    ferry_view view;
    void *memory; /* for free() */
} fy_host_kernel;

/* `name` is the argument's. */
ferry_status fy_check_kernel(const ferry_view *kernel, const ferry_view *src, const char *name);

/* Waits for the queue unless the kernel is in ordinary memory. `copy->memory` starts as null. */
ferry_status fy_read_kernel(fy_host_kernel *copy, const ferry_view *kernel, fy_queue queue);

ferry_view fy_mirrored(ferry_view kernel);

typedef struct {
    fy_window_filter windowed;
    ferry_method method; /* not FERRY_METHOD_AUTO */
    bool mends_nans;     /* where an FFT has spread one, the sums are made again directly */
    double *weights, *lines;
} fy_convolution;

/* The filter has been defined, and its window centred. `weights` is a float64 view on the host, in
 * the order of the window's taps, of a kernel of the type `given`. End it even if this fails. */
ferry_status fy_begin_convolution(fy_convolution *convolution, const ferry_view *weights,
                                  ferry_dtype given, ferry_method method, bool may_transform);

/* With no stream an upload of the weights may still be under way, so it waits. It passes `status`
 * on. */
ferry_status fy_end_convolutions(fy_convolution pair[2], fy_queue queue, ferry_status status);
