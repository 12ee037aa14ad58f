// Bounds the pending nodes that Octave's values hold. Half of the free memory always covers them
// all, so a shortage is raised by the statement that causes it, and not by a later reader.
#pragma once

#include "node.hpp"

namespace gpu {

// For each new value.
void track(const NodePtr &node);

// Evaluates the oldest pending nodes until the bound would hold with that much more allocated.
void make_room(int64_t bytes);

void evaluate_all_pending();

} // namespace gpu
