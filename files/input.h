/* An array that is read from a file. Each function exits on failure. */
#pragma once

#include <sys/stat.h>

#include "form.h"

/* Where an array is to be found. */
typedef struct {
    const char *path;     /* "-" is standard input */
    const char *variable; /* in a .mat file; null takes its only array */
    form raw;             /* with a dtype, the file has no header and this is its form */
    int64_t raw_offset;
} input_source;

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
input input_open_file(const input_source *source);
input input_open(const input_source *source);

/* The whole array, which may still have the file's byte order. A file is mapped, not read. */
ferry_view input_map(input *in);

/* A part of that, in this machine's byte order. */
ferry_view input_native(const input *in, ferry_view part);

/* Fills a dense box of an input that can seek. */
void input_read_box(input *in, ferry_view box, const int64_t *origin);

/* Reads the next frames of a stream, and returns their number. Where its length is unknown, it
 * waits only for the first, and gives 0 at the end. */
int64_t input_read_frames(input *in, void *into, int axis, int64_t most);

/* Exits if the file has been cut short or written over since it was opened. It may have grown. */
void input_check_unchanged(const input *in);
