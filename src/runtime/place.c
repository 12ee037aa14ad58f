#include "runtime/place.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static ferry_status check_gpu(ferry_place place) {
    int count = 0;
    FY_TRY(fy_gpu.count(&count));
    if (fy_gpu_number(place) < count) return FERRY_OK;
    return FY_FAIL(FERRY_NO_DEVICE, "there is no GPU %d; this machine has %d, numbered from 0",
                   fy_gpu_number(place), count);
}

static ferry_status current_gpu(ferry_place *place) {
    int count = 0;
    FY_TRY(fy_gpu.count(&count));
    *place = fy_gpu.current();
    return FERRY_OK;
}

ferry_status fy_find_usable_gpu(ferry_place *place) {
    int count = 0;
    FY_TRY(fy_gpu.count(&count));
    const int first = fy_gpu_number(fy_gpu.current());
    for (int tried = 0; tried < count; tried++) {
        *place = FERRY_GPU((first + tried) % count);
        if (fy_gpu.check_kernels(*place) == FERRY_OK) return FERRY_OK;
    }
    return FERRY_NO_DEVICE;
}

static ferry_status gpu_or_host(ferry_place *place) {
    char last_failure[FY_MESSAGE_BYTES];
    snprintf(last_failure, sizeof last_failure, "%s", ferry_error());
    ferry_status status = fy_find_usable_gpu(place);
    if (status != FERRY_OK && status != FERRY_NO_DEVICE) return status;
    fy_restore_error(last_failure);
    if (status == FERRY_NO_DEVICE) *place = FERRY_HOST;
    return FERRY_OK;
}

/* FERRY_AUTO unless the setting is cuda:N. */
static ferry_place numbered_gpu(const char *setting) {
    const char *number = setting && strncmp(setting, "cuda:", 5) == 0 ? setting + 5 : "";
    size_t digits = strspn(number, "0123456789");
    if (digits == 0 || digits > 3 || number[digits] != '\0') return FERRY_AUTO;
    return FERRY_GPU(strtol(number, NULL, 10));
}

static ferry_status resolve_auto(ferry_place *place) {
    const char *setting = getenv("FERRY_DEVICE");
    if (!setting || !*setting) return gpu_or_host(place);
    if (strcmp(setting, "cuda") == 0) return current_gpu(place);
    *place = FERRY_HOST;
    if (strcmp(setting, "cpu") == 0) return FERRY_OK;
    *place = numbered_gpu(setting);
    if (*place != FERRY_AUTO) return check_gpu(*place);
    return FY_FAIL(FERRY_BAD_ARGUMENT, "FERRY_DEVICE is \"%.100s\", not cpu, cuda or cuda:N",
                   setting);
}

ferry_place fy_nearest_gpu(void) { return fy_gpu.nearest(numbered_gpu(getenv("FERRY_DEVICE"))); }

ferry_status fy_resolve_place(ferry_place *place) {
    if (fy_is_gpu(*place)) return check_gpu(*place);
    if (*place == FERRY_HOST) return FERRY_OK;
    ferry_place chosen = FERRY_HOST;
    FY_TRY(resolve_auto(&chosen));
    if (*place == FERRY_AUTO || chosen == FERRY_HOST) *place = chosen;
    return FERRY_OK;
}
