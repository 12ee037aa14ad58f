/* Compiling a kernel's source with NVRTC, which is loaded on first use, or finding it on disk. */
#pragma once

#include "system/disk_cache.h"
#include "view/error.h"

/* Machine code for a card of this architecture, such as 90. Its data is for free(). */
ferry_status fy_compile(const char *source, int architecture, fy_bytes *code);
