/* The table that each back end fills in. The verbs are written once, against it. */
#pragma once

#include "plan/border.h"
#include "plan/fft.h"
#include "plan/filter_arguments.h"
#include "plan/local.h"
#include "plan/nest.h"
#include "plan/sampling.h"
#include "plan/stencil.h"
#include "plan/sweep_kernel.h"
#include "system/pool.h"

/* Where work runs. On the host it runs at once, and the stream is null. */
typedef struct {
    ferry_place place;
    ferry_stream stream;
} fy_queue;

/* A point in a stream's work: a cudaEvent_t. */
typedef void *fy_event;

/* Null, cudaStreamLegacy or cudaStreamPerThread. */
static inline bool fy_is_default_stream(ferry_stream stream) { return (uintptr_t)stream <= 2; }

typedef struct {
    ferry_status (*describe)(ferry_place place, char *text, size_t size);

    /* The bytes of memory that the process could use in the place. */
    int64_t (*capacity)(ferry_place place);

    /* Those of them that no program holds now. */
    int64_t (*free_bytes)(ferry_place place);

    /* `release` first waits for all work that might use the memory. */
    ferry_status (*allocate)(ferry_place place, int64_t bytes, char **memory);
    void (*release)(ferry_place place, char *memory);

    /* Scratch memory, valid for the work queued between the two calls. */
    ferry_status (*allocate_scratch)(fy_queue queue, int64_t bytes, char **memory);
    void (*free_scratch)(fy_queue queue, char *memory);

    /* The sides of a move share no byte. A fill uses only the destination's side. */
    ferry_status (*move)(fy_queue queue, const fy_local_plan *plan);
    ferry_status (*fill)(fy_queue queue, const fy_move *move, const fy_element *value);

    /* The CPU takes any aligned sweep, and a GPU one that suits its library. The first is asked
     * before an FFT writes anything, and gives the work area that the sweep needs. */
    ferry_status (*prepare_transform)(fy_queue queue, const fy_sweep *sweep, int64_t *work_bytes);
    ferry_status (*transform)(fy_queue queue, const fy_sweep *sweep, fy_work_area work);

    ferry_status (*sample)(fy_queue queue, const fy_sampling *sampling);

    /* The weights are in host memory, and are finished with on return. */
    ferry_status (*apply_stencil)(fy_queue queue, const fy_stencil *stencil);
    ferry_status (*resample)(fy_queue queue, const fy_resampling *resampling);

    /* The arrays are aligned, and on the queue's processor. It may rearrange the nest's axes. */
    ferry_status (*compute)(fy_queue queue, fy_computation *computation);

    int64_t slab_bytes; /* see fy_slab_bytes */
} fy_backend;

/* A move that is under way on the CPU's threads. It is complete when its tasks are finished. */
typedef struct {
    fy_task_group tasks;
    fy_local_plan plan;
    int writing; /* this and the next are the back end's own */
    bool demotes_source;
} fy_cpu_job;

/* The same for mapping a destination's pages. All but the tasks are the back end's own. */
typedef struct {
    fy_task_group tasks;
    char *start;
    int64_t pieces, taken;
} fy_mapping_job;

/* The CPU is a back end that also does the host's half of the ring. */
typedef struct {
    fy_backend local;

    /* Into a pinned buffer that a GPU reads next, and out of one that it writes next. */
    void (*start_packing)(fy_cpu_job *job, const fy_move *move, int64_t transfer_bytes);
    void (*start_unpacking)(fy_cpu_job *job, const fy_move *move, int64_t ring_bytes);

    /* Maps the pages of a large destination that has never been touched, from its start. */
    void (*start_mapping_pages)(fy_mapping_job *job, const fy_move *move);

    /* See fy_hardware. */
    int64_t (*least_bypassing_bytes)(void);

    /* A GPU writes slowly to cache lines that a core still holds. Once the threads have read this
     * much more, their L2 caches hold none of a buffer. */
    int64_t (*l2_eviction_bytes)(void);
} fy_cpu_backend;

typedef struct {
    ferry_place place;
    bool is_managed;     /* valid on the host and on every GPU */
    uint64_t allocation; /* the same throughout one allocation or registered range */
} fy_location;

/* What a thread had before it entered a GPU, as in PyTorch's device guard. */
typedef struct {
    void *saved_context;
    int saved_capture_mode;
    bool has_entered, has_switched;
} fy_device_guard;

/* A GPU is a back end with a bus and streams. */
typedef struct {
    fy_backend local;

    /* Optional. A line on each library that is loaded on first use, which this loads. */
    void (*describe_libraries)(char *text, size_t size);

    /* Starts the driver. With no GPU, it gives FERRY_NO_DEVICE and says why. */
    ferry_status (*count)(int *count);
    bool (*is_started)(void);
    ferry_place (*current)(void);

    /* FERRY_NO_DEVICE, and why, if this build has no kernels for the GPU. It starts no GPU. */
    ferry_status (*check_kernels)(ferry_place gpu);

    /* For work that any GPU can do, the one least likely to be started for it alone: the thread's
     * own, else `preferred` if that is a GPU, else one in use. */
    ferry_place (*nearest)(ferry_place preferred);

    /* Pinned memory serves every GPU, but is lost in a reset of the one that pinned it. `unpin`
     * first waits for all work that might use it. */
    ferry_status (*pin)(ferry_place gpu, int64_t bytes, char **memory);
    void (*unpin)(ferry_place gpu, char *memory);

    /* Gives the driver back the scratch that no work is using, on every GPU. */
    void (*trim_scratch)(void);

    /* How often a program has reset the GPU. What was made there under an earlier count is gone,
     * and must be neither used nor released. */
    uint32_t (*resets)(ferry_place gpu);

    /* Neither starts the driver. The second is for an address that the first takes for the host's:
     * it gives the thread's GPU if a graph being captured has allocated it, else FERRY_HOST. */
    fy_location (*locate)(const void *pointer);
    ferry_place (*locate_reserved)(const void *pointer);

    /* Makes the GPU the thread's current one, and puts back what it had. A guard starts zeroed. */
    ferry_status (*enter)(fy_device_guard *guard, ferry_place gpu);
    void (*leave)(fy_device_guard *guard);

    /* Whether the stream, or for a default stream the thread, is in a context on this GPU that the
     * program has made for itself; and a wait for such a queue. */
    bool (*is_foreign)(fy_queue queue);
    ferry_status (*wait_foreign)(fy_queue queue);

    /* Copies and writes the border in one step, or sets `is_done` to false. */
    ferry_status (*pad)(fy_queue queue, const ferry_view *dst, const ferry_view *src,
                        const fy_border *border, bool *is_done);

    /* The most shared memory that a block can have, and the kernel that is planned for it. */
    int64_t (*shared_bytes)(ferry_place gpu);
    ferry_status (*sweep)(fy_queue queue, const fy_sweep_plan *plan);

    ferry_status (*sum_columns)(fy_queue queue, const fy_columns *columns);

    /* FERRY_BAD_ARGUMENT, with nothing done, for host memory that runs out of a pinned range. */
    ferry_status (*transfer)(fy_queue queue, const fy_dma *dma);

    /* Sets the texels' data and object, or neither if it fails or the hardware has no such array.
     */
    ferry_status (*create_array)(ferry_place place, int rank, ferry_texels_ *texels);
    void (*destroy_array)(ferry_place place, const ferry_texels_ *texels);
    /* From dense memory that is pinned or on the queue's GPU. */
    ferry_status (*fill_array)(fy_queue queue, const ferry_texels_ *texels, const fy_texel_box *box,
                               const char *dense);

    /* The stream does not synchronise with the legacy default stream. */
    ferry_status (*open_stream)(fy_queue *queue);
    void (*close_stream)(fy_queue queue);

    /* FERRY_AUTO for a handle that names a default stream of any GPU. */
    ferry_status (*stream_place)(ferry_stream stream, ferry_place *place);
    ferry_status (*is_capturing)(fy_queue queue, bool *is_capturing);
    ferry_status (*is_idle)(fy_queue queue, bool *is_idle);
    ferry_status (*wait)(fy_queue queue);

    /* It never starts a GPU that is not in use, and spoils no stream's capture. */
    ferry_status (*wait_for_all)(ferry_place gpu);

    /* Holds back new work on `later` until the work now on `earlier` is done. */
    ferry_status (*order)(fy_queue later, fy_queue earlier);

    /* Creates the event if it is null. False, with no message, if the stream is capturing or the
     * driver refuses. */
    bool (*record_event)(fy_queue queue, fy_event *event);
    bool (*is_reached)(ferry_place gpu, fy_event event);
    ferry_status (*wait_for_event)(ferry_place gpu, fy_event event);
    void (*destroy_event)(ferry_place gpu, fy_event event);

    fy_gpu_limits limits;
} fy_gpu_backend;

extern const fy_cpu_backend fy_cpu;

/* The build links one of: CUDA, a stand-in for a build without it, or the tests' simulator. */
extern const fy_gpu_backend fy_gpu;

static inline const fy_backend *fy_backend_of(ferry_place place) {
    return fy_is_gpu(place) ? &fy_gpu.local : &fy_cpu.local;
}
