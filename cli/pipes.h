/* Frames that come from a pipe, or go to one, as they are ready. Each function exits on failure. */
#pragma once

#include "result.h"

/* A length that only the end of a stream will tell. */
enum { UNKNOWN = -1 };

typedef struct {
    input in; /* it has no view */
    int descriptor, axis;
    bool is_raw;
    int64_t consumed; /* bytes of data */
} inflow;

bool is_pipe(const char *name);

/* Reads only the header of a .npy file, or the offset of a raw one. */
inflow inflow_open(const request *r);

/* Reads the next frames of the slowest axis, and returns their number. Where that axis's length is
 * unknown, it waits only for the first, and gives 0 at the end. */
int64_t inflow_read(inflow *from, void *into, int64_t most);

int64_t frame_bytes(const ferry_array_info *info, int axis);

/* Whether the frames of this axis follow each other in a dense array. */
bool has_frames_in_order(const ferry_array_info *info, int axis);

/* A store of .npy or raw values, which takes whole frames of the slowest axis. If their number is
 * unknown, it has as many as an array can have. */
ferry_view outflow_open(const request *r, const input *like, const ferry_array_info *info);

/* `info` now has the number of frames. */
void outflow_close(const request *r, const ferry_array_info *info);
