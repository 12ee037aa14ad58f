/* ferry_select: NumPy's basic indexing, from text. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "view/derive.h"

typedef enum { INDEX, SLICE, ELLIPSIS, NEW_AXIS } item_kind;

typedef struct {
    item_kind kind;
    int64_t number[3]; /* the index; or start, stop and step */
} item;

/* Enough to index every axis, add as many, and hold an ellipsis. */
enum { MAX_ITEMS = 2 * FERRY_MAX_RANK + 1 };

typedef struct {
    const char *spec, *at;
    item items[MAX_ITEMS];
    int count, of_kind[NEW_AXIS + 1];
} parser;

static bool accept(parser *p, const char *word) {
    p->at += strspn(p->at, " \t\r\n");
    if (strncmp(p->at, word, strlen(word)) != 0) return false;
    p->at += strlen(word);
    return true;
}

static bool at_end(parser *p) { return accept(p, "") && *p->at == '\0'; }

static ferry_status expected(const parser *p, const char *what) {
    return FY_FAIL(FERRY_BAD_ARGUMENT, "expected %s at character %td of spec \"%.200s\"", what,
                   p->at - p->spec + 1, p->spec);
}

/* Gives FERRY_END where there is no number. */
static ferry_status parse_number(parser *p, int64_t *number) {
    char *end = NULL;
    errno = 0;
    *number = strtoll(p->at, &end, 10);
    if (errno == ERANGE || *number == FERRY_END) return expected(p, "a number within 64 bits");
    if (end == p->at) *number = FERRY_END;
    p->at = end;
    return FERRY_OK;
}

static ferry_status parse_item(parser *p, item *out) {
    *out = (item){INDEX, {FERRY_END, FERRY_END, FERRY_END}};
    if (accept(p, "...")) {
        out->kind = ELLIPSIS;
    } else if (accept(p, "None")) {
        out->kind = NEW_AXIS;
    } else {
        FY_TRY(parse_number(p, &out->number[0]));
        for (int i = 1; i < 3 && accept(p, ":"); i++) {
            out->kind = SLICE;
            FY_TRY(parse_number(p, &out->number[i]));
        }
        if (out->kind == INDEX && out->number[0] == FERRY_END)
            return expected(p, "an index, a slice, \"...\" or \"None\"");
    }
    return FERRY_OK;
}

static ferry_status parse(parser *p) {
    while (!at_end(p)) {
        if (p->count == MAX_ITEMS)
            return FY_FAIL(FERRY_OUT_OF_RANGE, "spec has more than %d subscripts", MAX_ITEMS);
        FY_TRY(parse_item(p, &p->items[p->count]));
        p->of_kind[p->items[p->count++].kind]++;
        if (!at_end(p) && !accept(p, ",")) return expected(p, "a comma");
    }
    if (p->of_kind[ELLIPSIS] > 1)
        return FY_FAIL(FERRY_BAD_ARGUMENT, "spec \"%.200s\" has more than one \"...\"", p->spec);
    return FERRY_OK;
}

static void append_axis(ferry_view *view, int64_t length, int64_t stride) {
    view->stride[view->shape.rank] = stride;
    view->shape.dim[view->shape.rank++] = length;
}

static ferry_status apply(ferry_view *view, const parser *p) {
    int rank = view->shape.rank, named = p->of_kind[INDEX] + p->of_kind[SLICE];
    int result_rank = rank - p->of_kind[INDEX] + p->of_kind[NEW_AXIS];
    if (named > rank)
        return FY_FAIL(FERRY_OUT_OF_RANGE, "spec \"%.200s\" has %d subscripts but view has rank %d",
                       p->spec, named, rank);
    if (result_rank > FERRY_MAX_RANK)
        return FY_FAIL(FERRY_BAD_ARGUMENT, "spec \"%.200s\" gives rank %d; the limit is %d",
                       p->spec, result_rank, FERRY_MAX_RANK);

    ferry_view narrowed = *view;
    view->shape = (ferry_shape){0};
    memset(view->stride, 0, sizeof view->stride);
    int axis = 0;
    for (const item *it = p->items; it < p->items + p->count; it++) {
        const int64_t *n = it->number;
        if (it->kind == NEW_AXIS) append_axis(view, 1, 0);
        if (it->kind == INDEX) FY_TRY(fy_index_axis(&narrowed, axis++, n[0]));
        if (it->kind == SLICE) FY_TRY(fy_slice_axis(&narrowed, axis, n[0], n[1], n[2]));
        int kept = it->kind == ELLIPSIS ? rank - named : it->kind == SLICE;
        for (; kept > 0; kept--, axis++)
            append_axis(view, narrowed.shape.dim[axis], narrowed.stride[axis]);
    }
    for (; axis < rank; axis++) append_axis(view, narrowed.shape.dim[axis], narrowed.stride[axis]);
    view->data = narrowed.data;
    return FERRY_OK;
}

ferry_status fy_select(ferry_view *view, const char *spec) {
    if (!spec) return FY_FAIL(FERRY_BAD_ARGUMENT, "spec is null");
    parser p = {.spec = spec, .at = spec};
    FY_TRY(parse(&p));
    return apply(view, &p);
}
