/* Precedence climbing over Python's grammar for expressions. */
#include "formula/parse.h"

#include <math.h>
#include <string.h>

#include "formula/tokens.h"

static const char *const reduction_names[FY_REDUCTION_END] = {
    "", "sum", "mean", "min", "max", "any", "all", "argmin", "argmax"};

typedef enum { NOT_BINARY, COMPARISON, OR, XOR, AND, SHIFT, SUM, PRODUCT, SIGN, POWER } precedence;

typedef struct {
    fy_syntax *syntax;
    const ferry_operand *operands;
    int operand_count, depth;
    fy_token token; /* the next one */
    int definitions;
    int16_t value; /* the term that was parsed last */
} parser;

#define MISTAKE(p, token, ...) fy_fail_at((p)->syntax, token, FERRY_BAD_ARGUMENT, __VA_ARGS__)

static const char *text_of(const parser *p, fy_token token) {
    return p->syntax->text + token.start;
}

static bool spells(const parser *p, fy_token token, const char *word) {
    const char *text = text_of(p, token);
    return *text == *word && strncmp(text, word, (size_t)token.length) == 0 && !word[token.length];
}

static fy_token take(parser *p) {
    const fy_token taken = p->token;
    p->token = fy_next_token(p->syntax->text, taken.start + taken.length);
    return taken;
}

static bool accept(parser *p, const char *word) {
    const bool is_next = spells(p, p->token, word);
    if (is_next) take(p);
    return is_next;
}

/* Habits from C, MATLAB and plain Python each get NumPy's spelling. */
static ferry_status unexpected(const parser *p, fy_token token, const char *expected) {
    static const char *const habits[][2] = {{"&&", "&"},
                                            {"and", "&"},
                                            {"||", "|"},
                                            {"or", "|"},
                                            {"!", "~"},
                                            {"not", "~"},
                                            {"=", "=="},
                                            {"if", "where(condition, a, b)"},
                                            {"?", "where(condition, a, b)"},
                                            {".", "plain names and signs, as in sin(a) * b"}};
    for (size_t i = 0; i < sizeof habits / sizeof *habits; i++)
        if (spells(p, token, habits[i][0]))
            return MISTAKE(p, token, "has no meaning in a formula; write %s", habits[i][1]);
    return MISTAKE(p, token, "comes where %s is expected", expected);
}

static ferry_status close_parenthesis(parser *p, fy_token opening) {
    if (p->token.length == 0) return MISTAKE(p, opening, "is never closed");
    return accept(p, ")") ? FERRY_OK : unexpected(p, p->token, "an operator or ')'");
}

static ferry_status add(parser *p, const fy_term *term) {
    if (p->syntax->count == FY_MOST_TERMS)
        return MISTAKE(p, term->token, "is beyond the limit of %d values and operations",
                       FY_MOST_TERMS);
    p->value = (int16_t)p->syntax->count++;
    p->syntax->term[p->value] = *term;
    return FERRY_OK;
}

static fy_reduction reduction_named(const parser *p, fy_token name) {
    for (fy_reduction r = FY_REDUCE_SUM; r < FY_REDUCTION_END; r++)
        if (spells(p, name, reduction_names[r])) return r;
    return FY_NO_REDUCTION;
}

static ferry_status parse_from(parser *p, precedence least);

static bool use_definition(parser *p, fy_token name) {
    for (int i = p->definitions - 1; i >= 0; i--) {
        fy_definition *definition = &p->syntax->definition[i];
        if (definition->name.length != name.length ||
            memcmp(text_of(p, definition->name), text_of(p, name), (size_t)name.length) != 0)
            continue;
        definition->is_used = true;
        p->value = definition->term;
        return true;
    }
    return false;
}

static ferry_status parse_name(parser *p, fy_token name) {
    static const struct {
        const char *name;
        ferry_dtype dtype;
        double value;
    } constants[] = {{"pi", FERRY_F64, M_PI},
                     {"inf", FERRY_F64, INFINITY},
                     {"nan", FERRY_F64, NAN},
                     {"True", FERRY_BOOL, 1},
                     {"False", FERRY_BOOL, 0}};
    if (use_definition(p, name)) return FERRY_OK;
    for (int i = 0; i < p->operand_count; i++) {
        if (!spells(p, name, p->operands[i].name)) continue;
        p->syntax->used |= (uint64_t)1 << i;
        return add(p, &(fy_term){.kind = FY_OPERAND, .token = name, .which = i});
    }
    for (size_t i = 0; i < sizeof constants / sizeof *constants; i++)
        if (spells(p, name, constants[i].name))
            return add(p,
                       &(fy_term){.kind = FY_LITERAL,
                                  .token = name,
                                  .dtype = constants[i].dtype,
                                  .value = fy_element_of(constants[i].value, constants[i].dtype)});
    if (spells(p, name, "not")) return unexpected(p, name, "a value");
    if (spells(p, p->token, ".")) return unexpected(p, p->token, "an operator");
    return MISTAKE(p, name, "is not the name of an operand");
}

static ferry_status parse_index(parser *p, fy_token name, fy_token opening) {
    const bool is_negative = accept(p, "-");
    const fy_token axis = take(p);
    if (axis.length != 1 || !fy_is_digit(*text_of(p, axis)))
        return unexpected(p, axis, "the number of an axis");
    FY_TRY(close_parenthesis(p, opening));
    const int number = *text_of(p, axis) - '0';
    return add(
        p, &(fy_term){.kind = FY_INDEX, .token = name, .which = is_negative ? -number : number});
}

static ferry_status find_function(const parser *p, fy_term *term) {
    fy_operation operation;
    if (fy_find_operation(text_of(p, term->token), (size_t)term->token.length, &operation)) {
        term->kind = FY_CALL;
        term->which = (int)operation;
        return FERRY_OK;
    }
    term->kind = FY_CAST;
    for (term->dtype = FERRY_BOOL; term->dtype < FY_DTYPE_END; term->dtype++)
        if (spells(p, term->token, ferry_dtype_name(term->dtype))) return FERRY_OK;
    if (reduction_named(p, term->token) == FY_NO_REDUCTION)
        return MISTAKE(p, term->token, "is not a function");
    return MISTAKE(p, term->token, "is a reduction, which must be the outermost call");
}

static ferry_status parse_call(parser *p, fy_token name) {
    const fy_token opening = take(p);
    if (spells(p, name, "index")) return parse_index(p, name, opening);
    fy_term term = {.token = name};
    FY_TRY(find_function(p, &term));
    const int arity = term.kind == FY_CALL ? fy_operations[term.which].arity : 1;
    int given = 0;
    for (; !spells(p, p->token, ")") && (given == 0 || accept(p, ",")); given++) {
        FY_TRY(parse_from(p, COMPARISON));
        if (given < arity) term.argument[given] = p->value;
    }
    FY_TRY(close_parenthesis(p, opening));
    if (given == arity) return add(p, &term);
    return MISTAKE(p, name, "takes %d argument%s, not %d", arity, arity > 1 ? "s" : "", given);
}

static ferry_status parse_value(parser *p) {
    const fy_token token = take(p);
    const char *text = text_of(p, token);
    if (*text == '-' || *text == '+' || *text == '~') {
        FY_TRY(parse_from(p, SIGN));
        const int operation = *text == '-' ? FY_NEGATIVE : *text == '+' ? FY_POSITIVE : FY_INVERT;
        return add(
            p, &(fy_term){
                   .kind = FY_CALL, .token = token, .which = operation, .argument = {p->value}});
    }
    if (*text == '(') {
        FY_TRY(parse_from(p, COMPARISON));
        return close_parenthesis(p, token);
    }
    if (fy_starts_number(text)) {
        fy_term literal = {.kind = FY_LITERAL, .token = token};
        FY_TRY(fy_read_number(p->syntax, &literal));
        return add(p, &literal);
    }
    if (!fy_is_letter(*text)) return unexpected(p, token, "a value");
    return spells(p, p->token, "(") ? parse_call(p, token) : parse_name(p, token);
}

static precedence next_operator(const parser *p, fy_operation *operation) {
    static const precedence levels[FY_OPERATION_COUNT] = {[FY_EQUAL] = COMPARISON,
                                                          [FY_NOT_EQUAL] = COMPARISON,
                                                          [FY_LESS] = COMPARISON,
                                                          [FY_LESS_EQUAL] = COMPARISON,
                                                          [FY_GREATER] = COMPARISON,
                                                          [FY_GREATER_EQUAL] = COMPARISON,
                                                          [FY_OR] = OR,
                                                          [FY_XOR] = XOR,
                                                          [FY_AND] = AND,
                                                          [FY_LEFT_SHIFT] = SHIFT,
                                                          [FY_RIGHT_SHIFT] = SHIFT,
                                                          [FY_ADD] = SUM,
                                                          [FY_SUBTRACT] = SUM,
                                                          [FY_MULTIPLY] = PRODUCT,
                                                          [FY_DIVIDE] = PRODUCT,
                                                          [FY_FLOOR_DIVIDE] = PRODUCT,
                                                          [FY_REMAINDER] = PRODUCT,
                                                          [FY_POWER] = POWER};
    const char *text = text_of(p, p->token);
    const bool is_sign = *text && strchr("+-*/%<>=!&|^", *text);
    if (!is_sign || !fy_find_operation(text, (size_t)p->token.length, operation)) return NOT_BINARY;
    return levels[*operation];
}

static ferry_status parse_from(parser *p, precedence least) {
    if (p->depth++ > FY_MOST_NESTING)
        return MISTAKE(p, p->token, "is nested deeper than the limit of %d", FY_MOST_NESTING);
    FY_TRY(parse_value(p));
    fy_operation operation = FY_ADD;
    for (precedence level, earlier = NOT_BINARY; (level = next_operator(p, &operation)) >= least;
         earlier = level) {
        fy_term term = {
            .kind = FY_CALL, .token = take(p), .which = (int)operation, .argument = {p->value}};
        if (level == COMPARISON && earlier == COMPARISON)
            return MISTAKE(p, term.token, "follows another comparison; write (a < b) & (b < c)");
        FY_TRY(parse_from(p, level == POWER ? SIGN : level + 1));
        term.argument[1] = p->value;
        FY_TRY(add(p, &term));
    }
    p->depth--;
    return FERRY_OK;
}

static ferry_status parse_reduction(parser *p) {
    const fy_token name = take(p), opening = take(p);
    p->syntax->reduction_token = name;
    FY_TRY(parse_from(p, COMPARISON));
    if (spells(p, p->token, ","))
        return MISTAKE(p, name,
                       "takes 1 argument, and reduces the axes where dst has length 1; "
                       "minimum and maximum take 2");
    FY_TRY(close_parenthesis(p, opening));
    if (p->token.length == 0) return FERRY_OK;
    return MISTAKE(p, name, "is a reduction, which must be the outermost call");
}

static bool comes_second(const parser *p, const char *word) {
    return spells(p, fy_next_token(p->syntax->text, p->token.start + p->token.length), word);
}

/* With no ';' to follow, the '=' is more likely a mistake for '=='. */
static bool starts_definition(const parser *p) {
    const char *text = text_of(p, p->token);
    return fy_is_letter(*text) && comes_second(p, "=") && strchr(text, ';');
}

static ferry_status parse_definition(parser *p) {
    const fy_token name = take(p);
    if (p->definitions == FY_MOST_DEFINITIONS)
        return MISTAKE(p, name, "is beyond the limit of %d definitions", FY_MOST_DEFINITIONS);
    take(p);
    FY_TRY(parse_from(p, COMPARISON));
    p->syntax->definition[p->definitions++] = (fy_definition){name, p->value, false};
    return accept(p, ";") ? FERRY_OK : unexpected(p, p->token, "an operator or ';'");
}

static ferry_status parse_result(parser *p) {
    p->syntax->reduction = comes_second(p, "(") ? reduction_named(p, p->token) : FY_NO_REDUCTION;
    if (p->syntax->reduction != FY_NO_REDUCTION) return parse_reduction(p);
    FY_TRY(parse_from(p, COMPARISON));
    return p->token.length == 0 ? FERRY_OK : unexpected(p, p->token, "an operator");
}

ferry_status fy_parse(fy_syntax *syntax, const char *text, const ferry_operand *operands,
                      int count) {
    if (strnlen(text, FY_MOST_FORMULA_BYTES + 1) > FY_MOST_FORMULA_BYTES)
        return FY_FAIL(FERRY_BAD_ARGUMENT, "the formula is longer than the limit of %d bytes",
                       FY_MOST_FORMULA_BYTES);
    parser p = {syntax, operands, count, 0, fy_next_token(text, 0), 0, 0};
    syntax->text = text;
    syntax->used = 0;
    syntax->count = 0;
    while (starts_definition(&p)) FY_TRY(parse_definition(&p));
    FY_TRY(parse_result(&p));
    for (int i = 0; i < p.definitions; i++)
        if (!syntax->definition[i].is_used)
            return MISTAKE(&p, syntax->definition[i].name, "is defined, but never used");
    return FERRY_OK;
}
