/* Stands in for fft.c in a build without FFTW. */
#include "backend/cpu/fft.h"

const char *fy_cpu_fft_name(void) { return "no FFT library"; }

int64_t fy_cpu_work_bytes(const fy_fft_pass *pass) { return 0; }

ferry_status fy_cpu_transform(const fy_fft_pass *pass, char *out, char *in, fy_work_area work) {
    return fy_cpu_can_transform();
}

ferry_status fy_cpu_can_transform(void) {
    return FY_FAIL(FERRY_UNSUPPORTED, "this build has no FFT on the CPU: it was made without FFTW");
}
