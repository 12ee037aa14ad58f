/* A formula's text and operands, checked and lined up, for the verbs that take them. */
#pragma once

#include "formula/program.h"
#include "view/view.h"

/* Checks the operands, and parses the text. */
ferry_status fy_read_formula(fy_syntax *syntax, const char *text, const ferry_operand *operands,
                             int count);

/* Stretches `shape` and the operands that are used to one shape. With `must_have_rank`, all that
 * have axes have as many; otherwise their last axes line up. */
ferry_status fy_broadcast_operands(ferry_shape *shape, const fy_syntax *syntax,
                                   const ferry_operand *operands, bool must_have_rank);

/* The first GPU that holds one of the operands that are used, else the host. */
ferry_place fy_place_of_operands(const fy_syntax *syntax, const ferry_operand *operands);
