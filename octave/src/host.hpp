// Between the host and the device, and Octave's own functions as the reference and the fallback.
#pragma once

#include <functional>

#include "node.hpp"

namespace gpu {

// A gpuArray's node, or a copy of a numeric or logical array.
NodePtr node_of(const octave_value &value);
Nodes nodes_of(const octave_value_list &values);

// The same, for an elementwise operation.
NodePtr operand_of(const octave_value &value);

octave_value gather(const NodePtr &node);

// Anything but a gpuArray is left as it is.
octave_value gathered(const octave_value &value);
octave_value_list gathered(const octave_value_list &values);

// A gpuArray, if one can hold the value.
octave_value uploaded(const octave_value &value);

// Once for each name.
void warn_of_host(const std::string &name);

using HostFunction = std::function<octave_value_list(const octave_value_list &)>;

// Gives the function the arguments' values, and uploads its results.
octave_value_list on_host(const std::string &name, const octave_value_list &arguments,
                          const OnHost &how, const HostFunction &function);

// The same, for Octave's function of that name.
octave_value_list on_host(const std::string &name, const octave_value_list &arguments,
                          const OnHost &how, int nargout);

// The class of the result, which Octave tells by working on small arrays of the same types. If it
// refuses them, this throws OnHost. `function` stands in for the one that is named.
ferry_dtype result_class(const std::string &name, const Nodes &arguments,
                         const HostFunction &function = nullptr);

} // namespace gpu
