/* FERRY_LAUNCH in C, which has only the CPU. Each argument is evaluated once. */
#ifndef FERRY_DETAIL_LAUNCH_H
#define FERRY_DETAIL_LAUNCH_H

#include "shares.h"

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

#define FERRY_ADDRESS_(count, left, argument) ((void *)&FERRY_HELD_(, left, ))
/* clang-format off */
#define FERRY_PASS_(count, left, argument)                                                         \
    _Generic(*(__typeof__(FERRY_HELD_(, left, )) *)NULL,                                           \
        ferry_view: ferry_with_density_(*(ferry_view *)ferry_all_held_[(count) - (left) + 1], ferry_density_), \
        default: *(__typeof__(FERRY_HELD_(, left, )) *)ferry_all_held_[(count) - (left) + 1])
/* clang-format on */

/* A function is called by its name, so that it can be inlined, and a pointer through its copy. */
#define FERRY_CALL_(density, kernel, ...)                                                          \
    enum { ferry_density_ = (density) };                                                           \
    __builtin_choose_expr(                                                                         \
        !__builtin_types_compatible_p(__typeof__(kernel), __typeof__(ferry_kernel_)), kernel,      \
        *(__typeof__(ferry_kernel_) *)ferry_all_held_[0])(FERRY_MAP_(FERRY_PASS_, __VA_ARGS__))

#ifdef __clang__
/* Clang's C has no way to make a function of a call, so other threads can only be OpenMP's. */
#define FERRY_RUN_(unique, ...)                                                                    \
    void **const ferry_all_held_ = ferry_addresses_;                                               \
    FERRY_EACH_SHARE_(&ferry_running_)                                                             \
    FERRY_AS_SHARE_(&ferry_running_, ferry_turn_,                                                  \
                    FERRY_FOR_DENSITY_(&ferry_running_, FERRY_CALL_, __VA_ARGS__))
#else
/* The nested function uses no variable of its parent's, so its address needs no trampoline. Without
 * optimisation GCC would make one all the same, so the address then comes from the assembler. */
#ifdef __OPTIMIZE__
#define FERRY_NAME_SHARE_(unique)
#define FERRY_SHARE_(unique) ferry_run_share_
#else
#define FERRY_NAME_SHARE_(unique)                                                                  \
    auto ferry_share_function_ ferry_run_share_ __asm__(#unique) __attribute__((used));            \
    extern ferry_share_function_ unique __attribute__((visibility("hidden")));
#define FERRY_SHARE_(unique) unique
#endif
#define FERRY_RUN_(unique, ...)                                                                    \
    FERRY_NAME_SHARE_(unique)                                                                      \
    __attribute__((flatten)) void ferry_run_share_(const ferry_launch_ *ferry_which_,              \
                                                   void *ferry_given_) {                           \
        void **const ferry_all_held_ = ferry_given_;                                               \
        FERRY_FOR_DENSITY_(ferry_which_, FERRY_CALL_, __VA_ARGS__)                                 \
    }                                                                                              \
    ferry_run_on_cpu_(&ferry_running_, FERRY_SHARE_(unique), ferry_addresses_);
#endif

#define FERRY_LAUNCH_(kernel, cover, queue, ...)                                                   \
    __extension__({                                                                                \
        const ferry_view ferry_cover_ = (cover);                                                   \
        FERRY_MAP_(FERRY_HOLD_, __VA_ARGS__);                                                      \
        const ferry_argument_ ferry_arguments_[] = {{.view = &ferry_cover_},                       \
                                                    FERRY_MAP_(FERRY_DESCRIBE_, __VA_ARGS__)};     \
        __attribute__((cleanup(ferry_abandon_launch_))) ferry_launch_ ferry_running_ = {           \
            #kernel, ferry_arguments_, 1 + FERRY_LENGTH_(__VA_ARGS__), FERRY_LAUNCH_FLAGS_,        \
            (queue), .is_open = false};                                                            \
        const ferry_status ferry_opened_ = ferry_open_launch_(&ferry_running_);                    \
        if (ferry_running_.is_open) {                                                              \
            __auto_type ferry_kernel_ = ((void)0, kernel);                                         \
            void *ferry_addresses_[] = {&ferry_kernel_, FERRY_MAP_(FERRY_ADDRESS_, __VA_ARGS__)};  \
            FERRY_RUN_(FERRY_JOIN_(ferry_share_function_, __COUNTER__), kernel, __VA_ARGS__)       \
        }                                                                                          \
        ferry_close_launch_(&ferry_running_, ferry_opened_);                                       \
    })

static inline ferry_status ferry_check_kernels_(void) {
    return ferry_take_fault_("ferry_check_kernels", true);
}

#endif
