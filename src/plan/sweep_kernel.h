/* Plans for the sweep kernel. A block loads a batch of signals into shared memory, transforms them
 * there in place, and stores them. Each stage is a radix of a decimation in frequency, so the
 * results end in digit-reversed order, which a table undoes at the store. A length with a very
 * large prime factor becomes a convolution of a smooth length (Bluestein's algorithm). A block
 * works out its own tables, so a plan holds no memory on the GPU. */
#pragma once

#include "plan/gpu_kernels.h"
#include "plan/sweep.h"

/* A larger butterfly would not fit in a thread's registers. */
enum { FY_LARGEST_RADIX = 23, FY_MOST_STAGES = 7 };

/* The last stage may be one larger prime, which several threads share. Each takes this many pairs
 * of its terms. */
enum { FY_PRIME_PAIRS = 4 };

/* A multiprocessor has registers for this many threads in single precision, and half in double. */
enum { FY_MOST_SWEEP_THREADS = 1024 };

typedef struct {
    fy_divisor radix;
    uint32_t butterflies; /* of one signal */
    uint32_t stride;      /* between a butterfly's points in shared memory */
    fy_divisor rows;      /* of a signal, which the first stage alone joins */
    fy_divisor span;      /* butterflies in one sub-transform, each with its own twiddles */
    uint32_t twiddles_start;
} fy_sweep_stage;

/* A point is a complex value, two packed real values, or one real value. Threads take the batch's
 * `inner` axis first, then a signal's points, then its other axis. Each steps along one of those
 * last two. */
typedef struct {
    char *data;
    ferry_dtype part_type;
    bool is_whole;     /* a point is one aligned value of the working precision */
    uint32_t parts[2]; /* the points that have a first part in memory, and a second */
    int64_t stride, second_part;
    int inner; /* 0 or 1 */
    uint32_t points;
    fy_divisor lanes, point_threads;
    uint32_t signal_threads;
    bool steps_signals;
    uint32_t slots_start; /* of the table of where each point lies in its signal */
} fy_sweep_side;

typedef struct {
    fy_divisor batches;
    uint32_t n, extent;
    int64_t stride[2];
} fy_sweep_axis;

/* The `_start` of a table counts bytes of shared memory. Offsets within the batch count points. */
typedef struct {
    bool is_double, is_inverse, is_chirped;
    fy_real_step real_step;
    double factor;
    uint32_t threads, blocks, batches, shared_bytes;
    uint32_t points;   /* of the complex transform */
    fy_divisor padded; /* of the stages: more than `points` if chirped */
    fy_divisor signals, row_length;
    uint32_t signal_pitch, row_pitch;
    uint32_t spare_slot; /* for the Nyquist term of a packed spectrum */
    uint32_t real_twiddles_start, chirp_start;
    uint32_t generator;           /* of the residues of the large prime, or 0 if there is none */
    uint32_t pairs;               /* of its terms, rounded up */
    fy_divisor prime_butterflies; /* in a batch */
    uint32_t powers_start, prime_roots_start, folded_start;
    int stages, rank;
    fy_sweep_stage stage[FY_MOST_STAGES];
    fy_sweep_side side[2];
    fy_sweep_axis axis[FY_MAX_AXES]; /* a batch spans the first two */
} fy_sweep_plan;

/* `shared_bytes` is the most that a block can have. False if no useful batch fits in that, or if
 * there are too many signals for one launch. */
bool fy_plan_sweep(fy_sweep_plan *plan, const fy_sweep *sweep, int64_t shared_bytes);
