// zeros, rand and the like, with 'gpuArray' or 'like'.
#include <map>

#include "commands.hpp"
#include "fusion.hpp"
#include "hooks.hpp"
#include "value.hpp"

namespace gpu {
namespace {

const std::map<std::string, double> fills = {{"zeros", 0}, {"ones", 1},       {"false", 0},
                                             {"true", 1},  {"Inf", INFINITY}, {"inf", INFINITY},
                                             {"NaN", NAN}, {"nan", NAN}};

struct Form {
    octave_value_list lengths, class_name;
    bool is_on_device = false, is_complex = false;
};

Form read_form(const Request &request) {
    Form form;
    for (int i = 0; i < request.count(); i++) {
        const std::string word = request[i].is_string() ? request[i].string_value() : "";
        if (word == "like" && i + 1 < request.count()) {
            const Value *model = as_gpu_array(request[++i]);
            form.is_on_device |= model != nullptr;
            form.is_complex = request.name.rfind("rand", 0) == 0 && request[i].iscomplex();
            if (form.class_name.empty())
                form.class_name = ovl(model ? model->underlying_class() : request[i].class_name());
        } else if (word == "gpuArray") {
            form.is_on_device = true;
        } else {
            (word.empty() ? form.lengths : form.class_name).append(gathered(request[i]));
        }
    }
    return form;
}

dim_vector read_dims(const std::string &name, const octave_value_list &lengths) {
    dim_vector dims(1, 1);
    if (lengths.length() == 1) octave::get_dimensions(lengths(0), name.c_str(), dims);
    if (lengths.length() > 1) dims.resize(static_cast<int>(lengths.length()));
    for (int axis = 0; axis < lengths.length() && lengths.length() > 1; axis++) {
        if (lengths(axis).numel() > 1)
            error("%s: dimensions must be scalar integers", name.c_str());
        const octave_idx_type length =
            lengths(axis).isempty() ? 0 : lengths(axis).idx_type_value(true);
        dims(axis) = std::max<octave_idx_type>(length, 0);
    }
    dims.chop_trailing_singletons();
    if (dims.ndims() > FERRY_MAX_RANK)
        error("%s: a gpuArray has at most %d dimensions", name.c_str(), FERRY_MAX_RANK);
    return dims;
}

// Octave's own function says which classes it makes, in a call for no elements.
ferry_dtype read_class(const std::string &name, const octave_value_list &class_name) {
    if (name == "true" || name == "false") return FERRY_BOOL;
    return dtype_of(call_unhooked(name, ovl(0, 0).append(class_name), 1)(0));
}

// SplitMix64 of a counter, in a formula that defines `name` as a double strictly between 0 and 1.
std::string uniform_number(const std::string &name, const std::string &counter, int bits) {
    return "z=(seed+uint64(" + counter + "))*0x9e3779b97f4a7c15;z=(z^z>>30)*0xbf58476d1ce4e5b9;" +
           "z=(z^z>>27)*0x94d049bb133111eb;" + name + "=(float64((z^z>>31)>>" +
           std::to_string(64 - bits) + ")+0.5)*2**-" + std::to_string(bits) + ";";
}

// The seed comes from Octave's generator, so that rand('state', 1) repeats the numbers.
NodePtr random_numbers(const std::string &name, ferry_dtype dtype, const dim_vector &dims) {
    if (Value::is_tracing) refuse_element();
    const double drawn = call_unhooked(name, {}, 1)(0).double_value();
    const uint64_t seed = std::hash<double>()(drawn);
    const ferry_operand operand = {
        "seed", ferry_wrap(&seed, FERRY_U64, FERRY_SHAPE(), FERRY_COL_MAJOR, FERRY_HOST)};
    const std::string formula =
        name == "rand"
            ? uniform_number("u", "index(0)", dtype == FERRY_F32 ? 23 : 52) + "u"
            : uniform_number("u", "2*index(0)", 52) + uniform_number("v", "2*index(0)+1", 52) +
                  "sqrt(-2*log(u))*cos(2*pi*v)";
    NodePtr result = allocate(dtype, dims);
    check(ferry_compute(dense_view(result, FERRY_SHAPE(result->count())), formula.c_str(), &operand,
                        1, nullptr, stream()));
    result->is_nonnegative = name == "rand";
    return result;
}

NodePtr identity(ferry_dtype dtype, const dim_vector &dims) {
    if (dims.ndims() > 2) error("eye: the result must be a matrix");
    NodePtr result = allocate(dtype, dims);
    check(ferry_compute(view_of(*result), "index(0)==index(1)", nullptr, 0, nullptr, stream()));
    return result;
}

} // namespace

bool is_creator(const std::string &name) {
    return fills.count(name) || name == "rand" || name == "randn" || name == "eye";
}

octave_value_list create_command(const Request &request) {
    const Form form = read_form(request);
    const std::string &name = request.name;
    if (!form.is_on_device)
        return call_unhooked(name, gathered(request.arguments), request.outputs);
    const ferry_dtype dtype = read_class(name, form.class_name);
    const dim_vector dims = read_dims(name, form.lengths);
    if (fills.count(name)) return wrap(filled(dtype, dims, fills.at(name)));
    if (name == "eye") return wrap(identity(dtype, dims));
    const NodePtr drawn = random_numbers(name, dtype, dims);
    if (!form.is_complex) return wrap(drawn);
    // As in MATLAB, a complex normal number has a variance of 1 in all.
    return wrap(lazily(name == "rand" ? "complex($0,$1)" : "complex($0,$1)*sqrt(0.5)",
                       with_parts(dtype, true), dtype, {drawn, random_numbers(name, dtype, dims)}));
}

octave_value call_static_method(const std::string &name, const octave_value_list &arguments) {
    if (name == "colon" || name == "linspace" || name == "logspace")
        return to_gpu_array(interpreter().feval(name, gathered(arguments), 1)(0));
    if (!is_creator(name) && name != "randi")
        error("gpuArray has no field or static method '%s'", name.c_str());
    return interpreter().feval(name, octave_value_list(arguments).append("gpuArray"), 1)(0);
}

} // namespace gpu
