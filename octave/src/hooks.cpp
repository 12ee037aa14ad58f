#include "hooks.hpp"

#include <octave/ov-builtin.h>
#include <octave/unwind-prot.h>

#include "commands.hpp"
#include "value.hpp"

namespace gpu {
namespace {

struct Hook;
using Handler = octave_value_list(const Hook &, const octave_value_list &, int nargout);

struct Hook {
    std::string name;
    Handler *handler;
    octave_builtin::fcn function = nullptr;
    octave_builtin::meth method = nullptr;

    octave_value_list call(const octave_value_list &arguments, int nargout) const {
        return function ? function(arguments, nargout) : method(interpreter(), arguments, nargout);
    }
};

template <class Values, class Test>
bool any_of(const Values &values, octave_idx_type count, Test test) {
    for (octave_idx_type i = 0; i < count; i++)
        if (test(values(i))) return true;
    return false;
}

octave_value_list create(const Hook &hook, const octave_value_list &arguments, int nargout) {
    // One random number would serve for every element.
    if (Value::is_tracing && hook.name.rfind("rand", 0) == 0) refuse_element();
    const bool is_on_device = any_of(arguments, arguments.length(), [](const octave_value &word) {
        return word.is_string() && word.rows() == 1 && word.string_value() == "gpuArray";
    });
    return is_on_device ? create_command({hook.name, arguments, nargout})
                        : hook.call(arguments, nargout);
}

octave_value_list save(const Hook &hook, const octave_value_list &arguments, int nargout) {
    const octave::unwind_protect_var<bool> saving(Value::is_saving, true);
    return hook.call(arguments, nargout);
}

// The built-in cat would call the method without the dimension.
octave_value_list concatenate(const Hook &hook, const octave_value_list &arguments, int nargout) {
    return any_of(arguments, arguments.length(), as_gpu_array)
               ? run_command({hook.name, arguments, nargout})
               : hook.call(arguments, nargout);
}

// cellfun looks up a name in quotes with no regard to methods. A handle finds them.
octave_value_list apply_to_cells(const Hook &hook, const octave_value_list &arguments,
                                 int nargout) {
    const auto holds_gpu_array = [](const octave_value &value) {
        return value.iscell() && any_of(value.cell_value(), value.numel(), as_gpu_array);
    };
    if (arguments.empty() || !arguments(0).is_string() || arguments(0).rows() != 1)
        return hook.call(arguments, nargout);
    const std::string name = arguments(0).string_value();
    if (!octave::valid_identifier(name) ||
        interpreter().get_symbol_table().find_method(name, "gpuArray").is_undefined() ||
        !any_of(arguments, arguments.length(), holds_gpu_array))
        return hook.call(arguments, nargout);
    octave_value_list changed = arguments;
    changed(0) = interpreter().feval("str2func", ovl(name), 1)(0);
    return hook.call(changed, nargout);
}

Hook hooks[] = {{"save", save},    {"cat", concatenate}, {"cellfun", apply_to_cells},
                {"zeros", create}, {"ones", create},     {"false", create},
                {"true", create},  {"Inf", create},      {"inf", create},
                {"NaN", create},   {"nan", create},      {"rand", create},
                {"randn", create}, {"eye", create}};

template <size_t i>
octave_value_list intercept(const octave_value_list &arguments, int nargout) {
    return hooks[i].handler(hooks[i], arguments, nargout);
}

void install(Hook &hook, octave_builtin::fcn replacement) {
    octave::symbol_table &symbols = interpreter().get_symbol_table();
    const octave_value found = symbols.find_built_in_function(hook.name);
    auto *original = static_cast<octave_builtin *>(found.function_value());
    hook.function = original->function();
    hook.method = original->method();
    symbols.install_built_in_function(hook.name, new octave_builtin(replacement, hook.name,
                                                                    original->src_file_name(),
                                                                    original->doc_string()));
}

template <size_t... i>
void install_each(std::index_sequence<i...>) {
    (install(hooks[i], intercept<i>), ...);
}

// In [g; 1 2], Octave looks for a horzcat method for the row that has no gpuArray too.
void let_rows_join() {
    octave::symbol_table &symbols = interpreter().get_symbol_table();
    symbols.find_built_in_function("horzcat").lock();
    for (int type = btyp_double; type <= btyp_cell; type++)
        if (type != btyp_complex && type != btyp_float_complex)
            symbols.install_built_in_dispatch("horzcat", btyp_class_name[type]);
}

} // namespace

void install_hooks() {
    install_each(std::make_index_sequence<std::size(hooks)>());
    let_rows_join();
}

octave_value_list call_unhooked(const std::string &name, const octave_value_list &arguments,
                                int nargout) {
    const auto is_named = [&](const Hook &hook) { return hook.name == name; };
    return std::find_if(std::begin(hooks), std::end(hooks), is_named)->call(arguments, nargout);
}

} // namespace gpu
