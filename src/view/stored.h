/* Views of a store. Their addresses are offsets into the dense array that the store would be in
 * memory, so that every view function works on them as it is. */
#pragma once

#include "view/view.h"

static inline bool fy_is_stored(const ferry_view *view) { return view->place == FERRY_STORED; }

/* All of a store. No memory has its addresses, so a stray access faults. */
ferry_view fy_whole_store(const ferry_store *store);

/* The axis of a view that repeats an element or has only one, or that steps within an element. */
enum { FY_NO_AXIS = -1, FY_WITHIN_ELEMENT = -2 };

/* What a view takes of its store. */
typedef struct {
    fy_region bounds;              /* the smallest box of the store that holds it */
    int64_t first[FERRY_MAX_RANK]; /* the store's indices of the view's first element */
    int64_t first_byte;            /* and its offset within the store's element */
    int axis[FERRY_MAX_RANK];      /* the store's, along which each of the view's steps */
    int64_t step[FERRY_MAX_RANK];  /* in the store's indices, or within an element in bytes */
    bool splits_axis;              /* two of the view's axes step along one of the store's */
} fy_selection;

/* The view is not empty. False if an axis of it runs on from one of the store's into the next. */
bool fy_find_selection(fy_selection *selection, const ferry_store *store, const ferry_view *view);

/* The view's elements within `box`, a dense array that holds the selection's bounds. */
ferry_view fy_view_in_box(const ferry_view *view, const fy_selection *selection,
                          const ferry_view *box);

/* The store's chunks along one axis of a view, in the view's indices. */
typedef struct {
    int64_t length; /* 0 for no preference */
    int64_t phase;  /* the indices of the first chunk that lie before the view */
    bool is_exact;  /* otherwise the view's step does not divide them evenly */
} fy_chunking;

fy_chunking fy_chunking_along(const ferry_store *store, const fy_selection *selection, int rank,
                              int axis);

/* False if the two can share no byte. */
bool fy_selections_meet(const fy_selection *a, const fy_selection *b);
