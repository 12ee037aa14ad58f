/* What the library knows of the machine it runs on. */
#include <stdio.h>

#include "runtime/place.h"
#include "system/pool.h"
#include "view/check.h"

const char *ferry_version(void) { return FERRY_VERSION; }

int ferry_gpu_count(void) {
    fy_name_call(__func__);
    int count = 0;
    if (fy_find_usable_gpu(&(ferry_place){FERRY_AUTO}) == FERRY_OK) fy_gpu.count(&count);
    return count;
}

ferry_status ferry_resolve_place(ferry_place *place) {
    fy_name_call(__func__);
    if (!place) return FY_FAIL(FERRY_BAD_ARGUMENT, "place is null");
    ferry_place resolved = *place;
    FY_TRY(fy_check_place(resolved, "place"));
    FY_TRY(fy_resolve_place(&resolved));
    *place = resolved;
    return FERRY_OK;
}

ferry_status ferry_describe(ferry_place place, char *text, size_t size) {
    fy_name_call(__func__);
    FY_TRY(fy_check_place(place, "place"));
    FY_TRY(fy_check_text(text, size));
    FY_TRY(fy_resolve_place(&place));
    char details[FY_MESSAGE_BYTES];
    FY_TRY(fy_backend_of(place)->describe(place, details, sizeof details));
    snprintf(text, size, "%s: %s", fy_is_gpu(place) ? fy_place_text(place).text : "CPU", details);
    return FERRY_OK;
}

ferry_status ferry_describe_libraries(char *text, size_t size) {
    fy_name_call(__func__);
    FY_TRY(fy_check_text(text, size));
    *text = '\0';
    if (fy_gpu.describe_libraries) fy_gpu.describe_libraries(text, size);
    return FERRY_OK;
}

ferry_status ferry_set_threads(int count) {
    fy_name_call(__func__);
    if (count < 0 || count > FY_MOST_THREADS)
        return FY_FAIL(FERRY_OUT_OF_RANGE, "count is %d; the limit is 0 to %d", count,
                       FY_MOST_THREADS);
    fy_set_thread_count(count);
    return FERRY_OK;
}
