/* A Zarr array of version 3 as the output. The draft is a folder, which becomes the first node on
 * the way to the array that does not exist yet, or else replaces the array. */
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "output.h"
#include "zarr.h"

/* Large enough that a file's own cost is small, and small enough for a block to hold many. */
enum { USUAL_CHUNK_BYTES = 2 << 20 };

static void choose_chunks(ferry_array_info *info) {
    ferry_shape chunk = info->shape;
    for (int a = 0; a < chunk.rank; a++) chunk.dim[a] = io_max(chunk.dim[a], 1);
    while (io_bytes_of(info->dtype, chunk) > USUAL_CHUNK_BYTES) {
        int64_t *longest = chunk.dim, power = 1;
        for (int a = 1; a < chunk.rank; a++)
            if (chunk.dim[a] > *longest) longest = &chunk.dim[a];
        while (2 * power < *longest) power *= 2;
        *longest = power;
    }
    memcpy(info->chunk, chunk.dim, sizeof info->chunk);
}

static zarr_layout layout_of(const io_output *out) {
    const ferry_array_info *info = &out->info;
    zarr_layout layout = {
        {out->draft.name, info->shape, {.dtype = info->dtype}, 1, {{.kind = IO_ZSTD}}},
        .has_prefix = true,
        .separator = '/',
        .shard.rank = -1};
    memcpy(layout.chunking.shape.dim, info->chunk, sizeof info->chunk);
    io_dense_strides(layout.chunking.values.stride, info->dtype, layout.chunking.shape,
                     FERRY_ROW_MAJOR);
    return layout;
}

static int is_foreign(const struct dirent *entry) {
    static const char *const own[] = {"zarr.json", ".zarray", ".zattrs", ".DS_Store"};
    for (int i = 0; i < IO_COUNT(own); i++)
        if (strcmp(entry->d_name, own[i]) == 0) return false;
    const char *key = entry->d_name + (*entry->d_name == 'c');
    return key[strspn(key, ".0123456789")] != '\0';
}

static int is_entry(const struct dirent *entry) {
    return entry->d_name[strspn(entry->d_name, ".")] != '\0';
}

/* Only a folder that is empty, or holds one array and nothing else, is ever removed. */
static ferry_status check_target(const io_output *out) {
    const char *path = out->draft.target.path;
    if (access(path, F_OK) != 0) return FERRY_OK;
    zarr_node node;
    const ferry_status status = zarr_read_node(&node, AT_FDCWD, path, out->draft.name);
    const bool is_array = node.is_array, is_group = node.metadata && !is_array;
    zarr_free_node(&node);
    IO_TRY(status);
    if (is_group)
        return IO_FAIL("writing %s would lose the arrays of a Zarr group; name a new one in it, as "
                       "in FILE:NAME",
                       out->draft.name);
    struct dirent **entries = NULL;
    const int count = scandir(path, &entries, is_array ? is_foreign : is_entry, NULL);
    if (count < 0) return IO_SYSTEM_FAIL("cannot write %s", out->draft.name);
    io_words others = {""};
    for (int i = 0; i < count; free(entries[i++]))
        io_add_to_list(&others, entries[i]->d_name, NULL);
    free(entries);
    if (count == 0) return FERRY_OK;
    return IO_FAIL("%s is a folder that is not %sa Zarr array, so writing it would lose %s",
                   out->draft.name, is_array ? "only " : "", others.text);
}

/* Says whether the target is a group that can take another node. */
static ferry_status find_group(const io_output *out, bool *is_group) {
    zarr_node node;
    ferry_status status = zarr_read_node(&node, AT_FDCWD, out->draft.target.path, out->draft.name);
    *is_group = node.metadata;
    if (status == FERRY_OK && node.is_array)
        status = IO_FAIL("writing %s in %s would lose the array that is in its way", out->info.name,
                         out->draft.name);
    else if (status == FERRY_OK && *is_group &&
             (node.version == 2 ||
              json_is_object(json_object_get(node.metadata, "consolidated_metadata"))))
        status = IO_FAIL("Ferry cannot add to %s, a Zarr group %s", out->draft.name,
                         node.version == 2 ? "of version 2" : "with consolidated metadata");
    zarr_free_node(&node);
    return status;
}

ferry_status io_plan_zarr(io_output *out) {
    ferry_array_info *info = &out->info;
    info->order = FERRY_ROW_MAJOR;
    if (!io_kind_of(info->dtype)) return io_refuse_type(out, "Zarr");
    if (!info->chunk[0]) choose_chunks(info);
    const zarr_layout layout = layout_of(out);
    IO_TRY(io_check_chunking(&layout.chunking));
    io_target *target = &out->draft.target;
    if (target->is_stream || S_ISREG(target->status.st_mode))
        return IO_FAIL("cannot write %s: Zarr is a folder, and this is a file or a pipe",
                       out->draft.name);
    const char *rest = info->name + strspn(info->name, "/");
    if (!zarr_is_inner_path(rest))
        return IO_REFUSE(FERRY_BAD_ARGUMENT, "'%s' is not a name for an array in %s", info->name,
                         out->draft.name);
    for (bool is_group = true; *rest; rest += strspn(rest, "/")) {
        IO_TRY(find_group(out, &is_group));
        if (!is_group) break;
        char path[PATH_MAX];
        IO_PRINT(path, "%s/%.*s", target->path, (int)strcspn(rest, "/"), rest);
        IO_TRY(io_find_target(target, path));
        rest += strcspn(rest, "/");
    }
    out->inner_name = rest;
    return check_target(out);
}

/* Takes over the document. */
static ferry_status write_metadata(const io_output *out, const char *folder, json_t *document) {
    char path[PATH_MAX], *text = json_dumps(document, JSON_INDENT(2));
    json_decref(document);
    if (!text) return IO_NO_MEMORY(out->draft.name);
    IO_PRINT(path, "%s/zarr.json", folder);
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    const ferry_status status =
        io_write_and_close(descriptor, text, (int64_t)strlen(text), out->draft.name);
    free(text);
    return status;
}

static json_t *describe_array(const ferry_array_info *info) {
    json_t *shape = json_array(), *chunk = json_array(), *attributes = json_object();
    JSON spacing = json_array();
    for (int a = 0; a < info->shape.rank; a++) {
        json_array_append_new(shape, json_integer(info->shape.dim[a]));
        json_array_append_new(chunk, json_integer(info->chunk[a]));
        json_array_append_new(spacing, json_real(info->spacing[a]));
    }
    if (io_has_spacing(info)) json_object_set(attributes, "spacing", spacing);
    if (*info->unit) json_object_set_new(attributes, "spacing_unit", json_string(info->unit));
    json_t *fill = info->dtype == FERRY_BOOL    ? json_false()
                   : io_is_complex(info->dtype) ? json_pack("[ff]", 0.0, 0.0)
                                                : json_integer(0);
    return json_pack("{si ss so ss s{ss s{so}} s{ss s{ss}} so s[{ss s{ss}} {ss s{si sb}}] so}",
                     "zarr_format", 3, "node_type", "array", "shape", shape, "data_type",
                     ferry_dtype_name(info->dtype), "chunk_grid", "name", "regular",
                     "configuration", "chunk_shape", chunk, "chunk_key_encoding", "name", "default",
                     "configuration", "separator", "/", "fill_value", fill, "codecs", "name",
                     "bytes", "configuration", "endian", IO_IS_BIG_ENDIAN ? "big" : "little",
                     "name", "zstd", "configuration", "level", 1, "checksum", true, "attributes",
                     attributes);
}

ferry_status io_lay_out_zarr(io_output *out) {
    char path[PATH_MAX];
    IO_PRINT(path, "%s", out->draft.folder);
    for (const char *rest = out->inner_name; *rest; rest += strspn(rest, "/")) {
        IO_TRY(write_metadata(
            out, path,
            json_pack("{si ss s{}}", "zarr_format", 3, "node_type", "group", "attributes")));
        IO_APPEND(path, "/%.*s", (int)strcspn(rest, "/"), rest);
        if (mkdir(path, 0777) != 0) return IO_SYSTEM_FAIL("cannot write %s", out->draft.name);
        rest += strcspn(rest, "/");
    }
    return write_metadata(out, path, describe_array(&out->info));
}

ferry_status io_access_zarr(io_output *out) {
    char path[PATH_MAX];
    IO_PRINT(path, "%s/%s", out->draft.folder, out->inner_name);
    const int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) return IO_SYSTEM_FAIL("cannot write %s", out->draft.name);
    const zarr_layout layout = layout_of(out);
    return zarr_access(&out->access, folder, &layout, &out->info, true);
}
