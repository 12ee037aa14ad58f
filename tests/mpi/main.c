/* Runs under mpirun, on any number of ranks. Every rank draws the same random numbers, and each
 * element's right value follows from its global position. */
#include <ferry/mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define OK(call) EXPECT((call) == FERRY_OK)
#define REFUSED(call, status, words) EXPECT((call) == (status) && strstr(ferry_error(), words))

enum { UNTOUCHED = -1 };
static int rank, ranks;
static ferry_place place;
static unsigned shared_seed = 1, own_seed;

static void expect(bool holds, const char *text, int line) {
    if (holds) return;
    fprintf(stderr, "rank %d, line %d: %s\n%s\n", rank, line, text, ferry_error());
    exit(1);
}

static int shared_below(int limit) { return rand_r(&shared_seed) / 16 % limit; }
static int own_below(int limit) { return rand_r(&own_seed) / 16 % limit; }

/* Any layout and place, different on each rank, beside a plain copy on the host. */
typedef struct {
    ferry_view owner, view, plain;
    int32_t *values;
    int64_t count;
} array;

static array array_create(ferry_shape shape, ferry_dtype dtype) {
    const ferry_layout layouts[] = {FERRY_ROW_MAJOR, FERRY_COL_MAJOR,
                                    FERRY_COL_MAJOR | FERRY_PITCHED};
    array a = {.owner = ferry_alloc(dtype, shape, layouts[own_below(3)],
                                    own_below(4) ? place : FERRY_HOST),
               .plain = ferry_alloc(FERRY_I32, shape, FERRY_ROW_MAJOR, FERRY_HOST),
               .count = 1};
    a.view = own_below(3) ? a.owner : ferry_flip(a.owner, own_below(shape.rank));
    a.values = a.plain.data;
    for (int d = 0; d < shape.rank; d++) a.count *= shape.dim[d];
    OK(ferry_fill(a.view, UNTOUCHED, NULL));
    return a;
}

static void array_free(array *a) {
    ferry_free(&a->owner);
    ferry_free(&a->plain);
}

/* Where a rank's array lies in the global one. */
typedef struct {
    int64_t start[3], total[3], width[3];
    int is_periodic[3];
} window;

static int32_t value_at(const array *a, const window *w, int64_t i, bool has_halo) {
    int64_t value = 0;
    for (int d = a->plain.shape.rank - 1; d >= 0; i /= a->plain.shape.dim[d--]) {
        const int64_t n = a->plain.shape.dim[d], local = i % n - w->width[d];
        int64_t at = w->start[d] + local;
        if (w->is_periodic[d]) at = (at + 99 * w->total[d]) % w->total[d];
        if (at < 0 || at >= w->total[d]) return UNTOUCHED;
        if (!has_halo && (local < 0 || local >= n - 2 * w->width[d])) return UNTOUCHED;
        value = value * w->total[d] + at;
    }
    return (int32_t)value;
}

static void write_values(array *a, const window *w) {
    for (int64_t i = 0; i < a->count; i++) a->values[i] = value_at(a, w, i, false);
    OK(ferry_copy(a->view, a->plain, NULL));
}

static void check_values(array *a, const window *w) {
    OK(ferry_copy(a->plain, a->view, NULL));
    for (int64_t i = 0; i < a->count; i++) EXPECT(a->values[i] == value_at(a, w, i, true));
}

static void scatter_and_gather(void) {
    const int axes = 1 + shared_below(3), axis = shared_below(axes), root = shared_below(ranks);
    window own = {.start = {0}};
    ferry_shape part = {axes, {0}}, whole = part;
    for (int d = 0; d < axes; d++) part.dim[d] = own.total[d] = d == axis ? 0 : 1 + shared_below(6);
    for (int r = 0; r < ranks; r++) {
        const int length = shared_below(5);
        if (r == rank) own.start[axis] = own.total[axis], part.dim[axis] = length;
        own.total[axis] += length;
    }
    memcpy(whole.dim, own.total, sizeof own.total);
    window all = own;
    all.start[axis] = 0;
    array source = array_create(whole, FERRY_I16), result = array_create(whole, FERRY_F32);
    array share = array_create(part, own_below(2) ? FERRY_I32 : FERRY_F64);
    write_values(&source, &all);
    OK(ferry_mpi_scatter(share.view, rank == root ? source.view : (ferry_view){0},
                         axis - axes * own_below(2), root, MPI_COMM_WORLD));
    check_values(&share, &own);
    OK(ferry_mpi_gather(result.view, share.view, axis, root, MPI_COMM_WORLD));
    if (rank == root) check_values(&result, &all);
    array_free(&source);
    array_free(&share);
    array_free(&result);
}

/* A long last axis makes faces of several chunks. */
static void halos(int64_t last_length) {
    const int axes = last_length ? 2 : 1 + shared_below(3),
              cut = last_length ? 1 : 1 + shared_below(axes);
    int grid[3] = {1, 1, 1}, at[3] = {0};
    for (int left = ranks, factor = 2; left > 1; factor += left % factor != 0)
        if (left % factor == 0) grid[shared_below(cut)] *= factor, left /= factor;
    window w = {.start = {0}};
    for (int d = 0; d < cut; d++)
        w.is_periodic[d] = shared_below(2), w.width[d] = last_length ? 1 : shared_below(6);
    MPI_Comm comm;
    MPI_Cart_create(MPI_COMM_WORLD, cut, grid, w.is_periodic, 0, &comm);
    MPI_Cart_coords(comm, rank, cut, at);
    ferry_shape shape = {axes, {0}};
    for (int d = 0; d < axes; d++)
        for (int i = 0; i < grid[d]; i++) {
            const int64_t length = last_length ? (d ? last_length : 1) : 1 + shared_below(6);
            if (i == at[d]) w.start[d] = w.total[d], shape.dim[d] = length + 2 * w.width[d];
            w.total[d] += length;
        }
    array a = array_create(shape, FERRY_F64);
    write_values(&a, &w);
    OK(ferry_mpi_exchange_halos(a.view, w.width, comm));
    check_values(&a, &w);
    array_free(&a);
    MPI_Comm_free(&comm);
}

/* Only the last rank is at fault. */
static void refusals(void) {
    const bool errs = rank == ranks - 1;
    MPI_Comm world = MPI_COMM_WORLD, ring;
    MPI_Cart_create(world, 1, &ranks, &(int){1}, 0, &ring);
    array whole = array_create(FERRY_SHAPE(5 * ranks, 4), FERRY_C64),
          part = array_create(FERRY_SHAPE(5, 4), FERRY_C64);
    const ferry_view w = whole.view, p = part.view, real = ferry_index(ferry_parts(p), 2, 0);
    const int64_t one = 1, wide = 3;
    char blamed[32];
    snprintf(blamed, sizeof blamed, "on rank %d", ranks - 1);
    REFUSED(ferry_mpi_scatter(errs ? (ferry_view){0} : p, w, 0, 0, world), FERRY_BAD_ARGUMENT,
            blamed);
    REFUSED(ferry_mpi_scatter(errs ? ferry_read_only(p) : p, w, 0, 0, world), FERRY_READ_ONLY,
            blamed);
    REFUSED(ferry_mpi_scatter(errs ? real : p, w, 0, 0, world), FERRY_TYPE_MISMATCH, "complex");
    REFUSED(ferry_mpi_scatter(p, w, errs ? 2 : 0, 0, world), FERRY_OUT_OF_RANGE, "axis is 2");
    REFUSED(ferry_mpi_gather(w, p, 0, errs ? 9 : 0, world), FERRY_OUT_OF_RANGE, "root is 9");
    REFUSED(ferry_mpi_gather(w, errs ? ferry_select(p, "1:") : p, 0, 0, world),
            FERRY_SHAPE_MISMATCH, "add up");
    REFUSED(ferry_mpi_gather(w, errs ? ferry_select(p, ":, 1:") : p, 0, 0, world),
            FERRY_SHAPE_MISMATCH, "axis 1");
    REFUSED(ferry_mpi_exchange_halos(p, &one, world), FERRY_BAD_ARGUMENT, "not Cartesian");
    REFUSED(ferry_mpi_exchange_halos(p, errs ? NULL : &one, ring), FERRY_BAD_ARGUMENT, blamed);
    REFUSED(ferry_mpi_exchange_halos(p, errs ? &wide : &one, ring), FERRY_OUT_OF_RANGE,
            "no interior");
    REFUSED(ferry_mpi_exchange_halos(p, &one, MPI_COMM_NULL), FERRY_BAD_ARGUMENT, "null");
    if (ranks > 1) {
        REFUSED(ferry_mpi_gather(w, p, 0, errs, world), FERRY_BAD_ARGUMENT, "root is 1");
        REFUSED(ferry_mpi_exchange_halos(errs ? real : p, &one, ring), FERRY_TYPE_MISMATCH,
                "float32");
        REFUSED(ferry_mpi_exchange_halos(p, &(int64_t){1 + errs}, ring), FERRY_BAD_ARGUMENT,
                "widths[0]");
        REFUSED(ferry_mpi_exchange_halos(errs ? ferry_select(p, ":, 1:") : p, &one, ring),
                FERRY_SHAPE_MISMATCH, "axis 1");
    }
    OK(ferry_mpi_exchange_halos(p, &one, ring));
    array_free(&whole);
    array_free(&part);
    MPI_Comm_free(&ring);
}

/* The last rank takes it all. The rows are a sliding window, which takes no memory on the root. */
static void past_2_gib(void) {
    enum { ROWS = 33001, COLUMNS = 65537 };
    static uint8_t noise[ROWS + COLUMNS];
    for (size_t i = 0; i < sizeof noise; i++) noise[i] = (uint8_t)shared_below(256);
    const ferry_view whole = ferry_wrap_strided(noise, FERRY_U8, FERRY_SHAPE(ROWS, COLUMNS),
                                                (int64_t[]){1, 1}, FERRY_HOST);
    ferry_view part = ferry_alloc(FERRY_U8, FERRY_SHAPE(rank == ranks - 1 ? ROWS : 0, COLUMNS),
                                  FERRY_ROW_MAJOR, FERRY_HOST);
    OK(ferry_mpi_scatter(part, whole, 0, 0, MPI_COMM_WORLD));
    for (int64_t row = 0; row < part.shape.dim[0]; row++)
        EXPECT(memcmp((char *)part.data + row * COLUMNS, noise + row, COLUMNS) == 0);
    ferry_free(&part);
}

int main(int argc, char **argv) {
    REFUSED(ferry_mpi_place(&place, MPI_COMM_WORLD), FERRY_BAD_ARGUMENT, "not running");
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    own_seed = (unsigned)rank + 2;
    OK(ferry_mpi_place(&place, MPI_COMM_WORLD));
    for (int i = 0; i < 100; i++) {
        scatter_and_gather();
        halos(0);
    }
    halos(2200000);
    refusals();
    if (ranks == 2) past_2_gib();
    if (rank == 0) printf("passed on the %s\n", place == FERRY_HOST ? "CPU" : "GPU");
    MPI_Finalize();
    return 0;
}
