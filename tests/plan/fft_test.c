/* Plans for FFTs, at sizes that no test could allocate. */
#include "plan/cpu_sweep.h"
#include "plan/fft.h"
#include "plan/sweep_kernel.h"
#include "views.h"

enum { GPU = FERRY_GPU(0), TURING_SHARED = 64 * FY_KIB, HOPPER_SHARED = 227 * FY_KIB };

static ferry_fft_options any_options(int rank) {
    ferry_fft_options options = {.kind = (ferry_fft_kind)random_below(4)};
    const int first = (int)random_below(rank);
    for (int i = 0; i < rank; i++)
        if (i == 0 || one_in(2)) options.axes[options.naxes++] = (first + i) % rank;
    return options;
}

static void check_kernel(const fy_sweep *sweep, int64_t shared_bytes) {
    fy_sweep_plan kernel;
    assert_true(fy_plan_sweep(&kernel, sweep, shared_bytes));
    assert_in_range(kernel.shared_bytes, 1, shared_bytes);
    assert_in_range(kernel.threads, 32, FY_MOST_SWEEP_THREADS >> kernel.is_double);
    assert_in_range(kernel.blocks, 1, kernel.batches);
    assert_true((int64_t)kernel.batches * kernel.signals.value >= fy_elements(&sweep->signals));
    assert_true(kernel.spare_slot <= UINT16_MAX);
    int64_t product = 1;
    for (int s = 0; s < kernel.stages; s++) product *= kernel.stage[s].radix.value;
    assert_true(kernel.is_chirped ? product >= 2 * kernel.points - 1 : product == kernel.points);
    for (const fy_sweep_side *side = kernel.side; side < kernel.side + 2; side++)
        assert_in_range(side->lanes.value * side->point_threads.value * side->signal_threads, 1,
                        kernel.threads);
}

/* Returns the product of the sweeps' factors. */
static double check_steps(const fy_fft_plan *plan, const fy_fft_problem *problem) {
    double factor = 1;
    for (int i = 0; i < plan->steps; i++) {
        fy_step_views views;
        fy_view_step(&views, plan, problem, i);
        factor *= views.sweep.factor;
        for (int side = 0; side < 2; side++) {
            if (!plan->step[i].scales_in_copy[side]) continue;
            const fy_sweep copy = fy_scaling_copy(&views, problem, side, &(ferry_view){0});
            check_kernel(&copy, plan->shared_bytes);
            factor *= copy.factor;
        }
        for (int side = 0; side < 2; side++)
            assert_int_equal(fy_processor_of(views.swept[side].place), plan->processor);
        if (plan->step[i].uses_kernel)
            check_kernel(&views.sweep, plan->shared_bytes);
        else if (fy_is_gpu(plan->processor))
            assert_true(fy_suits_library(&views.sweep));
    }
    return factor;
}

static void each_axis_is_transformed_once(void **state) {
    for (int i = 0; i < 5000; i++) {
        const ferry_shape size = any_shape((int64_t)1 << (10 + random_below(25)));
        ferry_fft_options options = any_options(size.rank);
        const int last = options.axes[options.naxes - 1];
        const bool takes_real = options.kind == FERRY_FFT_REAL_FORWARD;
        const bool gives_real = options.kind == FERRY_FFT_REAL_INVERSE;
        ferry_shape spectrum = size;
        if (takes_real || gives_real) spectrum.dim[last] = size.dim[last] / 2 + 1;
        if (takes_real) options.real_length = size.dim[last];
        const ferry_view dst = any_view(DST_ADDRESS, gives_real ? FERRY_F32 : FERRY_C64,
                                        gives_real ? size : spectrum, one_in(4) ? FERRY_HOST : GPU);
        const ferry_view src = any_view(SRC_ADDRESS, takes_real ? FERRY_F32 : FERRY_C64,
                                        takes_real ? size : spectrum, one_in(4) ? FERRY_HOST : GPU);
        fy_fft_problem problem;
        assert_ok(fy_define_fft(&problem, &dst, &src, &options));
        fy_fft_plan plan;
        fy_plan_fft(&plan, &problem, &dst, &src, one_in(4) ? FERRY_HOST : GPU,
                    one_in(2) ? TURING_SHARED : HOPPER_SHARED);
        assert_true(check_steps(&plan, &problem) == problem.factor);

        int passes[FERRY_MAX_RANK] = {0}, wanted[FERRY_MAX_RANK] = {0};
        for (int s = 0; s < plan.steps; s++) {
            passes[plan.step[s].axis]++;
            const bool is_real = takes_real ? s == 0 : gives_real && s == plan.steps - 1;
            for (int k = 0; k < FY_SLOWER_AXES && plan.step[s].slower[k]; k++)
                passes[fy_memory_order(&dst).axis[k + 1]]++;
            assert_int_equal(fy_is_real_fft(plan.step[s].kind), is_real);
            if (is_real) assert_int_equal(plan.step[s].axis, last);
        }
        for (int k = 0; k < options.naxes; k++)
            wanted[options.axes[k]] = size.dim[options.axes[k]] > 1;
        if (takes_real || gives_real) wanted[last] = 1;
        assert_memory_equal(passes, wanted, sizeof passes);
    }
}

static void a_padded_volume_needs_no_copy_and_no_scratch(void **state) {
    const ferry_view src = row_major(SRC_ADDRESS, FERRY_I16, FERRY_SHAPE(800, 200, 100), GPU);
    const ferry_view dst = row_major(DST_ADDRESS, FERRY_C64, FERRY_SHAPE(1024, 256, 65), GPU);
    fy_fft_problem problem;
    assert_ok(
        fy_define_fft(&problem, &dst, &src, &(ferry_fft_options){.kind = FERRY_FFT_REAL_FORWARD}));
    fy_fft_plan plan;
    fy_plan_fft(&plan, &problem, &dst, &src, GPU, HOPPER_SHARED);
    /* Each sweep skips the signals that are only padding. */
    const int64_t signals[] = {(int64_t)800 * 200, (int64_t)800 * 65, (int64_t)256 * 65};
    assert_int_equal(plan.steps, 3);
    for (int i = 0; i < 3; i++) {
        fy_step_views views;
        fy_view_step(&views, &plan, &problem, i);
        assert_true(plan.step[i].uses_kernel && !plan.step[i].gathers && !plan.step[i].scatters);
        assert_int_equal(fy_elements(&views.sweep.signals), signals[i]);
    }
    for (int array = 0; array < FY_FFT_ARRAYS; array++)
        assert_int_equal(plan.scratch_bytes[array], 0);
}

static void every_length_has_stages(void **state) {
    for (int64_t n = 1; n <= 33000; n += n < 5000 ? 1 : 1 + random_below(20)) {
        const ferry_view rows = row_major(DST_ADDRESS, FERRY_C64, FERRY_SHAPE(64, n), GPU);
        const fy_sweep sweep = fy_sweep_between(&rows, &rows, 1, FERRY_FFT_FORWARD, n);
        fy_sweep_plan kernel;
        if (fy_plan_sweep(&kernel, &sweep, HOPPER_SHARED) || n <= 4096)
            check_kernel(&sweep, HOPPER_SHARED);
        fy_cpu_sweep_plan cpu;
        fy_plan_cpu_sweep(&cpu, &sweep);
        int64_t product = 1;
        for (int s = 0; s < cpu.stages; s++) product *= cpu.radix[s];
        assert_true(cpu.method == FY_SPLIT ? cpu.padded % cpu.rows == 0 : product == cpu.padded);
        assert_true(cpu.padded == n || cpu.padded >= 2 * n - 1);
    }
}

TEST_LIST(fft_plan_tests, PLAN_TEST(each_axis_is_transformed_once),
          PLAN_TEST(a_padded_volume_needs_no_copy_and_no_scratch),
          PLAN_TEST(every_length_has_stages));
