#include "backend/cuda/headers.h"

#include "view/convert.h"

/* clang-format off */
#define EACH_HEADER(X)                                                                             \
    X(prelude, "ferry/ferry.h", "src/backend/cuda/prelude.cuh")                                    \
    X(complex, "ferry/detail/complex_functions.h", "include/ferry/detail/complex_functions.h")     \
    OWN(X, convert, "view/convert.h")                                                              \
    OWN(X, functions, "formula/functions.h")                                                       \
    OWN(X, float_functions, "formula/float_functions.h")                                           \
    OWN(X, folds, "formula/folds.h")                                                               \
    OWN(X, arguments, "plan/formula_arguments.h")                                                  \
    OWN(X, groups, "backend/cuda/formula/groups.cuh")                                              \
    OWN(X, rows, "backend/cuda/formula/rows.cuh")                                                  \
    OWN(X, tiles, "backend/cuda/formula/tiles.cuh")                                                \
    OWN(X, reduction, "backend/cuda/formula/reduction.cuh")                                        \
    X(fold, "ferry/detail/fold.h", "include/ferry/detail/fold.h")                                  \
    OWN(X, filter_arguments, "plan/filter_arguments.h")                                            \
    OWN(X, keys, "backend/common/median_keys.h")                                                   \
    OWN(X, taps, "backend/common/taps.h")                                                          \
    OWN(X, common, "backend/cuda/filter/common.cuh")                                               \
    OWN(X, stencil, "backend/cuda/filter/stencil.cuh")                                             \
    OWN(X, points, "backend/cuda/filter/points.cuh")                                               \
    OWN(X, tile, "backend/cuda/filter/tile.cuh")                                                   \
    OWN(X, sums, "backend/cuda/filter/sums.cuh")                                                   \
    OWN(X, medians, "backend/cuda/filter/medians.cuh")                                             \
    OWN(X, planes, "backend/cuda/filter/planes.cuh")                                               \
    OWN(X, columns, "backend/cuda/filter/columns.cuh")                                             \
    OWN(X, affine, "backend/cuda/filter/affine.cuh")
#define OWN(X, symbol, name) X(symbol, name, "src/" name)

/* The assembler finds each file under the root of the source tree. */
#define EMBED(symbol, name, path)                                                                  \
    extern const char fy_text_of_##symbol[] __attribute__((visibility("hidden")));                 \
    __asm__(".pushsection .rodata\nfy_text_of_" #symbol ": .incbin \"" path "\"\n.byte 0\n.popsection");
EACH_HEADER(EMBED)

#define NAME(symbol, name, path) name,
#define TEXT(symbol, name, path) fy_text_of_##symbol,
const char *const fy_header_names[] = {EACH_HEADER(NAME) "math.h", "string.h", "ferry/detail/macros.h"};
const char *const fy_header_texts[] = {EACH_HEADER(TEXT) "", "", ""};
/* clang-format on */

const char *const fy_type_names[FY_DTYPE_END] = {"",    "BOOL", "I8",  "U8",  "I16", "U16",
                                                 "I32", "U32",  "I64", "U64", "F16", "BF16",
                                                 "F32", "F64",  "C64", "C128"};

void fy_write_conversion(FILE *out, ferry_dtype to, ferry_dtype from) {
#define WIDE(TO, FROM, wide) [FERRY_##TO][FERRY_##FROM] = #wide,
    static const char *const wide[FY_DTYPE_END][FY_DTYPE_END] = {FY_EACH_CONVERSION(WIDE)};
    if (to == from)
        fputs("a", out);
    else
        fprintf(out, "FY_CONVERT(%s, %s, %s, a)", fy_type_names[to], fy_type_names[from],
                wide[to][from]);
}
