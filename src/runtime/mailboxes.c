#include "runtime/mailboxes.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "system/lock.h"
#include "system/shortage.h"

/* A 64-bit word has one bit for each. */
enum { MAILBOXES = 64, SHARED_MAILBOX = 0 };

static struct {
    _Atomic(ferry_mailbox_ *) mailboxes;
    _Atomic uint32_t resets;
    _Atomic uint64_t leased; /* a bit for each */
} gpus[FY_MAX_GPUS];

_Thread_local fy_stage_mailbox fy_this_stage;

ferry_thread_ *ferry_this_thread_(void) {
    static _Thread_local ferry_thread_ thread;
    return &thread;
}

const char *fy_types_name(uint32_t types) {
    if (types == (1U << FERRY_F16 | 1U << FERRY_BF16)) return "a 16-bit float";
    if (types != 1U << FERRY_BOOL) types &= ~(1U << FERRY_BOOL);
    return types ? ferry_dtype_name(__builtin_ctz(types)) : "a type that matches no dtype";
}

static ferry_status report_index(const ferry_fault_ *fault) {
    const ferry_shape *index = &fault->index, *shape = &fault->shape;
    int axis = 0;
    while (index->dim[axis] >= 0 && index->dim[axis] < shape->dim[axis]) axis++;
    bool fits_another = false;
    for (int a = 0; a < shape->rank; a++)
        fits_another |= index->dim[axis] >= 0 && index->dim[axis] < shape->dim[a] &&
                        index->dim[a] < shape->dim[axis];
    return FY_FAIL(FERRY_OUT_OF_RANGE,
                   "%s: index %" PRId64 " is out of range on axis %d, which has length %" PRId64
                   " (element %s of shape %s)%s",
                   fault->site, index->dim[axis], axis, shape->dim[axis], fy_shape_text(index).text,
                   fy_shape_text(shape).text, fits_another ? "; are the axes swapped?" : "");
}

ferry_status fy_report_fault(const ferry_fault_ *fault) {
    if (fault->kind != 0 && fault->kind < FERRY_RACE_ && !fy_is_dtype(fault->dtype))
        return FY_FAIL(FERRY_BAD_ARGUMENT, "%s: the array is zeroed, freed or failed", fault->site);
    switch (fault->kind) {
    case FERRY_WRONG_TYPE_:
        return FY_FAIL(FERRY_TYPE_MISMATCH,
                       "%s: wrong element type: the array holds %s, but is accessed as %s",
                       fault->site, ferry_dtype_name(fault->dtype), fy_types_name(fault->types));
    case FERRY_WRONG_RANK_:
        return FY_FAIL(FERRY_SHAPE_MISMATCH, "%s: shape %s has rank %d, but it is indexed with %d",
                       fault->site, fy_shape_text(&fault->shape).text, fault->shape.rank,
                       fault->index.rank);
    case FERRY_WRONG_PLACE_:
        return FY_FAIL(FERRY_BAD_ARGUMENT, "%s: the array is in %s, but this code runs on %s",
                       fault->site, fy_place_text(fault->place).text,
                       fy_is_gpu(fault->place) ? "the CPU" : "a GPU");
    case FERRY_WRONG_INDEX_: return report_index(fault);
    case FERRY_WRONG_RANK_ONLY_:
        return FY_FAIL(FERRY_SHAPE_MISMATCH, "%s: the array has rank %d, but it is indexed with %d",
                       fault->site, fault->shape.rank, fault->index.rank);
    case FERRY_RACE_:
        return FY_FAIL(FERRY_BAD_ARGUMENT,
                       "%s: a race: one iteration changes an element that another uses; if that is "
                       "meant, build with -DFERRY_ALLOW_RACES",
                       fault->site);
    case FERRY_WAS_WRITTEN_:
        return FY_FAIL(FERRY_READ_ONLY, "%s is read-only, but was written; its values are restored",
                       fault->site);
    default:
        if (fault->unfinished_loops == 0) return FERRY_OK;
        return FY_FAIL(FERRY_BAD_ARGUMENT, "a `return` or `goto` left FERRY_FOR_EACH, which skips "
                                           "other indices; use `continue`");
    }
}

/* Of several threads that find it full, one takes the mistake. */
ferry_status fy_empty_mailbox(ferry_mailbox_ *mailbox) {
    if (__atomic_load_n(&mailbox->state, __ATOMIC_RELAXED) != FERRY_FULL_ ||
        !__atomic_compare_exchange_n(&mailbox->state, &(int32_t){FERRY_FULL_}, FERRY_FILLING_,
                                     false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
        return FERRY_OK;
    const ferry_status status = fy_report_fault(&mailbox->fault);
    mailbox->fault = (ferry_fault_){0};
    __atomic_store_n(&mailbox->state, FERRY_EMPTY_, __ATOMIC_RELEASE);
    return status;
}

/* Null if the GPU has none yet, or has been reset. */
static ferry_mailbox_ *mailboxes_of(ferry_place gpu) {
    const int n = fy_gpu_number(gpu);
    const uint32_t resets = gpus[n].resets; /* first, since it is set last */
    return gpus[n].mailboxes && resets == fy_gpu.resets(gpu) ? gpus[n].mailboxes : NULL;
}

static ferry_status create_mailboxes(ferry_place gpu) {
    if (mailboxes_of(gpu)) return FERRY_OK;
    char *memory = NULL;
    FY_TRY(FY_RECLAIMING(fy_gpu.pin(gpu, MAILBOXES * sizeof(ferry_mailbox_), &memory)));
    memset(memory, 0, MAILBOXES * sizeof(ferry_mailbox_));
    const int n = fy_gpu_number(gpu);
    gpus[n].leased = 1U << SHARED_MAILBOX;
    gpus[n].mailboxes = (ferry_mailbox_ *)memory;
    gpus[n].resets = fy_gpu.resets(gpu);
    return FERRY_OK;
}

ferry_status fy_take_mailbox(fy_mailbox_lease *lease, ferry_place gpu, bool is_shared) {
    if (!mailboxes_of(gpu)) {
        fy_lock(FY_LOCK_MAILBOXES);
        const ferry_status status = create_mailboxes(gpu);
        fy_unlock(FY_LOCK_MAILBOXES);
        FY_TRY(status);
    }
    const int n = fy_gpu_number(gpu);
    int number = SHARED_MAILBOX;
    for (int i = 1; i < MAILBOXES && !is_shared && number == SHARED_MAILBOX; i++)
        if (!(atomic_fetch_or(&gpus[n].leased, (uint64_t)1 << i) >> i & 1)) number = i;
    *lease = (fy_mailbox_lease){gpus[n].mailboxes + number, gpu, gpus[n].resets, number};
    return FERRY_OK;
}

ferry_status fy_return_mailbox(fy_mailbox_lease *lease) {
    const fy_mailbox_lease ended = *lease;
    *lease = (fy_mailbox_lease){0};
    if (!ended.mailbox || ended.resets != fy_gpu.resets(ended.gpu)) return FERRY_OK;
    if (ended.number == SHARED_MAILBOX) return fy_take_late_fault(ended.gpu);
    const ferry_status status = fy_empty_mailbox(ended.mailbox);
    gpus[fy_gpu_number(ended.gpu)].leased &= ~((uint64_t)1 << ended.number);
    return status;
}

ferry_status fy_take_late_fault(ferry_place gpu) {
    ferry_mailbox_ *mailboxes = mailboxes_of(gpu);
    const ferry_status status = mailboxes ? fy_empty_mailbox(&mailboxes[SHARED_MAILBOX]) : FERRY_OK;
    if (status == FERRY_OK) return FERRY_OK;
    char words[FY_MESSAGE_BYTES];
    snprintf(words, sizeof words, "%s", strstr(ferry_error(), ": ") + 2);
    return FY_FAIL(status, "in a launch on a stream, %s", words);
}

ferry_status ferry_take_fault_(const char *caller, bool asks_gpus) {
    fy_name_call(caller);
    ferry_mailbox_ *own = &ferry_this_thread_()->mailbox;
    if (own->fault.unfinished_loops) own->state = FERRY_FULL_;
    FY_TRY(fy_empty_mailbox(own));
    for (int n = 0; asks_gpus && n < FY_MAX_GPUS && fy_gpu.is_started(); n++)
        FY_TRY(fy_take_late_fault(FERRY_GPU(n)));
    return FERRY_OK;
}
