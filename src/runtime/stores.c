#include "runtime/stores.h"

#include <pthread.h>
#include <stdlib.h>

#include "runtime/allocations.h"
#include "runtime/arguments.h"
#include "system/shortage.h"

typedef struct {
    ferry_store store;
    pthread_rwlock_t lock;
} open_store;

static open_store *open_store_of(const ferry_view *view) {
    return fy_allocation_memory(view->private_ticket, FERRY_STORED);
}

const ferry_store *fy_store_of(const ferry_view *view) { return &open_store_of(view)->store; }

fy_selection fy_selection_of(const ferry_view *view) {
    fy_selection selection;
    fy_find_selection(&selection, fy_store_of(view), view);
    return selection;
}

ferry_status fy_check_selection(const ferry_view *view, const char *name) {
    if (!fy_is_stored(view)) return FERRY_OK;
    if (!open_store_of(view))
        return FY_FAIL(FERRY_BAD_ARGUMENT, "%s has the place FERRY_STORED, but no store", name);
    fy_selection selection;
    if (fy_count(&view->shape) == 0 ||
        (fy_find_selection(&selection, fy_store_of(view), view) && !selection.splits_axis))
        return FERRY_OK;
    return FY_FAIL(FERRY_UNSUPPORTED, "%s %s is not a box of its store %s; copy it to memory first",
                   name, fy_shape_text(&view->shape).text,
                   fy_shape_text(&fy_store_of(view)->shape).text);
}

bool fy_views_meet(const ferry_view *a, const ferry_view *b) {
    if (!fy_ranges_meet(fy_view_range(a), fy_view_range(b))) return false;
    if (fy_count(&a->shape) == 0 || fy_count(&b->shape) == 0) return false;
    if (!fy_is_stored(a) || !fy_is_stored(b)) return fy_is_stored(a) == fy_is_stored(b);
    if (a->private_ticket != b->private_ticket) return false;
    const fy_selection first = fy_selection_of(a), second = fy_selection_of(b);
    return fy_selections_meet(&first, &second);
}

void fy_hold_store(const ferry_view *view, bool changes_box) {
    open_store *held = open_store_of(view);
    const bool is_alone = changes_box || !held->store.is_thread_safe;
    (is_alone ? pthread_rwlock_wrlock : pthread_rwlock_rdlock)(&held->lock);
}

void fy_let_go_of_store(const ferry_view *view) {
    pthread_rwlock_unlock(&open_store_of(view)->lock);
}

ferry_status fy_read_box(const ferry_store *store, const ferry_view *box, const int64_t *origin) {
    return FY_CALL_BACK("the store's read", store->read(*box, origin, store->user));
}

ferry_status fy_write_box(const ferry_store *store, const ferry_view *box, const int64_t *origin) {
    ferry_view given = *box;
    given.private_flags |= FY_IS_READ_ONLY;
    return FY_CALL_BACK("the store's write", store->write(given, origin, store->user));
}

/* Closing keeps the message of a commit that has failed. */
static void close_store(const fy_allocation *recorded) {
    open_store *closing = recorded->memory;
    fy_callback callback;
    fy_begin_callback(&callback);
    if (closing->store.close) closing->store.close(closing->store.user);
    fy_end_callback(&callback, "", FERRY_OK);
    pthread_rwlock_destroy(&closing->lock);
    free(closing);
}

static ferry_status check_store(const ferry_store *store) {
    if (!store) return FY_FAIL(FERRY_BAD_ARGUMENT, "store is null");
    FY_TRY(fy_check_shape(&store->shape, store->dtype, "store.shape"));
    if (store->order) FY_TRY(fy_check_layout(store->order, false));
    if (fy_check_reserved(store->reserved) != FERRY_OK)
        return FY_FAIL(FERRY_BAD_ARGUMENT,
                       "store.reserved is not zero; zero the struct before use");
    if (!store->read) return FY_FAIL(FERRY_BAD_ARGUMENT, "store.read is null");
    for (int a = 0; a < store->shape.rank; a++)
        if (store->chunk[a] < 0)
            return FY_FAIL(FERRY_BAD_ARGUMENT, "store.chunk[%d] is %" PRId64 ", which is negative",
                           a, store->chunk[a]);
    return FERRY_OK;
}

static ferry_status wrap(ferry_view *view, const ferry_store *store) {
    FY_TRY(check_store(store));
    open_store *opened = fy_calloc(sizeof *opened);
    if (!opened) return FY_FAIL(FERRY_NO_MEMORY, "no memory to record a store");
    *opened = (open_store){*store, PTHREAD_RWLOCK_INITIALIZER};
    opened->store.close = NULL; /* a store that cannot be registered stays the caller's */
    if (!store->order) opened->store.order = FERRY_ROW_MAJOR;
    for (int a = 0; a < store->shape.rank; a++)
        opened->store.chunk[a] = fy_min(store->chunk[a], store->shape.dim[a]);
    *view = fy_whole_store(&opened->store);
    view->private_flags = FY_OWNS | (store->write ? 0 : FY_IS_READ_ONLY);
    const fy_allocation record = {close_store, opened, .place = FERRY_STORED};
    FY_TRY(fy_register_allocation(record, &view->private_ticket));
    opened->store.close = store->close;
    return FERRY_OK;
}

ferry_view ferry_wrap_store(const ferry_store *store) {
    fy_name_call(__func__);
    ferry_view view = {0};
    return fy_finish_view(&view, wrap(&view, store));
}

ferry_status ferry_commit(ferry_view *view) {
    fy_name_call(__func__);
    if (!view) return FY_FAIL(FERRY_BAD_ARGUMENT, "view is null");
    FY_TRY(fy_check_readable(view, "view"));
    if (!fy_is_stored(view))
        return FY_FAIL(FERRY_BAD_ARGUMENT, "view is in %s, not in a store",
                       fy_place_text(view->place).text);
    fy_allocation record;
    if (!(view->private_flags & FY_OWNS) ||
        !fy_unregister_allocation(view->private_ticket, &record))
        return FY_FAIL(FERRY_BAD_ARGUMENT, "view does not own its store; commit the one that does");
    *view = (ferry_view){0};
    const ferry_store *store = &((const open_store *)record.memory)->store;
    const ferry_status status =
        store->commit ? FY_CALL_BACK("the store's commit", store->commit(store->user)) : FERRY_OK;
    close_store(&record);
    return status;
}
