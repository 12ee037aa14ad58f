#include "backend/cpu/stencil_loops.h"

#include "backend/common/median_keys.h"
#include "backend/cpu/simd.h"

#ifdef __AVX2__
enum { VECTOR_BYTES = 32 };
#else
enum { VECTOR_BYTES = 16 };
#endif

#define REAL float
#define KEY int32_t
#define MOST_KEY INT32_MAX
#define NAMED(name) name##_narrow
#include "backend/cpu/stencil_rows.h"

#define REAL double
#define KEY int64_t
#define MOST_KEY INT64_MAX
#define NAMED(name) name##_wide
#include "backend/cpu/stencil_rows.h"

#define CHANGE(from, to, function)                                                                 \
    for (char *at = values; at < values + count * (int64_t)sizeof(from); at += sizeof(from)) {     \
        from given;                                                                                \
        memcpy(&given, at, sizeof given);                                                          \
        const to changed = function(given);                                                        \
        memcpy(at, &changed, sizeof changed);                                                      \
    }

static void to_keys(char *values, int64_t count, ferry_dtype work) {
    if (work == FERRY_F32) CHANGE(float, int32_t, fy_to_key_F32)
    if (work == FERRY_F64) CHANGE(double, int64_t, fy_to_key_F64)
    if (work == FERRY_U64) CHANGE(uint64_t, int64_t, fy_to_key_U64)
}

static void from_keys(char *values, int64_t count, ferry_dtype work) {
    if (work == FERRY_F32) CHANGE(int32_t, float, fy_from_key_F32)
    if (work == FERRY_F64) CHANGE(int64_t, double, fy_from_key_F64)
    if (work == FERRY_U64) CHANGE(int64_t, uint64_t, fy_from_key_U64)
}

const fy_stencil_loops FY_THIS_BUILD(stencil_loops) = {
    {sum_narrow, sum_box_narrow, sort_out_narrow, search_narrow},
    {sum_wide, sum_box_wide, sort_out_wide, search_wide},
    to_keys,
    from_keys};
