/* What stands around one array in a .mat file of version 5. matio cannot write such a file in
 * pieces, and does not notice a full disk. */
#pragma once

#include "form.h"

/* Version 7.3 has the same header. */
void write_mat_header(const char *text, uint16_t version);

bool fits_version_5(const form *f);

/* Gives the offsets of the real and the imaginary parts. */
void begin_version_5(const form *f, const char *variable, int64_t start[2]);

/* Returns the offset of its end. */
int64_t end_version_5_plane(const form *f, int64_t start, bool has_another);
