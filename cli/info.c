#include <stdio.h>

#include "commands.h"
#include "fail.h"
#include "mat.h"

static void print_place(const char *label, ferry_place place) {
    char text[256];
    require(ferry_describe(place, text, sizeof text));
    printf("%s%s\n", label, text);
}

static void print_devices(void) {
    printf("Ferry %s\n", ferry_version());
    print_place("", FERRY_HOST);
    int gpus = ferry_gpu_count();
    if (gpus == 0) puts(cause());
    for (int i = 0; i < gpus; i++) print_place("", FERRY_GPU(i));
    print_place("Work goes to ", FERRY_AUTO);
}

void info_command(const request *r) {
    if (!r->in.path) {
        print_devices();
        return;
    }
    input in = r->in.variable ? input_open(&r->in) : input_open_file(&r->in);
    if (in.format == MAT && !r->in.variable)
        mat_list(&in);
    else
        printf("%s: %s\n", in.variable ? in.variable : in.name, form_words(&in.form).text);
}
