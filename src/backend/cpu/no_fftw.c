/* Stands in for fftw.c in a build without FFTW. */
#include "backend/cpu/fftw.h"

const char *fy_fftw_name(void) { return "no FFT library"; }

ferry_status fy_check_fftw(void) {
    return FY_FAIL(FERRY_UNSUPPORTED, "this build has no FFT on the CPU: it was made without FFTW");
}

void *fy_take_fftw_plan(const fy_fft_key *key, char *out, char *in) { return NULL; }
void fy_run_fftw_plan(const fy_fft_key *key, void *plan, char *out, char *in) {}
void fy_keep_fftw_plan(const fy_fft_key *key, void *plan) {}
