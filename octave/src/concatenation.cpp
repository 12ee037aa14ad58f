// cat, horzcat and vertcat, which brackets call too.
#include "commands.hpp"
#include "fusion.hpp"
#include "value.hpp"

namespace gpu {
namespace {

// Beside a cell array, a gpuArray becomes a cell.
octave_value_list join_cells(const Request &request, int first) {
    octave_value_list parts = gathered(request.arguments.slice(0, first));
    for (int i = first; i < request.count(); i++)
        if (!as_gpu_array(request[i]))
            parts.append(request[i]);
        else if (!request[i].isempty())
            parts.append(octave_value(Cell(request[i])));
    return interpreter().feval(request.name, parts, 1);
}

ferry_dtype joined_class(const Nodes &parts) {
    NodePtr so_far = parts[0];
    for (const NodePtr &part : parts)
        if (class_of(part->dtype) != class_of(so_far->dtype))
            so_far = constant(1, result_class("horzcat", {constant(1, class_of(so_far->dtype)),
                                                          constant(1, class_of(part->dtype))}));
    return class_of(so_far->dtype);
}

} // namespace

octave_value_list concatenate_command(const Request &request) {
    const int first = request.name == "cat";
    require(request.count() > first);
    for (int i = first; i < request.count(); i++)
        if (request[i].iscell()) return join_cells(request, first);
    const int64_t axis = first ? request.whole(0, 1) - 1 : request.name == "horzcat";
    require(axis < FERRY_MAX_RANK);
    const Nodes parts = nodes_of(request.arguments.slice(first, request.count() - first));
    const ferry_dtype to_class = joined_class(parts);
    dim_vector dims = parts[0]->dims;
    bool has_complex = false, is_empty_so_far = true;
    for (size_t i = 0; i < parts.size(); i++) {
        settle_rounding_error(parts[i]);
        has_complex |= is_complex(parts[i]->dtype);
        // As in Octave, cat(3, [], [], x) is x.
        if (axis >= 2 && is_empty_so_far && !parts[i]->dims.zero_by_zero()) {
            dims = parts[i]->dims;
            is_empty_so_far = false;
            continue;
        }
        const auto join = first ? &dim_vector::concat : &dim_vector::hvcat;
        if (i > 0 && !(dims.*join)(parts[i]->dims, static_cast<int>(axis)))
            error("%s: dimensions mismatch (%s vs %s)", request.name.c_str(), dims.str().c_str(),
                  parts[i]->dims.str().c_str());
    }
    require(!has_complex || is_float(to_class));
    const NodePtr result = allocate(with_parts(to_class, has_complex), dims);
    const ferry_view whole = view_of(*result, static_cast<int>(axis) + 1);
    int64_t start = 0;
    for (const NodePtr &part : parts) {
        if (part->count() == 0) continue;
        const int64_t stop = start + part->length(static_cast<int>(axis));
        write(checked(ferry_slice(whole, static_cast<int>(axis), start, stop, 1)), part);
        start = stop;
    }
    return wrap(result);
}

} // namespace gpu
