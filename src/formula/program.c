/* Settles a formula's types, term by term. What involves only numbers is worked out here, in 64
 * bits, and any other term becomes steps. */
#include "formula/program.h"

#include <math.h>
#include <string.h>

#include "formula/ranges.h"
#include "view/view.h"

typedef struct {
    const fy_syntax *syntax;
    fy_program *program;
    bool is_double; /* the precision of the arithmetic */
    bool is_full;
} builder;

static bool is_number(const fy_value *value) { return value->step < 0; }
static bool is_integer(ferry_dtype dtype) { return dtype <= FERRY_U64; }
static bool needs_double(ferry_dtype dtype) { return fy_is_double(fy_floating_type(dtype)); }

static double real_of(const fy_value *number) {
    const fy_element element = fy_convert_element(number->number, FERRY_F64, number->dtype);
    double real = 0;
    memcpy(&real, &element, sizeof real);
    return real;
}

static fy_value number_of(fy_element element, ferry_dtype dtype) {
    fy_value number = {.step = -1, .is_bool = dtype == FERRY_BOOL};
    const bool is_huge = dtype == FERRY_U64 && element.bits[0] > INT64_MAX;
    number.dtype = fy_is_complex(dtype) ? FERRY_C128
                   : !is_integer(dtype) ? FERRY_F64
                   : is_huge            ? FERRY_U64
                                        : FERRY_I64;
    number.number = fy_convert_element(element, number.dtype, dtype);
    fy_bound_number(&number);
    return number;
}

static fy_value whole_number(int64_t n) {
    return number_of((fy_element){{(uint64_t)n}}, FERRY_I64);
}

/* A step that is already there is used again. */
static int add_step(builder *b, fy_step step) {
    fy_program *program = b->program;
    for (int i = 0; i < program->steps; i++)
        if (memcmp(&program->step[i], &step, sizeof step) == 0) return i;
    b->is_full |= program->steps == FY_MOST_STEPS;
    if (b->is_full) return 0;
    program->step[program->steps] = step;
    return program->steps++;
}

static int add_plain_step(builder *b, fy_step_kind kind, ferry_dtype dtype, int argument) {
    return add_step(b, (fy_step){(uint8_t)kind, 0, (uint16_t)dtype, {(int16_t)argument}});
}

static int add_number(builder *b, fy_element element, ferry_dtype dtype) {
    const int step = add_plain_step(b, FY_STEP_NUMBER, dtype, b->program->numbers);
    if (!b->is_full) b->program->number[b->program->numbers++] = element;
    return step;
}

static int convert(builder *b, const fy_value *value, ferry_dtype dtype) {
    if (is_number(value))
        return add_number(b, fy_convert_element(value->number, dtype, value->dtype), dtype);
    if (value->dtype == dtype) return value->step;
    fy_value room;
    fy_bound_type(&room, dtype);
    /* A double cannot tell the largest 64-bit integers apart, and a bool's byte may be any. */
    const bool fits = is_integer(dtype) && is_integer(value->dtype) && value->dtype != FERRY_BOOL &&
                      fy_lies_within(value, 0x1p53) && value->low >= room.low &&
                      value->high <= room.high;
    const uint8_t fit = !fits                                     ? FY_MAY_SATURATE
                        : fy_lies_within(value, FY_SMALL_INTEGER) ? FY_FITS_AND_IS_SMALL
                                                                  : FY_FITS;
    return add_step(b, (fy_step){FY_STEP_CONVERT, fit, (uint16_t)dtype, {(int16_t)value->step}});
}

/* In arithmetic a negative integer wraps into uint64, so that adding -1 takes 1 away. */
static int wrap(builder *b, const fy_value *value) {
    if (is_number(value)) return add_number(b, value->number, FERRY_U64);
    if (value->low >= 0) return convert(b, value, FERRY_U64);
    return add_plain_step(b, FY_STEP_UNSIGNED, FERRY_U64, convert(b, value, FERRY_I64));
}

static fy_value value_of_step(int step, ferry_dtype dtype) {
    fy_value value = {.step = step, .dtype = dtype, .is_bool = dtype == FERRY_BOOL};
    fy_bound_type(&value, dtype);
    return value;
}

static int add_array(builder *b, fy_source source) {
    fy_program *program = b->program;
    for (int i = 1; i < program->arrays; i++)
        if (program->source[i].origin == source.origin && program->source[i].which == source.which)
            return i;
    program->source[program->arrays] = source;
    return program->arrays++;
}

static fy_value load(builder *b, fy_source source, ferry_dtype dtype) {
    return value_of_step(add_plain_step(b, FY_STEP_LOAD, dtype, add_array(b, source)), dtype);
}

/* One element of pageable memory travels with the kernel's arguments, but keeps its type. */
static fy_value operand_value(builder *b, const ferry_view *view, int operand) {
    if (view->shape.rank > 0 || view->place != FERRY_HOST)
        return load(b, (fy_source){FY_FROM_OPERAND, operand}, view->dtype);
    fy_element element = {{0}};
    memcpy(&element, fy_is_number(view) ? view->private_reserved : view->data,
           (size_t)fy_size(view->dtype));
    if (fy_is_number(view)) return number_of(element, view->dtype);
    return value_of_step(add_number(b, element, view->dtype), view->dtype);
}

/* As in NumPy, float32 is compared with a number in single precision, and an integer in double. */
static bool works_in_double(const builder *b, const fy_operation_facts *facts,
                            const fy_value *arguments) {
    bool has_double = false, has_single = false, has_long_integer = false, has_array = false;
    for (const fy_value *v = arguments; v < arguments + facts->arity; v++) {
        if (is_number(v)) continue;
        has_array = true;
        has_double |= fy_is_double(v->dtype);
        has_single |= !is_integer(v->dtype);
        has_long_integer |= is_integer(v->dtype) && !fy_lies_within(v, 0x1p24);
    }
    if (has_double || !has_array) return true;
    return facts->rule == FY_PREDICATE ? has_long_integer || !has_single : b->is_double;
}

static ferry_dtype working_type(const builder *b, fy_operation operation, const fy_value *arguments,
                                const fy_value *result) {
    bool has_complex = false, has_unsigned = false, is_short = fy_lies_within(result, 0x1p31);
    bool has_real = !fy_operation_source(operation, FERRY_I64);
    for (const fy_value *v = arguments; v < arguments + fy_operations[operation].arity; v++) {
        has_complex |= fy_is_complex(v->dtype);
        has_real |= !is_integer(v->dtype);
        has_unsigned |= v->dtype == FERRY_U64;
        is_short &= fy_lies_within(v, 0x1p31);
    }
    if (!has_real) return has_unsigned ? FERRY_U64 : is_short ? FERRY_I32 : FERRY_I64;
    const bool is_double = works_in_double(b, &fy_operations[operation], arguments);
    return has_complex ? (is_double ? FERRY_C128 : FERRY_C64) : is_double ? FERRY_F64 : FERRY_F32;
}

static fy_value operate(builder *b, fy_operation operation, ferry_dtype type,
                        const fy_value *arguments, fy_value result) {
    const fy_operation_facts *facts = &fy_operations[operation];
    const bool wraps = type == FERRY_U64 && facts->rule <= FY_PART;
    bool has_array = false;
    for (int i = 0; i < facts->arity; i++) has_array |= !is_number(&arguments[i]);
    result.dtype = facts->rule == FY_PREDICATE                     ? FERRY_I32
                   : facts->rule == FY_PART && fy_is_complex(type) ? fy_part_type(type)
                                                                   : type;
    if (facts->rule == FY_PAIRING) result.dtype = type == FERRY_F64 ? FERRY_C128 : FERRY_C64;
    if (result.dtype == FERRY_U64) fy_bound_type(&result, FERRY_U64);
    fy_step step = {FY_STEP_OPERATE, (uint8_t)operation, (uint16_t)result.dtype, {0}};
    fy_element numbers[FY_MOST_ARGUMENTS] = {{{0}}};
    for (int i = 0; i < facts->arity; i++) {
        const fy_value *v = &arguments[i];
        if (has_array)
            step.argument[i] = (int16_t)(wraps ? wrap(b, v) : convert(b, v, type));
        else
            numbers[i] = wraps ? v->number : fy_convert_element(v->number, type, v->dtype);
    }
    if (!has_array)
        return number_of(fy_evaluate(operation, type, numbers),
                         result.is_bool ? FERRY_BOOL : result.dtype);
    result.step = add_step(b, step);
    return result;
}

static bool gives_bool(const fy_operation_facts *facts, const fy_value *arguments) {
    if (facts->rule == FY_PREDICATE || facts->rule == FY_LOGICAL) return true;
    bool has_only_bools = facts->rule == FY_BITWISE || facts->rule >= FY_CHOICE;
    for (int i = 0; i < facts->arity; i++) has_only_bools &= arguments[i].is_bool;
    return has_only_bools;
}

/* The result's type is 0 if the operation is not defined for these arguments. */
static fy_value apply(builder *b, fy_operation operation, const fy_value *arguments) {
    fy_value result = {.is_bool = gives_bool(&fy_operations[operation], arguments)};
    fy_bound_result(&result, operation, arguments);
    const ferry_dtype type = working_type(b, operation, arguments, &result);
    if (!fy_operation_source(operation, type)) return result;
    return operate(b, operation, type, arguments, result);
}

#define APPLY(b, operation, ...) apply(b, operation, (const fy_value[]){__VA_ARGS__})

static fy_value condition(builder *b, fy_value value) {
    return value.is_bool ? value : APPLY(b, FY_NOT_EQUAL, value, whole_number(0));
}

/* A negative integer is less than any uint64, though it converts to 0. */
static fy_value compare(builder *b, fy_operation operation, const fy_value *sides) {
    const int other = sides[0].dtype == FERRY_U64;
    const fy_value converted = apply(b, operation, sides), zero = whole_number(0);
    if (sides[!other].dtype != FERRY_U64 || !is_integer(sides[other].dtype) ||
        sides[other].low >= 0)
        return converted;
    return APPLY(b, FY_WHERE, APPLY(b, FY_LESS, sides[other], zero),
                 APPLY(b, operation, whole_number(other), whole_number(!other)), converted);
}

static fy_value raise_to_power(builder *b, fy_value base, fy_value exponent, bool is_literal) {
    if (!is_number(&exponent) || fy_is_complex(exponent.dtype))
        return APPLY(b, FY_POWER, base, exponent);
    const double power = real_of(&exponent);
    /* No integer holds a reciprocal, or 10 ** 20. */
    const bool overflows =
        is_number(&base) && is_integer(base.dtype) && fabs(pow(real_of(&base), power)) >= 0x1p63;
    if (power < 0 || overflows) exponent = number_of(fy_element_of(power, FERRY_F64), FERRY_F64);
    const bool keeps_type = is_integer(exponent.dtype) || !is_integer(base.dtype);
    if (is_literal && keeps_type && power >= 2 && power <= 4 && power == floor(power)) {
        const fy_value square = APPLY(b, FY_SQUARE, base);
        return power == 2 ? square : APPLY(b, FY_MULTIPLY, square, power == 3 ? base : square);
    }
    if (is_literal && power == 0.5) return APPLY(b, FY_SQRT, base);
    return APPLY(b, FY_POWER, base, exponent);
}

/* The least int64 is written as the negative of a number that only uint64 holds. */
static fy_value negate_huge(const fy_value *number) {
    if (number->number.bits[0] == (uint64_t)INT64_MIN) return whole_number(INT64_MIN);
    return number_of(fy_element_of(-real_of(number), FERRY_F64), FERRY_F64);
}

static ferry_status refuse_types(const builder *b, const fy_term *term, const fy_value *arguments) {
    bool has_complex = false;
    for (int i = 0; i < fy_operations[term->which].arity; i++)
        has_complex |= fy_is_complex(arguments[i].dtype);
    return fy_fail_at(b->syntax, term->token, FERRY_TYPE_MISMATCH, "takes no %s numbers%s",
                      has_complex ? "complex" : "floating-point",
                      term->which == FY_XOR ? "; a power is written **"
                      : term->which == FY_AND || term->which == FY_OR
                          ? "; a comparison beside it needs parentheses"
                          : "");
}

static ferry_status call(builder *b, const fy_term *term, const fy_value *values,
                         fy_value *result) {
    const fy_operation operation = (fy_operation)term->which;
    const fy_operation_facts *facts = &fy_operations[operation];
    fy_value arguments[FY_MOST_ARGUMENTS] = {{0}};
    for (int i = 0; i < facts->arity; i++) {
        arguments[i] = values[term->argument[i]];
        if (facts->rule == FY_LOGICAL || (facts->rule == FY_BRANCH && i == 0))
            arguments[i] = condition(b, arguments[i]);
    }
    const fy_value first = arguments[0];
    if (operation == FY_POWER)
        *result = raise_to_power(b, first, arguments[1],
                                 b->syntax->term[term->argument[1]].kind == FY_LITERAL);
    else if (facts->rule == FY_PREDICATE && facts->arity == 2)
        *result = compare(b, operation, arguments);
    else if (operation == FY_NEGATIVE && is_number(&first) && first.dtype == FERRY_U64)
        *result = negate_huge(&first);
    else
        *result = apply(b, operation == FY_INVERT && first.is_bool ? FY_LOGICAL_NOT : operation,
                        arguments);
    return result->dtype ? FERRY_OK : refuse_types(b, term, arguments);
}

static ferry_status settle(builder *b, const fy_term *term, const ferry_operand *operands, int rank,
                           const fy_value *values, fy_value *result) {
    switch (term->kind) {
    case FY_LITERAL: *result = number_of(term->value, term->dtype); return FERRY_OK;
    case FY_OPERAND:
        *result = operand_value(b, &operands[term->which].view, term->which);
        return FERRY_OK;
    case FY_INDEX:
        if (term->which < -rank || term->which >= rank)
            return fy_fail_at(b->syntax, term->token, FERRY_OUT_OF_RANGE,
                              "names axis %d, but the arrays have %d axes", term->which, rank);
        *result = load(b, (fy_source){FY_FROM_INDEX, (term->which + rank) % rank}, FERRY_I64);
        return FERRY_OK;
    case FY_CAST: {
        const fy_value *given = &values[term->argument[0]];
        if (fy_is_complex(given->dtype) && !fy_is_complex(term->dtype))
            return fy_fail_at(b->syntax, term->token, FERRY_TYPE_MISMATCH,
                              "would lose the imaginary part; take real() or abs() first");
        *result = value_of_step(convert(b, given, term->dtype), term->dtype);
        return FERRY_OK;
    }
    default: return call(b, term, values, result);
    }
}

static ferry_dtype natural_type(const builder *b, const fy_value *value) {
    if (value->is_bool) return FERRY_BOOL;
    if (is_integer(value->dtype)) return value->dtype == FERRY_U64 ? FERRY_U64 : FERRY_I64;
    const bool is_double = b->is_double || (!is_number(value) && fy_is_double(value->dtype));
    if (fy_is_complex(value->dtype)) return is_double ? FERRY_C128 : FERRY_C64;
    return is_double ? FERRY_F64 : FERRY_F32;
}

/* Single precision is summed in double, and double with compensation. Either beats pairwise sums.
 * Returns the type that is folded. */
static ferry_dtype plan_sum(const builder *b, const fy_value *value) {
    fy_program *program = b->program;
    const bool is_whole = is_integer(value->dtype);
    if (program->natural_type == FERRY_BOOL) program->natural_type = FERRY_I64;
    /* 2^43 such integers fit an int64, and no memory holds that many. */
    const bool is_exact = is_whole && (!program->is_mean || fy_lies_within(value, 0x1p20));
    const bool is_single =
        is_whole ? !b->is_double : !is_number(value) && !fy_is_double(value->dtype);
    program->fold = is_exact || is_single ? FY_FOLD_SUM : FY_FOLD_COMPENSATED_SUM;
    const ferry_dtype integer_type = program->natural_type;
    if (is_whole && program->is_mean) program->natural_type = b->is_double ? FERRY_F64 : FERRY_F32;
    return is_exact ? integer_type : fy_is_complex(value->dtype) ? FERRY_C128 : FERRY_F64;
}

static ferry_dtype plan_extreme(builder *b, const fy_value *value) {
    static const fy_fold folds[FY_REDUCTION_END] = {
        [FY_REDUCE_MIN] = FY_FOLD_MIN,       [FY_REDUCE_ALL] = FY_FOLD_MIN,
        [FY_REDUCE_MAX] = FY_FOLD_MAX,       [FY_REDUCE_ANY] = FY_FOLD_MAX,
        [FY_REDUCE_ARGMIN] = FY_FOLD_ARGMIN, [FY_REDUCE_ARGMAX] = FY_FOLD_ARGMAX};
    b->program->fold = folds[b->syntax->reduction];
    if (fy_finds_position(b->program->fold)) {
        add_array(b, (fy_source){FY_FROM_POSITION, 0});
        b->program->natural_type = FERRY_I64;
    }
    if (!is_integer(value->dtype)) return fy_is_double(value->dtype) ? FERRY_F64 : FERRY_F32;
    return value->dtype == FERRY_U64       ? FERRY_U64
           : fy_lies_within(value, 0x1p31) ? FERRY_I32
                                           : FERRY_I64;
}

static ferry_status finish(builder *b, fy_value root, ferry_dtype dst_type) {
    fy_program *program = b->program;
    const fy_reduction reduction = b->syntax->reduction;
    if (reduction == FY_REDUCE_ANY || reduction == FY_REDUCE_ALL) root = condition(b, root);
    program->natural_type = natural_type(b, &root);
    ferry_dtype last_type = dst_type ? dst_type : program->natural_type;
    if (reduction == FY_REDUCE_SUM || reduction == FY_REDUCE_MEAN) {
        last_type = plan_sum(b, &root);
    } else if (reduction != FY_NO_REDUCTION) {
        if (fy_is_complex(root.dtype))
            return fy_fail_at(b->syntax, b->syntax->reduction_token, FERRY_TYPE_MISMATCH,
                              "takes no complex numbers");
        last_type = plan_extreme(b, &root);
    }
    if (dst_type && fy_is_complex(program->natural_type) && !fy_is_complex(dst_type))
        return FY_FAIL(FERRY_TYPE_MISMATCH,
                       "the formula is complex and dst is %s, which would lose the imaginary part",
                       ferry_dtype_name(dst_type));
    /* Every step leads to the root, so none comes after it. */
    program->steps = convert(b, &root, last_type) + 1;
    return FERRY_OK;
}

ferry_status fy_make_program(fy_formula *formula, const ferry_operand *operands, int rank,
                             ferry_dtype dst_type) {
    const fy_syntax *syntax = &formula->syntax;
    fy_program *program = &formula->program;
    builder b = {.syntax = syntax, .program = program};
    /* A position or a truth value says nothing of the precision in which it was found. */
    b.is_double = dst_type && syntax->reduction < FY_REDUCE_ANY && needs_double(dst_type);
    for (int i = 0; syntax->used >> i; i++)
        if (syntax->used >> i & 1 && !fy_is_number(&operands[i].view))
            b.is_double |= needs_double(operands[i].view.dtype);
    program->fold = FY_NO_FOLD;
    program->is_mean = syntax->reduction == FY_REDUCE_MEAN;
    program->steps = program->numbers = 0;
    program->arrays = 1;
    for (int i = 0; i < syntax->count && !b.is_full; i++)
        FY_TRY(settle(&b, &syntax->term[i], operands, rank, formula->value, &formula->value[i]));
    if (!b.is_full) FY_TRY(finish(&b, formula->value[syntax->count - 1], dst_type));
    if (!b.is_full) return FERRY_OK;
    return FY_FAIL(FERRY_BAD_ARGUMENT, "with its conversions, the formula has over %d steps",
                   FY_MOST_STEPS);
}
