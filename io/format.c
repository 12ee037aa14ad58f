#include "format.h"

#include <stdarg.h>
#include <string.h>

#define TIFF_LIBRARIES "libtiff 4.5, Jansson and Expat (libtiff-dev, libjansson-dev, libexpat1-dev)"
#define HDF5_LIBRARY "HDF5 (libhdf5-dev)"

/* A workspace's matrices are as likely to be meant as its volumes. */
const io_format io_formats[IO_FORMATS] = {
    [IO_NPY] = {"npy", ".npy", .list = io_list_npy, .plan = io_plan_npy, .lay_out = io_lay_out_npy},
    [IO_MAT] = {"mat", ".mat", "", IO_NAMED_ARRAYS, 2, io_list_mat5, io_open_mat5,
                .plan = io_plan_mat, .lay_out = io_lay_out_mat},
    [IO_RAW] = {"raw", ".raw .bin .dat", .list = io_list_raw, .plan = io_plan_raw,
                .lay_out = io_lay_out_raw},
    [IO_TIFF] = {"tiff", ".tif .tiff .btf .tf8", TIFF_LIBRARIES, IO_SERIES, 3, io_list_tiff,
                 io_open_tiff, io_close_tiff, .plan = io_plan_tiff, .lay_out = io_lay_out_tiff},
    [IO_HDF5] = {"hdf5", ".h5 .hdf5 .hdf .he5 .nxs .nx", HDF5_LIBRARY, IO_NAMED_ARRAYS, 3,
                 io_list_hdf5, io_open_hdf5, io_close_hdf5, .plan = io_plan_hdf5,
                 .lay_out = io_lay_out_hdf5},
    [IO_ZARR] = {"zarr", ".zarr", "Jansson (libjansson-dev)", IO_NAMED_ARRAYS, 3, io_list_zarr,
                 io_open_zarr, .plan = io_plan_zarr, .lay_out = io_lay_out_zarr,
                 .access = io_access_zarr},
    [IO_SLICES] = {"slices", "", TIFF_LIBRARIES, IO_SERIES, 3, io_list_slices, io_open_slices,
                   .close = io_close_slices},
    [IO_MAT_4] = {"mat 4", "", "", IO_NAMED_ARRAYS, 2, .list = io_list_mat4},
    [IO_MAT_7_3] = {"mat 7.3", "", HDF5_LIBRARY, IO_NAMED_ARRAYS, 2, io_list_mat73, io_open_hdf5,
                    .close = io_close_hdf5},
    [IO_OCTAVE_TEXT] = {"Octave's text", "", "", IO_NAMED_ARRAYS, 2, io_list_octave_text,
                        .open = io_open_octave_text},
    [IO_OCTAVE_BINARY] = {"Octave's binary", "", "", IO_NAMED_ARRAYS, 2, io_list_octave_binary,
                          .open = io_open_octave_binary},
    [IO_NPZ] = {"npz", ".npz", "libzip (libzip-dev)", IO_NAMED_ARRAYS, 3, io_list_npz, io_open_npz,
                .close = io_close_npz},
    [IO_NIFTI] = {"NIfTI", ".nii .nii.gz", .list = io_list_nifti, .open = io_open_nifti},
    [IO_MRC] = {"MRC", ".mrc .mrcs .map .rec .st .ali .ccp4 .mrc.gz .map.gz", .list = io_list_mrc},
    [IO_SEGY] = {"SEG-Y", ".sgy .segy .sgy.gz .segy.gz", "segyio (libsegyio-dev)",
                 .list = io_list_segy}};

const io_format *io_format_of_name(const char *name, size_t length) {
    for (const io_format *format = io_formats; format < io_formats + IO_FORMATS; format++)
        if (io_has_ending(name, length, format->endings)) return format;
    return NULL;
}

#define MAGIC(offset, bytes) offset, sizeof(bytes) - 1, bytes

/* The first that matches holds. HDF5's follows any user block, which MATLAB fills. */
static const struct {
    io_format_number format;
    size_t offset, length;
    const char *bytes;
} magics[] = {{IO_NPY, MAGIC(0, "\x93NUMPY")},
              {IO_TIFF, MAGIC(0, "II*\0")},
              {IO_TIFF, MAGIC(0, "MM\0*")},
              {IO_TIFF, MAGIC(0, "II+\0")},
              {IO_TIFF, MAGIC(0, "MM\0+")},
              {IO_HDF5, MAGIC(0, "\x89HDF\r\n\x1a\n")},
              {IO_NPZ, MAGIC(0, "PK\3\4")},
              {IO_NPZ, MAGIC(0, "PK\5\6")},
              {IO_OCTAVE_BINARY, MAGIC(0, "Octave-1-")},
              {IO_OCTAVE_TEXT, MAGIC(0, "# Created by")},
              {IO_OCTAVE_TEXT, MAGIC(0, "# name:")},
              {IO_OCTAVE_TEXT, MAGIC(0, "\xef\xbb\xbf# ")},
              {IO_NIFTI, MAGIC(4, "n+2\0")},
              {IO_NIFTI, MAGIC(4, "ni2\0")},
              {IO_NIFTI, MAGIC(344, "n+1\0")},
              {IO_NIFTI, MAGIC(344, "ni1\0")},
              {IO_MAT, MAGIC(124, "\0\1IM")},
              {IO_MAT, MAGIC(124, "\1\0MI")},
              {IO_MAT_7_3, MAGIC(124, "\0\2IM")},
              {IO_MAT_7_3, MAGIC(124, "\2\0MI")},
              {IO_MRC, MAGIC(208, "MAP ")},
              {IO_HDF5, MAGIC(512, "\x89HDF\r\n\x1a\n")},
              {IO_HDF5, MAGIC(1024, "\x89HDF\r\n\x1a\n")},
              {IO_HDF5, MAGIC(2048, "\x89HDF\r\n\x1a\n")}};

static const struct {
    const char *bytes, *what;
} strangers[] = {{"BZh", "packed with bzip2; unpack it first"},
                 {"\xfd\x37zXZ", "packed with xz; unpack it first"},
                 {"\x28\xb5\x2f\xfd", "packed with zstd; unpack it first"},
                 {"\x89PNG", "a PNG picture, which Ferry does not read"},
                 {"\xff\xd8\xff", "a JPEG picture, which Ferry does not read"},
                 {"\x0e\3\x13\1", "HDF4; convert it with h4toh5"},
                 {"CDF", "classic netCDF; convert it with nccopy -4"},
                 {"version https://git-lfs", "a Git LFS pointer; fetch it with git lfs pull"}};

static ferry_status refuse_stranger(const io_file *file, const io_format *named) {
    const char *head = (const char *)file->source->head;
    for (int i = 0; i < IO_COUNT(strangers); i++)
        if (strncmp(head, strangers[i].bytes, strlen(strangers[i].bytes)) == 0)
            return IO_FAIL("%s is %s", file->path, strangers[i].what);
    if (head[0] == '\x80' && head[1] >= 2 && head[1] <= 5 && !io_is(named, IO_RAW))
        return IO_FAIL("%s is a pickle, not an array; save it with numpy.save", file->path);
    if (named && !io_is(named, IO_RAW) && !io_is(named, IO_NPY))
        return IO_FAIL("%s is damaged, or is not the %s file that its name says", file->path,
                       named->name);
    return IO_FAIL("%s is not a .npy or .mat file, nor TIFF, HDF5 or another that Ferry knows; for "
                   "raw data give %s",
                   file->path, io_options.raw);
}

ferry_status io_recognise(io_file *file) {
    const io_source *source = file->source;
    if (source->size == 0) return IO_FAIL("%s is empty", file->path);
    for (int i = 0; i < IO_COUNT(magics) && !file->format; i++)
        if (memcmp(source->head + magics[i].offset, magics[i].bytes, magics[i].length) == 0)
            file->format = &io_formats[magics[i].format];
    file->has_magic = file->format;
    if (file->format) return FERRY_OK;
    /* These need not have a magic number, or have it beyond the head. */
    const size_t length = strlen(file->path);
    const io_format *named = io_format_of_name(file->path, length);
    if (io_is(named, IO_MRC) || io_is(named, IO_SEGY) || io_is(named, IO_HDF5))
        file->format = named;
    if (io_is(named, IO_MAT)) file->format = &io_formats[IO_MAT_4];
    return file->format ? FERRY_OK : refuse_stranger(file, named);
}

void io_set_kind(io_array *array, const char *format, ...) {
    ferry_array_info bare = {0};
    memcpy(bare.name, array->info.name, sizeof bare.name);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(bare.kind, sizeof bare.kind, format, arguments);
    va_end(arguments);
    array->info = bare;
}

bool io_wants_inside(const io_listing *listing, const char *name) {
    if (!listing->wanted) return !listing->is_shallow;
    const size_t length = strlen(name);
    return strncmp(listing->wanted, name, length) == 0 && listing->wanted[length] &&
           strchr(".({", listing->wanted[length]);
}
