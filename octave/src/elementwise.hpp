// Octave's elementwise operators and functions, as pending nodes.
#pragma once

#include "node.hpp"

namespace gpu {

// `name` is Octave's, such as "times" or "atan2". For any other name these throw OnHost.
NodePtr binary(const std::string &name, const NodePtr &a, const NodePtr &b);
NodePtr unary(const std::string &name, const NodePtr &x);

// As double(x), int8(x) or logical(x).
NodePtr cast(const NodePtr &x, ferry_dtype to_class);

} // namespace gpu
