#include "plan/nest.h"

int64_t fy_distinct_bytes(const fy_nest *nest, int number) {
    const fy_nested *array = &nest->array[number];
    int64_t bytes = array->data ? fy_size(array->dtype) : 0;
    for (int a = 0; a < nest->rank; a++) bytes *= array->stride[a] ? nest->n[a] : 1;
    return bytes;
}

static fy_nested nested_of(const fy_nest *nest, fy_source source, const ferry_view *view) {
    fy_nested array = {.dtype = FERRY_I64};
    if (source.origin == FY_FROM_OPERAND) {
        array = (fy_nested){.data = view->data, .dtype = view->dtype};
        for (int a = 0; a < view->shape.rank; a++)
            array.stride[a] = view->shape.dim[a] > 1 ? view->stride[a] : 0;
    } else if (source.origin == FY_FROM_INDEX) {
        array.stride[source.which] = 1;
    } else {
        /* A position counts the reduced elements in row-major order. */
        int64_t weight = 1;
        for (int a = nest->rank - 1; a >= 0; a--) {
            array.stride[a] = nest->is_reduced[a] ? weight : 0;
            weight *= nest->is_reduced[a] ? nest->n[a] : 1;
        }
    }
    return array;
}

static void flip(fy_nest *nest, int axis) {
    for (fy_nested *array = nest->array; array < nest->array + nest->arrays; array++) {
        const int64_t reach = (nest->n[axis] - 1) * array->stride[axis];
        if (array->data)
            array->data += reach;
        else
            array->start += reach;
        array->stride[axis] = -array->stride[axis];
    }
}

static bool continues(const fy_nest *nest, int inner, int outer) {
    for (const fy_nested *array = nest->array; array < nest->array + nest->arrays; array++)
        if (array->stride[outer] != nest->n[inner] * array->stride[inner]) return false;
    return nest->is_reduced[inner] == nest->is_reduced[outer];
}

static void move_axis(fy_nest *nest, int to, int from) {
    nest->n[to] = nest->n[from];
    nest->is_reduced[to] = nest->is_reduced[from];
    for (int i = 0; i < nest->arrays; i++) nest->array[i].stride[to] = nest->array[i].stride[from];
}

static void merge_axes(fy_nest *nest) {
    int rank = 0;
    for (int a = 0; a < nest->rank; a++) {
        if (nest->n[a] == 1) continue;
        if (nest->array[nest->lead].stride[a] < 0) flip(nest, a);
        if (rank > 0 && continues(nest, rank - 1, a))
            nest->n[rank - 1] *= nest->n[a];
        else
            move_axis(nest, rank++, a);
    }
    nest->rank = rank ? rank : 1;
    if (rank > 0) return;
    nest->n[0] = 1;
    nest->is_reduced[0] = false;
    for (int i = 0; i < nest->arrays; i++) nest->array[i].stride[0] = fy_size(nest->array[i].dtype);
}

void fy_make_nest(fy_nest *nest, const fy_program *program, const ferry_shape *shape,
                  const ferry_view *views) {
    const ferry_shape *kept = &views[0].shape;
    nest->rank = shape->rank;
    nest->arrays = program->arrays;
    for (int a = 0; a < shape->rank; a++) {
        nest->n[a] = shape->dim[a];
        nest->is_reduced[a] = kept->rank == 0 || kept->dim[a] != shape->dim[a];
    }
    nest->lead = 0;
    for (int i = 0; i < nest->arrays; i++) {
        const fy_source source = i ? program->source[i] : (fy_source){FY_FROM_OPERAND, 0};
        nest->array[i] = nested_of(nest, source, &views[i]);
        if (program->fold != FY_NO_FOLD && nest->array[i].data &&
            (nest->lead == 0 || fy_distinct_bytes(nest, i) > fy_distinct_bytes(nest, nest->lead)))
            nest->lead = i;
    }
    const fy_order order = fy_nested_order(nest, nest->lead);
    fy_permute_nest(nest, &order);
    merge_axes(nest);
}

void fy_permute_nest(fy_nest *nest, const fy_order *order) {
    int64_t n[FERRY_MAX_RANK];
    bool is_reduced[FERRY_MAX_RANK];
    for (int a = 0; a < nest->rank; a++) {
        n[a] = nest->n[order->axis[a]];
        is_reduced[a] = nest->is_reduced[order->axis[a]];
    }
    for (int a = 0; a < nest->rank; a++) {
        nest->n[a] = n[a];
        nest->is_reduced[a] = is_reduced[a];
    }
    for (fy_nested *array = nest->array; array < nest->array + nest->arrays; array++) {
        const fy_nested old = *array;
        for (int a = 0; a < nest->rank; a++) array->stride[a] = old.stride[order->axis[a]];
    }
}

fy_order fy_order_by_kind(const fy_nest *nest, bool is_reduced) {
    fy_order order = {{0}};
    int count = 0;
    for (int a = 0; a < nest->rank; a++)
        if (nest->is_reduced[a] == is_reduced) order.axis[count++] = a;
    for (int a = 0; a < nest->rank; a++)
        if (nest->is_reduced[a] != is_reduced) order.axis[count++] = a;
    return order;
}

int64_t fy_nest_count(const fy_nest *nest, bool is_reduced) {
    int64_t count = 1;
    for (int a = 0; a < nest->rank; a++)
        if (nest->is_reduced[a] == is_reduced) count *= nest->n[a];
    return count;
}

fy_order fy_nested_order(const fy_nest *nest, int array) {
    ferry_shape moving = {.rank = nest->rank};
    for (int a = 0; a < nest->rank; a++)
        moving.dim[a] = nest->array[array].stride[a] ? nest->n[a] : 1;
    return fy_loop_order(&moving, nest->array[array].stride);
}

bool fy_positions_ascend(const fy_nest *nest, const fy_program *program) {
    const int64_t *stride = nest->array[nest->arrays - 1].stride;
    int64_t passed = 1;
    for (int a = 0; a < nest->rank; a++) {
        if (nest->is_reduced[a] && stride[a] != passed) return false;
        passed *= nest->is_reduced[a] ? nest->n[a] : 1;
    }
    return fy_finds_position(program->fold);
}

bool fy_is_transposed(const fy_nest *nest, int array) {
    const fy_nested *nested = &nest->array[array];
    for (int a = 1; a < nest->rank && nested->data; a++)
        if (nested->stride[a] && fy_abs(nested->stride[a]) < fy_abs(nested->stride[0])) return true;
    return false;
}

/* The array's first axis that the box does not span, or -1. Sets the bytes that lie before it. */
static int open_axis(const fy_nest *nest, int array, const int64_t *extent, int64_t *bytes) {
    const fy_order order = fy_nested_order(nest, array);
    /* Counting single bytes would leave a wider dst with rows too short to write well. */
    *bytes = fy_max(fy_size(nest->array[array].dtype), 2);
    for (const int *axis = order.axis; axis < order.axis + nest->rank; axis++) {
        *bytes *= extent[*axis];
        if (extent[*axis] < nest->n[*axis]) return *axis;
    }
    return -1;
}

void fy_shape_box(const fy_nest *nest, uint64_t arrays, int64_t elements, int64_t *extent) {
    /* A multiple of this many elements keeps every box as aligned as the first. */
    enum { UNIT = 16 };
    for (int a = 0; a < nest->rank; a++) extent[a] = 1;
    for (int64_t held = 1; arrays;) {
        int shortest = -1, axis = -1;
        int64_t least = INT64_MAX;
        for (int i = 0; arrays >> i; i++) {
            int64_t bytes = INT64_MAX;
            const int open = arrays >> i & 1 ? open_axis(nest, i, extent, &bytes) : -1;
            if (open < 0 || bytes >= least) continue;
            least = bytes;
            shortest = i;
            axis = open;
        }
        if (shortest < 0) break;
        held /= extent[axis];
        const int64_t room = fy_min(elements / held, nest->n[axis]);
        /* The last array to grow takes all the room at once. */
        const int64_t grown = fy_min(arrays & (arrays - 1) ? 2 * extent[axis] : room, room);
        extent[axis] = grown < nest->n[axis] && grown > UNIT ? grown / UNIT * UNIT : grown;
        if (grown == room && room < nest->n[axis]) arrays &= ~((uint64_t)1 << shortest);
        held *= extent[axis];
    }
    for (int a = 0; a < nest->rank; a++) {
        const int64_t even = fy_ceil_div(nest->n[a], fy_ceil_div(nest->n[a], extent[a]));
        extent[a] = fy_min(extent[a], extent[a] >= UNIT ? fy_round_up(even, UNIT) : even);
    }
}
