/* The words of a formula: names, numbers and signs. */
#pragma once

#include "formula/parse.h"

/* Bytes beyond ASCII are letters, since a Python name may be Greek. */
static inline bool fy_is_letter(char c) {
    return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || (unsigned char)c >= 0x80;
}

static inline bool fy_is_digit(char c) { return c >= '0' && c <= '9'; }

static inline bool fy_starts_number(const char *text) {
    return fy_is_digit(text[0]) || (text[0] == '.' && fy_is_digit(text[1]));
}

/* The next token from `start` on. Its length is 0 at the end of the text. */
fy_token fy_next_token(const char *text, int start);

/* Sets a literal's type and value from its token. */
ferry_status fy_read_number(const fy_syntax *syntax, fy_term *literal);
