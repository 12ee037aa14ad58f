// In Octave's own file formats, a gpuArray is a wrapper round one ordinary array.
#include "value.hpp"

#include <octave/ls-oct-binary.h>
#include <octave/ls-oct-text.h>
#include <octave/oct-map.h>

namespace gpu {

static const char *const member = "values";

bool Value::load(const octave_value &values) {
    if (!dtype_of(values) || values.ndims() > FERRY_MAX_RANK) return false;
    replace(node_of(values));
    return true;
}

bool Value::save_ascii(std::ostream &out) { return save_text_data(out, host(), member, false, 0); }

bool Value::load_ascii(std::istream &in) {
    bool is_global = false;
    octave_value values;
    return read_text_data(in, "", is_global, values, 0) == member && load(values);
}

bool Value::save_binary(std::ostream &out, bool as_floats) {
    return save_binary_data(out, host(), member, "", false, as_floats);
}

bool Value::load_binary(std::istream &in, bool swaps, octave::mach_info::float_format format) {
    bool is_global = false;
    octave_value values;
    std::string help;
    return read_binary_data(in, swaps, format, "", is_global, values, help) == member &&
           load(values);
}

bool Value::save_hdf5(octave_hdf5_id location, const char *name, bool as_floats) {
    octave_scalar_map wrapper;
    wrapper.assign(member, host());
    return octave_value(wrapper).save_hdf5(location, name, as_floats);
}

bool Value::load_hdf5(octave_hdf5_id location, const char *name) {
    octave_value wrapper = octave_scalar_map();
    return wrapper.load_hdf5(location, name) && load(wrapper.scalar_map_value().contents(member));
}

} // namespace gpu
