// Running sums and products, and find. Threads take chunks, whose totals are scanned in turn.
#include "commands.hpp"
#include "elementwise.hpp"
#include "fusion.hpp"
#include "subscripts.hpp"
#include "value.hpp"

namespace gpu {
namespace {

// A chunk is the whole axis if that gives a GPU enough threads. Otherwise it is short enough for
// neighbouring threads to read memory that is close together.
int64_t chunk_for(const ferry_shape &shape) {
    constexpr int64_t ample_threads = 1 << 17, warp = kernels::warp_size;
    const int64_t inner = shape.dim[0], length = shape.dim[1], outer = shape.dim[2];
    if (!has_gpu()) return 256;
    if (inner == 1) return outer * warp >= ample_threads ? length : std::min(length, 32 * warp);
    if (inner < warp) return 16;
    return inner * outer >= ample_threads ? length : 64;
}

int64_t count_chunks(const kernels::Scan &scan) {
    return (scan.length + scan.chunk - 1) / scan.chunk;
}

NodePtr totals_of(const kernels::Scan &scan, ferry_dtype dtype, ferry_shape shape) {
    shape.dim[1] = count_chunks(scan);
    NodePtr totals = allocate(dtype, dims_of(shape));
    check(kernels::total_chunks(view_of(*totals, 3), scan, stream()));
    return totals;
}

NodePtr plus_one(const NodePtr &indices) { return lazily("$0+1", FERRY_F64, 0, {indices}); }

} // namespace

NodePtr running(bool multiplies, const NodePtr &x, int axis) {
    const ferry_shape shape = around(x->dims, axis);
    const kernels::Scan scan = {dense_view(x).data, shape.dim[1], chunk_for(shape), multiplies};
    const NodePtr carries =
        count_chunks(scan) > 1 ? running(multiplies, totals_of(scan, x->dtype, shape), 1) : nullptr;
    NodePtr result = allocate(x->dtype, x->dims);
    check(kernels::scan_chunks(dense_view(result, shape), carries ? carries->data : nullptr, scan,
                               stream()));
    return result;
}

NodePtr multiplied_along(const NodePtr &x, int axis) {
    const ferry_shape shape = around(x->dims, axis);
    if (shape.dim[1] == 1) return reshaped(x, x->dims);
    const kernels::Scan scan = {dense_view(x).data, shape.dim[1], chunk_for(shape), true};
    return reshaped(multiplied_along(totals_of(scan, x->dtype, shape), 1),
                    with_length(x->dims, axis, 1));
}

NodePtr positions_of(const NodePtr &mask) {
    const kernels::Scan scan = {dense_view(mask).data, mask->count(),
                                chunk_for(FERRY_SHAPE(1, mask->count(), 1)), false};
    const ferry_shape shape = FERRY_SHAPE(count_chunks(scan));
    NodePtr counts = allocate(FERRY_F64, dims_of(shape));
    check(kernels::count_chunks(dense_view(counts, shape), scan, stream()));
    counts = running(false, counts, 0);
    const ferry_view all = dense_view(counts, shape);
    int64_t found = 0;
    check(ferry_copy(ferry_wrap(&found, FERRY_I64, FERRY_SHAPE(), FERRY_COL_MAJOR, FERRY_HOST),
                     ferry_index(all, 0, -1), nullptr));
    NodePtr positions = allocate(FERRY_I64, {found, 1});
    if (found > 0)
        check(kernels::list_chunks(all, reinterpret_cast<int64_t *>(positions->data), scan,
                                   stream()));
    return positions;
}

octave_value_list scan_command(const Request &request) {
    require(request.count() <= 2);
    const NodePtr x = request.array(0);
    const ferry_dtype to_class = result_class(request.name, {x});
    require(is_float(to_class));
    return wrap(running(request.name == "cumprod", converted(x, to_class), request.axis(1, *x)));
}

octave_value_list find_command(const Request &request) {
    require(request.count() <= 3);
    const NodePtr x = request.array(0);
    if (x->count() == 1) throw OnHost{true};
    const std::string from = request.count() > 2 ? gathered(request[2]).string_value() : "first";
    require(from == "first" || from == "last");
    NodePtr found = positions_of(x->dtype == FERRY_BOOL ? x : lazily("$0!=0", FERRY_BOOL, 0, {x}));
    if (request.count() > 1 && request.whole(1, 1) < found->count()) {
        const int64_t count = request.whole(1, 1),
                      start = from == "last" ? found->count() - count : 0;
        found = derived(found, ferry_slice(view_of(*found), 0, start, start + count, 1));
    }
    const bool is_row = x->dims(0) == 1 && x->rank() == 2;
    if (is_row) found = reshaped(found, {1, found->count()});
    if (request.outputs < 2) return wrap(plus_one(found));
    const NodePtr rows = constant(static_cast<double>(x->dims(0)), FERRY_I64);
    octave_value_list results = ovl(wrap(lazily("$0%$1+1", FERRY_F64, 0, {found, rows})),
                                    wrap(lazily("$0//$1+1", FERRY_F64, 0, {found, rows})));
    if (request.outputs > 2) results(2) = wrap(indexed(x, wrap(plus_one(found))));
    return results;
}

} // namespace gpu
