#pragma once

#include "backend/table.h"

ferry_status fy_cpu_apply_stencil(fy_queue queue, const fy_stencil *stencil);
