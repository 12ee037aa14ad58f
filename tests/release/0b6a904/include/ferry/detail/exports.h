/* What the library exports for its inline headers alone. Programs compile these in, so their
 * layouts and meanings are as fixed as the public ones. */
#ifndef FERRY_DETAIL_EXPORTS_H
#define FERRY_DETAIL_EXPORTS_H

#include <ferry/ferry.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A kernel's argument: a view, a span, a texture, or with both pointers null anything else. */
typedef struct ferry_argument_ {
    const ferry_view *view;
    const ferry_texture *texture;
    uint32_t types; /* for a span: one bit for each dtype that it can hold */
    int32_t rank;
    bool is_written;
} ferry_argument_;

/* arguments[0] is the view to cover. Before work on pinned memory, this waits for the stream. */
FERRY_API ferry_status ferry_begin_launch_(const char *kernel, const ferry_argument_ *arguments,
                                           int count, ferry_stream stream, bool has_gpu_code);

enum { FERRY_WRONG_TYPE_ = 1, FERRY_WRONG_RANK_, FERRY_WRONG_PLACE_, FERRY_WRONG_INDEX_ };
enum { FERRY_SITE_BYTES_ = 192 };

/* The first mistake that checked code has made. */
typedef struct ferry_fault_ {
    int32_t kind;
    int32_t unfinished_loops;
    ferry_dtype dtype;
    ferry_place place;
    uint32_t types;
    ferry_shape shape, index;
    char site[FERRY_SITE_BYTES_];
} ferry_fault_;

/* FERRY_OK if the record is clean. `kernel` may be null. */
FERRY_API ferry_status ferry_report_fault_(const char *kernel, const ferry_fault_ *fault);

/* Reports a failure of the caller's own CUDA runtime. */
FERRY_API ferry_status ferry_report_cuda_(const char *kernel, const char *error);

typedef struct ferry_box_ {
    size_t width, rows, planes, pitch, plane_rows;
} ferry_box_;

FERRY_API ferry_view ferry_from_pitched_(void *data, size_t pitch, size_t plane_rows,
                                         ferry_dtype dtype, ferry_shape shape, ferry_layout layout,
                                         ferry_place place);
FERRY_API ferry_status ferry_to_pitched_(ferry_box_ *box, ferry_view view, ferry_layout layout);

/* Whatever this thread creates during `body` is freed when it ends, by an exception too. */
FERRY_API void ferry_run_scope_(void (*body)(void *), void *argument);

/* Takes a view's or texture's ticket, or a pipeline, out of its scope. `owner` is the address of a
 * static object, or null for none. */
FERRY_API void ferry_hand_over_(uint64_t ticket, const ferry_pipeline *pipeline, const void *owner);

/* Frees all that `owner` has. Null stands for this thread's innermost scope. */
FERRY_API void ferry_release_(const void *owner);

#ifdef __cplusplus
}
#endif

#endif
