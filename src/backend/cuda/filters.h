#pragma once

#include "backend/table.h"

ferry_status fy_cuda_apply_stencil(fy_queue queue, const fy_stencil *stencil);
ferry_status fy_cuda_resample(fy_queue queue, const fy_resampling *resampling);
ferry_status fy_cuda_sum_columns(fy_queue queue, const fy_columns *columns);
