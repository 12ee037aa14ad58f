/* Zarr, versions 2 and 3: a folder with metadata in JSON, and a file for each chunk or shard. */
#pragma once

#include "chunks.h"
#include "format.h"
#include "json.h"

/* A group or an array. Both documents may be null, where a folder is neither. */
typedef struct {
    json_t *metadata, *attributes;
    int version;
    bool is_array;
} zarr_node;

/* `path` is relative to the folder. Free the node even if this fails. */
ferry_status zarr_read_node(zarr_node *node, int folder, const char *path, const char *name);
void zarr_free_node(zarr_node *node);

/* Whether it stays inside the folder that it starts from. */
bool zarr_is_inner_path(const char *path);

typedef struct {
    io_chunking chunking;
    char fill[16];
    const char *mark; /* the file of its metadata */
    bool has_prefix;  /* keys start with "c" */
    char separator;

    ferry_shape shard; /* its chunks on each axis; the rank is -1 where there are no shards */
    bool has_index_first, has_index_checksum, has_big_endian_index;
} zarr_layout;

/* Fills in all of the array but its name and spacing, or sets its kind. */
void zarr_parse(const zarr_node *node, io_array *array, zarr_layout *layout);

/* Takes over the descriptor of the array's folder. A writable one is compressed with zstd alone. */
ferry_status zarr_access(io_access *access, int folder, const zarr_layout *layout,
                         const ferry_array_info *info, bool is_writable);
