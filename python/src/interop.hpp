// Arrays of other libraries, in and out.
#pragma once

#include "memory.hpp"

// None gives null, and CUDA's stream 0 gives the legacy stream.
ferry_stream stream_of(nb::handle stream);

// Any array, made ready for work on the stream. For lists, scalars and the like, `memory` is null.
View import_array(nb::handle object, ferry_stream stream);

// The same, but NumPy makes an array of anything else. `like` is the destination's type, or 0.
View import_source(nb::handle object, ferry_stream stream, ferry_dtype like = 0,
                   const char *casting = "unsafe");
View import_destination(nb::handle object, ferry_stream stream);

// Takes a _stores.Adapter.
View import_store(nb::handle adapter);

// While it lives, keeps the views' stores on this thread if that holds a lock which they need.
class StoreThreads {
  public:
    explicit StoreThreads(const Views &views);
    StoreThreads(const StoreThreads &) = delete;
    ~StoreThreads();

  private:
    bool has_changed = false;
};

nb::object export_capsule(const View &view, bool is_versioned, bool is_copy);

// Whether the nearest native caller, beyond the interpreter and this module, is PyTorch.
bool is_called_by_pytorch();

// Records that a call has written the view, and tells its owner if that keeps count.
void note_write(const View &view);
