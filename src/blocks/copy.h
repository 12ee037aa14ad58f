/* Copies, fills and pads in blocks, as jobs of a call. `share` is their part of its work. */
#pragma once

#include "blocks/job.h"

ferry_status fy_copy_blocks(fy_block_call *call, const ferry_view *dst, const ferry_view *src,
                            double share);

/* Also a copy, if the border has no elements, and a fill, if it has all. */
ferry_status fy_pad_blocks(fy_block_call *call, const ferry_view *dst, const ferry_view *src,
                           const fy_border *border, double share);

/* Whether a copy or a pad needs blocks. */
bool fy_copies_in_blocks(const ferry_view *dst, const ferry_view *src, ferry_stream stream);

/* A whole verb: it begins and ends its own call. dst is not empty. */
ferry_status fy_pad_in_blocks(const ferry_view *dst, const ferry_view *src, const fy_border *border,
                              ferry_stream stream);

ferry_status fy_explain_copy_in_blocks(const ferry_view *dst, const ferry_view *src, char *text,
                                       size_t size);
