/* Where an address lies. Neither function starts CUDA. */
#pragma once

#include "backend/table.h"

fy_location fy_cuda_locate(const void *pointer);
ferry_place fy_cuda_locate_reserved(const void *pointer);
