// FERRY_FOR_EACH on the CPU, beside the plain loop on one thread.
#include <cstring>
#include <ferry/kernel.h>

#include "suites.hpp"

namespace {

// Fourth order in three dimensions. at(a, b, c) is the element at that offset.
template <class At>
FERRY_KERNEL float laplacian(At at) {
    return 16 * (at(-1, 0, 0) + at(1, 0, 0) + at(0, -1, 0) + at(0, 1, 0) + at(0, 0, -1) +
                 at(0, 0, 1)) -
           (at(-2, 0, 0) + at(2, 0, 0) + at(0, -2, 0) + at(0, 2, 0) + at(0, 0, -2) + at(0, 0, 2)) -
           90 * at(0, 0, 0);
}

FERRY_KERNEL void stencil(ferry_view out, ferry_view in) {
    FERRY_FOR_EACH(out, i, j, k)
        FERRY_AT(float, out, i, j, k) = laplacian([&](int a, int b, int c) {
            return FERRY_AT(float, in, i + 2 + a, j + 2 + b, k + 2 + c);
        });
}

__attribute__((noinline)) void plain_stencil(float *__restrict out, const float *__restrict in,
                                             const int64_t *n) {
    const int64_t row = n[2] + 4, plane = row * (n[1] + 4);
    for (int64_t i = 0; i < n[0]; i++)
        for (int64_t j = 0; j < n[1]; j++)
            for (int64_t k = 0; k < n[2]; k++)
                out[(i * n[1] + j) * n[2] + k] = laplacian([&](int a, int b, int c) {
                    return in[(i + 2 + a) * plane + (j + 2 + b) * row + k + 2 + c];
                });
}

Result measure(ferry_shape shape, bool is_column_major) {
    const int64_t *n = shape.dim;
    ferry_view in = ferry_alloc(FERRY_F32, FERRY_SHAPE(n[0] + 4, n[1] + 4, n[2] + 4),
                                FERRY_ROW_MAJOR, FERRY_HOST),
               ours = ferry_alloc(FERRY_F32, shape, FERRY_ROW_MAJOR, FERRY_HOST),
               theirs = ferry_alloc(FERRY_F32, shape, FERRY_ROW_MAJOR, FERRY_HOST);
    // Whole numbers, whose sums are the same in any order.
    require(ferry_copy(in, source(FERRY_HOST, FERRY_I16, in.shape), nullptr));
    const ferry_view out = is_column_major ? ferry_permute(ours, nullptr) : ours,
                     values = is_column_major ? ferry_permute(in, nullptr) : in;
    const std::vector<double> seconds = race(
        {[&] { require(FERRY_LAUNCH(stencil, out, nullptr, out, values)); },
         [&] {
             plain_stencil(static_cast<float *>(theirs.data), static_cast<float *>(in.data), n);
         }},
        15);
    if (memcmp(ours.data, theirs.data, byte_count(ours)) != 0)
        fail("a stencil on the host is wrong");
    for (ferry_view *view : {&in, &ours, &theirs}) ferry_free(view);
    return {"13-point stencil " + shape_text(out.shape) +
                (is_column_major ? " column-major" : " row-major"),
            seconds[0], seconds[1], "the plain loop on one thread"};
}

} // namespace

void run_cpu_kernels() {
    for (int threads : {1, 0}) {
        require(ferry_set_threads(threads));
        std::vector<Result> results;
        for (ferry_shape shape : {FERRY_SHAPE(256, 256, 256), FERRY_SHAPE(201, 183, 165),
                                  FERRY_SHAPE(100, 100, 100), FERRY_SHAPE(400, 300, 40)})
            for (bool is_column_major : {false, true})
                results.push_back(measure(shape, is_column_major));
        summarise(threads ? "loops, 1 thread" : "loops, all threads", results, 0);
    }
}
