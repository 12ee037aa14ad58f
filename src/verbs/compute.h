/* Formulas as steps of other verbs. */
#pragma once

#include "runtime/queue.h"

/* On the queue's processor. The arguments are ones that ferry_compute would accept, and neither
 * stored nor empty. */
ferry_status fy_compute(fy_queue queue, const ferry_view *dst, const char *formula,
                        const ferry_operand *operands, int count);
