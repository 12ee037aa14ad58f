#include "call.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int keyval;

static int close_channel(MPI_Comm comm, int key, void *value, void *extra) {
    channel *closing = value;
    ferry_free(&closing->buffer);
    int error = MPI_Comm_free(&closing->comm);
    free(closing);
    return error;
}

static void create_keyval(void) {
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, close_channel, &keyval, NULL);
}

static ferry_status open_channel(call *c) {
    channel *opened = calloc(1, sizeof *opened);
    if (!opened) refuse(c, FERRY_NO_MEMORY, "no memory");
    ferry_status status = agree(c);
    if (opened && status == FERRY_OK) {
        note_mpi(c, MPI_Comm_dup(c->comm, &opened->comm));
        status = agree(c);
    }
    if (status != FERRY_OK) {
        free(opened);
        return status;
    }
    note_mpi(c, MPI_Comm_set_attr(c->comm, keyval, c->channel = opened));
    return FERRY_OK;
}

ferry_status begin_call(call *c, const char *function, MPI_Comm comm) {
    *c = (call){.function = function, .comm = comm};
    int is_started = 0, is_finished = 0, is_between_groups = 0, has_channel = 0;
    MPI_Initialized(&is_started);
    MPI_Finalized(&is_finished);
    if (is_started && !is_finished && comm != MPI_COMM_NULL)
        MPI_Comm_test_inter(comm, &is_between_groups);
    if (!is_started || is_finished || comm == MPI_COMM_NULL || is_between_groups) {
        snprintf(c->first.message, MESSAGE_BYTES, "%s: %s", function,
                 !is_started || is_finished ? "MPI is not running"
                                            : "comm is null, or an intercommunicator");
        return ferry_fail(FERRY_BAD_ARGUMENT, c->first.message);
    }
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_keyval);
    MPI_Comm_rank(comm, &c->rank);
    MPI_Comm_size(comm, &c->size);
    MPI_Comm_get_attr(comm, keyval, &c->channel, &has_channel);
    ferry_status status = has_channel ? FERRY_OK : open_channel(c);
    if (status == FERRY_OK) c->comm = c->channel->comm;
    return status;
}

void refuse(call *c, ferry_status status, const char *format, ...) {
    if (c->first.status != FERRY_OK) return;
    c->first.status = status;
    int used = snprintf(c->first.message, MESSAGE_BYTES, "%s: on rank %d, ", c->function, c->rank);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(c->first.message + used, (size_t)(MESSAGE_BYTES - used), format, arguments);
    va_end(arguments);
}

void note(call *c, ferry_status status) {
    if (status != FERRY_OK) refuse(c, status, "%s", ferry_error());
}

void note_mpi(call *c, int error) {
    if (error == MPI_SUCCESS) return;
    char text[MPI_MAX_ERROR_STRING];
    MPI_Error_string(error, text, &(int){0});
    refuse(c, FERRY_DEVICE_FAILED, "MPI failed: %s", text);
}

ferry_status agree(call *c) {
    int lowest = c->first.status == FERRY_OK ? c->size : c->rank;
    note_mpi(c, MPI_Allreduce(MPI_IN_PLACE, &lowest, 1, MPI_INT, MPI_MIN, c->comm));
    if (lowest < c->size) MPI_Bcast(&c->first, sizeof c->first, MPI_BYTE, lowest, c->comm);
    return c->first.status == FERRY_OK ? FERRY_OK : ferry_fail(c->first.status, c->first.message);
}

void check_destination(call *c, ferry_view dst, ferry_dtype from) {
    static const ferry_c128 any;
    const ferry_view one = ferry_wrap(&any, from, FERRY_SHAPE(), FERRY_ROW_MAJOR, FERRY_HOST);
    char route[1];
    note(c, ferry_explain(dst, ferry_broadcast(one, dst.shape), route, sizeof route));
}

ferry_status ferry_mpi_place(ferry_place *place, MPI_Comm comm) {
    call c;
    ferry_status status = begin_call(&c, __func__, comm);
    if (status != FERRY_OK) return status;
    MPI_Comm node = MPI_COMM_NULL;
    int local_rank = 0;
    note_mpi(&c, MPI_Comm_split_type(c.comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
    if (node != MPI_COMM_NULL) {
        MPI_Comm_rank(node, &local_rank);
        MPI_Comm_free(&node);
    }
    ferry_place usual = FERRY_AUTO;
    note(&c, ferry_resolve_place(&usual));
    const char *setting = getenv("FERRY_DEVICE");
    const bool is_settled = usual < FERRY_GPU(0) || (setting && strchr(setting, ':'));
    if (place)
        *place = is_settled ? usual : FERRY_GPU(local_rank % ferry_gpu_count());
    else
        refuse(&c, FERRY_BAD_ARGUMENT, "place is null");
    return agree(&c);
}
