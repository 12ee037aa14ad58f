#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "fail.h"

static const char usage[] =
    "Usage:\n"
    "  ferry fft IN.npy OUT.npy [--real] [--size A,B,C]\n"
    "      The forward FFT over all axes, as numpy.fft.fftn.\n"
    "      --real        keep half of the last axis, as numpy.fft.rfftn\n"
    "      --size A,B,C  pad with zeros to this shape first\n"
    "      OUT is complex128 if IN is float64 or complex128, and otherwise complex64.\n"
    "  ferry info\n"
    "      The CPU and the GPUs that Ferry can use, or why there is no GPU.\n"
    "  ferry --version\n"
    "\n"
    "FERRY_DEVICE=cpu, cuda or cuda:N says where to work. The default is a GPU if there is one.\n";

void show_help(void) {
    fputs(usage, stdout);
    exit(0);
}

static void print_place(const char *label, ferry_place place) {
    char text[256];
    require(ferry_describe(place, text, sizeof text));
    printf("%s%s\n", label, text);
}

static void info_command(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "--help") == 0) show_help();
    if (argc > 1) errx(EXIT_USAGE, "info takes no arguments, but was given '%s'", argv[1]);
    printf("Ferry %s\n", ferry_version());
    print_place("", FERRY_HOST);
    int gpus = ferry_gpu_count();
    if (gpus == 0) puts(strchr(ferry_error(), ' ') + 1);
    for (int i = 0; i < gpus; i++) print_place("", FERRY_GPU(i));
    print_place("Work goes to ", FERRY_AUTO);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        fputs(usage, stderr);
        return EXIT_USAGE;
    }
    const char *command = argv[1];
    if (strcmp(command, "fft") == 0)
        fft_command(argc - 1, argv + 1);
    else if (strcmp(command, "info") == 0)
        info_command(argc - 1, argv + 1);
    else if (strcmp(command, "--version") == 0)
        printf("ferry %s\n", ferry_version());
    else if (!strcmp(command, "--help") || !strcmp(command, "-h") || !strcmp(command, "help"))
        show_help();
    else
        errx(EXIT_USAGE, "unknown command '%s'; see ferry --help", command);
    if (fflush(stdout) != 0) err(EXIT_FAILED, "cannot write standard output");
    return 0;
}
