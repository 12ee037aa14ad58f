/* Scatter and gather, which differ only in direction. */
#include <stdlib.h>

#include "call.h"

typedef struct {
    ferry_shape shape;
    ferry_dtype dtype;
} side;

/* What each rank tells the others. */
typedef struct {
    side part, whole;
    int32_t axis, root, is_column_major;
} claim;

typedef struct {
    call call;
    ferry_view part, whole;
    int axis, root;
    bool scatters;
    claim *claims;
} job;

static void check_own(job *j) {
    call *c = &j->call;
    const int rank = j->part.shape.rank;
    note(c, ferry_check_view(j->part));
    if (c->rank == j->root) note(c, ferry_check_view(j->whole));
    if (j->root < 0 || j->root >= c->size)
        refuse(c, FERRY_OUT_OF_RANGE, "root is %d, but comm has %d ranks", j->root, c->size);
    if (j->axis < -rank || j->axis >= rank)
        refuse(c, FERRY_OUT_OF_RANGE, "axis is %d, but the view has rank %d", j->axis, rank);
    if (j->axis < 0) j->axis += rank;
}

static void check_claims(job *j) {
    call *c = &j->call;
    if (j->axis != j->claims->axis || j->root != j->claims->root)
        refuse(c, FERRY_BAD_ARGUMENT, "axis is %d and root is %d, but on rank 0 they are %d and %d",
               j->axis, j->root, j->claims->axis, j->claims->root);
    const ferry_shape whole = j->claims[j->claims->root].whole.shape, part = j->part.shape;
    if (part.rank != whole.rank)
        refuse(c, FERRY_SHAPE_MISMATCH, "the share has rank %d, but the whole has %d", part.rank,
               whole.rank);
    for (int a = 0; a < part.rank; a++)
        if (a != j->axis && part.dim[a] != whole.dim[a])
            refuse(c, FERRY_SHAPE_MISMATCH,
                   "axis %d has length %" PRId64 " in the share, but %" PRId64 " in the whole", a,
                   part.dim[a], whole.dim[a]);
    uint64_t sum = 0;
    for (int r = 0; r < c->size; r++) sum += (uint64_t)j->claims[r].part.shape.dim[j->axis];
    if (c->rank == c->size - 1 && sum != (uint64_t)whole.dim[j->axis])
        refuse(c, FERRY_SHAPE_MISMATCH,
               "the shares of axis %d add up to %" PRIu64 ", but the whole has %" PRId64, j->axis,
               sum, whole.dim[j->axis]);
}

/* The source's type. */
static ferry_dtype sent_type(const job *j, int rank) {
    return j->scatters ? j->claims[j->root].whole.dtype : j->claims[rank].part.dtype;
}

static void prepare(job *j) {
    call *c = &j->call;
    if (j->scatters) check_destination(c, j->part, sent_type(j, c->rank));
    if (c->rank != j->root) {
        reserve(c, 1, j->part, sent_type(j, c->rank));
        return;
    }
    for (int r = 0; r < c->size; r++) {
        if (r > 0 && sent_type(j, r) == sent_type(j, r - 1)) continue;
        if (!j->scatters) check_destination(c, j->whole, sent_type(j, r));
        reserve(c, 1, j->whole, sent_type(j, r));
    }
}

static void pass(job *j, ferry_view view, ferry_dtype sent, int peer, bool sends) {
    call *c = &j->call;
    if (j->claims[j->root].is_column_major) view = ferry_permute(view, NULL);
    for (int64_t i = 0, count = chunk_count(view.shape, sent); i < count; i++) {
        const ferry_view chunk = chunk_of(view, sent, i);
        const packet p = packet_for(c, 0, chunk, sent);
        if (sends) {
            note(c, ferry_copy(p.view, chunk, NULL));
            note_mpi(c, MPI_Send(p.data, p.bytes, MPI_BYTE, peer, 0, c->comm));
        } else {
            note_mpi(c, MPI_Recv(p.data, p.bytes, MPI_BYTE, peer, 0, c->comm, MPI_STATUS_IGNORE));
            note(c, ferry_copy(chunk, p.view, NULL));
        }
    }
}

/* The root's share may lie within the whole, so it is read first and written last. */
static void serve(job *j) {
    int64_t own_start = 0, start = 0;
    for (int r = 0; r < j->root; r++) own_start += j->claims[r].part.shape.dim[j->axis];
    const ferry_view own =
        ferry_slice(j->whole, j->axis, own_start, own_start + j->part.shape.dim[j->axis], 1);
    if (!j->scatters) note(&j->call, ferry_copy(own, j->part, NULL));
    for (int r = 0; r < j->call.size; r++) {
        const int64_t stop = start + j->claims[r].part.shape.dim[j->axis];
        if (r != j->root)
            pass(j, ferry_slice(j->whole, j->axis, start, stop, 1), sent_type(j, r), r,
                 j->scatters);
        start = stop;
    }
    if (j->scatters) note(&j->call, ferry_copy(j->part, own, NULL));
}

static ferry_status run_steps(job *j) {
    call *c = &j->call;
    check_own(j);
    if (agree(c) != FERRY_OK) return c->first.status;
    const claim own = {{j->part.shape, j->part.dtype},
                       {j->whole.shape, j->whole.dtype},
                       j->axis,
                       j->root,
                       c->rank == j->root && is_column_major(j->whole)};
    note_mpi(c,
             MPI_Allgather(&own, sizeof own, MPI_BYTE, j->claims, sizeof own, MPI_BYTE, c->comm));
    check_claims(j);
    if (agree(c) != FERRY_OK) return c->first.status;
    prepare(j);
    if (agree(c) != FERRY_OK) return c->first.status;
    if (c->rank == j->root)
        serve(j);
    else
        pass(j, j->part, sent_type(j, c->rank), j->root, !j->scatters);
    return agree(c);
}

static ferry_status run(job j, const char *function, MPI_Comm comm) {
    ferry_status status = begin_call(&j.call, function, comm);
    if (status != FERRY_OK) return status;
    j.claims = calloc((size_t)j.call.size, sizeof *j.claims);
    if (!j.claims) refuse(&j.call, FERRY_NO_MEMORY, "no memory");
    status = j.claims ? run_steps(&j) : agree(&j.call);
    free(j.claims);
    return status;
}

ferry_status ferry_mpi_scatter(ferry_view dst, ferry_view src, int axis, int root, MPI_Comm comm) {
    return run((job){.part = dst, .whole = src, .axis = axis, .root = root, .scatters = true},
               __func__, comm);
}

ferry_status ferry_mpi_gather(ferry_view dst, ferry_view src, int axis, int root, MPI_Comm comm) {
    return run((job){.part = src, .whole = dst, .axis = axis, .root = root}, __func__, comm);
}
