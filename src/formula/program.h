/* A formula with its types settled: the steps that a back end evaluates for each element. */
#pragma once

#include "formula/parse.h"

/* A term takes one step, and may need others to convert its arguments. */
enum { FY_MOST_STEPS = 3 * FY_MOST_TERMS };

/* The destination, the operands, an index for each axis, and the position for argmin or argmax. */
enum { FY_MOST_ARRAYS = 1 + FERRY_MAX_OPERANDS + FERRY_MAX_RANK + 1 };

typedef enum {
    FY_STEP_LOAD,    /* from the array argument[0] */
    FY_STEP_NUMBER,  /* the number argument[0] */
    FY_STEP_CONVERT, /* as a copy does */
    FY_STEP_OPERATE,
    FY_STEP_UNSIGNED /* the bits of an int64, as a uint64 */
} fy_step_kind;

/* What is known of an integer that a step converts to another. */
enum { FY_MAY_SATURATE, FY_FITS, FY_FITS_AND_IS_SMALL };

/* A small integer lies within this, so that an int32 holds the sum of FY_MOST_SMALL_SUMMED. */
enum { FY_SMALL_INTEGER = 1 << 18, FY_MOST_SMALL_SUMMED = 1 << 13 };

/* It has no padding and no number's value, so equal bytes mean the same kernel. */
typedef struct {
    uint8_t kind;
    uint8_t operation; /* or for a conversion, whether it fits */
    uint16_t dtype;    /* of the result */
    int16_t argument[FY_MOST_ARGUMENTS];
} fy_step;

static inline int fy_count_arguments(const fy_step *step) {
    if (step->kind == FY_STEP_OPERATE) return fy_operations[step->operation].arity;
    return step->kind == FY_STEP_CONVERT || step->kind == FY_STEP_UNSIGNED;
}

typedef enum {
    FY_NO_FOLD,
    FY_FOLD_SUM,
    FY_FOLD_COMPENSATED_SUM,
    FY_FOLD_MIN,
    FY_FOLD_MAX,
    FY_FOLD_ARGMIN,
    FY_FOLD_ARGMAX,
    FY_FOLD_END
} fy_fold;

static inline bool fy_finds_position(fy_fold fold) { return fold >= FY_FOLD_ARGMIN; }

typedef enum { FY_FROM_OPERAND, FY_FROM_INDEX, FY_FROM_POSITION } fy_origin;

typedef struct {
    fy_origin origin;
    int which; /* the operand or the axis */
} fy_source;

/* Each step follows its arguments. The last gives dst's element, or what is folded. Array 0 is dst,
 * and a position is the last array. */
typedef struct {
    fy_fold fold;
    bool is_mean;
    ferry_dtype natural_type; /* of the result, where the caller names none */
    int steps, numbers, arrays;
    fy_source source[FY_MOST_ARRAYS];
    fy_step step[FY_MOST_STEPS];
    fy_element number[FY_MOST_STEPS];
} fy_program;

static inline ferry_dtype fy_last_type(const fy_program *program) {
    return program->step[program->steps - 1].dtype;
}

/* The type in which a fold ends, before it is converted to dst's. */
static inline ferry_dtype fy_total_type(const fy_program *program) {
    if (fy_finds_position(program->fold)) return FERRY_I64;
    const ferry_dtype folded = fy_last_type(program);
    return program->is_mean && !fy_is_complex(folded) ? FERRY_F64 : folded;
}

/* What is known of a term before any array is read. */
typedef struct {
    int step;          /* -1 for a number, which takes the type of what it meets */
    ferry_dtype dtype; /* of the step, or a number's int64, uint64, float64 or complex128 */
    bool is_bool;
    double low, high; /* of an integer */
    fy_element number;
} fy_value;

/* All the room that a formula needs. It is too large for a stack. */
typedef struct {
    fy_syntax syntax;
    fy_value value[FY_MOST_TERMS];
    fy_program program;
} fy_formula;

/* Makes the program from the syntax. The operands are valid, `rank` is that of the elements which
 * are evaluated, and `dst_type` is 0 for the natural one. */
ferry_status fy_make_program(fy_formula *formula, const ferry_operand *operands, int rank,
                             ferry_dtype dst_type);
