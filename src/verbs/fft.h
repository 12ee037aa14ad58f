/* What ferry_fft shares with its passes in blocks. */
#pragma once

#include "transfer/workspace.h"

/* On the queue's processor. The arguments are ones that ferry_fft would accept, and not stored. */
ferry_status fy_fft(fy_queue queue, const ferry_view *dst, const ferry_view *src,
                    const ferry_fft_options *options);

/* The most scratch that fy_fft would take. It reads neither view. */
int64_t fy_fft_scratch_bytes(ferry_place processor, const ferry_view *dst, const ferry_view *src,
                             const ferry_fft_options *options);

typedef struct {
    const ferry_view *dst, *src; /* dst is not empty */
    const fy_fft_problem *problem;
    ferry_norm norm;
    ferry_place processor;
    bool is_needed; /* otherwise blocks are used only if there would be several that fit */
    char *text;     /* if not null, the passes are described here, and not run */
    size_t size;
} fy_fft_request;

ferry_status fy_fft_in_blocks(const fy_fft_request *request, fy_queue queue, bool *is_done);
