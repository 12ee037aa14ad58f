/* FERRY_LAUNCH in C, which has only the CPU. Each argument is evaluated once. */
#ifndef FERRY_DETAIL_LAUNCH_H
#define FERRY_DETAIL_LAUNCH_H

#include "lanes.h"

#define FERRY_HELD_(count, left, argument) FERRY_JOIN_(ferry_held_, left)
/* The comma operator decays arrays and drops qualifiers. A list of declarations needs semicolons
 * where FERRY_MAP_ puts commas, so each comma gets two empty operands. */
#define FERRY_HOLD_(count, left, argument)                                                         \
    (void)0;                                                                                       \
    __auto_type FERRY_HELD_(count, left, argument) = ((void)0, argument);                          \
    (void)0

/* clang-format off */
#define FERRY_DESCRIBE_(count, left, argument)                                                     \
    {.view = _Generic(FERRY_HELD_(, left, ), ferry_view: &FERRY_HELD_(, left, ), default: NULL),   \
     .texture = _Generic(FERRY_HELD_(, left, ), ferry_texture: &FERRY_HELD_(, left, ),             \
                         default: NULL)}
/* clang-format on */

#define FERRY_LAUNCH_(kernel, cover, stream, ...)                                                  \
    __extension__({                                                                                \
        const ferry_view ferry_cover_ = (cover);                                                   \
        FERRY_MAP_(FERRY_HOLD_, __VA_ARGS__);                                                      \
        const ferry_argument_ ferry_arguments_[] = {{.view = &ferry_cover_},                       \
                                                    FERRY_MAP_(FERRY_DESCRIBE_, __VA_ARGS__)};     \
        ferry_status ferry_result_ = ferry_begin_launch_(                                          \
            #kernel, ferry_arguments_, 1 + FERRY_LENGTH_(__VA_ARGS__), stream, false);             \
        if (ferry_result_ == FERRY_OK && !ferry_is_empty_(&ferry_cover_))                          \
            FERRY_RUN_LANES_(ferry_result_, #kernel, kernel(FERRY_MAP_(FERRY_HELD_, __VA_ARGS__))) \
        ferry_result_;                                                                             \
    })

static inline ferry_status ferry_check_kernels_(void) {
    return ferry_take_fault_(NULL, &ferry_own_record_()->fault);
}

#endif
