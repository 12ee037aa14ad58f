// FFTs on the GPU, alone and in a pipeline.
#include <algorithm>
#include <complex>
#include <fstream>
#include <unistd.h>

#include "plain.hpp"
#include "suites.hpp"

namespace {

const ferry_place gpu = FERRY_GPU(0);

struct Job {
    ferry_dtype dtype;
    ferry_shape frame, size;
    int axes;

    ferry_shape spectrum() const {
        ferry_shape shape = size;
        shape.dim[size.rank - 1] = size.dim[size.rank - 1] / 2 + 1;
        return shape;
    }

    ferry_status transform(const ferry_view &dst, const ferry_view &src,
                           ferry_stream stream) const {
        ferry_fft_options options = {};
        options.kind = FERRY_FFT_REAL_FORWARD;
        options.naxes = axes;
        for (int i = 0; i < axes; i++) options.axes[i] = i - axes;
        return ferry_fft(dst, src, &options, stream);
    }

    static ferry_status stage(ferry_view dst, ferry_view src, ferry_stream stream, void *job) {
        return static_cast<const Job *>(job)->transform(dst, src, stream);
    }
};

const Job volumes = {FERRY_I32, FERRY_SHAPE(800, 200, 100), FERRY_SHAPE(1024, 256, 128), 3};
const Job small_frames = {FERRY_I16, FERRY_SHAPE(128, 1024), FERRY_SHAPE(128, 1024), 1};

ferry_shape stacked(int64_t frames, ferry_shape shape) {
    std::copy_backward(shape.dim, shape.dim + shape.rank, shape.dim + shape.rank + 1);
    shape.dim[0] = frames;
    shape.rank++;
    return shape;
}

// `result` is dense, on the host.
void check_against_plain(PlainRealFft &plain, const ferry_view &result, const ferry_view &src) {
    std::vector<std::complex<float>> right(element_count(result.shape));
    plain.run(ferry_wrap(right.data(), FERRY_C64, result.shape, FERRY_ROW_MAJOR, FERRY_HOST), src);
    double error = 0, norm = 0;
    for (size_t i = 0; i < right.size(); i++) {
        error += std::norm<double>(static_cast<std::complex<float> *>(result.data)[i] - right[i]);
        norm += std::norm<double>(right[i]);
    }
    if (!(error < 1e-10 * norm)) fail("a spectrum differs from cuFFT's");
}

// Streams distinct frames into a few result buffers, and returns the seconds for each.
class Stream {
  public:
    Stream(const Job &what, ferry_place place, int64_t frames)
        : job(what), in(source(place, job.dtype, stacked(frames, job.frame))),
          out(target(place, FERRY_C64, stacked(buffers, job.spectrum()))) {
        require(ferry_pipeline_create(&pipeline, Job::stage, &job, nullptr));
        run(2 * buffers);
    }
    Stream(const Stream &) = delete;
    ~Stream() { ferry_pipeline_free(pipeline); }

    ferry_view frame(int64_t i) const { return ferry_index(in, 0, i % in.shape.dim[0]); }
    ferry_view result(int64_t i) const { return ferry_index(out, 0, i % buffers); }

    double run(int64_t frames) {
        return seconds_of([&] {
                   for (int64_t i = 0; i < frames + buffers; i++) {
                       if (i >= buffers) require(ferry_pipeline_pop(pipeline, nullptr));
                       if (i < frames) require(ferry_pipeline_push(pipeline, result(i), frame(i)));
                   }
               }) /
               static_cast<double>(frames);
    }

    void check(PlainRealFft &plain, int64_t frames) const {
        for (int64_t i = frames - buffers; i < frames; i++)
            check_against_plain(plain, result(i), frame(i));
    }

  private:
    static constexpr int64_t buffers = 8;
    Job job;
    ferry_view in, out;
    ferry_pipeline *pipeline = nullptr;
};

// A frame's bytes up and down at once, from pinned memory, back to back.
double floor_seconds(const Job &job) {
    constexpr int frames = 20;
    ferry_view host_in = source(FERRY_PINNED, job.dtype, job.frame),
               in = target(gpu, job.dtype, job.frame);
    ferry_view host_out = target(FERRY_PINNED, FERRY_C64, job.spectrum());
    ferry_view out = source(gpu, FERRY_C64, job.spectrum());
    cudaStream_t up = nullptr, down = nullptr;
    cuda(cudaStreamCreate(&up));
    cuda(cudaStreamCreate(&down));
    auto both_ways = [&] {
        for (int i = 0; i < frames; i++) {
            cuda(cudaMemcpyAsync(in.data, host_in.data, byte_count(in), cudaMemcpyDefault, up));
            cuda(
                cudaMemcpyAsync(host_out.data, out.data, byte_count(out), cudaMemcpyDefault, down));
            cuda(cudaDeviceSynchronize());
        }
    };
    double seconds = race({both_ways}, 3)[0] / frames;
    cuda(cudaStreamDestroy(up));
    cuda(cudaStreamDestroy(down));
    return seconds;
}

void measure_stream(const std::string &name, const Job &job, ferry_place place, int64_t frames) {
    double floor = floor_seconds(job);
    Stream stream(job, place, frames);
    PlainRealFft plain(job.dtype, job.size, job.axes);
    double seconds = median({stream.run(frames), stream.run(frames), stream.run(frames)});
    stream.check(plain, frames);
    int64_t i = 0;
    double in_a_row = race({[&] { plain.run(stream.result(i), stream.frame(i)), i++; }},
                           frames > 100 ? 500 : 9)[0];
    report("pipeline", {name, seconds, floor, "both transfers at once, pinned"});
    report("versus", {name, seconds, in_a_row, "the same CUDA calls in a row"});
}

struct Footprint {
    int64_t host = 0, device = 0;
    Footprint() {
        size_t free_bytes = 0, total = 0;
        cuda(cudaMemGetInfo(&free_bytes, &total));
        device = static_cast<int64_t>(total - free_bytes);
        std::ifstream("/proc/self/statm") >> host >> host;
        host *= getpagesize();
    }
};

// Ballast makes the GPU smaller than the stack.
void stream_a_large_stack(Job job) {
    const int64_t frames = 500, left = GiB;
    const ferry_view in = source(FERRY_HOST, job.dtype, stacked(frames, job.frame)),
                     out = target(FERRY_HOST, FERRY_C64, stacked(frames, job.spectrum()));
    size_t free_bytes = 0, total = 0;
    ferry_free_cached();
    cuda(cudaMemGetInfo(&free_bytes, &total));
    ferry_view ballast =
        ferry_alloc(FERRY_U8, FERRY_SHAPE(free_bytes - left), FERRY_ROW_MAJOR, gpu);
    require(ballast.status);
    ferry_pipeline *pipeline = nullptr;
    require(ferry_pipeline_create(&pipeline, Job::stage, &job, nullptr));
    require(ferry_pipeline_run(pipeline, out, in, 0));
    ferry_pipeline_free(pipeline);
    ferry_free(&ballast);
    PlainRealFft plain(job.dtype, job.size, job.axes);
    for (int64_t i = 0; i < frames; i += 7)
        check_against_plain(plain, ferry_index(out, 0, i), ferry_index(in, 0, i));
    printf("# a stack of %ld MiB in and %ld MiB out went through %ld MiB of free GPU memory\n",
           byte_count(in) / MiB, byte_count(out) / MiB, left / MiB);
}

} // namespace

void run_transforms() {
    const Job &job = volumes;
    ferry_view src = source(gpu, job.dtype, job.frame),
               dst = target(gpu, FERRY_C64, job.spectrum());
    ferry_view result = target(FERRY_PINNED, FERRY_C64, dst.shape);
    wipe(dst);
    double seconds = device_seconds([&](ferry_stream s) { require(job.transform(dst, src, s)); });
    PlainRealFft plain(job.dtype, job.size, job.axes);
    cuda(cudaMemcpy(result.data, dst.data, byte_count(dst), cudaMemcpyDefault));
    check_against_plain(plain, result, src);
    double bare = device_seconds([&](ferry_stream s) { plain.transform(s); });
    report("versus",
           {"padded real FFT on the GPU", seconds, bare, "bare cuFFT on data padded beforehand"});
}

void run_pipelines() {
    measure_stream("volumes, pinned", volumes, FERRY_PINNED, 100);
    measure_stream("volumes, pageable", volumes, FERRY_HOST, 100);
    measure_stream("small frames, pinned", small_frames, FERRY_PINNED, 2000);
    measure_stream("small frames, pageable", small_frames, FERRY_HOST, 2000);
}

void run_endurance() {
    const Job job = {FERRY_I32, FERRY_SHAPE(200, 100, 50), FERRY_SHAPE(256, 128, 64), 3};
    Stream stream(job, FERRY_HOST, 100);
    stream.run(500);
    Footprint before;
    stream.run(10000);
    Footprint after;
    PlainRealFft plain(job.dtype, job.size, job.axes);
    stream.check(plain, 10000);
    printf("# growth over 10000 frames: %ld KiB on the host, %ld KiB on the GPU\n",
           (after.host - before.host) / KiB, (after.device - before.device) / KiB);
    stream_a_large_stack(job);
}
