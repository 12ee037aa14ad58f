#include "formula/operations.h"

#include "formula/functions.h"

const fy_operation_facts fy_operations[FY_OPERATION_COUNT] = {
#define FACTS(T, ID, names, arity, rule, instructions, ...) {names, arity, rule, instructions},
    FY_OPERATIONS(FACTS, F64, )};

bool fy_find_operation(const char *name, size_t length, fy_operation *operation) {
    for (*operation = 0; *operation < FY_OPERATION_COUNT; ++*operation)
        for (const char *word = fy_operations[*operation].names; *word; word += *word == ' ') {
            const size_t word_length = strcspn(word, " ");
            if (word_length == length && memcmp(word, name, length) == 0) return true;
            word += word_length;
        }
    return false;
}

const char *fy_operation_source(fy_operation operation, ferry_dtype type) {
#define QUOTE(T, ID, R, expression) [FY_##ID][FERRY_##T] = #expression,
#define SOURCE(T, ID, names, arity, rule, cost, ...) FY_IF_DEFINED(QUOTE, T, ID, rule, __VA_ARGS__)
    static const char *const sources[FY_OPERATION_COUNT][FY_DTYPE_END] = {
        FY_EACH_WORKING_TYPE(SOURCE)};
    return sources[operation][type];
}

#define DEFINE(T, ID, R, expression)                                                               \
    static void evaluate_##ID##_##T(fy_element *result, const fy_element *arguments) {             \
        fy_##T a, b, c;                                                                            \
        memcpy(&a, &arguments[0], sizeof a);                                                       \
        memcpy(&b, &arguments[1], sizeof b);                                                       \
        memcpy(&c, &arguments[2], sizeof c);                                                       \
        const R value = expression;                                                                \
        memcpy(result, &value, sizeof value);                                                      \
    }
#define FUNCTION(T, ID, names, arity, rule, cost, ...)                                             \
    FY_IF_DEFINED(DEFINE, T, ID, rule, __VA_ARGS__)
FY_EACH_WORKING_TYPE(FUNCTION) /* NOLINT(misc-redundant-expression): a != a finds NaN */

fy_element fy_evaluate(fy_operation operation, ferry_dtype type, const fy_element *arguments) {
#define POINT(T, ID, R, expression) [FY_##ID][FERRY_##T] = evaluate_##ID##_##T,
#define ENTRY(T, ID, names, arity, rule, cost, ...) FY_IF_DEFINED(POINT, T, ID, rule, __VA_ARGS__)
    static void (*const functions[FY_OPERATION_COUNT][FY_DTYPE_END])(
        fy_element *, const fy_element *) = {FY_EACH_WORKING_TYPE(ENTRY)};
    fy_element result = {{0}};
    functions[operation][type](&result, arguments);
    return result;
}
