/* What each file format provides, and the table of them. */
#pragma once

#include "extent.h"

typedef struct io_format io_format;
typedef struct io_output io_output;

/* A file, a folder or a pattern that is open for reading. */
typedef struct {
    char *path; /* also its name in messages */
    const io_format *format;
    bool has_magic;            /* its format is known by its bytes, and not by its name alone */
    io_source *source, *outer; /* null for a folder. `outer` is null unless gzip has packed it */
    ferry_open_options raw;
    void *state; /* the format's */
} io_file;

/* One thing that a file holds. */
typedef struct {
    ferry_array_info info;
    bool may_be_numeric; /* though it has a kind, so another array is not the only one */
    int precedence;      /* the file itself puts one with a higher number first */
    int64_t identity;    /* 0, or the same under each of an array's names */
    io_extent extent;    /* where the values are plain */
    int64_t where[3];    /* the format's */
} io_array;

typedef struct {
    const char *wanted; /* if not null, the list may omit all that is not this or inside it */
    bool is_shallow;    /* it may omit the arrays inside structs and cells */
    ferry_status (*take)(const io_array *array, void *user);
    void *user;
} io_listing;

struct io_format {
    const char *name, *endings;
    const char *library; /* what a build needs for `list` not to be null */
    enum { IO_ONE_ARRAY, IO_SERIES, IO_NAMED_ARRAYS } holds;
    int volume_axes; /* beside an array with this many long axes, one with fewer is no rival */

    ferry_status (*list)(io_file *file, const io_listing *listing);
    /* Null where the array's extent lies in the file's source. */
    ferry_status (*open)(io_file *file, const io_array *array, io_access *access);
    void (*close)(io_file *file); /* may be null */

    /* Null for a format that Ferry does not write. Every rank plans, and writes nothing. */
    ferry_status (*plan)(io_output *out);
    /* The first rank writes all but the values. */
    ferry_status (*lay_out)(io_output *out);
    /* Null where the values go to the output's extent. */
    ferry_status (*access)(io_output *out);
};

typedef enum {
    IO_NPY,
    IO_MAT,
    IO_RAW,
    IO_TIFF,
    IO_HDF5,
    IO_ZARR,
    IO_SLICES,
    IO_MAT_4,
    IO_MAT_7_3,
    IO_OCTAVE_TEXT,
    IO_OCTAVE_BINARY,
    IO_NPZ,
    IO_NIFTI,
    IO_MRC,
    IO_SEGY,
    IO_FORMATS
} io_format_number;

extern const io_format io_formats[IO_FORMATS];

static inline bool io_is(const io_format *format, io_format_number number) {
    return format == &io_formats[number];
}

/* Null where the name's ending says nothing. */
const io_format *io_format_of_name(const char *name, size_t length);

/* Sets the format of a file that has a source. */
ferry_status io_recognise(io_file *file);

/* Marks an array as one that Ferry does not read, and says what it is instead. */
__attribute__((format(printf, 2, 3))) void io_set_kind(io_array *array, const char *format, ...);

/* Whether the listing needs what lies inside the struct or cell of this name. */
bool io_wants_inside(const io_listing *listing, const char *name);

/* Each format's functions. Those whose library is missing are not linked, and so are null. */
#define IO_OPTIONAL __attribute__((weak, visibility("hidden")))
typedef ferry_status io_lister(io_file *file, const io_listing *listing);
typedef ferry_status io_opener(io_file *file, const io_array *array, io_access *access);
typedef void io_closer(io_file *file);
typedef ferry_status io_writer(io_output *out);

IO_OPTIONAL io_lister io_list_npy, io_list_raw, io_list_npz, io_list_mat4, io_list_mat5,
    io_list_mat73, io_list_octave_text, io_list_octave_binary, io_list_tiff, io_list_slices,
    io_list_hdf5, io_list_zarr, io_list_nifti, io_list_mrc, io_list_segy;
IO_OPTIONAL io_opener io_open_npz, io_open_mat5, io_open_octave_text, io_open_octave_binary,
    io_open_tiff, io_open_slices, io_open_hdf5, io_open_zarr, io_open_nifti;
IO_OPTIONAL io_closer io_close_npz, io_close_tiff, io_close_slices, io_close_hdf5;
IO_OPTIONAL io_writer io_plan_npy, io_plan_raw, io_plan_mat, io_plan_tiff, io_plan_hdf5,
    io_plan_zarr, io_lay_out_npy, io_lay_out_raw, io_lay_out_mat, io_lay_out_tiff, io_lay_out_hdf5,
    io_lay_out_zarr, io_access_zarr;

/* For a program whose only use of HDF5 is Ferry's, before it opens any file. */
IO_OPTIONAL void io_keep_hdf5_from_closing_at_exit(void);
