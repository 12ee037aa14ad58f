/* The values in .mat files before version 7.3. */
#include <matio.h>
#include <stdio.h>

#include "fail.h"
#include "mat_versions.h"

/* matio reports most damage only to its log. */
static words complaint;

static void note_complaint(int level, char *message) {
    if (level <= MATIO_LOG_LEVEL_WARNING && !*complaint.text)
        snprintf(complaint.text, sizeof complaint.text, "%.*s", (int)strcspn(message, "\n"),
                 message);
}

static mat_t *open_file(const mat_file *file) {
    *complaint.text = '\0';
    Mat_LogInitFunc("ferry", note_complaint);
    return Mat_Open(descriptor_path(file->descriptor).text, MAT_ACC_RDONLY);
}

bool mat4_find_variables(mat_file *file, words *problem) {
    mat_t *opened = open_file(file);
    *problem = (words){"is not a .mat file of version 4 to 7.3, or is cut short"};
    if (!opened) return false;
    for (matvar_t *v; (v = Mat_VarReadNextInfo(opened)); Mat_VarFree(v)) {
        mat_variable *added = mat_add_variable(file, v->name ? v->name : "", SIZE_MAX);
        added->kind = mat_class_kind(v->class_type);
        mat_describe_array(added, mat_class_type(v->class_type),
                           FERRY_SHAPE(v->dims[0] & INT64_MAX, v->dims[1] & INT64_MAX),
                           v->isComplex, false);
    }
    Mat_Close(opened);
    /* Nothing else in version 4 tells of a wrong size. */
    snprintf(problem->text, sizeof problem->text, "is damaged or cut short: %.200s",
             complaint.text);
    return !*complaint.text;
}

static ferry_view join_planes(const mat_variable *v, const mat_complex_split_t *planes) {
    const form *f = &v->form;
    const ferry_view joined = required(ferry_alloc(f->dtype, f->shape, f->layout, FERRY_HOST));
    for (int part = 0; part <= is_complex(f->dtype); part++)
        require(ferry_copy(
            plane_of(joined, part),
            ferry_wrap(part ? planes->Im : planes->Re, v->stored, f->shape, f->layout, FERRY_HOST),
            NULL));
    return joined;
}

ferry_view matio_read(const mat_file *file) {
    const mat_variable *v = &file->variables[file->chosen];
    static matvar_t *found; /* the result may be a view of its memory */
    mat_t *opened = open_file(file);
    for (int i = 0; opened && i <= file->chosen; i++) {
        Mat_VarFree(found);
        found = Mat_VarReadNextInfo(opened);
    }
    *complaint.text = '\0';
    const bool is_same = found && mat_class_type(found->class_type) == v->stored &&
                         (found->isComplex != 0) == is_complex(v->form.dtype);
    if (!is_same || Mat_VarReadDataAll(opened, found) || !found->data || *complaint.text ||
        (int64_t)found->nbytes != ferry_byte_count(v->stored, v->form.shape))
        errx(EXIT_FAILED, "%s is damaged or cut short: cannot read %s%s%s", file->name, v->name,
             *complaint.text ? ": " : "", complaint.text);
    if (is_complex(v->form.dtype)) return join_planes(v, found->data);
    if (v->form.dtype != v->stored)
        return join_planes(v, &(mat_complex_split_t){found->data, NULL});
    return required(ferry_wrap(found->data, v->stored, v->form.shape, v->form.layout, FERRY_HOST));
}
