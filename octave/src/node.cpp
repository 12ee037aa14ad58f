#include "node.hpp"

#include <cstring>

#include "fusion.hpp"
#include "pending.hpp"

namespace gpu {
namespace {

// A view may keep a buffer of this many times its own size alive.
constexpr int64_t most_kept_alive = 4;

void take_layout(Node &node, const ferry_view &view) {
    node.data = static_cast<char *>(view.data);
    std::copy_n(view.stride, view.shape.rank, node.stride.begin());
}

ferry_view host_scalar(const void *value, ferry_dtype dtype) {
    return ferry_wrap(value, dtype, FERRY_SHAPE(), FERRY_COL_MAJOR, FERRY_HOST);
}

NodePtr sharing(const NodePtr &node, const ferry_view &view) {
    auto result = std::make_shared<Node>(node->dtype, dims_of(view.shape));
    result->is_nonnegative = node->is_nonnegative;
    result->is_element = node->is_element;
    if (result->count() > 0) result->buffer = node->buffer;
    take_layout(*result, view);
    return result;
}

// Null if an array below it broadcasts, or would have to be copied.
NodePtr reshaped_in_place(const NodePtr &node, const dim_vector &dims) {
    if (!node->is_pending()) {
        const ferry_view view = ferry_reshape(view_of(*node), shape_of(dims), FERRY_COL_MAJOR);
        return view.status == FERRY_OK ? sharing(node, view) : nullptr;
    }
    auto result = std::make_shared<Node>(*node);
    result->dims = dims;
    result->holders = 0;
    if (is_complex(node->dtype)) result->narrowing = Narrowing::if_zero;
    for (NodePtr &argument : result->arguments) {
        if (argument->count() == 1) continue;
        argument = argument->dims == node->dims ? reshaped_in_place(argument, dims) : nullptr;
        if (!argument) return nullptr;
    }
    node->was_fused = true;
    return result;
}

} // namespace

Node::Node(ferry_dtype type, const dim_vector &size)
    : dtype(type), dims(size), is_nonnegative(is_unsigned(type)), generation(gpu::generation()) {
    dims.chop_trailing_singletons();
    require(dims.ndims() <= FERRY_MAX_RANK);
    if (is_complex(type)) narrowing = Narrowing::if_zero;
    if (ferry_byte_count(dtype, shape_of(dims)) < 0) check(FERRY_NO_MEMORY);
}

void take_buffer(const NodePtr &node, std::shared_ptr<Buffer> buffer) {
    buffer->origin = node;
    node->data = static_cast<char *>(buffer->owner.data);
    node->buffer = std::move(buffer);
    int64_t stride = size_of(node->dtype);
    for (int axis = 0; axis < node->rank(); stride *= node->dims(axis++))
        node->stride[axis] = stride;
}

NodePtr allocate(ferry_dtype dtype, const dim_vector &dims) {
    auto node = std::make_shared<Node>(dtype, dims);
    make_room(node->bytes());
    if (node->count() > 0) take_buffer(node, std::make_shared<Buffer>(node->bytes()));
    return node;
}

NodePtr filled(ferry_dtype dtype, const dim_vector &dims, double value) {
    NodePtr node = allocate(dtype, dims);
    check(ferry_fill(view_of(*node), value, stream()));
    node->is_nonnegative = !is_complex(dtype) && value >= 0;
    return node;
}

NodePtr constant(const void *value, ferry_dtype dtype) {
    auto node = std::make_shared<Node>(dtype, dim_vector(1, 1));
    node->is_constant = true;
    node->narrowing = Narrowing::settled;
    std::memcpy(&node->constant, value, ferry_dtype_size(dtype));
    node->is_nonnegative = !is_complex(dtype) && !std::signbit(real_value(*node));
    return node;
}

NodePtr constant(double value, ferry_dtype dtype) {
    ferry_c128 converted{};
    check(ferry_copy(host_scalar(&converted, dtype), host_scalar(&value, FERRY_F64), nullptr));
    return constant(&converted, dtype);
}

double real_value(const Node &constant) {
    if (class_of(constant.dtype) == FERRY_F64) return constant.constant.re;
    if (class_of(constant.dtype) == FERRY_F32) {
        float single = 0;
        std::memcpy(&single, &constant.constant, sizeof single);
        return single;
    }
    double value = 0;
    check(ferry_copy(host_scalar(&value, FERRY_F64),
                     host_scalar(&constant.constant, class_of(constant.dtype)), nullptr));
    return value;
}

ferry_view view_of(const Node &node, int rank) {
    const ferry_shape shape = shape_of(node.dims, rank);
    if (node.is_constant) return ferry_broadcast(host_scalar(&node.constant, node.dtype), shape);
    if (!node.buffer) return ferry_alloc(node.dtype, shape, FERRY_COL_MAJOR, place());
    ferry_view view = node.buffer->owner;
    view.data = node.data;
    view.dtype = node.dtype;
    view.shape = shape;
    std::copy_n(node.stride.begin(), node.rank(), view.stride);
    std::fill(view.stride + node.rank(), view.stride + FERRY_MAX_RANK, 0);
    return view;
}

bool is_dense(const Node &node) {
    if (node.is_pending() || node.is_constant) return false;
    int64_t expected = size_of(node.dtype);
    for (int axis = 0; axis < node.rank() && node.buffer; expected *= node.dims(axis++))
        if (node.dims(axis) > 1 && node.stride[axis] != expected) return false;
    return true;
}

ferry_view stored_view(const NodePtr &node, int rank) {
    if (node->is_pending() || node->is_constant) make_dense(node);
    return view_of(*node, rank);
}

ferry_view dense_view(const NodePtr &node, int rank) {
    if (!is_dense(*node)) make_dense(node);
    return view_of(*node, rank);
}

ferry_view dense_view(const NodePtr &node, const ferry_shape &shape) {
    return checked(ferry_reshape(dense_view(node), shape, FERRY_COL_MAJOR));
}

NodePtr derived(const NodePtr &node, const ferry_view &view) {
    NodePtr result = sharing(node, checked(view));
    // A repeated array that cannot fit must fail now, and not when it is first written.
    if (result->buffer && (result->bytes() * most_kept_alive < result->buffer->bytes ||
                           result->bytes() > std::max(result->buffer->bytes, room() / 2)))
        make_dense(result);
    return result;
}

NodePtr reshaped(const NodePtr &node, dim_vector dims) {
    dims.chop_trailing_singletons();
    require(dims.ndims() <= FERRY_MAX_RANK);
    if (dims == node->dims && !is_complex(node->dtype)) return node;
    if (node->is_pending() && node->was_fused) make_dense(node);
    if (NodePtr result = reshaped_in_place(node, dims); result && !node->is_constant) return result;
    return sharing(node, dense_view(node, shape_of(dims)));
}

NodePtr permuted(const NodePtr &node, const std::vector<int> &axes) {
    const int rank = static_cast<int>(axes.size());
    return sharing(node, checked(ferry_permute(stored_view(node, rank), axes.data())));
}

NodePtr copied(const NodePtr &node, ferry_dtype dtype) {
    NodePtr result = allocate(dtype, node->dims);
    write(view_of(*result), node);
    return result;
}

ferry_shape shape_of(const dim_vector &dims, int rank) {
    ferry_shape shape = {std::max(static_cast<int>(dims.ndims()), rank), {}};
    require(shape.rank <= FERRY_MAX_RANK);
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dim[axis] = axis < dims.ndims() ? dims(axis) : 1;
    return shape;
}

dim_vector dims_of(const ferry_shape &shape) {
    dim_vector dims(1, 1);
    dims.resize(std::max(shape.rank, 2), 1);
    for (int axis = 0; axis < shape.rank; axis++) dims(axis) = shape.dim[axis];
    return dims;
}

ferry_shape around(const dim_vector &dims, int axis) {
    ferry_shape shape = FERRY_SHAPE(1, 1, 1);
    for (int a = 0; a < dims.ndims(); a++) shape.dim[(a >= axis) + (a > axis)] *= dims(a);
    return shape;
}

dim_vector with_length(dim_vector dims, int axis, int64_t length) {
    if (axis >= dims.ndims() && length == 1) return dims;
    require(axis < FERRY_MAX_RANK);
    if (axis >= dims.ndims()) dims.resize(axis + 1, 1);
    dims(axis) = length;
    return dims;
}

} // namespace gpu
