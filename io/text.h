/* Text for messages and headers. */
#pragma once

#include <ferry/ferry.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct {
    char text[320];
} io_words;

/* Fills an array of characters, and cuts what does not fit. */
#define IO_PRINT(array, ...) io_print(array, sizeof(array), __VA_ARGS__)
#define IO_APPEND(array, ...) io_append(array, sizeof(array), __VA_ARGS__)

/* Numbers are written with a point, whatever the program's locale. False if the text was cut. */
__attribute__((format(printf, 3, 4))) bool io_print(char *text, size_t size, const char *format,
                                                    ...);
__attribute__((format(printf, 3, 4))) bool io_append(char *text, size_t size, const char *format,
                                                     ...);

/* strtod, in the same way. */
double io_parse_real(const char *text, char **end);

/* The shortest decimal that reads back as the same number. */
io_words io_real_words(double number);

/* The double whose shortest decimal is the float's, so that a spacing of 0.1 stays 0.1. */
double io_widen(float number);

/* As Python writes a tuple. */
io_words io_shape_words(ferry_shape shape);

/* Adds to a list with commas, which ends in dots once it is full. `note` may be null. */
void io_add_to_list(io_words *list, const char *item, const char *note);

/* `endings` has spaces between them, as in ".tif .tiff". Case does not count. */
bool io_has_ending(const char *name, size_t length, const char *endings);

io_words io_descriptor_path(int descriptor);
