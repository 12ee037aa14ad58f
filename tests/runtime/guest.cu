// ferry_guest NAME: Ferry in a program that uses CUDA in its own way.
#include <cuda.h>
#include <ferry/kernel.h>
#include <numeric>
#include <sys/mman.h>
#include <thread>
#include <vector>

#include "support/expect.hpp"

namespace {

const ferry_place gpu = FERRY_GPU(0);

template <class T>
ferry_view host(std::vector<T> &values, ferry_dtype dtype) {
    return ferry_wrap(values.data(), dtype, FERRY_SHAPE(static_cast<int64_t>(values.size())),
                      FERRY_ROW_MAJOR, FERRY_HOST);
}

template <class Function>
Function *driver_entry(const char *name) {
    void *entry = nullptr;
    OK(cudaGetDriverEntryPointByVersion(name, &entry, 3020, cudaEnableDefault));
    return reinterpret_cast<Function *>(entry);
}

FERRY_KERNEL void read_texels(ferry_view out, ferry_texture texture) {
    FERRY_FOR_EACH(out, i) FERRY_AT(float, out, i) = ferry_tex1(texture, i);
}

FERRY_KERNEL void add_one(ferry_view a) {
    FERRY_FOR_EACH(a, i) FERRY_AT(float, a, i) += 1;
}

void a_context_of_its_own() {
    CUcontext own = nullptr, current = nullptr;
    void *get_current = nullptr;
    OK(cudaGetDriverEntryPointByVersion("cuCtxGetCurrent", &get_current, 12000, cudaEnableDefault));
    OK(driver_entry<CUresult(CUcontext *, unsigned, CUdevice)>("cuCtxCreate")(&own, 0, 0));
    cudaStream_t own_stream = nullptr;
    OK(cudaStreamCreate(&own_stream));
    std::vector<float> values = {5, 6, 7, 8}, points = {0, 1, 2, 3}, got(4);
    const ferry_view d = array(FERRY_F32, FERRY_SHAPE(4), gpu);
    ferry_texture texture;
    OK(ferry_texture_create(&texture, host(values, FERRY_F32), nullptr));
    for (cudaStream_t stream :
         {cudaStream_t{}, cudaStreamLegacy, cudaStreamPerThread, own_stream}) {
        auto arrives = [&](float added) {
            OK(ferry_copy(host(got, FERRY_F32), d, stream) || ferry_wait(stream));
            OK(ferry_fill(d, 0, stream));
            return got == std::vector<float>{5 + added, 6 + added, 7 + added, 8 + added};
        };
        OK(FERRY_LAUNCH(read_texels, d, stream, d, texture));
        EXPECT(arrives(0));
        const ferry_view where =
            ferry_reshape(host(points, FERRY_F32), FERRY_SHAPE(1, 4), FERRY_ROW_MAJOR);
        OK(ferry_sample(d, texture, where, stream) || FERRY_LAUNCH(add_one, d, stream, d));
        EXPECT(arrives(1));
        std::vector<ferry_c64> spectrum(4);
        OK(ferry_fft(host(spectrum, FERRY_C64), host(values, FERRY_F32), nullptr, stream) ||
           ferry_wait(stream));
        EXPECT(spectrum[0].re == 26);
        OK(reinterpret_cast<decltype(&cuCtxGetCurrent)>(get_current)(&current));
        EXPECT(current == own);
    }
}

// Each letter is a third of the array: a range of its own, or _ for none.
void registered_in_parts() {
    for (size_t part : {size_t{8} << 10, size_t{4} << 20})
        for (const char *ranges : {"abc", "a__", "_a_", "__a", "a_b"})
            for (ferry_place said : {ferry_place{FERRY_AUTO}, ferry_place{FERRY_HOST}}) {
                char *memory = static_cast<char *>(mmap(nullptr, 3 * part, PROT_READ | PROT_WRITE,
                                                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
                for (int i = 0; i < 3; i++)
                    if (ranges[i] != '_') OK(cudaHostRegister(memory + i * part, part, 0));
                std::vector<int32_t> wanted(3 * part / 4);
                std::iota(wanted.begin(), wanted.end(), 1);
                const ferry_view h = ferry_wrap(memory, FERRY_I32, host(wanted, FERRY_I32).shape,
                                                FERRY_ROW_MAJOR, said);
                for (ferry_dtype dtype : {FERRY_I32, FERRY_F64}) {
                    ferry_view d = array(dtype, h.shape, gpu);
                    memcpy(memory, wanted.data(), 3 * part);
                    OK(ferry_copy(d, h, nullptr));
                    memset(memory, 0, 3 * part);
                    OK(ferry_copy(h, d, nullptr) || memcmp(memory, wanted.data(), 3 * part));
                    ferry_free(&d);
                }
                for (int i = 0; i < 3; i++)
                    if (ranges[i] != '_') OK(cudaHostUnregister(memory + i * part));
                munmap(memory, 3 * part);
            }
}

template <class Work>
void capture_and_run(Work work) {
    cudaStream_t stream = nullptr;
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t ready = nullptr;
    OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    work(stream);
    OK(cudaStreamEndCapture(stream, &graph) || cudaGraphInstantiate(&ready, graph));
    OK(cudaGraphLaunch(ready, stream) || cudaStreamSynchronize(stream));
}

void memory_that_a_graph_allocates() {
    const ferry_view out = array(FERRY_F32, FERRY_SHAPE(999), FERRY_PINNED);
    for (ferry_place said : {ferry_place{FERRY_AUTO}, gpu})
        capture_and_run([&](cudaStream_t stream) {
            void *memory = nullptr;
            OK(cudaMallocAsync(&memory, 999 * sizeof(float), stream));
            const ferry_view d = ferry_wrap(memory, FERRY_F32, out.shape, FERRY_ROW_MAJOR, said);
            EXPECT(d.status == FERRY_OK && d.place == gpu);
            OK(ferry_fill(d, said, stream) || ferry_copy(out, d, stream));
            OK(cudaFreeAsync(memory, stream));
        });
    EXPECT(static_cast<float *>(out.data)[998] == gpu);
}

void frees_during_another_threads_capture() {
    const ferry_view out = array(FERRY_F32, FERRY_SHAPE(99), FERRY_PINNED),
                     d = array(FERRY_F32, out.shape, gpu);
    ferry_view spare[] = {array(FERRY_F32, out.shape, gpu),
                          array(FERRY_F32, out.shape, FERRY_PINNED)};
    ferry_texture texture;
    OK(ferry_texture_create(&texture, d, nullptr));
    capture_and_run([&](cudaStream_t stream) {
        OK(ferry_fill(d, 3, stream));
        std::thread([&] {
            ferry_texture_free(&texture);
            for (ferry_view &view : spare) ferry_free(&view);
            OK(ferry_wait_place(gpu));
        }).join();
        OK(ferry_copy(out, d, stream));
    });
    EXPECT(static_cast<float *>(out.data)[98] == 3);
}

// With ever more memory set free, the first FFT fails at each of its steps. Its rows are
// too long for the sweep kernel, which needs no memory.
void the_gpu_is_nearly_full() {
    const ferry_view in = array(FERRY_F32, FERRY_SHAPE(15, 20011), gpu),
                     out = array(FERRY_C64, in.shape, gpu);
    std::vector<ferry_c64> got(15 * 20011);
    const ferry_view h = ferry_reshape(host(got, FERRY_C64), in.shape, FERRY_ROW_MAJOR);
    OK(ferry_fill(in, 1, nullptr) || ferry_fill(out, 7, nullptr) || ferry_copy(h, out, nullptr));
    std::vector<ferry_view> ballast;
    for (int i = 0; i < 100; i++) ballast.push_back(array(FERRY_U8, FERRY_SHAPE(4 << 20), gpu));
    for (int64_t bytes = 1LL << 37; bytes >= 2 << 20;)
        if (array(FERRY_U8, FERRY_SHAPE(bytes), gpu).status) bytes /= 2;
    int failures = 0;
    for (ferry_status status; (status = ferry_fft(out, in, nullptr, nullptr)) != FERRY_OK;
         failures++) {
        EXPECT(status == FERRY_NO_MEMORY && !ballast.empty());
        OK(cudaMemcpy(got.data(), out.data, got.size() * sizeof got[0], cudaMemcpyDefault));
        EXPECT(got.front().re == 7 && got.back().re == 7);
        ferry_free(&ballast.back());
        ballast.pop_back();
    }
    OK(cudaMemcpy(got.data(), out.data, sizeof got[0], cudaMemcpyDefault));
    EXPECT(failures > 0 && fabs(got[0].re / (15 * 20011) - 1) < 1e-5);
}

} // namespace

int main(int argc, char **argv) {
    run_case(argc, argv,
             {NAMED(a_context_of_its_own), NAMED(registered_in_parts),
              NAMED(memory_that_a_graph_allocates), NAMED(frees_during_another_threads_capture),
              NAMED(the_gpu_is_nearly_full)});
}
