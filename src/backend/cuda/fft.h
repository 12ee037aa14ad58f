/* The sweeps that cuFFT does. It is loaded on first use. */
#pragma once

#include "backend/table.h"

ferry_status fy_cuda_prepare_transform(fy_queue queue, const fy_sweep *sweep, int64_t *work_bytes);
ferry_status fy_cuda_transform(fy_queue queue, const fy_sweep *sweep, fy_work_area work);
