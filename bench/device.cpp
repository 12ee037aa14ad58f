// Timing on the GPU, and pads and conversions within it.
#include "plain.hpp"
#include "suites.hpp"

double device_seconds(const std::function<void(ferry_stream)> &queue) {
    constexpr int runs = 7;
    static cudaStream_t stream;
    static cudaEvent_t marks[runs + 1];
    if (!stream) {
        cuda(cudaStreamCreate(&stream));
        for (cudaEvent_t &mark : marks) cuda(cudaEventCreate(&mark));
    }
    queue(stream);
    for (cudaEvent_t mark : marks) {
        queue(stream);
        cuda(cudaEventRecord(mark, stream));
    }
    cuda(cudaStreamSynchronize(stream));
    std::vector<double> times;
    for (int i = 0; i < runs; i++) {
        float milliseconds = 0;
        cuda(cudaEventElapsedTime(&milliseconds, marks[i], marks[i + 1]));
        times.push_back(milliseconds * 1e-3);
    }
    return median(times);
}

double device_copy_seconds(int64_t bytes_moved) {
    const ferry_shape shape = FERRY_SHAPE(bytes_moved / 2 / 256 * 256);
    ferry_view src = source(FERRY_GPU(0), FERRY_U8, shape),
               dst = target(FERRY_GPU(0), FERRY_U8, shape);
    return device_seconds([&](ferry_stream stream) {
        cuda(cudaMemcpyAsync(dst.data, src.data, shape.dim[0], cudaMemcpyDeviceToDevice, stream));
    });
}

void plain_copy(const ferry_view &dst, const ferry_view &src, int64_t bytes) {
    cuda(cudaMemcpy(dst.data, src.data, bytes, cudaMemcpyDefault));
    cuda(cudaStreamSynchronize(nullptr)); // an upload may return before it lands
}

double link_seconds(int64_t bytes, bool goes_up) {
    ferry_view src = source(goes_up ? FERRY_PINNED : FERRY_GPU(0), FERRY_U8, FERRY_SHAPE(bytes));
    ferry_view dst = target(goes_up ? FERRY_GPU(0) : FERRY_PINNED, FERRY_U8, FERRY_SHAPE(bytes));
    return race({[&] { plain_copy(dst, src, bytes); }}, bytes > 256 * MiB ? 3 : 9)[0];
}

namespace {

const ferry_place gpu = FERRY_GPU(0);

Result measure_pad(ferry_dtype from, ferry_shape inside, ferry_dtype to, ferry_shape outside) {
    double ceiling = device_copy_seconds(byte_count(source(gpu, from, inside)) +
                                         byte_count(target(gpu, to, outside)));
    ferry_view src = source(gpu, from, inside), dst = target(gpu, to, outside);
    wipe(dst);
    double seconds =
        device_seconds([&](ferry_stream s) { require(ferry_pad(dst, src, nullptr, s)); });
    check(dst, src);
    auto text = [](const ferry_view &view) {
        return ferry_dtype_name(view.dtype) + (" " + shape_text(view.shape));
    };
    return {text(src) + " to " + text(dst), seconds, ceiling, ""};
}

} // namespace

void run_device_pads() {
    const ferry_shape volume = FERRY_SHAPE(800, 200, 100), padded = FERRY_SHAPE(1024, 256, 128);
    const ferry_shape odd = FERRY_SHAPE(501, 403, 405), odd_padded = FERRY_SHAPE(513, 417, 431);
    summarise(
        "pads",
        {measure_pad(FERRY_I32, volume, FERRY_I32, padded),
         measure_pad(FERRY_I32, volume, FERRY_F32, padded),
         measure_pad(FERRY_I16, volume, FERRY_F32, padded),
         measure_pad(FERRY_F32, odd, FERRY_F32, odd_padded),
         measure_pad(FERRY_I16, odd, FERRY_I16, odd_padded),
         measure_pad(FERRY_U8, odd, FERRY_U8, odd_padded),
         measure_pad(FERRY_U8, odd, FERRY_F32, odd_padded),
         measure_pad(FERRY_F64, odd, FERRY_F32, odd_padded),
         measure_pad(FERRY_U8, odd, FERRY_F32, odd), measure_pad(FERRY_I16, odd, FERRY_F32, odd),
         measure_pad(FERRY_F32, odd, FERRY_I16, odd), measure_pad(FERRY_F32, odd, FERRY_F64, odd),
         measure_pad(FERRY_F64, odd, FERRY_F32, odd)},
        0);
}
