/* The running results of a reduction whose reduced axes are cut. Each block's partial results come
 * to the host, and are folded in there in the order of the blocks. */
#pragma once

#include "blocks/job.h"
#include "formula/program.h"

typedef struct {
    const fy_program *program;
    ferry_shape space;  /* of the elements that are folded */
    ferry_view records; /* a value and its extra for each result; see formula/folds.h */
} fy_totals;

int64_t fy_record_bytes(const fy_program *program);

/* The type of a block's partial results. Where the fold finds a position, each has the extreme in
 * its first half, and its position within the block in the second. */
ferry_dtype fy_partial_type(const fy_program *program);

/* `memory` has a record for each element of `kept`. */
void fy_start_totals(fy_totals *totals, const fy_program *program, const ferry_shape *space,
                     const ferry_shape *kept, const fy_order *order, char *memory);

void fy_fold_block(const fy_totals *totals, const ferry_view *partials, const fy_region *block);

/* Gives each rank the totals of all, folded in rank order. */
ferry_status fy_combine_totals(const fy_totals *totals, fy_team *team);

/* The results, in the totals' own memory. */
ferry_view fy_finish_totals(const fy_totals *totals);
