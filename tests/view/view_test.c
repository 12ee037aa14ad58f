/* Allocation, ownership and the view functions. test_views.py compares them with NumPy. */
#include "support/arrays.h"

static void assert_layout(ferry_view view, const void *data, ferry_shape shape,
                          const int64_t *strides) {
    assert_ok(view.status);
    assert_ptr_equal(view.data, data);
    assert_int_equal(view.shape.rank, shape.rank);
    for (int a = 0; a < shape.rank; a++) {
        assert_int_equal(view.shape.dim[a], shape.dim[a]);
        if (shape.dim[a] > 1) assert_int_equal(view.stride[a], strides[a]);
    }
}

static void allocation_layouts(void **state) {
    ferry_place place = site(state);
    const ferry_shape shape = FERRY_SHAPE(9, 5U, 6.0);
    const struct {
        ferry_layout layout;
        int64_t strides[3];
    } cases[] = {{FERRY_ROW_MAJOR, {240, 48, 8}},
                 {FERRY_COL_MAJOR, {8, 72, 360}},
                 {FERRY_ROW_MAJOR | FERRY_PITCHED, {640, 128, 8}},
                 {FERRY_COL_MAJOR | FERRY_PITCHED, {8, 128, 640}}};
    for (int i = 0; i < 4; i++) {
        ferry_view view = ferry_alloc(FERRY_F64, shape, cases[i].layout, place);
        assert_layout(view, view.data, shape, cases[i].strides);
        assert_int_equal(view.place, place);
        assert_int_equal(ferry_wrap(view.data, FERRY_F64, shape, FERRY_ROW_MAJOR, FERRY_AUTO).place,
                         place);
        ferry_free(&view);
    }
}

static void only_the_owner_frees(void **state) {
    ferry_view owner = ferry_alloc(FERRY_F32, FERRY_SHAPE(3, 5), FERRY_ROW_MAJOR, site(state));
    ferry_view twin = owner, row = ferry_index(owner, 0, 0), whole = ferry_select(owner, "...");
    ferry_free(&whole);
    assert_null(whole.data);
    assert_ok(ferry_fill(owner, 1, NULL));
    ferry_free(&owner);
    assert_refused(ferry_fill(owner, 1, NULL), FERRY_BAD_ARGUMENT, "zeroed or freed");
    assert_refused(ferry_fill(row, 1, NULL), FERRY_BAD_ARGUMENT, "has been freed");

    ferry_view successor = ferry_alloc(FERRY_F32, FERRY_SHAPE(3, 5), FERRY_ROW_MAJOR, twin.place);
    ferry_free(&twin);
    ferry_free(&owner);
    ferry_free(NULL);
    assert_ok(ferry_fill(successor, 1, NULL));
    ferry_free(&successor);
}

static void derived_views(void **state) {
    ferry_c64 data[4][6];
    ferry_view v = ferry_wrap(data, FERRY_C64, FERRY_SHAPE(4, 6), FERRY_ROW_MAJOR, FERRY_HOST);
    assert_layout(ferry_slice(v, -1, 1, FERRY_END, 2), &data[0][1], FERRY_SHAPE(4, 3),
                  (int64_t[]){48, 16});
    assert_layout(ferry_slice(v, 0, -2, FERRY_END, -1), data[2], FERRY_SHAPE(3, 6),
                  (int64_t[]){-48, 8});
    assert_layout(ferry_index(v, 1, -1), &data[0][5], FERRY_SHAPE(4), (int64_t[]){48});
    assert_layout(ferry_flip(v, 1), &data[0][5], FERRY_SHAPE(4, 6), (int64_t[]){48, -8});
    assert_layout(ferry_permute(v, NULL), data, FERRY_SHAPE(6, 4), (int64_t[]){8, 48});
    assert_layout(ferry_broadcast(v, FERRY_SHAPE(2, 4, 6)), data, FERRY_SHAPE(2, 4, 6),
                  (int64_t[]){0, 48, 8});
    assert_layout(ferry_parts(v), data, FERRY_SHAPE(4, 6, 2), (int64_t[]){48, 8, 4});
    assert_int_equal(ferry_parts(v).dtype, FERRY_F32);
    assert_layout(ferry_select(v, "3, 5"), &data[3][5], FERRY_SHAPE(), (int64_t[]){0});
}

static void a_chain_reports_its_first_failure(void **state) {
    float data[6];
    ferry_view v = ferry_wrap(data, FERRY_F32, FERRY_SHAPE(2, 3), FERRY_ROW_MAJOR, FERRY_HOST);
    ferry_view first = ferry_flip(ferry_index(v, 1, 7), 0), second = ferry_parts(v);
    assert_refused(ferry_copy(first, second, NULL), FERRY_OUT_OF_RANGE,
                   "index 7 is outside axis 1");
    assert_refused(ferry_copy(v, second, NULL), FERRY_TYPE_MISMATCH, "ferry_parts");
}

static void explanation_is_cut_to_fit(void **state) {
    float data[12];
    ferry_view v = ferry_wrap(data, FERRY_F32, FERRY_SHAPE(2, 6), FERRY_ROW_MAJOR, FERRY_HOST);
    char text[] = "##########";
    assert_ok(ferry_explain(ferry_index(v, 0, 0), ferry_index(v, 0, 1), text, 4));
    assert_memory_equal(text, "CPU\0######", sizeof text);
}

static void bytes_are_counted_or_refused(void **state) {
    assert_int_equal(ferry_byte_count(FERRY_C64, FERRY_SHAPE(3, 5, 7)), 840);
    assert_int_equal(ferry_byte_count(FERRY_I16, FERRY_SHAPE()), 2);
    assert_int_equal(ferry_byte_count(FERRY_F64, FERRY_SHAPE(9, 0)), 0);
    assert_int_equal(ferry_byte_count(FERRY_U8, FERRY_SHAPE(1 << 28, 1 << 28)), (int64_t)1 << 56);
    assert_refused(ferry_byte_count(FERRY_U16, FERRY_SHAPE(1 << 28, 1 << 28)), -1, "too large");
    assert_refused(ferry_byte_count(FERRY_U8, FERRY_SHAPE(-2, -2)), -1, "negative length");
    assert_refused(ferry_byte_count(0, FERRY_SHAPE(1)), -1, "not an element type");
}

static void a_view_is_checked_as_a_verb_would(void **state) {
    ferry_view owner = ferry_alloc(FERRY_I8, FERRY_SHAPE(4), FERRY_ROW_MAJOR, site(state));
    const ferry_view part = ferry_flip(owner, 0), failed = ferry_index(owner, 0, 4);
    assert_ok(ferry_check_view(part));
    ferry_free(&owner);
    assert_refused(ferry_check_view(part), FERRY_BAD_ARGUMENT, "has been freed");
    assert_refused(ferry_check_view(owner), FERRY_BAD_ARGUMENT, "zeroed or freed");
    assert_refused(ferry_check_view(failed), FERRY_OUT_OF_RANGE, "ferry_index");
}

static void places_resolve_as_in_an_allocation(void **state) {
    const ferry_place places[] = {site(state), FERRY_AUTO, FERRY_PINNED};
    for (int i = 0; i < 3; i++) {
        ferry_view made = ferry_alloc(FERRY_U8, FERRY_SHAPE(1), FERRY_ROW_MAJOR, places[i]);
        ferry_place place = places[i];
        assert_ok(ferry_resolve_place(&place));
        assert_int_equal(place, made.place);
        ferry_free(&made);
    }
    ferry_place missing = FERRY_GPU(63);
    assert_refused(ferry_resolve_place(&missing), FERRY_NO_DEVICE, "no GPU");
    assert_int_equal(missing, FERRY_GPU(63));
    assert_refused(ferry_resolve_place(&(ferry_place){FERRY_F32}), FERRY_BAD_ARGUMENT,
                   "not a place");
    assert_refused(ferry_resolve_place(NULL), FERRY_BAD_ARGUMENT, "null");
}

TEST_LIST(view_tests, ON_HOST(bytes_are_counted_or_refused),
          EVERYWHERE(a_view_is_checked_as_a_verb_would),
          EVERYWHERE(places_resolve_as_in_an_allocation), EVERYWHERE(allocation_layouts),
          EVERYWHERE(only_the_owner_frees), ON_HOST(derived_views),
          ON_HOST(a_chain_reports_its_first_failure), ON_HOST(explanation_is_cut_to_fit));
