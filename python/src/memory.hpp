// Memory that Python objects share, and the order of the work on it. The GIL guards all of it.
#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <vector>

#include "status.hpp"

inline const auto legacy_stream = reinterpret_cast<ferry_stream>(1);
inline const auto per_thread_stream = reinterpret_cast<ferry_stream>(2);

inline bool is_gpu(ferry_place place) { return place >= FERRY_GPU(0); }

struct FileAxis {
    int64_t length, stride;
    double spacing;
};

struct Memory {
    ferry_place place = FERRY_HOST;
    std::function<void(const Memory &)> release;
    bool is_foreign = false;      // its owner would reuse it without waiting for Ferry
    bool is_exported = false;     // another library may have queued work on it
    bool has_side_stream = false; // and on a stream that a blocking call does not follow
    bool has_expired = false;     // a pipeline has taken it back
    bool must_block = false;      // its owner's stream cannot be held back any other way
    bool is_read_only = false;
    bool has_left_its_stream = false;
    bool is_written = false; // by one of Ferry's calls
    ferry_stream busy_on = nullptr;
    nb::handle tensor; // a reference to the PyTorch tensor whose autograd must hear of writes
    std::exception_ptr raised; // by a store's read or write, for the verb to raise again
    std::vector<FileAxis> file_axes;
    std::string unit; // of their spacing

    Memory() = default;
    Memory(const Memory &) = delete;
    ~Memory();

    // Waits unless work on `stream` would follow all that is pending. Null is a blocking call.
    void settle_for(ferry_stream stream);

    void begin_work(ferry_stream stream) {
        settle_for(stream);
        if (stream && place != FERRY_HOST && place != FERRY_STORED) busy_on = stream;
    }
};

struct View {
    ferry_view view;
    std::shared_ptr<Memory> memory;
};

using Views = std::vector<const View *>;

int64_t byte_count(const ferry_view &view);
ferry_shape shape_of(const std::vector<int64_t> &lengths);
ferry_place resolve_place(ferry_place place);

View allocate(ferry_dtype dtype, const ferry_shape &shape, ferry_layout layout, ferry_place place);

// Keeps other libraries' arrays alive while work that is queued on `stream` may be using them.
void hold_until_done(ferry_stream stream, const Views &views);

// Waits for that work, and lets them go.
void release_held();
