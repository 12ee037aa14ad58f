#include "backend/cpu/formula_loops.h"

#include "backend/cpu/vector_math.h"
#include "formula/folds.h"

/* A batch that was unrolled whole would be too late to vectorise. */
#ifdef __clang__
#define EACH_INDEPENDENTLY _Pragma("clang loop unroll(disable)")
#else
#define EACH_INDEPENDENTLY _Pragma("GCC unroll 4") _Pragma("GCC ivdep")
#endif

#define OPERATION_LOOP(T, ID, R, expression)                                                       \
    static void operate_##ID##_##T(void *result, const fy_values *arguments, int64_t count) {      \
        const fy_##T *x = (const fy_##T *)arguments[0].data,                                       \
                     *y = (const fy_##T *)arguments[1].data,                                       \
                     *z = (const fy_##T *)arguments[2].data;                                       \
        const int64_t x_step = arguments[0].is_constant ? 0 : FY_BATCH,                            \
                      y_step = arguments[1].is_constant ? 0 : FY_BATCH,                            \
                      z_step = arguments[2].is_constant ? 0 : FY_BATCH;                            \
        for (int64_t at = 0; at < count; at += FY_BATCH, x += x_step, y += y_step, z += z_step)    \
            EACH_INDEPENDENTLY for (int i = 0; i < FY_BATCH; i++) {                                \
                __attribute__((unused)) const fy_##T a = x[i], b = y[i], c = z[i];                 \
                ((R *)result)[at + i] = expression;                                                \
            }                                                                                      \
    }
#define DEFINE(T, ID, names, arity, rule, cost, ...)                                               \
    FY_IF_DEFINED(OPERATION_LOOP, T, ID, rule, __VA_ARGS__)
FY_EACH_WORKING_TYPE(DEFINE) /* NOLINT(misc-redundant-expression): a != a finds NaN */

/* A batch is compiled apart, so that its partial results stay in the processor's registers. */
#define FOLD_LOOPS(NAME, T) FOLD_LOOPS_OF(NAME##_##T, fy_##T, fy_extra_##NAME##_##T)
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define FOLD_LOOPS_OF(FOLD, Value, Extra)                                                          \
    static void start_##FOLD(fy_partials into, int64_t count) {                                    \
        for (int64_t i = 0; i < count; i++)                                                        \
            fy_start_##FOLD((Value *)into.values + i, (Extra *)into.extras + i);                   \
    }                                                                                              \
    FY_INLINE void join_row_##FOLD(Value *restrict values, Extra *restrict extras,                 \
                                   fy_partials from, int64_t first, int64_t count) {               \
        static const Extra zero;                                                                   \
        const Value *x = (const Value *)from.values + first;                                       \
        if (from.extras && sizeof(Extra) > 1)                                                      \
            EACH_INDEPENDENTLY for (int64_t i = 0; i < count; i++) fy_join_##FOLD(                 \
                &values[i], &extras[i], x[i], ((const Extra *)from.extras)[first + i]);            \
        else                                                                                       \
            EACH_INDEPENDENTLY for (int64_t i = 0; i < count; i++)                                 \
                fy_join_##FOLD(&values[i], &extras[i], x[i], zero);                                \
    }                                                                                              \
    static void join_##FOLD(fy_partials into, int64_t width, fy_partials from, int64_t count) {    \
        int64_t at = 0;                                                                            \
        if (width == FY_BATCH) {                                                                   \
            Value values[FY_BATCH];                                                                \
            Extra extras[FY_BATCH];                                                                \
            memcpy(values, into.values, sizeof values);                                            \
            memcpy(extras, into.extras, sizeof extras);                                            \
            for (; at + FY_BATCH <= count; at += FY_BATCH)                                         \
                join_row_##FOLD(values, extras, from, at, FY_BATCH);                               \
            memcpy(into.values, values, sizeof values);                                            \
            memcpy(into.extras, extras, sizeof extras);                                            \
        }                                                                                          \
        for (; at < count; at += width)                                                            \
            join_row_##FOLD((Value *)into.values, (Extra *)into.extras, from, at,                  \
                            fy_min(width, count - at));                                            \
    }                                                                                              \
    static void collapse_##FOLD(fy_partials into, fy_partials batches, int64_t count) {            \
        for (int64_t i = 0; i < count; i++) {                                                      \
            Value *values = (Value *)batches.values + i * FY_BATCH;                                \
            Extra *extras = (Extra *)batches.extras + i * FY_BATCH;                                \
            _Pragma("GCC unroll 4") for (int half = FY_BATCH / 2; half > 0; half /= 2)             \
                join_row_##FOLD(values, extras, batches, i *FY_BATCH + half, half);                \
            ((Value *)into.values)[i] = *values;                                                   \
            ((Extra *)into.extras)[i] = *extras;                                                   \
        }                                                                                          \
    }                                                                                              \
    static void finish_##FOLD(char *totals, fy_partials from, int64_t count) {                     \
        for (int64_t i = 0; i < count; i++)                                                        \
            ((fy_total_##FOLD *)totals)[i] =                                                       \
                fy_finish_##FOLD(((Value *)from.values)[i], ((Extra *)from.extras)[i]);            \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
FY_EACH_FOLD(FOLD_LOOPS)

/* A row's extreme is far quicker to find than to track with its position, and is seldom the best so
 * far. Only then is it looked for. */
#define SEARCH_LOOP(NAME, T)                                                                       \
    static void search_##NAME##_##T(fy_partials into, const char *row, int64_t count,              \
                                    int64_t first) {                                               \
        fy_##T extremes[FY_BATCH], extreme;                                                        \
        uint8_t unused[FY_BATCH];                                                                  \
        const fy_partials batch = {(char *)extremes, (char *)unused};                              \
        start_##NAME##_##T(batch, FY_BATCH);                                                       \
        join_##NAME##_##T(batch, FY_BATCH, (fy_partials){(char *)row, NULL}, count);               \
        collapse_##NAME##_##T((fy_partials){(char *)&extreme, (char *)unused}, batch, 1);          \
        int64_t *position = (int64_t *)into.extras, at = 0;                                        \
        fy_join_later_ARG##NAME##_##T((fy_##T *)into.values, position, extreme, first);            \
        if (*position != first) return;                                                            \
        const fy_##T *x = (const fy_##T *)row;                                                     \
        for (int found = 0; !found && at + FY_BATCH <= count; at += found ? 0 : FY_BATCH)          \
            EACH_INDEPENDENTLY for (int i = 0; i < FY_BATCH; i++) found |=                         \
                (x[at + i] == extreme) | FY_IS_NAN_##T(x[at + i]);                                 \
        while (x[at] != extreme && !FY_IS_NAN_##T(x[at])) at++;                                    \
        *position += at;                                                                           \
    }
#define EACH_SEARCH(X)                                                                             \
    X(MIN, I32)                                                                                    \
    X(MIN, I64)                                                                                    \
    X(MIN, U64) X(MIN, F32) X(MIN, F64) X(MAX, I32) X(MAX, I64) X(MAX, U64) X(MAX, F32) X(MAX, F64)
EACH_SEARCH(SEARCH_LOOP) /* NOLINT(misc-redundant-expression): a != a finds NaN */

#define SEARCH(NAME, T) [FY_FOLD_ARG##NAME][FERRY_##T] = search_##NAME##_##T,
#define POINT(T, ID, R, expression) [FY_##ID][FERRY_##T] = operate_##ID##_##T,
#define OPERATION(T, ID, names, arity, rule, cost, ...)                                            \
    FY_IF_DEFINED(POINT, T, ID, rule, __VA_ARGS__)
#define FOLD(NAME, T)                                                                              \
    [FY_FOLD_##NAME][FERRY_##T] = {sizeof(fy_extra_##NAME##_##T), start_##NAME##_##T,              \
                                   join_##NAME##_##T, collapse_##NAME##_##T, finish_##NAME##_##T},

const fy_formula_loops FY_THIS_BUILD(formula_loops) = {
    {FY_EACH_WORKING_TYPE(OPERATION)}, {FY_EACH_FOLD(FOLD)}, {EACH_SEARCH(SEARCH)}};
