#include "runtime/limit.h"

#include <stdatomic.h>

#include "system/environment.h"

/* Stands for a setting that is not a number, which must not pass for no limit. */
#define UNREADABLE (FY_MAX_BYTES - 1)

/* 0 until the environment has been read. */
static _Atomic int64_t limit_bytes;

int64_t fy_memory_limit(void) {
    int64_t limit = limit_bytes;
    if (limit) return limit;
    const int64_t most_mib = FY_MAX_BYTES / FY_MIB;
    const char *text = getenv("FERRY_MEMORY_MIB");
    const int64_t mib = fy_setting("FERRY_MEMORY_MIB", 0, most_mib, text && *text ? -1 : 0);
    const int64_t usual = mib < 0 ? UNREADABLE : FY_MIB * (mib ? mib : most_mib);
    return atomic_compare_exchange_strong(&limit_bytes, &limit, usual) ? usual : limit;
}

ferry_status fy_check_memory_setting(void) {
    if (fy_memory_limit() != UNREADABLE) return FERRY_OK;
    return FY_FAIL(FERRY_BAD_ARGUMENT,
                   "FERRY_MEMORY_MIB is not a whole number of MiB, such as 4096");
}

ferry_status fy_check_memory_limit(int64_t bytes, const char *what) {
    FY_TRY(fy_check_memory_setting());
    const int64_t limit = fy_memory_limit();
    if (bytes <= limit) return FERRY_OK;
    return FY_FAIL(FERRY_NO_MEMORY, "%s takes %" PRId64 " bytes, but the memory limit is %" PRId64,
                   what, bytes, limit);
}

ferry_status ferry_set_memory_limit(size_t bytes) {
    limit_bytes = bytes >= UNREADABLE ? FY_MAX_BYTES : (int64_t)bytes;
    return FERRY_OK;
}
