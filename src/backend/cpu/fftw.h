/* FFTW, for lone signals of smooth lengths. */
#pragma once

#include "backend/common/fft_cache.h"

/* For ferry_describe. */
const char *fy_fftw_name(void);

/* Fails in a build without FFTW. */
ferry_status fy_check_fftw(void);

/* Null if FFTW has no plan. It needs a deep stack, as running the plan does. Any arrays that are
 * aligned as these are will do, and the input is destroyed. */
void *fy_take_fftw_plan(const fy_fft_key *key, char *out, char *in);
void fy_run_fftw_plan(const fy_fft_key *key, void *plan, char *out, char *in);
void fy_keep_fftw_plan(const fy_fft_key *key, void *plan);
