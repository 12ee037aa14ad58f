#include "backend/cpu/pieces.h"

#include <string.h>

#include "backend/cpu/move.h"

enum { NUMBER_BYTES = FY_BATCH * FY_MAX_ELEMENT };

/* The registers beyond the plan's. */
enum { SPREAD_CONSTANT, POSITIONS, SPARE_REGISTERS };

static char *register_at(const fy_evaluator *e, int number) {
    return e->registers + number * e->plan->register_bytes;
}

static void repeat(char *to, const void *element, int64_t size, int64_t count) {
    memmove(to, element, (size_t)size);
    for (int64_t done = 1; done < count; done *= 2)
        memcpy(to + done * size, to, (size_t)(fy_min(done, count - done) * size));
}

int64_t fy_evaluator_bytes(const fy_program *program, const fy_pieces_plan *plan) {
    return (plan->registers + SPARE_REGISTERS) * plan->register_bytes +
           program->numbers * NUMBER_BYTES +
           fy_round_up(program->steps * (int64_t)sizeof(fy_values), FY_CPU_LINE_BYTES);
}

fy_evaluator fy_make_evaluator(const fy_computation *computation, const fy_pieces_plan *plan,
                               char *memory) {
    const fy_program *program = computation->program;
    fy_evaluator e = {.computation = computation, .plan = plan, .registers = memory};
    e.numbers = register_at(&e, plan->registers + SPARE_REGISTERS);
    e.values = (fy_values *)(e.numbers + program->numbers * NUMBER_BYTES);
    for (int i = 0; i < program->steps; i++) {
        const fy_step *step = &program->step[i];
        if (step->kind != FY_STEP_NUMBER) continue;
        char *batch = e.numbers + step->argument[0] * NUMBER_BYTES;
        repeat(batch, &program->number[step->argument[0]], fy_size(step->dtype), FY_BATCH);
        e.values[i] = (fy_values){batch, true};
    }
    return e;
}

int64_t fy_go_to_box(fy_evaluator *e, bool is_reduced, int64_t box) {
    const fy_nest *nest = &e->computation->nest;
    int64_t elements = 1;
    for (int a = 0; a < nest->rank; a++) {
        if (nest->is_reduced[a] != is_reduced) continue;
        e->origin[a] = box % e->plan->count[a] * e->plan->extent[a];
        e->extent[a] = fy_min(e->plan->extent[a], nest->n[a] - e->origin[a]);
        box /= e->plan->count[a];
        elements *= e->extent[a];
    }
    return elements;
}

/* An array's part of the piece, as one side of a move whose other side is a dense register. */
typedef struct {
    fy_move move;
    int64_t offset;
    bool is_dense, is_constant;
} part;

static void find_part(part *p, const fy_evaluator *e, int array, int side,
                      ferry_dtype register_type) {
    const fy_nest *nest = &e->computation->nest;
    const fy_nested *nested = &nest->array[array];
    int64_t elements = 1;
    p->offset = p->move.rank = 0;
    p->is_dense = p->is_constant = true;
    for (int a = 0; a < nest->rank; a++) {
        if (side == FY_DST && nest->is_reduced[a]) continue;
        p->offset += e->origin[a] * nested->stride[a];
        if (e->extent[a] == 1) continue;
        fy_axis *axis = &p->move.axis[p->move.rank++];
        axis->n = e->extent[a];
        axis->stride[side] = nested->stride[a];
        axis->stride[!side] = elements * fy_size(register_type);
        p->is_dense &= nested->stride[a] == elements * fy_size(nested->dtype);
        p->is_constant &= nested->stride[a] == 0;
        elements *= e->extent[a];
    }
    p->move.data[side] = nested->data ? nested->data + p->offset : NULL;
    p->move.type[side] = nested->dtype;
    p->move.type[!side] = register_type;
    p->move.place[FY_DST] = p->move.place[FY_SRC] = FERRY_HOST;
}

static void run_move(fy_move *move, int register_side, const char *data) {
    move->data[register_side] = (char *)data;
    fy_simplify(move, FY_DST);
    fy_cpu_move_here(move);
}

/* Each axis repeats what the faster ones have written, with its own stride added. */
static void write_indices(int64_t *indices, int64_t first, const fy_move *move) {
    int64_t written = 1;
    indices[0] = first;
    for (const fy_axis *axis = move->axis; axis < move->axis + move->rank; axis++) {
        for (int64_t done = 1; done < axis->n; done *= 2) {
            const int64_t count = fy_min(done, axis->n - done) * written,
                          shift = done * axis->stride[FY_SRC];
            int64_t *restrict to = indices + done * written;
            for (int64_t i = 0; i < count; i++) to[i] = indices[i] + shift;
        }
        written *= axis->n;
    }
}

static fy_values load(const fy_evaluator *e, int array, char *into, int64_t count) {
    const fy_nested *nested = &e->computation->nest.array[array];
    part p;
    find_part(&p, e, array, FY_SRC, nested->dtype);
    const int64_t index = nested->start + p.offset;
    if (p.is_constant)
        repeat(into, nested->data ? (const void *)p.move.data[FY_SRC] : &index,
               fy_size(nested->dtype), FY_BATCH);
    else if (!nested->data)
        write_indices((int64_t *)into, index, &p.move);
    else if (p.is_dense && count % FY_BATCH == 0)
        return (fy_values){p.move.data[FY_SRC], false};
    else
        run_move(&p.move, FY_DST, into);
    return (fy_values){into, p.is_constant};
}

static fy_values run_step(const fy_evaluator *e, int number, char *dense_dst, int64_t count) {
    const fy_program *program = e->computation->program;
    const fy_step *step = &program->step[number];
    char *into = register_at(e, e->plan->register_of[number]);
    if (step->kind == FY_STEP_LOAD) return load(e, step->argument[0], into, count);

    fy_values arguments[FY_MOST_ARGUMENTS];
    bool is_constant = true;
    for (int k = 0; k < FY_MOST_ARGUMENTS; k++) {
        arguments[k] = e->values[step->argument[k < fy_count_arguments(step) ? k : 0]];
        is_constant &= arguments[k].is_constant;
    }
    const ferry_dtype given = program->step[step->argument[0]].dtype;
    const int64_t length = is_constant ? FY_BATCH : fy_round_up(count, FY_BATCH);
    if (dense_dst && !is_constant) into = dense_dst;
    if (step->kind == FY_STEP_OPERATE)
        FY_BEST_BUILD(formula_loops)->operate[step->operation][given](into, arguments, length);
    else if (step->kind == FY_STEP_CONVERT)
        fy_cpu_converter(step->dtype, given)(into, arguments[0].data, length);
    else
        memcpy(into, arguments[0].data, (size_t)length * sizeof(uint64_t));
    return (fy_values){into, is_constant};
}

/* The last step writes to `dense_dst`, unless that is null. */
static fy_values evaluate(fy_evaluator *e, char *dense_dst, int64_t count) {
    const fy_program *program = e->computation->program;
    const int last = program->steps - 1;
    for (int i = 0; i <= last; i++)
        if (program->step[i].kind != FY_STEP_NUMBER)
            e->values[i] = run_step(e, i, i == last ? dense_dst : NULL, count);
    return e->values[last];
}

void fy_store_piece(const fy_evaluator *e, fy_values values, ferry_dtype dtype) {
    part p;
    find_part(&p, e, 0, FY_DST, dtype);
    if (values.data == p.move.data[FY_DST]) return;
    if (p.is_dense && !values.is_constant && fy_converts(&p.move)) {
        fy_cpu_converter(p.move.type[FY_DST], dtype)(p.move.data[FY_DST], values.data,
                                                     fy_elements(&p.move));
        return;
    }
    for (int a = 0; a < p.move.rank && values.is_constant; a++) p.move.axis[a].stride[FY_SRC] = 0;
    run_move(&p.move, FY_SRC, values.data);
}

void fy_compute_piece(fy_evaluator *e, int64_t count) {
    const ferry_dtype dtype = e->computation->nest.array[0].dtype;
    part p;
    find_part(&p, e, 0, FY_DST, dtype);
    const bool is_direct = p.is_dense && count % FY_BATCH == 0;
    fy_store_piece(e, evaluate(e, is_direct ? p.move.data[FY_DST] : NULL, count), dtype);
}

static char *spread(char *into, fy_values values, ferry_dtype dtype, int64_t count) {
    if (!values.is_constant) return (char *)values.data;
    repeat(into, values.data, fy_size(dtype), count);
    return into;
}

fy_partials fy_evaluate_for_fold(fy_evaluator *e, int64_t count) {
    const fy_program *program = e->computation->program;
    char *spare = register_at(e, e->plan->registers + SPREAD_CONSTANT);
    fy_partials elements = {spread(spare, evaluate(e, NULL, count), fy_last_type(program), count),
                            NULL};
    spare = register_at(e, e->plan->registers + POSITIONS);
    if (fy_finds_position(program->fold) && !e->plan->searches_rows)
        elements.extras =
            spread(spare, load(e, program->arrays - 1, spare, count), FERRY_I64, count);
    return elements;
}
