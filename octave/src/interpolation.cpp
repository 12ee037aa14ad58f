#include "commands.hpp"
#include "fusion.hpp"
#include "kernels/kernels.hpp"
#include "value.hpp"

namespace gpu {

// The arguments are the caller's name, the values, cells of grids and of queries, whether to take
// the nearest, and the value outside or 'extrap'. The caller has checked them. An axis of the
// values beyond the grids gives columns of results.
octave_value_list interpolate_command(const Request &request) {
    const std::string caller = request[0].string_value();
    const NodePtr values = request.array(1);
    const Cell grids = request[2].cell_value(), queries = request[3].cell_value();
    kernels::Interpolation job = {};
    job.rank = static_cast<int>(grids.numel());
    job.is_nearest = request[4].bool_value();
    job.skips_zero_weights = caller == "interpn";
    job.counts_nan_as_outside = caller == "interp1" || (caller == "interpn" && !job.is_nearest);
    for (int axis = 0; axis < job.rank; axis++)
        job.has_double_points |= !grids(axis).is_single_type() && !queries(axis).is_single_type();
    const ferry_dtype points = job.has_double_points ? FERRY_F64 : FERRY_F32;
    Nodes kept;
    const auto address_of = [&](const octave_value &array) {
        kept.push_back(converted(node_of(array), points));
        return dense_view(kept.back()).data;
    };
    int64_t columns = values->count();
    for (int axis = 0; axis < job.rank; axis++) {
        job.length[axis] = grids(axis).numel();
        job.grid[axis] = address_of(grids(axis));
        job.query[axis] = address_of(queries(axis));
        columns /= job.length[axis];
    }
    job.values = dense_view(values).data;
    job.extrapolates = request[5].is_string();
    if (!job.extrapolates)
        job.outside = converted(node_of(gathered(request[5])), class_of(values->dtype))->constant;
    const NodePtr result = allocate(values->dtype, {queries(0).numel(), columns});
    check(kernels::interpolate(view_of(*result), job, stream()));
    return wrap(result);
}

} // namespace gpu
