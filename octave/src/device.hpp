// The one place where gpuArrays live, and their memory. All work is queued on one stream, so memory
// can be freed and reused with no wait.
#pragma once

#include <ferry/ferry.h>
#include <memory>

namespace gpu {

// Raises a failure as an Octave error.
void check(ferry_status status);
ferry_view checked(const ferry_view &view);

// The first call starts CUDA.
ferry_place place();
inline bool has_gpu() { return place() != FERRY_HOST; }
ferry_stream stream();
void wait();

// Frees every buffer, and goes on in the given place.
void reset(ferry_place next);

// Counts the resets, so that older arrays can be refused.
int generation();

// The host's memory, or what the GPU had free at the start; and what buffers leave of that.
int64_t capacity();
int64_t room();

// What the system has free now.
int64_t free_bytes();

struct Node;

struct Buffer {
    explicit Buffer(int64_t least_bytes);
    explicit Buffer(const ferry_view &adopted);
    Buffer(const Buffer &) = delete;
    Buffer &operator=(const Buffer &) = delete;
    ~Buffer();

    ferry_view owner;
    int64_t bytes;
    int size_class = -1;        // if it is small enough to be kept as a spare
    std::weak_ptr<Node> origin; // the array that it was made for
};

} // namespace gpu
