/* An array's shape, type, chunks and codecs, from the JSON of either version. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "zarr.h"

enum { MOST_METADATA_BYTES = 64 << 20 };

/* Leaves it null if there is no such file. */
static ferry_status read_document(json_t **root, int folder, const char *path, const char *file,
                                  const char *name) {
    char inner[PATH_MAX];
    IO_PRINT(inner, "%s%s%s", path, *path ? "/" : "", file);
    const int descriptor = openat(folder, inner, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return errno == ENOENT || errno == ENOTDIR
                   ? FERRY_OK
                   : IO_SYSTEM_FAIL("cannot open %s in %s", inner, name);
    const int64_t bytes = lseek(descriptor, 0, SEEK_END);
    char *text = bytes >= 0 && bytes <= MOST_METADATA_BYTES ? malloc((size_t)bytes + 1) : NULL;
    io_words problem = {"it is not a file of up to 64 MiB"};
    ferry_status status = text ? io_read_all(descriptor, text, bytes, 0, name) : FERRY_OK;
    if (text && status == FERRY_OK) *root = json_parse_python(text, (size_t)bytes, &problem);
    if (!*root && status == FERRY_OK)
        status = IO_FAIL("%s in %s is damaged: %s", inner, name, problem.text);
    free(text);
    close(descriptor);
    return status;
}

ferry_status zarr_read_node(zarr_node *node, int folder, const char *path, const char *name) {
    *node = (zarr_node){.version = 3};
    IO_TRY(read_document(&node->metadata, folder, path, "zarr.json", name));
    if (node->metadata) {
        node->is_array = strcmp(json_text_of(node->metadata, "node_type", ""), "array") == 0;
        node->attributes = json_incref(json_object_get(node->metadata, "attributes"));
        return FERRY_OK;
    }
    node->version = 2;
    IO_TRY(read_document(&node->metadata, folder, path, ".zarray", name));
    node->is_array = node->metadata;
    if (!node->is_array) IO_TRY(read_document(&node->metadata, folder, path, ".zgroup", name));
    return read_document(&node->attributes, folder, path, ".zattrs", name);
}

void zarr_free_node(zarr_node *node) {
    json_decref(node->metadata);
    json_decref(node->attributes);
    *node = (zarr_node){0};
}

bool zarr_is_inner_path(const char *path) {
    for (size_t length; (length = strcspn(path, "/")); path += length + (path[length] == '/'))
        if (strspn(path, ".") == length) return false;
    return !*path;
}

/* The first thing that Ferry cannot read is kept. */
typedef struct {
    ferry_array_info *info;
    zarr_layout *layout;
    int axis[FERRY_MAX_RANK]; /* of the array, for each of a stored chunk's from the slowest */
    io_words problem;
} parser;

static void refuse(parser *p, const char *what, const char *detail) {
    if (!*p->problem.text)
        IO_PRINT(p->problem.text, "a Zarr array with %s%s%.40s", what, *detail ? " " : "", detail);
}

static void parse_chunk_shape(parser *p, const json_t *list) {
    ferry_shape *shape = &p->layout->chunking.shape;
    if (!json_to_shape(list, shape) || shape->rank != p->info->shape.rank ||
        io_bytes_of(FERRY_U8, *shape) < 0 ||
        (io_bytes_of(FERRY_U8, *shape) == 0 && io_bytes_of(FERRY_U8, p->info->shape) != 0))
        refuse(p, "damaged chunks", "");
}

/* A real may be a word, or the hexadecimal of its bits. */
static void parse_number(parser *p, const json_t *value, ferry_dtype dtype, char *into) {
    const char *text = json_string_value(value);
    char *end = NULL;
    union {
        double real;
        int64_t whole;
    } number = {.whole = json_is_true(value) ? 1 : json_integer_value(value)};
    ferry_dtype own = FERRY_I64;
    if (text && strncmp(text, "0x", 2) == 0) {
        const uint64_t bits = strtoull(text, NULL, 16);
        memcpy(into, (const char *)&bits + (IO_IS_BIG_ENDIAN ? 8 - io_size(dtype) : 0),
               (size_t)io_size(dtype));
        return;
    }
    if (text && dtype <= FERRY_U64) {
        own = *text == '-' ? FERRY_I64 : FERRY_U64;
        number.whole = (int64_t)strtoull(text, &end, 10);
    } else if (text || json_is_real(value)) {
        own = FERRY_F64;
        number.real = text ? io_parse_real(text, &end) : json_real_value(value);
    }
    if ((end && (*end || end == text)) || json_is_array(value) || json_is_object(value) ||
        ferry_copy((ferry_view){into, .dtype = dtype, .place = FERRY_HOST},
                   (ferry_view){&number, .dtype = own, .place = FERRY_HOST}, NULL) != FERRY_OK)
        refuse(p, "a damaged fill value", "");
}

static void parse_fill(parser *p, const json_t *value) {
    const ferry_dtype part = io_part_type(p->info->dtype);
    const bool is_pair = io_is_complex(p->info->dtype) && json_array_size(value) == 2;
    for (size_t i = 0; i <= is_pair && part; i++)
        parse_number(p, is_pair ? json_array_get(value, i) : value, part,
                     p->layout->fill + i * (size_t)io_size(part));
}

/* One that takes bytes to bytes. Version 3 puts numcodecs' name before those that it lacks. */
static void add_codec(parser *p, const char *name, const json_t *settings) {
    io_chunking *chunking = &p->layout->chunking;
    const char *own = name + (strncmp(name, "numcodecs.", 10) == 0 ? 10 : 0);
    io_codec codec = {.size = json_integer_value(json_object_get(settings, "elementsize")),
                      .dtype = p->info->dtype};
    while (codec.kind < IO_CODECS && strcmp(own, io_codec_name(codec.kind)) != 0) codec.kind++;
    if (!codec.size) codec.size = 4;
    const char *type = json_text_of(settings, "dtype", "?"),
               *as_type = json_text_of(settings, "astype", type);
    const bool is_plain_delta = *type && io_dtype_of_code(type + 1) == codec.dtype &&
                                strcmp(type, as_type) == 0 && *type != IO_OTHER_ORDER &&
                                !strchr("bc", io_kind_of(codec.dtype)) && codec.dtype != FERRY_F16;
    const bool is_odd =
        (codec.kind == IO_DELTA && !is_plain_delta) || codec.size < 0 ||
        (codec.kind == IO_CRC32C &&
         strcmp(json_text_of(settings, "location",
                             name == own && !json_object_get(settings, "id") ? "end" : ""),
                "end") != 0);
    if (codec.kind == IO_CODECS || is_odd || chunking->codecs == IO_MOST_CODECS) {
        refuse(p, "the codec", name);
        return;
    }
    chunking->codec[chunking->codecs++] = codec;
    IO_APPEND(p->info->compression, "%s%s", *p->info->compression ? ", " : "", own);
}

static void parse_version_2(parser *p, const json_t *root) {
    const char *type = json_text_of(root, "dtype", "[records]");
    p->info->dtype = *type ? io_dtype_of_code(type + 1) : 0;
    if (!p->info->dtype) {
        refuse(p, "the type", type);
        return;
    }
    p->info->is_swapped = *type == IO_OTHER_ORDER && io_size(p->info->dtype) > 1;
    parse_chunk_shape(p, json_object_get(root, "chunks"));
    const char *order = json_text_of(root, "order", "C");
    if (strcmp(order, "C") != 0 && strcmp(order, "F") != 0) refuse(p, "the order", order);
    for (int a = 0; a < p->info->shape.rank && *order == 'F'; a++)
        p->axis[a] = p->info->shape.rank - 1 - a;
    p->layout->mark = ".zarray";
    p->layout->separator = *json_text_of(root, "dimension_separator", ".");
    const json_t *filters = json_object_get(root, "filters"),
                 *compressor = json_object_get(root, "compressor");
    for (size_t i = 0; i < json_array_size(filters); i++)
        add_codec(p, json_text_of(json_array_get(filters, i), "id", ""),
                  json_array_get(filters, i));
    if (compressor && !json_is_null(compressor))
        add_codec(p, json_text_of(compressor, "id", ""), compressor);
}

static const char *name_of(const json_t *extension) {
    return json_is_string(extension) ? json_string_value(extension)
                                     : json_text_of(extension, "name", "");
}

static const json_t *settings_of(const json_t *extension) {
    return json_object_get(extension, "configuration");
}

static bool is_big_endian(const json_t *codec) {
    return strcmp(json_text_of(settings_of(codec), "endian", ""), "big") == 0;
}

static void parse_transpose(parser *p, const json_t *list) {
    ferry_shape order = {0};
    int before[FERRY_MAX_RANK], seen = 0;
    memcpy(before, p->axis, sizeof before);
    json_to_shape(list, &order);
    for (int a = 0; a < order.rank && order.dim[a] >= 0 && order.dim[a] < order.rank; a++) {
        p->axis[a] = before[order.dim[a]];
        seen |= 1 << order.dim[a];
    }
    if (seen != (1 << p->info->shape.rank) - 1) refuse(p, "a damaged transpose", "");
}

static void parse_shards(parser *p, const json_t *settings) {
    zarr_layout *layout = p->layout;
    layout->shard = layout->chunking.shape;
    parse_chunk_shape(p, json_object_get(settings, "chunk_shape"));
    for (int a = 0; a < layout->shard.rank && !*p->problem.text; a++) {
        const int64_t inner = io_max(layout->chunking.shape.dim[a], 1);
        if (layout->shard.dim[a] % inner != 0) refuse(p, "damaged shards", "");
        layout->shard.dim[a] /= inner;
    }
    const json_t *index = json_object_get(settings, "index_codecs");
    layout->has_index_first = strcmp(json_text_of(settings, "index_location", ""), "start") == 0;
    layout->has_big_endian_index = is_big_endian(json_array_get(index, 0));
    layout->has_index_checksum = strcmp(name_of(json_array_get(index, 1)), "crc32c") == 0;
    if (strcmp(name_of(json_array_get(index, 0)), "bytes") != 0 ||
        json_array_size(index) != 1U + layout->has_index_checksum)
        refuse(p, "an unusual index of its shards", "");
}

static void parse_codecs(parser *p, const json_t *list) {
    if (json_array_size(list) == 0) refuse(p, "no codecs", "");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *codec = json_array_get(list, i), *settings = settings_of(codec);
        const char *name = name_of(codec);
        if (strcmp(name, "transpose") == 0 && p->layout->chunking.codecs == 0) {
            parse_transpose(p, json_object_get(settings, "order"));
        } else if (strcmp(name, "bytes") == 0) {
            p->info->is_swapped =
                is_big_endian(codec) != IO_IS_BIG_ENDIAN && io_size(p->info->dtype) > 1;
        } else if (strcmp(name, "sharding_indexed") != 0) {
            add_codec(p, name, settings);
        } else if (json_array_size(list) > 1 || p->layout->shard.rank >= 0) {
            refuse(p, "shards inside other codecs", "");
        } else {
            parse_shards(p, settings);
            parse_codecs(p, json_object_get(settings, "codecs"));
        }
    }
}

static void parse_version_3(parser *p, const json_t *root) {
    const char *type = name_of(json_object_get(root, "data_type"));
    if (!(p->info->dtype = io_dtype_of_name(type))) {
        refuse(p, "the type", type);
        return;
    }
    const json_t *grid = json_object_get(root, "chunk_grid"),
                 *keys = json_object_get(root, "chunk_key_encoding");
    if (strcmp(name_of(grid), "regular") != 0) refuse(p, "the chunk grid", name_of(grid));
    parse_chunk_shape(p, json_object_get(settings_of(grid), "chunk_shape"));
    p->layout->mark = "zarr.json";
    p->layout->has_prefix = strcmp(name_of(keys), "default") == 0;
    if (!p->layout->has_prefix && strcmp(name_of(keys), "v2") != 0)
        refuse(p, "the chunk keys", name_of(keys));
    p->layout->separator =
        *json_text_of(settings_of(keys), "separator", p->layout->has_prefix ? "/" : ".");
    if (json_array_size(json_object_get(root, "storage_transformers")) > 0)
        refuse(p, "storage transformers", "");
    parse_codecs(p, json_object_get(root, "codecs"));
}

void zarr_parse(const zarr_node *node, io_array *array, zarr_layout *layout) {
    ferry_array_info *info = &array->info;
    *layout = (zarr_layout){.shard.rank = -1};
    parser p = {info, layout, {0, 1, 2, 3, 4, 5, 6, 7}, {""}};
    if (!json_to_shape(json_object_get(node->metadata, "shape"), &info->shape))
        refuse(&p, "a damaged shape, or more than 8 axes", "");
    else
        (node->version == 2 ? parse_version_2 : parse_version_3)(&p, node->metadata);
    parse_fill(&p, json_object_get(node->metadata, "fill_value"));
    if (layout->separator != '.' && layout->separator != '/') refuse(&p, "damaged chunk keys", "");
    if (*p.problem.text) {
        array->may_be_numeric = !strstr(p.problem.text, "the type");
        io_set_kind(array, "%s", p.problem.text);
        return;
    }
    io_chunking *chunking = &layout->chunking;
    chunking->values = (io_extent){.dtype = info->dtype, .is_swapped = info->is_swapped};
    int64_t stride = io_size(info->dtype);
    for (int i = info->shape.rank - 1; i >= 0; stride *= chunking->shape.dim[p.axis[i--]])
        chunking->values.stride[p.axis[i]] = stride;
    memcpy(info->chunk, chunking->shape.dim, sizeof info->chunk);
    info->order = info->shape.rank > 1 && p.axis[info->shape.rank - 1] == 0 ? FERRY_COL_MAJOR
                                                                            : FERRY_ROW_MAJOR;
}
