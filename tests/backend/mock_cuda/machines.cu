// ferry_machines NAME: the library's own CUDA code, on a mock of an unusual machine.
#include <atomic>
#include <ferry/kernel.h>
#include <numeric>
#include <string>
#include <unistd.h>
#include <vector>

#include "runtime.hpp"
#include "support/expect.hpp"

namespace {

using mock::gpus;

ferry_status copy_stage(ferry_view dst, ferry_view src, ferry_stream stream, void *) {
    return ferry_copy(dst, src, stream);
}

// Converts on the way up and down, through the ring, the relay, scratch and a pipeline.
void work(ferry_place place, int depth = 2) {
    const ferry_shape shape = FERRY_SHAPE(2, 400, 500);
    std::vector<int16_t> in(2 * 400 * 500), out(in.size());
    std::iota(in.begin(), in.end(), int16_t{0});
    auto host = [&](std::vector<int16_t> &values) {
        return ferry_wrap(values.data(), FERRY_I16, shape, FERRY_COL_MAJOR, FERRY_HOST);
    };
    ferry_view d = array(FERRY_F32, shape, place), pinned = array(FERRY_F64, shape, FERRY_PINNED);
    OK(ferry_copy(d, ferry_flip(host(in), 1), nullptr));
    OK(ferry_copy(d, ferry_flip(d, 1), nullptr));
    OK(ferry_copy(pinned, d, nullptr) || ferry_fill(d, 0, nullptr));
    OK(ferry_copy(d, pinned, nullptr) || ferry_wait(nullptr) || ferry_wait_place(FERRY_PINNED));
    OK(ferry_copy(host(out), d, nullptr));
    EXPECT(in == out);

    out.assign(in.size(), 0);
    const ferry_pipeline_options options = {depth, {place}, {}};
    ferry_pipeline *pipeline = nullptr;
    OK(ferry_pipeline_create(&pipeline, copy_stage, nullptr, &options));
    OK(ferry_pipeline_run(pipeline, host(out), host(in), 0));
    EXPECT(in == out);
    ferry_pipeline_free(pipeline);
    ferry_free(&d);
    ferry_free(&pinned);
}

FERRY_KERNEL void clear(ferry_view a) {
    FERRY_FOR_EACH(a, i) FERRY_AT(float, a, i) = 0;
}

void the_first_gpu_is_taken() {
    setenv("FERRY_DEVICE", "cuda:1", 1);
    gpus[0].is_taken = true;
    work(FERRY_AUTO);
    const ferry_view d = array(FERRY_F32, FERRY_SHAPE(9), FERRY_AUTO);
    const int launches = gpus[1].launches;
    OK(FERRY_LAUNCH(clear, d, nullptr, d));
    EXPECT(gpus[1].launches == launches + 1);
    EXPECT(!gpus[0].was_asked_for && mock::current_gpu() == -1);
}

void no_memory_pools() {
    gpus[0].has_pools = false;
    work(FERRY_GPU(0));
}

void no_code_for_the_cards() {
    char text[200];
    gpus[0].architecture = gpus[1].architecture = 70;
    EXPECT(array(FERRY_U8, FERRY_SHAPE(1), FERRY_AUTO).place == FERRY_HOST);
    EXPECT(ferry_gpu_count() == 0 && strstr(ferry_error(), "sm_70"));
    OK(ferry_describe(FERRY_GPU(0), text, sizeof text));
    EXPECT(strstr(text, "no kernels") != nullptr);
    work(FERRY_AUTO);
    EXPECT(!gpus[0].was_asked_for && !gpus[1].was_asked_for);
}

void code_for_the_second_card_only() {
    gpus[0].architecture = 70;
    EXPECT(array(FERRY_U8, FERRY_SHAPE(1), FERRY_AUTO).place == FERRY_GPU(1));
    work(FERRY_AUTO);
    EXPECT(gpus[0].launches == 0);
}

void one_gpu_is_reset() {
    setenv("FERRY_DEVICE", "cuda:1", 1);
    const ferry_view kept = array(FERRY_F32, FERRY_SHAPE(9), FERRY_PINNED);
    // With one frame in flight, the staging buffers and streams in use do not depend on timing.
    constexpr int depth = 1;
    size_t pinned_bytes = 0;
    int streams = 0;
    for (int round = 0; round < 3; round++) {
        work(FERRY_GPU(1), depth);
        work(FERRY_GPU(0), depth);
        ferry_view cached = array(FERRY_F32, FERRY_SHAPE(2, 400, 500), FERRY_GPU(0));
        ferry_free_async(&cached, cudaStreamLegacy);
        mock::reset(0);
        if (round == 1) ferry_free_cached();
        if (round == 1) work(FERRY_GPU(1), depth);
        OK(ferry_fill(kept, 1, nullptr));
        EXPECT(round == 0 ||
               (mock::pinned_bytes() == pinned_bytes && mock::open_streams() == streams));
        pinned_bytes = mock::pinned_bytes();
        streams = mock::open_streams();
    }
}

// The mock runs no kernel, but NVRTC builds each.
void sizes_and_numbers_share_a_kernel() {
    for (const int64_t n : {5, 64, 333}) {
        const ferry_view a = array(FERRY_U16, FERRY_SHAPE(n, n + 3), FERRY_GPU(1)),
                         row = ferry_select(a, ":1");
        const ferry_view turned =
            ferry_permute(array(FERRY_F32, FERRY_SHAPE(n + 3, n), a.place), nullptr);
        const ferry_view out = array(FERRY_F32, a.shape, a.place);
        const double gain = 1e9 / static_cast<double>(n);
        OK(FERRY_COMPUTE(out, "(a - row + n) * gain", nullptr, a, row, n, gain));
        OK(FERRY_COMPUTE(out, n > 5 ? "a * 2 + turned" : "a*77+turned", nullptr, a, turned));
        OK(FERRY_COMPUTE(ferry_select(out, ":1"), "mean(a)", nullptr, a));
        OK(FERRY_COMPUTE(ferry_select(out, "0, 0"), "argmax(a * gain)", nullptr, a, gain));
        EXPECT(gpus[1].modules == 4 && gpus[0].modules == 0);
    }
}

// Each kind of a filter's kernel, with 32-bit and 64-bit work.
void new_weights_share_a_filters_kernel() {
    int built = 0;
    for (const float n : {1.0F, 1.05F}) {
        for (const ferry_dtype dtype : {FERRY_U16, FERRY_F64}) {
            const ferry_view src = array(dtype, FERRY_SHAPE(9, 128, 128), FERRY_GPU(0)),
                             dst = array(dtype, src.shape, src.place);
            const ferry_view small_src = ferry_select(src, ":2, :9, :9"),
                             small_dst = ferry_select(dst, ":2, :9, :9");
            const double sigma[][3] = {{n, n, n}, {2 * n, 0, 0}},
                         turn[] = {1, 0, 0, 0, 0, .8, .6, 0, 0, -.6, .8, 9 * n};
            const int64_t size[][3] = {{1, 3, 3}, {3, 7, 7}};
            const float weights[] = {0, 1, 0, 1, -4 * n, 1, 0, 1, 0};
            const ferry_view kernel =
                ferry_wrap(weights, FERRY_F32, FERRY_SHAPE(1, 3, 3), FERRY_ROW_MAJOR, FERRY_HOST);
            ferry_affine_options options = {};
            for (int i = 0; i < 2; i++) {
                options.filter = i ? FERRY_NEAREST : FERRY_CUBIC;
                OK(ferry_gaussian(dst, src, sigma[i], nullptr, nullptr));
                OK(ferry_median(dst, src, size[i], nullptr, nullptr));
                OK(ferry_affine(dst, src, turn, &options, nullptr));
            }
            OK(ferry_convolve(dst, src, kernel, nullptr, nullptr));
            OK(ferry_convolve(small_dst, small_src, kernel, nullptr, nullptr));
            OK(ferry_median(small_dst, small_src, size[0], nullptr, nullptr));
        }
        EXPECT(gpus[0].modules >= 20 && (built == 0 || gpus[0].modules == built));
        built = gpus[0].modules;
    }
}

void a_reset_loses_the_kernels() {
    for (int round = 1; round < 3; round++) {
        OK(FERRY_COMPUTE(array(FERRY_F32, FERRY_SHAPE(9), FERRY_GPU(0)), "1", nullptr));
        EXPECT(gpus[0].modules == round);
        mock::reset(0);
    }
}

// The handler stands for CUDA's own, after which no thread may call it.
void exit_with_a_frame_in_flight() {
    static std::atomic<bool> is_delivered;
    atexit([] {
        if (!is_delivered) abort();
    });
    ferry_store slow = {};
    slow.dtype = FERRY_U8;
    slow.shape = FERRY_SHAPE(9);
    slow.read = slow.write = [](ferry_view, const int64_t *, void *) -> ferry_status {
        usleep(100000);
        is_delivered = true;
        return FERRY_OK;
    };
    ferry_pipeline *pipeline = nullptr;
    OK(ferry_pipeline_create(&pipeline, copy_stage, nullptr, nullptr));
    OK(ferry_pipeline_push(pipeline, ferry_wrap_store(&slow),
                           array(FERRY_U8, slow.shape, FERRY_HOST)));
}

// For test_kernel_cache.py, which chooses the card.
void one_formula() {
    if (getenv("MOCK_ARCHITECTURE")) gpus[0].architecture = atoi(getenv("MOCK_ARCHITECTURE"));
    const ferry_view secret = array(FERRY_F32, FERRY_SHAPE(9), FERRY_GPU(0));
    if (FERRY_COMPUTE(secret, "secret * 31337", nullptr, secret)) fputs(ferry_error(), stderr);
}

// Each bit of the number makes another step, and so each number another kernel.
void many_formulas() {
    const ferry_view a = array(FERRY_F32, FERRY_SHAPE(9), FERRY_GPU(0));
    const int count = atoi(getenv("MOCK_FORMULAS"));
    for (int number = 1; number <= count; number++) {
        std::string formula = "a";
        for (int bits = number; bits > 0; bits /= 2) formula += bits % 2 ? "+a" : "-a";
        OK(FERRY_COMPUTE(a, formula.c_str(), nullptr, a));
    }
    EXPECT(gpus[0].modules == std::min(count, 512));
}

} // namespace

int main(int argc, char **argv) {
    unsetenv("FERRY_DEVICE");
    setenv("FERRY_THREADS", "1", 1); // so that each transfer takes the same staging
    constexpr int built[] = {__CUDA_ARCH_LIST__};
    gpus[0].architecture = gpus[1].architecture = built[0] / 10;
    run_case(argc, argv,
             {NAMED(the_first_gpu_is_taken), NAMED(no_memory_pools), NAMED(no_code_for_the_cards),
              NAMED(code_for_the_second_card_only), NAMED(one_gpu_is_reset),
              NAMED(sizes_and_numbers_share_a_kernel), NAMED(a_reset_loses_the_kernels),
              NAMED(new_weights_share_a_filters_kernel), NAMED(exit_with_a_frame_in_flight),
              NAMED(one_formula), NAMED(many_formulas)});
}
