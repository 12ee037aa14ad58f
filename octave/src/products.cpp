// The matrix product and convolution.
#include "commands.hpp"
#include "fusion.hpp"
#include "gpu.hpp"
#include "value.hpp"

namespace gpu {
namespace {

NodePtr in_type(const NodePtr &node, ferry_dtype dtype) {
    return node->dtype == dtype ? node : lazily("$0", dtype, 0, {node});
}

// cuBLAS reads a transposed view as it lies.
Factor factor_of(const NodePtr &node) {
    const int64_t size = size_of(node->dtype);
    const bool is_transposed = node->buffer && !is_dense(*node) && node->stride[1] == size &&
                               node->stride[0] == size * node->dims(1);
    return {is_transposed ? node->data : dense_view(node).data, is_transposed};
}

// The sum is direct, as Octave's is, so that zeros and whole numbers stay exact.
NodePtr convolved(NodePtr x, const NodePtr &kernel, ferry_dtype dtype, const std::string &part) {
    const int rank = std::max(x->rank(), kernel->rank());
    if (part == "full") {
        ferry_shape shape = shape_of(x->dims, rank);
        ferry_pad_options padding = {};
        for (int axis = 0; axis < rank; axis++) {
            shape.dim[axis] += kernel->length(axis) - 1;
            padding.before[axis] = kernel->length(axis) / 2;
        }
        const NodePtr padded = allocate(x->dtype, dims_of(shape));
        check(ferry_pad(view_of(*padded, rank), stored_view(x, rank), &padding, stream()));
        x = padded;
    }
    NodePtr result = allocate(dtype, x->dims);
    ferry_convolve_options options = {};
    options.method = FERRY_METHOD_DIRECT;
    options.place = place();
    ferry_view view = view_of(*result, rank);
    check(
        ferry_convolve(view, stored_view(x, rank), stored_view(kernel, rank), &options, stream()));
    if (part != "valid") return result;
    for (int axis = 0; axis < rank; axis++) {
        const int64_t reach = kernel->length(axis);
        view = ferry_slice(view, axis, (reach - 1) / 2, x->length(axis) - reach / 2, 1);
    }
    return derived(result, view);
}

} // namespace

NodePtr product(const NodePtr &a, const NodePtr &b) {
    if (!has_gpu() || a->count() == 0 || b->count() == 0) throw OnHost{true};
    require(a->rank() == 2 && b->rank() == 2 && a->dims(1) == b->dims(0));
    settle_rounding_error(a);
    settle_rounding_error(b);
    const ferry_dtype to_class = result_class("mtimes", {a, b});
    require(is_float(to_class));
    const ferry_dtype dtype = with_parts(to_class, is_complex(a->dtype) || is_complex(b->dtype));
    NodePtr result = allocate(dtype, {a->dims(0), b->dims(1)});
    const NodePtr left = in_type(a, dtype), right = in_type(b, dtype);
    const Factor first = factor_of(left), second = factor_of(right);
    check(multiply_matrices(view_of(*result), first, second, a->dims(1)));
    return result;
}

// conv2(x, kernel), conv2(column, row, x) or convn(x, kernel), and perhaps the part to keep.
octave_value_list convolve_command(const Request &request) {
    const bool names_part = request.count() > 0 && request[request.count() - 1].is_string();
    const std::string part = names_part ? request[request.count() - 1].string_value() : "full";
    const int count = request.count() - names_part;
    require(part == "full" || part == "same" || part == "valid");
    require(count == 2 || (count == 3 && request.name == "conv2"));
    Nodes arrays;
    bool has_complex = false, has_single = false;
    for (int i = 0; i < count; i++) {
        arrays.push_back(request.array(i));
        require(request.name == "convn" || arrays[i]->rank() == 2);
        has_complex |= is_complex(arrays[i]->dtype);
        has_single |= class_of(arrays[i]->dtype) == FERRY_F32;
    }
    const ferry_dtype to_class = has_single ? FERRY_F32 : FERRY_F64;
    NodePtr x = converted(arrays[count == 2 ? 0 : 2], to_class);
    Nodes kernels = {arrays[1]};
    if (count == 3) {
        require(arrays[0]->dims.isvector() && arrays[1]->dims.isvector());
        kernels = {reshaped(arrays[0], {arrays[0]->count(), 1}),
                   reshaped(arrays[1], {1, arrays[1]->count()})};
    }
    for (const NodePtr &kernel : kernels) {
        for (int axis = 0; axis < kernel->rank(); axis++)
            if (part == "valid" && kernel->dims(axis) > x->length(axis)) throw OnHost{true};
        x = convolved(x, converted(kernel, to_class), with_parts(to_class, has_complex), part);
    }
    return wrap(x);
}

} // namespace gpu
