/* FFT passes on cuFFT, which is loaded when first needed. */
#pragma once

#include "backend/table.h"

ferry_status fy_cuda_can_transform(void);
ferry_status fy_cuda_prepare_transform(fy_queue queue, const fy_fft_pass *pass,
                                       int64_t *work_bytes);
ferry_status fy_cuda_transform(fy_queue queue, const fy_fft_pass *pass, char *out, char *in,
                               fy_work_area work);
