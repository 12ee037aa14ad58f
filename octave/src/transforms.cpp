// The fft family, with MATLAB's 'symmetric'.
#include "commands.hpp"
#include "fusion.hpp"
#include "kernels/kernels.hpp"
#include "value.hpp"

namespace gpu {
namespace {

// The axes from `first` to `last` are transformed, and the result has the size `dims`.
struct Transform {
    dim_vector dims;
    int first = 0, last = 0;
    bool is_inverse = false, is_symmetric = false;
};

bool is_word(const octave_value &value, const char *word) {
    return value.is_string() && value.string_value() == word;
}

void read_lengths(Transform &transform, const Request &request, int count, const Node &x) {
    const char kind = request.name.back();
    if (kind == 'n') {
        require(count <= 2);
        transform.last = x.rank() - 1;
        if (count == 1) return;
        require(request[1].isnumeric() && request[1].numel() == x.rank());
        const NDArray lengths = request[1].array_value();
        for (int axis = 0; axis <= transform.last; axis++)
            transform.dims(axis) = Request{request.name, ovl(lengths(axis)), 1}.whole(0, 1);
    } else if (kind == '2') {
        require(count <= 3);
        transform.last = 1;
        for (int i = 1; i < count; i++) transform.dims(i - 1) = request.whole(i, 1);
    } else {
        require(count <= 3);
        const int axis = request.axis(count > 2 ? 2 : request.count(), x);
        if (axis >= x.rank() || (x.count() == 1 && count > 1)) throw OnHost{x.count() == 1};
        transform.first = transform.last = axis;
        if (count > 1 && !request[1].isempty()) transform.dims(axis) = request.whole(1, 1);
    }
}

// A shorter transform reads the start of each axis. Ferry pads for a longer one.
void run(const NodePtr &dst, const NodePtr &src, const Transform &transform, ferry_fft_kind kind) {
    const int rank = std::max(transform.last + 1, src->rank());
    ferry_fft_options options = {};
    options.kind = kind;
    ferry_view from = stored_view(src, rank);
    for (int axis = transform.last; axis >= transform.first; axis--) {
        options.axes[options.naxes++] = axis;
        const int64_t length = transform.dims(axis);
        const bool is_halved = kind == FERRY_FFT_REAL_INVERSE && axis == transform.first;
        from.shape.dim[axis] = std::min(from.shape.dim[axis], is_halved ? length / 2 + 1 : length);
    }
    if (kind == FERRY_FFT_REAL_FORWARD) options.real_length = transform.dims(transform.first);
    options.place = place();
    check(ferry_fft(view_of(*dst, rank), from, &options, stream()));
}

// A real FFT takes half the work, and mirroring it makes the spectrum exactly symmetric.
NodePtr of_real_data(const NodePtr &x, const Transform &transform, ferry_dtype dtype) {
    const dim_vector &dims = transform.dims;
    const NodePtr half =
        allocate(dtype, with_length(dims, transform.first, dims(transform.first) / 2 + 1));
    run(half, x, transform, FERRY_FFT_REAL_FORWARD);
    const bool is_1d = transform.first == transform.last;
    NodePtr result = allocate(dtype, dims);
    check(kernels::mirror(
        dense_view(result, is_1d ? around(dims, transform.first) : shape_of(dims.redim(3))),
        half->data, is_1d, is_1d ? 1 : transform.last, stream()));
    return result;
}

} // namespace

octave_value_list fft_command(const Request &request) {
    require(request.count() > 0);
    NodePtr x = node_of(request[0]);
    if (x->count() == 0) throw OnHost{true};
    Transform transform = {x->dims};
    transform.is_inverse = request.name[0] == 'i';
    const octave_value &last = request[request.count() - 1];
    transform.is_symmetric = transform.is_inverse && is_word(last, "symmetric");
    const bool has_word =
        transform.is_symmetric || (transform.is_inverse && is_word(last, "nonsymmetric"));
    read_lengths(transform, request, request.count() - has_word, *x);
    // Octave returns such an array as it is, in its own class.
    if (!is_float(x->dtype) && transform.dims(transform.first) == 1) throw OnHost{true};
    const ferry_dtype to_class = result_class(request.name, {x});
    if (!is_float(to_class)) throw OnHost{true};
    const ferry_dtype dtype = with_parts(to_class, true);
    x = converted(x, to_class);
    if (!transform.is_inverse && !is_complex(x->dtype) &&
        (transform.last < 3 || transform.first > 0))
        return wrap(of_real_data(x, transform, dtype));
    const NodePtr result = allocate(transform.is_symmetric ? to_class : dtype, transform.dims);
    run(result, x, transform,
        transform.is_symmetric ? FERRY_FFT_REAL_INVERSE
        : transform.is_inverse ? FERRY_FFT_INVERSE
                               : FERRY_FFT_FORWARD);
    if (transform.is_inverse && !transform.is_symmetric)
        result->narrowing = Narrowing::if_rounding_error;
    return wrap(result);
}

} // namespace gpu
