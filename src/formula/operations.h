/* The one table of a formula's operators and functions. The CPU's loops, the GPU's source and the
 * folding of numbers are all made from it. */
#pragma once

#include "view/dtype.h"

/* How an operation's arguments get their common type, and what it gives. */
typedef enum {
    FY_ARITHMETIC, /* a bool counts as an integer, and so does the result */
    FY_BITWISE,    /* the same, but bools give a bool */
    FY_PART,       /* as arithmetic, but a complex argument gives a real result */
    FY_PAIRING,    /* takes reals, and gives a complex number */
    FY_CHOICE,     /* gives one of its arguments */
    FY_BRANCH,     /* a choice, whose first argument is a condition */
    FY_PREDICATE,  /* gives a bool */
    FY_LOGICAL     /* takes conditions, and gives a bool */
} fy_type_rule;

/* Overflow wraps, which C allows only in an unsigned type. */
#define FY_WRAPPING(T, a, sign, b) (fy_##T)((fy_unsigned_##T)(a)sign(fy_unsigned_##T)(b))

/* A row has: the names, with spaces between; the number of arguments; the type rule; about how many
 * GPU instructions it takes in single precision; and its value for integers, reals and complex
 * numbers, in terms of a, b and c. With no integer form, integers become reals. T is the type, and
 * S the suffix of its functions in <math.h>. */
/* clang-format off */
#define FY_OPERATIONS(X, T, S)                                                                     \
    X(T, ADD, "+", 2, FY_ARITHMETIC, 1,                                                            \
      IS(FY_WRAPPING(T, a, +, b)), IS(a + b), IS(fy_cadd_##T(a, b)))                               \
    X(T, SUBTRACT, "-", 2, FY_ARITHMETIC, 1,                                                       \
      IS(FY_WRAPPING(T, a, -, b)), IS(a - b), IS(fy_csub_##T(a, b)))                               \
    X(T, MULTIPLY, "*", 2, FY_ARITHMETIC, 1,                                                       \
      IS(FY_WRAPPING(T, a, *, b)), IS(a * b), IS(fy_cmul_##T(a, b)))                               \
    X(T, DIVIDE, "/", 2, FY_ARITHMETIC, 10, NO, IS(a / b), IS(fy_divide_##T(a, b)))                \
    X(T, FLOOR_DIVIDE, "// floor_divide", 2, FY_ARITHMETIC, 60,                                    \
      IS(fy_floor_divide_##T(a, b)), IS(fy_floor_divide_##T(a, b)), NO)                            \
    X(T, REMAINDER, "% mod remainder", 2, FY_ARITHMETIC, 60,                                       \
      IS(fy_remainder_##T(a, b)), IS(fy_remainder_##T(a, b)), NO)                                  \
    X(T, FMOD, "fmod", 2, FY_ARITHMETIC, 60, IS(fy_fmod_##T(a, b)), IS(fmod##S(a, b)), NO)         \
    X(T, POWER, "** power pow", 2, FY_ARITHMETIC, 80,                                              \
      IS(fy_power_##T(a, b)), IS(fy_power_##T(a, b)), IS(fy_power_##T(a, b)))                      \
    X(T, NEGATIVE, "negative", 1, FY_ARITHMETIC, 1,                                                \
      IS(FY_WRAPPING(T, 0, -, a)), IS(-a), IS(fy_cscale_##T(a, -1)))                               \
    X(T, POSITIVE, "positive", 1, FY_ARITHMETIC, 0, IS(a), IS(a), IS(a))                           \
    X(T, SQUARE, "square", 1, FY_ARITHMETIC, 1,                                                    \
      IS(FY_WRAPPING(T, a, *, a)), IS(a * a), IS(fy_cmul_##T(a, a)))                               \
    X(T, ABS, "abs absolute", 1, FY_PART, 2,                                                       \
      IS(fy_is_negative_##T(a) ? FY_WRAPPING(T, 0, -, a) : a), IS(fabs##S(a)), IS(fy_cabs_##T(a))) \
    X(T, SIGN, "sign", 1, FY_ARITHMETIC, 4, IS((fy_##T)((a > 0) - fy_is_negative_##T(a))),         \
      IS(a > 0 ? 1 : a < 0 ? -1 : a == 0 ? 0 : a), IS(fy_sign_##T(a)))                             \
    X(T, COPYSIGN, "copysign", 2, FY_ARITHMETIC, 1, NO, IS(copysign##S(a, b)), NO)                 \
    X(T, REAL, "real", 1, FY_PART, 0, IS(a), IS(a), IS(a.re))                                      \
    X(T, IMAG, "imag", 1, FY_PART, 0, IS(0), IS(0), IS(a.im))                                      \
    X(T, ANGLE, "angle", 1, FY_PART, 40, NO, IS(atan2##S((fy_##T)0, a)), IS(fy_carg_##T(a)))               \
    X(T, COMPLEX, "complex", 2, FY_PAIRING, 0, NO, IS(fy_pair_##T(a, b)), NO)                      \
    X(T, CONJ, "conj conjugate", 1, FY_ARITHMETIC, 1, IS(a), IS(a), IS(fy_conj_##T(a)))            \
                                                                                                   \
    X(T, EQUAL, "==", 2, FY_PREDICATE, 1,                                                          \
      IS(a == b), IS(a == b), IS((a.re == b.re) & (a.im == b.im)))                                 \
    X(T, NOT_EQUAL, "!=", 2, FY_PREDICATE, 1,                                                      \
      IS(a != b), IS(a != b), IS((a.re != b.re) | (a.im != b.im)))                                 \
    X(T, LESS, "<", 2, FY_PREDICATE, 1, IS(a < b), IS(a < b), NO)                                  \
    X(T, LESS_EQUAL, "<=", 2, FY_PREDICATE, 1, IS(a <= b), IS(a <= b), NO)                         \
    X(T, GREATER, ">", 2, FY_PREDICATE, 1, IS(a > b), IS(a > b), NO)                               \
    X(T, GREATER_EQUAL, ">=", 2, FY_PREDICATE, 1, IS(a >= b), IS(a >= b), NO)                      \
    X(T, ISNAN, "isnan", 1, FY_PREDICATE, 1,                                                       \
      IS(0), IS(a != a), IS((a.re != a.re) | (a.im != a.im)))                                      \
    X(T, ISINF, "isinf", 1, FY_PREDICATE, 1, IS(0), IS(fabs##S(a) == FY_INFINITY),                 \
      IS((fabs##S(a.re) == FY_INFINITY) || (fabs##S(a.im) == FY_INFINITY)))                        \
    X(T, ISFINITE, "isfinite", 1, FY_PREDICATE, 1, IS(1), IS(fabs##S(a) < FY_INFINITY),            \
      IS((fabs##S(a.re) < FY_INFINITY) && (fabs##S(a.im) < FY_INFINITY)))                          \
                                                                                                   \
    X(T, AND, "&", 2, FY_BITWISE, 1, IS(a & b), NO, NO)                                            \
    X(T, OR, "|", 2, FY_BITWISE, 1, IS(a | b), NO, NO)                                             \
    X(T, XOR, "^", 2, FY_BITWISE, 1, IS(a ^ b), NO, NO)                                            \
    X(T, INVERT, "~", 1, FY_BITWISE, 1, IS(~a), NO, NO)                                            \
    X(T, LEFT_SHIFT, "<<", 2, FY_ARITHMETIC, 3, IS(fy_left_shift_##T(a, b)), NO, NO)               \
    X(T, RIGHT_SHIFT, ">>", 2, FY_ARITHMETIC, 3, IS(fy_right_shift_##T(a, b)), NO, NO)             \
    X(T, LOGICAL_AND, "logical_and", 2, FY_LOGICAL, 1, IS(a & b), NO, NO)                          \
    X(T, LOGICAL_OR, "logical_or", 2, FY_LOGICAL, 1, IS(a | b), NO, NO)                            \
    X(T, LOGICAL_XOR, "logical_xor", 2, FY_LOGICAL, 1, IS(a ^ b), NO, NO)                          \
    X(T, LOGICAL_NOT, "logical_not", 1, FY_LOGICAL, 1, IS(a ^ 1), NO, NO)                          \
                                                                                                   \
    X(T, WHERE, "where", 3, FY_BRANCH, 1,                                                          \
      IS(a != 0 ? b : c), IS(a != 0 ? b : c), IS(a.re != 0 ? b : c))                               \
    X(T, MINIMUM, "minimum", 2, FY_CHOICE, 2,                                                      \
      IS(fy_minimum_##T(a, b)), IS(fy_minimum_##T(a, b)), NO)                                      \
    X(T, MAXIMUM, "maximum", 2, FY_CHOICE, 2,                                                      \
      IS(fy_maximum_##T(a, b)), IS(fy_maximum_##T(a, b)), NO)                                      \
    X(T, FMIN, "fmin", 2, FY_CHOICE, 2,                                                            \
      IS(fy_minimum_##T(a, b)), IS(((a < b) | (b != b)) ? a : b), NO)                              \
    X(T, FMAX, "fmax", 2, FY_CHOICE, 2,                                                            \
      IS(fy_maximum_##T(a, b)), IS(((a > b) | (b != b)) ? a : b), NO)                              \
    X(T, CLIP, "clip", 3, FY_CHOICE, 4, IS(fy_minimum_##T(fy_maximum_##T(a, b), c)),               \
      IS(fy_minimum_##T(fy_maximum_##T(a, b), c)), NO)                                             \
                                                                                                   \
    X(T, FLOOR, "floor", 1, FY_ARITHMETIC, 1, IS(a), IS(floor##S(a)), NO)                          \
    X(T, CEIL, "ceil", 1, FY_ARITHMETIC, 1, IS(a), IS(ceil##S(a)), NO)                             \
    X(T, TRUNC, "trunc fix", 1, FY_ARITHMETIC, 1, IS(a), IS(trunc##S(a)), NO)                      \
    X(T, RINT, "rint round", 1, FY_ARITHMETIC, 1,                                                  \
      IS(a), IS(rint##S(a)), IS(fy_complex_##T(rint##S(a.re), rint##S(a.im))))                     \
                                                                                                   \
    X(T, SQRT, "sqrt", 1, FY_ARITHMETIC, 10, NO, IS(sqrt##S(a)), IS(fy_sqrt_##T(a)))               \
    X(T, CBRT, "cbrt", 1, FY_ARITHMETIC, 20, NO, IS(cbrt##S(a)), NO)                               \
    X(T, HYPOT, "hypot", 2, FY_ARITHMETIC, 25, NO, IS(hypot##S(a, b)), NO)                         \
    X(T, EXP, "exp", 1, FY_ARITHMETIC, 10, NO, IS(exp##S(a)), IS(fy_cexp_##T(a)))                  \
    X(T, EXP2, "exp2", 1, FY_ARITHMETIC, 5, NO, IS(exp2##S(a)), NO)                                \
    X(T, EXPM1, "expm1", 1, FY_ARITHMETIC, 25, NO, IS(expm1##S(a)), NO)                            \
    X(T, LOG, "log", 1, FY_ARITHMETIC, 25, NO, IS(log##S(a)), IS(fy_log_##T(a)))                   \
    X(T, LOG2, "log2", 1, FY_ARITHMETIC, 25,                                                       \
      NO, IS(log2##S(a)), IS(fy_cscale_##T(fy_log_##T(a), 1.4426950408889634##S)))                 \
    X(T, LOG10, "log10", 1, FY_ARITHMETIC, 25,                                                     \
      NO, IS(log10##S(a)), IS(fy_cscale_##T(fy_log_##T(a), 0.4342944819032518##S)))                \
    X(T, LOG1P, "log1p", 1, FY_ARITHMETIC, 30, NO, IS(log1p##S(a)), NO)                            \
    X(T, ERF, "erf", 1, FY_ARITHMETIC, 25, NO, IS(erf##S(a)), NO)                                  \
    X(T, ERFC, "erfc", 1, FY_ARITHMETIC, 45, NO, IS(erfc##S(a)), NO)                               \
                                                                                                   \
    X(T, SIN, "sin", 1, FY_ARITHMETIC, 100, NO, IS(sin##S(a)), IS(fy_sin_##T(a)))                  \
    X(T, COS, "cos", 1, FY_ARITHMETIC, 100, NO, IS(cos##S(a)), IS(fy_cos_##T(a)))                  \
    X(T, TAN, "tan", 1, FY_ARITHMETIC, 100, NO, IS(tan##S(a)), IS(fy_tan_##T(a)))                  \
    X(T, ARCSIN, "arcsin asin", 1, FY_ARITHMETIC, 25, NO, IS(asin##S(a)), NO)                      \
    X(T, ARCCOS, "arccos acos", 1, FY_ARITHMETIC, 25, NO, IS(acos##S(a)), NO)                      \
    X(T, ARCTAN, "arctan atan", 1, FY_ARITHMETIC, 20, NO, IS(atan##S(a)), NO)                      \
    X(T, ARCTAN2, "arctan2 atan2", 2, FY_ARITHMETIC, 50, NO, IS(atan2##S(a, b)), NO)               \
    X(T, SINH, "sinh", 1, FY_ARITHMETIC, 25, NO, IS(sinh##S(a)), IS(fy_sinh_##T(a)))               \
    X(T, COSH, "cosh", 1, FY_ARITHMETIC, 15, NO, IS(cosh##S(a)), IS(fy_cosh_##T(a)))               \
    X(T, TANH, "tanh", 1, FY_ARITHMETIC, 20, NO, IS(tanh##S(a)), IS(fy_tanh_##T(a)))               \
    X(T, ARCSINH, "arcsinh asinh", 1, FY_ARITHMETIC, 45, NO, IS(asinh##S(a)), NO)                  \
    X(T, ARCCOSH, "arccosh acosh", 1, FY_ARITHMETIC, 45, NO, IS(acosh##S(a)), NO)                  \
    X(T, ARCTANH, "arctanh atanh", 1, FY_ARITHMETIC, 35, NO, IS(atanh##S(a)), NO)

/* The types in which operations work. int32 stands in for int64 where no value can leave it. */
#define FY_EACH_WORKING_TYPE(X)                                                                    \
    FY_OPERATIONS(X, I32, ) FY_OPERATIONS(X, I64, ) FY_OPERATIONS(X, U64, )                        \
    FY_OPERATIONS(X, F32, f) FY_OPERATIONS(X, F64, )                                               \
    FY_OPERATIONS(X, C64, f) FY_OPERATIONS(X, C128, )
/* clang-format on */

/* For an X of the table: m(T, ID, result's type, expression) if the row has a form for T, and
 * otherwise nothing. */
#define FY_IF_DEFINED(m, T, ID, rule, integer, real, complex)                                      \
    FY_EXPAND_FORM(m, T, ID, FY_GIVES_##rule(T),                                                   \
                   FY_PICK_##T(FY_FORM_##integer, FY_FORM_##real, FY_FORM_##complex))
#define FY_EXPAND_FORM(m, T, ID, R, form) FY_CALL_FORM(m, T, ID, R, FY_UNPACK form)
#define FY_CALL_FORM(m, T, ID, R, ...) FY_CALL_UNPACKED(m, T, ID, R, __VA_ARGS__)
#define FY_CALL_UNPACKED(m, T, ID, R, call, expression) call(m, T, ID, R, expression)
#define FY_UNPACK(...) __VA_ARGS__
#define FY_FORM_IS(expression) (FY_CALL_M, expression)
#define FY_FORM_NO (FY_SKIP_M, 0)
#define FY_CALL_M(m, ...) m(__VA_ARGS__)
#define FY_SKIP_M(...)

#define FY_PICK_I32(integer, real, complex) integer
#define FY_PICK_I64 FY_PICK_I32
#define FY_PICK_U64 FY_PICK_I32
#define FY_PICK_F32(integer, real, complex) real
#define FY_PICK_F64 FY_PICK_F32
#define FY_PICK_C64(integer, real, complex) complex
#define FY_PICK_C128 FY_PICK_C64

#define FY_GIVES_FY_ARITHMETIC(T) fy_##T
#define FY_GIVES_FY_BITWISE(T) fy_##T
#define FY_GIVES_FY_PART(T) fy_part_##T
#define FY_GIVES_FY_PAIRING(T) fy_pair_of_##T
#define FY_GIVES_FY_CHOICE(T) fy_##T
#define FY_GIVES_FY_BRANCH(T) fy_##T
#define FY_GIVES_FY_PREDICATE(T) fy_I32
#define FY_GIVES_FY_LOGICAL(T) fy_##T

typedef enum {
#define FY_NAME_OPERATION(T, ID, ...) FY_##ID,
    FY_OPERATIONS(FY_NAME_OPERATION, F64, )
#undef FY_NAME_OPERATION
        FY_OPERATION_COUNT
} fy_operation;

enum { FY_MOST_ARGUMENTS = 3 };

typedef struct {
    const char *names;
    int arity;
    fy_type_rule rule;
    int instructions;
} fy_operation_facts;

extern const fy_operation_facts fy_operations[FY_OPERATION_COUNT];

/* False if no operation has this name. */
bool fy_find_operation(const char *name, size_t length, fy_operation *operation);

/* The operation as C that the GPU compiles too, or null if it is not defined for the type. */
const char *fy_operation_source(fy_operation operation, ferry_dtype type);

/* For arguments of a working type for which the operation is defined. */
fy_element fy_evaluate(fy_operation operation, ferry_dtype type, const fy_element *arguments);
