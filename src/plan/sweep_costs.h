/* The time that a sweep takes on a GPU, in units of a dense copy of its bytes. The figures are
 * fitted to an H200, and serve only to choose between the methods. */
#pragma once

#include "plan/sweep_kernel.h"

double fy_kernel_cost(const fy_sweep_plan *plan, const fy_sweep *sweep);
double fy_library_cost(const fy_sweep *sweep);
