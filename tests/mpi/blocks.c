/* Runs under mpirun. The ranks share blocks of stores in files that all of them map. A store
 * rewrites whole chunks, as a compressed one does, so two ranks in one chunk would lose data. */
#include <fcntl.h>
#include <ferry/mpi.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define OK(call) EXPECT((call) == FERRY_OK)

enum { ROWS = 90, COLUMNS = 70, CHUNK = 8, CHUNKS = 12 * 12 };
static int rank, ranks;
static ferry_place place;

static void expect(bool holds, const char *text, int line) {
    if (holds) return;
    fprintf(stderr, "rank %d, line %d: %s\n%s\n", rank, line, text, ferry_error());
    exit(1);
}

typedef struct {
    double values[ROWS][COLUMNS];
    _Atomic int writers[CHUNKS]; /* a bit for each rank that has written the chunk */
} shared_file;

typedef struct {
    shared_file *file;
    ferry_view view;
    int64_t elements_read;
    int writes_until_failure;
} store;

static ferry_view box_of(const store *s, ferry_view box, const int64_t *origin) {
    return ferry_wrap_strided(&s->file->values[origin[0]][origin[1]], FERRY_F64, box.shape,
                              (int64_t[]){sizeof *s->file->values, sizeof(double)}, FERRY_HOST);
}

static ferry_status read_box(ferry_view dst, const int64_t *origin, void *user) {
    store *s = user;
    s->elements_read += dst.shape.dim[0] * dst.shape.dim[1];
    return ferry_copy(dst, box_of(s, dst, origin), NULL);
}

static ferry_status write_box(ferry_view src, const int64_t *origin, void *user) {
    store *s = user;
    if (--s->writes_until_failure == 0) return ferry_fail(FERRY_IO_FAILED, "the disk is full");
    for (int64_t y = origin[0]; y < origin[0] + src.shape.dim[0]; y++)
        for (int64_t x = origin[1]; x < origin[1] + src.shape.dim[1]; x++)
            s->file->writers[y / CHUNK * 12 + x / CHUNK] |= 1 << rank;
    return ferry_copy(box_of(s, src, origin), src, NULL);
}

static void open_store(store *s, const char *name) {
    const int descriptor = open(name, O_RDWR | O_CREAT, 0600);
    EXPECT(descriptor >= 0 && ftruncate(descriptor, sizeof(shared_file)) == 0);
    *s = (store){
        .file = mmap(NULL, sizeof(shared_file), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0)};
    close(descriptor);
    s->view = ferry_wrap_store(&(ferry_store){FERRY_F64, FERRY_SHAPE(ROWS, COLUMNS),
                                              .chunk = {CHUNK, CHUNK}, .read = read_box,
                                              .write = write_box, .user = s});
    OK(s->view.status);
}

static store in, out;

static double value_at(int64_t y, int64_t x) { return (double)((y * 37 + x * 11) % 101); }

static ferry_status write_input(void *user) {
    return ferry_compute(in.view, "(index(0) * 37 + index(1) * 11) % 101", NULL, 0,
                         &(ferry_compute_options){.place = place}, NULL);
}

static ferry_status add_neighbours(const ferry_block *block, ferry_stream stream, void *user) {
    const ferry_view above = ferry_select(block->src[0], ":-2, 1:-1"),
                     right = ferry_select(block->src[0], "1:-1, 2:");
    return FERRY_COMPUTE(block->dst, "above + right", stream, above, right);
}

static ferry_status filter(void *dst) {
    const ferry_blocks_options options = {{1, 1}, FERRY_WRAP, .places = {place}};
    return ferry_blocks(*(ferry_view *)dst, &in.view, 1, add_neighbours, NULL, &options);
}

static ferry_status copy_into_a_crop(void *user) {
    return ferry_copy(ferry_select(out.view, "-4:2:-1, 5::2"), ferry_select(in.view, ":84, :33"),
                      NULL);
}

/* Each chunk has had one writer, and each rank has had a part. */
static void check_writers(void) {
    int all = 0;
    for (int i = 0; i < CHUNKS; i++) {
        EXPECT(__builtin_popcount((unsigned)out.file->writers[i]) <= 1);
        all |= out.file->writers[i];
    }
    EXPECT(all == (1 << ranks) - 1);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) memset(out.file, 0, sizeof *out.file);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void filters_and_copies(void) {
    OK(ferry_mpi_share_blocks(filter, &out.view, MPI_COMM_WORLD));
    for (int y = 0; y < ROWS; y++)
        for (int x = 0; x < COLUMNS; x++)
            EXPECT(out.file->values[y][x] ==
                   value_at((y + ROWS - 1) % ROWS, x) + value_at(y, (x + 1) % COLUMNS));
    check_writers();
    OK(ferry_mpi_share_blocks(copy_into_a_crop, NULL, MPI_COMM_WORLD));
    for (int y = 0; y < ROWS; y++)
        for (int x = 0; x < COLUMNS; x++)
            EXPECT(out.file->values[y][x] ==
                   (y > 2 && y < 87 && x >= 5 && x % 2 ? value_at(86 - y, (x - 5) / 2) : 0));
    check_writers();
}

typedef struct {
    double sum, columns[COLUMNS];
    int64_t position;
} reductions;

static ferry_status reduce(const char *formula, ferry_view dst) {
    return ferry_compute(dst, formula, &(ferry_operand){"x", in.view}, 1,
                         &(ferry_compute_options){.place = place}, NULL);
}

static ferry_status reduce_in_four_ways(void *user) {
    reductions *r = user;
    in.elements_read = 0;
    OK(reduce("sum(x)",
              ferry_wrap(&r->sum, FERRY_F64, FERRY_SHAPE(), FERRY_ROW_MAJOR, FERRY_HOST)));
    EXPECT(ranks == 1 || in.elements_read < ROWS * COLUMNS * 3 / 4);
    OK(reduce("argmax(x)",
              ferry_wrap(&r->position, FERRY_I64, FERRY_SHAPE(), FERRY_ROW_MAJOR, FERRY_HOST)));
    OK(reduce("mean(x)", ferry_wrap(r->columns, FERRY_F64, FERRY_SHAPE(1, COLUMNS), FERRY_ROW_MAJOR,
                                    FERRY_HOST)));
    return reduce("sum(x)", ferry_select(out.view, ":, 3:4"));
}

static void reductions_are_combined(void) {
    reductions r, right = {.position = -1};
    OK(ferry_mpi_share_blocks(reduce_in_four_ways, &r, MPI_COMM_WORLD));
    for (int y = 0; y < ROWS; y++) {
        double row = 0;
        for (int x = 0; x < COLUMNS; x++) {
            row += value_at(y, x);
            right.columns[x] += value_at(y, x);
            if (value_at(y, x) == 100 && right.position < 0) right.position = y * COLUMNS + x;
        }
        EXPECT(out.file->values[y][3] == row);
        right.sum += row;
    }
    EXPECT(r.sum == right.sum && r.position == right.position);
    for (int x = 0; x < COLUMNS; x++) EXPECT(r.columns[x] == right.columns[x] / ROWS);
    MPI_Barrier(MPI_COMM_WORLD);
}

static ferry_status transform(void *dst) {
    return ferry_fft(*(ferry_view *)dst, ferry_select(in.view, ":, :36"),
                     &(ferry_fft_options){FERRY_FFT_REAL_INVERSE, .place = place}, NULL);
}

static ferry_status smooth(void *dst) {
    const ferry_gaussian_options options = {FERRY_WRAP, .place = place};
    return ferry_gaussian(*(ferry_view *)dst, in.view, (double[]){1, 0.5}, &options, NULL);
}

static ferry_status shear(void *dst) {
    const ferry_affine_options options = {FERRY_LINEAR, FERRY_SYMMETRIC, .place = place};
    return ferry_affine(*(ferry_view *)dst, in.view, (double[]){1, 0.1, -2, 0, 0.9, 3}, &options,
                        NULL);
}

static void blocks_give_the_whole_result(ferry_status (*work)(void *), size_t limit) {
    static double whole[ROWS][COLUMNS];
    ferry_view right = ferry_wrap(whole, FERRY_F64, out.view.shape, FERRY_ROW_MAJOR, FERRY_HOST);
    OK(ferry_set_memory_limit(0));
    OK(work(&right));
    OK(ferry_set_memory_limit(limit));
    out.elements_read = 0;
    OK(ferry_mpi_share_blocks(work, &out.view, MPI_COMM_WORLD));
    for (int i = 0; i < ROWS * COLUMNS; i++)
        EXPECT(fabs(out.file->values[i / COLUMNS][i % COLUMNS] - whole[i / COLUMNS][i % COLUMNS]) <
               1e-9);
    MPI_Barrier(MPI_COMM_WORLD);
}

/* The second pass reads what other ranks wrote in the first. */
static void an_fft_takes_two_passes(void) {
    blocks_give_the_whole_result(transform, place == FERRY_HOST ? 60000 : 50000);
    EXPECT(out.elements_read > 0);
}

static ferry_status one_rank_gives_up(void *user) {
    return rank == ranks - 1 ? ferry_fail(FERRY_UNSUPPORTED, "no such file") : filter(&out.view);
}

static ferry_status one_rank_differs(void *user) {
    return ferry_fill(ferry_slice(out.view, 0, 0, ROWS - (rank == 0), 1), 1, NULL);
}

static int cancel_on_the_last_rank(double done, void *user) {
    return rank == ranks - 1 && done > 0;
}

static void all_fail(ferry_status (*work)(void *), void *user, ferry_status status,
                     const char *words) {
    EXPECT(ferry_mpi_share_blocks(work, user, MPI_COMM_WORLD) == status &&
           strstr(ferry_error(), words));
}

static void a_failure_on_one_rank_ends_all(void) {
    out.writes_until_failure = rank == ranks - 1 ? 2 : 0;
    all_fail(filter, &out.view, FERRY_IO_FAILED, "the disk is full");
    all_fail(one_rank_gives_up, NULL, FERRY_UNSUPPORTED, "no such file");
    ferry_view failed_on_one = ferry_select(out.view, rank == 0 ? "999" : "...");
    all_fail(filter, &failed_on_one, FERRY_OUT_OF_RANGE, "on rank 0");
    ferry_set_progress(cancel_on_the_last_rank, NULL);
    all_fail(filter, &out.view, FERRY_CANCELLED, "cancelled");
    ferry_set_progress(NULL, NULL);
    if (ranks == 1) return;
    all_fail(one_rank_differs, NULL, FERRY_BAD_ARGUMENT, "different");
    all_fail(filter, &in.view, FERRY_UNSUPPORTED, "another store");
}

static ferry_status copy_input(void *dst) { return ferry_copy(*(ferry_view *)dst, in.view, NULL); }

/* Shared blocks would leave each rank's own store with holes. */
static void each_rank_writes_all_of_a_private_store(void) {
    static shared_file file;
    store own = {.file = &file};
    own.view = ferry_wrap_store(&(ferry_store){FERRY_F64, in.view.shape, .read = read_box,
                                               .write = write_box, .user = &own, .is_private = 1});
    OK(ferry_mpi_share_blocks(copy_input, &own.view, MPI_COMM_WORLD));
    for (int i = 0; i < ROWS * COLUMNS; i++)
        EXPECT(file.values[i / COLUMNS][i % COLUMNS] == value_at(i / COLUMNS, i % COLUMNS));
    ferry_free(&own.view);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    OK(ferry_mpi_place(&place, MPI_COMM_WORLD));
    open_store(&in, "in.bin");
    open_store(&out, "out.bin");
    OK(ferry_set_memory_limit(15000 + 3000 * (size_t)rank));
    OK(ferry_mpi_share_blocks(write_input, NULL, MPI_COMM_WORLD));
    each_rank_writes_all_of_a_private_store();
    filters_and_copies();
    reductions_are_combined();
    a_failure_on_one_rank_ends_all();
    an_fft_takes_two_passes();
    blocks_give_the_whole_result(smooth, 40000);
    blocks_give_the_whole_result(shear, 40000);
    if (rank == 0) printf("passed on the %s\n", place == FERRY_HOST ? "CPU" : "GPU");
    MPI_Finalize();
    return 0;
}
