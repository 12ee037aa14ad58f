/* Evaluating a formula over one piece, on one thread. */
#pragma once

#include "backend/cpu/formula_loops.h"

/* What one thread works with. Beyond the plan's registers it has two more, and a batch for each
 * number. */
typedef struct {
    const fy_computation *computation;
    const fy_pieces_plan *plan;
    char *registers, *numbers;
    fy_values *values; /* of each step */
    int64_t origin[FERRY_MAX_RANK], extent[FERRY_MAX_RANK];
} fy_evaluator;

int64_t fy_evaluator_bytes(const fy_program *program, const fy_pieces_plan *plan);
fy_evaluator fy_make_evaluator(const fy_computation *computation, const fy_pieces_plan *plan,
                               char *memory);

/* Moves the piece to the given box along the axes of one kind, and returns the box's elements. */
int64_t fy_go_to_box(fy_evaluator *evaluator, bool is_reduced, int64_t box);

/* Evaluates the piece into dst. */
void fy_compute_piece(fy_evaluator *evaluator, int64_t count);

/* Evaluates the piece's elements, with their positions if the fold needs them. */
fy_partials fy_evaluate_for_fold(fy_evaluator *evaluator, int64_t count);

/* Converts one dense value for each kept element of the piece into dst. */
void fy_store_piece(const fy_evaluator *evaluator, fy_values values, ferry_dtype dtype);
