/* A sweep of long signals, as two sweeps of short ones. */
#pragma once

#include "plan/cpu_sweep.h"
#include "plan/fft.h"

int64_t fy_split_work_bytes(const fy_sweep *sweep, const fy_cpu_sweep_plan *plan);
ferry_status fy_split_sweep(const fy_sweep *sweep, const fy_cpu_sweep_plan *plan,
                            fy_work_area work);
