/* Sweeps on the CPU, of any length and any aligned layout. */
#pragma once

#include "plan/fft.h"

int64_t fy_cpu_work_bytes(const fy_sweep *sweep);
ferry_status fy_cpu_sweep(const fy_sweep *sweep, fy_work_area work);
