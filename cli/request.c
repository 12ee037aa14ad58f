#include "request.h"

#include <getopt.h>
#include <math.h>
#include <stdlib.h>

#include "fail.h"
#include "help.h"
#include "values.h"

#define COMMANDS "info, convert, fft, show, bench, compute, filter, resample, deconvolve"

enum { FILTERS = FILTER | RESAMPLE | DECONVOLVE, SELECTORS = CONVERT | SHOW | FILTERS };
enum { READERS = INFO | FFT | SELECTORS, ALL = READERS | WRITERS | BENCH };

/* --i is there since it was short for --inverse before there was --iterations. */
static const struct {
    const char *name;
    int has_value, key, commands;
} flags[] = {{"slice", 1, 's', SELECTORS},
             {"permute", 1, 'p', SELECTORS},
             {"pad", 1, 'P', CONVERT},
             {"pad-mode", 1, 'm', CONVERT},
             {"dtype", 1, 't', WRITERS},
             {"order", 1, 'o', CONVERT | RESAMPLE},
             {"real", 0, 'r', FFT},
             {"inverse", 0, 'i', FFT},
             {"i", 0, 'i', FFT},
             {"size", 1, 'z', FFT | RESAMPLE},
             {"axes", 1, 'a', FFT | COMPUTE | RESAMPLE},
             {"frames-axis", 1, 'f', FFT},
             {"db", 0, 'b', SHOW},
             {"gaussian", 1, 'g', FILTER},
             {"median", 1, 'e', FILTER},
             {"kernel", 1, 'k', FILTER},
             {"zoom", 1, 'Z', RESAMPLE},
             {"rotate", 1, 'R', RESAMPLE},
             {"matrix", 1, 'M', RESAMPLE},
             {"iterations", 1, 'n', DECONVOLVE},
             {"mode", 1, 'E', FILTERS},
             {"fill", 1, 'l', FILTERS},
             {"var", 1, 'v', READERS | COMPUTE},
             {"raw-shape", 1, 'S', READERS},
             {"raw-dtype", 1, 'T', READERS},
             {"raw-order", 1, 'O', READERS},
             {"raw-offset", 1, 'B', READERS},
             {"format", 1, 'F', WRITERS},
             {"chunks", 1, 'c', WRITERS},
             {"spacing", 1, 'G', WRITERS},
             {"unit", 1, 'u', WRITERS},
             {"alone", 0, 'A', WRITERS | SHOW},
             {"device", 1, 'd', ALL},
             {"quiet", 0, 'q', ALL},
             {"help", 0, 'h', ALL},
             {"version", 0, 'V', ALL}};
enum { FLAGS = sizeof flags / sizeof *flags };

/* What getopt has found so far. */
typedef struct {
    uint64_t given;    /* a bit for each flag */
    const char *order; /* which means one thing to convert, and another to resample */
    const char *words[FERRY_MAX_OPERANDS + 3];
    int count;
} arguments;

static ferry_layout parse_order(const char *option, const char *text) {
    return choose_word(option, text, "C, F") ? FERRY_COL_MAJOR : FERRY_ROW_MAJOR;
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

static void apply_to_files(request *r, int key, const char *option, const char *text) {
    switch (key) {
    case 'v': r->open.name = text; break;
    case 'S': r->open.shape = parse_list(option, text, -1); break;
    case 'T': r->open.dtype = parse_type(option, text, &r->open.is_swapped); break;
    case 'O': r->open.order = parse_order(option, text); break;
    case 'B': r->open.offset = parse_one(option, text, 0).dim[0]; break;
    case 'F':
        r->format = &io_formats[choose_word(option, text, "npy, mat, raw, tiff, hdf5, zarr")];
        break;
    case 'c': r->chunks = parse_list(option, text, 1); break;
    case 'G': r->spacing = parse_reals(option, text, FERRY_MAX_RANK); break;
    case 'u': r->unit = text; break;
    case 'A': r->is_alone = true; break;
    case 'd': use_device(text); break;
    case 'q': r->is_quiet = true; break;
    default: print_and_exit(key);
    }
}

static void apply(request *r, int key, const char *option, const char *text) {
    static const char modes[] = "constant, edge, reflect, symmetric, wrap";
    switch (key) {
    case 's': r->slice = text; break;
    case 'p': r->permute = parse_list(option, text, -FERRY_MAX_RANK); break;
    case 'P': r->pad = parse_list(option, text, 0); break;
    case 'm': r->pad_mode = choose_word(option, text, modes); break;
    case 't': r->dtype = parse_type(option, text, NULL); break;
    case 'r': r->is_real = true; break;
    case 'i': r->is_inverse = true; break;
    case 'z': r->size = parse_list(option, text, 1); break;
    case 'a': r->axes = parse_list(option, text, -FERRY_MAX_RANK); break;
    case 'f': r->frames_axis = parse_one(option, text, -FERRY_MAX_RANK); break;
    case 'b': r->in_decibels = true; break;
    case 'g': r->gaussian = parse_reals(option, text, FERRY_MAX_RANK); break;
    case 'e': r->median = parse_list(option, text, 1); break;
    case 'k': r->kernel = text; break;
    case 'Z': r->zoom = parse_reals(option, text, FERRY_MAX_RANK); break;
    case 'R': r->rotate = parse_reals(option, text, 1); break;
    case 'M': r->matrix = parse_reals(option, text, IO_COUNT(r->matrix.value)); break;
    case 'n': r->iterations = (int32_t)io_min(parse_one(option, text, 1).dim[0], INT32_MAX); break;
    case 'E': r->mode = choose_word(option, text, modes); break;
    case 'l':
        r->fill = strcasecmp(text, "nan") == 0 ? NAN : parse_reals(option, text, 1).value[0];
        break;
    default: apply_to_files(r, key, option, text);
    }
    r->has_mode |= key == 'E';
}

static void add_word(arguments *found, const char *word) {
    if (found->count == IO_COUNT(found->words))
        errx(EXIT_USAGE, "there are too many files; a formula takes up to %d", FERRY_MAX_OPERANDS);
    found->words[found->count++] = word;
}

/* A formula may start with a minus sign. */
static bool is_formula(const arguments *found, const char *word) {
    return found->count == 2 && strcasecmp(found->words[0], "compute") == 0 && word[0] == '-' &&
           word[1] != '-' && strcmp(word, "-q") != 0 && strcmp(word, "-h") != 0;
}

static void parse_arguments(request *r, arguments *found, int argc, char **argv) {
    enum { WORD = 1 };
    struct option options[FLAGS + 1] = {{0}};
    for (int i = 0; i < FLAGS; i++)
        options[i] = (struct option){flags[i].name, flags[i].has_value, NULL, flags[i].key};
    for (int key; (key = getopt_long(argc, argv, "-:hq", options, NULL)) != -1;) {
        if (key == ':') errx(EXIT_USAGE, "%s needs a value", argv[optind - 1]);
        int i = 0;
        while (i < FLAGS && flags[i].key != key) i++;
        if (key == '?' && optopt && strncmp(argv[optind - 1], "--", 2) != 0)
            errx(EXIT_USAGE, "unknown option '-%c'; see ferry --help", optopt);
        if (key == '?') errx(EXIT_USAGE, "unknown option '%s'; see ferry --help", argv[optind - 1]);
        if (key == WORD) add_word(found, optarg);
        if (key == 'o') found->order = optarg;
        if (key != WORD && key != 'o') apply(r, key, flags[i].name, optarg);
        if (key != WORD) found->given |= (uint64_t)1 << i;
        if (optind < argc && is_formula(found, argv[optind])) add_word(found, argv[optind++]);
    }
    while (optind < argc) add_word(found, argv[optind++]);
}

static void take_files(request *r, const char *name, const char *const *files, int count) {
    if (r->command == COMPUTE) {
        if (count < 2)
            errx(EXIT_USAGE, "compute takes OUT, a formula, and NAME=FILE for each array in it");
        r->out = files[0];
        r->formula = files[1];
        for (int i = 2; i < count; i++)
            if (!strchr(r->operands[r->operand_count++] = files[i], '='))
                errx(EXIT_USAGE, "'%s' is not NAME=FILE; a formula needs quotes around it",
                     files[i]);
        return;
    }
    if (r->command == DECONVOLVE && count != 3)
        errx(EXIT_USAGE, "%s takes three files, IN, PSF and OUT, but was given %d", name, count);
    if (r->command & (WRITERS | SHOW) && r->command != DECONVOLVE && count != 2)
        errx(EXIT_USAGE, "%s takes two files, IN and OUT, but was given %d", name, count);
    if (r->command & (INFO | BENCH) && count > (r->command == INFO))
        errx(EXIT_USAGE, "%s was given one file too many: '%s'", name, files[count - 1]);
    r->in = count > 0 ? files[0] : NULL;
    r->out = count > 1 ? files[count - 1] : NULL;
    if (count == 3) r->kernel = files[1];
}

static void check_together(request *r, const char *order) {
    static const ferry_filter filters[] = {FERRY_NEAREST, FERRY_LINEAR, FERRY_CUBIC};
    if (r->command == RESAMPLE)
        r->filter = filters[choose_word("order", order ? order : "3", "0, 1, 3")];
    if (r->command != RESAMPLE && order) r->order = parse_order("order", order);
    const ferry_open_options *raw = &r->open;
    if ((raw->shape.rank || raw->dtype || raw->order || raw->offset) &&
        !(raw->shape.rank && raw->dtype))
        errx(EXIT_USAGE, "a raw file needs both --raw-shape and --raw-dtype");
    if (r->pad_mode && !r->pad.rank) errx(EXIT_USAGE, "--pad-mode needs --pad");
    if (r->fill != 0 && r->mode != FERRY_CONSTANT) errx(EXIT_USAGE, "--fill needs --mode constant");
    r->has_mode |= r->fill != 0;
}

request parse_request(int argc, char **argv) {
    request r = {0};
    arguments found = {0};
    parse_arguments(&r, &found, argc, argv);
    if (found.count == 0) {
        fputs(help_text, stderr);
        exit(EXIT_USAGE);
    }
    const char *name = found.words[0];
    if (strcmp(name, "help") == 0) print_and_exit('h');
    if (find_word(name, COMMANDS) < 0)
        errx(EXIT_USAGE, "unknown command '%s'; see ferry --help", name);
    r.command = 1 << find_word(name, COMMANDS);
    for (int i = 0; i < FLAGS; i++)
        if (found.given >> i & 1 && !(flags[i].commands & r.command))
            errx(EXIT_USAGE, "%s has no option --%s; see ferry --help", name, flags[i].name);
    take_files(&r, name, found.words + 1, found.count - 1);
    check_together(&r, found.order);
    return r;
}
