// ferry_bench [SUITE or FILE.tsv]...
// With no suite it runs them all. FERRY_DEVICE says where files and random cases run.
#include <algorithm>
#include <cstdio>

#include "suites.hpp"

namespace {

using Suite = std::pair<std::string, Action>;

std::vector<Suite> suites_for(ferry_place place) {
    const int count = is_gpu(place) ? 200 : 40;
    std::vector<Suite> suites = {
        {"permutes", [=] { run_cases("permutes", random_cases(count, 200000000, true), place); }},
        {"mixed", [=] { run_cases("mixed", random_cases(count, 200000000, false), place); }},
        {"loops", run_cpu_kernels}};
#ifdef BENCH_HAS_CUDA
    if (is_gpu(place))
        suites.insert(suites.end(), {{"pads", run_device_pads},
                                     {"kernels", run_kernels},
                                     {"textures", run_textures},
                                     {"transfers", run_transfers},
                                     {"layouts", run_transferred_layouts},
                                     {"runs", run_short_runs},
                                     {"idle", run_idle_transfers},
                                     {"small", run_small_transfers},
                                     {"calls", run_small_calls},
                                     {"allocations", run_allocations},
                                     {"fft", run_transforms},
                                     {"pipeline", run_pipelines},
                                     {"blocks", run_blocks},
                                     {"endurance", run_endurance}});
#endif
    return suites;
}

void run(const std::string &name, const std::vector<Suite> &suites, ferry_place place) {
    size_t dot = name.rfind('.'), start = name.rfind('/') + 1;
    if (dot != std::string::npos)
        return run_cases(name.substr(start, dot - start), read_cases(name), place);
    std::string known;
    for (const auto &[suite, action] : suites) {
        if (name == suite || name == "all") action();
        if (name == suite) return;
        known += ", " + suite;
    }
    if (name != "all") fail("no suite '" + name + "' here; there are all" + known);
}

} // namespace

int main(int argc, char **argv) try {
    ferry_place usual = FERRY_AUTO;
    require(ferry_resolve_place(&usual));
    for (ferry_place place : {usual, ferry_place{FERRY_HOST}}) {
        char text[256];
        require(ferry_describe(place, text, sizeof text));
        printf("# %s\n", text);
        if (place == FERRY_HOST) break;
    }
    puts("suite\tratio\tferry ms\treference ms\tcase\troute or reference");
    if (argc == 1) run("all", suites_for(usual), usual);
    for (int i = 1; i < argc; i++) run(argv[i], suites_for(usual), usual);
    return 0;
} catch (const std::exception &error) {
    fail(std::string("bad number or no memory: ") + error.what());
}
