/* Users' kernels on the CPU. A launch is cut into shares, and each share's loop into rows. */
#include "launch/shares.h"

#include <fenv.h>
#include <ferry/detail/fault.h>
#include <time.h>

#include "system/pool.h"

enum {
    MOST_SHARES = 128,          /* four for each of 32 threads, which evens out their loads */
    SHORTEST_ROW = 8,           /* a shorter one would not repay the call that finds it */
    WAKE_UP_NANOSECONDS = 30000 /* work under this is done before other threads could join */
};

/* What lies in ferry_share_.state. */
typedef struct __attribute__((may_alias)) {
    const ferry_launch_ *launch;
    ferry_share_ *outer;
    ferry_worker_ outer_worker; /* a kernel may itself launch one */
} share_state;

/* What lies in ferry_rows_.state. */
typedef struct __attribute__((may_alias)) {
    fy_order order; /* the row's axis first */
    int64_t left;   /* the indices after this row */
} rows_state;

_Static_assert(sizeof(share_state) <= sizeof((ferry_share_ *)0)->state, "the state fits");
_Static_assert(sizeof(rows_state) <= sizeof((ferry_rows_ *)0)->state, "the state fits");

static _Thread_local ferry_share_ *current;

static bool is_dense_at_end(const ferry_launch_ *launch, bool is_last) {
    for (int i = 0; i < launch->count; i++) {
        const ferry_view *view = launch->arguments[i].view;
        if (!view || view->shape.rank == 0) continue;
        const int axis = is_last ? view->shape.rank - 1 : 0;
        const int64_t n = view->shape.dim[axis];
        /* The view to cover need not be an argument, so only its length matters. */
        if (i == 0 ? n < SHORTEST_ROW : n > 1 && view->stride[axis] != fy_size(view->dtype))
            return false;
    }
    return true;
}

void fy_plan_shares(ferry_launch_ *launch) {
    launch->shares = (int32_t)fy_min(fy_count(&launch->arguments[0].view->shape), MOST_SHARES);
    launch->density = is_dense_at_end(launch, true)    ? FERRY_LAST_IS_DENSE_
                      : is_dense_at_end(launch, false) ? FERRY_FIRST_IS_DENSE_
                                                       : FERRY_ANY_STRIDES_;
}

/* The shares start from the last, so that iterations which depend on each other are likely to go
 * wrong even on one thread. */
void ferry_begin_share_(ferry_share_ *share, const ferry_launch_ *launch, int number) {
    ferry_worker_ *worker = &ferry_this_thread_()->worker;
    *(share_state *)share->state = (share_state){launch, current, *worker};
    const int32_t own = launch->shares - number;
    *worker = (ferry_worker_){&launch->checks, (uint64_t)own, own, false};
    current = share;
}

void ferry_end_share_(ferry_share_ *share) {
    const share_state *state = (const share_state *)share->state;
    ferry_worker_ *worker = &ferry_this_thread_()->worker;
    if (state->launch->flags & FERRY_CHECKS_ALL_ && worker->is_in_loop)
        ferry_post_unfinished_loop_();
    *worker = state->outer_worker;
    current = state->outer;
}

void ferry_misread_(ferry_dtype dtype, uint32_t types, int32_t rank, int32_t index_rank,
                    const char *site) {
    ferry_post_misread_(ferry_own_mailbox_(), dtype, types, rank, index_rank, site);
    if (ferry_launched_worker_()) longjmp(current->exit, 1);
}

typedef struct {
    const ferry_launch_ *launch;
    ferry_share_function_ *run;
    void *arguments;
    fenv_t rounding; /* the caller's, which may also flush subnormals */
} job;

static void run_share(const job *j, int number) {
    __attribute__((cleanup(ferry_end_share_))) ferry_share_ share;
    ferry_begin_share_(&share, j->launch, number);
    /* NOLINTNEXTLINE(clang-analyzer-core.StackAddressEscape): the cleanup restores `current` */
    if (setjmp(share.exit) == 0) j->run(j->launch, j->arguments);
}

static void run_later_share(void *context, int64_t task) {
    const job *j = context;
    fenv_t own;
    fegetenv(&own);
    fesetenv(&j->rounding);
    run_share(j, (int)task + 1);
    fesetenv(&own);
}

static int64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

/* An iteration may cost anything, so the first share is timed. A checked launch keeps to one
 * thread, where it finds the same mistake each time. */
void ferry_run_shares_(const ferry_launch_ *launch, ferry_share_function_ *run, void *arguments) {
    job j = {.launch = launch, .run = run, .arguments = arguments};
    const int64_t start = nanoseconds();
    run_share(&j, 0);
    const bool is_long = (nanoseconds() - start) * (launch->shares - 1) > WAKE_UP_NANOSECONDS;
    if (is_long && fy_thread_count() > 1 && !(launch->flags & FERRY_CHECKS_ALL_)) {
        fegetenv(&j.rounding);
        fy_run_in_parallel(run_later_share, &j, launch->shares - 1);
        return;
    }
    for (int number = 1; number < launch->shares; number++) run_share(&j, number);
}

/* The fastest axis that is long enough, or else the longest. */
static int row_axis(const ferry_rows_ *rows, const fy_order *order) {
    if (rows->density == FERRY_FIRST_IS_DENSE_) return 0;
    if (rows->density == FERRY_LAST_IS_DENSE_) return rows->shape.rank - 1;
    int longest = order->axis[0];
    for (int turn = 0; turn < rows->shape.rank && rows->shape.dim[longest] < SHORTEST_ROW; turn++)
        if (rows->shape.dim[order->axis[turn]] > rows->shape.dim[longest])
            longest = order->axis[turn];
    return longest;
}

bool ferry_first_row_(ferry_rows_ *rows) {
    rows_state *state = (rows_state *)rows->state;
    ferry_worker_ *worker = &ferry_this_thread_()->worker;
    const int64_t count = fy_count(&rows->shape);
    int64_t first = 0, end = count;
    rows->is_outermost = worker->checks && !worker->is_in_loop;
    if (rows->is_outermost) {
        const int64_t shares = ((const share_state *)current->state)->launch->shares;
        const int64_t before = worker->share - 1;
        first = count / shares * before + fy_min(count % shares, before);
        end = first + count / shares + (before < count % shares);
    }
    if (first == end) return false;
    worker->is_in_loop |= rows->is_outermost;

    const fy_order by_stride = fy_loop_order(&rows->shape, rows->stride);
    state->order.axis[0] = rows->axis = row_axis(rows, &by_stride);
    for (int turn = 0, at = 1; turn < rows->shape.rank; turn++)
        if (by_stride.axis[turn] != rows->axis) state->order.axis[at++] = by_stride.axis[turn];
    state->left = end - first - 1;
    for (int turn = 0; turn < rows->shape.rank; turn++) {
        const int axis = state->order.axis[turn];
        rows->start[axis] = first % rows->shape.dim[axis];
        first /= rows->shape.dim[axis];
    }
    rows->length = 1;
    return true;
}

bool ferry_next_row_(ferry_rows_ *rows) {
    rows_state *state = (rows_state *)rows->state;
    if (state->left == 0) {
        if (rows->is_outermost) ferry_this_thread_()->worker.is_in_loop = false;
        return false;
    }
    const int *axis = state->order.axis;
    rows->start[*axis] += rows->length;
    for (; rows->start[*axis] == rows->shape.dim[*axis]; rows->start[*++axis]++)
        rows->start[*axis] = 0;
    rows->length = fy_min(state->left, rows->shape.dim[rows->axis] - rows->start[rows->axis]);
    state->left -= rows->length;
    return true;
}
