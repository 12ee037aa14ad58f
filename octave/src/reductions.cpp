// Reductions, which end a fused tree. They also take MATLAB's 'all' and lists of dimensions.
#include "commands.hpp"
#include "elementwise.hpp"
#include "fusion.hpp"
#include "subscripts.hpp"
#include "value.hpp"

namespace gpu {
namespace {

// The size of the result, where argument i says what is reduced.
dim_vector reduced_dims(const Request &request, int i, const Node &x) {
    require(request.count() <= i + 1);
    if (i == request.count() || request[i].numel() == 1)
        return with_length(x.dims, request.axis(i, x), 1);
    if (request[i].is_string()) {
        require(request[i].string_value() == "all");
        return {1, 1};
    }
    require(request[i].isnumeric() && request[i].numel() > 1);
    const NDArray axes = request[i].array_value();
    dim_vector dims = x.dims;
    for (int k = 0; k < axes.numel(); k++) {
        const octave_value_list one = ovl(axes(k));
        dims = with_length(dims, Request{request.name, one, 1}.axis(0, x), 1);
    }
    return dims;
}

// Octave's all() does so where it takes up to 8 elements that are not next to each other.
bool counts_nan_as_false(const Request &request, const Node &x) {
    if (request.count() > 1 && request[1].numel() > 1) return false;
    const ferry_shape shape = around(x.dims, request.axis(1, x));
    return shape.dim[0] > 1 && shape.dim[1] <= 8;
}

NodePtr multiplied(NodePtr x, const dim_vector &dims) {
    for (int axis = 0; axis < dims.ndims(); axis++)
        if (dims(axis) == 1) x = multiplied_along(x, axis);
    return dims.numel() == 1 ? multiplied_along(reshaped(x, {x->count(), 1}), 0) : x;
}

NodePtr added(const std::string &name, NodePtr x, ferry_dtype to_class, const dim_vector &dims) {
    if (name == "sumsq") {
        x = lazily("real($0)**2+imag($0)**2", to_class, to_class, {x});
        x->is_nonnegative = true;
    }
    // A formula's sum of smaller integers is exact.
    if (is_64_bit_integer(x->dtype)) x = converted(x, to_class);
    NodePtr result = reduced(name == "mean" ? "mean" : "sum", x,
                             with_parts(to_class, is_complex(x->dtype)), dims);
    result->is_nonnegative = x->is_nonnegative;
    return result;
}

// What min and max go by, with a NaN as the last choice.
NodePtr ranking_of(const NodePtr &x, bool takes_largest) {
    if (!is_float(x->dtype)) return x;
    const std::string size = is_complex(x->dtype) ? "abs($0)" : "$0";
    return lazily(std::string("where(isnan($0),") + (takes_largest ? "-" : "") + "inf," + size +
                      ")",
                  class_of(x->dtype), 0, {x});
}

// Of complex numbers of the extreme size, the angle decides.
NodePtr ranking_by_angle(const NodePtr &x, bool takes_largest, const dim_vector &dims) {
    const ferry_dtype real = class_of(x->dtype);
    const NodePtr sizes = ranking_of(x, takes_largest);
    dense_view(sizes);
    const NodePtr best = reduced(takes_largest ? "max" : "min", sizes, real, dims);
    return lazily(std::string("where(($1==$2)&~isnan($0),atan2(imag($0)+0,real($0)),") +
                      (takes_largest ? "-inf)" : "inf)"),
                  real, 0, {x, sizes, best});
}

// The elements at the given positions along the middle axis.
NodePtr picked(const NodePtr &x, const NodePtr &positions) {
    const auto inner = static_cast<double>(x->length(0)),
               length = static_cast<double>(x->length(1));
    const NodePtr indices = allocate(FERRY_I64, positions->dims);
    write(view_of(*indices, 3),
          lazily("index(0)+$1*$0+$2*index(2)", FERRY_I64, 0,
                 {positions, constant(inner, FERRY_I64), constant(inner * length, FERRY_I64)}));
    NodePtr values = allocate(x->dtype, positions->dims);
    const kernels::Selection selection = {
        1, {{reinterpret_cast<const int64_t *>(indices->data), 0, 0, indices->count(), 1}}};
    check(kernels::gather(view_of(*values), dense_view(x).data, selection, stream()));
    return values;
}

octave_value_list extreme_with_position(const NodePtr &array, int axis, bool takes_largest) {
    const NodePtr x = reshaped(array, dims_of(around(array->dims, axis)));
    const dim_vector dims = with_length(x->dims, 1, 1), result = with_length(array->dims, axis, 1);
    dense_view(x);
    const NodePtr ranking = is_complex(x->dtype) ? ranking_by_angle(x, takes_largest, dims)
                                                 : ranking_of(x, takes_largest);
    NodePtr positions = reduced(takes_largest ? "argmax" : "argmin", ranking, FERRY_I64, dims);
    NodePtr values = picked(x, positions);
    // A NaN may have tied with an infinite element that comes later.
    if (is_float(x->dtype) && holds_anywhere("isnan($0)", {values})) {
        const NodePtr first_number =
            reduced("argmin", lazily("isnan($0)", FERRY_BOOL, 0, {x}), FERRY_I64, dims);
        positions =
            lazily("where(isnan($0),$1,$2)", FERRY_I64, 0, {values, first_number, positions});
        values = picked(x, positions);
    }
    return ovl(wrap(reshaped(values, result)),
               wrap(reshaped(lazily("$0+1", FERRY_F64, 0, {positions}), result)));
}

} // namespace

octave_value_list reduce_command(const Request &request) {
    const NodePtr x = request.array(0);
    const std::string &name = request.name;
    if (name == "nnz") {
        require(request.count() == 1);
        return wrap(reduced("sum", lazily("$0!=0", FERRY_BOOL, 0, {x}), FERRY_F64, {1, 1}));
    }
    const dim_vector dims = reduced_dims(request, 1, *x);
    if (name == "all" && !counts_nan_as_false(request, *x))
        return wrap(reduced("all", x, FERRY_BOOL, dims));
    if (name == "all" || name == "any")
        return wrap(reduced(name.c_str(), lazily("($0!=0)&~isnan($0)", FERRY_BOOL, 0, {x}),
                            FERRY_BOOL, dims));
    // The class of a mean of single integers depends on Octave's version.
    if (name == "mean" && !is_float(x->dtype) && dims == x->dims) throw OnHost{true};
    const ferry_dtype to_class = result_class(name, {x});
    require(is_float(to_class));
    return wrap(name == "prod" ? multiplied(converted(x, to_class), dims)
                               : added(name, x, to_class, dims));
}

octave_value_list extreme_command(const Request &request) {
    if (request.count() == 2) {
        require(request.outputs < 2);
        return wrap(binary(request.name, operand_of(request[0]), operand_of(request[1])));
    }
    require(request.outputs <= 2 && (request.count() == 1 || request[1].isempty()));
    NodePtr x = request.array(0);
    settle(x);
    require(result_class(request.name, {x}) == class_of(x->dtype));
    const bool takes_largest = request.name == "max";
    const dim_vector dims = reduced_dims(request, request.count() == 1 ? 1 : 2, *x);
    if (request.outputs < 2 && !is_complex(x->dtype)) {
        const NodePtr result =
            reduced(request.name.c_str(), ranking_of(x, takes_largest), x->dtype, dims);
        // An infinite result may stand for nothing but NaNs.
        if (!is_float(x->dtype) ||
            !holds_anywhere(takes_largest ? "$0==-inf" : "$0==inf", {result}))
            return wrap(result);
        const NodePtr lacks_numbers =
            reduced("all", lazily("isnan($0)", FERRY_BOOL, 0, {x}), FERRY_BOOL, dims);
        return wrap(lazily("where($0,nan,$1)", x->dtype, 0, {lacks_numbers, result}));
    }
    if (dims.numel() == 1)
        return extreme_with_position(reshaped(x, {x->count(), 1}), 0, takes_largest);
    return extreme_with_position(x, request.axis(2, *x), takes_largest);
}

} // namespace gpu
