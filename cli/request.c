#include "request.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "fail.h"
#include "help.h"

enum { READERS = INFO | CONVERT | FFT | SHOW, WRITERS = CONVERT | FFT, ALL = READERS | BENCH };

static const struct {
    const char *name;
    int has_value, key, commands;
} flags[] = {{"slice", 1, 's', CONVERT | SHOW},
             {"permute", 1, 'p', CONVERT | SHOW},
             {"pad", 1, 'P', CONVERT},
             {"pad-mode", 1, 'm', CONVERT},
             {"dtype", 1, 't', WRITERS},
             {"order", 1, 'o', CONVERT},
             {"real", 0, 'r', FFT},
             {"inverse", 0, 'i', FFT},
             {"size", 1, 'z', FFT},
             {"axes", 1, 'a', FFT},
             {"frames-axis", 1, 'f', FFT},
             {"db", 0, 'b', SHOW},
             {"var", 1, 'v', READERS},
             {"raw-shape", 1, 'S', READERS},
             {"raw-dtype", 1, 'T', READERS},
             {"raw-order", 1, 'O', READERS},
             {"raw-offset", 1, 'B', READERS},
             {"format", 1, 'F', WRITERS},
             {"alone", 0, 'A', WRITERS | SHOW},
             {"device", 1, 'd', ALL},
             {"quiet", 0, 'q', ALL},
             {"help", 0, 'h', ALL},
             {"version", 0, 'V', ALL}};
enum { FLAGS = sizeof flags / sizeof *flags };

/* The position of `text` among names that ", " separates, or -1. */
static int find(const char *text, const char *names) {
    for (int i = 0; *names; i++) {
        size_t length = strcspn(names, ",");
        if (strlen(text) == length && strncasecmp(text, names, length) == 0) return i;
        names += length + strspn(names + length, ", ");
    }
    return -1;
}

static int choose(const char *option, const char *text, const char *names) {
    int found = find(text, names);
    if (found < 0) errx(EXIT_USAGE, "--%s '%s' is not one of: %s", option, text, names);
    return found;
}

/* Takes 1,2,3 and 1x2x3, and the brackets and spaces of a shape that was pasted in. */
static ferry_shape parse_list(const char *option, const char *text, int64_t least) {
    ferry_shape list = {0};
    for (const char *at = text + strspn(text, "([ "); list.rank == 0 || at[strspn(at, ")] ")];) {
        if (list.rank == FERRY_MAX_RANK)
            errx(EXIT_USAGE, "--%s has more than %d numbers, the limit", option, FERRY_MAX_RANK);
        char *end = NULL;
        errno = 0;
        int64_t number = list.dim[list.rank++] = strtoll(at, &end, 10);
        if (errno) errx(EXIT_USAGE, "--%s '%s' is too large for 64 bits", option, text);
        if (end == at || number < least || (*end && !strchr(",xX )]", *end)))
            errx(EXIT_USAGE, "--%s '%s' is not a list of whole numbers from %" PRId64 " up", option,
                 text, least);
        at = end + strspn(end, " ");
        at += *at && strchr(",xX", *at);
    }
    return list;
}

static ferry_shape parse_one(const char *option, const char *text, int64_t least) {
    ferry_shape list = parse_list(option, text, least);
    if (list.rank > 1) errx(EXIT_USAGE, "--%s '%s' is not one decimal number", option, text);
    return list;
}

static ferry_dtype parse_type(const char *option, const char *text, bool *is_swapped) {
    const char *name = text + (*text && strchr("<>=|", *text));
    const ferry_dtype aliased[] = {0, FERRY_BOOL, FERRY_F16, FERRY_F32, FERRY_F64};
    ferry_dtype dtype = aliased[1 + find(name, "logical, half, single, double")];
    for (ferry_dtype named = FERRY_BOOL; ferry_dtype_size(named); named++)
        if (strcasecmp(name, ferry_dtype_name(named)) == 0) dtype = named;
    if (!dtype) dtype = dtype_of_code(name);
    if (!dtype)
        errx(EXIT_USAGE,
             "--%s '%s' is not a type with a size, such as uint16, float32, single or c8", option,
             text);
    bool swaps = *text == OTHER_ORDER && ferry_dtype_size(dtype) > 1;
    if (swaps && !is_swapped)
        errx(EXIT_USAGE, "--%s '%s': Ferry writes only this machine's byte order", option, text);
    if (is_swapped) *is_swapped = swaps;
    return dtype;
}

static ferry_layout parse_order(const char *option, const char *text) {
    return choose(option, text, "C, F") ? FERRY_COL_MAJOR : FERRY_ROW_MAJOR;
}

static void use_device(const char *text) {
    if (strcmp(text, "cpu") != 0 && strcmp(text, "cuda") != 0 && strncmp(text, "cuda:", 5) != 0)
        errx(EXIT_USAGE, "--device '%s' is not cpu, cuda or cuda:N", text);
    setenv("FERRY_DEVICE", text, 1);
}

static _Noreturn void print_and_exit(int key) {
    if (key == 'h') fputs(help_text, stdout);
    if (key == 'V') printf("ferry %s\n", ferry_version());
    exit(0);
}

static void apply(request *r, int key, const char *option, const char *text) {
    switch (key) {
    case 's': r->slice = text; break;
    case 'p': r->permute = parse_list(option, text, -FERRY_MAX_RANK); break;
    case 'P': r->pad = parse_list(option, text, 0); break;
    case 'm': r->pad_mode = choose(option, text, "constant, edge, reflect, symmetric, wrap"); break;
    case 't': r->dtype = parse_type(option, text, NULL); break;
    case 'o': r->order = parse_order(option, text); break;
    case 'r': r->is_real = true; break;
    case 'i': r->is_inverse = true; break;
    case 'z': r->size = parse_list(option, text, 1); break;
    case 'a': r->axes = parse_list(option, text, -FERRY_MAX_RANK); break;
    case 'f': r->frames_axis = parse_one(option, text, -FERRY_MAX_RANK); break;
    case 'b': r->in_decibels = true; break;
    case 'v': r->in.variable = text; break;
    case 'S': r->in.raw.shape = parse_list(option, text, UNKNOWN); break;
    case 'T': r->in.raw.dtype = parse_type(option, text, &r->in.raw.is_swapped); break;
    case 'O': r->in.raw.layout = parse_order(option, text); break;
    case 'B': r->in.raw_offset = parse_one(option, text, 0).dim[0]; break;
    case 'F': r->format = (file_format)(NPY + choose(option, text, "npy, mat, raw")); break;
    case 'A': r->is_alone = true; break;
    case 'd': use_device(text); break;
    case 'q': r->is_quiet = true; break;
    default: print_and_exit(key);
    }
}

static uint32_t parse_flags(request *r, int argc, char **argv) {
    struct option options[FLAGS + 1] = {{0}};
    for (int i = 0; i < FLAGS; i++)
        options[i] = (struct option){flags[i].name, flags[i].has_value, NULL, flags[i].key};
    uint32_t given = 0;
    for (int key; (key = getopt_long(argc, argv, ":hq", options, NULL)) != -1;) {
        if (key == ':') errx(EXIT_USAGE, "%s needs a value", argv[optind - 1]);
        int i = 0;
        while (i < FLAGS && flags[i].key != key) i++;
        if (i == FLAGS && optopt && strncmp(argv[optind - 1], "--", 2) != 0)
            errx(EXIT_USAGE, "unknown option '-%c'; see ferry --help", optopt);
        if (i == FLAGS) errx(EXIT_USAGE, "unknown option '%s'; see ferry --help", argv[optind - 1]);
        apply(r, key, flags[i].name, optarg);
        given |= 1U << i;
    }
    return given;
}

request parse_request(int argc, char **argv) {
    request r = {0};
    uint32_t given = parse_flags(&r, argc, argv);
    if (optind == argc) {
        fputs(help_text, stderr);
        exit(EXIT_USAGE);
    }
    const char *name = argv[optind++];
    if (strcmp(name, "help") == 0) print_and_exit('h');
    int found = find(name, "info, convert, fft, show, bench"), files = argc - optind;
    if (found < 0) errx(EXIT_USAGE, "unknown command '%s'; see ferry --help", name);
    r.command = 1 << found;
    for (int i = 0; i < FLAGS; i++)
        if (given >> i & 1 && !(flags[i].commands & r.command))
            errx(EXIT_USAGE, "%s has no option --%s; see ferry --help", name, flags[i].name);
    if (r.command & (WRITERS | SHOW) && files != 2)
        errx(EXIT_USAGE, "%s takes two files, IN and OUT, but was given %d", name, files);
    if (r.command & (INFO | BENCH) && files > (r.command == INFO))
        errx(EXIT_USAGE, "%s was given one file too many: '%s'", name, argv[argc - 1]);
    r.in.path = files > 0 ? argv[optind] : NULL;
    r.out = files > 1 ? argv[optind + 1] : NULL;

    bool is_raw = r.in.raw.shape.rank || r.in.raw.dtype || r.in.raw.layout || r.in.raw_offset;
    if (is_raw && !(r.in.raw.shape.rank && r.in.raw.dtype))
        errx(EXIT_USAGE, "a raw file needs both --raw-shape and --raw-dtype");
    if (r.pad_mode && !r.pad.rank) errx(EXIT_USAGE, "--pad-mode needs --pad");
    if (!r.in.raw.layout) r.in.raw.layout = FERRY_ROW_MAJOR;
    return r;
}

int axis_from(const char *option, int64_t axis, int rank) {
    if (axis < -rank || axis >= rank)
        errx(EXIT_FAILED, "%s names axis %" PRId64 ", but the array has %d, counted from 0", option,
             axis, rank);
    return (int)(axis < 0 ? axis + rank : axis);
}

ferry_view select_input(input *in, const request *r) {
    ferry_view view = input_map(in);
    if (r->slice && (view = ferry_select(view, r->slice)).status)
        errx(EXIT_FAILED, "--slice: %s", cause());
    if (!r->permute.rank) return view;
    if (r->permute.rank != view.shape.rank)
        errx(EXIT_FAILED, "--permute has %d axes, but the array has %d", r->permute.rank,
             view.shape.rank);
    int axes[FERRY_MAX_RANK];
    for (int a = 0; a < view.shape.rank; a++)
        axes[a] = axis_from("--permute", r->permute.dim[a], view.shape.rank);
    if ((view = ferry_permute(view, axes)).status) errx(EXIT_FAILED, "--permute: %s", cause());
    return view;
}
