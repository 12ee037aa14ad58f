// Seeded layouts across the bus, and short runs across the bus and within the GPU.
#include <set>

#include "plain.hpp"
#include "suites.hpp"

namespace {

const ferry_place gpu = FERRY_GPU(0);

Result measure_transfer(const std::string &name, const ferry_view &dst, const ferry_view &src,
                        int64_t bytes) {
    wipe(dst);
    const double seconds = race({[&] { require(ferry_copy(dst, src, nullptr)); }}, 3)[0];
    check(dst, src);
    // The ceiling's buffers may grow, which would end these views.
    const std::string route = route_of(dst, src);
    const bool goes_up = is_gpu(dst.place);
    return {name + (goes_up ? ", up" : ", down"), seconds, link_seconds(bytes, goes_up), route};
}

// An image whose pixels have runs of 1 to 32 bytes, and use at least a quarter of their span.
Case short_runs(Random &random) {
    const ferry_dtype types[] = {FERRY_U8, FERRY_U8, FERRY_U8, FERRY_I16, FERRY_F32};
    const ferry_dtype dtype = types[random.below(5)];
    const int size = static_cast<int>(ferry_dtype_size(dtype));
    const int used = 1 + random.below((random.below(2) ? 8 : 32) / size);
    const char *steps[] = {":, :", ":, :", ":, ::-1", ":, ::2", "::2, ::2", "1:-1, 1:-1"};
    const int style = random.below(6), step = style == 3 || style == 4 ? 2 : 1;
    const int channels = step == 2 ? used : used + 1 + random.below(3 * used);
    const int64_t width = 500 + random.below(4000);
    const int64_t height = 64 * MiB / (width * used * size) * (style == 4 ? 2 : 1);
    return {dtype,
            dtype,
            FERRY_SHAPE(height, width * step, channels),
            {0, 1, 2},
            steps[style] + (", :" + std::to_string(used))};
}

// Counted over the first rows.
int64_t sector_bytes(const ferry_view &image) {
    const int64_t rows = 32;
    std::set<uintptr_t> sectors;
    for (int64_t y = 0; y < rows; y++)
        for (int64_t x = 0; x < image.shape.dim[1]; x++)
            for (int64_t at : {int64_t{0}, image.shape.dim[2] * image.stride[2] - 1})
                sectors.insert((reinterpret_cast<uintptr_t>(image.data) + y * image.stride[0] +
                                x * image.stride[1] + at) /
                               32);
    return static_cast<int64_t>(sectors.size()) * 32 * image.shape.dim[0] / rows;
}

struct Views {
    ferry_view dst, src;
};

// One side has the case's gaps, and the other is dense.
Views views_of(const Case &c, ferry_place to, ferry_place from, bool scatters) {
    const auto buffer = scatters ? target : source;
    const ferry_view gapped =
        ferry_select(buffer(scatters ? to : from, c.from, c.shape), c.select.c_str());
    if (scatters) return {gapped, source(from, c.from, gapped.shape)};
    return {target(to, c.from, gapped.shape), gapped};
}

Result measure_on_gpu(const Case &c, bool scatters) {
    Views v = views_of(c, gpu, gpu, scatters);
    const double ceiling =
        device_copy_seconds(sector_bytes(scatters ? v.dst : v.src) + byte_count(v.dst));
    v = views_of(c, gpu, gpu, scatters);
    wipe(v.dst);
    const double seconds =
        device_seconds([&](ferry_stream s) { require(ferry_copy(v.dst, v.src, s)); });
    check(v.dst, v.src);
    return {c.name() + (scatters ? ", written" : ", read"), seconds, ceiling,
            route_of(v.dst, v.src)};
}

Result measure_channel_pad() {
    const double ceiling = device_copy_seconds(int64_t{8000} * 8000 * 7);
    const ferry_view src = source(gpu, FERRY_U8, FERRY_SHAPE(8000, 8000, 3));
    const ferry_view dst = target(gpu, FERRY_U8, FERRY_SHAPE(8000, 8000, 4));
    const double seconds =
        device_seconds([&](ferry_stream s) { require(ferry_pad(dst, src, nullptr, s)); });
    check(dst, src);
    return {"a pad from RGB to RGBA", seconds, ceiling, ""};
}

Result measure_shift(int64_t distance) {
    const int64_t n = 64 * MiB;
    const double ceiling = device_copy_seconds(2 * n * 4);
    const ferry_view original = source(gpu, FERRY_F32, FERRY_SHAPE(n));
    const ferry_view both = target(gpu, FERRY_F32, FERRY_SHAPE(n + distance));
    const ferry_view src = ferry_slice(both, 0, 0, n, 1),
                     dst = ferry_slice(both, 0, distance, n + distance, 1);
    const double seconds =
        device_seconds([&](ferry_stream s) { require(ferry_copy(dst, src, s)); });
    require(ferry_copy(src, original, nullptr));
    require(ferry_copy(dst, src, nullptr));
    check(dst, original);
    return {"float32 shifted in place by " + std::to_string(distance), seconds, ceiling,
            route_of(dst, src)};
}

} // namespace

void run_transferred_layouts() {
    std::vector<Result> results;
    for (const Case &c : random_cases(40, 128 * MiB, false))
        for (bool goes_up : {true, false}) {
            const ferry_place from = goes_up ? FERRY_HOST : gpu, to = goes_up ? gpu : FERRY_HOST;
            // The narrower type crosses the bus, and the link is timed with every element.
            const int64_t bytes = std::min(byte_count(c.src(from)), byte_count(c.dst(to)));
            results.push_back(measure_transfer(c.name(), c.dst(to), c.src(from), bytes));
        }
    summarise("layouts", results, 10);
}

void run_short_runs() {
    std::vector<Case> cases = {
        {FERRY_U8, FERRY_U8, FERRY_SHAPE(5000, 5000, 4), {0, 1, 2}, ":, :, :3"},
        {FERRY_U8, FERRY_U8, FERRY_SHAPE(10000, 10000, 3), {0, 1, 2}, "::2, ::2"},
        {FERRY_U8, FERRY_U8, FERRY_SHAPE(4000, 4000, 7), {0, 1, 2}, ":, :, :5"}};
    for (Random random(2); cases.size() < 40;) cases.push_back(short_runs(random));
    std::vector<Result> across, within = {measure_channel_pad(), measure_shift(1),
                                          measure_shift(4096), measure_shift(4 * MiB)};
    for (const Case &c : cases)
        for (bool scatters : {false, true}) {
            const Views v =
                views_of(c, scatters ? FERRY_HOST : gpu, scatters ? gpu : FERRY_HOST, scatters);
            across.push_back(measure_transfer(c.name(), v.dst, v.src, byte_count(v.dst)));
            within.push_back(measure_on_gpu(c, scatters));
        }
    summarise("runs across the bus", across, 10);
    summarise("runs within the GPU", within, 10);
}
