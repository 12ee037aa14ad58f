#include "json.h"

#include <stdlib.h>
#include <string.h>

static bool is_in_word(char c) { return c && strchr("+-.0123456789INaefilnrstuyE", c); }

static bool needs_quotes(const char *word, size_t length) {
    const size_t sign = *word == '-';
    size_t digits = 0;
    while (sign + digits < length && word[sign + digits] >= '0' && word[sign + digits] <= '9')
        digits++;
    return (length > sign + 2 && strchr("NI", word[sign])) ||
           (digits >= 19 && sign + digits == length);
}

json_t *json_parse_python(const char *text, size_t length, io_words *problem) {
    const char *end = text + length;
    if (length >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0) text += 3;
    char *strict = malloc(2 * length + 1), *to = strict;
    for (bool is_in_string = false; strict && text < end;) {
        size_t own = is_in_string && *text == '\\' && text + 1 < end ? 2 : 1;
        is_in_string ^= *text == '"';
        while (!is_in_string && is_in_word(*text) && text + own < end && is_in_word(text[own]))
            own++;
        const bool is_quoted = !is_in_string && needs_quotes(text, own);
        if (is_quoted) *to++ = '"';
        to = mempcpy(to, text, own);
        if (is_quoted) *to++ = '"';
        text += own;
    }
    json_error_t error = {.text = "no memory"};
    json_t *root =
        strict ? json_loadb(strict, (size_t)(to - strict), JSON_ALLOW_NUL, &error) : NULL;
    if (!root && problem) IO_PRINT(problem->text, "%s", error.text);
    free(strict);
    return root;
}

const char *json_text_of(const json_t *object, const char *key, const char *usual) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : usual;
}

bool json_to_shape(const json_t *list, ferry_shape *shape) {
    if (!json_is_array(list) || json_array_size(list) > FERRY_MAX_RANK) return false;
    *shape = (ferry_shape){.rank = (int32_t)json_array_size(list)};
    for (int a = 0; a < shape->rank; a++) {
        const json_t *length = json_array_get(list, (size_t)a);
        shape->dim[a] = json_integer_value(length);
        if (!json_is_integer(length) || shape->dim[a] < 0) return false;
    }
    return true;
}

void json_read_spacing(const json_t *object, ferry_array_info *info) {
    const json_t *spacing = json_object_get(object, "spacing");
    for (int a = 0; a < info->shape.rank && json_array_size(spacing) == (size_t)info->shape.rank;
         a++)
        io_set_spacing(info, a, json_number_value(json_array_get(spacing, (size_t)a)),
                       json_text_of(object, "spacing_unit", ""));
}
