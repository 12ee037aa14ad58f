#include "stores.h"

#include <pthread.h>

#include "fail.h"
#include "mat.h"
#include "output.h"

static ferry_store store_of(const form *f, void *user) {
    return (ferry_store){f->dtype, f->shape, f->layout, .user = user};
}

static ferry_status read_input(ferry_view box, const int64_t *origin, void *in) {
    input_read_box(in, box, origin);
    return FERRY_OK;
}

ferry_view input_store(input *in) {
    if (in->format == MAT && in->mat->version != MAT_7_3) return ferry_read_only(mat_read(in));
    ferry_store store = store_of(&in->form, in);
    store.read = read_input;
    return required(ferry_wrap_store(&store));
}

static ferry_status read_sink(ferry_view box, const int64_t *origin, void *s) {
    sink_read(s, box, origin);
    return FERRY_OK;
}

static ferry_status write_sink(ferry_view box, const int64_t *origin, void *s) {
    sink_write(s, box, origin);
    return FERRY_OK;
}

/* Several threads bring boxes, and each waits until the pipe has come to its own. */
static ferry_status write_pipe(ferry_view box, const int64_t *origin, void *user) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t has_advanced = PTHREAD_COND_INITIALIZER;
    static int64_t written;
    const runs run = runs_of_box(&((sink *)user)->form, box.shape, origin, 0);
    pthread_mutex_lock(&lock);
    while (written != run.first) pthread_cond_wait(&has_advanced, &lock);
    sink_write(user, box, origin);
    written += run.bytes;
    pthread_cond_broadcast(&has_advanced);
    pthread_mutex_unlock(&lock);
    return FERRY_OK;
}

ferry_view sink_store(sink *s) {
    ferry_store store = store_of(&s->form, s);
    if (has_unknown_length(&s->form)) {
        const int axis = slowest_axis(&s->form);
        store.shape.dim[axis] = ((int64_t)1 << 56) / frame_bytes(&s->form, axis);
    }
    store.is_thread_safe = is_stream(s->request->out);
    store.read = read_sink;
    store.write = store.is_thread_safe ? write_pipe : write_sink;
    return required(ferry_wrap_store(&store));
}
