/* ferry_number and ferry_inspect_formula, and the checks that ferry_compute shares with them. */
#include "verbs/operands.h"

#include <stdio.h>
#include <string.h>

#include "runtime/arguments.h"
#include "runtime/scratch.h"

ferry_view ferry_number(const void *value, ferry_dtype dtype) {
    fy_name_call(__func__);
    ferry_view number = {.dtype = dtype, .place = FERRY_HOST, .private_flags = FY_IS_NUMBER};
    const ferry_status status = value ? fy_check_shape(&number.shape, dtype, "the number")
                                      : FY_FAIL(FERRY_BAD_ARGUMENT, "value is null");
    if (status == FERRY_OK) memcpy(number.private_reserved, value, (size_t)fy_size(dtype));
    return fy_finish_view(&number, status);
}

static ferry_status check_names(const ferry_operand *operands, int count) {
    if (count < 0 || count > FERRY_MAX_OPERANDS)
        return FY_FAIL(FERRY_BAD_ARGUMENT, "there are %d operands; the limit is %d", count,
                       FERRY_MAX_OPERANDS);
    if (count > 0 && !operands) return FY_FAIL(FERRY_BAD_ARGUMENT, "operands is null");
    for (int i = 0; i < count; i++) {
        const char *name = operands[i].name;
        if (!name || !*name) return FY_FAIL(FERRY_BAD_ARGUMENT, "operand %d has no name", i);
        if (operands[i].view.status != FERRY_OK) return fy_replay_failure(&operands[i].view, name);
    }
    return FERRY_OK;
}

ferry_status fy_read_formula(fy_syntax *syntax, const char *text, const ferry_operand *operands,
                             int count) {
    FY_TRY(check_names(operands, count));
    if (!text) return FY_FAIL(FERRY_BAD_ARGUMENT, "the formula is null");
    FY_TRY(fy_parse(syntax, text, operands, count));
    for (int i = 0; i < count; i++) {
        if (!(syntax->used >> i & 1)) continue;
        const ferry_view *view = &operands[i].view;
        if (!fy_is_number(view) || view->shape.rank != 0 || !fy_is_dtype(view->dtype))
            FY_TRY(fy_check_readable(view, operands[i].name));
        for (int later = i + 1; later < count; later++)
            if (strcmp(operands[i].name, operands[later].name) == 0)
                return FY_FAIL(FERRY_BAD_ARGUMENT, "two operands are named %.64s",
                               operands[i].name);
    }
    return FERRY_OK;
}

static bool stretch(ferry_shape *shape, const ferry_shape *own) {
    ferry_shape both = {.rank = (int32_t)fy_max(shape->rank, own->rank)};
    for (int back = 1; back <= both.rank; back++) {
        const int64_t n = back <= shape->rank ? shape->dim[shape->rank - back] : 1;
        const int64_t m = back <= own->rank ? own->dim[own->rank - back] : 1;
        if (n != m && n != 1 && m != 1) return false;
        both.dim[both.rank - back] = n == 1 ? m : n;
    }
    *shape = both;
    return true;
}

ferry_status fy_broadcast_operands(ferry_shape *shape, const fy_syntax *syntax,
                                   const ferry_operand *operands, bool must_have_rank) {
    for (const fy_term *term = syntax->term; term < syntax->term + syntax->count; term++) {
        if (term->kind != FY_OPERAND) continue;
        const ferry_shape *own = &operands[term->which].view.shape;
        if (must_have_rank && own->rank && shape->rank && own->rank != shape->rank)
            return fy_fail_at(syntax, term->token, FERRY_SHAPE_MISMATCH,
                              "has shape %s, and must have rank 0 or the rank of %s",
                              fy_shape_text(own).text, fy_shape_text(shape).text);
        if (!stretch(shape, own))
            return fy_fail_at(syntax, term->token, FERRY_SHAPE_MISMATCH,
                              "has shape %s, which does not broadcast with %s",
                              fy_shape_text(own).text, fy_shape_text(shape).text);
    }
    return fy_check_shape(shape, FERRY_U8, "the operands together");
}

ferry_place fy_place_of_operands(const fy_syntax *syntax, const ferry_operand *operands) {
    for (int i = 0; syntax->used >> i; i++)
        if (syntax->used >> i & 1 && fy_is_gpu(operands[i].view.place))
            return operands[i].view.place;
    return FERRY_HOST;
}

static ferry_status inspect(fy_formula *formula, ferry_formula_info *info, const char *text,
                            const ferry_operand *operands, int count) {
    ferry_shape shape = {0};
    FY_TRY(fy_read_formula(&formula->syntax, text, operands, count));
    FY_TRY(fy_broadcast_operands(&shape, &formula->syntax, operands, false));
    /* Only dst can say how many axes a formula of indices alone has. */
    FY_TRY(fy_make_program(formula, operands, FERRY_MAX_RANK, 0));
    *info = (ferry_formula_info){.dtype = formula->program.natural_type,
                                 .shape = shape,
                                 .place = fy_place_of_operands(&formula->syntax, operands),
                                 .is_reduction = formula->syntax.reduction != FY_NO_REDUCTION};
    return FERRY_OK;
}

ferry_status ferry_inspect_formula(ferry_formula_info *info, const char *formula,
                                   const ferry_operand *operands, int count) {
    fy_name_call(__func__);
    if (!info) return FY_FAIL(FERRY_BAD_ARGUMENT, "info is null");
    const fy_queue host = {FERRY_HOST, NULL};
    char *memory = NULL;
    FY_TRY(fy_allocate_scratch(host, sizeof(fy_formula), &memory));
    const ferry_status status = inspect((fy_formula *)memory, info, formula, operands, count);
    fy_free_scratch(host, memory);
    return status;
}
