#include "runtime/limit.h"

#include <stdatomic.h>

#include "system/environment.h"

/* 0 until the environment has been read. */
static _Atomic int64_t limit_bytes;

int64_t fy_memory_limit(void) {
    int64_t limit = limit_bytes;
    if (limit) return limit;
    const int64_t most_mib = FY_MAX_BYTES / FY_MIB;
    const int64_t usual = FY_MIB * fy_setting("FERRY_MEMORY_MIB", 1, most_mib, most_mib);
    return atomic_compare_exchange_strong(&limit_bytes, &limit, usual) ? usual : limit;
}

ferry_status fy_check_memory_limit(int64_t bytes, const char *what) {
    const int64_t limit = fy_memory_limit();
    if (bytes <= limit) return FERRY_OK;
    return FY_FAIL(FERRY_NO_MEMORY, "%s takes %" PRId64 " bytes, but the memory limit is %" PRId64,
                   what, bytes, limit);
}

ferry_status ferry_set_memory_limit(size_t bytes) {
    limit_bytes = bytes > FY_MAX_BYTES ? FY_MAX_BYTES : (int64_t)bytes;
    return FERRY_OK;
}
