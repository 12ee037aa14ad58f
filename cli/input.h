/* The array that the command reads. Each function exits on failure. */
#pragma once

#include <sys/stat.h>

#include "request.h"

typedef struct {
    const char *name;
    file_format format;
    struct form form;
    int descriptor;
    struct stat status; /* when it was opened */
    bool is_seekable;
    int64_t start;    /* of the data */
    int64_t consumed; /* bytes of data, on a stream */
    const char *variable;
    struct mat_file *mat;
} input;

/* Whether a file that starts so is in Octave's text or binary format. */
bool is_octaves_own(const char *magic);

/* Opens the file and finds its format. A .mat file's variable is not chosen yet. */
input input_open_file(const request *r);
input input_open(const request *r);

/* The whole array, which may still have the file's byte order. A file is mapped, not read. */
ferry_view input_map(input *in);

/* A part of that, in this machine's byte order. */
ferry_view input_native(const input *in, ferry_view part);

/* After --slice and --permute. */
ferry_view input_select(input *in, const request *r);

/* Fills a dense slab with the frames from `start`, and returns their number, which is smaller only
 * at the end of a stream of unknown length. */
int64_t input_read_slab(input *in, ferry_view slab, int axis, int64_t start);

/* Exits if the file has been cut short or written over since it was opened. It may have grown. */
void input_check_unchanged(const input *in);
