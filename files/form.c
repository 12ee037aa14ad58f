#include "form.h"

#include <stdio.h>

#include "fail.h"

char kind_of(ferry_dtype dtype) {
    if (dtype == FERRY_BF16) return 0;
    return ferry_dtype_name(dtype)[0];
}

ferry_dtype dtype_of_code(const char *code) {
    for (ferry_dtype dtype = FERRY_BOOL; ferry_dtype_size(dtype); dtype++) {
        char own[32];
        snprintf(own, sizeof own, "%c%zu", kind_of(dtype), ferry_dtype_size(dtype));
        if (*own && strcmp(own, code) == 0) return dtype;
    }
    return 0;
}

void check_size(const form *f, const char *name) {
    ferry_shape shape = f->shape;
    for (int a = 0; a < shape.rank; a++)
        if (shape.dim[a] == UNKNOWN) shape.dim[a] = 1;
    if (ferry_byte_count(f->dtype, shape) < 0) errx(EXIT_FAILED, "%s: %s", name, cause());
}

int slowest_axis(const form *f) {
    return f->layout == FERRY_COL_MAJOR && f->shape.rank > 0 ? f->shape.rank - 1 : 0;
}

bool has_unknown_length(const form *f) { return f->shape.dim[slowest_axis(f)] == UNKNOWN; }

runs runs_of_slab(const form *f, int axis, int64_t start, int64_t frames) {
    int64_t inner = (int64_t)ferry_dtype_size(f->dtype), outer = 1;
    for (int a = 0; a < f->shape.rank; a++)
        if (a != axis)
            *((a > axis) == (f->layout == FERRY_ROW_MAJOR) ? &inner : &outer) *= f->shape.dim[a];
    if (frames == f->shape.dim[axis]) return (runs){0, inner * frames * outer, 0, 1};
    return (runs){start * inner, frames * inner, f->shape.dim[axis] * inner, outer};
}

int64_t frame_bytes(const form *f, int axis) {
    const runs frame = runs_of_slab(f, axis, 0, 1);
    return frame.bytes * frame.count;
}

/* A run ends with the first axis that the box does not span, and a set with the next. */
runs runs_of_box(const form *f, ferry_shape box, const int64_t *origin, int64_t set) {
    int64_t stride = (int64_t)ferry_dtype_size(f->dtype);
    runs r = {0, stride, 0, 1};
    for (int i = 0; i < box.rank; i++) {
        const int a = f->layout == FERRY_COL_MAJOR ? i : box.rank - 1 - i;
        r.first += origin[a] * stride;
        if (r.bytes == stride) {
            r.bytes *= box.dim[a];
        } else if (r.count == 1 || r.count * r.step == stride) {
            r.step = r.count == 1 ? stride : r.step;
            r.count *= box.dim[a];
        } else {
            r.first += set % box.dim[a] * stride;
            set /= box.dim[a];
        }
        stride *= f->shape.dim[a];
    }
    return r;
}

int64_t count_run_sets(const form *f, ferry_shape box) {
    static const int64_t corner[FERRY_MAX_RANK];
    const runs first = runs_of_box(f, box, corner, 0);
    return ferry_byte_count(f->dtype, box) / (first.bytes * first.count);
}

#define SWAP_EACH(bits)                                                                            \
    for (char *at = data; at < (char *)data + bytes; at += (bits) / 8) {                           \
        uint##bits##_t value;                                                                      \
        memcpy(&value, at, sizeof value);                                                          \
        value = __builtin_bswap##bits(value);                                                      \
        memcpy(at, &value, sizeof value);                                                          \
    }

void swap_bytes(ferry_dtype dtype, void *data, int64_t bytes) {
    size_t size = ferry_dtype_size(part_type(dtype));
    if (size == 2) SWAP_EACH(16)
    if (size == 4) SWAP_EACH(32)
    if (size == 8) SWAP_EACH(64)
}

words shape_words(ferry_shape shape) {
    words out = {"("};
    size_t used = 1;
    for (int a = 0; a < shape.rank; a++)
        used += (size_t)snprintf(out.text + used, sizeof out.text - used, "%s%" PRId64,
                                 a ? ", " : "", shape.dim[a]);
    snprintf(out.text + used, sizeof out.text - used, "%s)", shape.rank == 1 ? "," : "");
    return out;
}

words form_words(const form *f) {
    const char *byte_order = NATIVE_ORDER == '<' ? ", big-endian" : ", little-endian";
    words out;
    snprintf(out.text, sizeof out.text, "%.200s %s, %c order%s", shape_words(f->shape).text,
             ferry_dtype_name(f->dtype), f->layout == FERRY_COL_MAJOR ? 'F' : 'C',
             f->is_swapped ? byte_order : "");
    return out;
}

words descriptor_path(int descriptor) {
    words path;
    snprintf(path.text, sizeof path.text, "/dev/fd/%d", descriptor);
    return path;
}
