/* A dataset's values. The library reads on one thread, so it is asked only where they lie, or for a
 * chunk's stored bytes. Ferry's threads do the rest, unless the type or a filter is an odd one. */
#include <stdlib.h>
#include <string.h>

#include "chunks.h"
#include "hdf5_library.h"

/* Below this, a call for each chunk costs more than its decoding. */
enum { LEAST_CHUNK_BYTES = 2048 };

/* Finding a chunk's address goes through all those before it, each as slowly as these are read. */
enum { BYTES_PER_CHUNK_PASSED = 256 };

typedef struct {
    hid_t id, type; /* the second is in memory */
    int rank;       /* in the file */
    ferry_layout order;
    const io_source *source;
    io_chunking chunking;
    hsize_t last_corner[FERRY_MAX_RANK];
    int64_t last_address;
} dataset;

/* IO_CODECS for one that Ferry does not have. */
static io_codec_kind codec_of(H5Z_filter_t filter) {
    enum { LZF = 32000, BLOSC = 32001, ZSTD = 32015 };
    switch (filter) {
    case H5Z_FILTER_DEFLATE: return IO_ZLIB;
    case H5Z_FILTER_SHUFFLE: return IO_SHUFFLE;
    case H5Z_FILTER_FLETCHER32: return IO_FLETCHER32;
    case LZF: return IO_LZF;
    case BLOSC: return IO_BLOSC;
    case ZSTD: return IO_ZSTD;
    default: return IO_CODECS;
    }
}

static H5Z_filter_t filter_at(hid_t creation, int i, io_words *name) {
    *name = (io_words){""};
    const H5Z_filter_t filter = H5Pget_filter2(creation, (unsigned)i, &(unsigned){0}, &(size_t){0},
                                               NULL, 32, name->text, NULL);
    if (codec_of(filter) < IO_CODECS)
        IO_PRINT(name->text, "%s",
                 io_codec_name(filter == H5Z_FILTER_DEFLATE ? IO_GZIP : codec_of(filter)));
    name->text[strcspn(name->text, ";")] = '\0';
    return filter;
}

static const char *kind_of(hid_t type) {
    switch (H5Tget_class(type)) {
    case H5T_STRING: return "text";
    case H5T_COMPOUND: return "an array of records";
    case H5T_FLOAT: return "an array of long doubles";
    default: return "an array of something other than numbers";
    }
}

void hdf5_describe(hid_t id, io_array *array) {
    ferry_array_info *info = &array->info;
    array->identity = hdf5_number_of(id);
    HDF5_ID creation = H5Dget_create_plist(id);
    array->may_be_numeric = true;
    /* Even the shape of a virtual dataset may come from the files that it names. */
    if (H5Pget_layout(creation) == H5D_VIRTUAL || H5Pget_external_count(creation) != 0) {
        io_set_kind(array, "a dataset whose values lie in other files");
        return;
    }
    HDF5_ID type = H5Dget_type(id);
    HDF5_ID space = H5Dget_space(id);
    hsize_t dims[H5S_MAX_RANK], chunk[H5S_MAX_RANK] = {0};
    info->shape.rank = H5Sget_simple_extent_dims(space, dims, NULL);
    info->dtype = hdf5_dtype_of(type);
    info->order = FERRY_ROW_MAJOR;
    info->is_swapped = io_size(info->dtype) > 1 &&
                       H5Tget_order(type) == (IO_IS_BIG_ENDIAN ? H5T_ORDER_LE : H5T_ORDER_BE);
    const bool has_values = info->dtype && H5Sget_simple_extent_type(space) != H5S_NULL;
    array->may_be_numeric = has_values || H5Tget_class(type) == H5T_FLOAT;
    if (!has_values || info->shape.rank < 0 || info->shape.rank > FERRY_MAX_RANK) {
        io_set_kind(array, "%s",
                    has_values    ? "an array with more than 8 axes"
                    : info->dtype ? "a dataset with no shape"
                                  : kind_of(type));
        return;
    }
    if (H5Pget_layout(creation) == H5D_CHUNKED) H5Pget_chunk(creation, H5S_MAX_RANK, chunk);
    for (int a = 0; a < info->shape.rank; a++) {
        info->shape.dim[a] = (int64_t)(dims[a] & INT64_MAX);
        info->chunk[a] = (int64_t)(chunk[a] & INT64_MAX);
    }
    io_words name;
    for (int i = 0; i < H5Pget_nfilters(creation); i++)
        if (filter_at(creation, i, &name) >= 0)
            IO_APPEND(info->compression, "%s%s", i ? ", " : "", name.text);
}

static void to_file_axes(const dataset *d, const int64_t *values, hsize_t *turned) {
    for (int a = 0; a < d->rank; a++)
        turned[d->order == FERRY_COL_MAJOR ? d->rank - 1 - a : a] = (hsize_t)values[a];
}

static ferry_status read_by_library(void *state, const io_part *part) {
    const dataset *d = state;
    ferry_view dense = {.data = part->view.data,
                        .shape = part->view.shape,
                        .dtype = part->view.dtype,
                        .place = FERRY_HOST};
    io_dense_strides(dense.stride, dense.dtype, dense.shape, d->order);
    if (!io_has_strides(&part->view, dense.stride)) dense.data = part->scratch;
    hsize_t first[FERRY_MAX_RANK], count[FERRY_MAX_RANK];
    to_file_axes(d, part->origin, first);
    to_file_axes(d, dense.shape.dim, count);
    /* The library leaves what was never written as it finds it, if the dataset has no fill value.
     */
    memset(dense.data, 0, (size_t)io_bytes_of(dense.dtype, dense.shape));
    {
        HDF5_CALLS;
        HDF5_ID in_file = H5Dget_space(d->id);
        HDF5_ID in_memory = H5Screate_simple(d->rank, count, NULL);
        if ((d->rank > 0 &&
             H5Sselect_hyperslab(in_file, H5S_SELECT_SET, first, NULL, count, NULL) < 0) ||
            H5Dread(d->id, d->type, in_memory, in_file, H5P_DEFAULT, dense.data) < 0)
            return IO_FAIL("%s is damaged: %s", d->source->name, hdf5_cause().text);
    }
    return dense.data == part->view.data ? FERRY_OK : ferry_copy(part->view, dense, NULL);
}

static void find_corner(const dataset *d, const io_part *part, hsize_t *corner) {
    int64_t own[FERRY_MAX_RANK];
    for (int a = 0; a < d->rank; a++)
        own[a] = part->origin[a] - part->origin[a] % d->chunking.shape.dim[a];
    to_file_axes(d, own, corner);
}

/* -1 for a chunk that is missing or odd. */
static int64_t find_address(dataset *d, const io_part *part) {
    hsize_t corner[FERRY_MAX_RANK], bytes = 0;
    haddr_t address = HADDR_UNDEF;
    find_corner(d, part, corner);
    HDF5_CALLS;
    /* A large chunk is read in several parts, one after another. */
    if (d->last_address && memcmp(corner, d->last_corner, (size_t)d->rank * sizeof *corner) == 0)
        return d->last_address;
    if (H5Dget_chunk_info_by_coord(d->id, corner, &(unsigned){0}, &address, &bytes) < 0 ||
        address > (haddr_t)d->source->size ||
        (int64_t)bytes != io_bytes_of(part->view.dtype, d->chunking.shape))
        return -1;
    memcpy(d->last_corner, corner, (size_t)d->rank * sizeof *corner);
    return d->last_address = (int64_t)address;
}

/* In these two, the library fills in a chunk that is missing, or says what is wrong with it. */
static ferry_status read_plain_chunk(void *state, const io_part *part) {
    dataset *d = state;
    const int64_t address = find_address(d, part);
    return address < 0 ? read_by_library(d, part)
                       : io_read_plain_chunk(&d->chunking, part, d->source->descriptor, address);
}

static ferry_status read_chunk(void *state, const io_part *part) {
    const dataset *d = state;
    hsize_t corner[FERRY_MAX_RANK], bytes = 0;
    uint32_t skipped = 0;
    find_corner(d, part, corner);
    {
        HDF5_CALLS;
        if (H5Dget_chunk_storage_size(d->id, corner, &bytes) < 0 ||
            bytes > (hsize_t)io_chunk_room(&d->chunking) ||
            (bytes > 0 && H5Dread_chunk(d->id, H5P_DEFAULT, corner, &skipped, part->scratch) < 0))
            bytes = 0;
    }
    return bytes ? io_unpack_chunk(&d->chunking, part, (int64_t)bytes, skipped)
                 : read_by_library(state, part);
}

static void close_dataset(void *state) {
    dataset *d = state;
    HDF5_CALLS;
    hdf5_drop(&d->type);
    hdf5_drop(&d->id);
    free(d);
}

/* False if Ferry lacks one of them. */
static bool list_codecs(dataset *d, hid_t creation) {
    unsigned options = 0;
    const int filters = H5Pget_nfilters(creation);
    if (filters > IO_MOST_CODECS || H5Pget_chunk_opts(creation, &options) < 0 || options)
        return false;
    for (int i = 0; i < filters; i++) {
        const io_codec_kind kind = codec_of(filter_at(creation, i, &(io_words){""}));
        if (kind == IO_CODECS || io_codec_needs(kind)) return false;
        d->chunking.codec[d->chunking.codecs++] =
            (io_codec){kind, io_size(d->chunking.values.dtype), 0};
    }
    return true;
}

static ferry_status check_filters(const dataset *d, hid_t creation) {
    for (int i = 0; i < H5Pget_nfilters(creation); i++) {
        io_words name;
        const H5Z_filter_t filter = filter_at(creation, i, &name);
        if (H5Zfilter_avail(filter) > 0) continue;
        if (codec_of(filter) < IO_CODECS && io_codec_needs(codec_of(filter)))
            return IO_LACKS(d->source->name, io_codec_needs(codec_of(filter)));
        return IO_FAIL("%s is packed with HDF5's filter %d (%s); name a folder with its plugin in "
                       "HDF5_PLUGIN_PATH",
                       d->source->name, filter, name.text);
    }
    return FERRY_OK;
}

/* Some versions of the library give wrong addresses after a user block, or for newer indexes. */
static bool should_ask_for_addresses(const dataset *d, const ferry_array_info *info) {
    H5D_chunk_index_t index = H5D_CHUNK_IDX_NTYPES;
    H5Dget_chunk_index_type(d->id, &index);
    const int64_t bytes = io_bytes_of(info->dtype, d->chunking.shape);
    return d->chunking.codecs == 0 && index == H5D_CHUNK_IDX_BTREE &&
           memcmp(d->source->head, "\x89HDF", 4) == 0 &&
           io_bytes_of(info->dtype, info->shape) / bytes * BYTES_PER_CHUNK_PASSED <=
               io_min(bytes, IO_PART_BYTES);
}

static ferry_status access_chunks(dataset *d, const ferry_array_info *info, bool is_plain,
                                  io_access *access) {
    io_chunking *chunking = &d->chunking;
    *chunking = (io_chunking){d->source->name, info->shape,
                              .values = {.dtype = info->dtype, .is_swapped = info->is_swapped}};
    memcpy(chunking->shape.dim, info->chunk, sizeof info->chunk);
    const int64_t bytes = io_bytes_of(info->dtype, chunking->shape);
    if (bytes <= 0 || bytes > UINT32_MAX)
        return IO_FAIL("%s is damaged: it has impossible chunks", d->source->name);
    io_dense_strides(chunking->values.stride, info->dtype, chunking->shape, info->order);
    HDF5_ID creation = H5Dget_create_plist(d->id);
    const bool has_codecs = is_plain && list_codecs(d, creation);
    if (!has_codecs) IO_TRY(check_filters(d, creation));
    if (bytes < LEAST_CHUNK_BYTES && check_filters(d, creation) == FERRY_OK) return FERRY_OK;
    const bool are_plain = has_codecs && should_ask_for_addresses(d, info);
    io_access_chunks(access, chunking, are_plain);
    if (has_codecs) access->read = are_plain ? read_plain_chunk : read_chunk;
    return io_check_chunking(chunking);
}

/* For a column-major array, the dataset's axes are its first ones in reverse. */
ferry_status io_open_hdf5(io_file *file, const io_array *array, io_access *access) {
    const ferry_array_info *info = &array->info;
    HDF5_CALLS;
    hid_t opened = -1;
    IO_TRY(hdf5_open(file, &opened));
    HDF5_ID id = hdf5_open_number(opened, array->identity);
    if (id < 0) return IO_FAIL("%s is damaged: %s", file->path, hdf5_cause().text);
    HDF5_ID stored = H5Dget_type(id);
    HDF5_ID plain = hdf5_type_of(info->dtype, stored, info->is_swapped);
    const bool is_plain = H5Tequal(stored, plain) > 0;
    const haddr_t offset = H5Dget_offset(id);
    /* With a user block, the offset of values that were never written is not HADDR_UNDEF. */
    if (is_plain && !info->chunk[0] && offset != HADDR_UNDEF &&
        (int64_t)H5Dget_storage_size(id) == io_bytes_of(info->dtype, info->shape)) {
        const io_extent extent = io_dense_extent(info, info->dtype, (int64_t)(offset & INT64_MAX));
        return io_access_extent(access, file->source, false, &extent, info);
    }
    HDF5_ID space = H5Dget_space(id);
    dataset *d = malloc(sizeof *d);
    if (!d) return IO_NO_MEMORY(file->path);
    H5Iinc_ref(id);
    *d = (dataset){id, hdf5_type_of(info->dtype, stored, false), H5Sget_simple_extent_ndims(space),
                   info->order, .source = file->source};
    *access = (io_access){.read = read_by_library, .close = close_dataset, .state = d};
    if (d->rank < 0 || d->rank > info->shape.rank)
        return IO_FAIL("%s is damaged: it has an impossible shape", file->path);
    return info->chunk[0] ? access_chunks(d, info, is_plain, access) : FERRY_OK;
}
