/* Stands in for matio in a build without it. */
#include "fail.h"
#include "mat_versions.h"

#define LACKING "needs matio, which this build lacks; install libmatio-dev and rebuild"

bool mat4_find_variables(mat_file *file, words *problem) {
    *problem = (words){LACKING};
    return false;
}

ferry_view matio_read(const mat_file *file) { errx(EXIT_FAILED, "%s " LACKING, file->name); }
