/* Stands in for matio in a build without it. */
#include "fail.h"
#include "mat.h"

static _Noreturn void refuse(const char *name) {
    errx(EXIT_FAILED, "%s needs matio, which this build lacks; install libmatio-dev and rebuild",
         name);
}

void mat_list(const input *in) { refuse(in->name); }
void mat_choose(input *in, const char *name) { refuse(in->name); }
ferry_view mat_read(input *in) { refuse(in->name); }
void mat_read_slab(input *in, ferry_view slab, int axis, int64_t start) { refuse(in->name); }
void mat_create_large(const char *path, const char *name) { refuse(name); }
void mat_append(const char *variable, ferry_view slab, int axis) { refuse(variable); }
void mat_close_large(void) { refuse("a large .mat file"); }
