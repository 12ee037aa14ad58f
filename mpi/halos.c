/* Halos, one axis after another. A face spans the other axes' halos, which fills the corners. */
#include "call.h"

enum { LONG_ROW = 64 };

typedef struct {
    ferry_shape shape;
    ferry_dtype dtype;
    int64_t width[FERRY_MAX_RANK];
} claim;

typedef struct {
    call call;
    ferry_view array;
    claim own;
    int axes;
    int neighbour[FERRY_MAX_RANK][2];
    /* The least over all ranks: each axis's interior, then whether the array is column-major. */
    int64_t least[FERRY_MAX_RANK + 1];
} job;

static void check_own(job *j, const int64_t *widths) {
    call *c = &j->call;
    const ferry_shape shape = j->array.shape;
    note(c, ferry_check_view(j->array));
    check_destination(c, j->array, j->array.dtype);
    if (!widths) refuse(c, FERRY_BAD_ARGUMENT, "widths is null");
    if (j->axes > shape.rank)
        refuse(c, FERRY_SHAPE_MISMATCH, "comm has %d dimensions, but the array has rank %d",
               j->axes, shape.rank);
    for (int a = 0; widths && a < j->axes && c->first.status == FERRY_OK; a++) {
        j->own.width[a] = widths[a];
        if (widths[a] < 0 || (widths[a] > 0 && widths[a] > (shape.dim[a] - 1) / 2))
            refuse(c, FERRY_OUT_OF_RANGE,
                   "widths[%d] is %" PRId64 ", which leaves no interior in the length %" PRId64, a,
                   widths[a], shape.dim[a]);
        else
            j->least[a] = shape.dim[a] - 2 * widths[a];
    }
    j->least[FERRY_MAX_RANK] = c->first.status == FERRY_OK && is_column_major(j->array);
}

static void compare_with_neighbour(job *j, int axis) {
    call *c = &j->call;
    int *peer = j->neighbour[axis];
    note_mpi(c, MPI_Cart_shift(c->comm, axis, 1, &peer[0], &peer[1]));
    claim other = j->own;
    note_mpi(c, MPI_Sendrecv(&j->own, sizeof other, MPI_BYTE, peer[1], 0, &other, sizeof other,
                             MPI_BYTE, peer[0], 0, c->comm, MPI_STATUS_IGNORE));
    if (other.dtype != j->own.dtype)
        refuse(c, FERRY_TYPE_MISMATCH, "the array is %s, but on rank %d it is %s",
               ferry_dtype_name(j->own.dtype), peer[0], ferry_dtype_name(other.dtype));
    if (other.shape.rank != j->own.shape.rank)
        refuse(c, FERRY_SHAPE_MISMATCH, "the array has %d axes, but on rank %d it has %d",
               j->own.shape.rank, peer[0], other.shape.rank);
    for (int a = 0; a < j->own.shape.rank; a++) {
        if (other.width[a] != j->own.width[a])
            refuse(c, FERRY_BAD_ARGUMENT,
                   "widths[%d] is %" PRId64 ", but on rank %d it is %" PRId64, a, j->own.width[a],
                   peer[0], other.width[a]);
        if (a != axis && other.shape.dim[a] != j->own.shape.dim[a])
            refuse(c, FERRY_SHAPE_MISMATCH,
                   "axis %d has length %" PRId64 ", but on rank %d it has %" PRId64, a,
                   j->own.shape.dim[a], peer[0], other.shape.dim[a]);
    }
}

static ferry_view face(const job *j, int axis, int64_t start, int64_t layers) {
    const ferry_view view = ferry_slice(j->array, axis, start, start + layers, 1);
    return j->least[FERRY_MAX_RANK] ? ferry_permute(view, NULL) : view;
}

/* Two views of one shape and strides, as one with a first axis of 2. */
static ferry_view paired(const ferry_view *two) {
    ferry_view pair = ferry_select(two[0], "None");
    pair.shape.dim[0] = 2;
    pair.stride[0] = (char *)two[1].data - (char *)two[0].data;
    return pair;
}

/* Short rows need a kernel, for which ranks that share a GPU wait their turn. One does both sides.
 */
static void copy_sides(call *c, const int *peer, const ferry_view *dst, const ferry_view *src) {
    const int rank = dst->shape.rank;
    const bool has_short_rows = rank > 0 && dst->shape.dim[rank - 1] < LONG_ROW;
    if (has_short_rows && rank < FERRY_MAX_RANK && peer[0] != MPI_PROC_NULL &&
        peer[1] != MPI_PROC_NULL) {
        note(c, ferry_copy(paired(dst), paired(src), NULL));
        return;
    }
    for (int side = 0; side < 2; side++)
        if (peer[side] != MPI_PROC_NULL) note(c, ferry_copy(dst[side], src[side], NULL));
}

static void swap_chunks(call *c, const int *peer, const ferry_view *out, const ferry_view *in) {
    packet p[4]; /* two that arrive, then two that leave */
    MPI_Request requests[4];
    for (int i = 0; i < 4; i++) p[i] = packet_for(c, i, *in, in->dtype);
    copy_sides(c, peer, (ferry_view[]){p[2].view, p[3].view}, out);
    for (int side = 0; side < 2; side++) {
        note_mpi(c, MPI_Irecv(p[side].data, p->bytes, MPI_BYTE, peer[side], !side, c->comm,
                              &requests[side]));
        note_mpi(c, MPI_Isend(p[2 + side].data, p->bytes, MPI_BYTE, peer[side], side, c->comm,
                              &requests[2 + side]));
    }
    note_mpi(c, MPI_Waitall(4, requests, MPI_STATUSES_IGNORE));
    copy_sides(c, peer, in, (ferry_view[]){p[0].view, p[1].view});
}

/* A halo wider than the thinnest interior takes several rounds, which pass on what has arrived. */
static void exchange_along(job *j, int axis) {
    const int64_t width = j->own.width[axis], end = j->array.shape.dim[axis] - width;
    const int *peer = j->neighbour[axis];
    for (int64_t done = 0, n; done < width; done += n) {
        n = width - done < j->least[axis] ? width - done : j->least[axis];
        const ferry_view out[2] = {face(j, axis, width + done, n),
                                   face(j, axis, end - done - n, n)};
        const ferry_view in[2] = {face(j, axis, width - done - n, n), face(j, axis, end + done, n)};
        if (peer[0] == j->call.rank) {
            note(&j->call, ferry_copy(in[0], out[1], NULL));
            note(&j->call, ferry_copy(in[1], out[0], NULL));
            continue;
        }
        const ferry_dtype sent = j->array.dtype;
        for (int64_t i = 0, count = chunk_count(in->shape, sent); i < count; i++)
            swap_chunks(&j->call, peer,
                        (ferry_view[]){chunk_of(out[0], sent, i), chunk_of(out[1], sent, i)},
                        (ferry_view[]){chunk_of(in[0], sent, i), chunk_of(in[1], sent, i)});
    }
}

ferry_status ferry_mpi_exchange_halos(ferry_view array, const int64_t *widths, MPI_Comm comm) {
    job j = {.array = array, .own = {.shape = array.shape, .dtype = array.dtype}};
    call *c = &j.call;
    int topology = MPI_UNDEFINED;
    const ferry_status status = begin_call(c, __func__, comm);
    if (status != FERRY_OK) return status;
    MPI_Topo_test(c->comm, &topology);
    if (topology == MPI_CART)
        MPI_Cartdim_get(c->comm, &j.axes);
    else
        refuse(c, FERRY_BAD_ARGUMENT, "comm is not Cartesian; make one with MPI_Cart_create");
    check_own(&j, widths);
    if (agree(c) != FERRY_OK) return c->first.status;

    note_mpi(
        c, MPI_Allreduce(MPI_IN_PLACE, j.least, FERRY_MAX_RANK + 1, MPI_INT64_T, MPI_MIN, c->comm));
    for (int a = 0; a < j.axes; a++) {
        compare_with_neighbour(&j, a);
        if (j.neighbour[a][0] != c->rank)
            reserve(c, 4, face(&j, a, 0, j.own.width[a]), array.dtype);
    }
    if (agree(c) != FERRY_OK) return c->first.status;
    for (int a = 0; a < j.axes; a++) exchange_along(&j, a);
    return agree(c);
}
