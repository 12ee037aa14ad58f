#include "device.hpp"

#include <array>
#include <unistd.h>
#include <unordered_set>
#include <vector>

#include "gpu.hpp"
#include "interpreter.hpp"

namespace gpu {
namespace {

ferry_place current_place = FERRY_AUTO;
int resets = 0;
int64_t first_free = 0, allocated = 0;

// It is not destroyed at exit, when variables may still hold buffers.
auto &buffers = *new std::unordered_set<Buffer *>;

// Small buffers come in powers of two, and are kept here. Ferry's cache would record and query an
// event for each, which costs as much as a kernel and which one stream does not need.
constexpr int least_size_class = 9, most_size_class = 16;
constexpr int64_t most_spare_bytes = 16 << 20;
auto &spares = *new std::array<std::vector<ferry_view>, most_size_class + 1>;
int64_t spare_bytes = 0;

int size_class_of(int64_t bytes) {
    int size_class = least_size_class;
    while (size_class <= most_size_class && bytes > 1 << size_class) size_class++;
    return size_class <= most_size_class ? size_class : -1;
}

ferry_view take_memory(int64_t bytes) {
    const int size_class = size_class_of(bytes);
    if (size_class >= 0) bytes = 1 << size_class;
    if (size_class < 0 || spares[size_class].empty())
        return checked(ferry_alloc(FERRY_U8, FERRY_SHAPE(bytes), FERRY_COL_MAJOR, place()));
    const ferry_view spare = spares[size_class].back();
    spares[size_class].pop_back();
    spare_bytes -= bytes;
    return spare;
}

int64_t bytes_in_pages(int name) { return sysconf(name) * sysconf(_SC_PAGESIZE); }

void enter(ferry_place wanted) {
    check(ferry_resolve_place(&wanted));
    if (wanted != FERRY_HOST) check(select_gpu(wanted - FERRY_GPU(0)));
    current_place = wanted;
    first_free = has_gpu() ? free_bytes() : bytes_in_pages(_SC_PHYS_PAGES);
}

void release(Buffer &buffer) {
    allocated -= buffer.bytes;
    if (buffer.size_class >= 0 && spare_bytes + buffer.bytes <= most_spare_bytes) {
        spares[buffer.size_class].push_back(buffer.owner);
        spare_bytes += buffer.bytes;
    } else {
        ferry_free_async(&buffer.owner, stream());
    }
    buffer.owner = {};
    buffer.bytes = 0;
    buffer.size_class = -1;
}

} // namespace

void check(ferry_status status) {
    if (status == FERRY_OK) return;
    if (status == FERRY_NO_MEMORY)
        error_with_id("ferry:noMemory", "gpuArray: out of memory: %s", ferry_error());
    error_with_id(status == FERRY_NO_DEVICE ? "ferry:noDevice" : "ferry:failed", "gpuArray: %s",
                  ferry_error());
}

ferry_view checked(const ferry_view &view) {
    check(view.status);
    return view;
}

ferry_place place() {
    if (current_place == FERRY_AUTO) enter(FERRY_AUTO);
    return current_place;
}

// cudaStreamLegacy is the default stream, but unlike NULL it lets a verb return early.
ferry_stream stream() { return has_gpu() ? reinterpret_cast<ferry_stream>(1) : nullptr; }

void wait() { check(ferry_wait_place(place())); }

void reset(ferry_place next) {
    for (Buffer *buffer : buffers) release(*buffer);
    for (std::vector<ferry_view> &of_one_size : spares) {
        for (ferry_view &spare : of_one_size) ferry_free_async(&spare, stream());
        of_one_size.clear();
    }
    spare_bytes = 0;
    ferry_free_cached();
    resets++;
    enter(next);
}

int generation() { return resets; }

int64_t capacity() {
    place();
    return first_free;
}

int64_t room() { return capacity() - allocated; }

int64_t free_bytes() {
    int64_t bytes = bytes_in_pages(_SC_AVPHYS_PAGES);
    if (has_gpu()) check(read_free_bytes(bytes));
    return bytes;
}

Buffer::Buffer(int64_t least_bytes) : Buffer(take_memory(least_bytes)) {
    size_class = size_class_of(bytes);
}

Buffer::Buffer(const ferry_view &adopted)
    : owner(adopted), bytes(ferry_byte_count(adopted.dtype, adopted.shape)) {
    ferry_detach(owner);
    buffers.insert(this);
    allocated += bytes;
}

Buffer::~Buffer() {
    release(*this);
    buffers.erase(this);
}

} // namespace gpu
