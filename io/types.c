#include "types.h"

#include <math.h>
#include <string.h>

#include "text.h"

char io_kind_of(ferry_dtype dtype) {
    if (dtype == FERRY_BF16) return 0;
    return ferry_dtype_name(dtype)[0];
}

ferry_dtype io_dtype_of_kind(char kind, int64_t size) {
    for (ferry_dtype dtype = FERRY_BOOL; kind && io_size(dtype); dtype++)
        if (io_kind_of(dtype) == kind && io_size(dtype) == size) return dtype;
    return 0;
}

ferry_dtype io_dtype_of_code(const char *code) {
    for (ferry_dtype dtype = FERRY_BOOL; io_size(dtype); dtype++) {
        char own[32];
        IO_PRINT(own, "%c%" PRId64, io_kind_of(dtype), io_size(dtype));
        if (*own && strcmp(own, code) == 0) return dtype;
    }
    return 0;
}

ferry_dtype io_dtype_of_name(const char *name) {
    for (ferry_dtype dtype = FERRY_BOOL; io_size(dtype); dtype++)
        if (strcasecmp(name, ferry_dtype_name(dtype)) == 0) return dtype;
    return 0;
}

#define SWAP_EACH(bits)                                                                            \
    for (char *at = data; at < (char *)data + bytes; at += (bits) / 8) {                           \
        uint##bits##_t value;                                                                      \
        memcpy(&value, at, sizeof value);                                                          \
        value = __builtin_bswap##bits(value);                                                      \
        memcpy(at, &value, sizeof value);                                                          \
    }

void io_swap_bytes(ferry_dtype dtype, void *data, int64_t bytes) {
    const int64_t size = io_size(io_part_type(dtype));
    if (size == 2) SWAP_EACH(16)
    if (size == 4) SWAP_EACH(32)
    if (size == 8) SWAP_EACH(64)
}

uint64_t io_load(const void *data, int bytes, bool is_big_endian) {
    uint64_t number = 0;
    for (int i = 0; i < bytes; i++)
        number = number << 8 | ((const uint8_t *)data)[is_big_endian ? i : bytes - 1 - i];
    return number;
}

int64_t io_bytes_of(ferry_dtype dtype, ferry_shape shape) {
    int64_t bytes = io_size(dtype);
    bool is_empty = false;
    for (int a = 0; a < shape.rank; a++) {
        if (shape.dim[a] < 0 || shape.dim[a] > IO_MOST_BYTES / io_max(bytes, 1)) return -1;
        is_empty |= shape.dim[a] == 0;
        bytes *= io_max(shape.dim[a], 1);
    }
    return is_empty ? 0 : bytes;
}

ferry_status io_check_size(ferry_dtype dtype, ferry_shape shape, const char *name) {
    if (io_bytes_of(dtype, shape) >= 0) return FERRY_OK;
    for (int a = 0; a < shape.rank; a++)
        if (shape.dim[a] < 0)
            return IO_FAIL("%s is damaged: it has the shape %s", name, io_shape_words(shape).text);
    return IO_FAIL("%s: the shape %s of %s is too large; the limit is 256 TiB", name,
                   io_shape_words(shape).text, ferry_dtype_name(dtype));
}

int io_slowest_axis(ferry_layout order, int rank) {
    return rank > 0 ? io_axis_at(order, rank, rank - 1) : 0;
}

void io_dense_strides(int64_t *stride, ferry_dtype dtype, ferry_shape shape, ferry_layout order) {
    int64_t bytes = io_size(dtype);
    for (int i = 0; i < shape.rank; i++) {
        const int a = io_axis_at(order, shape.rank, i);
        stride[a] = bytes;
        bytes *= io_max(shape.dim[a], 1);
    }
}

/* Ferry's own spelling comes first. ImageJ escapes what is not ASCII. */
static const struct {
    double micrometres;
    const char *names[8];
} lengths[] = {{1e-6, {"pm", "picometer"}},
               {1e-4, {"angstrom", "Å", "\\u00C5"}},
               {1e-3, {"nm", "nanometer", "nanometre"}},
               {1, {"um", "µm", "μm", "\\u00B5m", "micron", "microns", "micrometer", "micrometre"}},
               {1e3, {"mm", "millimeter", "millimetre"}},
               {1e4, {"cm", "centimeter", "centimetre"}},
               {25400, {"inch", "in"}},
               {1e6, {"m", "meter", "metre"}}};

static int find_length(const char *unit) {
    for (int i = 0; i < IO_COUNT(lengths); i++)
        for (int n = 0; n < IO_COUNT(lengths[i].names) && lengths[i].names[n]; n++)
            if (strcasecmp(unit, lengths[i].names[n]) == 0) return i;
    return -1;
}

double io_micrometres_in(const char *unit) {
    return find_length(unit) < 0 ? 0 : lengths[find_length(unit)].micrometres;
}

/* Headers quote the unit as it is, so it keeps only what needs no escape in any of them. */
/* In Ferry's spelling, if it is a known length. */
static void set_unit(ferry_array_info *info, const char *unit) {
    const int length = find_length(unit);
    IO_PRINT(info->unit, "%s", length < 0 ? unit + strspn(unit, " ") : lengths[length].names[0]);
    for (char *at = info->unit; *at; at++)
        if (*at < ' ' || *at > '~' || *at == '"' || *at == '\\') *at = '?';
}

void io_set_spacing(ferry_array_info *info, int axis, double spacing, const char *unit) {
    if (axis < 0 || axis >= info->shape.rank || !isfinite(spacing) || spacing <= 0) return;
    if (!io_has_spacing(info)) set_unit(info, unit);
    const double own = io_micrometres_in(info->unit), given = io_micrometres_in(unit);
    info->spacing[axis] = own > 0 && given > 0 && own != given ? spacing * given / own : spacing;
}

bool io_has_spacing(const ferry_array_info *info) {
    for (int a = 0; a < info->shape.rank; a++)
        if (info->spacing[a] > 0) return true;
    return false;
}
