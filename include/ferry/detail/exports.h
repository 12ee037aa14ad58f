/* What the library exports for its inline headers alone. Programs compile these in, so their
 * layouts and meanings are as fixed as the public ones. */
#ifndef FERRY_DETAIL_EXPORTS_H
#define FERRY_DETAIL_EXPORTS_H

#include <ferry/ferry.h>
#include <setjmp.h>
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
    int32_t share;               /* on the CPU: from 1, and 0 outside a launch */
    bool is_in_loop;
} ferry_worker_;

enum { FERRY_SPARE_BYTES_ = 64 };

/* It is the library's, so that kernels in different files share it. */
typedef struct __attribute__((aligned(16))) ferry_thread_ {
    char spare_element[FERRY_SPARE_BYTES_]; /* takes an access that is refused */
    ferry_worker_ worker;
    ferry_mailbox_ mailbox; /* for mistakes outside a launch */
} ferry_thread_;

FERRY_API ferry_thread_ *ferry_this_thread_(void) __attribute__((const));

/* Reports and forgets a mistake that this thread has made outside a launch; else, if asked, one of
 * a launch that did not wait. */
FERRY_API ferry_status ferry_take_fault_(const char *caller, bool asks_gpus);

/* In ferry_view.private_flags: the view was made inside a kernel, so it is one iteration's own. */
#define FERRY_IS_LOCAL_ 0x40000000U

/* What a launch on the CPU knows of all its views: the axis on which their elements are adjacent.
 */
enum { FERRY_UNKNOWN_VIEW_, FERRY_ANY_STRIDES_, FERRY_FIRST_IS_DENSE_, FERRY_LAST_IS_DENSE_ };

enum {
    FERRY_HAS_GPU_CODE_ = 1,
    FERRY_CHECKS_ALL_ = 2,
    FERRY_CHECKS_RACES_ = 4,
    FERRY_MAY_HOLD_TEXTURE_ = 8
};

typedef struct ferry_launch_ {
    const char *kernel;
    const ferry_argument_ *arguments; /* the view to cover comes first */
    int32_t count;
    uint32_t flags;
    ferry_stream stream; /* opening may make it null */
    /* The library sets the rest. */
    ferry_checks_ checks;
    int32_t shares, density; /* for the CPU */
    bool is_open;            /* false if the launch was refused, or has nothing to cover */
    ferry_mailbox_ mailbox;
    uint64_t state[16];
} ferry_launch_;

/* Checks the arguments, and for a GPU makes it the thread's. Before work on pinned memory, this
 * waits for the stream. */
FERRY_API ferry_status ferry_open_launch_(ferry_launch_ *launch);

/* Undoes that, once. It gives `status` if that is a failure, and else the kernel's mistake. On a
 * GPU, a checked launch or one with no stream must have been waited for. */
FERRY_API ferry_status ferry_close_launch_(ferry_launch_ *launch, ferry_status status);

/* On the CPU a kernel is called once for each share, whose loop takes a part of the indices. */
typedef void ferry_share_function_(const ferry_launch_ *launch, void *arguments);

/* Runs all the shares, on Ferry's threads where they take long enough. */
FERRY_API void ferry_run_shares_(const ferry_launch_ *launch, ferry_share_function_ *run,
                                 void *arguments);

/* For a caller that runs the shares itself. It sets `exit` between the two calls. */
typedef struct ferry_share_ {
    jmp_buf exit;
    uint64_t state[8];
} ferry_share_;
FERRY_API void ferry_begin_share_(ferry_share_ *share, const ferry_launch_ *launch, int number);
FERRY_API void ferry_end_share_(ferry_share_ *share);

/* Records an access of the wrong type or rank on the CPU. In a launch it then leaves the share. */
FERRY_API void ferry_misread_(ferry_dtype dtype, uint32_t types, int32_t rank, int32_t index_rank,
                              const char *site) __attribute__((cold));

/* A loop on the CPU goes by rows: stretches of one axis. */
typedef struct ferry_rows_ {
    /* The caller sets these before the first row. */
    ferry_shape shape;
    int64_t stride[FERRY_MAX_RANK];
    int32_t density; /* where it names an axis, the rows lie along that */
    /* The library sets the rest. */
    int32_t axis;
    bool is_outermost; /* of a launch, so that its iterations are independent */
    int64_t start[FERRY_MAX_RANK], length;
    uint64_t state[8];
} ferry_rows_;

/* Each gives a row, or false at the end. The first row has one index. */
FERRY_API bool ferry_first_row_(ferry_rows_ *rows);
FERRY_API bool ferry_next_row_(ferry_rows_ *rows);

/* A GPU's thread takes a strip: a few indices of one axis. Strips are numbered in memory order, and
 * each axis has one digit of that number, which is number / faster % base. */
typedef struct ferry_digit_ {
    /* Fixed-point reciprocals of `faster` and of `faster * base`, which replace division. */
    uint64_t per_faster, per_both;
    uint32_t base;
    uint32_t scale, step; /* in indices: from strip to strip, and within one */
    uint32_t last;        /* a strip that starts past this index only pads a row to whole warps */
} ferry_digit_;

typedef struct ferry_strips_ {
    ferry_digit_ axis[FERRY_MAX_RANK], along;
    uint32_t count;
    uint32_t long_ones; /* strips whose `along` digit is below this have the first length */
    int32_t length[2];
} ferry_strips_;

/* Also returns whether the view is narrow: its indices and offsets, in elements, fit in 31 bits. */
FERRY_API bool ferry_plan_strips_(ferry_strips_ *strips, const ferry_view *view);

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
