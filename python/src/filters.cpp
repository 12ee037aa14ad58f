// The filters. Python has checked that each list has an entry for every axis.
#include <nanobind/stl/vector.h>

#include "module.hpp"
#include "run.hpp"

using namespace nb::literals;

namespace {

using Numbers = std::vector<int64_t>;

template <class Entry>
void set_axes(Entry (&entries)[FERRY_MAX_RANK], const Numbers &given) {
    const ferry_shape listed = shape_of(given);
    for (int a = 0; a < listed.rank; a++)
        entries[a] = static_cast<Entry>(std::clamp<int64_t>(
            listed.dim[a], std::numeric_limits<Entry>::min(), std::numeric_limits<Entry>::max()));
}

template <class Options>
Options with_mode(ferry_mode mode, double value) {
    Options options = {};
    options.mode = mode;
    options.value = value;
    return options;
}

void convolve(const View &dst, const View &src, const View &kernel, const Numbers &origin,
              ferry_method method, ferry_mode mode, double value) {
    auto options = with_mode<ferry_convolve_options>(mode, value);
    set_axes(options.origin, origin);
    options.method = method;
    run(nullptr, {&dst, &src, &kernel},
        [&] { return ferry_convolve(dst.view, src.view, kernel.view, &options, nullptr); });
}

void gaussian(const View &dst, const View &src, const std::vector<double> &sigma,
              const Numbers &order, const Numbers &size, ferry_mode mode, double value) {
    auto options = with_mode<ferry_gaussian_options>(mode, value);
    set_axes(options.order, order);
    set_axes(options.size, size);
    run(nullptr, {&dst, &src},
        [&] { return ferry_gaussian(dst.view, src.view, sigma.data(), &options, nullptr); });
}

// The footprint is a row-major NumPy array of bools.
void median(const View &dst, const View &src, const Numbers &size, const View *footprint,
            const Numbers &origin, ferry_mode mode, double value) {
    auto options = with_mode<ferry_median_options>(mode, value);
    set_axes(options.origin, origin);
    if (footprint) options.footprint = static_cast<const uint8_t *>(footprint->view.data);
    run(nullptr, {&dst, &src},
        [&] { return ferry_median(dst.view, src.view, size.data(), &options, nullptr); });
}

void affine(const View &dst, const View &src, const std::vector<double> &matrix,
            ferry_filter filter, bool is_bounded, bool is_prefiltered, ferry_mode mode,
            double value) {
    auto options = with_mode<ferry_affine_options>(mode, value);
    options.filter = filter;
    options.is_bounded = is_bounded;
    options.is_prefiltered = is_prefiltered;
    run(nullptr, {&dst, &src},
        [&] { return ferry_affine(dst.view, src.view, matrix.data(), &options, nullptr); });
}

void deconvolve(const View &dst, const View &src, const View &psf, int32_t iterations,
                ferry_mode mode, double value, ferry_place place, nb::handle stream_object) {
    const ferry_stream stream = stream_of(stream_object);
    const ferry_deconvolve_options options = {iterations, mode, value, place, {}};
    run(stream, {&dst, &src, &psf},
        [&] { return ferry_deconvolve(dst.view, src.view, psf.view, &options, stream); });
}

} // namespace

void bind_filters(nb::module_ &module) {
    module.def("convolve", convolve);
    module.def("gaussian", gaussian);
    module.def("median", median, "dst"_a, "src"_a, "size"_a, "footprint"_a.none(), "origin"_a,
               "mode"_a, "value"_a);
    module.def("affine", affine);
    module.def("deconvolve", deconvolve, "dst"_a, "src"_a, "psf"_a, "iterations"_a, "mode"_a,
               "value"_a, "place"_a, "stream"_a.none());
}
