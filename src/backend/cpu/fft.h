/* FFT passes on the CPU. */
#pragma once

#include "plan/fft.h"

/* The library that does them, for ferry_describe. */
const char *fy_cpu_fft_name(void);

ferry_status fy_cpu_can_transform(void);
int64_t fy_cpu_work_bytes(const fy_fft_pass *pass);
ferry_status fy_cpu_transform(const fy_fft_pass *pass, char *out, char *in, fy_work_area work);
