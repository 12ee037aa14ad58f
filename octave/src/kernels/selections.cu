#include <initializer_list>

#include "common.cuh"

namespace gpu::kernels {
namespace {

// Below any sum of real offsets, and eight of them do not overflow.
constexpr int64_t skipped = -(int64_t{1} << 59);

FERRY_KERNEL int64_t offset_on(const Subscript &axis, int64_t i) {
    const int64_t index = axis.list ? axis.list[i] : axis.start + i * axis.step;
    return index < 0 ? skipped : index * axis.stride;
}

// k counts through all the axes from the third on.
FERRY_KERNEL int64_t offset_of(const Selection &s, int64_t i, int64_t j, int64_t k) {
    int64_t offset = offset_on(s.axis[0], i) + offset_on(s.axis[1], j);
    if (s.rank <= 3) return offset + offset_on(s.axis[2], k);
    for (int a = 2; a < FERRY_MAX_RANK; a++) {
        if (a >= s.rank) continue;
        offset += offset_on(s.axis[a], k % s.axis[a].count);
        k /= s.axis[a].count;
    }
    return offset;
}

template <class T>
FERRY_KERNEL void gather_elements(ferry_view grid, T *dst, const T *src, Selection s) {
    FERRY_FOR_EACH(grid, i, j, k)
        dst[i + s.axis[0].count * (j + s.axis[1].count * k)] = src[offset_of(s, i, j, k)];
}

template <class T>
FERRY_KERNEL void scatter_elements(ferry_view grid, T *dst, const T *values, bool repeats,
                                   Selection s) {
    FERRY_FOR_EACH(grid, i, j, k) {
        const int64_t offset = offset_of(s, i, j, k);
        if (offset >= 0)
            dst[offset] = values[repeats ? 0 : i + s.axis[0].count * (j + s.axis[1].count * k)];
    }
}

enum class Pass { clear, vote, drop };

FERRY_KERNEL void elect(ferry_view list, int64_t *winners, Pass pass) {
    FERRY_FOR_EACH(list, i) {
        int64_t &index = FERRY_AT(int64_t, list, i);
        if (pass == Pass::clear) winners[index] = 0;
        if (pass == Pass::vote) ferry_atomic_max(&winners[index], i);
        if (pass == Pass::drop && winners[index] != i) index = -1;
    }
}

template <class Visit>
ferry_status with_word(const ferry_view &array, Selection s, Visit visit) {
    for (int a = s.rank; a < 3; a++) s.axis[a] = {nullptr, 0, 0, 1, 0};
    int64_t rest = 1;
    for (int a = 2; a < s.rank; a++) rest *= s.axis[a].count;
    const ferry_view grid = grid_of(array, s.axis[0].count, s.axis[1].count, rest);
    switch (ferry_dtype_size(array.dtype)) {
    case 1: return visit(uint8_t(), grid, s);
    case 2: return visit(uint16_t(), grid, s);
    case 4: return visit(uint32_t(), grid, s);
    case 8: return visit(uint64_t(), grid, s);
    default: return visit(Pair<uint64_t>(), grid, s);
    }
}

} // namespace

ferry_status gather(const ferry_view &dst, const void *src, const Selection &selection,
                    ferry_stream stream) {
    return with_word(dst, selection, [&](auto word, const ferry_view &grid, const Selection &s) {
        using T = decltype(word);
        return FERRY_LAUNCH(gather_elements<T>, grid, stream, grid, static_cast<T *>(dst.data),
                            static_cast<const T *>(src), s);
    });
}

ferry_status scatter(const ferry_view &dst, const void *values, bool repeats,
                     const Selection &selection, ferry_stream stream) {
    return with_word(dst, selection, [&](auto word, const ferry_view &grid, const Selection &s) {
        using T = decltype(word);
        return FERRY_LAUNCH(scatter_elements<T>, grid, stream, grid, static_cast<T *>(dst.data),
                            static_cast<const T *>(values), repeats, s);
    });
}

ferry_status keep_last(const ferry_view &list, int64_t *scratch, ferry_stream stream) {
    for (const Pass pass : {Pass::clear, Pass::vote, Pass::drop})
        if (const ferry_status status = FERRY_LAUNCH(elect, list, stream, list, scratch, pass))
            return status;
    return FERRY_OK;
}

} // namespace gpu::kernels
