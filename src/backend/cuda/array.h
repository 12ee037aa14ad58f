/* CUDA arrays and their texture objects. */
#pragma once

#include "backend/table.h"

ferry_status fy_cuda_create_array(ferry_place place, int rank, ferry_texels_ *texels);
void fy_cuda_destroy_array(ferry_place place, const ferry_texels_ *texels);
ferry_status fy_cuda_fill_array(fy_queue queue, const ferry_texels_ *texels,
                                const fy_texel_box *box, const char *dense);
