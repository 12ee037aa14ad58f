/* Listing and choosing the variables of a .mat file of any version. */
#include "mat.h"

#include <byteswap.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "fail.h"
#include "mat_versions.h"

ferry_dtype mat_class_type(uint32_t class_number) {
    for (ferry_dtype dtype = FERRY_I8; dtype <= FERRY_F64; dtype++)
        if (class_number && mat_type_of(dtype).class_number == class_number) return dtype;
    return 0;
}

const char *mat_class_kind(uint32_t class_number) {
    static const char *const kinds[] = {[1] = "a cell array",
                                        [2] = "a struct",
                                        [4] = "text",
                                        [5] = "a sparse array",
                                        [16] = "a function handle"};
    const bool is_known = class_number < sizeof kinds / sizeof *kinds && kinds[class_number];
    return is_known ? kinds[class_number] : "an object";
}

mat_variable *mat_add_variable(mat_file *file, const char *name, size_t length) {
    if ((file->count & (file->count - 1)) == 0) /* the list doubles at each power of two */
        file->variables =
            realloc(file->variables, (2 * (size_t)file->count + 1) * sizeof(mat_variable));
    if (!file->variables) err(EXIT_FAILED, "cannot list the variables of %s", file->name);
    mat_variable *added = &file->variables[file->count++];
    *added = (mat_variable){.kind = "an object"};
    for (size_t i = 0; i < length && name[i] && i + 1 < sizeof added->name; i++)
        added->name[i] = (char)(name[i] < ' ' || name[i] > '~' ? '?' : name[i]);
    return added;
}

void mat_describe_array(mat_variable *variable, ferry_dtype stored, ferry_shape shape,
                        bool has_imaginary_parts, bool is_logical) {
    if (!stored) return;
    variable->is_numeric = true;
    variable->kind = shape.rank > FERRY_MAX_RANK ? "an array with more than 8 axes" : NULL;
    variable->stored = stored;
    variable->form = (form){is_logical ? FERRY_BOOL : stored, shape, FERRY_COL_MAJOR, false};
    if (has_imaginary_parts && !is_logical)
        variable->form.dtype =
            stored == FERRY_F32 || ferry_dtype_size(stored) <= 2 ? FERRY_C64 : FERRY_C128;
}

static bool read_header(mat_file *file) {
    uint16_t version_and_mark[2] = {0};
    if (pread(file->descriptor, version_and_mark, 4, MAT_VERSION_OFFSET) != 4) return false;
    file->is_swapped = version_and_mark[1] == bswap_16(MAT_ORDER_MARK);
    const uint16_t version = file->is_swapped ? bswap_16(*version_and_mark) : *version_and_mark;
    if (!file->is_swapped && version_and_mark[1] != MAT_ORDER_MARK) return false;
    file->version = version == MAT_VERSION_5 ? MAT_5 : version == MAT_VERSION_7_3 ? MAT_7_3 : MAT_4;
    return file->version != MAT_4;
}

bool mat_has_header(int descriptor) { return read_header(&(mat_file){.descriptor = descriptor}); }

mat_file *mat_open(const char *name, int descriptor) {
    mat_file *file = calloc(1, sizeof *file);
    if (!file) err(EXIT_FAILED, "cannot open %s", name);
    *file = (mat_file){.name = name, .descriptor = descriptor};
    words problem;
    if (read_header(file))
        (file->version == MAT_5 ? mat5_find_variables : mat73_find_variables)(file);
    else if (!mat4_find_variables(file, &problem))
        errx(EXIT_FAILED, "%s %s", name, problem.text);
    return file;
}

static void append(char *text, size_t size, const char *name, const char *kind) {
    const size_t used = strlen(text);
    const int added = snprintf(text + used, size - used, kind ? "%s%s (%s)" : "%s%s",
                               used ? ", " : "", name, kind);
    if (used + (size_t)added >= size) memcpy(text + size - sizeof "...", "...", sizeof "...");
}

words mat_names_except(const mat_file *file, const char *name) {
    words names = {""};
    for (const mat_variable *v = file->variables; v < file->variables + file->count; v++)
        if (*v->name && strcmp(v->name, name) != 0)
            append(names.text, sizeof names.text, v->name, NULL);
    return names;
}

static mat_file *open_input(const input *in) {
    mat_file *file = mat_open(in->name, in->descriptor);
    if (!*mat_names_except(file, "").text)
        errx(EXIT_FAILED, "%s has no variable that Ferry can read", in->name);
    return file;
}

void mat_list(const input *in) {
    mat_file *file = open_input(in);
    for (const mat_variable *v = file->variables; v < file->variables + file->count; v++)
        if (*v->name) printf("%s: %s\n", v->name, v->kind ? v->kind : form_words(&v->form).text);
    free(file->variables);
    free(file);
}

void mat_choose(input *in, const char *name) {
    mat_file *file = in->mat = open_input(in);
    char present[1024] = "";
    int matches = 0;
    for (const mat_variable *v = file->variables; v < file->variables + file->count; v++) {
        if (!*v->name) continue;
        append(present, sizeof present, v->name,
               v->kind ? v->kind : ferry_dtype_name(v->form.dtype));
        if (name ? strcmp(name, v->name) != 0 : !v->is_numeric) continue;
        matches++;
        file->chosen = (int)(v - file->variables);
    }
    if (!matches && name)
        errx(EXIT_FAILED, "%s has no variable '%s'; it has %s", in->name, name, present);
    if (!matches) errx(EXIT_FAILED, "%s has no dense numeric array; it has %s", in->name, present);
    if (matches > 1 && !name)
        errx(EXIT_FAILED, "%s has several arrays, so choose one with --var: %s", in->name, present);
    const mat_variable *chosen = &file->variables[file->chosen];
    if (chosen->kind)
        errx(EXIT_FAILED, "%s in %s is %s, not a dense numeric array that Ferry takes",
             chosen->name, in->name, chosen->kind);
    in->variable = chosen->name;
    in->form = chosen->form;
    check_size(&in->form, in->name);
}

ferry_view mat_read(input *in) {
    mat_file *file = in->mat;
    const form *f = &in->form;
    if (file->whole.dtype) return file->whole;
    const bool is_empty = ferry_byte_count(f->dtype, f->shape) == 0;
    if (!is_empty && file->version == MAT_5) mat5_check(file);
    if (!is_empty && file->version != MAT_7_3) return file->whole = matio_read(file);
    file->whole = required(ferry_alloc(f->dtype, f->shape, f->layout, FERRY_HOST));
    if (!is_empty) mat73_read_box(file, file->whole, (int64_t[FERRY_MAX_RANK]){0});
    return file->whole;
}

/* Before version 7.3 a variable has at most 2 GiB, and may be one compressed stream. */
void mat_read_box(input *in, ferry_view box, const int64_t *origin) {
    mat73_read_box(in->mat, box, origin);
}
