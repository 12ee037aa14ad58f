/* One collective call. A rank that has failed goes on with the protocol, so that none hangs. */
#pragma once

#include <ferry/mpi.h>
#include <inttypes.h>
#include <stdbool.h>

enum { MESSAGE_BYTES = 600 };

/* What Ferry keeps with a communicator, until that is freed. */
typedef struct {
    MPI_Comm comm; /* a duplicate, whose messages cannot meet the program's */
    ferry_view buffer;
} channel;

typedef struct {
    ferry_status status;
    char message[MESSAGE_BYTES];
} verdict;

typedef struct {
    const char *function;
    channel *channel;
    MPI_Comm comm;
    int rank, size;
    verdict first; /* this rank's first failure */
} call;

ferry_status begin_call(call *c, const char *function, MPI_Comm comm);

/* Each records a failure, unless there is an earlier one. */
void note(call *c, ferry_status status);
void note_mpi(call *c, int error);
__attribute__((format(printf, 3, 4))) void refuse(call *c, ferry_status status, const char *format,
                                                  ...);

/* Gives every rank the lowest failed rank's failure. */
ferry_status agree(call *c);

/* Notes whatever would make ferry_copy refuse to write that type into the view. */
void check_destination(call *c, ferry_view dst, ferry_dtype from);

/* Makes the buffer fit `count` chunks of such a view. */
void reserve(call *c, int count, ferry_view view, ferry_dtype sent);

/* Views travel in row-major chunks, which depend only on the shape and the type that is sent. */
int64_t chunk_count(ferry_shape shape, ferry_dtype sent);
ferry_view chunk_of(ferry_view view, ferry_dtype sent, int64_t index);

typedef struct {
    ferry_view view;
    void *data; /* valid even if the view has failed */
    int bytes;
} packet;

packet packet_for(const call *c, int position, ferry_view chunk, ferry_dtype sent);

/* Such views travel with their axes reversed, so that packing need not transpose. */
bool is_column_major(ferry_view view);
