#include "subscripts.hpp"

#include "fusion.hpp"
#include "value.hpp"

namespace gpu {
namespace {

// Lists that step evenly count as ranges, such as the ones(1, n) that repeats a row.
Subscript from_host(const octave::idx_vector &indices, int64_t length) {
    Subscript result;
    result.count = indices.length(length);
    result.extent = indices.extent(0);
    result.dims = indices.orig_dimensions();
    result.is_colon = indices.is_colon();
    if (result.count > 0) result.start = indices(0);
    if (result.count > 1) result.step = indices(1) - indices(0);
    result.may_repeat = result.step == 0;
    if (result.is_colon || indices.is_range() || result.count <= 2) return result;
    const Array<octave_idx_type> list = indices.as_array();
    bool is_range = true;
    for (int64_t i = 1; i < result.count; i++) {
        is_range &= list(i) - list(i - 1) == result.step;
        result.may_repeat |= list(i) <= list(i - 1);
    }
    if (is_range) {
        result.may_repeat = result.step == 0;
        return result;
    }
    result.list = allocate(FERRY_I64, dim_vector(result.count, 1));
    const ferry_view dst = view_of(*result.list);
    static_assert(sizeof(octave_idx_type) == sizeof(int64_t));
    check(ferry_copy(
        dst, ferry_wrap(list.data(), FERRY_I64, dst.shape, FERRY_COL_MAJOR, FERRY_HOST), stream()));
    return result;
}

Subscript from_mask(const NodePtr &mask, int64_t length) {
    Subscript result;
    result.list = positions_of(mask);
    result.count = result.list->count();
    result.dims = mask->dims.make_nd_vector(result.count);
    if (mask->count() > length && result.count > 0) result.extent = 1 + largest_index(result.list);
    return result;
}

// An index that is not a whole number from 1 counts as the largest of all.
Subscript from_list(const NodePtr &given) {
    constexpr int64_t most = int64_t{1} << 56;
    settle(given);
    require(!is_complex(given->dtype));
    Subscript result;
    result.list = lazily("where(($0>=1)&($0==floor($0)),int64($0)-1,0x7fffffffffffffff)", FERRY_I64,
                         0, {given});
    result.count = given->count();
    result.dims = given->dims;
    result.may_repeat = true;
    dense_view(result.list);
    const int64_t largest = largest_index(result.list);
    require(largest < most);
    result.extent = largest + 1;
    return result;
}

Subscript read_subscript(const octave_value &given, int64_t length) {
    if (given.numel() > 1 && given.islogical() && !given.issparse())
        return from_mask(node_of(given), length);
    if (given.numel() > 1 && as_gpu_array(given)) return from_list(node_of(given));
    try {
        return from_host(given.index_vector(), length);
    } catch (const octave::index_exception &) {
        throw OnHost();
    }
}

// A vector indexed by a vector keeps its direction.
dim_vector dims_of_result(const dim_vector &dims, const Subscripts &subscripts) {
    const Subscript &first = subscripts[0];
    if (subscripts.size() > 1) {
        dim_vector result = dim_vector::alloc(static_cast<int>(subscripts.size()));
        for (int axis = 0; axis < result.ndims(); axis++) result(axis) = subscripts[axis].count;
        return result;
    }
    if (first.is_colon) return {first.count, 1};
    const bool keeps_direction = dims.is_nd_vector() && first.dims.is_nd_vector();
    return keeps_direction ? dims.make_nd_vector(first.count) : first.dims;
}

} // namespace

ferry_shape folded(const dim_vector &dims, size_t rank) {
    return rank == 1 ? FERRY_SHAPE(dims.numel()) : shape_of(dims.redim(static_cast<int>(rank)));
}

Subscripts read_subscripts(const octave_value_list &given, const dim_vector &dims) {
    require(!given.empty());
    const ferry_shape shape = folded(dims, given.length());
    Subscripts subscripts;
    for (int axis = 0; axis < shape.rank; axis++)
        subscripts.push_back(read_subscript(given(axis), shape.dim[axis]));
    return subscripts;
}

bool are_ranges(const Subscripts &subscripts) {
    return std::none_of(subscripts.begin(), subscripts.end(),
                        [](const Subscript &subscript) { return subscript.list; });
}

ferry_view view_of_ranges(const NodePtr &node, const Subscripts &ranges) {
    const ferry_shape shape = folded(node->dims, ranges.size());
    ferry_view view = ferry_reshape(stored_view(node), shape, FERRY_COL_MAJOR);
    if (view.status != FERRY_OK) view = dense_view(node, shape);
    for (int axis = 0; axis < shape.rank; axis++) {
        view.data = static_cast<char *>(view.data) + ranges[axis].start * view.stride[axis];
        view.stride[axis] *= ranges[axis].step;
        view.shape.dim[axis] = ranges[axis].count;
    }
    return view;
}

kernels::Selection selection_of(const Subscripts &subscripts, const dim_vector &dims) {
    const ferry_shape shape = folded(dims, subscripts.size());
    kernels::Selection selection = {shape.rank, {}};
    int64_t stride = 1;
    for (int axis = 0; axis < shape.rank; stride *= shape.dim[axis++]) {
        const Subscript &s = subscripts[axis];
        const auto *list = s.list ? reinterpret_cast<const int64_t *>(s.list->data) : nullptr;
        selection.axis[axis] = {list, s.start, s.step, s.count, stride};
    }
    return selection;
}

NodePtr indexed(const NodePtr &node, const octave_value_list &given) {
    settle_rounding_error(node);
    const Subscripts subscripts = read_subscripts(given, node->dims);
    const ferry_shape shape = folded(node->dims, subscripts.size());
    bool takes_all = true;
    for (int axis = 0; axis < shape.rank; axis++) {
        const Subscript &s = subscripts[axis];
        if (s.extent > shape.dim[axis])
            octave::err_index_out_of_range(shape.rank, axis + 1, s.extent, shape.dim[axis],
                                           node->dims);
        takes_all &= s.is_colon;
    }
    const dim_vector dims = dims_of_result(node->dims, subscripts);
    if (takes_all) return reshaped(node, dims);
    if (dims.any_zero()) return allocate(class_of(node->dtype), dims);
    if (are_ranges(subscripts))
        return reshaped(derived(node, view_of_ranges(node, subscripts)), dims);
    NodePtr result = allocate(node->dtype, dims);
    check(kernels::gather(view_of(*result), dense_view(node).data,
                          selection_of(subscripts, node->dims), stream()));
    result->is_nonnegative = node->is_nonnegative;
    return result;
}

} // namespace gpu
