/* What an output would replace. */
#include <string.h>

#include "output.h"

static ferry_status note_array(const io_array *array, void *user) {
    io_output *out = user;
    out->old_arrays++;
    if (!io_is_same_name(array->info.name, out->info.name))
        io_add_to_list(&out->others, array->info.name, NULL);
    return FERRY_OK;
}

ferry_status io_find_old_arrays(io_output *out) {
    const io_target *target = &out->draft.target;
    if (target->is_stream || !S_ISREG(target->status.st_mode)) return FERRY_OK;
    io_file *old = NULL;
    ferry_status status = io_open_file(&old, out->address.path, -1, NULL);
    const bool is_known = old && old->format && old->format->holds != IO_ONE_ARRAY;
    if (status == FERRY_OK && is_known)
        status = old->format->list(old, &(io_listing){NULL, true, note_array, out});
    if (status == FERRY_OK && is_known) {
        out->old = old;
        /* A file's one array is replaced, unless each of the two has a name of its own. */
        if (out->old_arrays == 1 && (old->format->holds == IO_SERIES || !*out->info.name))
            *out->others.text = '\0';
        return FERRY_OK;
    }
    const bool may_hold_more = is_known && old->has_magic && old->format->holds == IO_NAMED_ARRAYS;
    io_close_file(old);
    *out->others.text = '\0';
    if (!may_hold_more) return FERRY_OK;
    return IO_FAIL("writing %s would lose any arrays in it; choose another file, or remove it "
                   "first (%s)",
                   out->draft.name, io_cause());
}

ferry_status io_refuse_to_lose(const io_output *out, const char *why) {
    return IO_FAIL("writing %s would lose %s: %s; choose another file, or remove it first",
                   out->draft.name, out->others.text, why);
}
