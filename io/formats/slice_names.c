#include "slice_names.h"

#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "format.h"

#define DIGITS "0123456789"

static const char *base_name(const char *path) {
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

/* Compares names up to their endings. Numbers count by value, or with `ignores_numbers` not at all.
 */
static int compare_names(const char *a, const char *b, bool ignores_numbers) {
    const char *ends[2] = {strrchr(base_name(a), '.'), strrchr(base_name(b), '.')};
    while (*a && *b && a != ends[0] && b != ends[1]) {
        if (!strspn(a, DIGITS) || !strspn(b, DIGITS)) {
            const int own = strspn(a, DIGITS) ? '0' : *a, other = strspn(b, DIGITS) ? '0' : *b;
            if (own != other) return own - other;
            a++, b++;
            continue;
        }
        a += strspn(a, "0"), b += strspn(b, "0");
        const size_t own = strspn(a, DIGITS), other = strspn(b, DIGITS);
        const int order = own != other ? (own < other ? -1 : 1) : strncmp(a, b, own);
        if (order && !ignores_numbers) return order;
        a += own, b += other;
    }
    return (*a && a != ends[0]) - (*b && b != ends[1]);
}

static int by_number(const void *a, const void *b) {
    const char *own = *(char *const *)a, *other = *(char *const *)b;
    const int order = compare_names(own, other, false);
    return order ? order : strcmp(own, other);
}

static int by_stack(const void *a, const void *b) {
    const int order = compare_names(*(char *const *)a, *(char *const *)b, true);
    return order ? order : by_number(a, b);
}

/* Makes a folder's name a pattern that matches only itself. */
static void escape(char *pattern, size_t size, const char *folder) {
    *pattern = '\0';
    for (; *folder; folder++)
        io_append(pattern, size, strchr("*?[\\", *folder) ? "\\%c" : "%c", *folder);
}

ferry_status slices_find(slice_names *names, const char *path) {
    struct stat status;
    names->is_pattern = stat(path, &status) != 0;
    char pattern[2 * PATH_MAX], folder[PATH_MAX];
    const char *own = names->is_pattern ? base_name(path) : path + strlen(path);
    IO_PRINT(folder, "%.*s", (int)(own - path), path);
    const bool has_plain_folder = stat(folder, &status) == 0;
    escape(pattern, sizeof pattern, has_plain_folder ? folder : "");
    IO_APPEND(pattern, "%s",
              !has_plain_folder   ? path
              : names->is_pattern ? own
              : own[-1] == '/'    ? "*"
                                  : "/*");
    glob_t found = {0};
    const int result =
        glob(pattern, GLOB_NOSORT | GLOB_MARK | (has_plain_folder ? GLOB_ERR : 0), NULL, &found);
    if (result == GLOB_ABORTED) return IO_SYSTEM_FAIL("cannot list %s", path);
    names->paths = calloc(found.gl_pathc + 1, sizeof *names->paths);
    bool has_memory = names->paths && result != GLOB_NOSPACE;
    /* A pattern that ends in a name of its own may match files that do not end in .tif. */
    const bool takes_any = names->is_pattern && !strchr("*?]", path[strlen(path) - 1]);
    for (size_t i = 0; i < found.gl_pathc && has_memory; i++) {
        const char *match = found.gl_pathv[i];
        if (*base_name(match) &&
            (takes_any || io_has_ending(match, strlen(match), io_formats[IO_TIFF].endings)))
            has_memory = (names->paths[names->count++] = strdup(match));
    }
    globfree(&found);
    if (!has_memory) return IO_NO_MEMORY(path);
    if (names->count == 0)
        return IO_FAIL(names->is_pattern ? "cannot open %s: no TIFF file has such a name"
                                         : "%s is a folder with no TIFF slices, and is not Zarr",
                       path);
    qsort(names->paths, (size_t)names->count, sizeof *names->paths, by_stack);
    names->is_one_stack = true;
    for (int64_t i = 1; i < names->count; i++)
        if (compare_names(names->paths[i - 1], names->paths[i], true) == 0)
            names->is_one_stack = false;
    if (names->is_one_stack)
        qsort(names->paths, (size_t)names->count, sizeof *names->paths, by_number);
    return FERRY_OK;
}

void slices_free(slice_names *names) {
    for (int64_t i = 0; i < names->count; i++) free(names->paths[i]);
    free(names->paths);
}

int64_t slices_in_stack(const slice_names *names, int64_t first) {
    int64_t end = first + 1;
    while (end < names->count && (names->is_one_stack ||
                                  compare_names(names->paths[first], names->paths[end], true) == 0))
        end++;
    return end - first;
}

void slices_name(char *name, size_t size, const char *path) {
    *name = '\0';
    for (const char *at = base_name(path); *at; at += io_max((int64_t)strspn(at, DIGITS), 1))
        io_append(name, size, "%c", strspn(at, DIGITS) ? '*' : *at);
}

/* The step from one name's number to the next's. -1 unless exactly one of their numbers differs. */
static int64_t step_between(const char *a, const char *b) {
    int64_t step = 0;
    for (; *(a += strcspn(a, DIGITS)) && *(b += strcspn(b, DIGITS));
         a += strspn(a, DIGITS), b += strspn(b, DIGITS)) {
        const int64_t own = strtoll(b, NULL, 10) - strtoll(a, NULL, 10);
        if (own && step) return -1;
        step += own;
    }
    return step;
}

ferry_status slices_check_numbers(char *const *paths, int64_t count, const char *folder) {
    int64_t least = INT64_MAX, gap = 0;
    for (int64_t i = 1; i < count; i++) {
        const int64_t step = step_between(paths[i - 1], paths[i]);
        if (step == 0) return IO_FAIL("%s and %s have the same number", paths[i - 1], paths[i]);
        least = io_min(least, step);
    }
    /* Names that count in several places, or in uneven steps as angles or times do, show no gap. */
    for (int64_t i = count - 1; i > 0 && least > 0; i--) {
        const int64_t step = step_between(paths[i - 1], paths[i]);
        if (step % least != 0) return FERRY_OK;
        if (step > least) gap = i;
    }
    if (!gap || step_between(paths[0], paths[count - 1]) / least >= 2 * count - 1) return FERRY_OK;
    return IO_FAIL("%s is missing a slice between %s and %s; a pattern such as FOLDER/*.tif takes "
                   "those that are there",
                   folder, base_name(paths[gap - 1]), base_name(paths[gap]));
}

ferry_status slices_check_points(char *const *paths, int64_t count) {
    bool do_widths_vary = false, do_wholes_vary = false;
    for (int64_t i = 1; i < count; i++)
        for (const char *a = base_name(*paths), *b = base_name(paths[i]);
             *(a += strcspn(a, DIGITS)) && *(b += strcspn(b, DIGITS));) {
            const bool differs = strtoll(a, NULL, 10) != strtoll(b, NULL, 10);
            a += strspn(a, DIGITS), b += strspn(b, DIGITS);
            if (*a != '.' || *b != '.' || !strspn(a + 1, DIGITS)) continue;
            do_wholes_vary |= differs;
            do_widths_vary |= strspn(a + 1, DIGITS) != strspn(b + 1, DIGITS);
            if (do_wholes_vary && do_widths_vary)
                return IO_FAIL("the order of %s among the other slices is unclear; give each the "
                               "same number of digits after the point",
                               paths[i]);
        }
    return FERRY_OK;
}
