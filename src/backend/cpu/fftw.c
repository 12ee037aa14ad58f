/* FFTW transforms batches that a thread has gathered. So its plans are small and single-threaded,
 * and depend on neither the array's layout nor its alignment. */
#include "backend/cpu/fftw.h"

#include <fftw3.h>

#include "system/lock.h"

static fy_fft_cache cache;

const char *fy_fftw_name(void) { return fftw_version; }
ferry_status fy_check_fftw(void) { return FERRY_OK; }

#define CALL_FFTW(key, function, ...)                                                              \
    ((key)->complex_type == FERRY_C128 ? fftw_##function(__VA_ARGS__)                              \
                                       : fftwf_##function(__VA_ARGS__))
#define PLAN_FFTW(key, function, ...)                                                              \
    ((key)->complex_type == FERRY_C128 ? (void *)fftw_##function(__VA_ARGS__)                      \
                                       : (void *)fftwf_##function(__VA_ARGS__))

static void *make_plan(const fy_fft_key *key, void *out, void *in) {
    const fftw_iodim64 signal = {key->n, 1, 1};
    const fftw_iodim64 signals = {key->count, fy_signal_length(key->kind, key->n, FY_SRC),
                                  fy_signal_length(key->kind, key->n, FY_DST)};
    const unsigned flags = FFTW_ESTIMATE | FFTW_DESTROY_INPUT;
    int sign = key->kind == FERRY_FFT_FORWARD ? FFTW_FORWARD : FFTW_BACKWARD;
    if (key->kind == FERRY_FFT_REAL_FORWARD)
        return PLAN_FFTW(key, plan_guru64_dft_r2c, 1, &signal, 1, &signals, in, out, flags);
    if (key->kind == FERRY_FFT_REAL_INVERSE)
        return PLAN_FFTW(key, plan_guru64_dft_c2r, 1, &signal, 1, &signals, in, out, flags);
    return PLAN_FFTW(key, plan_guru64_dft, 1, &signal, 1, &signals, in, out, sign, flags);
}

void *fy_take_fftw_plan(const fy_fft_key *key, char *out, char *in) {
    void *plan = fy_take_plan(&cache, key);
    /* FFTW's planner is not thread-safe. */
    fy_lock(FY_LOCK_FFT_PLANS);
    if (!plan) plan = make_plan(key, out, in);
    fy_unlock(FY_LOCK_FFT_PLANS);
    return plan;
}

void fy_run_fftw_plan(const fy_fft_key *key, void *plan, char *out, char *in) {
    if (key->kind == FERRY_FFT_REAL_FORWARD)
        CALL_FFTW(key, execute_dft_r2c, plan, (void *)in, (void *)out);
    else if (key->kind == FERRY_FFT_REAL_INVERSE)
        CALL_FFTW(key, execute_dft_c2r, plan, (void *)in, (void *)out);
    else
        CALL_FFTW(key, execute_dft, plan, (void *)in, (void *)out);
}

void fy_keep_fftw_plan(const fy_fft_key *key, void *plan) {
    fy_cached_plan evicted = fy_keep_plan(&cache, key, plan);
    fy_lock(FY_LOCK_FFT_PLANS);
    if (evicted.plan) CALL_FFTW(&evicted.key, destroy_plan, evicted.plan);
    fy_unlock(FY_LOCK_FFT_PLANS);
}
