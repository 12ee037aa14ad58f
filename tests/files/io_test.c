/* <ferry/io.h> as a C program uses it. The formats themselves are tested from Python. */
#include <ferry/io.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/suite.h"

enum { PLANES = 6, ROWS = 50, COLUMNS = 70 };

typedef struct {
    char folder[32], path[64];
} place_for_file;

static place_for_file new_place(const char *name) {
    place_for_file p = {"/tmp/ferry-test-XXXXXX", ""};
    assert_non_null(mkdtemp(p.folder));
    snprintf(p.path, sizeof p.path, "%s/%s", p.folder, name);
    return p;
}

/* The folder must hold nothing else. */
static void remove_place(const place_for_file *p) {
    unlink(p->path);
    assert_int_equal(rmdir(p->folder), 0);
}

static ferry_status count_array(const ferry_array_info *info, void *count) {
    return ++*(int *)count < 2 ? FERRY_OK : ferry_fail(FERRY_CANCELLED, info->name);
}

static void a_formula_goes_from_file_to_file(void **state) {
    const ferry_compute_options on_site = {.place = site(state)};
    const place_for_file p = new_place("scan.h5");
    ferry_view out = ferry_create(p.path, FERRY_U16, FERRY_SHAPE(PLANES, ROWS, COLUMNS),
                                  &(ferry_create_options){.spacing = {2, 1, 1}, .unit = "micron"});
    assert_ok(
        ferry_compute(out, "index(0) * 5000 + index(1) * 100 + index(2)", NULL, 0, &on_site, NULL));
    assert_ok(ferry_commit(&out));

    ferry_array_info info;
    ferry_view scan = ferry_open(p.path, &(ferry_open_options){.info = &info});
    assert_refused(ferry_fill(scan, 0, NULL), FERRY_READ_ONLY, "read-only");
    assert_string_equal(info.name, "/data");
    assert_true(info.spacing[0] == 2 && strcmp(info.unit, "um") == 0);
    out = ferry_create(p.path, FERRY_F32, scan.shape,
                       &(ferry_create_options){.name = "half", .chunk = {4, 16}});
    assert_ok(ferry_compute(out, "x / 2", &(ferry_operand){"x", scan}, 1, &on_site, NULL));
    assert_ok(ferry_commit(&out));
    ferry_free(&scan);

    static float half[PLANES][ROWS][COLUMNS];
    scan = ferry_open(p.path, &(ferry_open_options){.name = "half"});
    assert_ok(ferry_copy(ferry_wrap(half, FERRY_F32, scan.shape, FERRY_ROW_MAJOR, FERRY_HOST), scan,
                         NULL));
    for (int i = 0; i < PLANES * ROWS * COLUMNS; i++) {
        const int z = i / (ROWS * COLUMNS), y = i / COLUMNS % ROWS, x = i % COLUMNS;
        assert_true(2 * half[z][y][x] == (float)(z * 5000 + y * 100 + x));
    }
    ferry_free(&scan);
    assert_refused(ferry_list_arrays(p.path, count_array, &(int){0}), FERRY_CANCELLED, "/half");
    remove_place(&p);
}

static void a_failure_to_open_shows_in_the_verb(void **state) {
    const place_for_file p = new_place("scan.npy");
    const ferry_view scan = ferry_open(p.path, NULL);
    ferry_view out = ferry_create(p.path, FERRY_F32, scan.shape, NULL);
    assert_refused(ferry_gaussian(out, scan, (double[]){1}, NULL, NULL), FERRY_IO_FAILED,
                   "cannot open");
    ferry_free(&out);
    assert_int_not_equal(access(p.path, F_OK), 0);
    remove_place(&p);
}

static void bad_options_are_refused(void **state) {
    const place_for_file p = new_place("scan.raw");
    const ferry_shape shape = FERRY_SHAPE(2, 3);
    assert_refused(ferry_open(NULL, NULL).status, FERRY_BAD_ARGUMENT, "null");
    assert_refused(ferry_open(p.path, &(ferry_open_options){.reserved = {1}}).status,
                   FERRY_BAD_ARGUMENT, "reserved");
    assert_refused(ferry_open(p.path, &(ferry_open_options){.shape = shape}).status,
                   FERRY_BAD_ARGUMENT, "dtype");
    assert_refused(ferry_list_arrays(p.path, NULL, NULL), FERRY_BAD_ARGUMENT, "null");
    assert_refused(ferry_create(p.path, FERRY_HOST, shape, NULL).status, FERRY_BAD_ARGUMENT,
                   "type");
    assert_refused(ferry_create(p.path, FERRY_U8, (ferry_shape){.rank = 99}, NULL).status,
                   FERRY_BAD_ARGUMENT, "99");
    assert_refused(
        ferry_create(p.path, FERRY_U8, shape, &(ferry_create_options){.order = 1}).status,
        FERRY_BAD_ARGUMENT, "order");
    assert_refused(
        ferry_create(p.path, FERRY_U8, shape, &(ferry_create_options){.format = "png"}).status,
        FERRY_BAD_ARGUMENT, "'png'");
    remove_place(&p);
}

TEST_LIST(io_tests, EVERYWHERE(a_formula_goes_from_file_to_file),
          ON_HOST(a_failure_to_open_shows_in_the_verb), ON_HOST(bad_options_are_refused));
