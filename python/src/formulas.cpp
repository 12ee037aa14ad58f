// ferry_compute, with NumPy's ways to line up ranks and to name the axes of a reduction.
#include <algorithm>
#include <cstring>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "module.hpp"
#include "run.hpp"

namespace {

// A bit for each axis.
using Axes = uint32_t;
using AxisList = std::optional<std::vector<int64_t>>;

ferry_view whole_number(nb::handle object) {
    int overflow = 0;
    const int64_t value = PyLong_AsLongLongAndOverflow(object.ptr(), &overflow);
    if (!overflow) return ferry_number(&value, FERRY_I64);
    if (uint64_t large = 0; nb::try_cast(object, large)) return ferry_number(&large, FERRY_U64);
    const auto real = nb::cast<double>(owned(PyNumber_Float(object.ptr())));
    return ferry_number(&real, FERRY_F64);
}

// As in NumPy 2, only Python's own numbers take the type of what they meet. They have no memory.
View import_operand(nb::handle object, ferry_stream stream) {
    PyObject *const given = object.ptr();
    if (PyBool_Check(given)) {
        const bool value = given == Py_True;
        return {ferry_number(&value, FERRY_BOOL), nullptr};
    }
    if (PyLong_CheckExact(given)) return {whole_number(object), nullptr};
    if (!PyFloat_CheckExact(given) && !PyComplex_CheckExact(given))
        return import_source(object, stream);
    const double value[] = {PyComplex_RealAsDouble(given), PyComplex_ImagAsDouble(given)};
    return {ferry_number(value, PyFloat_CheckExact(given) ? FERRY_F64 : FERRY_C128), nullptr};
}

// C would take the text to end at a null character.
const char *text_of(nb::handle string) {
    Py_ssize_t size = 0;
    const char *text = PyUnicode_AsUTF8AndSize(string.ptr(), &size);
    if (!text) throw nb::python_error();
    if (strlen(text) != static_cast<size_t>(size))
        fail(PyExc_ValueError, "a formula or a name holds a null character");
    return text;
}

// The view with an axis of length 1 at each of the given places.
ferry_view with_unit_axes(const ferry_view &view, int rank, Axes added) {
    ferry_view result = view;
    result.shape.rank = rank;
    for (int a = 0, own = 0; a < rank; a++) {
        const bool is_added = added >> a & 1;
        result.shape.dim[a] = is_added ? 1 : view.shape.dim[own];
        result.stride[a] = is_added ? 0 : view.stride[own++];
    }
    return result;
}

Axes axes_of(const std::vector<int64_t> &listed, int rank) {
    Axes axes = 0;
    for (const int64_t axis : listed) {
        if (axis < -rank || axis >= rank)
            fail(PyExc_ValueError, "axis " + std::to_string(axis) +
                                       " is out of bounds for an array of " + std::to_string(rank) +
                                       " axes");
        const Axes bit = Axes{1} << (axis + rank) % rank;
        if (axes & bit) fail(PyExc_ValueError, "axis " + std::to_string(axis) + " is repeated");
        axes |= bit;
    }
    return axes;
}

ferry_shape reduced_shape(const ferry_shape &whole, Axes reduced, bool keeps_axes) {
    ferry_shape shape = {};
    for (int a = 0; a < whole.rank; a++)
        if (keeps_axes || !(reduced >> a & 1))
            shape.dim[shape.rank++] = reduced >> a & 1 ? 1 : whole.dim[a];
    return shape;
}

void check_out(const View &out, const ferry_shape &shape) {
    const ferry_shape &own = out.view.shape;
    if (std::equal(own.dim, own.dim + own.rank, shape.dim, shape.dim + shape.rank)) return;
    const nb::str message("out has the shape {}, but the result has {}");
    fail(PyExc_ValueError,
         message.format(tuple_of(own.dim, own.rank), tuple_of(shape.dim, shape.rank)).c_str());
}

// Whether no other library can see the work, so that nothing but Ferry has to wait for it.
bool is_private(const Views &views) {
    return std::all_of(views.begin(), views.end(), [&](const View *view) {
        const Memory &memory = *view->memory;
        return is_gpu(memory.place) && memory.place == views.front()->memory->place &&
               !memory.is_foreign && !memory.is_exported && memory.release;
    });
}

struct Request {
    const char *formula;
    ferry_dtype dtype; // 0 for the formula's own
    nb::handle out;
    const AxisList &axes;
    bool keeps_axes;
    std::optional<ferry_place> place; // none for that of the operands
    ferry_stream stream;
    bool may_return_early;
};

// The view that the library writes, which has the operands' rank. It allocates dst if there is
// none.
ferry_view destination_of(const Request &request, const ferry_formula_info &info, ferry_place place,
                          View &dst) {
    if (!info.is_reduction && (request.axes || request.keeps_axes))
        fail(PyExc_ValueError,
             "axis and keepdims are for a formula whose outermost call is a reduction");
    const Axes reduced = request.axes        ? axes_of(*request.axes, info.shape.rank)
                         : info.is_reduction ? ~Axes{0}
                                             : 0;
    const ferry_shape shape = reduced_shape(info.shape, reduced, request.keeps_axes);
    if (!dst.memory)
        dst = allocate(request.dtype ? request.dtype : info.dtype, shape, FERRY_ROW_MAJOR, place);
    else if (info.is_reduction)
        check_out(dst, shape);
    if (!info.is_reduction || request.keeps_axes) return dst.view;
    return with_unit_axes(dst.view, info.shape.rank, reduced);
}

View compute(const Request &request, const char *const *names, const nb::tuple &objects) {
    const size_t count = objects.size();
    View dst = request.out.is_none() ? View{} : import_destination(request.out, request.stream);
    std::vector<View> imported(count);
    std::vector<ferry_operand> operands(count);
    Views views;
    views.reserve(1 + count);
    views.push_back(&dst);
    for (size_t i = 0; i < count; i++) {
        imported[i] = import_operand(objects[i], request.stream);
        operands[i] = {names[i], imported[i].view};
        if (imported[i].memory) views.push_back(&imported[i]);
    }
    ferry_formula_info info;
    check(ferry_inspect_formula(&info, request.formula, operands.data(), static_cast<int>(count)));

    ferry_compute_options options = {request.place.value_or(FERRY_AUTO), {}};
    if (request.place == FERRY_AUTO && !is_gpu(dst.view.place) && !is_gpu(info.place))
        options.place = resolve_place(FERRY_AUTO);
    const ferry_view to =
        destination_of(request, info, options.place ? options.place : info.place, dst);
    for (ferry_operand &operand : operands) {
        const int missing = to.shape.rank - operand.view.shape.rank;
        if (operand.view.shape.rank > 0 && missing > 0)
            operand.view = with_unit_axes(operand.view, to.shape.rank, (Axes{1} << missing) - 1);
    }
    const ferry_stream stream =
        request.may_return_early && is_private(views) ? legacy_stream : request.stream;
    run(stream, views, [&] {
        return ferry_compute(to, request.formula, operands.data(), static_cast<int>(count),
                             &options, stream);
    });
    return dst;
}

// For ferry.compute.
View compute_named(nb::handle formula, const nb::tuple &names, const nb::tuple &operands,
                   ferry_dtype dtype, nb::handle out, const AxisList &axes, bool keeps_axes,
                   std::optional<ferry_place> place, nb::handle stream) {
    std::vector<const char *> texts;
    for (const nb::handle name : names) texts.push_back(text_of(name));
    return compute(
        {text_of(formula), dtype, out, axes, keeps_axes, place, stream_of(stream), false},
        texts.data(), operands);
}

// For Array's operators and methods, whose one or two operands are a and b.
View evaluate(const char *formula, const nb::tuple &operands, ferry_dtype dtype, nb::handle out,
              const AxisList &axes, bool keeps_axes) {
    static const char *const names[] = {"a", "b"};
    return compute({formula, dtype, out, axes, keeps_axes, std::nullopt, nullptr, true}, names,
                   operands);
}

} // namespace

void bind_formulas(nb::module_ &module) {
    using namespace nb::literals;
    const auto any = nb::arg().none();
    module.def("compute", compute_named, any, any, any, any, any, any, any, any, any);
    module.def("evaluate", evaluate, "formula"_a, "operands"_a, "dtype"_a, "out"_a = nb::none(),
               "axes"_a = nb::none(), "keeps_axes"_a = false);
}
