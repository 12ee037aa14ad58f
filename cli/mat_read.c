#include <limits.h>
#include <matio.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "fail.h"
#include "mat.h"
#include "mat_check.h"
#include "quiet_hdf5.h"

struct mat_input {
    mat_t *file;
    matvar_t *variable;
    int position; /* among the file's variables */
    ferry_dtype stored;
    ferry_view whole; /* once it has been read */
};

/* matio reports most damage only to its log. */
static words complaint;

static void note_complaint(int level, char *message) {
    if (level <= MATIO_LOG_LEVEL_WARNING && !*complaint.text)
        snprintf(complaint.text, sizeof complaint.text, "%.*s", (int)strcspn(message, "\n"),
                 message);
}

static mat_t *open_file(const input *in) {
    quieten_hdf5();
    Mat_LogInitFunc("ferry", note_complaint);
    mat_t *file =
        Mat_Open(in->descriptor == STDIN_FILENO ? "/dev/stdin" : in->name, MAT_ACC_RDONLY);
    if (!file)
        errx(EXIT_FAILED, "%s is not a .mat file of version 4 to 7.3, or is cut short", in->name);
    if (Mat_GetVersion(file) == MAT_FT_MAT5) check_version_5_length(in);
    return file;
}

/* A nameless variable holds the innards of objects. */
static matvar_t *next_variable(mat_t *file, int *position) {
    for (matvar_t *variable; (variable = Mat_VarReadNextInfo(file)); Mat_VarFree(variable)) {
        ++*position;
        if (!variable->name || !*variable->name) continue;
        for (char *letter = variable->name; *letter; letter++)
            if (*letter < ' ' || *letter > '~') *letter = '?';
        return variable;
    }
    return NULL;
}

static ferry_dtype stored_type(const matvar_t *variable) {
    for (ferry_dtype dtype = FERRY_I8; dtype <= FERRY_F64; dtype++)
        if (variable->class_type && mat_type_of(dtype).class_number == variable->class_type)
            return dtype;
    return 0;
}

static const char *other_kind(const matvar_t *variable) {
    switch (variable->class_type) {
    case MAT_C_CELL: return "a cell array";
    case MAT_C_STRUCT: return "a struct";
    case MAT_C_CHAR: return "text";
    case MAT_C_SPARSE: return "a sparse array";
    case MAT_C_FUNCTION: return "a function handle";
    default: return stored_type(variable) ? "an array with more than 8 axes" : "an object";
    }
}

static bool is_usable(const matvar_t *variable) {
    return stored_type(variable) && variable->rank <= FERRY_MAX_RANK;
}

static form form_of(const matvar_t *variable) {
    form f = {stored_type(variable), {variable->rank, {0}}, FERRY_COL_MAJOR, false};
    for (int a = 0; a < variable->rank; a++)
        f.shape.dim[a] = (int64_t)(variable->dims[a] & INT64_MAX);
    if (variable->isComplex)
        f.dtype = f.dtype == FERRY_F32 || ferry_dtype_size(f.dtype) <= 2 ? FERRY_C64 : FERRY_C128;
    if (variable->isLogical) f.dtype = FERRY_BOOL;
    return f;
}

void mat_list(const input *in) {
    mat_t *file = open_file(in);
    int count = 0;
    for (matvar_t *variable; (variable = next_variable(file, &(int){0}));
         Mat_VarFree(variable), count++) {
        const form f = is_usable(variable) ? form_of(variable) : (form){0};
        printf("%s: %s\n", variable->name, f.dtype ? form_words(&f).text : other_kind(variable));
    }
    if (count == 0)
        errx(EXIT_FAILED, "%s %s", in->name,
             *complaint.text ? "is damaged or cut short" : "has no variable that Ferry can read");
    Mat_Close(file);
}

void mat_choose(input *in, const char *name) {
    static struct mat_input mat;
    mat.file = open_file(in);
    char present[1024] = "";
    int matches = 0, position = -1;
    for (matvar_t *variable; (variable = next_variable(mat.file, &position));) {
        size_t used = strlen(present);
        snprintf(
            present + used, sizeof present - used, "%s%s (%s)", used ? ", " : "", variable->name,
            is_usable(variable) ? ferry_dtype_name(form_of(variable).dtype) : other_kind(variable));
        bool is_match = name ? strcmp(name, variable->name) == 0 : stored_type(variable) != 0;
        matches += is_match;
        Mat_VarFree(is_match ? mat.variable : variable);
        if (!is_match) continue;
        mat.variable = variable;
        mat.position = position;
    }
    /* Nothing else in version 4 tells of a wrong size. */
    if (*complaint.text && (!*present || Mat_GetVersion(mat.file) == MAT_FT_MAT4))
        errx(EXIT_FAILED, "%s is damaged or cut short: %s", in->name, complaint.text);
    if (!*present) errx(EXIT_FAILED, "%s has no variable that Ferry can read", in->name);
    if (!matches && name)
        errx(EXIT_FAILED, "%s has no variable '%s'; it has %s", in->name, name, present);
    if (!matches) errx(EXIT_FAILED, "%s has no dense numeric array; it has %s", in->name, present);
    if (matches > 1 && !name)
        errx(EXIT_FAILED, "%s has several arrays, so choose one with --var: %s", in->name, present);
    if (!is_usable(mat.variable))
        errx(EXIT_FAILED, "%s in %s is %s, not a dense numeric array that Ferry takes",
             mat.variable->name, in->name, other_kind(mat.variable));
    mat.stored = stored_type(mat.variable);
    in->mat = &mat;
    in->has_other_variables = position > 0;
    in->variable = mat.variable->name;
    in->form = form_of(mat.variable);
    check_size(&in->form, in->name);
    *complaint.text = '\0';
}

static void check_read(const input *in, int error) {
    if (error || *complaint.text)
        errx(EXIT_FAILED, "%s is damaged or cut short: cannot read %s%s%s", in->name, in->variable,
             *complaint.text ? ": " : "", complaint.text);
}

static void join_planes(const input *in, ferry_view dst, const mat_complex_split_t *planes) {
    for (int part = 0; part <= is_complex(dst.dtype); part++)
        require(ferry_copy(plane_of(dst, part),
                           ferry_wrap(part ? planes->Im : planes->Re, in->mat->stored, dst.shape,
                                      FERRY_COL_MAJOR, FERRY_HOST),
                           NULL));
}

ferry_view mat_read(input *in) {
    struct mat_input *mat = in->mat;
    const form *f = &in->form;
    if (mat->whole.dtype) return mat->whole;
    if (byte_count(f->dtype, f->shape) == 0)
        return ferry_alloc(f->dtype, f->shape, f->layout, FERRY_HOST);
    if (Mat_GetVersion(mat->file) == MAT_FT_MAT5) check_version_5_variable(in, mat->position);
    check_read(in, Mat_VarReadDataAll(mat->file, mat->variable) || !mat->variable->data);
    void *data = mat->variable->data;
    if (f->dtype == mat->stored)
        return mat->whole = required(ferry_wrap(data, f->dtype, f->shape, f->layout, FERRY_HOST));
    mat->whole = required(ferry_alloc(f->dtype, f->shape, f->layout, FERRY_HOST));
    join_planes(in, mat->whole, is_complex(f->dtype) ? data : &(mat_complex_split_t){data, NULL});
    return mat->whole;
}

void mat_read_slab(input *in, ferry_view slab, int axis, int64_t start) {
    struct mat_input *mat = in->mat;
    /* Before version 7.3 a variable has at most 2 GiB, and may be one compressed stream. */
    if (Mat_GetVersion(mat->file) != MAT_FT_MAT73) {
        require(ferry_copy(
            slab, ferry_slice(mat_read(in), axis, start, start + slab.shape.dim[axis], 1), NULL));
        return;
    }
    quieten_hdf5();
    int first[FERRY_MAX_RANK] = {0}, step[FERRY_MAX_RANK], count[FERRY_MAX_RANK];
    for (int a = 0; a < slab.shape.rank; a++) {
        if (in->form.shape.dim[a] > INT_MAX)
            errx(EXIT_FAILED,
                 "axis %d of %s is longer than 2^31, the limit for frames of a .mat file", a,
                 in->name);
        step[a] = 1;
        count[a] = (int)slab.shape.dim[a];
    }
    first[axis] = (int)start;
    int64_t bytes = byte_count(mat->stored, slab.shape);
    ferry_view buffer =
        required(ferry_alloc(FERRY_U8, FERRY_SHAPE(2, bytes), FERRY_ROW_MAJOR, FERRY_HOST));
    mat_complex_split_t planes = {buffer.data, (char *)buffer.data + bytes};
    check_read(in,
               Mat_VarReadData(mat->file, mat->variable,
                               is_complex(slab.dtype) ? &planes : planes.Re, first, step, count));
    join_planes(in, slab, &planes);
    ferry_free(&buffer);
}
