// __gpuArray__, the one function that the M files and <ferry/mex.h> call.
#include <cstring>
#include <map>
#include <unordered_map>

#include "commands.hpp"
#include "fusion.hpp"
#include "gpu.hpp"
#include "hooks.hpp"
#include "pending.hpp"
#include "value.hpp"

namespace gpu {
namespace {

using Arguments = octave_value_list;

void install() {
    if (Value::id >= 0) return;
    if (interpreter().get_type_info().lookup_type("gpuArray").is_defined())
        error("gpuArray: another copy of it is already loaded; restart Octave to use this one");
    interpreter().mlock();
    Value::register_type();
    install_operators();
    install_hooks();
}

// Brackets replace the message of a method's error, so a warning has to carry it.
Arguments call_method(const Arguments &given) {
    const std::string name = given(0).string_value();
    const Arguments arguments(given(2).cell_value());
    const int outputs = given(1).int_value();
    try {
        Arguments results = run_command({name, arguments, outputs});
        if (results.length() > 0 && results(0).is_undefined() && outputs == 0) results.resize(0);
        return ovl(Cell(results));
    } catch (const octave::execution_exception &failure) {
        if (name == "horzcat" || name == "vertcat")
            warning_with_id("ferry:brackets", "%s", failure.message().c_str());
        throw;
    }
}

Arguments call_with_values(const Arguments &given) {
    Arguments results = interpreter().feval(
        given(0).string_value(), gathered(Arguments(given(2).cell_value())), given(1).int_value());
    if (results.length() > 0 && results(0).is_undefined()) results.resize(0);
    return ovl(Cell(results));
}

Arguments describe_device(const Arguments &given) {
    // Asking CUDA takes far longer than the wait in wait(gpuDevice).
    static std::map<int, Properties> known;
    const int number = given(0).int_value() - 1;
    Properties &properties = known[number];
    if (has_gpu() && properties.name.empty()) check(read_properties(number, properties));
    if (!has_gpu()) properties = {"CPU", "0.0", static_cast<double>(capacity()), 0, 0};
    return ovl(properties.name, properties.compute_capability, properties.total_bytes,
               properties.multiprocessors, properties.clock_khz);
}

Arguments count_available_bytes(const Arguments &) {
    ferry_free_cached();
    return ovl(static_cast<double>(free_bytes()));
}

Arguments count_devices(const Arguments &) { return ovl(has_gpu() ? ferry_gpu_count() : 0); }

Arguments current_device(const Arguments &) {
    return ovl(has_gpu() ? place() - FERRY_GPU(0) + 1 : 1);
}

Arguments reset_device(const Arguments &given) {
    reset(has_gpu() ? FERRY_GPU(given(0).int_value() - 1) : FERRY_HOST);
    return {};
}

Arguments wait_for_device(const Arguments &) {
    evaluate_all_pending();
    wait();
    return {};
}

// A view travels as its bytes. MEX files may use any stream, so the work must be complete.
Arguments export_view(const Arguments &given) {
    const NodePtr node = node_of(given(0));
    settle(node);
    const ferry_view view = checked(ferry_select(dense_view(node), "..."));
    wait();
    uint8NDArray bytes(dim_vector(1, sizeof view));
    std::memcpy(static_cast<void *>(bytes.fortran_vec()), &view, sizeof view);
    return ovl(bytes);
}

ferry_view imported_view(const octave_value &given) {
    const uint8NDArray bytes = given.uint8_array_value();
    ferry_view view{};
    if (bytes.numel() == sizeof view) std::memcpy(&view, bytes.data(), sizeof view);
    check(ferry_check_view(view));
    return view;
}

Arguments copy_view(const Arguments &given) {
    const ferry_view view = imported_view(given(0));
    const NodePtr node = allocate(view.dtype, dims_of(view.shape));
    check(ferry_copy(dense_view(node, view.shape), view, nullptr));
    node->narrowing = Narrowing::settled;
    return wrap(node);
}

Arguments adopt_view(const Arguments &given) {
    const ferry_view owner = imported_view(given(0));
    const auto node = std::make_shared<Node>(owner.dtype, dims_of(owner.shape));
    if (node->count() > 0) take_buffer(node, std::make_shared<Buffer>(owner));
    return wrap(node);
}

const std::unordered_map<std::string, Arguments (*)(const Arguments &)> actions = {
    {"install", [](const Arguments &) { return Arguments(); }},
    {"method", call_method},
    {"with values", call_with_values},
    {"upload", [](const Arguments &given) { return ovl(to_gpu_array(given(0))); }},
    {"gather", [](const Arguments &given) { return gathered(given); }},
    {"class",
     [](const Arguments &given) { return ovl(as_gpu_array(given(0))->underlying_class()); }},
    {"exists", [](const Arguments &given) { return ovl(as_gpu_array(given(0))->exists()); }},
    {"describe", describe_device},
    {"available", count_available_bytes},
    {"devices", count_devices},
    {"device", current_device},
    {"reset", reset_device},
    {"wait", wait_for_device},
    {"view", export_view},
    {"copy view", copy_view},
    {"adopt view", adopt_view}};

} // namespace
} // namespace gpu

// NOLINTNEXTLINE(bugprone-reserved-identifier): Octave names its internal functions so
DEFUN_DLD(__gpuArray__, arguments, , "An internal function of Ferry's gpuArray.") {
    const auto action =
        arguments.empty() ? gpu::actions.end() : gpu::actions.find(arguments(0).string_value());
    if (action == gpu::actions.end()) error("__gpuArray__ is private to gpuArray");
    gpu::install();
    return action->second(arguments.slice(1, arguments.length() - 1));
}
