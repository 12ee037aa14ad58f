#include "plan/border.h"

typedef struct {
    const fy_border *border;
    fy_border_step step;
    void *context;
} walk;

ferry_view fy_interior(const ferry_view *dst, const fy_border *border) {
    ferry_view interior = *dst;
    for (int a = 0; a < dst->shape.rank; a++)
        fy_narrow(&interior, a, border->before[a], border->inside.dim[a], 1);
    return interior;
}

static ferry_status copy_along(const walk *w, const ferry_view *view, int axis, int64_t to,
                               int64_t count, int64_t from, int64_t step) {
    ferry_view part = *view, source = *view;
    fy_narrow(&part, axis, to, count, 1);
    fy_narrow(&source, axis, from, count, step);
    return w->step(&part, w->border->mode == FERRY_CONSTANT ? NULL : &source, &w->border->constant,
                   w->context);
}

/* Continues the first `inside` elements of an axis to its end. */
static ferry_status extend(const walk *w, const ferry_view *view, int axis, int64_t inside) {
    ferry_mode mode = w->border->mode;
    int64_t length = view->shape.dim[axis], done = inside;
    if (done == length) return FERRY_OK;
    if (mode == FERRY_CONSTANT || mode == FERRY_EDGE || inside == 1)
        return copy_along(w, view, axis, done, length - done, done - 1, 0);

    if (mode != FERRY_WRAP) {
        int64_t skipped = mode == FERRY_REFLECT; /* the ends are not repeated */
        int64_t count = fy_min(inside - 2 * skipped, length - done);
        if (count > 0) FY_TRY(copy_along(w, view, axis, done, count, done - 1 - skipped, -1));
        done += count;
    }
    /* One period is written; doubling it takes few steps however wide the border is. */
    for (; done < length; done *= 2)
        FY_TRY(copy_along(w, view, axis, done, fy_min(done, length - done), 0, 1));
    return FERRY_OK;
}

/* Each side is filled whole, so a later axis writes over the corners. */
static ferry_status fill_each_side(const walk *w, const ferry_view *dst) {
    for (int axis = 0; axis < dst->shape.rank; axis++) {
        const int64_t before = w->border->before[axis], end = before + w->border->inside.dim[axis];
        ferry_view sides[2] = {*dst, *dst};
        fy_narrow(&sides[0], axis, 0, before, 1);
        fy_narrow(&sides[1], axis, end, dst->shape.dim[axis] - end, 1);
        for (int s = 0; s < 2; s++)
            if (fy_count(&sides[s].shape) > 0)
                FY_TRY(w->step(&sides[s], NULL, &w->border->sides[2 * axis + s], w->context));
    }
    return FERRY_OK;
}

ferry_status fy_walk_border(const ferry_view *dst, const fy_border *border, fy_border_step step,
                            void *context) {
    const walk w = {border, step, context};
    if (border->sides) return fill_each_side(&w, dst);
    if (fy_count(&border->inside) == 0) return step(dst, NULL, &border->constant, context);
    fy_order order = fy_memory_order(dst);
    for (int i = 0; i < dst->shape.rank; i++) {
        /* Faster axes are already whole, so the largest parts have the longest runs. */
        ferry_view after = *dst;
        for (int later = i + 1; later < dst->shape.rank; later++) {
            int a = order.axis[later];
            fy_narrow(&after, a, border->before[a], border->inside.dim[a], 1);
        }
        int axis = order.axis[i];
        int64_t start = border->before[axis], inside = border->inside.dim[axis];
        ferry_view before = after;
        fy_narrow(&after, axis, start, dst->shape.dim[axis] - start, 1);
        fy_narrow(&before, axis, start + inside - 1, start + inside, -1);
        FY_TRY(extend(&w, &after, axis, inside));
        FY_TRY(extend(&w, &before, axis, inside));
    }
    return FERRY_OK;
}
