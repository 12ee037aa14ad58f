/* ferry fft */
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>

#include "commands.h"
#include "fail.h"
#include "npy.h"

typedef struct {
    const char *in, *out;
    bool is_real;
    ferry_shape size; /* rank 0 if not given */
} request;

static ferry_shape parse_size(const char *text) {
    ferry_shape size = {0};
    for (const char *at = text;; at++) {
        if (size.rank == FERRY_MAX_RANK)
            errx(EXIT_USAGE, "--size has more than %d lengths, the limit", FERRY_MAX_RANK);
        char *end = NULL;
        errno = 0;
        int64_t length = size.dim[size.rank++] = strtoll(at, &end, 10);
        if (errno || length < 1 || (*end && *end != ','))
            errx(EXIT_USAGE, "--size '%s' is not a list of positive lengths, such as 180,96,108",
                 text);
        if (!*end) return size;
        at = end;
    }
}

static request parse_request(int argc, char **argv) {
    static const struct option options[] = {{"real", no_argument, NULL, 'r'},
                                            {"size", required_argument, NULL, 's'},
                                            {"help", no_argument, NULL, 'h'},
                                            {NULL, 0, NULL, 0}};
    request r = {0};
    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        switch (option) {
        case 'r': r.is_real = true; break;
        case 's': r.size = parse_size(optarg); break;
        case 'h': show_help();
        case ':': errx(EXIT_USAGE, "%s needs a value", argv[optind - 1]);
        default: errx(EXIT_USAGE, "unknown option '%s'; see ferry --help", argv[optind - 1]);
        }
    }
    if (argc - optind != 2)
        errx(EXIT_USAGE, "fft takes two files, IN.npy and OUT.npy, but was given %d",
             argc - optind);
    r.in = argv[optind];
    r.out = argv[optind + 1];
    return r;
}

static ferry_shape transform_size(const request *r, ferry_view in) {
    if (in.shape.rank == 0)
        errx(EXIT_FAILED, "%s holds one number, with no axis to transform", r->in);
    if (r->is_real && npy_kind(in.dtype) == 'c')
        errx(EXIT_FAILED, "--real needs real values, but %s is %s", r->in,
             ferry_dtype_name(in.dtype));
    ferry_shape size = r->size.rank ? r->size : in.shape;
    if (size.rank != in.shape.rank)
        errx(EXIT_FAILED, "--size has %d lengths, but %s has %d axes", size.rank, r->in,
             in.shape.rank);
    for (int a = 0; a < size.rank; a++) {
        if (size.dim[a] == 0) errx(EXIT_FAILED, "axis %d of %s is empty", a, r->in);
        if (size.dim[a] < in.shape.dim[a])
            errx(EXIT_FAILED,
                 "--size gives axis %d the length %" PRId64 ", but it has %" PRId64
                 " in %s; the size can only pad",
                 a, size.dim[a], in.shape.dim[a], r->in);
    }
    return size;
}

void fft_command(int argc, char **argv) {
    request r = parse_request(argc, argv);
    ferry_view in = npy_read(r.in);
    ferry_shape shape = transform_size(&r, in);
    ferry_fft_options options = {.kind = FERRY_FFT_FORWARD};
    if (r.is_real) {
        options.kind = FERRY_FFT_REAL_FORWARD;
        options.real_length = shape.dim[shape.rank - 1];
        shape.dim[shape.rank - 1] = options.real_length / 2 + 1;
    }
    bool is_double = in.dtype == FERRY_F64 || in.dtype == FERRY_C128;
    ferry_layout layout = npy_layout(in);
    ferry_view out = ferry_alloc(is_double ? FERRY_C128 : FERRY_C64, shape, layout, FERRY_HOST);
    require(ferry_fft(out, in, &options, NULL));
    npy_write(r.out, out, layout);
    ferry_free(&out);
    ferry_free(&in);
}
