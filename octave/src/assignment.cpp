#include "elementwise.hpp"
#include "fusion.hpp"
#include "subscripts.hpp"
#include "value.hpp"

namespace gpu {
namespace {

ferry_dtype class_after_assignment(const NodePtr &node, const NodePtr &values) {
    return result_class("subsasgn", {node, values}, [](const octave_value_list &stand_ins) {
        octave_value array = stand_ins(0);
        const octave_value indices = NDArray(stand_ins(1).dims(), 1);
        return array.assign(octave_value::op_asn_eq, "(", {ovl(indices)}, stand_ins(1));
    });
}

// Octave has its own rules and warnings for numbers that go into a logical array.
NodePtr in_class(const NodePtr &values, ferry_dtype to_class) {
    if (to_class == FERRY_BOOL && values->dtype != FERRY_BOOL) {
        require(!is_complex(values->dtype) && !holds_anywhere("($0!=0)&($0!=1)", {values}));
    }
    return converted(values, to_class);
}

std::vector<int64_t> lengths_above_one(const std::vector<int64_t> &lengths) {
    std::vector<int64_t> kept;
    std::copy_if(lengths.begin(), lengths.end(), std::back_inserter(kept),
                 [](int64_t length) { return length != 1; });
    return kept;
}

bool conform(const Subscripts &subscripts, const Node &values) {
    if (values.count() == 1) return true;
    if (subscripts.size() == 1) return subscripts[0].count == values.count();
    std::vector<int64_t> counts, lengths;
    for (const Subscript &subscript : subscripts) counts.push_back(subscript.count);
    for (int axis = 0; axis < values.rank(); axis++) lengths.push_back(values.dims(axis));
    return lengths_above_one(counts) == lengths_above_one(lengths);
}

dim_vector grown_dims(const dim_vector &dims, const Subscripts &subscripts) {
    ferry_shape shape = folded(dims, subscripts.size());
    bool grows = false;
    for (int axis = 0; axis < shape.rank; axis++) {
        grows |= subscripts[axis].extent > shape.dim[axis];
        shape.dim[axis] = std::max(shape.dim[axis], subscripts[axis].extent);
    }
    if (!grows) return dims;
    if (shape.rank >= dims.ndims()) return dims_of(shape);
    require(shape.rank == 1 && dims.isvector());
    return dims(0) == 1 ? dim_vector(1, shape.dim[0]) : dim_vector(shape.dim[0], 1);
}

bool is_unshared(const NodePtr &node) {
    return node.use_count() == 1 && is_dense(*node) && node->buffer.use_count() == 1;
}

// The node itself if it can be written, or else a copy.
NodePtr writable(const NodePtr &node, ferry_dtype dtype, const dim_vector &dims,
                 const NodePtr &values) {
    const bool fits = dtype == node->dtype && dims == node->dims;
    if (fits && !is_unshared(node)) {
        // The values may be all that shares it, and are usually the smaller.
        if (values->is_pending()) make_dense(values);
        if (node.use_count() == 1) dense_view(node);
    }
    if (fits && is_unshared(node)) return node;
    if (dtype == node->dtype && !fits) return resized(node, dims);
    NodePtr result = copied(converted(node, class_of(dtype)), dtype);
    return dims == node->dims ? result : resized(result, dims);
}

// Where an index repeats, the last value stays.
void drop_repeats(Subscript &subscript, int64_t length) {
    if (!subscript.may_repeat) return;
    if (!subscript.list) {
        subscript.list =
            filled(FERRY_I64, {subscript.count, 1}, static_cast<double>(subscript.start));
    }
    const NodePtr scratch = allocate(FERRY_I64, {length, 1});
    check(kernels::keep_last(dense_view(subscript.list, FERRY_SHAPE(subscript.count)),
                             reinterpret_cast<int64_t *>(scratch->data), stream()));
}

void store(const NodePtr &node, Subscripts &subscripts, NodePtr values) {
    const bool is_scalar = values->count() == 1;
    const ferry_shape shape = folded(node->dims, subscripts.size());
    for (int axis = 0; axis < shape.rank; axis++) {
        Subscript &subscript = subscripts[axis];
        if (!is_scalar)
            drop_repeats(subscript, shape.dim[axis]);
        else if (!subscript.list && subscript.step == 0)
            subscript.count = 1;
    }
    if (are_ranges(subscripts)) {
        const ferry_view part = view_of_ranges(node, subscripts);
        const dim_vector dims = dims_of(part.shape);
        write(checked(ferry_reshape(part, shape_of(dims), FERRY_COL_MAJOR)),
              is_scalar ? values : reshaped(values, dims));
        return;
    }
    if (values->dtype != node->dtype) values = copied(values, node->dtype);
    check(kernels::scatter(view_of(*node), dense_view(values).data, is_scalar,
                           selection_of(subscripts, node->dims), stream()));
}

} // namespace

NodePtr resized(const NodePtr &node, const dim_vector &dims) {
    require(dims.ndims() >= node->rank());
    NodePtr result = filled(node->dtype, dims, 0);
    result->is_nonnegative = node->is_nonnegative;
    const int rank = std::max(result->rank(), node->rank());
    ferry_view dst = view_of(*result, rank), src = stored_view(node, rank);
    for (int axis = 0; axis < rank; axis++)
        dst.shape.dim[axis] = src.shape.dim[axis] =
            std::min(dst.shape.dim[axis], src.shape.dim[axis]);
    check(ferry_copy(dst, src, stream()));
    return result;
}

NodePtr assigned(const NodePtr &node, const octave_value_list &given, NodePtr values) {
    if (node->count() == 0) throw OnHost{true};
    settle_rounding_error(node);
    settle_rounding_error(values);
    const ferry_dtype to_class = class_after_assignment(node, values);
    values = in_class(values, to_class);
    const bool has_complex = is_complex(node->dtype) || is_complex(values->dtype);
    require(!has_complex || is_float(to_class));
    const ferry_dtype dtype = with_parts(to_class, has_complex);
    if (given.length() == 1 && given(0).islogical() && given(0).dims() == node->dims &&
        values->count() == 1)
        return lazily("where($0,$1,$2)", dtype, 0,
                      {node_of(given(0)), values, converted(node, to_class)});
    Subscripts subscripts = read_subscripts(given, node->dims);
    const bool selects_nothing = std::any_of(subscripts.begin(), subscripts.end(),
                                             [](const Subscript &s) { return s.count == 0; });
    if (!conform(subscripts, *values)) throw OnHost{selects_nothing};
    NodePtr result = writable(node, dtype, grown_dims(node->dims, subscripts), values);
    result->is_nonnegative =
        is_unsigned(dtype) || (result->is_nonnegative && values->is_nonnegative);
    if (has_complex) result->narrowing = Narrowing::if_zero;
    if (!selects_nothing) store(result, subscripts, values);
    return result;
}

// Octave deletes along one axis, or from a vector.
NodePtr without(const NodePtr &node, const octave_value_list &given) {
    if (node->count() <= 1) throw OnHost{true};
    const int count = static_cast<int>(given.length());
    require(count == 1 ? node->dims.isvector() : count == node->rank());
    const ferry_shape shape = folded(node->dims, count);
    octave_value_list kept = given;
    int cut_axes = 0;
    for (int axis = 0; axis < count; axis++) {
        if (given(axis).is_magic_colon() || given(axis).is_string()) continue;
        const NodePtr mask = assigned(filled(FERRY_BOOL, {shape.dim[axis], 1}, 1), given(axis),
                                      constant(0.0, FERRY_BOOL));
        if (shape.dim[axis] == 1) throw OnHost{true};
        require(mask->count() == shape.dim[axis]);
        kept(axis) = wrap(mask);
        cut_axes++;
    }
    require(cut_axes == 1);
    return indexed(node, kept);
}

} // namespace gpu
