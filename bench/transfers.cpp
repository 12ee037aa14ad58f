// Copies between the host and the GPU.
#include <atomic>
#include <numeric>
#include <sys/mman.h>
#include <thread>

#include "plain.hpp"
#include "suites.hpp"

namespace {

const ferry_place gpu = FERRY_GPU(0);

// A parent array, and the part of it that is copied.
struct Side {
    ferry_dtype dtype;
    ferry_shape parent;
    const char *select = "...";
    std::vector<int> axes = {};

    // Successive turns use successive parts of 1 GiB, so that no cache holds the data.
    ferry_view view(decltype(source) buffer, ferry_place place, int turn) const {
        int64_t bytes = element_count(parent) * static_cast<int64_t>(ferry_dtype_size(dtype));
        int64_t step = (bytes + MiB - 1) / MiB * MiB, parts = std::max<int64_t>(GiB / step, 1);
        char *start = static_cast<char *>(buffer(place, FERRY_U8, FERRY_SHAPE(parts, step)).data);
        ferry_view part = ferry_select(
            ferry_wrap(start + turn % parts * step, dtype, parent, FERRY_ROW_MAJOR, place), select);
        return axes.empty() ? part : ferry_permute(part, axes.data());
    }
};

void measure(const std::string &name, ferry_place host_place, const Side &host,
             const Side &device) {
    for (bool goes_up : {true, false}) {
        if (!goes_up && host.dtype != device.dtype) continue;
        int64_t bytes = byte_count(host.view(source, host_place, 0));
        double ceiling = link_seconds(bytes, goes_up);
        ferry_view dst = {}, src = {};
        std::vector<double> times;
        const int turns = bytes > 256 * MiB ? 6 : 16;
        for (int turn = 0; turn < turns; turn++) {
            src = goes_up ? host.view(source, host_place, turn) : device.view(source, gpu, 0);
            dst = goes_up ? device.view(target, gpu, 0) : host.view(target, host_place, turn);
            if (turn == 0) wipe(goes_up ? dst : host.view(target, host_place, turns - 1));
            times.push_back(seconds_of([&] { require(ferry_copy(dst, src, nullptr)); }));
        }
        check(dst, src);
        report("transfers",
               {name + (goes_up ? ", up" : ", down"), median(times), ceiling, route_of(dst, src)});
    }
}

void measure_sizes(const std::string &memory, ferry_place place) {
    for (ferry_shape shape : {FERRY_SHAPE(16384, 16384), FERRY_SHAPE(4000, 4000)}) {
        std::string name = memory + (shape.dim[0] == 4000 ? " 64 MB" : " 1 GiB");
        if (place == FERRY_HOST)
            measure(name + " dense", place, {FERRY_F32, shape}, {FERRY_F32, shape});
        measure(name + " transposed", place, {FERRY_F32, shape}, {FERRY_F32, shape, "...", {1, 0}});
    }
    const ferry_shape cube = FERRY_SHAPE(401, 399, 401);
    measure(memory + " 64 MB uint8 axes 2,1,0", place, {FERRY_U8, cube},
            {FERRY_U8, cube, "...", {2, 1, 0}});
    for (int row : {place == FERRY_HOST ? 40 : 32, 400, 2048}) {
        int64_t rows = 64000000 / row, pitch = int64_t{row + 1 + 127} / 128 * 128;
        std::string select = ":, :" + std::to_string(row / 4);
        measure(memory + " 64 MB, GPU rows of " + std::to_string(row) + " B", place,
                {FERRY_F32, FERRY_SHAPE(rows, row / 4)},
                {FERRY_F32, FERRY_SHAPE(rows, pitch / 4), select.c_str()});
    }
}

// What the host's memory allows: the threads only read the view, with no copy and no GPU.
void measure_reading(const std::string &name, const Side &host) {
    const double ceiling = link_seconds(byte_count(host.view(source, FERRY_HOST, 0)), true);
    std::atomic<uint32_t> total{0};
    std::vector<double> times;
    for (int turn = 0; turn < 16; turn++) {
        const ferry_view v = host.view(source, FERRY_HOST, turn);
        auto read = [&](int thread, int threads) {
            uint32_t sum = 0;
            for (int64_t z = thread; z < v.shape.dim[0]; z += threads)
                for (int64_t y = 0; y < v.shape.dim[1]; y++) {
                    auto *row = reinterpret_cast<const uint32_t *>(
                        static_cast<char *>(v.data) + z * v.stride[0] + y * v.stride[1]);
                    sum = std::accumulate(row, row + v.shape.dim[2], sum);
                }
            total += sum;
        };
        times.push_back(seconds_of([&] { on_all_threads(read); }));
    }
    report("host", {name + ", only read", median(times), ceiling, "dense pinned upload"});
}

void measure_host_layouts() {
    const Side dense = {FERRY_F32, FERRY_SHAPE(1000, 1000, 64)};
    const Side crop = {FERRY_F32, FERRY_SHAPE(1000, 1003, 100), ":, 2:-1, 7:71"};
    measure("crop, runs of 256 B", FERRY_HOST, crop, dense);
    measure_reading("crop, runs of 256 B", crop);
    measure_reading("dense", dense);
    measure("flip, runs of 256 B", FERRY_HOST, {FERRY_F32, dense.parent, ":, ::-1"}, dense);
    measure("crop and flip, runs of 4000 B", FERRY_HOST,
            {FERRY_F32, FERRY_SHAPE(64, 1100, 1100), "::-1, 50:1050, 50:1050"},
            {FERRY_F32, FERRY_SHAPE(64, 1000, 1000)});
    const ferry_shape samples = FERRY_SHAPE(2048, 128, 1024);
    measure("int16 to float32", FERRY_HOST, {FERRY_I16, samples}, {FERRY_F32, samples});
    measure("pinned int16 to float32", FERRY_PINNED, {FERRY_I16, samples}, {FERRY_F32, samples});
}

void measure_against_plain_cuda() {
    const ferry_shape whole = FERRY_SHAPE(GiB / 8);
    ferry_view d = source(gpu, FERRY_F64, whole);
    std::vector<double> times[2];
    for (int turn = 0; turn < 6; turn++) {
        void *fresh =
            mmap(nullptr, GiB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        ferry_view h = ferry_wrap(fresh, FERRY_F64, whole, FERRY_ROW_MAJOR, FERRY_HOST);
        times[turn % 2].push_back(seconds_of(
            [&] { turn % 2 ? require(ferry_copy(h, d, nullptr)) : plain_copy(h, d, GiB); }));
        check(h, d);
        munmap(fresh, GiB);
    }
    report("versus",
           {"1 GiB down into untouched pages", median(times[1]), median(times[0]), "cudaMemcpy"});

    for (bool goes_up : {true, false}) {
        ferry_view src = source(goes_up ? FERRY_HOST : gpu, FERRY_F64, whole);
        ferry_view dst = target(goes_up ? gpu : FERRY_HOST, FERRY_F64, whole);
        auto t = race(
            {[&] { plain_copy(dst, src, GiB); }, [&] { require(ferry_copy(dst, src, nullptr)); }},
            3);
        check(dst, src);
        report("versus", {goes_up ? "1 GiB up" : "1 GiB down", t[1], t[0], "cudaMemcpy"});
    }
}

void measure_transposed_upload() {
    const ferry_view src = source(FERRY_HOST, FERRY_F32, FERRY_SHAPE(16384, 16384));
    const ferry_view dst = target(gpu, FERRY_F32, src.shape), turned = ferry_permute(src, nullptr);
    const auto times = race({[&] { require(ferry_copy(dst, src, nullptr)); },
                             [&] { require(ferry_copy(dst, turned, nullptr)); }},
                            9);
    check(dst, turned);
    report("versus", {"1 GiB up, transposed", times[1], times[0], "Ferry's dense upload"});
}

// Each call has memory that no cache holds, and follows a pause or another of its own kind.
Result measure_after_pause(int64_t bytes, bool goes_up, std::chrono::microseconds pause) {
    const Side side = {FERRY_U8, FERRY_SHAPE(bytes)};
    ferry_view dst = {}, src = {};
    std::vector<double> times[2];
    for (int turn = 0; turn < 128; turn++) {
        const int is_ferry = turn / (pause.count() ? 1 : 32) % 2;
        src = goes_up ? side.view(source, FERRY_HOST, turn) : side.view(source, gpu, 0);
        dst = goes_up ? side.view(target, gpu, 0) : side.view(target, FERRY_HOST, turn);
        std::this_thread::sleep_for(pause);
        times[is_ferry].push_back(seconds_of([&] {
            is_ferry ? require(ferry_copy(dst, src, nullptr)) : plain_copy(dst, src, bytes);
        }));
    }
    check(dst, src);
    return {std::to_string(bytes / KiB) + (goes_up ? " KiB up" : " KiB down") +
                (pause.count() ? ", after 2 ms" : ", hot"),
            median(times[1]), median(times[0]), route_of(dst, src)};
}

void measure_volume_pads() {
    const Side volumes = {FERRY_I32, FERRY_SHAPE(800, 200, 100)};
    ferry_view src = {}, dst = target(gpu, FERRY_I32, FERRY_SHAPE(1024, 256, 128));
    std::vector<double> times;
    for (int step : {1, 0}) {
        int turn = 0;
        auto next = [&] { src = volumes.view(source, FERRY_HOST, turn += step); };
        auto plain = [&] {
            cuda(cudaMemset(dst.data, 0, byte_count(dst)));
            plain_copy_3d(dst, src);
            cuda(cudaStreamSynchronize(nullptr));
        };
        times = race({next, plain, [&] { wipe(dst), next(); },
                      [&] { require(ferry_pad(dst, src, nullptr, nullptr)); }},
                     15);
        check(dst, src);
        report("versus", {step ? "pad from pageable memory"
                               : "the same, from one volume that stays in the cache",
                          times[3], times[1], "cudaMemset + cudaMemcpy3D"});
    }

    double upload = link_seconds(byte_count(dst), true);
    ferry_view packed = ferry_wrap(dst.data, FERRY_I32, src.shape, FERRY_ROW_MAJOR, gpu);
    times = race({[&] { require(ferry_copy(packed, src, nullptr)); },
                  [&] { require(ferry_pad(dst, packed, nullptr, nullptr)); }},
                 9);
    check(dst, src);
    report("versus",
           {"pad in place on the GPU", times[1], upload, "pinned upload of the padded array"});
}

void measure_small(const std::string &name, ferry_place from, ferry_place to, int64_t bytes,
                   int64_t row) {
    const ferry_shape shape = FERRY_SHAPE(bytes / row, row);
    ferry_view src = source(from, FERRY_U8, shape);
    ferry_view dst =
        ferry_slice(target(to, FERRY_U8, FERRY_SHAPE(bytes / row, row + 256)), 1, 0, row, 1);
    auto plain = [&] {
        if (row == bytes) return plain_copy(dst, src, bytes);
        cuda(cudaMemcpy2D(dst.data, row + 256, src.data, row, row, bytes / row, cudaMemcpyDefault));
        cuda(cudaStreamSynchronize(nullptr));
    };
    auto ferry = [&] { require(ferry_copy(dst, src, nullptr)); };
    auto times = race({plain, ferry}, bytes > MiB ? 15 : 101);
    wipe(dst);
    ferry();
    check(dst, src);
    report("small", {name + " " + std::to_string(bytes / KiB) + " KiB", times[1], times[0],
                     times[1] <= 1.1 * times[0] + 2e-6 ? "" : "more than 10% + 2 us slower"});
}

} // namespace

void run_transfers() {
    measure_sizes("pageable", FERRY_HOST);
    measure_sizes("pinned", FERRY_PINNED);
    measure_host_layouts();
    measure_against_plain_cuda();
    measure_transposed_upload();
    measure_volume_pads();
}

void run_idle_transfers() {
    std::vector<Result> results;
    for (int64_t kib : {256, 260, 384, 512, 768, 1024, 1536, 2048, 3072, 4096})
        for (bool goes_up : {true, false})
            for (int pause : {0, 2000})
                results.push_back(
                    measure_after_pause(kib * KiB, goes_up, std::chrono::microseconds(pause)));
    summarise("idle", results, 10);
}

void run_small_transfers() {
    const struct {
        std::string name;
        ferry_place from, to;
    } ways[] = {{"pageable up", FERRY_HOST, gpu},
                {"pageable down", gpu, FERRY_HOST},
                {"pinned up", FERRY_PINNED, gpu},
                {"pinned down", gpu, FERRY_PINNED},
                {"GPU to GPU", gpu, gpu}};
    for (const auto &way : ways)
        for (int64_t bytes = 4 * KiB; bytes <= 16 * MiB; bytes *= 4) {
            measure_small(way.name + ", dense", way.from, way.to, bytes, bytes);
            measure_small(way.name + ", rows of 256 B", way.from, way.to, bytes, 256);
        }
}

// Back to back, as the Python package's small calls are timed.
void run_small_calls() {
    constexpr int calls = 3000;
    for (ferry_place to : {ferry_place{FERRY_HOST}, gpu}) {
        const ferry_view src = source(FERRY_HOST, FERRY_U8, FERRY_SHAPE(4 * KiB)),
                         dst = target(to, FERRY_U8, src.shape);
        auto batch = [&] {
            for (int i = 0; i < calls; i++) require(ferry_copy(dst, src, nullptr));
        };
        const double seconds = race({batch}, 3)[0] / calls;
        check(dst, src);
        report("calls", {to == gpu ? "up" : "host", seconds, seconds, "4 KiB"});
    }
}
