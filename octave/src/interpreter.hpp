// Octave's headers, which the build precompiles.
#pragma once

#include <octave/oct.h>

#include <octave/interpreter.h>

namespace gpu {

inline octave::interpreter &interpreter() { return *octave::interpreter::the_interpreter(); }

} // namespace gpu
