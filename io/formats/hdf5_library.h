/* Calling libhdf5, for HDF5 files and for .mat files of version 7.3. */
#pragma once

#define H5_USE_110_API
#include <hdf5.h>

#include "format.h"

/* Some builds of the library are not thread-safe, and all print their errors. This holds off both,
 * until the end of the enclosing scope. */
#define HDF5_CALLS __attribute__((cleanup(hdf5_leave), unused)) hdf5_guard guard = hdf5_enter()

/* An identifier that is closed at the end of its scope. It may be negative. */
#define HDF5_ID __attribute__((cleanup(hdf5_drop))) hid_t

typedef struct {
    H5E_auto2_t report;
    void *user;
} hdf5_guard;

hdf5_guard hdf5_enter(void);
void hdf5_leave(hdf5_guard *guard);
void hdf5_drop(hid_t *id);

/* Why the last call failed. */
io_words hdf5_cause(void);

/* A list for H5Fopen and H5Fcreate. */
hid_t hdf5_file_access(void);

/* The file stays open with `file`. */
ferry_status hdf5_open(io_file *file, hid_t *opened);

/* Follows no link out of the file. If the path has one, `outside` gets that file's name. */
hid_t hdf5_open_object(hid_t location, const char *path, io_words *outside);

/* An object's number in its file, and the object of such a number. */
int64_t hdf5_number_of(hid_t object);
hid_t hdf5_open_number(hid_t location, int64_t number);

/* An attribute of one string, or else nothing. */
io_words hdf5_text(hid_t object, const char *attribute);

/* Gives how many there are, or 0 if they are not numbers or are more than `most`. */
int hdf5_numbers(hid_t object, const char *attribute, double *numbers, int most);

/* The type that holds a dataset's values, or 0. */
ferry_dtype hdf5_dtype_of(hid_t type);

/* A new type with elements of that dtype. `like` is the file's own type, or negative. */
hid_t hdf5_type_of(ferry_dtype dtype, hid_t like, bool is_swapped);

/* Sets the shape, type, chunks and compression, or else the kind. */
void hdf5_describe(hid_t dataset, io_array *array);
