/* Views in chunks of bounded size, and the buffer that they pass through. */
#include <stdlib.h>

#include "call.h"

/* Large enough to hide a message's latency, and far below MPI's limit of 2 GiB. */
enum { CHUNK_BYTES = 16 << 20 };

/* A chunk has one index of each axis before `axis`, and `step` of that one. */
typedef struct {
    int axis;
    int64_t step, per_axis;
} cut;

static cut cut_of(ferry_shape shape, ferry_dtype sent) {
    int axis = shape.rank - 1;
    int64_t inner = (int64_t)ferry_dtype_size(sent);
    while (axis > 0 && inner * shape.dim[axis] <= CHUNK_BYTES) inner *= shape.dim[axis--];
    const int64_t step = CHUNK_BYTES / inner;
    return (cut){axis, step, (shape.dim[axis] + step - 1) / step};
}

int64_t chunk_count(ferry_shape shape, ferry_dtype sent) {
    if (ferry_byte_count(sent, shape) == 0) return 0;
    const cut c = cut_of(shape, sent);
    int64_t count = c.per_axis;
    for (int a = 0; a < c.axis; a++) count *= shape.dim[a];
    return count;
}

ferry_view chunk_of(ferry_view view, ferry_dtype sent, int64_t index) {
    const cut c = cut_of(view.shape, sent);
    const int64_t start = index % c.per_axis * c.step, left = view.shape.dim[c.axis] - start;
    view = ferry_slice(view, c.axis, start, start + (left < c.step ? left : c.step), 1);
    index /= c.per_axis;
    for (int a = c.axis - 1; a >= 0; a--) {
        const int64_t length = view.shape.dim[a];
        view = ferry_index(view, a, index % length);
        index /= length;
    }
    return view;
}

void reserve(call *c, int count, ferry_view view, ferry_dtype sent) {
    ferry_view *buffer = &c->channel->buffer;
    int64_t bytes = ferry_byte_count(sent, view.shape);
    bytes = count * (bytes < CHUNK_BYTES ? bytes : CHUNK_BYTES);
    if (buffer->data && ferry_check_view(*buffer)) ferry_free(buffer); /* a GPU was reset */
    const bool is_pinned = buffer->place == FERRY_PINNED, wants_pinned = view.place >= FERRY_GPU(0);
    if (buffer->shape.dim[0] >= bytes && (is_pinned || !wants_pinned)) return;
    if (buffer->shape.dim[0] > bytes) bytes = buffer->shape.dim[0];
    ferry_free(buffer);
    *buffer = ferry_alloc(FERRY_U8, FERRY_SHAPE(bytes), FERRY_ROW_MAJOR,
                          wants_pinned || is_pinned ? FERRY_PINNED : FERRY_HOST);
    note(c, buffer->status);
}

packet packet_for(const call *c, int position, ferry_view chunk, ferry_dtype sent) {
    const int64_t bytes = ferry_byte_count(sent, chunk.shape);
    char *data = (char *)c->channel->buffer.data + position * bytes;
    return (packet){ferry_wrap(data, sent, chunk.shape, FERRY_ROW_MAJOR, c->channel->buffer.place),
                    data, (int)bytes};
}

bool is_column_major(ferry_view view) {
    int first = 0, last = view.shape.rank - 1;
    while (first < last && view.shape.dim[first] < 2) first++;
    while (first < last && view.shape.dim[last] < 2) last--;
    return first < last && llabs(view.stride[first]) < llabs(view.stride[last]);
}
