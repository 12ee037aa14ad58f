/* What a MEX file holds from call to call. */
#ifndef FERRY_DETAIL_KEPT_H
#define FERRY_DETAIL_KEPT_H

#include <stdlib.h>

#include "mx.h"

typedef struct ferry_variable_ {
    void *address;
    size_t bytes;
    struct ferry_variable_ *next;
} ferry_variable_;

typedef struct ferry_mex_file_ {
    ferry_variable_ *statics;
    void (*at_exit)(void); /* the user's, since the interpreter takes only one */
} ferry_mex_file_;

/* FERRY_MEX defines the first, and the linker puts the others around the file's static data. */
FERRY_C_LINKAGE_ __attribute__((visibility("hidden"))) ferry_mex_file_ ferry_this_file_;
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
FERRY_C_LINKAGE_ __attribute__((visibility("hidden"))) char __ehdr_start[], _end[];

/* Octave 7 does not unload the file, so its static variables would go on naming what is freed. */
static inline void ferry_clear_file_(void) {
    if (ferry_this_file_.at_exit) ferry_this_file_.at_exit();
    ferry_this_file_.at_exit = NULL;
    ferry_release_(&ferry_this_file_);
    while (ferry_this_file_.statics) {
        ferry_variable_ *variable = ferry_this_file_.statics;
        ferry_this_file_.statics = variable->next;
        memset(variable->address, 0, variable->bytes);
        free(variable);
    }
}

static inline void ferry_hold_(void *address, size_t bytes, uint64_t ticket,
                               const ferry_pipeline *pipeline) {
    ferry_variable_ **link = &ferry_this_file_.statics;
    while (*link && (*link)->address != address) link = &(*link)->next;
    if (!*link && (uintptr_t)address >= (uintptr_t)__ehdr_start &&
        (uintptr_t)address < (uintptr_t)_end) {
        const ferry_variable_ variable = {address, bytes, NULL};
        *link = (ferry_variable_ *)malloc(sizeof variable);
        if (!*link) ferry_raise_(FERRY_NO_MEMORY, "ferry_mex_keep: no memory");
        **link = variable;
    }
    ferry_hand_over_(ticket, pipeline, &ferry_this_file_);
    mexAtExit(ferry_clear_file_);
}

static inline int ferry_at_exit_(void (*function)(void)) {
    ferry_this_file_.at_exit = function;
    return mexAtExit(ferry_clear_file_);
}
#undef mexAtExit /* in MATLAB it is a macro for one version of the function */
#define mexAtExit ferry_at_exit_

static inline void ferry_keep_view_(ferry_view *view) {
    const ferry_status status = ferry_check_view(*view);
    if (status != FERRY_OK) FERRY_RAISE_(status, "%s", ferry_error());
    if (view->data && !view->private_ticket)
        ferry_raise_(FERRY_BAD_ARGUMENT,
                     "ferry_mex_keep: only memory from ferry_alloc can be kept");
    ferry_hold_(view, sizeof *view, view->private_ticket, NULL);
}

static inline void ferry_keep_texture_(ferry_texture *texture) {
    if (texture->status == FERRY_OK)
        ferry_hold_(texture, sizeof *texture, texture->private_ticket, NULL);
}

static inline void ferry_keep_pipeline_(ferry_pipeline **pipeline) {
    ferry_hold_(pipeline, sizeof(void *), 0, *pipeline);
}

#ifdef __cplusplus
static inline void ferry_keep_(ferry_view *view) { ferry_keep_view_(view); }
static inline void ferry_keep_(ferry_texture *texture) { ferry_keep_texture_(texture); }
static inline void ferry_keep_(ferry_pipeline **pipeline) { ferry_keep_pipeline_(pipeline); }
#define FERRY_KEEP_(x) ferry_keep_(x)
#else
/* clang-format off */
#define FERRY_KEEP_(x)                                                                             \
    _Generic(x, ferry_view *: ferry_keep_view_, ferry_texture *: ferry_keep_texture_,              \
             ferry_pipeline **: ferry_keep_pipeline_)(x)
/* clang-format on */
#endif

#endif
