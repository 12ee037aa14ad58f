#include <dlfcn.h>
#include <execinfo.h>
#include <string_view>

#include "dlpack.hpp"
#include "interop.hpp"

namespace {

template <class Managed>
struct Export {
    Managed managed;
    View kept;
    int64_t strides[FERRY_MAX_RANK];
};

template <class Managed>
void destroy_unless_consumed(PyObject *capsule) {
    if (!PyCapsule_IsValid(capsule, Managed::name)) return;
    auto *managed = static_cast<Managed *>(PyCapsule_GetPointer(capsule, Managed::name));
    managed->deleter(managed);
}

template <class Managed>
nb::object capsule_of(const View &source, uint64_t flags) {
    auto made = std::make_unique<Export<Managed>>(Export<Managed>{{}, source, {}});
    ferry_view &view = made->kept.view;
    const auto size = static_cast<int64_t>(ferry_dtype_size(view.dtype));
    const bool is_empty = byte_count(view) == 0;
    for (int a = 0; a < view.shape.rank; a++) {
        if (view.stride[a] % size != 0 && view.shape.dim[a] > 1)
            fail(PyExc_BufferError, "DLPack cannot express a stride that is not whole elements");
        // PyTorch aborts on a negative stride, even one that is never used.
        made->strides[a] =
            (view.shape.dim[a] > 1 && !is_empty ? view.stride[a] : std::abs(view.stride[a])) / size;
    }
    // Pinned memory passes as the CPU's, which every consumer takes.
    const bool on_gpu = is_gpu(view.place);
    made->managed.dl_tensor = {view.data,
                               on_gpu ? kDLCUDA : kDLCPU,
                               on_gpu ? view.place - FERRY_GPU(0) : 0,
                               view.shape.rank,
                               dlpack_type(view.dtype),
                               view.shape.dim,
                               made->strides,
                               0};
    made->managed.manager_ctx = made.get();
    made->managed.deleter = [](Managed *managed) {
        delete static_cast<Export<Managed> *>(managed->manager_ctx);
    };
    if constexpr (std::is_same_v<Managed, DLManagedTensorVersioned>) {
        made->managed.major = 1;
        made->managed.flags = flags;
    }
    nb::object capsule =
        owned(PyCapsule_New(&made->managed, Managed::name, destroy_unless_consumed<Managed>));
    static_cast<void>(made.release()); // NOLINT(bugprone-unused-return-value): the capsule has it
    return capsule;
}

const void *library_of(const void *address, std::string_view *name = nullptr) {
    Dl_info found = {};
    if (dladdr(address, &found) && name) *name = found.dli_fname;
    return found.dli_fbase;
}

} // namespace

nb::object export_capsule(const View &view, bool is_versioned, bool is_copy) {
    const bool is_read_only = view.memory->is_read_only;
    if (is_versioned)
        return capsule_of<DLManagedTensorVersioned>(
            view, (is_read_only ? DLPACK_FLAG_BITMASK_READ_ONLY : 0) |
                      (is_copy ? DLPACK_FLAG_BITMASK_IS_COPIED : 0));
    if (is_read_only)
        fail(PyExc_BufferError, "the array is read-only, which only DLPack 1 can say");
    return capsule_of<DLManagedTensor>(view, 0);
}

bool is_called_by_pytorch() {
    const void *python = library_of(reinterpret_cast<void *>(PyObject_GetAttr)),
               *own = library_of(reinterpret_cast<void *>(is_called_by_pytorch));
    void *frames[32];
    for (int i = 0, count = backtrace(frames, 32); i < count; i++) {
        std::string_view name;
        const void *library = library_of(frames[i], &name);
        if (library != python && library != own) return name.find("libtorch") != name.npos;
    }
    return false;
}
