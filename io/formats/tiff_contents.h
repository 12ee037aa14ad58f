/* All the pages of a TIFF file. */
#pragma once

#include "tiff_library.h"

typedef struct {
    tiff_handle handle;
    tiff_page *pages;
    int64_t count;
    bool is_slice; /* of a folder. Its description may be that of the stack that it came from */
} tiff_contents;

/* Reads all the directories. The descriptor stays the caller's. Free it even if this fails. */
ferry_status tiff_read_contents(tiff_contents *contents, io_source *source);
void tiff_free_contents(tiff_contents *contents);
