// Files as stores, through libferry_io.
#include <algorithm>
#include <ferry/io.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "module.hpp"

namespace {

using Name = std::optional<std::string>;

const char *text_of(const Name &name) { return name ? name->c_str() : nullptr; }

// A file's own text need not be UTF-8.
nb::object decoded(const char *text) {
    return owned(PyUnicode_DecodeUTF8(text, static_cast<Py_ssize_t>(strlen(text)), "replace"));
}

nb::tuple fields_of(const ferry_array_info &info) {
    const int rank = info.shape.rank;
    return nb::make_tuple(decoded(info.name), decoded(info.kind), info.dtype,
                          tuple_of(info.shape.dim, rank), info.order == FERRY_COL_MAJOR,
                          tuple_of(info.chunk, rank),
                          std::vector<double>(info.spacing, info.spacing + rank),
                          decoded(info.unit), decoded(info.compression));
}

View holding(const ferry_view &owner) {
    auto memory = std::make_shared<Memory>();
    memory->place = FERRY_STORED;
    memory->release = [view = owner](const Memory &) mutable {
        without_gil([&] { ferry_free(&view); });
    };
    return {owner, memory};
}

// The spacing of each of a view's axes is that of the file's axis along which it steps.
View with_spacing(View whole, const double *spacing, const char *unit) {
    Memory &memory = *whole.memory;
    for (int a = 0; a < whole.view.shape.rank; a++)
        memory.file_axes.push_back({whole.view.shape.dim[a], whole.view.stride[a], spacing[a]});
    memory.unit = unit;
    return whole;
}

View open_file(const nb::bytes &path, const Name &name, ferry_dtype dtype,
               const std::vector<int64_t> &shape, bool is_fortran, bool is_swapped,
               int64_t offset) {
    ferry_array_info info;
    const ferry_open_options options = {
        text_of(name), &info,  dtype, shape_of(shape), is_fortran ? FERRY_COL_MAJOR : 0,
        is_swapped,    offset, {}};
    const char *text = path.c_str();
    View opened = holding(checked(without_gil([&] { return ferry_open(text, &options); })));
    opened.memory->is_read_only = true;
    return with_spacing(opened, info.spacing, info.unit);
}

View create_file(const nb::bytes &path, ferry_dtype dtype, const std::vector<int64_t> &lengths,
                 const Name &name, bool is_fortran, const std::vector<int64_t> &chunks,
                 const std::vector<double> &spacing, const std::string &unit, const Name &format) {
    const ferry_shape shape = shape_of(lengths);
    ferry_create_options options = {
        text_of(name), is_fortran ? FERRY_COL_MAJOR : 0, {}, {}, unit.c_str(), text_of(format), {}};
    std::copy_n(shape_of(chunks).dim, FERRY_MAX_RANK, options.chunk);
    std::copy_n(spacing.begin(), std::min(spacing.size(), lengths.size()), options.spacing);
    const char *text = path.c_str();
    const ferry_view created =
        checked(without_gil([&] { return ferry_create(text, dtype, shape, &options); }));
    return with_spacing(holding(created), options.spacing, options.unit);
}

// Views of it are refused from then on.
void close_file(const View &created, bool commits) {
    ferry_view owner = created.view;
    check(without_gil([&]() -> ferry_status {
        if (commits) return ferry_commit(&owner);
        ferry_free(&owner);
        return FERRY_OK;
    }));
}

nb::list list_arrays(const nb::bytes &path) {
    std::vector<ferry_array_info> arrays;
    const auto add = [](const ferry_array_info *info, void *user) -> ferry_status {
        try {
            static_cast<decltype(arrays) *>(user)->push_back(*info);
            return FERRY_OK;
        } catch (const std::bad_alloc &) { // it must not unwind through the library
            return ferry_fail(FERRY_NO_MEMORY, "no memory to list the arrays");
        }
    };
    const char *text = path.c_str();
    check(without_gil([&] { return ferry_list_arrays(text, add, &arrays); }));
    nb::list listed;
    for (const ferry_array_info &info : arrays) listed.append(fields_of(info));
    return listed;
}

nb::tuple spacing_of(const View &v) {
    std::vector<double> spacing;
    for (int a = 0; a < v.view.shape.rank; a++) {
        const int64_t stride = std::abs(v.view.stride[a]);
        FileAxis along = {0, 0, 0};
        for (const FileAxis &axis : v.memory->file_axes) {
            const bool is_alike = (axis.length > 1) == (v.view.shape.dim[a] > 1);
            if (axis.stride <= stride &&
                (axis.stride > along.stride || (axis.stride == along.stride && is_alike)))
                along = axis;
        }
        spacing.push_back(along.stride ? along.spacing * (static_cast<double>(stride) /
                                                          static_cast<double>(along.stride))
                                       : 0);
    }
    return nb::make_tuple(spacing, decoded(v.memory->unit.c_str()));
}

} // namespace

void bind_files(nb::module_ &module) {
    module.def("open_file", open_file, nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(),
               nb::arg(), nb::arg());
    module.def("create_file", create_file, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
               nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
    module.def("close_file", close_file);
    module.def("list_arrays", list_arrays);
    module.def("spacing_of", spacing_of);
}
