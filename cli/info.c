#include <limits.h>
#include <stdio.h>

#include "codecs.h"
#include "commands.h"
#include "fail.h"
#include "input.h"

static void print_place(const char *label, ferry_place place) {
    char text[256];
    require(ferry_describe(place, text, sizeof text));
    printf("%s%s\n", label, text);
}

static void print_devices(void) {
    printf("Ferry %s\n", ferry_version());
    print_place("", FERRY_HOST);
    int gpus = ferry_gpu_count();
    if (gpus == 0) puts(io_cause());
    for (int i = 0; i < gpus; i++) print_place("", FERRY_GPU(i));
    print_place("Work goes to ", FERRY_AUTO);
}

static void print_libraries(void) {
    char text[2 * PATH_MAX];
    require(ferry_describe_libraries(text, sizeof text));
    fputs(text, stdout);
    const char *before = "Files: ";
    for (const io_format *format = io_formats; format < io_formats + IO_FORMATS; format++) {
        if (!format->list) continue;
        printf("%s%s", before, format->name);
        before = ", ";
    }
    puts("");
    for (const io_format *format = io_formats; format < io_formats + IO_FORMATS; format++)
        if (!format->list) printf("Reading %s needs %s\n", format->name, format->library);
    for (io_codec_kind kind = 0; kind < IO_CODECS; kind++)
        if (io_codec_needs(kind))
            printf("Reading %s chunks needs %s\n", io_codec_name(kind), io_codec_needs(kind));
}

typedef struct {
    const char *file_name;
    int64_t count;
} listing;

static ferry_status print_array(const io_array *array, void *user) {
    listing *l = user;
    ferry_array_info info = array->info;
    io_words words = {""};
    if (!*info.kind) words = array_words(&info, true);
    printf("%s: %s\n", *info.name ? printable(info.name) : l->file_name,
           printable(*info.kind ? info.kind : words.text));
    l->count++;
    return FERRY_OK;
}

void info_command(const request *r) {
    if (!r->in) {
        print_devices();
        print_libraries();
        return;
    }
    const char *name = NULL;
    io_file *file = input_open_file(r, &name);
    listing l = {file->path, 0};
    io_array array;
    if (name || file->format->holds == IO_ONE_ARRAY || io_is(file->format, IO_SLICES)) {
        const ferry_status status = io_choose(file, name, &array);
        /* Opening it finds a slice that is missing or odd. */
        if (status != FERRY_BAD_ARGUMENT || name || r->open.dtype) {
            require(status);
            required(io_open_array(file, &array));
            print_array(&array, &l);
            return;
        }
    }
    require(file->format->list(file, &(io_listing){.take = print_array, .user = &l}));
    if (l.count == 0) errx(EXIT_FAILED, "%s has no array", file->path);
    io_close_file(file);
}
