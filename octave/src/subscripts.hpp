// Reading and assigning with subscripts.
#pragma once

#include "kernels/kernels.hpp"
#include "node.hpp"

namespace gpu {

// Indices from 0: a range, or a dense list of int64.
struct Subscript {
    int64_t start = 0, step = 1, count = 0;
    NodePtr list;
    int64_t extent = 0; // one more than the largest
    dim_vector dims;
    bool is_colon = false, may_repeat = false;
};

using Subscripts = std::vector<Subscript>;

// For an array that is seen with one axis for each subscript.
Subscripts read_subscripts(const octave_value_list &given, const dim_vector &dims);
ferry_shape folded(const dim_vector &dims, size_t rank);

bool are_ranges(const Subscripts &subscripts);
ferry_view view_of_ranges(const NodePtr &node, const Subscripts &ranges);
kernels::Selection selection_of(const Subscripts &subscripts, const dim_vector &dims);

// Those of a logical node's true elements, as a column.
NodePtr positions_of(const NodePtr &mask);

NodePtr indexed(const NodePtr &node, const octave_value_list &subscripts);

// node(subscripts) = values. It changes the node itself if nothing else shares that.
NodePtr assigned(const NodePtr &node, const octave_value_list &subscripts, NodePtr values);

// node(subscripts) = []
NodePtr without(const NodePtr &node, const octave_value_list &subscripts);

// Cut, or extended with zeros.
NodePtr resized(const NodePtr &node, const dim_vector &dims);

} // namespace gpu
