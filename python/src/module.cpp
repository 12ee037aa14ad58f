#include "module.hpp"

#include <nanobind/stl/vector.h>

nb::tuple tuple_of(const int64_t *values, int count) {
    return nb::tuple(nb::cast(std::vector<int64_t>(values, values + count)));
}

namespace {

// The Python side has kept it within the parent.
View derive(const View &parent, int64_t offset, const std::vector<int64_t> &shape,
            const std::vector<int64_t> &strides) {
    View child = parent;
    child.view.data = static_cast<char *>(parent.view.data) + offset;
    child.view.shape = shape_of(shape);
    std::copy_n(strides.begin(), std::min(strides.size(), shape.size()), child.view.stride);
    return child;
}

// A part of each element, as another type.
View retype(View view, ferry_dtype dtype, int64_t offset) {
    if (view.view.data) view.view.data = static_cast<char *>(view.view.data) + offset;
    view.view.dtype = dtype;
    return view;
}

// The start of a dense array, as bytes. Writing them does not count as writing the array.
View first_bytes(const View &dense, int64_t most) {
    View head = {dense.view, std::make_shared<Memory>()};
    head.view.dtype = FERRY_U8;
    head.view.shape = shape_of({std::min(most, byte_count(dense.view))});
    head.view.stride[0] = 1;
    head.memory->place = dense.view.place;
    return head;
}

// Another library is about to use it on this stream. -1 asks for no wait.
void share(const View &view, intptr_t handle) {
    if (view.view.place == FERRY_STORED) fail(PyExc_BufferError, "a store has no memory to share");
    const auto stream = reinterpret_cast<ferry_stream>(handle);
    if (handle != -1 || view.memory->has_expired) view.memory->settle_for(stream);
    view.memory->is_exported = true;
    // Whatever stream it names now, the library may go on to use others.
    view.memory->has_side_stream |= is_gpu(view.view.place);
    view.memory->has_left_its_stream |= stream != view.memory->busy_on;
}

} // namespace

void bind_views(nb::module_ &module) {
    nb::class_<View>(module, "View")
        .def_prop_ro("address",
                     [](const View &v) { return reinterpret_cast<uintptr_t>(v.view.data); })
        .def_prop_ro("shape",
                     [](const View &v) { return tuple_of(v.view.shape.dim, v.view.shape.rank); })
        .def_prop_ro("strides",
                     [](const View &v) { return tuple_of(v.view.stride, v.view.shape.rank); })
        .def_prop_ro("dtype", [](const View &v) { return v.view.dtype; })
        .def_prop_ro("place", [](const View &v) { return v.view.place; })
        .def_prop_ro("is_read_only", [](const View &v) { return v.memory->is_read_only; })
        .def_prop_ro("is_written", [](const View &v) { return v.memory->is_written; })
        .def_prop_ro("is_exported", [](const View &v) { return v.memory->is_exported; })
        .def("derive", derive)
        .def("retype", retype)
        .def("reshape",
             [](const View &v, const std::vector<int64_t> &shape) {
                 return View{checked(ferry_reshape(v.view, shape_of(shape), FERRY_ROW_MAJOR)),
                             v.memory};
             })
        .def("first_bytes", first_bytes)
        .def("adopt", [](const View &v) { v.memory->has_side_stream |= v.memory->is_foreign; })
        .def("share", share)
        .def("capsule", export_capsule);

    using namespace nb::literals;
    module.def(
        "source",
        [](nb::handle object, nb::handle stream, ferry_dtype like) {
            return import_source(object, stream_of(stream), like);
        },
        "object"_a.none(), "stream"_a.none(), "like"_a = 0);
    module.def(
        "existing",
        [](nb::handle object, nb::handle stream) {
            View array = import_array(object, stream_of(stream));
            return array.memory ? nb::cast(std::move(array)) : nb::none();
        },
        "object"_a.none(), "stream"_a.none());
    module.def(
        "destination",
        [](nb::handle object, nb::handle stream) {
            return import_destination(object, stream_of(stream));
        },
        "object"_a.none(), "stream"_a.none());
    module.def("allocate", [](ferry_dtype dtype, const std::vector<int64_t> &shape, bool is_fortran,
                              ferry_place place) {
        return allocate(dtype, shape_of(shape), is_fortran ? FERRY_COL_MAJOR : FERRY_ROW_MAJOR,
                        place);
    });
    module.def("is_called_by_pytorch", is_called_by_pytorch);
    module.def("resolve_place", resolve_place);
    module.def("free_cached", ferry_free_cached, nb::call_guard<GilReleased>(),
               "Frees the memory that Ferry keeps for new arrays.");
}

NB_MODULE(_core, module) {
    nb::set_leak_warnings(false); // other libraries may hold exports until the process ends
    wait_for_calls_at_exit();
    bind_views(module);
    bind_verbs(module);
    bind_formulas(module);
    bind_filters(module);
    bind_files(module);
    bind_blocks(module);
    bind_pipelines(module);
    module.def("version", ferry_version);
    module.def("gpu_count", ferry_gpu_count, nb::call_guard<GilReleased>(),
               "The number of usable GPUs.");
}
