// An array's value. A node is stored, or pending: an elementwise operation on other nodes that has
// not run yet. Its values never change while it is shared, but how it holds them may.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "device.hpp"
#include "types.hpp"

namespace gpu {

using NodePtr = std::shared_ptr<Node>;
using Nodes = std::vector<NodePtr>;

// Octave makes a complex result real if its imaginary parts are all zero. That costs a wait for the
// GPU, so it is settled only where it matters.
enum class Narrowing {
    settled,
    if_zero,
    if_rounding_error // after an inverse FFT
};

struct Node {
    Node(ferry_dtype type, const dim_vector &size);

    int rank() const { return static_cast<int>(dims.ndims()); }
    int64_t count() const { return dims.numel(); }
    int64_t bytes() const { return count() * size_of(dtype); }
    int64_t length(int axis) const { return axis < dims.ndims() ? dims(axis) : 1; }
    bool is_scalar() const { return is_element || count() == 1; }
    bool is_pending() const { return !pattern.empty(); }

    ferry_dtype dtype;
    dim_vector dims;
    Narrowing narrowing = Narrowing::settled;
    bool is_nonnegative; // known to be, so that its root is real
    int generation;
    int holders = 0;         // Octave's values
    bool is_element = false; // in arrayfun, it passes for each of its elements in turn

    // Stored, with strides in bytes. An empty array has no buffer.
    std::shared_ptr<Buffer> buffer;
    char *data = nullptr;
    std::array<int64_t, FERRY_MAX_RANK> stride{};

    // A scalar from the host stays there, and travels with a kernel's arguments.
    bool is_constant = false;
    ferry_c128 constant{};

    // Pending; see lazily().
    std::string pattern;
    Nodes arguments;
    ferry_dtype working = 0;
    int operations = 0, operands = 1; // in the tree below it, at most
    bool was_fused = false;
};

// What the GPU cannot do is thrown as this, and done by Octave on the host. So is a mistake, which
// then gets Octave's own message.
struct OnHost : octave::execution_exception {
    explicit OnHost(bool quietly = false)
        : execution_exception("error", "ferry:unsupported", "gpuArray: unsupported arguments"),
          is_quiet(quietly) {}

    bool is_quiet; // for work too small to warn of
};

inline void require(bool can_do) {
    if (!can_do) throw OnHost();
}

// Ends arrayfun's attempt to call a function on whole arrays.
[[noreturn]] inline void refuse_element() {
    error("gpuArray: this cannot be done to all of arrayfun's elements at once");
}

// Dense, and not initialised.
NodePtr allocate(ferry_dtype dtype, const dim_vector &dims);
NodePtr filled(ferry_dtype dtype, const dim_vector &dims, double value);

// Lays the node out densely in the buffer.
void take_buffer(const NodePtr &node, std::shared_ptr<Buffer> buffer);

NodePtr constant(const void *value, ferry_dtype dtype);
NodePtr constant(double value, ferry_dtype dtype = FERRY_F64);
double real_value(const Node &constant);

// Of a stored node, with as many axes as it has or `rank`, if that is more.
ferry_view view_of(const Node &node, int rank = 0);
bool is_dense(const Node &node);

// These evaluate the node first.
ferry_view stored_view(const NodePtr &node, int rank = 0);
ferry_view dense_view(const NodePtr &node, int rank = 0);
ferry_view dense_view(const NodePtr &node, const ferry_shape &shape);

// A part or a rearrangement of a stored node. It shares the memory, unless it would keep much more
// than itself alive.
NodePtr derived(const NodePtr &node, const ferry_view &view);

NodePtr reshaped(const NodePtr &node, dim_vector dims);
NodePtr permuted(const NodePtr &node, const std::vector<int> &axes);
NodePtr copied(const NodePtr &node, ferry_dtype dtype);

ferry_shape shape_of(const dim_vector &dims, int rank = 0);
dim_vector dims_of(const ferry_shape &shape);

// The lengths before an axis, on it and after it.
ferry_shape around(const dim_vector &dims, int axis);
dim_vector with_length(dim_vector dims, int axis, int64_t length);

} // namespace gpu
