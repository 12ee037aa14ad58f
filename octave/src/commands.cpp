#include "commands.hpp"

#include <sstream>
#include <unordered_map>

#include "elementwise.hpp"
#include "fusion.hpp"
#include "value.hpp"

namespace gpu {
namespace {

octave_value_list binary_command(const Request &request) {
    if (request.name == "complex" && request.count() == 1) {
        const NodePtr x = operand_of(request[0]);
        const ferry_dtype to_class = result_class("complex", {x});
        return request[0].iscomplex() ? request[0]
                                      : wrap(binary("complex", x, constant(0.0, to_class)));
    }
    require(request.count() == 2);
    // complex() alone does not broadcast.
    require(request.name != "complex" || request[0].dims() == request[1].dims() ||
            request[0].numel() == 1 || request[1].numel() == 1);
    return wrap(binary(request.name, operand_of(request[0]), operand_of(request[1])));
}

octave_value_list logical_command(const Request &request) {
    require(request.count() == 1);
    return wrap(cast(operand_of(request[0]), FERRY_BOOL));
}

// Octave's own rounding of the steps is worth more than the upload costs.
octave_value_list spacing_command(const Request &) { throw OnHost{true}; }

octave_value_list bsxfun_command(const Request &request) {
    require(request.count() == 3 && (request[0].is_string() || request[0].is_function_handle()));
    const octave_value name =
        request[0].is_string() ? request[0] : interpreter().feval("func2str", request[0], 1)(0);
    return wrap(binary(name.string_value(), operand_of(request[1]), operand_of(request[2])));
}

const auto commands = [] {
    const std::pair<Command *, const char *> groups[] = {
        {binary_command, "atan2 complex hypot mod rem xor"},
        {logical_command, "logical"},
        {spacing_command, "linspace logspace"},
        {bsxfun_command, "bsxfun"},
        {reduce_command, "all any mean nnz prod sum sumsq"},
        {extreme_command, "max min"},
        {scan_command, "cumprod cumsum"},
        {find_command, "find"},
        {concatenate_command, "cat horzcat vertcat"},
        {create_command, "eye false Inf inf NaN nan ones rand randn true zeros"},
        {fft_command, "fft fft2 fftn ifft ifft2 ifftn"},
        {convolve_command, "conv2 convn"},
        {trace_command, "__trace__"},
        {interpolate_command, "__interpolate__"}};
    std::unordered_map<std::string, Command *> by_name;
    for (const auto &[command, names] : groups) {
        std::istringstream words(names);
        for (std::string name; words >> name;) by_name[name] = command;
    }
    return by_name;
}();

// A function of the user's or of a package may have the name of one of Octave's.
bool is_octaves_own(const octave_value &function) {
    const octave_function *found = function.function_value(true);
    return !found || found->is_builtin_function() || found->is_system_fcn_file() ||
           found->is_dld_function();
}

} // namespace

int64_t Request::whole(int i, int64_t least) const {
    require(arguments(i).isnumeric() && arguments(i).numel() == 1 && arguments(i).isreal());
    const double value = arguments(i).double_value();
    require(value >= static_cast<double>(least) && value < 0x1p53 && std::floor(value) == value);
    return static_cast<int64_t>(value);
}

int Request::axis(int i, const Node &x) const {
    if (i >= count()) return x.dims.first_non_singleton();
    return static_cast<int>(std::min<int64_t>(whole(i, 1) - 1, FERRY_MAX_RANK));
}

NodePtr Request::array(int i) const {
    require(i < count());
    NodePtr node = node_of(arguments(i));
    if (node->count() == 0) throw OnHost{true};
    settle_rounding_error(node);
    return node;
}

octave_value_list run_command(const Request &request) {
    const auto entry = commands.find(request.name);
    OnHost how;
    if (entry != commands.end()) {
        try {
            return entry->second(request);
        } catch (const OnHost &thrown) {
            if (request.name[0] == '_')
                error("gpuArray: %s has no host code", request.name.c_str());
            how = thrown;
        }
    } else if (const octave_value function =
                   interpreter().get_symbol_table().find_function(request.name);
               !is_octaves_own(function)) {
        return interpreter().feval(function, request.arguments, request.outputs);
    }
    return on_host(request.name, request.arguments, how, request.outputs);
}

octave_value to_gpu_array(const octave_value &value) {
    if (as_gpu_array(value)) return value;
    if (!dtype_of(value))
        error_with_id("ferry:typeMismatch",
                      "gpuArray: the array must be numeric or logical, and full, but it is %s%s",
                      value.issparse() ? "sparse " : "", value.class_name().c_str());
    if (value.ndims() > FERRY_MAX_RANK)
        error_with_id("ferry:outOfRange", "gpuArray: the array has %d dimensions; the limit is %d",
                      value.ndims(), FERRY_MAX_RANK);
    place();
    return wrap(node_of(value));
}

} // namespace gpu
