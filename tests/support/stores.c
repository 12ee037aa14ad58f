#include "stores.h"

#include <stdlib.h>

static bool is_box_of(const test_store *s, ferry_view box, const int64_t *origin) {
    const ferry_view dense =
        ferry_wrap(box.data, s->store.dtype, box.shape, s->store.order, box.place);
    bool is_box = box.dtype == dense.dtype && !is_gpu(box.place) && element_count(box.shape) > 0 &&
                  box.shape.rank == s->store.shape.rank;
    for (int a = 0; a < box.shape.rank; a++)
        is_box &= origin[a] >= 0 && origin[a] + box.shape.dim[a] <= s->store.shape.dim[a] &&
                  (box.shape.dim[a] == 1 || box.stride[a] == dense.stride[a]);
    return is_box;
}

static ferry_status move_box(test_store *s, ferry_view box, const int64_t *origin, bool writes) {
    if (!is_box_of(s, box, origin)) return ferry_fail(FERRY_OUT_OF_RANGE, "that is not a box");
    if (s->calls_until_failure > 0 && --s->calls_until_failure == 0)
        return ferry_fail(FERRY_IO_FAILED, "the disk has failed");
    if (s->inside++ > 0 && !s->store.is_thread_safe) s->was_misused = true;
    const int64_t size = (int64_t)ferry_dtype_size(box.dtype);
    FOR_EACH_POSITION(p, box.shape) {
        position there = p;
        for (int a = 0; a < box.shape.rank; a++) there.at[a] += origin[a];
        char *stored = address_of(&s->backing, &there), *boxed = address_of(&box, &p);
        memcpy(writes ? stored : boxed, writes ? boxed : stored, (size_t)size);
        if (s->touched) s->touched[(stored - (char *)s->backing.data) / size] = 1;
    }
    *(writes ? &s->writes : &s->reads) += 1;
    *(writes ? &s->elements_written : &s->elements_read) += element_count(box.shape);
    s->inside--;
    return FERRY_OK;
}

static ferry_status read_box(ferry_view dst, const int64_t *origin, void *user) {
    return move_box(user, dst, origin, false);
}

static ferry_status write_box(ferry_view src, const int64_t *origin, void *user) {
    return move_box(user, src, origin, true);
}

static ferry_status commit(void *user) {
    test_store *s = user;
    s->commits++;
    return s->calls_until_failure == 1 ? FERRY_IO_FAILED : FERRY_OK;
}

static void close_store(void *user) { ((test_store *)user)->closes++; }

static void free_store(test_store *s) {
    ferry_free(&s->whole);
    const bool was_well_used = !s->was_misused && s->closes == 1;
    free(s);
    assert_true(was_well_used);
}

array stored_array(ferry_store form) {
    array made = {.memory = arena_create(FERRY_HOST, ferry_byte_count(form.dtype, form.shape))};
    test_store *s = made.memory.store = calloc(1, sizeof *s);
    made.memory.free_store = free_store;
    form.order = form.order ? form.order : FERRY_ROW_MAJOR;
    form.read = read_box;
    form.write = write_box;
    form.commit = commit;
    form.close = close_store;
    form.user = s;
    s->store = form;
    s->backing =
        ferry_wrap(made.memory.buffer.data, form.dtype, form.shape, form.order, FERRY_HOST);
    s->whole = ferry_wrap_store(&form);
    made.view = ferry_select(s->whole, "...");
    assert_ok(made.view.status);
    made.mirror = arena_mirror(&made.memory, s->backing, made.memory.expected);
    return made;
}

array random_stored_array(ferry_dtype dtype, ferry_shape shape) {
    const bool is_plain = one_in(3), has_chunks = !one_in(3);
    const bool is_indexed = !is_plain && shape.rank < FERRY_MAX_RANK && one_in(5);
    ferry_store form = {dtype, {shape.rank + is_indexed, {0}}, .is_thread_safe = one_in(2)};
    form.order = one_in(3) ? FERRY_COL_MAJOR : FERRY_ROW_MAJOR;
    int axes[FERRY_MAX_RANK] = {0};
    int64_t start[FERRY_MAX_RANK], step[FERRY_MAX_RANK];
    for (int a = 0; a < form.shape.rank; a++) {
        const int other = is_plain ? a : (int)random_below(a + 1);
        axes[a] = axes[other];
        axes[other] = a;
    }
    for (int a = 0; a < form.shape.rank; a++) {
        const bool is_changed = !is_plain && random_below(form.shape.rank) < 2;
        start[a] = is_changed ? random_below(3) : 0;
        step[a] = is_changed && one_in(2) ? 2 + random_below(2) : 1;
        const int64_t n = start[a] + (a < shape.rank ? shape.dim[a] : 2) * step[a];
        form.shape.dim[axes[a]] = n;
        form.chunk[axes[a]] = has_chunks ? random_below(one_in(2) ? n + 2 : 9) : 0;
    }
    array made = stored_array(form);
    const uint64_t flips = is_plain || one_in(2) ? 0 : random_bits();
    for (int side = 0; side < 2; side++) {
        ferry_view *view = side ? &made.mirror : &made.view;
        *view = ferry_permute(*view, axes);
        for (int a = 0; a < form.shape.rank; a++) {
            *view = ferry_slice(*view, a, start[a], FERRY_END, step[a]);
            if (flips >> a & 1) *view = ferry_flip(*view, a);
        }
        if (is_indexed) *view = ferry_index(*view, -1, 1);
        assert_ok(view->status);
    }
    return made;
}

array array_anywhere(ferry_place main_place, ferry_dtype dtype, ferry_shape shape, bool is_source) {
    if (one_in(2)) return random_stored_array(dtype, shape);
    return array_create(random_place(main_place), random_layout(dtype, shape, is_source));
}

ferry_view in_arena(const array *a) {
    ferry_view view = a->mirror;
    view.data = (char *)a->memory.buffer.data + ((char *)view.data - a->memory.expected);
    view.place = a->memory.buffer.place;
    return view;
}

size_t tiny_limit(int64_t elements) { return (size_t)(600 + (elements * 32 >> random_below(6))); }

bool was_refused(ferry_status status, size_t *limit, const arena *a, const char *before) {
    assert_int_equal(ferry_set_memory_limit(0), FERRY_OK);
    if (status == FERRY_OK) return false;
    if (status != FERRY_NO_MEMORY || *limit > (size_t)1 << 32) fail_msg("%s", ferry_error());
    char *after = arena_read(a);
    assert_memory_equal(after, before, (size_t)a->bytes);
    free(after);
    *limit *= 2;
    return true;
}
