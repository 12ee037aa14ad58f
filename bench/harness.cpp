#include "harness.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <thread>

void fail(const std::string &message) {
    fprintf(stderr, "ferry_bench: %s\n", message.c_str());
    exit(1);
}

void require(ferry_status status) {
    if (status != FERRY_OK) fail(ferry_error());
}

int64_t element_count(const ferry_shape &shape) {
    int64_t count = 1;
    for (int a = 0; a < shape.rank; a++) count *= shape.dim[a];
    return count;
}

int64_t byte_count(const ferry_view &view) { return ferry_byte_count(view.dtype, view.shape); }

namespace {

struct Team {
    std::mutex mutex;
    std::condition_variable changed;
    const std::function<void(int, int)> *work = nullptr;
    int size = 0, round = 0;
    std::atomic<int> busy{0};

    Team() {
        char text[256];
        require(ferry_describe(FERRY_HOST, text, sizeof text));
        size = std::stoi(text + sizeof "CPU:");
        for (int i = 1; i < size; i++) std::thread([this, i] { serve(i); }).detach();
    }

    void serve(int thread) {
        for (int done = 0;; done++) {
            std::unique_lock lock(mutex);
            changed.wait(lock, [&] { return round > done; });
            lock.unlock();
            (*work)(thread, size);
            busy--;
        }
    }
};

} // namespace

void on_all_threads(const std::function<void(int, int)> &work) {
    static Team &team = *new Team;
    {
        std::lock_guard lock(team.mutex);
        team.work = &work;
        team.busy = team.size - 1;
        team.round++;
    }
    team.changed.notify_all();
    work(0, team.size);
    while (team.busy > 0) std::this_thread::yield();
}

double median(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

double seconds_of(const Action &action) {
    auto start = std::chrono::steady_clock::now();
    action();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

std::vector<double> race(const std::vector<Action> &actions, int rounds) {
    std::vector<std::vector<double>> times(actions.size());
    for (const Action &action : actions) action();
    for (int round = 0; round < rounds; round++)
        for (size_t i = 0; i < actions.size(); i++) times[i].push_back(seconds_of(actions[i]));
    std::vector<double> medians(actions.size());
    std::transform(times.begin(), times.end(), medians.begin(), median);
    return medians;
}

std::string shape_text(const ferry_shape &shape) {
    std::string words;
    for (int a = 0; a < shape.rank; a++) words += (a ? "," : "") + std::to_string(shape.dim[a]);
    return "(" + words + ")";
}

std::string route_of(const ferry_view &dst, const ferry_view &src) {
    char text[512];
    require(ferry_explain(dst, src, text, sizeof text));
    std::string route = text;
    return route.substr(0, route.find(':')) + "," + route.substr(route.find(" in runs"));
}

void report(const std::string &suite, const Result &result) {
    printf("%s\t%.3f\t%.4f\t%.4f\t%s\t%s\n", suite.c_str(), result.ratio(), result.seconds * 1e3,
           result.reference_seconds * 1e3, result.name.c_str(), result.note.c_str());
    fflush(stdout);
}

void summarise(const std::string &suite, std::vector<Result> results, size_t worst) {
    std::vector<double> ratios;
    for (const Result &result : results) {
        report(suite, result);
        ratios.push_back(result.ratio());
    }
    std::sort(results.begin(), results.end(),
              [](const Result &a, const Result &b) { return a.ratio() < b.ratio(); });
    printf("# %s: median %.3f and worst %.3f of %zu\n", suite.c_str(), median(ratios),
           results[0].ratio(), results.size());
    for (size_t i = 0; i < std::min(worst, results.size()); i++) report("# worst", results[i]);
}
