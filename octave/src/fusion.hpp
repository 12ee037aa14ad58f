// Pending nodes, and the one formula that evaluates a tree of them.
#pragma once

#include "node.hpp"

namespace gpu {

// A pending node of broadcast arguments. In the pattern, which is a formula, $0 to $2 are the
// arguments converted to the class `working`, unless that is 0. # is a cast to that class, and a
// definition's name starts with @.
NodePtr lazily(std::string pattern, ferry_dtype dtype, ferry_dtype working, Nodes arguments);

// With the rounding and saturation of Octave's casts. A complex node stays complex.
NodePtr converted(const NodePtr &node, ferry_dtype to_class);

// Gives the node a dense buffer of its own.
void make_dense(const NodePtr &node);

// Queues dst = node, which has dst's lengths or broadcasts to them.
void write(const ferry_view &dst, const NodePtr &node);

// One of a formula's reductions, over the axes where `dims` has length 1.
NodePtr reduced(const char *reduction, const NodePtr &node, ferry_dtype dtype,
                const dim_vector &dims);

// Whether the pattern is true of any element. It waits for the answer.
bool holds_anywhere(const std::string &pattern, Nodes arguments);

// Of a list of int64. It waits too.
int64_t largest_index(const NodePtr &list);

// Finds out whether a complex node is real, and if so makes it that.
void settle(const NodePtr &node);

// The same, for an operation to which rounding error matters, but an imaginary part of 0 does not.
void settle_rounding_error(const NodePtr &node);

} // namespace gpu
