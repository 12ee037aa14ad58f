// A mock of CUDA's runtime, for machines unlike the ones at hand. Work is done as it is queued.
#pragma once

#include <cstddef>

namespace mock {

struct Gpu {
    int architecture = 0; // such as 90, for sm_90
    bool has_pools = true;
    bool is_taken = false; // in exclusive mode, by another process

    bool was_asked_for = false; // something tried to start its context
    bool is_active = false;
    unsigned long long context_id = 1;
    int launches = 0;
    int modules = 0; // loaded from NVRTC's code. Their kernels do nothing
};

extern Gpu gpus[2];

// The GPU whose context is the thread's current one, or -1.
int current_gpu();

void reset(int gpu);
size_t pinned_bytes();
int open_streams();

} // namespace mock
