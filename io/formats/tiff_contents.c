/* libtiff takes ten times as long to parse a directory as it takes to find the next. So the chain
 * is followed here, and Ferry's threads parse its directories. */
#include "tiff_contents.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_PAGES = 1 << 20, PAGES_IN_A_TASK = 64 };

static ferry_status add_page(tiff_contents *contents, int64_t directory) {
    const char *name = contents->handle.name;
    const int64_t count = contents->count;
    /* A chain that goes round meets the page halfway along it again. */
    if (count > 0 && contents->pages[count / 2].directory == directory)
        return IO_FAIL("%s is damaged: its pages go round in a circle", name);
    if (count == MOST_PAGES) return IO_FAIL("%s has more than 2^20 pages, the limit", name);
    if ((count & (count - 1)) == 0) { /* the list doubles at each power of two */
        tiff_page *more = reallocarray(contents->pages, 2 * (size_t)count + 1, sizeof *more);
        if (!more) return IO_NO_MEMORY(name);
        contents->pages = more;
    }
    contents->pages[contents->count++].directory = directory;
    return FERRY_OK;
}

/* A directory has a count, that many entries, and the offset of the next. */
static ferry_status follow_chain(tiff_contents *contents, io_source *source) {
    const bool is_big_endian = *source->head == 'M';
    const int word = contents->handle.word, count_bytes = word == 8 ? 8 : 2,
              entry_bytes = 4 + 2 * word;
    for (int64_t link = word;;) {
        char number[8];
        IO_TRY(io_read(source, number, word, link));
        const int64_t directory = (int64_t)io_load(number, word, is_big_endian);
        if (directory == 0)
            return contents->count
                       ? FERRY_OK
                       : IO_FAIL("%s has no pages; perhaps it was never finished", source->name);
        IO_TRY(io_read(source, number, count_bytes, directory));
        IO_TRY(add_page(contents, directory));
        link = directory + count_bytes +
               (int64_t)(io_load(number, count_bytes, is_big_endian) & UINT32_MAX) * entry_bytes;
    }
}

static ferry_status parse_pages(tiff_handle *handle, tiff_page *page, const tiff_page *end) {
    for (; page < end; page++) {
        IO_TRY(tiff_go_to(handle, page->directory));
        if (strstr(handle->complaint.text, "IO error")) return tiff_refuse(handle);
        *handle->complaint.text = '\0';
        IO_TRY(tiff_describe_page(handle, page));
        IO_TRY(tiff_locate_page(handle, page));
    }
    return FERRY_OK;
}

static ferry_status parse_task(int64_t task, void *scratch, void *user) {
    tiff_contents *contents = user;
    const int64_t first = task * PAGES_IN_A_TASK;
    tiff_handle handle;
    IO_TRY(tiff_open(&handle, contents->handle.descriptor, contents->handle.size,
                     contents->handle.name));
    const ferry_status status =
        parse_pages(&handle, contents->pages + first,
                    contents->pages + io_min(first + PAGES_IN_A_TASK, contents->count));
    tiff_close(&handle);
    return status;
}

ferry_status tiff_read_contents(tiff_contents *contents, io_source *source) {
    IO_TRY(io_spool(source));
    IO_TRY(tiff_open(&contents->handle, source->descriptor, source->size, source->name));
    IO_TRY(follow_chain(contents, source));
    return ferry_run_tasks(parse_task, io_ceil_div(contents->count, PAGES_IN_A_TASK), 0, contents);
}

void tiff_free_contents(tiff_contents *contents) {
    tiff_close(&contents->handle);
    free(contents->pages);
}
