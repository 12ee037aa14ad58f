// The functions that the methods in @gpuArray reach by name. Each may throw OnHost.
#pragma once

#include "node.hpp"

namespace gpu {

struct Request {
    const std::string &name;
    const octave_value_list &arguments;
    int outputs;

    int count() const { return static_cast<int>(arguments.length()); }
    const octave_value &operator[](int i) const { return arguments(i); }

    // A whole number from `least` up.
    int64_t whole(int i, int64_t least) const;

    // The axis that argument i names, or with no such argument the first that is not of length 1.
    int axis(int i, const Node &x) const;

    // An argument with elements. Octave's rules for empty arrays are left to Octave.
    NodePtr array(int i) const;
};

using Command = octave_value_list(const Request &);

Command reduce_command, extreme_command, scan_command, find_command, trace_command;
Command concatenate_command, create_command, fft_command, convolve_command, interpolate_command;

// For every other name, and for what a command cannot do, it calls Octave's function.
octave_value_list run_command(const Request &request);

// gpuArray(value)
octave_value to_gpu_array(const octave_value &value);

// gpuArray.zeros(3), and the like.
octave_value call_static_method(const std::string &name, const octave_value_list &arguments);
bool is_creator(const std::string &name);

NodePtr product(const NodePtr &a, const NodePtr &b);

// Along the middle axis of around(). `x` has the class of the result.
NodePtr running(bool multiplies, const NodePtr &x, int axis);
NodePtr multiplied_along(const NodePtr &x, int axis);

void install_operators();

} // namespace gpu
