/* Formulas on a GPU. This is an entry of the table. */
#pragma once

#include "backend/table.h"

ferry_status fy_cuda_compute(fy_queue queue, fy_computation *computation);
