/* An FFT's plan in words. */
#include <stdio.h>

#include "plan/cpu_sweep.h"
#include "plan/fft.h"
#include "plan/sweep_kernel.h"

static fy_text method_text(const fy_fft_plan *plan, const fy_fft_step *step,
                           const fy_sweep *sweep) {
    fy_text method = {"cuFFT"};
    if (step->slower[0])
        snprintf(method.text, sizeof method.text, "cuFFT, with the next %s",
                 step->slower[1] ? "two axes" : "axis");
    if (step->uses_kernel) {
        fy_sweep_plan kernel;
        fy_plan_sweep(&kernel, sweep, plan->shared_bytes);
        snprintf(method.text, sizeof method.text, "sweep kernel%s, %u signals in %d stages",
                 kernel.is_chirped  ? " with Bluestein's chirp"
                 : kernel.generator ? " with a large prime"
                                    : "",
                 kernel.signals.value, kernel.stages);
    } else if (!fy_is_gpu(plan->processor)) {
        static const char *const names[] = {
            [FY_IN_LANES] = "vector lanes", [FY_SPLIT] = "four steps", [FY_BY_FFTW] = "FFTW"};
        fy_cpu_sweep_plan cpu;
        fy_plan_cpu_sweep(&cpu, sweep);
        snprintf(method.text, sizeof method.text, "%s%s, %" PRId64 " signals", names[cpu.method],
                 cpu.padded > (cpu.method == FY_SPLIT ? sweep->n : fy_complex_points(sweep))
                     ? " with Bluestein's chirp"
                     : "",
                 cpu.signals);
    }
    return method;
}

void fy_describe_fft(const fy_fft_plan *plan, const fy_fft_problem *problem, char *text,
                     size_t size) {
    size_t used = (size_t)snprintf(text, size, "%s", plan->steps ? "" : "no axis to transform");
    for (int i = 0; i < plan->steps && used < size; i++) {
        const fy_fft_step *step = &plan->step[i];
        fy_step_views views;
        fy_view_step(&views, plan, problem, i);
        const bool copies_result = i == plan->steps - 1 && plan->scratch_bytes[FY_FFT_RESULT];
        used += (size_t)snprintf(text + used, size - used, "%saxis %d of %" PRId64 ": %s%s%s%s%s",
                                 i ? "; " : "", step->axis, views.sweep.n,
                                 step->scales_in_copy[FY_SRC] ? "gather and scale, "
                                 : step->gathers              ? "gather, "
                                                              : "",
                                 method_text(plan, step, &views.sweep).text,
                                 views.sweep.factor != 1 ? ", scale" : "",
                                 step->scales_in_copy[FY_DST] ? ", scatter and scale"
                                 : step->scatters             ? ", scatter"
                                                              : "",
                                 copies_result ? "; copy to dst" : "");
    }
}
