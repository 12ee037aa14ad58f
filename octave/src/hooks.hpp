// No method can answer a call with no gpuArray among its arguments, such as zeros(3, 'gpuArray') or
// save. Those few built-in functions are wrapped instead.
#pragma once

#include "interpreter.hpp"

namespace gpu {

void install_hooks();

octave_value_list call_unhooked(const std::string &name, const octave_value_list &arguments,
                                int nargout);

} // namespace gpu
