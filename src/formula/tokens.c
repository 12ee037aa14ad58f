#include "formula/tokens.h"

#include <errno.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What editors and web pages put between words. The last two are a no-break space and a BOM. */
static int space_bytes(const char *text) {
    static const char *const spaces[] = {" ", "\t", "\n", "\r", "\xc2\xa0", "\xef\xbb\xbf"};
    if (*text > ' ') return 0;
    for (size_t i = 0; i < sizeof spaces / sizeof *spaces; i++)
        if (strncmp(text, spaces[i], strlen(spaces[i])) == 0) return (int)strlen(spaces[i]);
    return 0;
}

static bool is_hexadecimal(const char *number) {
    return number[0] == '0' && (number[1] | 0x20) == 'x';
}

static bool continues_word(const char *word, const char *at) {
    if (fy_is_digit(*at) || (fy_is_letter(*at) && !space_bytes(at))) return true;
    if (!fy_starts_number(word)) return false;
    const bool follows_e = (at[-1] | 0x20) == 'e' && !is_hexadecimal(word);
    return *at == '.' || (follows_e && (*at == '+' || *at == '-'));
}

fy_token fy_next_token(const char *text, int start) {
    static const char pairs[][2] = {"**", "//", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||"};
    for (int bytes; (bytes = space_bytes(text + start)) > 0;) start += bytes;
    const char *word = text + start, *end = word + (*word != '\0');
    if (fy_is_letter(*word) || fy_starts_number(word))
        while (continues_word(word, end)) end++;
    else
        for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
            if (word[0] == pairs[i][0] && word[1] == pairs[i][1]) end = word + 2;
    return (fy_token){(int16_t)start, (int16_t)(end - word)};
}

/* The program's locale may write a comma for the point. */
static double read_real(const char *text, char **end) {
    const locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    const double value = strtod_l(text, end, plain);
    freelocale(plain);
    return value;
}

ferry_status fy_read_number(const fy_syntax *syntax, fy_term *literal) {
    const char *text = syntax->text + literal->token.start, *end = text + literal->token.length;
    char *stop = NULL;
    errno = 0;
    const uint64_t whole = strtoull(text, &stop, is_hexadecimal(text) ? 16 : 10);
    if (stop == end && errno == 0) {
        literal->dtype = FERRY_U64;
        literal->value.bits[0] = whole;
        return FERRY_OK;
    }
    const double real = read_real(text, &stop);
    const bool is_imaginary = stop == end - 1 && (*stop | 0x20) == 'j';
    if (stop != end && !is_imaginary)
        return fy_fail_at(syntax, literal->token, FERRY_BAD_ARGUMENT,
                          "is not a number, such as 2, 0.5, 1e-3, 0xff or 1j");
    literal->dtype = is_imaginary ? FERRY_C128 : FERRY_F64;
    memcpy(&literal->value.bits[is_imaginary], &real, sizeof real);
    return FERRY_OK;
}

/* Only ASCII is quoted as it is: a minus sign from a word processor looks just like a hyphen. */
static void quote(const char *word, int length, char *text, size_t size) {
    enum { MOST_QUOTED = 40 };
    size_t used = (size_t)snprintf(text, size, length ? "'" : "the end of the formula");
    for (int i = 0; i < length && used < MOST_QUOTED;) {
        unsigned code = (unsigned char)word[i++];
        if (code >= 0xc0) code &= code >= 0xf0 ? 0x07 : code >= 0xe0 ? 0x0f : 0x1f;
        for (; i < length && (word[i] & 0xc0) == 0x80; i++) code = code << 6 | (word[i] & 0x3f);
        const bool is_plain = code >= ' ' && code <= '~';
        used += (size_t)snprintf(text + used, size - used, is_plain ? "%c" : "<U+%04X>", code);
    }
    if (length) snprintf(text + used, size - used, used < MOST_QUOTED ? "'" : "...'");
}

ferry_status fy_fail_at(const fy_syntax *syntax, fy_token token, ferry_status status,
                        const char *format, ...) {
    int column = 1;
    for (int i = 0; i < token.start; i++) column += (syntax->text[i] & 0xc0) != 0x80;
    char quoted[64], cause[256];
    quote(syntax->text + token.start, token.length, quoted, sizeof quoted);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return FY_FAIL(status, "column %d: %s %s", column, quoted, cause);
}
