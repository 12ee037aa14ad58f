// Copies within one place.
#include <cstring>

#include "suites.hpp"

namespace {

Result measure_on_cpu(const Case &c) {
    int64_t bytes = (c.source_bytes(FERRY_HOST) + byte_count(c.dst(FERRY_HOST))) / 2;
    auto *from = static_cast<char *>(source(FERRY_HOST, FERRY_U8, FERRY_SHAPE(bytes)).data);
    auto *to = static_cast<char *>(target(FERRY_HOST, FERRY_U8, FERRY_SHAPE(bytes)).data);
    ferry_view src = c.src(FERRY_HOST), dst = c.dst(FERRY_HOST);
    auto copy_part = [&](int thread, int threads) {
        int64_t begin = bytes * thread / threads;
        memcpy(to + begin, from + begin, bytes * (thread + 1) / threads - begin);
    };
    auto times = race(
        {[&] { on_all_threads(copy_part); }, [&] { require(ferry_copy(dst, src, nullptr)); }}, 5);
    check(dst, src);
    return {c.name(), times[1], times[0], route_of(dst, src)};
}

Result measure(const Case &c, ferry_place place) {
#ifdef BENCH_HAS_CUDA
    if (is_gpu(place)) {
        double ceiling = device_copy_seconds(c.source_bytes(place) + byte_count(c.dst(place)));
        ferry_view src = c.src(place), dst = c.dst(place);
        wipe(dst);
        double seconds = device_seconds([&](ferry_stream s) { require(ferry_copy(dst, src, s)); });
        check(dst, src);
        return {c.name(), seconds, ceiling, route_of(dst, src)};
    }
#endif
    return measure_on_cpu(c);
}

} // namespace

void run_cases(const std::string &suite, const std::vector<Case> &cases, ferry_place place) {
    std::vector<Result> results;
    results.reserve(cases.size());
    for (const Case &c : cases) results.push_back(measure(c, place));
    summarise(suite, results, cases.size() > 20 ? 10 : 0);
}
