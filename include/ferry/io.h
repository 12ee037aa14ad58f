/* Files as stored views, which every verb takes. Link libferry_io.
 *
 *     ferry_view scan = ferry_open("scan.tif", NULL);
 *     ferry_view out = ferry_create("smooth.h5", FERRY_F32, scan.shape, NULL);
 *     if (ferry_gaussian(out, scan, (double[]){1, 2, 2}, NULL, NULL) || ferry_commit(&out))
 *         puts(ferry_error());
 *
 * It reads TIFF, HDF5, Zarr, .mat, .npy, .npz, NIfTI, MRC, SEG-Y and raw files, and writes TIFF,
 * HDF5, Zarr, .mat, .npy and raw ones. A path may name an array too, as in "scan.h5:/entry/data".
 * A file that cannot be read or written gives FERRY_IO_FAILED. */
#ifndef FERRY_IO_H
#define FERRY_IO_H

#include <ferry/ferry.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ferry_array_info {
    char name[512]; /* empty where the file has no names */
    /* Empty for an array that Ferry reads. Else such as "a struct", and the rest is zero. */
    char kind[160];
    ferry_dtype dtype;
    ferry_shape shape;
    ferry_layout order;
    int32_t is_swapped;             /* the file has the other byte order; the view never does */
    int64_t chunk[FERRY_MAX_RANK];  /* zeros where it has none */
    double spacing[FERRY_MAX_RANK]; /* between voxels; 0 where the file does not say */
    char unit[32];                  /* of the spacing, such as "um" or "mm"; it may be empty */
    char compression[64];           /* such as "zstd", or empty. The wording may change */
    int64_t reserved[8];
} ferry_array_info;

typedef struct ferry_open_options {
    const char *name;       /* by default the only array, or the one obvious volume */
    ferry_array_info *info; /* if not NULL, ferry_open fills it in */

    /* With a dtype the file is raw, and these describe it. */
    ferry_dtype dtype;
    ferry_shape shape;  /* -1 on the slowest axis takes all there is */
    ferry_layout order; /* by default FERRY_ROW_MAJOR */
    int32_t is_swapped; /* it has the other byte order */
    int64_t offset;     /* the bytes to skip */

    int64_t reserved[4]; /* must be zero */
} ferry_open_options;

/* A read-only view, of which nothing has been read yet. ferry_free closes it. The path may also be
 * a folder of TIFF slices, or a pattern such as "slices/scan_*.tif". */
FERRY_API FERRY_MUST_CHECK ferry_view ferry_open(const char *path,
                                                 const ferry_open_options *options);

/* Calls `visit` for each array in a file. A failure that it returns ends the list. */
FERRY_API FERRY_MUST_CHECK ferry_status ferry_list_arrays(
    const char *path, ferry_status (*visit)(const ferry_array_info *info, void *user), void *user);

/* A format ignores the order, the chunks and the spacing where it has no place for them. */
typedef struct ferry_create_options {
    const char *name;   /* in HDF5 and .mat, by default "data"; in Zarr, a path inside a group */
    ferry_layout order; /* of .npy and raw; by default FERRY_ROW_MAJOR */
    int64_t chunk[FERRY_MAX_RANK];  /* of Zarr and HDF5. Among others, 0 is the whole axis */
    double spacing[FERRY_MAX_RANK]; /* of TIFF, HDF5 and Zarr */
    const char *unit;
    const char *format;  /* tiff, hdf5, zarr, mat, npy or raw; by default the path's ending says */
    int64_t reserved[4]; /* must be zero */
} ferry_create_options;

/* A file of zeros, which gets its name at ferry_commit. Freed without that, it leaves no trace. An
 * old file of that name stays whole until then, and its other arrays are kept, or the call fails.
 */
FERRY_API FERRY_MUST_CHECK ferry_view ferry_create(const char *path, ferry_dtype dtype,
                                                   ferry_shape shape,
                                                   const ferry_create_options *options);

#ifdef __cplusplus
}
#endif

#endif
