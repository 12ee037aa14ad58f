/* The mistakes of users' kernels: the mailboxes that they arrive in, and the words for them. */
#pragma once

#include <ferry/detail/exports.h>

#include "backend/table.h"

/* The dtype that a C type's set of them is named after. */
const char *fy_types_name(uint32_t types);

/* FERRY_OK if there is no mistake in it. */
ferry_status fy_report_fault(const ferry_fault_ *fault);

/* Reports what the mailbox holds, and empties it. */
ferry_status fy_empty_mailbox(ferry_mailbox_ *mailbox);

/* A GPU's kernels post to pinned memory, which the host reads without a call to CUDA. Each GPU has
 * one mailbox that all launches may share. A lease is of another, if one is free, so that a mistake
 * reaches the caller who made it. */
typedef struct {
    ferry_mailbox_ *mailbox; /* null until it is taken */
    ferry_place gpu;
    uint32_t resets;
    int number;
} fy_mailbox_lease;

ferry_status fy_take_mailbox(fy_mailbox_lease *lease, ferry_place gpu, bool is_shared);

/* Reports what the mailbox holds. Its kernels must have ended, unless it is the shared one. */
ferry_status fy_return_mailbox(fy_mailbox_lease *lease);

/* Reports what launches that did not wait have left in the GPU's shared mailbox. */
ferry_status fy_take_late_fault(ferry_place gpu);

/* The flag for a view that is being made, if that is inside a kernel. */
static inline uint32_t fy_local_flag(void) {
    return ferry_this_thread_()->worker.checks ? FERRY_IS_LOCAL_ : 0;
}

/* While a pipeline's stage runs on this thread: the lease for launches on its stream, which the
 * pipeline returns when the frame is done. */
typedef struct {
    fy_mailbox_lease *lease;
    ferry_stream stream;
} fy_stage_mailbox;

extern _Thread_local fy_stage_mailbox fy_this_stage;
