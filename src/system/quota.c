#include "system/quota.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "view/numbers.h"

enum { PATH_BYTES = 1024 };

/* The file's first or second number. 0 for "max", and where there is no file. */
static int64_t read_number(const char *mount, const char *group, const char *name, bool is_second) {
    char text[2 * PATH_BYTES];
    snprintf(text, sizeof text, "/sys/fs/cgroup%s%s/%s", mount, group, name);
    FILE *file = fopen(text, "re");
    if (!file) return 0;
    const bool has_line = fgets(text, sizeof text, file);
    fclose(file);
    return has_line ? strtoll(text + (is_second ? strcspn(text, " ") : 0), NULL, 10) : 0;
}

/* A limit of one control group, or INT64_MAX. */
typedef int64_t limit_reader(const char *group, bool is_version_2);

static int64_t cpus_of(const char *group, bool is_version_2) {
    const int64_t time = is_version_2 ? read_number("", group, "cpu.max", false)
                                      : read_number("/cpu", group, "cpu.cfs_quota_us", false);
    const int64_t period = is_version_2 ? read_number("", group, "cpu.max", true)
                                        : read_number("/cpu", group, "cpu.cfs_period_us", false);
    return time > 0 && period > 0 ? fy_ceil_div(time, period) : INT64_MAX;
}

static int64_t bytes_of(const char *group, bool is_version_2) {
    const int64_t bytes = is_version_2
                              ? read_number("", group, "memory.max", false)
                              : read_number("/memory", group, "memory.limit_in_bytes", false);
    return bytes > 0 ? bytes : INT64_MAX;
}

/* A group is also bound by each of its parents. Inside a container only the last few exist. */
static int64_t least_with_parents(limit_reader *limit_of, char *group, bool is_version_2) {
    int64_t least = INT64_MAX;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        least = fy_min(least, limit_of(group, is_version_2));
    }
    return least;
}

/* Each line is NUMBER:CONTROLLERS:GROUP, and version 2 lists no controllers. */
static int64_t least_limit(const char *controller, limit_reader *limit_of) {
    int64_t least = INT64_MAX;
    FILE *groups = fopen("/proc/self/cgroup", "re");
    for (char line[PATH_BYTES]; groups && fgets(line, sizeof line, groups);) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":"), *group = strsep(&rest, "\n");
        for (const char *name; group && (name = strsep(&controllers, ","));)
            if (!*name || strcmp(name, controller) == 0)
                least = fy_min(least, least_with_parents(limit_of, group, !*name));
    }
    if (groups) fclose(groups);
    return least;
}

int64_t fy_cpu_quota(void) { return least_limit("cpu", cpus_of); }

int64_t fy_memory_quota(void) {
    return fy_min(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), least_limit("memory", bytes_of));
}

int64_t fy_available_memory(void) {
    static const char field[] = "MemAvailable:";
    int64_t bytes = fy_memory_quota();
    FILE *file = fopen("/proc/meminfo", "re");
    for (char line[PATH_BYTES]; file && fgets(line, sizeof line, file);)
        if (strncmp(line, field, sizeof field - 1) == 0)
            bytes = fy_min(bytes, strtoll(line + sizeof field - 1, NULL, 10) * FY_KIB);
    if (file) fclose(file);
    return bytes;
}
