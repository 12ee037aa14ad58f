/* Plans for FFTs: the passes that make up a transform. */
#include "plan/fft.h"
#include "views.h"

static ferry_fft_options any_options(int rank) {
    ferry_fft_options options = {.kind = (ferry_fft_kind)random_below(4)};
    const int first = (int)random_below(rank);
    for (int i = 0; i < rank; i++)
        if (i == 0 || one_in(2)) options.axes[options.naxes++] = (first + i) % rank;
    return options;
}

static void each_axis_is_transformed_once(void **state) {
    for (int i = 0; i < 5000; i++) {
        const ferry_shape size = any_shape(1 << 30);
        ferry_fft_options options = any_options(size.rank);
        const int last = options.axes[options.naxes - 1];
        const bool takes_real = options.kind == FERRY_FFT_REAL_FORWARD;
        const bool gives_real = options.kind == FERRY_FFT_REAL_INVERSE;
        ferry_shape spectrum = size;
        if (takes_real || gives_real) spectrum.dim[last] = size.dim[last] / 2 + 1;
        if (takes_real) options.real_length = size.dim[last];
        const ferry_view dst = any_view(DST_ADDRESS, gives_real ? FERRY_F32 : FERRY_C64,
                                        gives_real ? size : spectrum, FERRY_HOST);
        const ferry_view src = any_view(SRC_ADDRESS, takes_real ? FERRY_F32 : FERRY_C64,
                                        takes_real ? size : spectrum, FERRY_HOST);
        fy_fft_problem problem;
        assert_ok(fy_define_fft(&problem, &dst, &src, &options));
        const fy_fft_plan plan = fy_plan_fft(&problem, &dst);

        int passes[FERRY_MAX_RANK] = {0}, wanted[FERRY_MAX_RANK] = {0};
        for (int g = 0; g < plan.groups; g++) {
            const fy_fft_group *group = &plan.group[g];
            assert_in_range(group->count, 1, FY_PASS_AXES);
            for (int k = 0; k < group->count; k++) passes[plan.order.axis[group->first + k]]++;
            /* A real pass comes first or last, and halves its fastest axis. */
            const bool is_real = takes_real ? g == 0 : gives_real && g == plan.groups - 1;
            assert_int_equal(group->kind >= FERRY_FFT_REAL_FORWARD, is_real);
            if (is_real) assert_int_equal(plan.order.axis[group->first], last);
            if (g < plan.early) assert_true(group->first + group->count < size.rank);
        }
        for (int k = 0; k < options.naxes; k++)
            wanted[options.axes[k]] = size.dim[options.axes[k]] > 1;
        if (takes_real || gives_real) wanted[last] = 1;
        assert_memory_equal(passes, wanted, sizeof passes);
    }
}

static void a_dense_volume_is_one_pass(void **state) {
    const ferry_view volume = row_major(DST_ADDRESS, FERRY_C64, FERRY_SHAPE(8, 6, 4), FERRY_HOST);
    fy_fft_problem problem;
    assert_ok(fy_define_fft(&problem, &volume, &volume, &(ferry_fft_options){0}));
    const fy_fft_plan plan = fy_plan_fft(&problem, &volume);
    assert_int_equal(plan.groups, 1);
    const fy_fft_pass pass = fy_group_pass(&problem, &plan, 0, &volume.shape);
    assert_memory_equal(pass.n, volume.shape.dim, sizeof pass.n);
    assert_true(pass.inner == 1 && pass.outer == 1);
}

TEST_LIST(fft_plan_tests, PLAN_TEST(each_axis_is_transformed_once),
          PLAN_TEST(a_dense_volume_is_one_pass));
