/* From a formula's text to its syntax tree. Nothing after this reads the text, except to quote it
 * in a message. */
#pragma once

#include "formula/operations.h"
#include "view/error.h"

enum {
    FY_MOST_FORMULA_BYTES = 16384,
    FY_MOST_TERMS = 1024,
    FY_MOST_NESTING = 64,
    FY_MOST_DEFINITIONS = 256
};

typedef enum {
    FY_NO_REDUCTION,
    FY_REDUCE_SUM,
    FY_REDUCE_MEAN,
    FY_REDUCE_MIN,
    FY_REDUCE_MAX,
    FY_REDUCE_ANY,
    FY_REDUCE_ALL,
    FY_REDUCE_ARGMIN,
    FY_REDUCE_ARGMAX,
    FY_REDUCTION_END
} fy_reduction;

typedef enum { FY_LITERAL, FY_OPERAND, FY_INDEX, FY_CAST, FY_CALL } fy_term_kind;

/* A part of the text, in bytes. */
typedef struct {
    int16_t start, length;
} fy_token;

typedef struct {
    fy_term_kind kind;
    fy_token token;
    int which;         /* the operand, the axis or the operation */
    ferry_dtype dtype; /* of a literal or a cast */
    int16_t argument[FY_MOST_ARGUMENTS];
    fy_element value; /* of a literal */
} fy_term;

/* The "t = a * b;" before a formula. */
typedef struct {
    fy_token name;
    int16_t term;
    bool is_used;
} fy_definition;

/* Each term follows its arguments and leads to the root, which is the last. */
typedef struct {
    const char *text;
    fy_reduction reduction;
    fy_token reduction_token;
    uint64_t used; /* a bit for each operand that the text names */
    int count;
    fy_term term[FY_MOST_TERMS];
    fy_definition definition[FY_MOST_DEFINITIONS];
} fy_syntax;

/* The operands have distinct names. Their views are not read. */
ferry_status fy_parse(fy_syntax *syntax, const char *text, const ferry_operand *operands,
                      int count);

/* Fails with "column 7: 'token' " and the rest of the message. */
__attribute__((format(printf, 4, 5))) ferry_status
fy_fail_at(const fy_syntax *syntax, fy_token token, ferry_status status, const char *format, ...);
