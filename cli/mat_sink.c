#include "mat_sink.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "fail.h"
#include "mat5_write.h"
#include "mat_versions.h"
#include "output.h"
#include "team.h"

static _Noreturn void refuse_to_lose(const char *name, const char *what, const char *why) {
    errx(EXIT_FAILED, "writing %s would lose %s: %s; choose another OUT, or remove it first", name,
         what, why);
}

/* Null if there is no file, or it is not one with variables. */
static mat_file *open_old(const char *name) {
    const int descriptor = is_stream(name) ? -1 : open(name, O_RDONLY);
    char magic[8] = "";
    if (descriptor < 0 || pread(descriptor, magic, sizeof magic - 1, 0) <= 0) return NULL;
    if (mat_has_header(descriptor)) return mat_open(name, descriptor);
    if (is_octaves_own(magic) || strncmp(magic, "\x1f\x8b", 2) == 0 ||
        strncmp(magic, "\x89HDF", 4) == 0)
        refuse_to_lose(name, "its variables", "Ferry cannot add to Octave's own formats");
    static mat_file version_4;
    version_4 = (mat_file){.name = name, .descriptor = descriptor};
    return mat4_find_variables(&version_4, &(words){""}) ? &version_4 : NULL;
}

static void check_name(const char *variable, size_t room) {
    bool is_name = isalpha((unsigned char)*variable) && strlen(variable) < room;
    for (const char *at = variable; *at; at++) is_name &= isalnum((unsigned char)*at) || *at == '_';
    if (!is_name)
        errx(EXIT_USAGE, "'%s' is not a name that MATLAB allows for a variable", variable);
}

mat_sink mat_sink_plan(const char *name, const char *variable, const form *f) {
    mat_sink m = {name, .version = fits_version_5(f) ? MAT_5 : MAT_7_3};
    if (!mat_type_of(f->dtype).class_number)
        errx(EXIT_FAILED, "MATLAB has no %s; give --dtype float32", ferry_dtype_name(f->dtype));
    check_name(variable, sizeof m.variable);
    snprintf(m.variable, sizeof m.variable, "%s", variable);
    if (m.version == MAT_7_3 && is_stream(name))
        errx(EXIT_FAILED, "a .mat file of 2 GiB or more cannot go to a pipe; write .npy instead");

    mat_file *old = open_old(name);
    const words others = old ? mat_names_except(old, variable) : (words){""};
    if (!*others.text) return m;
    if (old->version == MAT_4)
        refuse_to_lose(name, others.text, "Ferry cannot add to a file of version 4");
    if (old->version == MAT_5 && old->is_swapped)
        refuse_to_lose(name, others.text, "it has the other byte order");
    if (old->version < m.version)
        refuse_to_lose(name, others.text, "it is of version 5, which cannot hold 2 GiB or more");
    m.kept = old;
    m.version = old->version;
    return m;
}

static int64_t lay_out_version_7_3(const mat_sink *m, const form *f) {
    if (m->kept) output_copy(m->kept->descriptor, 0, lseek(m->kept->descriptor, 0, SEEK_END), 0);
    const int64_t start = mat73_reserve(output_draft(), m->name, !m->kept, m->variable, f);
    if (!m->kept)
        write_mat_header("MATLAB 7.3 MAT-file, written by Ferry, HDF5 schema 1.00 .",
                         MAT_VERSION_7_3);
    return start;
}

void mat_sink_open(const mat_sink *m, const form *f, int64_t start[2]) {
    if (m->version == MAT_5) {
        begin_version_5(f, m->variable, start);
        return;
    }
    if (team_rank() == 0) start[0] = lay_out_version_7_3(m, f);
    team_share(start, sizeof *start);
}

/* The header has the offset of the element that holds the innards of objects. */
static void keep_version_5_elements(const mat_sink *m, int64_t end) {
    const mat_file *old = m->kept;
    int64_t innards = 0;
    if (pread(old->descriptor, &innards, sizeof innards, MAT_TEXT_BYTES) < 0)
        err(EXIT_FAILED, "cannot read %s", m->name);
    for (const mat_variable *v = old->variables; v < old->variables + old->count; v++) {
        if (strcmp(v->name, m->variable) == 0) continue;
        if (v->offset == innards) output_write(&end, sizeof end, MAT_TEXT_BYTES);
        output_copy(old->descriptor, v->offset, v->bytes, end);
        end += v->bytes;
    }
}

void mat_sink_close(const mat_sink *m, const form *f, const int64_t start[2]) {
    team_meet(); /* so that no rank writes the header later than the offset in it */
    if (m->version != MAT_5 || team_rank() > 0) return;
    const int64_t end = end_version_5_plane(f, start[is_complex(f->dtype)], false);
    if (m->kept) keep_version_5_elements(m, end);
}
