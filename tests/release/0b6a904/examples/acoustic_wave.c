/* An acoustic wave in a 2-D model, shared among MPI ranks. It saves the last step as a picture.
 *
 *     mpirun -n 4 acoustic_wave wave.pgm [marmousi_vp_20m_176x851.bin]
 *
 * The file holds float32 velocities in C order (851, 176), 20 m apart. Without it there are layers.
 * Any C compiler builds this for the CPU, and `nvcc -x cu` for the GPU as well. */
#include <ferry/kernel.h>
#include <ferry/mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { TRACES = 851, DEPTHS = 176, HALO = 2, STEPS = 700, SOURCE_TRACE = 425, SOURCE_DEPTH = 8 };
#define SECONDS 0.002F
#define METRES 20.0F

/* Leapfrog in time and fourth order in space. `next` holds the step before `now`. */
FERRY_KERNEL void advance(ferry_view next, ferry_view now, ferry_view velocity, int64_t source,
                          float push) {
    FERRY_FOR_EACH(velocity, trace, depth) {
        const int64_t x = trace + HALO, z = depth + HALO;
        float rings[HALO + 1];
        for (int d = 0; d <= HALO; d++)
            rings[d] = FERRY_AT(float, now, x - d, z) + FERRY_AT(float, now, x + d, z) +
                       FERRY_AT(float, now, x, z - d) + FERRY_AT(float, now, x, z + d);
        const float courant = FERRY_AT(float, velocity, trace, depth) * (SECONDS / METRES);
        FERRY_AT(float, next, x, z) =
            rings[0] / 2 - FERRY_AT(float, next, x, z) +
            courant * courant * (16 * rings[1] - rings[2] - 15 * rings[0]) / 12 +
            (trace == source && depth == SOURCE_DEPTH ? push : 0);
    }
}

static void check(ferry_status status) {
    if (status == FERRY_OK) return;
    fprintf(stderr, "%s\n", ferry_error());
    exit(1);
}

static float model[TRACES][DEPTHS], wave[TRACES][DEPTHS];

static void load_model(const char *path) {
    for (int x = 0; x < TRACES; x++)
        for (int z = 0; z < DEPTHS; z++) model[x][z] = (float)(1500 + 20 * (z - z % 30));
    FILE *file = path ? fopen(path, "rb") : NULL;
    if (path && (!file || fread(model, sizeof model, 1, file) != 1 || fgetc(file) != EOF))
        check(ferry_fail(FERRY_BAD_ARGUMENT, "the model must be a file of 851 x 176 float32"));
    if (file) fclose(file);
}

static void save_picture(const char *path) {
    static uint8_t grey[DEPTHS][TRACES];
    double energy = 0;
    for (int x = 0; x < TRACES; x++)
        for (int z = 0; z < DEPTHS; z++) {
            energy += (double)wave[x][z] * wave[x][z];
            grey[z][x] = (uint8_t)fmax(0, fmin(255, 200 - model[x][z] / 35 + 150 * wave[x][z]));
        }
    FILE *file = fopen(path, "wb");
    if (!file || fprintf(file, "P5 %d %d 255\n", TRACES, DEPTHS) < 0 ||
        fwrite(grey, sizeof grey, 1, file) != 1 || fclose(file) != 0)
        check(ferry_fail(FERRY_BAD_ARGUMENT, "cannot write the picture"));
    printf("energy %.17g\n", energy);
}

static ferry_view whole(const void *data) {
    return ferry_wrap(data, FERRY_F32, FERRY_SHAPE(TRACES, DEPTHS), FERRY_ROW_MAJOR, FERRY_HOST);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int ranks = 1, rank = 0, is_periodic = 0;
    MPI_Comm line;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Cart_create(MPI_COMM_WORLD, 1, &ranks, &is_periodic, 0, &line);
    MPI_Comm_rank(line, &rank);
    ferry_place place = FERRY_HOST;
#ifdef __CUDACC__
    check(ferry_mpi_place(&place, line));
#endif

    const int64_t traces = ferry_mpi_share(TRACES, ranks, rank), width = HALO;
    int64_t source = SOURCE_TRACE;
    for (int r = 0; r < rank; r++) source -= ferry_mpi_share(TRACES, ranks, r);
    ferry_view velocity =
        ferry_alloc(FERRY_F32, FERRY_SHAPE(traces, DEPTHS), FERRY_ROW_MAJOR, place);
    ferry_view fields =
        ferry_alloc(FERRY_F32, FERRY_SHAPE(2, traces + 2 * width, DEPTHS + 2 * width),
                    FERRY_ROW_MAJOR | FERRY_PITCHED, place);
    if (rank == 0) load_model(argc > 2 ? argv[2] : NULL);
    check(ferry_mpi_scatter(velocity, whole(model), 0, 0, line));
    check(ferry_fill(fields, 0, NULL));

    for (int step = 0; step < STEPS; step++) {
        const ferry_view now = ferry_index(fields, 0, step % 2),
                         next = ferry_index(fields, 0, 1 - step % 2);
        const double phase =
            pow(3.14159 * 7 * (step * (double)SECONDS - 0.17), 2); /* Ricker, 7 Hz */
        check(ferry_mpi_exchange_halos(now, &width, line));
        check(FERRY_LAUNCH(advance, velocity, NULL, next, now, velocity, source,
                           (float)((1 - 2 * phase) * exp(-phase))));
    }
    const ferry_view last = ferry_select(ferry_index(fields, 0, STEPS % 2), "2:-2, 2:-2");
    check(ferry_mpi_gather(whole(wave), last, 0, 0, line));
    if (rank == 0) save_picture(argc > 1 ? argv[1] : "wave.pgm");
    ferry_free(&velocity);
    ferry_free(&fields);
    MPI_Finalize();
    return 0;
}
