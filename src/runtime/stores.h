/* The stores that are open, and the calls of their callbacks. */
#pragma once

#include "view/stored.h"

/* For a stored view that has been checked. */
const ferry_store *fy_store_of(const ferry_view *view);
fy_selection fy_selection_of(const ferry_view *view);

/* Whether a team shares the blocks that write this view, which may be in any place. */
static inline bool fy_is_shared(const ferry_view *view) {
    return fy_is_stored(view) && !fy_store_of(view)->is_private;
}

/* Refuses a view of a live store that is not a box of it, with steps. Any other view passes. */
ferry_status fy_check_selection(const ferry_view *view, const char *name);

/* False if two valid views, in any places, can share no byte. */
bool fy_views_meet(const ferry_view *a, const ferry_view *b);

/* A store that is not thread-safe is held around each of its callbacks. Any store is held while a
 * box is read, changed and written back, or another such change could be lost. */
void fy_hold_store(const ferry_view *view, bool changes_box);
void fy_let_go_of_store(const ferry_view *view);

/* The box is dense, with the store's type and order. */
ferry_status fy_read_box(const ferry_store *store, const ferry_view *box, const int64_t *origin);
ferry_status fy_write_box(const ferry_store *store, const ferry_view *box, const int64_t *origin);
