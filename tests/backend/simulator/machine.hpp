// Two simulated GPUs. Each stream is a thread, and a GPU's addresses carry a tag that makes them
// fault on the host and on the other GPU.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

extern "C" {
#include "backend/table.h"
}

struct CUstream_st {
    using Task = std::function<void()>;

    explicit CUstream_st(ferry_place owner);
    ~CUstream_st();
    void push(Task task);
    bool is_idle();
    void drain(); // waits for the tasks queued so far, even during a capture
    void wait();

    const ferry_place place;
    bool is_capturing = false;
    std::vector<Task> graph;

  private:
    void run();

    std::mutex mutex;
    std::condition_variable changed;
    std::deque<Task> tasks;
    size_t tasks_done = 0;
    bool is_closing = false;
    std::thread thread;
};

namespace sim {

constexpr int gpus = 2;

// Aborts: a broken rule must not pass for an error that a test expects.
void insist(bool condition, const char *rule);

CUstream_st &stream_of(fy_queue queue);
ferry_stream open_stream(ferry_place place);
void close_stream(ferry_stream stream);
void wait_for_all(ferry_place place);

char *allocate(ferry_place place, int64_t bytes, bool is_scratch);
void release(char *memory);
int64_t free_bytes();
ferry_place place_of(const void *pointer);
char *untagged(const void *pointer);

// The host address of memory that a kernel on `gpu` may use.
char *reach(const void *pointer, ferry_place gpu);

// Counts one operation, and fails it if a test has asked for that.
bool must_fail();
ferry_status begin_operation();
extern thread_local bool is_gpus_thread;

ferry_status launch(fy_queue queue, const fy_local_plan *plan);
ferry_status launch_sweep(fy_queue queue, const fy_sweep_plan *given);
ferry_status launch_pad(fy_queue queue, const ferry_view *dst, const ferry_view *src,
                        const fy_border *border, bool *is_done);

} // namespace sim
