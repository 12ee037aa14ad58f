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

/* The checks of ferry_open_launch_ alone, which programs built with older headers call. */
FERRY_API ferry_status ferry_begin_launch_(const char *kernel, const ferry_argument_ *arguments,
                                           int count, ferry_stream stream, bool has_gpu_code);

enum {
    FERRY_WRONG_TYPE_ = 1,
    FERRY_WRONG_RANK_,
    FERRY_WRONG_PLACE_,
    FERRY_WRONG_INDEX_,
    FERRY_WRONG_RANK_ONLY_, /* with the ranks, but no lengths or indices */
    FERRY_RACE_,
    FERRY_WAS_WRITTEN_
};
enum { FERRY_SITE_BYTES_ = 192 };

/* A kernel's mistake. */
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

/* Takes the first mistake that any number of threads post. */
enum { FERRY_EMPTY_, FERRY_FILLING_, FERRY_FULL_ };
typedef struct ferry_mailbox_ {
    int32_t state;
    ferry_fault_ fault;
} ferry_mailbox_;

/* What checked code has seen of one element. Each field is set once, from zero. */
typedef struct ferry_touch_ {
    uint64_t address, size, iteration, other_iteration, site, other_site, value, other_value;
} ferry_touch_;

/* Where a launch's threads report, in memory that they can reach. */
typedef struct ferry_checks_ {
    ferry_mailbox_ *mailbox;
    ferry_touch_ *touches; /* null, or 2 * slots + 1 of them */
    uint64_t slots;        /* a power of two */
} ferry_checks_;

/* A thread's part in a launch. */
typedef struct ferry_worker_ {
    const ferry_checks_ *checks; /* null outside a launch */
    uint64_t iteration;          /* in checked code, a hash of the loop's indices */
    int32_t lane;                /* on the CPU: from 1, and 0 outside a launch */
    bool is_in_loop;
} ferry_worker_;

enum { FERRY_SPARE_BYTES_ = 64 };

/* It is the library's, so that kernels in different files share it. */
typedef struct __attribute__((aligned(16))) ferry_thread_ {
    char spare_element[FERRY_SPARE_BYTES_]; /* takes an access that is refused */
    ferry_worker_ worker;
    ferry_mailbox_ mailbox; /* for mistakes outside a launch */
} ferry_thread_;

FERRY_API __attribute__((const)) ferry_thread_ *ferry_this_thread_(void);

/* Reports and forgets a mistake that this thread has made outside a launch; else, if asked, one of
 * a launch that did not wait. */
FERRY_API ferry_status ferry_take_fault_(const char *caller, bool asks_gpus);

/* In ferry_view.private_flags: the view was made inside a kernel, so it is one iteration's own;
 * it is a launch's copy of an argument. */
#define FERRY_IS_LOCAL_ 0x40000000U
#define FERRY_IS_ARGUMENT_ 0x20000000U

enum {
    FERRY_HAS_GPU_CODE_ = 1,
    FERRY_CHECKS_ALL_ = 2,
    FERRY_CHECKS_RACES_ = 4,
    FERRY_MAY_HOLD_TEXTURE_ = 8
};

typedef struct ferry_launch_ {
    const char *kernel;
    const ferry_argument_ *arguments; /* the view to cover, then copies that opening may mark */
    int32_t count;
    uint32_t flags;
    ferry_stream stream; /* opening may make it null */
    /* The library sets the rest. */
    ferry_checks_ checks;
    bool is_open; /* false if the launch was refused, or has nothing to cover */
    ferry_mailbox_ mailbox;
    uint64_t state[16];
} ferry_launch_;

/* Checks the arguments, and for a GPU makes it the thread's. Before work on pinned memory, this
 * waits for the stream. */
FERRY_API ferry_status ferry_open_launch_(ferry_launch_ *launch);

/* Undoes that, once. It gives `status` if that is a failure, and else the kernel's mistake. On a
 * GPU, a checked launch or one with no stream must have been waited for. */
FERRY_API ferry_status ferry_close_launch_(ferry_launch_ *launch, ferry_status status);

/* When the scope is released, any change to the view's values is undone, and is this thread's
 * mistake. */
FERRY_API ferry_status ferry_watch_input_(ferry_view view, int number);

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
