#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "npy.h"
#include "output.h"

void npy_write(const char *path, ferry_view array, ferry_layout layout) {
    enum { PREFIX_BYTES = 10, ALIGNMENT = 64 };
    char header[512] = NPY_MAGIC "\x01";
    size_t used = PREFIX_BYTES;
    used += (size_t)snprintf(header + used, sizeof header - used,
                             "{'descr': '%c%c%zu', 'fortran_order': %s, 'shape': (",
                             NPY_NATIVE_ORDER, npy_kind(array.dtype), ferry_dtype_size(array.dtype),
                             layout == FERRY_COL_MAJOR ? "True" : "False");
    for (int a = 0; a < array.shape.rank; a++)
        used += (size_t)snprintf(header + used, sizeof header - used, "%" PRId64 ", ",
                                 array.shape.dim[a]);
    used += (size_t)snprintf(header + used, sizeof header - used, ")}");
    size_t total = (used / ALIGNMENT + 1) * ALIGNMENT;
    memset(header + used, ' ', total - used);
    header[total - 1] = '\n';
    header[PREFIX_BYTES - 2] = (char)((total - PREFIX_BYTES) & 0xff);
    header[PREFIX_BYTES - 1] = (char)((total - PREFIX_BYTES) >> 8);

    output_open(path);
    output_write(header, total);
    output_write(array.data, npy_bytes(array.dtype, array.shape));
    output_commit();
}
