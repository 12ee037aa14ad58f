/* ferry_blocks: each block against a pad of the whole source, and the limits on memory. */
#include <stdio.h>
#include <stdlib.h>

#include "support/device.h"
#include "support/stores.h"

typedef struct {
    ferry_view padded[2]; /* what each source holds, with its halo */
    ferry_view result;    /* what the stage writes */
    const ferry_blocks_options *options;
    int blocks, wrong_blocks;
    ferry_place places[4];
} watcher;

static bool is_row_major(ferry_view view) {
    const layout dense = dense_layout(view.dtype, view.shape);
    for (int a = 0; a < view.shape.rank && dense.bytes > 0; a++)
        if (view.shape.dim[a] > 1 && view.stride[a] != dense.stride[a]) return false;
    return true;
}

static bool holds_part(ferry_view block, ferry_view whole, const ferry_block *where,
                       const ferry_blocks_options *options, ferry_stream stream) {
    for (int a = 0; a < whole.shape.rank; a++)
        if (whole.shape.dim[a] != 1 && !options->is_whole[a])
            whole =
                ferry_slice(whole, a, where->origin[a],
                            where->origin[a] + where->dst.shape.dim[a] + 2 * options->halo[a], 1);
    ferry_view seen = ferry_alloc(whole.dtype, whole.shape, FERRY_ROW_MAJOR, FERRY_HOST);
    bool is_equal = block.dtype == whole.dtype && block.place == where->dst.place &&
                    is_row_major(block) && ferry_copy(seen, block, stream) == FERRY_OK;
    FOR_EACH_POSITION(p, whole.shape)
        is_equal = is_equal && !memcmp(address_of(&seen, &p), address_of(&whole, &p),
                                       ferry_dtype_size(whole.dtype));
    ferry_free(&seen);
    return is_equal;
}

/* Also spoils the sources, as a stage may. */
static ferry_status check_block(const ferry_block *block, ferry_stream stream, void *user) {
    watcher *w = user;
    w->places[w->blocks++ % 4] = block->dst.place;
    w->wrong_blocks += !is_row_major(block->dst) || is_gpu(block->dst.place) != (stream != NULL);
    for (int i = 0; i < block->count; i++) {
        w->wrong_blocks += !holds_part(block->src[i], w->padded[i], block, w->options, stream);
        w->wrong_blocks += ferry_fill(block->src[i], 1, stream) != FERRY_OK;
    }
    ferry_view part = w->result;
    for (int a = 0; a < part.shape.rank; a++)
        part =
            ferry_slice(part, a, block->origin[a], block->origin[a] + block->dst.shape.dim[a], 1);
    return ferry_copy(block->dst, part, stream);
}

static ferry_view padded(const ferry_view *source, const ferry_blocks_options *options) {
    ferry_pad_options pad = {.mode = options->mode, .value = options->value};
    ferry_shape shape = source->shape;
    for (int a = 0; a < shape.rank; a++) {
        pad.before[a] = shape.dim[a] == 1 || options->is_whole[a] ? 0 : options->halo[a];
        shape.dim[a] += 2 * pad.before[a];
    }
    const ferry_view result = ferry_alloc(source->dtype, shape, FERRY_ROW_MAJOR, FERRY_HOST);
    if (element_count(source->shape) > 0) reference_pad(&result, source, &pad);
    return result;
}

static ferry_blocks_options random_options(ferry_place place, ferry_shape shape) {
    ferry_blocks_options options = {.mode = (ferry_mode)random_below(5),
                                    .value = (double)random_below(9)};
    for (int a = 0, halos = 0; a < shape.rank; a++) {
        options.is_whole[a] = one_in(7);
        if (halos == 3 || one_in(3)) continue;
        options.halo[a] =
            1 + random_below(one_in(6) && shape.dim[a] < 9 ? 2 * shape.dim[a] + 1 : 3);
        halos++;
    }
    for (int i = 0; i < 3 && (i == 0 || one_in(3)); i++)
        options.places[i] = one_in(3) ? random_place(place) : place;
    options.work_bytes = random_below(2);
    return options;
}

static ferry_shape shape_of_source(ferry_shape shape, const ferry_blocks_options *options) {
    for (int a = 0; a < shape.rank; a++)
        shape.dim[a] = options->is_whole[a] ? random_below(shape.dim[a] + 3)
                       : one_in(5)          ? 1
                                            : shape.dim[a];
    return one_in(10) ? FERRY_SHAPE() : shape;
}

static void random_blocks(void **state) {
    const ferry_place place = site(state);
    int cut_in_place = 0;
    for (int i = 0; i < case_count(500); i++) {
        const ferry_shape shape = one_in(2)
                                      ? random_shape(3000)
                                      : FERRY_SHAPE(9 + random_below(40), 9 + random_below(40));
        const ferry_blocks_options options = random_options(place, shape);
        array dst = array_anywhere(place, random_type(), shape, false);
        array other = array_anywhere(place, random_type(), shape_of_source(shape, &options), true);
        array result = array_create(FERRY_HOST, dense_layout(dst.view.dtype, shape));
        const int count = (int)random_below(3), flipped = shape.rank > 0 && one_in(8);
        const ferry_view sources[] = {other.view, flipped ? ferry_flip(dst.view, 0) : dst.view};
        const ferry_view old = flipped ? ferry_flip(dst.mirror, 0) : dst.mirror;
        watcher w = {{padded(&other.mirror, &options), padded(&old, &options)},
                     result.view,
                     .options = &options};
        assert_ok_in_blocks(&dst.memory, element_count(shape) / 2,
                            ferry_blocks(dst.view, sources, count, check_block, &w, &options));
        if (w.wrong_blocks) fail_msg("%s", describe_case(i, dst.view, other.view));
        cut_in_place += count == 2 && !flipped && w.blocks > 3;
        reference_pad(&dst.mirror, &result.mirror, NULL);
        arena_check(&dst.memory, NULL, describe_case(i, dst.view, other.view));
        arena_check(&other.memory, NULL, "a source");
        for (int k = 0; k < 2; k++) ferry_free(&w.padded[k]);
        arena_free(&dst.memory);
        arena_free(&other.memory);
        arena_free(&result.memory);
    }
    assert_true(cut_in_place >= case_count(500) / 20);
}

/* A plane does not fit, and so each axis has seams. */
static void halos_in_place_on_every_axis(void **state) {
    const ferry_place place = site(state);
    for (int i = 0; i < 5; i++) {
        const ferry_shape shape = FERRY_SHAPE(40, 17, 26);
        const ferry_blocks_options options = {
            {1, 1 + i % 3, 2}, i % 5, .work_bytes = 30, .places = {place}};
        array dst = array_anywhere(place, FERRY_U8, shape, false);
        array result = array_create(FERRY_HOST, dense_layout(FERRY_U8, shape));
        watcher w = {{padded(&dst.mirror, &options)}, result.view, .options = &options};
        assert_ok_in_blocks(&dst.memory, 0,
                            ferry_blocks(dst.view, &dst.view, 1, check_block, &w, &options));
        assert_true(w.wrong_blocks == 0 && w.blocks > 50);
        reference_pad(&dst.mirror, &result.mirror, NULL);
        arena_check(&dst.memory, NULL, "dst");
        ferry_free(&w.padded[0]);
        arena_free(&dst.memory);
        arena_free(&result.memory);
    }
}

static void gpus_take_blocks_in_turn(void **state) {
    site(state);
    if (ferry_gpu_count() < 2) skip();
    const ferry_blocks_options options = {.places = {FERRY_GPU(1), FERRY_GPU(0)}};
    array dst = array_create(FERRY_HOST, dense_layout(FERRY_I32, FERRY_SHAPE(400, 100)));
    array result = array_create(FERRY_HOST, dense_layout(FERRY_I32, dst.view.shape));
    watcher w = {.result = result.view, .options = &options};
    assert_ok_in_blocks(&dst.memory, 1000,
                        ferry_blocks(dst.view, NULL, 0, check_block, &w, &options));
    assert_true(w.blocks >= 4);
    for (int i = 0; i < 4; i++) assert_int_equal(w.places[i], options.places[i % 2]);
    assert_memory_equal(dst.view.data, result.view.data, (size_t)dst.memory.bytes);
    arena_free(&dst.memory);
    arena_free(&result.memory);
}

static ferry_status never_called(const ferry_block *block, ferry_stream stream, void *user) {
    return FERRY_UNSUPPORTED;
}

static void bad_blocks_are_refused(void **state) {
    const ferry_place place = site(state);
    array a = array_create(FERRY_HOST, dense_layout(FERRY_F32, FERRY_SHAPE(30, 5000)));
    const ferry_view v = a.view, crop = ferry_select(v, "1:"), row = ferry_index(v, 0, 0);
    const ferry_status bad = FERRY_BAD_ARGUMENT;
#define BLOCKS(src, count, ...)                                                                    \
    ferry_blocks(v, src, count, never_called, NULL,                                                \
                 &(ferry_blocks_options){.places = {place}, __VA_ARGS__})
    assert_refused(BLOCKS(&crop, 1, .mode = 0), FERRY_SHAPE_MISMATCH, "axis 0 has length 30");
    assert_refused(BLOCKS(&row, 1, .mode = 0), FERRY_SHAPE_MISMATCH, "rank");
    assert_refused(BLOCKS(NULL, 1, .mode = 0), bad, "src is null");
    assert_refused(BLOCKS(&v, 33, .mode = 0), bad, "limit is 32");
    assert_refused(BLOCKS(&v, 1, .mode = 9), bad, "mode");
    assert_refused(BLOCKS(&v, 1, .halo = {0, -1}), FERRY_OUT_OF_RANGE, "halo[1]");
    assert_refused(BLOCKS(&v, 1, .halo = {0, 0, 1}), FERRY_OUT_OF_RANGE, "rank 2");
    assert_refused(BLOCKS(&v, 1, .work_bytes = -1), FERRY_OUT_OF_RANGE, "work_bytes");
    assert_refused(BLOCKS(&v, 1, .reserved = {1}), bad, "reserved");
    assert_refused(BLOCKS(&v, 1, .halo = {1LL << 40, 1LL << 40}), FERRY_NO_MEMORY,
                   "smallest block");
    assert_refused(BLOCKS(&v, 1, .work_bytes = INT64_MAX), FERRY_NO_MEMORY, "smallest block");
    assert_refused(ferry_blocks(v, &v, 1, NULL, NULL, NULL), bad, "stage is null");
    assert_ok(ferry_set_memory_limit(30000));
    const ferry_view flipped = ferry_flip(v, 0);
    assert_refused(BLOCKS(&v, 1, .is_whole = {0, 1}), FERRY_NO_MEMORY, "block, (1, 5000), takes");
    assert_refused(BLOCKS(&flipped, 1, .mode = 0), FERRY_NO_MEMORY, "temporary takes 600064 bytes");
    assert_refused(ferry_copy(v, flipped, NULL), FERRY_NO_MEMORY, "limit is 30000");
    char text[200];
    assert_ok(ferry_explain_blocks(v, &v, 1, &(ferry_blocks_options){.places = {place}}, text,
                                   sizeof text));
    assert_non_null(strstr(text, " blocks of ("));
    assert_ok(ferry_set_memory_limit(0));
    arena_check(&a.memory, NULL, "refusals");
    arena_free(&a.memory);
}

TEST_LIST(blocks_tests, EVERYWHERE(random_blocks), EVERYWHERE(halos_in_place_on_every_axis),
          ON_GPU(gpus_take_blocks_in_turn), EVERYWHERE(bad_blocks_are_refused));
