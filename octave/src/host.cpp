#include "host.hpp"

#include <set>
#include <sys/mman.h>
#include <unordered_map>

#include <octave/ov-cx-mat.h>
#include <octave/ov-flt-cx-mat.h>

#include "fusion.hpp"
#include "value.hpp"

namespace gpu {
namespace {

ferry_view host_view(const void *data, ferry_dtype dtype, const dim_vector &dims) {
    return ferry_wrap(data, dtype, shape_of(dims), FERRY_COL_MAJOR, FERRY_HOST);
}

// Octave would clear a new array on one thread, in small pages, which takes far longer than the
// bus.
template <class HostArray>
HostArray uninitialised(const dim_vector &dims) {
    using Element = typename HostArray::element_type;
    constexpr size_t huge_page = 2 << 20;
    size_t bytes = dims.safe_numel() * sizeof(Element);
    if (bytes < 2 * huge_page) return HostArray(dims);
    Element *elements = std::allocator<Element>().allocate(dims.numel());
    void *start = elements;
    std::align(huge_page, 1, start, bytes);
    madvise(start, bytes / huge_page * huge_page, MADV_HUGEPAGE);
    return HostArray(Array<Element>(elements, dims));
}

// Octave's constructors would narrow a complex array, which the node has already settled.
template <class HostArray>
octave_value as_value(const HostArray &array) {
    octave_value value(array);
    if constexpr (std::is_same_v<HostArray, ComplexNDArray>)
        if (!value.iscomplex()) return new octave_complex_matrix(array);
    if constexpr (std::is_same_v<HostArray, FloatComplexNDArray>)
        if (!value.iscomplex()) return new octave_float_complex_matrix(array);
    return value;
}

octave_value stand_in(const Node &node) {
    const dim_vector dims = node.is_scalar() ? dim_vector(1, 1) : dim_vector(2, 2);
    const octave_value ones = with_array_type(node.dtype, [&](auto empty) {
        using HostArray = decltype(empty);
        return octave_value(HostArray(dims, typename HostArray::element_type(1)));
    });
    return is_complex(node.dtype) ? ones * octave_value(Complex(1, 1)) : ones;
}

} // namespace

NodePtr node_of(const octave_value &value) {
    if (const Value *array = as_gpu_array(value)) return array->node();
    const ferry_dtype dtype = dtype_of(value);
    require(dtype != 0);
    if (dtype == FERRY_F64 && value.is_real_scalar()) {
        const double number = value.double_value();
        return constant(&number, dtype);
    }
    return with_array_type(dtype, [&](auto empty) {
        const auto array = octave_value_extract<decltype(empty)>(value);
        if (array.numel() == 1) return constant(array.data(), dtype);
        NodePtr node = allocate(dtype, array.dims());
        check(ferry_copy(view_of(*node), host_view(array.data(), dtype, node->dims), stream()));
        node->narrowing = Narrowing::settled;
        return node;
    });
}

NodePtr operand_of(const octave_value &value) {
    const Value *array = as_gpu_array(value);
    return array ? array->operand() : node_of(value);
}

Nodes nodes_of(const octave_value_list &values) {
    Nodes nodes;
    for (int i = 0; i < values.length(); i++) nodes.push_back(node_of(values(i)));
    return nodes;
}

octave_value gather(const NodePtr &node) {
    settle(node);
    const ferry_view values = node->is_constant ? view_of(*node) : stored_view(node);
    return with_array_type(node->dtype, [&](auto empty) {
        const auto array = uninitialised<decltype(empty)>(node->dims);
        check(ferry_copy(host_view(array.data(), node->dtype, node->dims), values, nullptr));
        return as_value(array);
    });
}

octave_value gathered(const octave_value &value) {
    const Value *array = as_gpu_array(value);
    return array ? gather(array->node()) : value;
}

octave_value_list gathered(const octave_value_list &values) {
    octave_value_list result = values;
    for (int i = 0; i < values.length(); i++) result(i) = gathered(values(i));
    return result;
}

octave_value uploaded(const octave_value &value) {
    return dtype_of(value) && value.ndims() <= FERRY_MAX_RANK ? wrap(node_of(value)) : value;
}

void warn_of_host(const std::string &name) {
    static std::set<std::string> named;
    if (named.insert(name).second)
        warning_with_id("ferry:onHost",
                        "gpuArray: %s ran on the host, with copies of its arguments", name.c_str());
}

octave_value_list on_host(const std::string &name, const octave_value_list &arguments,
                          const OnHost &how, const HostFunction &function) {
    octave_value_list results = function(gathered(arguments));
    if (!how.is_quiet) warn_of_host(name);
    for (int i = 0; i < results.length(); i++) results(i) = uploaded(results(i));
    return results;
}

octave_value_list on_host(const std::string &name, const octave_value_list &arguments,
                          const OnHost &how, int nargout) {
    return on_host(name, arguments, how, [&](const octave_value_list &values) {
        return interpreter().feval(name, values, nargout);
    });
}

ferry_dtype result_class(const std::string &name, const Nodes &arguments,
                         const HostFunction &function) {
    static std::unordered_map<std::string, ferry_dtype> known;
    bool has_integer = false;
    for (const NodePtr &argument : arguments) has_integer |= is_integer(argument->dtype);
    std::string key = name;
    for (const NodePtr &argument : arguments) {
        if (has_integer) settle(argument);
        key += static_cast<char>(2 * argument->dtype + argument->is_scalar());
    }
    auto entry = known.find(key);
    if (entry == known.end()) {
        octave_value_list stand_ins;
        for (const NodePtr &argument : arguments) stand_ins.append(stand_in(*argument));
        ferry_dtype dtype = 0;
        try {
            dtype = dtype_of(function ? function(stand_ins)(0)
                                      : interpreter().feval(name, stand_ins, 1)(0));
        } catch (const octave::execution_exception &) {
            interpreter().recover_from_exception();
        }
        entry = known.emplace(key, class_of(dtype)).first;
    }
    require(entry->second != 0);
    return entry->second;
}

} // namespace gpu
