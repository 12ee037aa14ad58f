/* The CUDA source of a formula's kernel, from its steps and the table of operations. */
#pragma once

#include <stdio.h>

#include "plan/formula_kernel.h"

void fy_write_formula_source(FILE *out, const fy_kernel_form *form, const fy_program *program);
