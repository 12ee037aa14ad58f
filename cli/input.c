#include "input.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "fail.h"

static io_file *open_file(const char *text, const ferry_open_options *options,
                          const char **array_name) {
    io_address address = {.name = NULL};
    io_file *file = NULL;
    if (is_standard(text)) {
        require(io_open_file(&file, "standard input", dup(STDIN_FILENO), options));
    } else {
        require(io_parse_address(&address, text, NULL));
        require(io_open_file(&file, address.path, -1, options));
    }
    *array_name = address.name;
    if (*array_name && options->name && !io_is_same_name(*array_name, options->name))
        errx(EXIT_USAGE, "%s names an array, but --var names '%s'", text, options->name);
    /* Where the input has no names, --var is the output's. */
    if (!*array_name && file->format->holds != IO_ONE_ARRAY) *array_name = options->name;
    return file;
}

io_file *input_open_file(const request *r, const char **array_name) {
    return open_file(r->in, &r->open, array_name);
}

static input open_array(const char *text, const ferry_open_options *options) {
    const char *array_name = NULL;
    io_file *file = open_file(text, options, &array_name);
    io_array array;
    const ferry_status status = io_choose(file, array_name, &array);
    if (status == FERRY_BAD_ARGUMENT && options->dtype) errx(EXIT_USAGE, "%s", io_cause());
    require(status);
    input in = {text, is_standard(text) ? "standard input" : text, .info = array.info,
                .has_names = file->format->holds == IO_NAMED_ARRAYS || array_name};
    in.view = required(io_open_array(file, &array));
    return in;
}

input input_open_other(const char *text) { return open_array(text, &(ferry_open_options){0}); }

static ferry_view select_part(ferry_view view, const request *r) {
    if (r->slice && (view = ferry_select(view, r->slice)).status)
        errx(EXIT_FAILED, "--slice: %s", io_cause());
    if (!r->permute.rank) return view;
    if (r->permute.rank != view.shape.rank)
        errx(EXIT_FAILED, "--permute has %d axes, but the array has %d", r->permute.rank,
             view.shape.rank);
    int axes[FERRY_MAX_RANK];
    for (int a = 0; a < view.shape.rank; a++)
        axes[a] = axis_from("--permute", r->permute.dim[a], view.shape.rank);
    if ((view = ferry_permute(view, axes)).status) errx(EXIT_FAILED, "--permute: %s", io_cause());
    return view;
}

/* The same selection of an array with a stride on only one axis shows where that axis has gone. */
static void follow_spacing(ferry_array_info *info, const request *r) {
    const ferry_array_info whole = *info;
    memset(info->spacing, 0, sizeof info->spacing);
    for (int a = 0; a < whole.shape.rank; a++) {
        ferry_view probe = {
            .data = info, .shape = whole.shape, .dtype = FERRY_U8, .place = FERRY_HOST};
        probe.stride[a] = 1;
        probe = select_part(probe, r);
        for (int b = 0; b < probe.shape.rank; b++)
            info->spacing[b] += whole.spacing[a] * (double)llabs(probe.stride[b]);
    }
}

input input_open(const request *r) {
    input in = open_array(r->in, &r->open);
    in.view = select_part(in.view, r);
    follow_spacing(&in.info, r);
    in.info.shape = in.view.shape;
    return in;
}

ferry_view with_rank(ferry_view view, int rank) {
    const int added = rank - view.shape.rank;
    ferry_shape shape = {.rank = rank};
    for (int a = 0; a < rank; a++) shape.dim[a] = a < added ? 1 : view.shape.dim[a - added];
    return required(ferry_reshape(view, shape, FERRY_ROW_MAJOR));
}

io_words array_words(const ferry_array_info *info, bool is_full) {
    io_words words;
    const char *byte_order = IO_IS_BIG_ENDIAN ? ", little-endian" : ", big-endian";
    IO_PRINT(words.text, "%s %s, %c order%s", io_shape_words(info->shape).text,
             ferry_dtype_name(info->dtype), info->order == FERRY_COL_MAJOR ? 'F' : 'C',
             info->is_swapped ? byte_order : "");
    if (!is_full) return words;
    ferry_shape chunk = info->shape;
    memcpy(chunk.dim, info->chunk, sizeof chunk.dim);
    if (info->chunk[0]) IO_APPEND(words.text, ", chunks %s", io_shape_words(chunk).text);
    if (*info->compression) IO_APPEND(words.text, ", %s", info->compression);
    if (!io_has_spacing(info)) return words;
    for (int a = 0; a < info->shape.rank; a++)
        IO_APPEND(words.text, info->spacing[a] ? "%s%g" : "%s?", a ? " x " : ", spacing ",
                  info->spacing[a]);
    if (*info->unit) IO_APPEND(words.text, " %s", info->unit);
    return words;
}
