#include "runtime/arguments.h"

#include "runtime/allocations.h"
#include "runtime/stores.h"

static ferry_status check_view(const ferry_view *view, const char *name,
                               bool (*is_live)(uint64_t ticket)) {
    if (view->status != FERRY_OK) return fy_replay_failure(view, name);
    FY_TRY(fy_check_fields(view, name));
    if (!view->private_ticket || is_live(view->private_ticket))
        return fy_check_selection(view, name);
    return FY_FAIL(FERRY_BAD_ARGUMENT,
                   "%s is a view of memory that has been freed, or lost in a reset of the GPU",
                   name);
}

ferry_status fy_check_not_freed(const ferry_view *view, const char *name) {
    return check_view(view, name, fy_is_registered);
}

ferry_status fy_check_readable(const ferry_view *view, const char *name) {
    return check_view(view, name, fy_allocation_is_live);
}

ferry_status fy_check_destination(const ferry_view *dst) {
    FY_TRY(fy_check_readable(dst, "dst"));
    return fy_check_writable(dst);
}

ferry_status fy_check_texture(const ferry_texture *texture, const char *name) {
    if (texture->status != FERRY_OK)
        return fy_replay_failure(
            &(ferry_view){.status = texture->status, .private_ticket = texture->private_ticket},
            name);
    if (texture->dtype == 0)
        return FY_FAIL(FERRY_BAD_ARGUMENT, "%s is a zeroed or freed texture", name);
    if (texture->private_ticket && !fy_allocation_is_live(texture->private_ticket))
        return FY_FAIL(
            FERRY_BAD_ARGUMENT,
            "%s is a copy of a texture that has been freed, or lost in a reset of the GPU", name);
    return FERRY_OK;
}

ferry_status fy_check_pair(const ferry_view *dst, const ferry_view *src) {
    if (dst->status == FERRY_OK && src->status != FERRY_OK) return fy_replay_failure(src, "src");
    FY_TRY(fy_check_destination(dst));
    return fy_check_readable(src, "src");
}

ferry_status fy_check_copy(const ferry_view *dst, const ferry_view *src) {
    FY_TRY(fy_check_pair(dst, src));
    FY_TRY(fy_check_same_shape(dst, src));
    return fy_check_convertible(dst, src);
}
