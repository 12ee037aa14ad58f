/* A source read as text, a character at a time. */
#pragma once

#include "source.h"

typedef struct {
    io_source *source;
    int64_t start, at, end; /* the buffer's offset, and places in it */
    ferry_status status;    /* after a failure, the text has ended */
    char buffer[16 << 10];
} text_reader;

static inline int64_t text_offset(const text_reader *r) { return r->start + r->at; }

static inline void text_seek(text_reader *r, int64_t offset) {
    const bool is_held = offset >= r->start && offset <= r->start + r->end;
    if (!is_held) r->start = offset, r->end = 0;
    r->at = offset - r->start;
}

/* The source must be whole. Gives EOF at its end. */
static inline int text_peek(text_reader *r) {
    if (r->at == r->end && r->status == FERRY_OK) {
        r->start += r->at;
        r->at = 0;
        r->end = io_max(io_min(r->source->size - r->start, sizeof r->buffer), 0);
        if (r->end > 0) r->status = io_read(r->source, r->buffer, r->end, r->start);
    }
    return r->at < r->end && r->status == FERRY_OK ? (unsigned char)r->buffer[r->at] : EOF;
}

static inline int text_next(text_reader *r) {
    const int next = text_peek(r);
    r->at += next != EOF;
    return next;
}

/* Keeps the line's start, without the spaces at its end. False at the end of the text. */
static inline bool text_line(text_reader *r, io_words *line) {
    if (text_peek(r) == EOF) return false;
    size_t length = 0;
    for (int next; (next = text_next(r)) != EOF && next != '\n';)
        if (length + 1 < sizeof line->text) line->text[length++] = (char)next;
    while (length > 0 && (unsigned char)line->text[length - 1] <= ' ') length--;
    line->text[length] = '\0';
    return true;
}
