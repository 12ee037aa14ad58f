/* Stands in for fft.c in a build without FFTW. */
#include "cpu/fft.h"

const char *fy_cpu_fft_name(void) { return "no FFT library"; }

ferry_status fy_cpu_transform(const fy_fft_pass *pass, char *out, char *in) {
    return fy_cpu_can_transform();
}

ferry_status fy_cpu_can_transform(void) {
    return FY_FAIL(FERRY_UNSUPPORTED, "this build has no FFT on the CPU: it was made without FFTW");
}
