#pragma once

#include "backend/table.h"

ferry_status fy_cpu_resample(fy_queue queue, const fy_resampling *resampling);
