#include "machine.hpp"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstring>
#include <map>
#include <memory>
#include <random>
#include <utility>

#include "support/device.h"

CUstream_st::CUstream_st(ferry_place owner) : place(owner), thread([this] { run(); }) {}

CUstream_st::~CUstream_st() {
    push([this] { is_closing = true; });
    thread.join();
}

void CUstream_st::run() {
    sim::is_gpus_thread = true;
    std::minstd_rand random(static_cast<unsigned>(place));
    std::unique_lock lock(mutex);
    while (!is_closing) {
        changed.wait(lock, [this] { return !tasks.empty(); });
        Task task = std::exchange(tasks.front(), nullptr);
        lock.unlock();
        // An occasional late task shows up a missing wait.
        if (random() % 16 == 0) std::this_thread::sleep_for(std::chrono::microseconds(50));
        std::exchange(task, nullptr)(); // what it owns is released outside the lock
        lock.lock();
        tasks.pop_front();
        tasks_done++;
        changed.notify_all();
    }
}

void CUstream_st::push(Task task) {
    std::lock_guard lock(mutex);
    if (is_capturing) return graph.push_back(std::move(task));
    tasks.push_back(std::move(task));
    changed.notify_all();
}

bool CUstream_st::is_idle() {
    std::lock_guard lock(mutex);
    return tasks.empty();
}

void CUstream_st::drain() {
    std::unique_lock lock(mutex);
    const size_t queued = tasks_done + tasks.size();
    changed.wait(lock, [&] { return tasks_done >= queued; });
}

void CUstream_st::wait() {
    sim::insist(!is_capturing, "a capturing stream cannot be waited for");
    drain();
}

namespace {

constexpr int tag_shift = 52;

struct Allocation {
    int64_t bytes;
    ferry_place place;
    bool is_scratch;
};

struct Machine {
    std::mutex mutex;
    std::map<const char *, Allocation> allocations;
    std::vector<std::shared_ptr<CUstream_st>> streams;
    int64_t used[2] = {}, peak[2] = {}; // scratch, then pinned
    int64_t held = 0, most_held = INT64_MAX;
    std::atomic<int> until_last_failure{0}, failures{0};
    ferry_stream legacy[sim::gpus] = {};

    Machine() {
        for (int i = 0; i < sim::gpus; i++)
            legacy[i] = streams.emplace_back(std::make_shared<CUstream_st>(FERRY_GPU(i))).get();
    }

    void count(const Allocation &allocation, int sign) {
        held += sign * allocation.bytes;
        if (!allocation.is_scratch && allocation.place != FERRY_PINNED) return;
        int kind = allocation.place == FERRY_PINNED;
        peak[kind] = std::max(peak[kind], used[kind] += sign * allocation.bytes);
    }
};

Machine &machine() {
    static auto *instance = new Machine; // never destroyed, as a driver is not
    return *instance;
}

} // namespace

namespace sim {

void insist(bool condition, const char *rule) {
    if (condition) return;
    fprintf(stderr, "simulator: %s\n", rule);
    abort();
}

int64_t free_bytes() {
    std::lock_guard lock(machine().mutex);
    return std::clamp<int64_t>(machine().most_held - machine().held, 0, int64_t{1} << 30);
}

CUstream_st &stream_of(fy_queue queue) {
    insist(fy_is_gpu(queue.place), "a queue must be on a GPU");
    if (!queue.stream) return *machine().legacy[fy_gpu_number(queue.place)];
    insist(queue.stream->place == queue.place, "a stream belongs to one GPU");
    return *queue.stream;
}

ferry_stream open_stream(ferry_place place) {
    std::lock_guard lock(machine().mutex);
    return machine().streams.emplace_back(std::make_shared<CUstream_st>(place)).get();
}

void close_stream(ferry_stream stream) {
    stream->wait();
    std::shared_ptr<CUstream_st> closing; // destroyed after the lock is released
    std::lock_guard lock(machine().mutex);
    auto &streams = machine().streams;
    auto found = std::find_if(streams.begin(), streams.end(),
                              [&](const auto &open) { return open.get() == stream; });
    closing = *found;
    streams.erase(found);
}

void wait_for_all(ferry_place place) {
    std::unique_lock lock(machine().mutex);
    auto streams = machine().streams;
    lock.unlock();
    for (auto &stream : streams)
        if (place == FERRY_PINNED || stream->place == place) stream->drain();
}

char *allocate(ferry_place place, int64_t bytes, bool is_scratch) {
    void *memory = nullptr;
    std::lock_guard lock(machine().mutex);
    if (bytes > int64_t{1} << 34 || bytes > machine().most_held - machine().held ||
        !(memory = aligned_alloc(256, fy_round_up(bytes, 256))))
        return nullptr;
    memset(memory, 0xcd, std::min<int64_t>(bytes, FY_MIB));
    machine().count(machine().allocations[static_cast<char *>(memory)] = {bytes, place, is_scratch},
                    1);
    uintptr_t tag = fy_is_gpu(place) ? fy_gpu_number(place) + 1 : 0;
    return reinterpret_cast<char *>(reinterpret_cast<uintptr_t>(memory) | tag << tag_shift);
}

void release(char *memory) {
    std::lock_guard lock(machine().mutex);
    machine().count(machine().allocations.at(untagged(memory)), -1);
    machine().allocations.erase(untagged(memory));
    free(untagged(memory));
}

char *untagged(const void *pointer) {
    return reinterpret_cast<char *>(reinterpret_cast<uintptr_t>(pointer) %
                                    (uintptr_t{1} << tag_shift));
}

ferry_place place_of(const void *pointer) {
    std::lock_guard lock(machine().mutex);
    auto after = machine().allocations.upper_bound(untagged(pointer));
    if (after == machine().allocations.begin()) return FERRY_HOST;
    const auto &[start, allocation] = *--after;
    return untagged(pointer) < start + allocation.bytes ? allocation.place : FERRY_HOST;
}

char *reach(const void *pointer, ferry_place gpu) {
    ferry_place place = pointer ? place_of(pointer) : gpu;
    insist(place == gpu || place == FERRY_PINNED, "a kernel uses only its GPU's or pinned memory");
    return untagged(pointer);
}

thread_local bool is_gpus_thread;

bool must_fail() {
    std::atomic<int> &countdown = machine().until_last_failure;
    int left = is_gpus_thread ? 0 : countdown.load();
    while (left > 0 && !countdown.compare_exchange_weak(left, left - 1)) continue;
    return left > 0 && left <= machine().failures;
}

ferry_status begin_operation() {
    return must_fail() ? FY_FAIL(FERRY_DEVICE_FAILED, "the simulated GPU failed") : FERRY_OK;
}

} // namespace sim

bool device_is_simulated() { return true; }

void device_copy(void *dst, const void *src, size_t bytes) {
    memcpy(sim::untagged(dst), sim::untagged(src), bytes);
}

ferry_stream device_open_stream(ferry_place place) { return sim::open_stream(place); }
void device_close_stream(ferry_stream stream) { sim::close_stream(stream); }

void device_queue_call(ferry_stream stream, void (*function)(void *), void *argument) {
    (stream ? stream : machine().legacy[0])->push([=] { function(argument); });
}

void device_begin_capture(ferry_stream stream) {
    stream->graph.clear();
    stream->is_capturing = true;
}

size_t device_end_capture(ferry_stream stream) {
    stream->is_capturing = false;
    return stream->graph.size();
}

void device_replay(ferry_stream stream) {
    for (const auto &task : stream->graph) stream->push(task);
    stream->wait();
}

bool device_fail_after(int operations, int failures) {
    const bool has_failed = machine().until_last_failure.exchange(0) < machine().failures;
    machine().failures = failures;
    machine().until_last_failure = failures ? operations + failures - 1 : 0;
    return has_failed;
}

void device_limit_memory(int64_t more_bytes) {
    std::lock_guard lock(machine().mutex);
    machine().most_held = more_bytes < 0 ? INT64_MAX : machine().held + more_bytes;
}

int64_t device_live_allocations() {
    for (int i = 0; i < sim::gpus; i++) sim::wait_for_all(FERRY_GPU(i));
    std::lock_guard lock(machine().mutex);
    return std::count_if(
        machine().allocations.begin(), machine().allocations.end(),
        [](const auto &allocation) { return allocation.second.place != FERRY_PINNED; });
}

int64_t device_peak_bytes(ferry_place place) {
    std::lock_guard lock(machine().mutex);
    int kind = place == FERRY_PINNED;
    return std::exchange(machine().peak[kind], machine().used[kind]);
}
