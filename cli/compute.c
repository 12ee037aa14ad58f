/* ferry compute. Its arrays line up by their last axes, as NumPy's do. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "commands.h"
#include "fail.h"
#include "result.h"

typedef struct {
    const request *request;
    ferry_view dst;
    ferry_operand operands[FERRY_MAX_OPERANDS];
    char names[FERRY_MAX_OPERANDS][64];
    input inputs[FERRY_MAX_OPERANDS];
} computation;

/* A failed view if the text is no number, or is also a file's name. */
static ferry_view number_of(const char *text) {
    char *end = NULL;
    errno = 0;
    const int64_t whole = strtoll(text, &end, 10);
    if (!*text || access(text, F_OK) == 0) return (ferry_view){.status = FERRY_BAD_ARGUMENT};
    if (!*end && errno != ERANGE) return ferry_number(&whole, FERRY_I64);
    const double real = strtod(text, &end);
    return *end ? (ferry_view){.status = FERRY_BAD_ARGUMENT} : ferry_number(&real, FERRY_F64);
}

static void open_operands(computation *c) {
    const request *r = c->request;
    for (int i = 0; i < r->operand_count; i++) {
        const char *text = strchr(r->operands[i], '=') + 1;
        if (!IO_PRINT(c->names[i], "%.*s", (int)(text - 1 - r->operands[i]), r->operands[i]))
            errx(EXIT_USAGE, "the name '%s...' is too long", c->names[i]);
        c->operands[i] = (ferry_operand){c->names[i], number_of(text)};
        if (c->operands[i].view.status == FERRY_OK) continue;
        c->inputs[i] = input_open_other(text);
        c->operands[i].view = c->inputs[i].view;
    }
}

/* Gives the first array that has all the axes, or nothing. */
static input line_up(computation *c, ferry_shape shape, int64_t *bytes) {
    input like = {.info.order = FERRY_ROW_MAJOR};
    for (int i = c->request->operand_count - 1; i >= 0; i--) {
        const ferry_shape own = c->operands[i].view.shape;
        if (own.rank == 0 || own.rank > shape.rank) continue;
        c->operands[i].view = with_rank(c->operands[i].view, shape.rank);
        *bytes += input_bytes(&c->inputs[i]);
        if (own.rank == shape.rank) like = c->inputs[i];
    }
    /* The result is a new array, so only --var or OUT names it, unless it replaces its one source.
     */
    like.has_names &= c->request->operand_count == 1 && !c->request->open.name &&
                      result_replaces(c->request, like.text);
    return like;
}

/* Drops the reduced axes from the result's description, and gives them length 1 in `kept`. */
static void reduce(const request *r, ferry_array_info *info, ferry_shape *kept) {
    int reduced = r->axes.rank ? 0 : -1;
    for (int i = 0; i < r->axes.rank; i++)
        reduced |= 1 << axis_from("--axes", r->axes.dim[i], kept->rank);
    info->shape.rank = 0;
    for (int a = 0; a < kept->rank; a++) {
        if (reduced >> a & 1) {
            kept->dim[a] = 1;
            continue;
        }
        info->spacing[info->shape.rank] = info->spacing[a];
        info->shape.dim[info->shape.rank++] = kept->dim[a];
    }
}

static ferry_status compute(void *user) {
    const computation *c = user;
    return ferry_compute(c->dst, c->request->formula, c->operands, c->request->operand_count, NULL,
                         NULL);
}

void compute_command(const request *r) {
    static computation c;
    c.request = r;
    open_operands(&c);
    ferry_formula_info formula;
    require(ferry_inspect_formula(&formula, r->formula, c.operands, r->operand_count));
    if (r->axes.rank && !formula.is_reduction)
        errx(EXIT_USAGE, "--axes needs a formula that ends in a reduction, such as mean(x)");
    int64_t bytes = 0;
    input like = line_up(&c, formula.shape, &bytes);
    like.info.shape = formula.shape;
    if (formula.is_reduction) reduce(r, &like.info, &formula.shape);
    result out = result_create(r, &like, r->dtype ? r->dtype : formula.dtype, like.info.shape);
    c.dst = required(ferry_reshape(out.view, formula.shape, FERRY_ROW_MAJOR));
    result_work(r,
                &(block_work){compute, &c, bytes, result_usual_limit(FERRY_HOST, USUAL_MEBIBYTES)});
    result_commit(&out);
}
