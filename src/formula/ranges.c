#include "formula/ranges.h"

#include <math.h>

/* Such a number times a byte, and a sum of eight of those, still fits an int32. */
#define ORDINARY_NUMBER 0x1p20

static void bound(fy_value *value, double low, double high) {
    /* What may have wrapped round may be anything. */
    const bool wraps = low < -0x1p63 || high >= 0x1p63;
    value->low = wraps ? -0x1p63 : low;
    value->high = wraps ? 0x1p63 : high;
}

void fy_bound_type(fy_value *value, ferry_dtype dtype) {
    const double count = dtype == FERRY_BOOL ? 2 : ldexp(1, 8 * (int)fy_size(dtype));
    const bool is_signed =
        dtype == FERRY_I8 || dtype == FERRY_I16 || dtype == FERRY_I32 || dtype == FERRY_I64;
    value->low = is_signed ? -count / 2 : 0;
    value->high = value->low + count - 1;
}

void fy_bound_number(fy_value *number) {
    const double size = fabs((double)(int64_t)number->number.bits[0]);
    if (number->is_bool)
        fy_bound_type(number, FERRY_BOOL);
    else if (number->dtype == FERRY_I64 && size < ORDINARY_NUMBER)
        bound(number, -ORDINARY_NUMBER, ORDINARY_NUMBER);
    else
        fy_bound_type(number, number->dtype);
}

static double reach_of(const fy_value *value) { return fmax(-value->low, value->high); }

static void bound_bitwise(fy_value *result, fy_operation operation, fy_value a, fy_value b) {
    const double bits = fmax(fmax(-a.low, a.high + 1), fmax(-b.low, b.high + 1));
    const double reach = exp2(ceil(log2(bits)));
    if (operation == FY_AND && (a.low >= 0 || b.low >= 0))
        bound(result, 0, fmin(a.low >= 0 ? a.high : reach, b.low >= 0 ? b.high : reach));
    else
        bound(result, a.low >= 0 && b.low >= 0 ? 0 : -reach, reach - 1);
}

static void bound_product(fy_value *result, fy_value a, fy_value b) {
    const double corners[4] = {a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high};
    bound(result, fmin(fmin(corners[0], corners[1]), fmin(corners[2], corners[3])),
          fmax(fmax(corners[0], corners[1]), fmax(corners[2], corners[3])));
}

static void bound_choice(fy_value *result, const fy_value *choices, int count) {
    bound(result, choices[0].low, choices[0].high);
    for (int i = 1; i < count; i++)
        bound(result, fmin(result->low, choices[i].low), fmax(result->high, choices[i].high));
}

void fy_bound_result(fy_value *result, fy_operation operation, const fy_value *arguments) {
    const fy_operation_facts *facts = &fy_operations[operation];
    const fy_value a = arguments[0], b = arguments[facts->arity > 1];
    switch (operation) {
    case FY_ADD: bound(result, a.low + b.low, a.high + b.high); return;
    case FY_SUBTRACT: bound(result, a.low - b.high, a.high - b.low); return;
    case FY_MULTIPLY:
    case FY_SQUARE: bound_product(result, a, b); return;
    case FY_INVERT: bound(result, -a.high - 1, -a.low - 1); return;
    case FY_AND:
    case FY_OR:
    case FY_XOR: bound_bitwise(result, operation, a, b); return;
    case FY_REMAINDER:
    case FY_FMOD: {
        /* The quotient is worked out in the same type. */
        const double reach = fmax(reach_of(&a), reach_of(&b));
        bound(result, -reach, reach);
        return;
    }
    case FY_FLOOR_DIVIDE:
    case FY_RIGHT_SHIFT:
    case FY_NEGATIVE:
    case FY_POSITIVE:
    case FY_ABS:
    case FY_SIGN: bound(result, -reach_of(&a), reach_of(&a)); return;
    default: break;
    }
    if (facts->rule == FY_PREDICATE || facts->rule == FY_LOGICAL)
        fy_bound_type(result, FERRY_BOOL);
    else if (facts->rule == FY_CHOICE || facts->rule == FY_BRANCH)
        bound_choice(result, arguments, facts->arity);
    else
        fy_bound_type(result, FERRY_I64);
}
