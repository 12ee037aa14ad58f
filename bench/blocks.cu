// Volumes larger than the memory limit, and one larger than the GPU's free memory.
#include <atomic>
#include <complex>
#include <fstream>
#include <thread>
#include <unistd.h>

#include "plain.hpp"
#include "suites.hpp"

namespace {

const ferry_place gpu = FERRY_GPU(0);
constexpr int64_t halo = 8;

// The time for these bytes to go up while as many come down, from and to pinned memory.
double round_trip_seconds(int64_t bytes) {
    const ferry_shape shape = FERRY_SHAPE(GiB);
    const ferry_view sides[] = {target(gpu, FERRY_U8, shape), source(FERRY_PINNED, FERRY_U8, shape),
                                target(FERRY_PINNED, FERRY_U8, shape),
                                source(gpu, FERRY_U8, shape)};
    cudaStream_t streams[2];
    for (cudaStream_t &stream : streams) cuda(cudaStreamCreate(&stream));
    const auto both_ways = [&] {
        for (int i = 0; i < 2; i++)
            cuda(cudaMemcpyAsync(sides[2 * i].data, sides[2 * i + 1].data, GiB, cudaMemcpyDefault,
                                 streams[i]));
        cuda(cudaDeviceSynchronize());
    };
    const double seconds = race({both_ways}, 5)[0];
    for (cudaStream_t stream : streams) cuda(cudaStreamDestroy(stream));
    return seconds * static_cast<double>(bytes) / GiB;
}

// Small whole numbers with no pattern, whose sums are exact.
ferry_view volume(ferry_dtype dtype, const ferry_shape &shape, ferry_place place) {
    const ferry_view view = ferry_alloc(dtype, shape, FERRY_ROW_MAJOR, place);
    require(view.status);
    const int64_t count = byte_count(view) / 4;
    on_all_threads([&](int thread, int threads) {
        for (int64_t i = count * thread / threads; i < count * (thread + 1) / threads; i++) {
            const uint64_t mixed = static_cast<uint64_t>(i) * 0x9e3779b97f4a7c15U;
            static_cast<float *>(view.data)[i] =
                static_cast<float>((mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9U >> 54);
        }
    });
    return view;
}

// Adds the two furthest corners of each element's halo.
ferry_status add_corners(const ferry_block *block, ferry_stream stream, void *) {
    const ferry_view low = ferry_select(block->src[0], ":-16, :-16, :-16"),
                     high = ferry_select(block->src[0], "16:, 16:, 16:");
    return FERRY_COMPUTE(block->dst, "low + high", stream, low, high);
}

void check_corners(const ferry_view &dst, const ferry_view &src) {
    const int64_t *n = src.shape.dim;
    const auto at = [&](const ferry_view &view, int64_t z, int64_t y, int64_t x) {
        const bool is_inside = z >= 0 && y >= 0 && x >= 0 && z < n[0] && y < n[1] && x < n[2];
        const int64_t offset = z * view.stride[0] + y * view.stride[1] + x * view.stride[2];
        return is_inside ? static_cast<const float *>(view.data)[offset / 4] : 0;
    };
    on_all_threads([&](int thread, int threads) {
        for (int64_t z = thread; z < n[0]; z += threads)
            for (int64_t y = 0; y < n[1]; y++)
                for (int64_t x = 0; x < n[2]; x++)
                    if (at(dst, z, y, x) != at(src, z - halo, y - halo, x - halo) +
                                                at(src, z + halo, y + halo, x + halo))
                        fail("a block's result is wrong");
    });
}

int64_t gpu_free_bytes() {
    size_t free_bytes = 0, total = 0;
    cuda(cudaMemGetInfo(&free_bytes, &total));
    return static_cast<int64_t>(free_bytes);
}

int64_t resident_bytes() {
    int64_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    return pages * sysconf(_SC_PAGESIZE);
}

// The growth of both memories during one more run, from empty caches, polled by another thread.
std::string peak_of(const Action &action) {
    ferry_free_cached();
    require(ferry_set_staging_limit(4 * MiB));
    require(ferry_set_staging_limit(0));
    const int64_t free_before = gpu_free_bytes(), resident_before = resident_bytes();
    int64_t on_gpu = 0, on_host = 0;
    std::atomic<bool> is_done{false};
    std::thread watcher([&] {
        for (; !is_done; usleep(500)) {
            on_gpu = std::max(on_gpu, free_before - gpu_free_bytes());
            on_host = std::max(on_host, resident_bytes() - resident_before);
        }
    });
    action();
    is_done = true;
    watcher.join();
    return "peak " + std::to_string(on_gpu / MiB) + " MiB on the GPU and " +
           std::to_string(on_host / MiB) + " on the host";
}

void measure(const std::string &name, int64_t limit, double reference, const Action &action,
             const std::function<ferry_status(char *, size_t)> &explain) {
    require(ferry_set_memory_limit(limit));
    const double seconds = race({action}, 3)[0];
    char plan[512] = "";
    require(explain(plan, sizeof plan));
    const std::string bound = limit ? ", limit " + std::to_string(limit / MiB) + " MiB" : "";
    report("blocks", {name + bound, seconds, reference, peak_of(action) + "; " + plan});
    require(ferry_set_memory_limit(0));
}

void measure_stage(const std::string &name, const ferry_view &dst, const ferry_view &src,
                   int64_t limit, double round_trip) {
    ferry_blocks_options options = {};
    std::fill_n(options.halo, 3, halo);
    require(ferry_fill(dst, -1, nullptr));
    measure(
        name + " " + shape_text(src.shape), limit,
        round_trip * static_cast<double>(byte_count(src)) / GiB,
        [&] { require(ferry_blocks(dst, &src, 1, add_corners, nullptr, &options)); },
        [&](char *text, size_t size) {
            return ferry_explain_blocks(dst, &src, 1, &options, text, size);
        });
    check_corners(dst, src);
}

// Arrays of 1 GiB in any shape, in either order or in place, under any limit.
void measure_random_stages(const ferry_view &dst_memory, const ferry_view &src_memory,
                           double round_trip) {
    Random random(18);
    std::vector<Result> results;
    ferry_blocks_options options = {};
    std::fill_n(options.halo, 3, halo);
    while (results.size() < 16) {
        const int64_t planes = 100 + random.below(1500), rows = 100 + random.below(1500);
        const ferry_shape shape = FERRY_SHAPE(planes, rows, GiB / 4 / planes / rows);
        const bool is_in_place = random.below(4) == 0, is_fortran = random.below(3) == 0;
        const ferry_layout order = is_fortran ? FERRY_COL_MAJOR : FERRY_ROW_MAJOR;
        const ferry_view src = ferry_wrap(src_memory.data, FERRY_F32, shape, order, FERRY_HOST),
                         dst = ferry_wrap(dst_memory.data, FERRY_F32, shape, order, FERRY_HOST);
        const int64_t limit = 256 * MiB << random.below(5);
        require(ferry_set_memory_limit(limit));
        std::vector<double> times;
        for (int round = 0; round < 4; round++) {
            require(is_in_place ? ferry_copy(dst, src, nullptr) : ferry_fill(dst, -1, nullptr));
            times.push_back(seconds_of([&] {
                require(ferry_blocks(dst, is_in_place ? &dst : &src, 1, add_corners, nullptr,
                                     &options));
            }));
        }
        check_corners(dst, src);
        char plan[256];
        require(
            ferry_explain_blocks(dst, is_in_place ? &dst : &src, 1, &options, plan, sizeof plan));
        results.push_back({shape_text(shape) + (is_fortran ? " F" : " C") +
                               (is_in_place ? " in place" : "") + ", limit " +
                               std::to_string(limit / MiB) + " MiB",
                           median({times.begin() + 1, times.end()}),
                           round_trip * static_cast<double>(byte_count(src)) / GiB, plan});
    }
    require(ferry_set_memory_limit(0));
    summarise("random blocks", results, 3);
}

void measure_reduction(const ferry_view &x, double link_per_gib) {
    double sum = 0;
    const ferry_view dst = ferry_wrap(&sum, FERRY_F64, FERRY_SHAPE(), FERRY_ROW_MAJOR, FERRY_HOST);
    const ferry_operand operand = {"x", x};
    const ferry_compute_options options = {gpu, {}};
    const double link = link_per_gib * static_cast<double>(byte_count(x)) / GiB;
    measure(
        "sum, pageable, against the link", 0, link,
        [&] { require(ferry_compute(dst, "sum(x)", &operand, 1, &options, nullptr)); },
        [](char *, size_t) { return ferry_status{FERRY_OK}; });
    std::atomic<int64_t> right{0};
    on_all_threads([&](int thread, int threads) {
        int64_t own = 0;
        const int64_t count = element_count(x.shape);
        for (int64_t i = count * thread / threads; i < count * (thread + 1) / threads; i++)
            own += static_cast<int64_t>(static_cast<const float *>(x.data)[i]);
        right += own;
    });
    if (sum != static_cast<double>(right)) fail("the sum is wrong");
}

// The reference is the transform in one piece on the GPU.
void measure_fft(const ferry_view &dst, const ferry_view &src, double round_trip) {
    measure(
        "fftn, pageable " + shape_text(src.shape), byte_count(src) / 4,
        round_trip * static_cast<double>(byte_count(src)) / GiB,
        [&] { require(ferry_fft(dst, src, nullptr, nullptr)); },
        [&](char *text, size_t size) { return ferry_explain_fft(dst, src, nullptr, text, size); });
    ferry_view whole = ferry_alloc(src.dtype, src.shape, FERRY_ROW_MAJOR, gpu);
    require(ferry_copy(whole, src, nullptr));
    require(ferry_fft(whole, whole, nullptr, nullptr));
    float worst = 0;
    const ferry_view result =
        ferry_wrap(&worst, FERRY_F32, FERRY_SHAPE(), FERRY_ROW_MAJOR, FERRY_HOST);
    require(
        FERRY_COMPUTE(result, "max(abs(dst - whole) / (abs(whole) + 1e8))", nullptr, dst, whole));
    if (!(worst < 1e-3))
        fail("the FFT in blocks differs from the whole one by " + std::to_string(worst));
    ferry_free(&whole);
}

// Another allocation leaves the GPU a quarter of the array's size.
void measure_on_a_full_gpu(const ferry_view &dst, const ferry_view &src, double round_trip) {
    ferry_free_cached();
    void *ballast = nullptr;
    cuda(cudaMalloc(&ballast, gpu_free_bytes() - byte_count(src) / 4));
    measure_stage("halo 8, pageable, " + std::to_string(gpu_free_bytes() / MiB) + " MiB free", dst,
                  src, 0, round_trip);
    cuda(cudaFree(ballast));
}

} // namespace

void run_blocks() {
    const double round_trip = round_trip_seconds(GiB), link = link_seconds(GiB, true);
    printf("# the round trip: %.1f GB/s each way; the link: %.1f\n", GiB * 1e-9 / round_trip,
           GiB * 1e-9 / link);
    const ferry_shape shape = FERRY_SHAPE(2048, 1024, 1024);
    for (ferry_place place : {ferry_place{FERRY_PINNED}, ferry_place{FERRY_HOST}}) {
        ferry_view src = volume(FERRY_F32, shape, place), dst = volume(FERRY_F32, shape, place);
        const std::string name = place == FERRY_HOST ? "halo 8, pageable" : "halo 8, pinned";
        for (int64_t limit : {4 * GiB, 256 * MiB}) measure_stage(name, dst, src, limit, round_trip);
        if (place == FERRY_HOST) {
            measure_stage(name, ferry_select(dst, ":205"), ferry_select(src, ":205"), 256 * MiB,
                          round_trip);
            const auto as = [](const ferry_view &view, ferry_dtype dtype,
                               const ferry_shape &other) {
                return ferry_wrap(view.data, dtype, other, FERRY_ROW_MAJOR, view.place);
            };
            for (const ferry_shape &other :
                 {FERRY_SHAPE(61, 5903, 5939), FERRY_SHAPE(20011, 331, 323)})
                measure_stage(name, as(dst, FERRY_F32, other), as(src, FERRY_F32, other), 4 * GiB,
                              round_trip);
            measure_random_stages(dst, src, round_trip);
            measure_reduction(src, link);
            const ferry_shape cube = FERRY_SHAPE(1024, 1024, 1024);
            measure_fft(as(dst, FERRY_C64, cube), as(src, FERRY_C64, cube), round_trip);
            // Last, since the driver is busy for a while with the memory that this frees.
            measure_on_a_full_gpu(dst, src, round_trip);
        }
        ferry_free(&src);
        ferry_free(&dst);
    }
}
