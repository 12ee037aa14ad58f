/* Pageable host memory. */
#pragma once

#include "backend/table.h"

/* Aligned for any vector, and released with free(). */
ferry_status fy_allocate_host(int64_t bytes, char **memory);

/* Maps a large destination that has never been touched, on all threads: faults taken one page at a
 * time would cost several times as much as the copy. It asks for no huge pages, since that would
 * split the caller's mapping, which mremap then refuses. */
void fy_map_pages(const fy_move *move);

/* The same on most of the threads, ahead of a download that the others unpack. */
void fy_start_mapping_pages(fy_mapping_job *job, const fy_move *move);
