#include "blocks/totals.h"

#include <string.h>

#include "formula/folds.h"
#include "plan/move.h"
#include "runtime/scratch.h"

/* Ranks exchange their records in pieces of this size. */
enum { EXCHANGED_BYTES = 256 * FY_KIB };

/* A record's extra lies halfway along it. */
#define HALF(T) (sizeof(fy_##T) < 8 ? 8 : sizeof(fy_##T))

#define LOOPS(NAME, T)                                                                             \
    static void start_##NAME##_##T(char *records, int64_t count) {                                 \
        for (; count > 0; count--, records += 2 * HALF(T))                                         \
            fy_start_##NAME##_##T((fy_##T *)records, (void *)(records + HALF(T)));                 \
    }                                                                                              \
    static void join_##NAME##_##T(char *records, const char *parts, fy_axis row,                   \
                                  bool has_extras) {                                               \
        for (; row.n > 0; row.n--, records += row.stride[FY_DST], parts += row.stride[FY_SRC]) {   \
            fy_extra_##NAME##_##T extra;                                                           \
            memset(&extra, 0, sizeof extra);                                                       \
            if (has_extras) memcpy(&extra, parts + HALF(T), sizeof extra);                         \
            fy_join_##NAME##_##T((fy_##T *)records, (void *)(records + HALF(T)),                   \
                                 *(const fy_##T *)parts, extra);                                   \
        }                                                                                          \
    }                                                                                              \
    static void finish_##NAME##_##T(char *records, int64_t count) {                                \
        for (; count > 0; count--, records += 2 * HALF(T)) {                                       \
            const fy_total_##NAME##_##T total = fy_finish_##NAME##_##T(                            \
                *(fy_##T *)records, *(fy_extra_##NAME##_##T *)(records + HALF(T)));                \
            memcpy(records, &total, sizeof total);                                                 \
        }                                                                                          \
    }
FY_EACH_FOLD(LOOPS)

typedef struct {
    void (*start)(char *records, int64_t count);
    void (*join)(char *records, const char *parts, fy_axis row, bool has_extras);
    void (*finish)(char *records, int64_t count);
} fold_loops;

static const fold_loops *loops_of(const fy_program *program) {
#define ENTRY(NAME, T)                                                                             \
    [FY_FOLD_##NAME][FERRY_##T] = {start_##NAME##_##T, join_##NAME##_##T, finish_##NAME##_##T},
    static const fold_loops loops[FY_FOLD_END][FY_DTYPE_END] = {FY_EACH_FOLD(ENTRY)};
    return &loops[program->fold][fy_last_type(program)];
}

int64_t fy_record_bytes(const fy_program *program) {
    return 2 * fy_max(fy_size(fy_last_type(program)), 8);
}

ferry_dtype fy_partial_type(const fy_program *program) {
    return fy_finds_position(program->fold) ? FERRY_C128 : fy_last_type(program);
}

void fy_start_totals(fy_totals *totals, const fy_program *program, const ferry_shape *space,
                     const ferry_shape *kept, const fy_order *order, char *memory) {
    *totals =
        (fy_totals){program, *space, fy_dense_view(memory, FERRY_U8, *kept, order, FERRY_HOST)};
    for (int a = 0; a < kept->rank; a++) totals->records.stride[a] *= fy_record_bytes(program);
    loops_of(program)->start(memory, fy_count(kept));
}

/* A position counts the reduced elements in row-major order: the block's, and then the space's. */
static void place_positions(const fy_totals *totals, const ferry_view *partials,
                            const fy_region *block) {
    int64_t *pair = partials->data;
    for (int64_t left = fy_count(&partials->shape); left > 0; left--, pair += 2) {
        int64_t within = pair[1], position = 0, weight = 1;
        for (int a = block->shape.rank - 1; a >= 0; a--) {
            if (totals->records.shape.dim[a] == totals->space.dim[a]) continue;
            position += weight * (block->origin[a] + within % block->shape.dim[a]);
            within /= block->shape.dim[a];
            weight *= totals->space.dim[a];
        }
        pair[1] = position;
    }
}

void fy_fold_block(const fy_totals *totals, const ferry_view *partials, const fy_region *block) {
    const bool has_positions = fy_finds_position(totals->program->fold);
    if (has_positions) place_positions(totals, partials, block);
    fy_region kept = {.shape = partials->shape};
    for (int a = 0; a < kept.shape.rank; a++)
        kept.origin[a] = totals->records.shape.dim[a] == 1 ? 0 : block->origin[a];
    const ferry_view records = fy_part_of(&totals->records, &kept);
    const fy_move move = fy_move_between(&records, partials);
    for (int64_t row = 0; row < fy_elements(&move) / move.axis[0].n; row++) {
        char *at[2] = {move.data[FY_DST], move.data[FY_SRC]};
        for (int64_t a = 1, rest = row; a < move.rank; rest /= move.axis[a++].n)
            for (int side = 0; side < 2; side++)
                at[side] += rest % move.axis[a].n * move.axis[a].stride[side];
        loops_of(totals->program)->join(at[FY_DST], at[FY_SRC], move.axis[0], has_positions);
    }
}

/* `room` holds two pieces. */
static ferry_status combine_piece(const fy_totals *totals, fy_team *team, char *records,
                                  int64_t bytes, char *room) {
    const int64_t size = fy_record_bytes(totals->program);
    const fold_loops *loops = loops_of(totals->program);
    char *own = memcpy(room, records, (size_t)bytes), *heard = room + EXCHANGED_BYTES;
    loops->start(records, bytes / size);
    for (int rank = 0; rank < team->ranks.size; rank++) {
        char *piece = rank == team->ranks.rank ? own : heard;
        FY_TRY(fy_broadcast_to_team(team, piece, bytes, rank));
        loops->join(records, piece, (fy_axis){bytes / size, {size, size}}, true);
    }
    return FERRY_OK;
}

ferry_status fy_combine_totals(const fy_totals *totals, fy_team *team) {
    if (!team) return FERRY_OK;
    const fy_queue host = {FERRY_HOST, NULL};
    const int64_t bytes = fy_count(&totals->records.shape) * fy_record_bytes(totals->program);
    char *room = NULL;
    ferry_status status = fy_allocate_scratch(host, 2 * EXCHANGED_BYTES, &room);
    status = fy_agree(team, status, (uint64_t)bytes << 8 | totals->program->fold << 4, NULL, 0);
    for (int64_t at = 0; at < bytes && status == FERRY_OK && room; at += EXCHANGED_BYTES)
        status = combine_piece(totals, team, (char *)totals->records.data + at,
                               fy_min(bytes - at, EXCHANGED_BYTES), room);
    fy_free_scratch(host, room);
    return status;
}

ferry_view fy_finish_totals(const fy_totals *totals) {
    const fy_program *program = totals->program;
    ferry_view results = totals->records;
    const int64_t count = fy_count(&results.shape), size = fy_record_bytes(program);
    loops_of(program)->finish(results.data, count);
    results.dtype = fy_total_type(program);
    const int64_t folded = fy_count(&totals->space) / count;
    for (int64_t i = 0; i < count && program->is_mean; i++) {
        char *record = (char *)results.data + i * size;
        fy_element element;
        memcpy(&element, record, sizeof element);
        element = fy_convert_element(element, FERRY_C128, fy_last_type(program));
        fy_C128 sum;
        memcpy(&sum, &element, sizeof sum);
        const fy_C128 mean = fy_mean_C128(sum, (double)folded);
        memcpy(record, &mean, sizeof mean);
    }
    return results;
}
