// What the suites share: memory, clocks, checks and the report.
#pragma once

#include <ferry/ferry.h>
#include <functional>
#include <string>
#include <vector>

constexpr int64_t KiB = 1024, MiB = 1024 * KiB, GiB = 1024 * MiB;

using Action = std::function<void()>;

void require(ferry_status status);
[[noreturn]] void fail(const std::string &message);

inline bool is_gpu(ferry_place place) { return place >= FERRY_GPU(0); }
int64_t element_count(const ferry_shape &shape);
int64_t byte_count(const ferry_view &view);

// Views of two buffers in each place, which grow as needed. The source buffer holds noise.
ferry_view source(ferry_place place, ferry_dtype dtype, ferry_shape shape);
ferry_view target(ferry_place place, ferry_dtype dtype, ferry_shape shape);

// Spoils what an earlier run left in a target.
void wipe(const ferry_view &dst);

// Exits unless every element of dst is src's, or zero beyond src's shape.
void check(const ferry_view &dst, const ferry_view &src);

// On as many threads as Ferry uses, which are started once.
void on_all_threads(const std::function<void(int thread, int threads)> &work);

double median(std::vector<double> values);
double seconds_of(const Action &action);

// Median times of actions that take turns, after one round to warm up.
std::vector<double> race(const std::vector<Action> &actions, int rounds);

std::string shape_text(const ferry_shape &shape);
std::string route_of(const ferry_view &dst, const ferry_view &src);

struct Result {
    std::string name;
    double seconds, reference_seconds;
    std::string note;
    double ratio() const { return reference_seconds / seconds; }
};

// One line of tab-separated values.
void report(const std::string &suite, const Result &result);

// Every result, then the median and the worst.
void summarise(const std::string &suite, std::vector<Result> results, size_t worst);
