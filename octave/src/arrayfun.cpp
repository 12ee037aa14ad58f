// arrayfun calls its function once, on whole arrays that pass for scalars. The arithmetic then
// fuses. Anything that depends on a single value, such as `if`, fails, and is left to the host.
#include "commands.hpp"
#include "fusion.hpp"
#include "value.hpp"

#include <octave/unwind-prot.h>

namespace gpu {

// The arguments are the function, the size of the results, and the arrays.
octave_value_list trace_command(const Request &request) {
    dim_vector dims;
    octave::get_dimensions(request[1], "arrayfun", dims);
    octave_value_list elements;
    for (int i = 2; i < request.count(); i++) {
        NodePtr node = request.array(i);
        if (node->count() > 1) {
            node = lazily("$0", node->dtype, 0, {node});
            node->is_element = true;
        }
        elements.append(wrap(node));
    }
    const octave::unwind_protect_var<bool> tracing(Value::is_tracing, true);
    octave_value_list results = interpreter().feval(request[0], elements, request.outputs);
    results.resize(request.outputs);
    for (int i = 0; i < results.length(); i++) {
        const NodePtr node = operand_of(results(i));
        if (!node->is_scalar()) refuse_element();
        const NodePtr whole = allocate(node->dtype, dims);
        write(view_of(*whole), node);
        results(i) = wrap(whole);
    }
    return results;
}

} // namespace gpu
