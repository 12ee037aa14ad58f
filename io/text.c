#include "text.h"

#include <inttypes.h>
#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* glibc has one such object for all callers, so there is nothing to free. */
static locale_t plain_locale(void) { return newlocale(LC_ALL_MASK, "C", NULL); }

static bool print(char *text, size_t size, const char *format, va_list arguments) {
    const locale_t own = uselocale(plain_locale());
    const int length = vsnprintf(text, size, format, arguments);
    uselocale(own);
    return (size_t)length < size;
}

bool io_print(char *text, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const bool fits = print(text, size, format, arguments);
    va_end(arguments);
    return fits;
}

bool io_append(char *text, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const bool fits = print(text + strlen(text), size - strlen(text), format, arguments);
    va_end(arguments);
    return fits;
}

double io_parse_real(const char *text, char **end) { return strtod_l(text, end, plain_locale()); }

io_words io_real_words(double number) {
    io_words words;
    for (int digits = 15; digits <= 17; digits++) {
        IO_PRINT(words.text, "%.*g", digits, number);
        if (io_parse_real(words.text, NULL) == number) break;
    }
    return words;
}

double io_widen(float number) {
    for (int digits = 6; digits <= 9; digits++) {
        char text[32];
        IO_PRINT(text, "%.*g", digits, number);
        const double wide = io_parse_real(text, NULL);
        if ((float)wide == number) return wide;
    }
    return number;
}

io_words io_shape_words(ferry_shape shape) {
    io_words words = {"("};
    for (int a = 0; a < shape.rank; a++)
        IO_APPEND(words.text, "%s%" PRId64, a ? ", " : "", shape.dim[a]);
    IO_APPEND(words.text, "%s)", shape.rank == 1 ? "," : "");
    return words;
}

void io_add_to_list(io_words *list, const char *item, const char *note) {
    if (!IO_APPEND(list->text, note ? "%s%s (%s)" : "%s%s", *list->text ? ", " : "", item, note))
        memcpy(list->text + sizeof list->text - sizeof "...", "...", sizeof "...");
}

bool io_has_ending(const char *name, size_t length, const char *endings) {
    while (length > 1 && name[length - 1] == '/') length--;
    for (size_t own; (own = strcspn(endings, " ")); endings += own + (endings[own] == ' '))
        if (own <= length && strncasecmp(name + length - own, endings, own) == 0) return true;
    return false;
}

io_words io_descriptor_path(int descriptor) {
    io_words path;
    IO_PRINT(path.text, "/dev/fd/%d", descriptor);
    return path;
}
