/* Formulas on the CPU. This is an entry of the table. */
#pragma once

#include "backend/table.h"

ferry_status fy_cpu_compute(fy_queue queue, fy_computation *computation);
