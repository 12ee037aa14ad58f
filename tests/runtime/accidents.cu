// ferry_accidents NAME: what may happen to a real GPU. Each needs a process of its own.
#include <atomic>
#include <chrono>
#include <cuda.h>
#include <numeric>
#include <random>
#include <thread>
#include <vector>

#include "support/expect.hpp"

namespace {

const ferry_place gpu = FERRY_GPU(0);

ferry_status fft_stage(ferry_view dst, ferry_view src, ferry_stream stream, void *) {
    return ferry_fft(dst, src, nullptr, stream);
}

// Uses everything that Ferry keeps between calls: the ring, scratch, plans and kernels.
ferry_status work(ferry_stream stream = nullptr) {
    const ferry_shape shape = FERRY_SHAPE(1500, 2000);
    std::vector<int16_t> in(1500 * 2000, 3);
    std::vector<ferry_c64> out(in.size());
    ferry_view d = array(FERRY_F32, shape, gpu);
    ferry_status status =
        ferry_copy(d, ferry_wrap(in.data(), FERRY_I16, shape, FERRY_COL_MAJOR, FERRY_HOST), stream);
    if (!status) status = ferry_copy(ferry_select(d, "1:"), ferry_select(d, ":-1"), stream);
    if (!status)
        status = ferry_fft(ferry_wrap(out.data(), FERRY_C64, shape, FERRY_ROW_MAJOR, FERRY_HOST), d,
                           nullptr, stream);
    ferry_free(&d);
    EXPECT(status || (fabs(out[0].re / 9e6 - 1) < 1e-5 && fabs(out.back().re) < 10));
    return status;
}

// With ever more memory set free, it fails at each of its steps.
void exhaustion() {
    OK(work());
    ferry_view too_large = array(FERRY_U8, FERRY_SHAPE(1LL << 42), gpu);
    REFUSED(too_large.status, "free");
    std::vector<ferry_view> ballast;
    for (int i = 0; i < 400; i++) ballast.push_back(array(FERRY_U8, FERRY_SHAPE(2 << 20), gpu));
    std::vector<ferry_view> rest;
    for (int64_t bytes = 1LL << 37; bytes >= 2 << 20;) {
        rest.push_back(array(FERRY_U8, FERRY_SHAPE(bytes), gpu));
        if (rest.back().status) bytes /= 2;
    }
    int failures = 0;
    for (ferry_status status; (status = work()) != FERRY_OK; failures++) {
        EXPECT(status == FERRY_NO_MEMORY && !ballast.empty());
        for (int i = 0; i < 2; i++, ballast.pop_back()) ferry_free(&ballast.back());
    }
    EXPECT(failures > 2);
}

__global__ void write_to(int *address) { *address = 1; }

void fault_in_a_pipeline() {
    int frames = 0;
    auto stage = [](ferry_view dst, ferry_view src, ferry_stream stream, void *count) {
        if (++*static_cast<int *>(count) == 4) write_to<<<1, 1, 0, stream>>>(nullptr);
        return ferry_copy(dst, src, stream);
    };
    ferry_view in = array(FERRY_F32, FERRY_SHAPE(20, 1000, 2000), FERRY_HOST),
               out = array(FERRY_F32, in.shape, FERRY_HOST);
    ferry_pipeline *pipeline = nullptr;
    OK(ferry_pipeline_create(&pipeline, stage, &frames, nullptr));
    REFUSED(ferry_pipeline_run(pipeline, out, in, 0), "illegal");
    ferry_pipeline_free(pipeline);
    REFUSED(work(), "illegal");
    OK(ferry_copy(out, in, nullptr));
}

void reset() {
    for (int round = 0; round < 2; round++) {
        cudaStream_t stream = nullptr;
        OK(work());
        OK(cudaStreamCreate(&stream));
        OK(work(stream));
        ferry_view h = array(FERRY_C64, FERRY_SHAPE(600, 700), FERRY_HOST),
                   d = array(FERRY_C64, h.shape, gpu),
                   pinned = array(FERRY_C64, h.shape, FERRY_PINNED);
        ferry_texture texture;
        ferry_pipeline *pipeline = nullptr;
        OK(ferry_texture_create(&texture, h, nullptr));
        OK(ferry_pipeline_create(&pipeline, fft_stage, nullptr, nullptr));
        OK(ferry_pipeline_push(pipeline, h, pinned));
        OK(ferry_pipeline_pop(pipeline, nullptr));

        OK(cudaDeviceReset());
        // The program's own new memory may well have the old address.
        int *own = nullptr, value = 0;
        if (round == 1) OK(cudaMalloc(&own, 1 << 20));
        REFUSED(ferry_copy(d, h, nullptr), "reset");
        REFUSED(ferry_copy(h, pinned, nullptr), "reset");
        REFUSED(ferry_texture_update(texture, h, nullptr), "reset");
        REFUSED(ferry_pipeline_push(pipeline, h, h), "reset");
        ferry_pipeline_free(pipeline);
        ferry_texture_free(&texture);
        for (ferry_view *view : {&h, &d, &pinned}) ferry_free(view);
        OK(work());
        if (round == 0) continue;
        write_to<<<1, 1>>>(own);
        OK(cudaMemcpy(&value, own, sizeof value, cudaMemcpyDefault));
        EXPECT(value == 1);
    }
}

// From any host memory to the GPU, transposed and converted, and back.
void copy_until(std::chrono::steady_clock::time_point end, unsigned seed,
                std::atomic<long> *trips) {
    constexpr int64_t side = 2500;
    std::minstd_rand random(seed);
    cudaStream_t stream = nullptr;
    OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    const ferry_view hosts[] = {array(FERRY_I32, FERRY_SHAPE(2, side * side), FERRY_HOST),
                                array(FERRY_I32, FERRY_SHAPE(2, side * side), FERRY_PINNED)};
    const ferry_view d = array(FERRY_F64, FERRY_SHAPE(side, side), gpu);
    for (; std::chrono::steady_clock::now() < end; ++*trips) {
        const int64_t rows = 1 + random() % (side >> random() % 6), columns = 1 + random() % side;
        auto host = [&](int half) {
            return ferry_reshape(
                ferry_slice(ferry_index(hosts[random() % 2], 0, half), 0, 0, rows * columns, 1),
                FERRY_SHAPE(rows, columns), FERRY_ROW_MAJOR);
        };
        const ferry_view in = host(0), out = host(1),
                         turned = random() % 2 ? d : ferry_permute(d, nullptr);
        const ferry_view there = ferry_slice(ferry_slice(turned, 0, 0, rows, 1), 1, 0, columns, 1);
        std::iota(static_cast<int32_t *>(in.data), static_cast<int32_t *>(in.data) + rows * columns,
                  static_cast<int32_t>(random() / 2));
        OK(ferry_copy(there, in, stream) || ferry_copy(out, there, stream) || ferry_wait(stream));
        OK(memcmp(in.data, out.data, rows * columns * sizeof(int32_t)));
    }
}

void eight_threads() {
    const char *percent = getenv("FERRY_TEST_PERCENT");
    const auto end = std::chrono::steady_clock::now() +
                     std::chrono::milliseconds(600 * (percent ? atoi(percent) : 100));
    std::atomic<long> trips{0};
    std::vector<std::thread> threads;
    for (unsigned i = 1; i <= 8; i++) threads.emplace_back(copy_until, end, i, &trips);
    for (std::thread &thread : threads) thread.join();
    printf("%ld round trips\n", trips.load());
}

// The first calls of all, with tiles that need more shared memory than a kernel has by default.
void threads_start_together() {
    constexpr int count = 8;
    const ferry_shape shape = FERRY_SHAPE(1001, 1003);
    constexpr size_t bytes = 1 << 20;
    char *memory = nullptr;
    OK(cudaMalloc(&memory, count * 2 * bytes) || cudaMemset(memory, 0, count * 2 * bytes));
    std::vector<std::thread> threads;
    for (int i = 0; i < count; i++)
        threads.emplace_back([=] {
            char *in = memory + i * 2 * bytes, *out = in + bytes, found = 0;
            OK(cudaMemset(in + 1, 7, 1));
            std::this_thread::sleep_for(std::chrono::milliseconds(i));
            OK(ferry_copy(ferry_wrap(out, FERRY_U8, shape, FERRY_COL_MAJOR, gpu),
                          ferry_wrap(in, FERRY_U8, shape, FERRY_ROW_MAJOR, gpu), nullptr));
            OK(cudaMemcpy(&found, out + shape.dim[0], 1, cudaMemcpyDefault));
            EXPECT(found == 7);
        });
    for (std::thread &thread : threads) thread.join();
}

constexpr int64_t rows = 65539, columns = 65599;

__host__ __device__ uint8_t pattern(int64_t i, int64_t j) {
    return static_cast<uint8_t>((i * 31 + j) % 251);
}

__device__ int has_wrong;

template <class T>
__global__ void check_pattern(ferry_view view) {
    const int64_t i = blockIdx.x;
    for (int64_t j = threadIdx.x; j < view.shape.dim[1]; j += blockDim.x) {
        const char *at = static_cast<char *>(view.data) + i * view.stride[0] + j * view.stride[1];
        if (*reinterpret_cast<const T *>(at) != (i < rows && j < columns ? pattern(i, j) : 0))
            has_wrong = 1;
    }
}

template <class T = uint8_t>
bool has_pattern(const ferry_view &view) {
    int is_wrong = 1;
    check_pattern<T><<<view.shape.dim[0], 256>>>(view);
    return !cudaMemcpyFromSymbol(&is_wrong, has_wrong, sizeof is_wrong) && !is_wrong;
}

// Each route carries the same pattern, which a kernel checks wherever it lands.
void past_2_to_the_32() {
    const ferry_shape shape = FERRY_SHAPE(rows, columns);
    std::vector<uint8_t> window(rows * 31 + columns);
    for (size_t i = 0; i < window.size(); i++) window[i] = pattern(0, static_cast<int64_t>(i));
    const int64_t strides[] = {31, 1};
    const ferry_view source =
        ferry_wrap_strided(window.data(), FERRY_U8, shape, strides, FERRY_HOST);
    const ferry_view h = array(FERRY_U8, shape, FERRY_HOST),
                     pinned = array(FERRY_U8, shape, FERRY_PINNED), d = array(FERRY_U8, shape, gpu);
    const ferry_view wide = ferry_alloc(FERRY_I16, shape, FERRY_COL_MAJOR, gpu),
                     padded = array(FERRY_U8, FERRY_SHAPE(rows + 3, columns + 70), gpu);
    auto copy = [](const ferry_view &dst, const ferry_view &src) {
        OK(ferry_fill(dst, 255, nullptr) || ferry_copy(dst, src, nullptr));
    };
    copy(h, source); // on the CPU
    copy(d, h);      // the ring
    EXPECT(has_pattern(d));
    copy(wide, d); // tiles
    EXPECT(has_pattern<int16_t>(wide));
    copy(h, wide); // the ring, down
    copy(pinned, h);
    copy(d, pinned); // one transfer
    EXPECT(has_pattern(d));
    copy(pinned, wide); // the relay, both ways
    copy(wide, pinned);
    EXPECT(has_pattern<int16_t>(wide));
    OK(ferry_pad(padded, d, nullptr, nullptr)); // rows
    EXPECT(has_pattern(padded));
    const ferry_view packed = ferry_wrap(padded.data, FERRY_U8, shape, FERRY_ROW_MAJOR, gpu);
    copy(packed, ferry_flip(d, 0));
    OK(ferry_copy(packed, ferry_flip(packed, 0), nullptr)); // a temporary
    OK(ferry_pad(padded, packed, nullptr, nullptr));        // in place
    EXPECT(has_pattern(padded));
}

void a_thread_without_a_context() {
    void *entry = nullptr;
    OK(cudaGetDriverEntryPointByVersion("cuCtxGetCurrent", &entry, 12000, cudaEnableDefault));
    std::thread([entry] {
        CUcontext current = nullptr;
        OK(work());
        OK(reinterpret_cast<decltype(&cuCtxGetCurrent)>(entry)(&current));
        EXPECT(current == nullptr);
    }).join();
}

void exit_in_flight() {
    const ferry_view in = array(FERRY_C64, FERRY_SHAPE(8, 3000, 3000), FERRY_HOST),
                     out = array(FERRY_C64, in.shape, FERRY_HOST);
    const ferry_pipeline_options options = {8, {}, {}};
    ferry_pipeline *pipeline = nullptr;
    OK(ferry_pipeline_create(&pipeline, fft_stage, nullptr, &options));
    for (int i = 0; i < 8; i++)
        OK(ferry_pipeline_push(pipeline, ferry_index(out, 0, i), ferry_index(in, 0, i)));
}

void first_fft_in_a_graph() {
    cudaStream_t stream = nullptr;
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t ready = nullptr;
    const ferry_view in = array(FERRY_F32, FERRY_SHAPE(21, 31), gpu),
                     out = array(FERRY_C64, FERRY_SHAPE(35, 32805), FERRY_PINNED);
    OK(ferry_fill(in, 2, nullptr));
    OK(cudaStreamCreate(&stream) || cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    if (ferry_fft(out, in, nullptr, stream) != FERRY_OK) {
        EXPECT(strstr(ferry_error(), "once before it") != nullptr);
        cudaStreamEndCapture(stream, &graph);
        OK(ferry_fft(out, in, nullptr, nullptr) || ferry_fill(out, 0, nullptr));
        OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        OK(ferry_fft(out, in, nullptr, stream));
    }
    OK(cudaStreamEndCapture(stream, &graph) || cudaGraphInstantiate(&ready, graph));
    OK(cudaGraphLaunch(ready, stream) || cudaStreamSynchronize(stream));
    EXPECT(fabs(static_cast<ferry_c64 *>(out.data)->re - 2 * 21 * 31) < 0.01);
}

} // namespace

int main(int argc, char **argv) {
    run_case(argc, argv,
             {NAMED(exhaustion), NAMED(a_thread_without_a_context), NAMED(fault_in_a_pipeline),
              NAMED(reset), NAMED(eight_threads), NAMED(past_2_to_the_32), NAMED(exit_in_flight),
              NAMED(first_fft_in_a_graph), NAMED(threads_start_together)});
}
