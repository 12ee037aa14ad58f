#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "casting.hpp"
#include "module.hpp"
#include "run.hpp"

using namespace nb::literals;

namespace {

ferry_view broadcast(ferry_view src, const ferry_shape &shape) {
    if (src.shape.rank == shape.rank &&
        std::equal(shape.dim, shape.dim + shape.rank, src.shape.dim))
        return src;
    while (src.shape.rank > shape.rank && src.shape.dim[0] == 1) src = ferry_index(src, 0, 0);
    return checked(ferry_broadcast(src, shape));
}

// The cast keeps src's type from rounding the elements that dst keeps.
void copy_where(const View &dst, const View &src, const ferry_view &from, nb::handle mask_object,
                ferry_stream stream) {
    const View mask = import_source(mask_object, stream);
    if (mask.view.dtype != FERRY_BOOL)
        fail(PyExc_TypeError,
             std::string("where must be bool, not ") + ferry_dtype_name(mask.view.dtype));
    const std::string formula =
        std::string("where(mask, ") + ferry_dtype_name(dst.view.dtype) + "(src), dst)";
    const ferry_operand operands[] = {
        {"mask", broadcast(mask.view, dst.view.shape)},
        {"src", from.shape.rank ? broadcast(from, dst.view.shape) : from},
        {"dst", dst.view}};
    run(stream, {&dst, &src, &mask},
        [&] { return ferry_compute(dst.view, formula.c_str(), operands, 3, nullptr, stream); });
}

void copy(nb::handle dst_object, nb::handle src_object, const char *casting, nb::handle where,
          nb::handle stream_object) {
    const ferry_stream stream = stream_of(stream_object);
    const View dst = import_destination(dst_object, stream),
               src = import_source(src_object, stream, dst.view.dtype, casting);
    const ferry_view cast = cast_source(src.view, dst.view.dtype, casting);
    if (!where.is(Py_True)) return copy_where(dst, src, cast, where, stream);
    const ferry_view from = broadcast(cast, dst.view.shape);
    run(stream, {&dst, &src}, [&] { return ferry_copy(dst.view, from, stream); });
}

std::string explain(nb::handle dst_object, nb::handle src_object) {
    const View dst = import_destination(dst_object, nullptr),
               src = import_source(src_object, nullptr);
    char text[1024];
    check(ferry_explain(dst.view, broadcast(src.view, dst.view.shape), text, sizeof text));
    return text;
}

void pad(const View &dst, const View &src, const std::vector<int64_t> &before, ferry_mode mode,
         double value, nb::handle stream_object) {
    const ferry_stream stream = stream_of(stream_object);
    const ferry_view from = cast_source(src.view, dst.view.dtype, "same_kind");
    ferry_pad_options options = {mode, value, {}, {}};
    std::copy_n(shape_of(before).dim, FERRY_MAX_RANK, options.before);
    run(stream, {&dst, &src}, [&] { return ferry_pad(dst.view, from, &options, stream); });
}

void pad_constant(const View &dst, const View &src, const std::vector<int64_t> &before,
                  const View &values, nb::handle stream_object) {
    const ferry_stream stream = stream_of(stream_object);
    const ferry_view from = cast_source(src.view, dst.view.dtype, "same_kind");
    const ferry_shape widths = shape_of(before);
    run(stream, {&dst, &src},
        [&] { return ferry_pad_constant(dst.view, from, widths.dim, values.view, stream); });
}

ferry_fft_options fft_options(ferry_fft_kind kind, const std::vector<int64_t> &axes,
                              int64_t real_length, ferry_norm norm, ferry_place place) {
    const ferry_shape listed = shape_of(axes);
    ferry_fft_options options = {kind, listed.rank, {}, real_length, norm, place, {}};
    for (int i = 0; i < listed.rank; i++) options.axes[i] = static_cast<int32_t>(listed.dim[i]);
    return options;
}

// The part of src that is read, the result's shape, and the real length.
nb::tuple fft_shapes(View src, ferry_fft_kind kind, const std::vector<int64_t> &axes,
                     const std::vector<int64_t> &lengths) {
    ferry_fft_options options = fft_options(kind, axes, 0, FERRY_NORM_BACKWARD, FERRY_AUTO);
    ferry_shape result = {};
    check(ferry_fft_shapes(&result, &src.view.shape,
                           lengths.empty() ? nullptr : shape_of(lengths).dim, &options));
    return nb::make_tuple(src, tuple_of(result.dim, result.rank), options.real_length);
}

void fft(const View &dst, const View &src, ferry_fft_kind kind, const std::vector<int64_t> &axes,
         int64_t real_length, ferry_norm norm, ferry_place place, nb::handle stream_object) {
    const ferry_stream stream = stream_of(stream_object);
    const ferry_fft_options options = fft_options(kind, axes, real_length, norm, place);
    run(stream, {&dst, &src}, [&] { return ferry_fft(dst.view, src.view, &options, stream); });
}

std::string explain_fft(const View &dst, const View &src, ferry_fft_kind kind,
                        const std::vector<int64_t> &axes, int64_t real_length, ferry_norm norm,
                        ferry_place place) {
    const ferry_fft_options options = fft_options(kind, axes, real_length, norm, place);
    char text[1024];
    check(ferry_explain_fft(dst.view, src.view, &options, text, sizeof text));
    return text;
}

void wait(nb::handle stream_object) {
    const ferry_stream stream = stream_of(stream_object);
    check(
        without_gil([&] { return stream ? ferry_wait(stream) : ferry_wait_place(FERRY_PINNED); }));
    release_held();
}

struct Texture {
    ferry_texture texture = {};
    View order = {{}, std::make_shared<Memory>()}; // only to order the work on it

    Texture(const View &src, ferry_filter filter, ferry_mode mode, double value,
            ferry_place place) {
        const ferry_texture_options options = {filter, mode, value, place, {}};
        run(nullptr, {&order, &src},
            [&] { return ferry_texture_create(&texture, src.view, &options); });
        order.memory->place = texture.place;
        order.memory->release = [copy = texture](const Memory &) mutable {
            without_gil([&] { ferry_texture_free(&copy); });
        };
    }

    void update(const View &src, nb::handle stream_object) {
        const ferry_stream stream = stream_of(stream_object);
        run(stream, {&order, &src},
            [&] { return ferry_texture_update(texture, src.view, stream); });
    }

    void sample(const View &dst, const View &coordinates, nb::handle stream_object) {
        const ferry_stream stream = stream_of(stream_object);
        run(stream, {&dst, &order, &coordinates},
            [&] { return ferry_sample(dst.view, texture, coordinates.view, stream); });
    }
};

constexpr const char *copy_doc =
    "Copies src into dst, as numpy.copyto does, wherever each of them lives.\n\n"
    "With casting='unsafe', Ferry's rule applies instead of NumPy's: values round to the nearest\n"
    "integer, halves away from zero, and saturate; NaN gives 0; complex to real is refused.\n"
    "With a mask for `where`, only the elements where that is true change.\n"
    "With a stream, the copy is ordered on it and may return early.";

} // namespace

void bind_verbs(nb::module_ &module) {
    const auto stream = "stream"_a.none();
    module.def("copy", copy, "dst"_a.none(), "src"_a.none(), nb::kw_only(),
               "casting"_a = "same_kind", "where"_a = nb::bool_(true), "stream"_a = nb::none(),
               copy_doc);
    module.def("explain", explain, "dst"_a, "src"_a, "The route that copy(dst, src) would take.");
    module.def("wait", wait, "stream"_a = nb::none(),
               "Waits for a stream, or for every GPU in use.");
    module.def("pad", pad, "dst"_a, "src"_a, "before"_a, "mode"_a, "value"_a, stream);
    module.def("pad_constant", pad_constant, "dst"_a, "src"_a, "before"_a, "values"_a, stream);
    module.def("fft_shapes", fft_shapes);
    module.def("fft", fft, "dst"_a, "src"_a, "kind"_a, "axes"_a, "real_length"_a, "norm"_a,
               "place"_a, stream);
    module.def("explain_fft", explain_fft);
    module.def("fast_size", ferry_fft_fast_size);
    nb::class_<Texture>(module, "Texture")
        .def(nb::init<const View &, ferry_filter, ferry_mode, double, ferry_place>())
        .def_prop_ro("dtype", [](const Texture &t) { return t.texture.dtype; })
        .def_prop_ro("place", [](const Texture &t) { return t.texture.place; })
        .def("update", &Texture::update, "src"_a, stream)
        .def("sample", &Texture::sample, "dst"_a, "coordinates"_a, stream);
}
