/* Ferry moves N-d arrays between host memory and NVIDIA GPUs.
 *
 * A view describes an array: address, element type, shape, strides and place. ferry_copy makes
 * one view equal to another. Subscripts are in the order that you write them; memory order is
 * only a matter of strides.
 *
 * Every function is thread-safe. None prints, exits or resets a device, and a refused call has
 * written nothing. This header is C11, C++17 and CUDA, and needs no CUDA header. */
#ifndef FERRY_FERRY_H
#define FERRY_FERRY_H

#include <stddef.h>
#include <stdint.h>

#define FERRY_VERSION "0.1.0"

#define FERRY_API __attribute__((visibility("default")))

/* Define this as nothing to allow ignored results. */
#ifndef FERRY_MUST_CHECK
#define FERRY_MUST_CHECK __attribute__((warn_unused_result))
#endif

/* Keeps gcc from warning when memory is wrapped before it is written. */
#if __GNUC__ >= 11 && !defined(__clang__) && !defined(__CUDACC__)
#define FERRY_UNREAD_ __attribute__((access(none, 1)))
#else
#define FERRY_UNREAD_
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Errors ---------------------------------------------------------------------------------- */

typedef int32_t ferry_status;
enum {
    FERRY_OK = 0,
    FERRY_BAD_ARGUMENT = 1,
    FERRY_SHAPE_MISMATCH = 2,
    FERRY_TYPE_MISMATCH = 3,
    FERRY_OUT_OF_RANGE = 4,
    FERRY_READ_ONLY = 5,
    FERRY_NO_MEMORY = 6,
    FERRY_NO_DEVICE = 7,
    FERRY_DEVICE_FAILED = 8,
    FERRY_UNSUPPORTED = 9,
    FERRY_IO_FAILED = 10, /* after this and the next, dst may be partly written */
    FERRY_CANCELLED = 11
};

/* This thread's last failure, in words. The text changes at the thread's next failure. */
FERRY_API const char *ferry_error(void);

/* Makes `message` this thread's last failure and returns `status`, as a pipeline's stage may. */
FERRY_API ferry_status ferry_fail(ferry_status status, const char *message);

/* ---- Types, layouts and places: their values are disjoint, so swapped ones are refused ------- */

typedef int32_t ferry_dtype;
enum {
    FERRY_BOOL = 1,
    FERRY_I8 = 2,
    FERRY_U8 = 3,
    FERRY_I16 = 4,
    FERRY_U16 = 5,
    FERRY_I32 = 6,
    FERRY_U32 = 7,
    FERRY_I64 = 8,
    FERRY_U64 = 9,
    FERRY_F16 = 10,
    FERRY_BF16 = 11,
    FERRY_F32 = 12,
    FERRY_F64 = 13,
    FERRY_C64 = 14,
    FERRY_C128 = 15
};

typedef struct ferry_c64 {
    float re, im;
} ferry_c64;

typedef struct ferry_c128 {
    double re, im;
} ferry_c128;

/* Bytes in one element, or 0 for a value that is not a type. */
FERRY_API size_t ferry_dtype_size(ferry_dtype dtype);

/* NumPy's name for the type, such as "float32", or NULL for a value that is not a type. */
FERRY_API const char *ferry_dtype_name(ferry_dtype dtype);

typedef int32_t ferry_layout;
enum {
    FERRY_ROW_MAJOR = 0x100, /* the last axis is fastest, as in C and NumPy */
    FERRY_COL_MAJOR = 0x200, /* the first axis is fastest, as in MATLAB and Fortran */
    FERRY_PITCHED = 0x400    /* or-ed in for ferry_alloc: rows start on multiples of 128 bytes */
};

typedef int32_t ferry_place;
enum {
    FERRY_AUTO = 0,      /* the current GPU, else the host; FERRY_DEVICE=cpu|cuda|cuda:N decides */
    FERRY_HOST = 0x1000, /* ordinary, pageable memory */
    FERRY_PINNED = 0x1001, /* page-locked memory; becomes FERRY_HOST where there is no GPU */
    FERRY_STORED = 0x1002  /* the place of a view from ferry_wrap_store */
};
#define FERRY_GPU(n) ((ferry_place)(0x2000 + (n)))

/* A cudaStream_t passes as it is. */
typedef struct CUstream_st *ferry_stream;

/* ---- Shapes and views ------------------------------------------------------------------------ */

#define FERRY_MAX_RANK 8

typedef struct ferry_shape {
    int32_t rank;
    int64_t dim[FERRY_MAX_RANK];
} ferry_shape;

/* FERRY_SHAPE(9, 5, 6) takes sizes of any arithmetic type. FERRY_SHAPE() has rank 0. */
#define FERRY_SHAPE(...)                                                                           \
    FERRY_SHAPE_(sizeof(#__VA_ARGS__) == 1                                                         \
                     ? 0                                                                           \
                     : FERRY_COUNT_(__VA_ARGS__, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0),        \
                 __VA_ARGS__, 0, 0, 0, 0, 0, 0, 0, 0)

typedef struct ferry_view {
    void *data; /* element (0, 0, ...) */
    ferry_shape shape;
    int64_t stride[FERRY_MAX_RANK]; /* in bytes: positive, negative or zero */
    ferry_dtype dtype;
    ferry_place place;   /* never FERRY_AUTO */
    ferry_status status; /* not FERRY_OK: the call that made this view failed */
    uint32_t private_flags;
    uint64_t private_ticket;
    const void *private_plan;
    uint64_t private_reserved[2];
} ferry_view;

/* A call that cannot make its view returns one with a failed status. Any call that is given such
 * a view reports that status and message again, so a chain of calls needs one check. */

/* Such a view, for a function of your own to return. It carries this thread's last failure. */
FERRY_API FERRY_MUST_CHECK ferry_view ferry_failed_view(ferry_status status);

/* Fails, as any verb would, if the view has failed, is malformed, or has lost its memory. */
FERRY_API FERRY_MUST_CHECK ferry_status ferry_check_view(ferry_view view);

/* The bytes in a dense array, or -1 if there can be no such array, and ferry_error() says why. */
FERRY_API int64_t ferry_byte_count(ferry_dtype dtype, ferry_shape shape);

/* New memory, not initialised. Only the returned view owns it. */
FERRY_API FERRY_MUST_CHECK ferry_view ferry_alloc(ferry_dtype dtype, ferry_shape shape,
                                                  ferry_layout layout, ferry_place place);

/* Frees what the view owns, after any queued work, and clears the struct. Views of that memory
 * are refused from then on. For any other view, or a second time, it only clears the struct. */
FERRY_API void ferry_free(ferry_view *view);

/* The same without the wait, for memory whose last use is ordered on `stream`. Unless the stream is
 * NULL, work on other streams must be done with it. Keep memory that a graph uses until the graph
 * has run. */
FERRY_API void ferry_free_async(ferry_view *view, ferry_stream stream);

/* Lets new memory outlive the FERRY_MEX call, if any, during which this thread allocated it. It is
 * for an interpreter's own types, whose code a MEX file may call. */
FERRY_API void ferry_detach(ferry_view view);

/* Freed arrays are kept for reuse, in each place up to FERRY_CACHE_MIB, or else 2 GiB or an eighth
 * of its memory. This gives them back, with idle scratch, as Ferry does before it runs out. */
FERRY_API void ferry_free_cached(void);

/* Views of your own memory. FERRY_AUTO asks CUDA where the pointer lives; a GPU or FERRY_PINNED
 * is checked against the pointer. */
FERRY_API FERRY_MUST_CHECK FERRY_UNREAD_ ferry_view ferry_wrap(const void *data, ferry_dtype dtype,
                                                               ferry_shape shape,
                                                               ferry_layout layout,
                                                               ferry_place place);
FERRY_API FERRY_MUST_CHECK FERRY_UNREAD_ ferry_view ferry_wrap_strided(const void *data,
                                                                       ferry_dtype dtype,
                                                                       ferry_shape shape,
                                                                       const int64_t *byte_strides,
                                                                       ferry_place place);

/* ---- New views of the same memory ------------------------------------------------------------
 * Negative axes, indices and bounds count from the end. One that lies outside its axis is an
 * error; it is never clamped. */

/* An omitted start or stop. */
#define FERRY_END INT64_MIN

FERRY_API FERRY_MUST_CHECK ferry_view ferry_slice(ferry_view view, int axis, int64_t start,
                                                  int64_t stop, int64_t step);

/* Drops the axis. */
FERRY_API FERRY_MUST_CHECK ferry_view ferry_index(ferry_view view, int axis, int64_t i);

/* NumPy's basic indexing, such as "10:20, ..., None, ::-1". */
FERRY_API FERRY_MUST_CHECK ferry_view ferry_select(ferry_view view, const char *spec);

FERRY_API FERRY_MUST_CHECK ferry_view ferry_flip(ferry_view view, int axis);

/* Axis i of the result is axes[i] of the view, as in numpy.transpose. NULL reverses them. */
FERRY_API FERRY_MUST_CHECK ferry_view ferry_permute(ferry_view view, const int *axes);

/* The same elements, counted in `order`. Fails where that would need a copy. */
FERRY_API FERRY_MUST_CHECK ferry_view ferry_reshape(ferry_view view, ferry_shape shape,
                                                    ferry_layout order);

/* Stretches axes of length 1 and adds leading ones, as numpy.broadcast_to does. */
FERRY_API FERRY_MUST_CHECK ferry_view ferry_broadcast(ferry_view view, ferry_shape shape);

/* A complex view as a real one, with a last axis of 2. */
FERRY_API FERRY_MUST_CHECK ferry_view ferry_parts(ferry_view view);

/* A view that is refused as a destination, as are all views made from it. */
FERRY_API FERRY_MUST_CHECK ferry_view ferry_read_only(ferry_view view);

/* ---- Verbs: destination first, stream last ---------------------------------------------------
 * Only the destination's own bytes are written. Where the views overlap, the result is as if the
 * source were read first. Pointers need no alignment.
 *
 * Types convert by value. To an integer: to nearest, halves away from zero, saturating, NaN to 0.
 * To a float: to nearest even. To bool: not zero. Complex to any other kind is refused.
 *
 * With a NULL stream, a verb runs after the work on the legacy default stream of each GPU that it
 * uses, and the result is complete on return. With a stream it is ordered on that stream and may
 * return early: pageable host memory is finished with, but other memory must stay valid until
 * the stream gets there. In an options struct zero is the default, and NULL means all defaults. */

/* The shapes must be equal. */
FERRY_API FERRY_MUST_CHECK ferry_status ferry_copy(ferry_view dst, ferry_view src,
                                                   ferry_stream stream);

FERRY_API FERRY_MUST_CHECK ferry_status ferry_fill(ferry_view dst, double value,
                                                   ferry_stream stream);

/* As in numpy.pad. */
typedef int32_t ferry_mode;
enum {
    FERRY_CONSTANT = 0,  /* v v | a b c | v v */
    FERRY_EDGE = 1,      /* a a | a b c | c c */
    FERRY_REFLECT = 2,   /* c b | a b c | b a */
    FERRY_SYMMETRIC = 3, /* b a | a b c | c b */
    FERRY_WRAP = 4       /* b c | a b c | a b */
};

typedef struct ferry_pad_options {
    ferry_mode mode;
    double value;                   /* for FERRY_CONSTANT */
    int64_t before[FERRY_MAX_RANK]; /* where src starts on each axis of dst */
    int64_t reserved[4];            /* must be zero */
} ferry_pad_options;

/* Copies src into the larger dst and writes the border around it. A src that already lies at
 * `before` in dst is left alone. One that starts at dst's address is spread out in place. */
FERRY_API FERRY_MUST_CHECK ferry_status ferry_pad(ferry_view dst, ferry_view src,
                                                  const ferry_pad_options *options,
                                                  ferry_stream stream);

/* A FERRY_CONSTANT pad whose constants are elements of an array: complex, or any int64, or one for
 * each side. `values` is in FERRY_HOST, and broadcasts to (rank, 2): before and after each axis.
 * A corner takes the later axis's, as in numpy.pad. `before` is as in the options, or NULL. */
FERRY_API FERRY_MUST_CHECK ferry_status ferry_pad_constant(ferry_view dst, ferry_view src,
                                                           const int64_t *before, ferry_view values,
                                                           ferry_stream stream);

typedef int32_t ferry_fft_kind;
enum {
    FERRY_FFT_FORWARD = 0,      /* numpy.fft.fftn */
    FERRY_FFT_INVERSE = 1,      /* ifftn */
    FERRY_FFT_REAL_FORWARD = 2, /* rfftn */
    FERRY_FFT_REAL_INVERSE = 3  /* irfftn */
};

typedef int32_t ferry_norm;
enum {
    FERRY_NORM_BACKWARD = 0, /* the inverse is divided by n */
    FERRY_NORM_ORTHO = 1,    /* both are divided by sqrt(n) */
    FERRY_NORM_FORWARD = 2,  /* the forward transform is divided by n */
    FERRY_NORM_NONE = 3      /* neither is divided */
};

typedef struct ferry_fft_options {
    ferry_fft_kind kind;
    int32_t naxes;                /* 0: all axes, in order */
    int32_t axes[FERRY_MAX_RANK]; /* a real transform halves the last one listed */
    int64_t real_length;          /* the halved axis's length in real values; see ferry_fft */
    ferry_norm norm;
    ferry_place place;   /* where to compute; by default dst's GPU, else src's, else FERRY_AUTO */
    int64_t reserved[4]; /* must be zero */
} ferry_fft_options;

/* dst's shape gives the size of the transform, and src is padded with zeros to that size. dst's
 * type sets the precision: F32 or F64 for FERRY_FFT_REAL_INVERSE, otherwise C64 or C128.
 *
 * In a forward real transform, m outputs on the halved axis stand for src's length n if
 * n / 2 + 1 == m, and otherwise for 2 (m - 1), unless real_length says which. */
FERRY_API FERRY_MUST_CHECK ferry_status ferry_fft(ferry_view dst, ferry_view src,
                                                  const ferry_fft_options *options,
                                                  ferry_stream stream);

/* The shapes for a transform of the given `lengths`, as in numpy.fft: one for each axis that the
 * options list, in real values. With NULL they are src's own, but 2 (m - 1) where the real inverse
 * has m inputs. Sets dst and options->real_length, and shortens src to the part that is read. */
FERRY_API FERRY_MUST_CHECK ferry_status ferry_fft_shapes(ferry_shape *dst, ferry_shape *src,
                                                         const int64_t *lengths,
                                                         ferry_fft_options *options);

/* The smallest length from n up with no prime factor above 7, or 0 if n is outside 0..2^62. */
FERRY_API int64_t ferry_fft_fast_size(int64_t n);

/* Waits for a stream. NULL stands for the current GPU's legacy default stream, if any. */
FERRY_API FERRY_MUST_CHECK ferry_status ferry_wait(ferry_stream stream);

/* Waits for all work, on any stream and by any library, that could be using memory in the place. */
FERRY_API FERRY_MUST_CHECK ferry_status ferry_wait_place(ferry_place place);

/* Describes the route that ferry_copy would take, cut to fit `size`. The wording may change. */
FERRY_API FERRY_MUST_CHECK ferry_status ferry_explain(ferry_view dst, ferry_view src, char *text,
                                                      size_t size);

/* The same for the steps of ferry_fft. */
FERRY_API FERRY_MUST_CHECK ferry_status ferry_explain_fft(ferry_view dst, ferry_view src,
                                                          const ferry_fft_options *options,
                                                          char *text, size_t size);

/* ---- Formulas: arithmetic in NumPy's notation, in one pass -----------------------------------
 * Operands have dst's rank or rank 0, and an axis of length 1 stretches. The outermost call may be
 * sum, mean, min, max, any, all, argmin or argmax, which reduces the axes where dst has length 1,
 * or all of them if dst has rank 0.
 *
 * Integers behave as int64, or as uint64 where they meet one. Reals have single precision, unless
 * dst or an operand is float64, complex128, or an integer of 32 bits or more. Casts and the result
 * convert as a copy does. */

#define FERRY_MAX_OPERANDS 32

/* One that the formula does not name is ignored. One of rank 0 in FERRY_HOST is read during the
 * call, and not in stream order. */
typedef struct ferry_operand {
    const char *name;
    ferry_view view;
} ferry_operand;

/* An operand that holds a copy of *value. Like a number in the formula's text, and unlike an array
 * of rank 0, it takes the type of what it meets. No other verb accepts it. */
FERRY_API FERRY_MUST_CHECK ferry_view ferry_number(const void *value, ferry_dtype dtype);

typedef struct ferry_compute_options {
    ferry_place place; /* where to compute; by default dst's GPU, else an operand's, else the CPU */
    int64_t reserved[4]; /* must be zero */
} ferry_compute_options;

FERRY_API FERRY_MUST_CHECK ferry_status ferry_compute(ferry_view dst, const char *formula,
                                                      const ferry_operand *operands, int count,
                                                      const ferry_compute_options *options,
                                                      ferry_stream stream);

/* FERRY_COMPUTE(out, "(raw - dark) * gain", stream, raw, dark, gain) names each of up to 15 views
 * or numbers after its variable. */
#define FERRY_COMPUTE(dst, formula, ...)                                                           \
    FERRY_COMPUTE_(dst, formula, FERRY_LENGTH_(__VA_ARGS__), #__VA_ARGS__, __VA_ARGS__)

typedef struct ferry_formula_info {
    ferry_dtype dtype; /* holds the result: bool, int64, uint64, or a real or complex type */
    ferry_shape shape; /* of the operands together, before any reduction */
    ferry_place place; /* the first operand's GPU, else FERRY_HOST */
    int32_t is_reduction;
    int64_t reserved[4];
} ferry_formula_info;

/* Checks a formula, and says what dst would suit it. Here an operand of a lower rank lines up with
 * the last axes, as in NumPy. */
FERRY_API FERRY_MUST_CHECK ferry_status ferry_inspect_formula(ferry_formula_info *info,
                                                              const char *formula,
                                                              const ferry_operand *operands,
                                                              int count);

/* ---- Stores: arrays that are read and written in boxes, such as files --------------------------
 * A stored view slices, flips, permutes and broadcasts like any other. Its `data` and strides are
 * opaque, and a reshape may only add or drop axes of length 1. Every verb takes one, and is then
 * complete on return; a launch refuses one. Two stores never overlap. */

typedef struct ferry_store {
    ferry_dtype dtype;
    ferry_shape shape;
    ferry_layout order;            /* of the boxes, and by default FERRY_ROW_MAJOR */
    int64_t chunk[FERRY_MAX_RANK]; /* the boxes that are cheap to move; 0 for no preference */

    /* The box is dense host memory, with the store's type and order, and is not empty. `origin` has
     * the indices of its first element. A failure's status, and the message that the callback gave
     * to ferry_fail, become the verb's. A callback must not use its own store. */
    ferry_status (*read)(ferry_view dst, const int64_t *origin, void *user);
    ferry_status (*write)(ferry_view src, const int64_t *origin, void *user); /* NULL: read-only */
    ferry_status (*commit)(void *user); /* may be NULL, as may `close` */
    void (*close)(void *user);
    void *user;
    int32_t is_thread_safe; /* else the callbacks run one at a time, on any thread */
    int32_t is_private;     /* other ranks do not see what this one writes, so each writes all */
    int64_t reserved[4];    /* must be zero */
} ferry_store;

/* The struct is copied. ferry_free of the view closes the store, unless this call has failed. */
FERRY_API FERRY_MUST_CHECK ferry_view ferry_wrap_store(const ferry_store *store);

/* While this is set, this thread's verbs call stores on this thread alone, and so overlap nothing.
 * It is for a thread that holds a lock which a callback takes. A pipeline's dst is still written by
 * another. Returns the last setting. */
FERRY_API int ferry_keep_stores_on_thread(int keeps);

/* Commits the store that the view owns, and then frees the view even if that has failed. */
FERRY_API FERRY_MUST_CHECK ferry_status ferry_commit(ferry_view *view);

/* `scratch` is the task's own while it runs, and is not initialised. */
typedef ferry_status (*ferry_task)(int64_t index, void *scratch, void *user);

/* Runs tasks 0 to count - 1 on Ferry's threads, as a store does to decode its chunks, and returns
 * the first failure. As many run at once as the memory limit allows, and at least one. */
FERRY_API FERRY_MUST_CHECK ferry_status ferry_run_tasks(ferry_task task, int64_t count,
                                                        size_t scratch_bytes, void *user);

/* ---- Blocks: work on arrays of any size ------------------------------------------------------
 * A verb cuts what is stored, or does not fit, into blocks whose reading, upload, work, download
 * and writing overlap. ferry_blocks does the same for your own work. */

/* The views are dense and row-major, on the place that does the work. A source comes with its halo,
 * except on an axis where it has length 1, which it keeps. The stage may overwrite the sources. */
typedef struct ferry_block {
    ferry_view dst;
    const ferry_view *src;
    int count;
    int64_t origin[FERRY_MAX_RANK]; /* of dst, in the whole destination */
} ferry_block;

/* Queues the work that writes all of block->dst. It is called on the caller's thread, with the
 * block's GPU current; on the host, the stream is NULL. */
typedef ferry_status (*ferry_block_stage)(const ferry_block *block, ferry_stream stream,
                                          void *user);

#define FERRY_MAX_PLACES 16

typedef struct ferry_blocks_options {
    int64_t halo[FERRY_MAX_RANK]; /* the neighbours that the stage reads on each side */
    ferry_mode mode;              /* what lies beyond the ends of a source */
    double value;                 /* for FERRY_CONSTANT */
    /* Such an axis is never cut, has no halo, and may have any length in each array. */
    int32_t is_whole[FERRY_MAX_RANK];
    int64_t work_bytes; /* that the stage allocates for each element of a block, with its halo */
    /* Taken in turn, up to the first zero; by default dst's GPU, else a source's, else FERRY_AUTO
     */
    ferry_place places[FERRY_MAX_PLACES];
    int64_t reserved[4]; /* must be zero */
} ferry_blocks_options;

/* There are up to FERRY_MAX_OPERANDS sources, with dst's rank or rank 0. dst may be one of them.
 * It is complete on return. If the stage fails, dst may be partly written. */
FERRY_API FERRY_MUST_CHECK ferry_status ferry_blocks(ferry_view dst, const ferry_view *src,
                                                     int count, ferry_block_stage stage, void *user,
                                                     const ferry_blocks_options *options);

/* Describes the blocks that ferry_blocks would take now, cut to fit `size`. The wording may change.
 */
FERRY_API FERRY_MUST_CHECK ferry_status ferry_explain_blocks(ferry_view dst, const ferry_view *src,
                                                             int count,
                                                             const ferry_blocks_options *options,
                                                             char *text, size_t size);

/* The most working memory that a verb takes, on each GPU and on the host. What cannot fit gives
 * FERRY_NO_MEMORY. 0 restores the default: FERRY_MEMORY_MIB, else the memory that is free. */
FERRY_API FERRY_MUST_CHECK ferry_status ferry_set_memory_limit(size_t bytes);

/* This thread's verbs that work in blocks call `report` between them, on this thread, with the
 * share that is done, and at the end with 1. An answer other than 0 cancels the verb. NULL ends
 * this. */
FERRY_API void ferry_set_progress(int (*report)(double done, void *user), void *user);

/* Processes that share blocks. <ferry/mpi.h> makes one of a communicator. All call each function
 * together, on the thread that called ferry_share_blocks. */
typedef struct ferry_team {
    int32_t rank, size;
    /* Replaces each value by the least that any rank has there. */
    ferry_status (*minimum)(int64_t *values, int count, void *user);
    ferry_status (*broadcast)(void *data, size_t bytes, int root, void *user);
    void *user;
    int64_t reserved[4]; /* must be zero */
} ferry_team;

/* Calls `work`, in which all ranks make the same calls on the same data. They share the blocks of
 * each verb that writes a store or reduces one, and each gets all of a reduction. A failure of such
 * a verb or of `work`, on any rank, is a failure of this call and of those verbs on all. */
FERRY_API FERRY_MUST_CHECK ferry_status ferry_share_blocks(const ferry_team *team,
                                                           ferry_status (*work)(void *user),
                                                           void *user);

/* ---- Textures: arrays that are read at fractional indices ------------------------------------
 * Indices are in the source's own axis order, and a whole index gives the stored value. Beyond its
 * ends the array goes on as `mode` would pad it. A NaN index counts as minus infinity. */

typedef int32_t ferry_filter;
enum {
    FERRY_LINEAR = 0,  /* may err by 1/256 of the difference between neighbours, on each axis */
    FERRY_NEAREST = 1, /* the element at floor(x + 0.5) */
    FERRY_LINEAR_EXACT = 2, /* with weights at full precision */
    FERRY_CUBIC = 3         /* the cubic spline through the elements; a launch refuses it */
};

typedef struct ferry_texture_options {
    ferry_filter filter;
    ferry_mode mode;
    double value;        /* for FERRY_CONSTANT */
    ferry_place place;   /* by default src's GPU, else FERRY_AUTO */
    int64_t reserved[4]; /* must be zero */
} ferry_texture_options;

/* Private. The axes ascend from the fastest. */
typedef struct ferry_texels_ {
    void *data;
    uint64_t object; /* CUDA's texture object, or 0 where `data` is plain memory */
    int64_t length[3];
    double value;
    ferry_dtype dtype;
    ferry_filter filter;
    ferry_mode mode;
    int16_t is_row_major;
    int16_t needs_one_fetch; /* the hardware knows both the filter and the mode */
} ferry_texels_;

/* Passed by value, to kernels too. */
typedef struct ferry_texture {
    ferry_shape shape;
    ferry_dtype dtype; /* F32 or C64 where that holds all of the source's type, else F64 or C128 */
    ferry_place place; /* a GPU or FERRY_HOST */
    ferry_status status; /* not FERRY_OK: ferry_texture_create failed */
    ferry_texels_ private_texels;
    uint64_t private_ticket;
    uint64_t private_reserved[3];
} ferry_texture;

/* Takes a copy of src, which has rank 1 to 3. The texture is complete on return. */
FERRY_API FERRY_MUST_CHECK ferry_status ferry_texture_create(ferry_texture *texture, ferry_view src,
                                                             const ferry_texture_options *options);

/* Copies a src of the same shape into the memory that the texture already has. */
FERRY_API FERRY_MUST_CHECK ferry_status ferry_texture_update(ferry_texture texture, ferry_view src,
                                                             ferry_stream stream);

/* Frees the texture, after any queued work, and clears the struct. Its copies are refused from
 * then on, and freeing them only clears them. */
FERRY_API void ferry_texture_free(ferry_texture *texture);

/* Reads the texture at `coordinates`, which are real and have the shape (rank, ...dst.shape). It
 * runs where the texture is, in double precision if the texture or either view has that. */
FERRY_API FERRY_MUST_CHECK ferry_status ferry_sample(ferry_view dst, ferry_texture texture,
                                                     ferry_view coordinates, ferry_stream stream);

/* ---- Filters and resampling ------------------------------------------------------------------
 * Values and centring are those of scipy.ndimage, but an integer result is rounded once, at the
 * end. Beyond its ends src goes on as `mode` would pad it, with `value` for FERRY_CONSTANT. The
 * work is in single precision, unless dst or src is float64, complex128, or an integer of 32 bits
 * or more. `place` says where to compute: by default dst's GPU, else src's, else FERRY_AUTO.
 *
 * dst has src's shape, except in ferry_affine. An array of numbers has one for each axis. */

typedef int32_t ferry_method;
enum {
    FERRY_METHOD_AUTO = 0,      /* the quickest of these, but not an FFT that a NaN has spoilt */
    FERRY_METHOD_DIRECT = 1,    /* the sum as it is defined */
    FERRY_METHOD_SEPARABLE = 2, /* axis by axis; the kernel must be an outer product of vectors */
    FERRY_METHOD_FFT = 3        /* errs in proportion to src's largest values, and spreads a NaN */
};

typedef struct ferry_convolve_options {
    ferry_mode mode;
    double value;
    int64_t origin[FERRY_MAX_RANK]; /* the kernel's centre is at length / 2 + origin */
    ferry_method method;
    ferry_place place;
    int64_t reserved[4]; /* must be zero */
} ferry_convolve_options;

/* dst[i] is the sum of kernel[k] * src[i + centre - k]. The kernel has src's rank, and is read
 * during the call. */
FERRY_API FERRY_MUST_CHECK ferry_status ferry_convolve(ferry_view dst, ferry_view src,
                                                       ferry_view kernel,
                                                       const ferry_convolve_options *options,
                                                       ferry_stream stream);

typedef struct ferry_gaussian_options {
    ferry_mode mode;
    double value;
    int32_t order[FERRY_MAX_RANK]; /* of the derivative on each axis */
    double truncate;               /* the kernel ends this many sigmas from its centre; 0 for 4 */
    int64_t size[FERRY_MAX_RANK];  /* the kernel's odd length, or 0 to go by `truncate` */
    ferry_place place;
    int64_t reserved[4]; /* must be zero */
} ferry_gaussian_options;

/* An axis whose sigma is 0 is left as it is. */
FERRY_API FERRY_MUST_CHECK ferry_status ferry_gaussian(ferry_view dst, ferry_view src,
                                                       const double *sigma,
                                                       const ferry_gaussian_options *options,
                                                       ferry_stream stream);

typedef struct ferry_median_options {
    ferry_mode mode;
    double value;
    int64_t origin[FERRY_MAX_RANK]; /* the window's centre is at size / 2 + origin */
    const uint8_t *footprint; /* NULL, or a row-major array of `size`, with 0 for what to omit */
    ferry_place place;
    int64_t reserved[4]; /* must be zero */
} ferry_median_options;

/* Of an even count it takes the upper of the middle two. A NaN ranks above every number. */
FERRY_API FERRY_MUST_CHECK ferry_status ferry_median(ferry_view dst, ferry_view src,
                                                     const int64_t *size,
                                                     const ferry_median_options *options,
                                                     ferry_stream stream);

typedef struct ferry_affine_options {
    ferry_filter filter; /* here FERRY_LINEAR is exact too */
    ferry_mode mode;
    double value;
    /* In place of `mode`: an index below 0 or above the last gives `value`, and none is mixed with
     * it. This is SciPy's "constant". */
    int32_t is_bounded;
    int32_t is_prefiltered; /* for FERRY_CUBIC: src already holds the B-spline's coefficients */
    ferry_place place;
    int64_t reserved[4]; /* must be zero */
} ferry_affine_options;

/* dst[i] is src at the fractional indices A i + b. `matrix` is [A b], row by row: rank rows of
 * rank + 1 numbers. dst has src's rank, and any lengths. */
FERRY_API FERRY_MUST_CHECK ferry_status ferry_affine(ferry_view dst, ferry_view src,
                                                     const double *matrix,
                                                     const ferry_affine_options *options,
                                                     ferry_stream stream);

typedef struct ferry_deconvolve_options {
    int32_t iterations; /* 0 for 10 */
    ferry_mode mode;    /* for the input of each convolution; FERRY_SYMMETRIC suits most images */
    double value;
    ferry_place place;
    int64_t reserved[4]; /* must be zero */
} ferry_deconvolve_options;

/* Richardson-Lucy, starting from src itself, in which negative values count as 0. The PSF is
 * centred as a kernel is, and scaled to sum to 1. All three are real. */
FERRY_API FERRY_MUST_CHECK ferry_status ferry_deconvolve(ferry_view dst, ferry_view src,
                                                         ferry_view psf,
                                                         const ferry_deconvolve_options *options,
                                                         ferry_stream stream);

/* ---- Pipelines: the upload, work and download of successive frames overlap ------------------- */

typedef struct ferry_pipeline ferry_pipeline;

/* Queues one frame's work on `stream`. The views are dense and row-major, on the pipeline's place,
 * with the types and shapes of those pushed. The stage may overwrite src. It is called on the
 * thread that pushes, with that place as the current GPU; on the host, the stream is NULL. It
 * cannot push to its own pipeline, or free it. */
typedef ferry_status (*ferry_stage)(ferry_view dst, ferry_view src, ferry_stream stream,
                                    void *user);

typedef struct ferry_pipeline_options {
    int32_t depth; /* frames in flight on each place: 1 to 64, by default 4 */
    ferry_place places[FERRY_MAX_PLACES]; /* taken in turn, up to the first zero; or FERRY_AUTO */
    int64_t reserved[4];                  /* must be zero */
} ferry_pipeline_options;

FERRY_API FERRY_MUST_CHECK ferry_status
ferry_pipeline_create(ferry_pipeline **pipeline, ferry_stage stage, void *user,
                      const ferry_pipeline_options *options);

/* Returns once src has been read, so its memory can be reused at once. dst is Ferry's until it is
 * popped, and ferry_free of it waits for its frame. A full pipeline waits for a frame to be
 * delivered, not for it to be popped. If the call fails, there is nothing to pop; a failure of the
 * stage is reported by ferry_pipeline_pop. */
FERRY_API FERRY_MUST_CHECK ferry_status ferry_pipeline_push(ferry_pipeline *pipeline,
                                                            ferry_view dst, ferry_view src);

/* In a stage, takes over the memory of its dst or src, which the pipeline would otherwise reuse for
 * a later frame. The returned view owns it; free that after the stage. */
FERRY_API FERRY_MUST_CHECK ferry_view ferry_pipeline_keep(ferry_pipeline *pipeline,
                                                          ferry_view view);

/* Waits for the oldest frame and returns its status, or FERRY_OUT_OF_RANGE if none is pending.
 * `dst` may be NULL, or receives the view that was pushed. One thread may pop while another pushes.
 */
FERRY_API FERRY_MUST_CHECK ferry_status ferry_pipeline_pop(ferry_pipeline *pipeline,
                                                           ferry_view *dst);

/* Pushes and pops each index of `frame_axis`, and returns the first failure. The other frames are
 * still delivered. No frame may be pending, and dst may overlap src only frame by frame. */
FERRY_API FERRY_MUST_CHECK ferry_status ferry_pipeline_run(ferry_pipeline *pipeline, ferry_view dst,
                                                           ferry_view src, int frame_axis);

/* Delivers the frames in flight first. NULL is allowed. */
FERRY_API void ferry_pipeline_free(ferry_pipeline *pipeline);

/* ---- The machine ----------------------------------------------------------------------------- */

/* FERRY_VERSION of the library that is loaded. */
FERRY_API const char *ferry_version(void);

/* The number of GPUs. It is 0 if none can run this build's kernels, and ferry_error() says why. */
FERRY_API int ferry_gpu_count(void);

/* Makes the place the one that ferry_alloc would use, or fails if there is no such place. */
FERRY_API FERRY_MUST_CHECK ferry_status ferry_resolve_place(ferry_place *place);

/* One line on a place's hardware and back end, cut to fit `size`. The wording may change. */
FERRY_API FERRY_MUST_CHECK ferry_status ferry_describe(ferry_place place, char *text, size_t size);

/* The same for NVRTC and cuFFT, which this loads: a line with each one's file, or how to get it. A
 * build without CUDA has no such lines. */
FERRY_API FERRY_MUST_CHECK ferry_status ferry_describe_libraries(char *text, size_t size);

/* The most threads that work on one call, the caller's included. 0 restores the default:
 * FERRY_THREADS, else the CPUs that the process may run on, within its quota and up to 32. */
FERRY_API FERRY_MUST_CHECK ferry_status ferry_set_threads(int count);

/* The most pinned memory that Ferry keeps for staging, 4 MiB or more. 0 restores the default:
 * FERRY_STAGING_MIB, else 128 MiB. */
FERRY_API FERRY_MUST_CHECK ferry_status ferry_set_staging_limit(size_t bytes);

#ifdef __cplusplus
}
#endif

/* ---- Helpers of FERRY_SHAPE ------------------------------------------------------------------ */

#define FERRY_COUNT_(a, b, c, d, e, f, g, h, i, j, k, l, count, ...) count
#ifdef __cplusplus
#define FERRY_SHAPE_LITERAL_ ferry_shape
#define FERRY_SIZE_(n) static_cast<int64_t>(n)
#else
#define FERRY_SHAPE_LITERAL_ (ferry_shape)
#define FERRY_SIZE_(n) (int64_t)(n)
#endif
/* Gives 0 for an empty argument, which alone lets FERRY_COMMA_ reach the parentheses after it. */
#define FERRY_OR_ZERO_(a)                                                                          \
    a FERRY_PICK_(FERRY_ITEMS_(FERRY_COMMA_ a()), FERRY_ITEMS_(FERRY_COMMA_ a))
#define FERRY_COMMA_(...) ,
#define FERRY_ITEMS_(...) FERRY_COUNT_(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 1, 0)
#define FERRY_PICK_(x, y) FERRY_PASTE_(x, y)
#define FERRY_PASTE_(x, y) FERRY_ZERO_##x##y##_
#define FERRY_ZERO_11_
#define FERRY_ZERO_22_
#define FERRY_ZERO_21_ 0
#define FERRY_SHAPE_(rank, a, b, c, d, e, f, g, h, ...)                                            \
    (FERRY_SHAPE_LITERAL_{rank,                                                                    \
                          {FERRY_SIZE_(FERRY_OR_ZERO_(a)), FERRY_SIZE_(b), FERRY_SIZE_(c),         \
                           FERRY_SIZE_(d), FERRY_SIZE_(e), FERRY_SIZE_(f), FERRY_SIZE_(g),         \
                           FERRY_SIZE_(h)}})

#include "detail/operands.h"

#endif
