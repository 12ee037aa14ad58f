#include "backend/cuda/filter_source.h"

#include "backend/cuda/headers.h"

static void write_converter(FILE *out, const char *name, ferry_dtype to, ferry_dtype from) {
    fprintf(out, "static __device__ __forceinline__ fy_%s %s(fy_%s a) { return ", fy_type_names[to],
            name, fy_type_names[from]);
    fy_write_conversion(out, to, from);
    fputs("; }\n", out);
}

static void write_types(FILE *out, ferry_dtype dst, ferry_dtype src, int rank, bool is_wide) {
    fprintf(out,
            "#include \"backend/common/median_keys.h\"\nusing Dst = fy_%s;\nusing Src = fy_%s;\n"
            "using Index = int%d_t;\nconstexpr int RANK = %d;\n",
            fy_type_names[dst], fy_type_names[src], is_wide ? 64 : 32, rank);
}

static int64_t count_passed_weights(const fy_stencil_form *form) {
    const uint16_t *taps = form->taps;
    if (!form->has_tiles) return FY_MOST_PASSED_WEIGHTS;
    return form->kind == FY_SEPARABLE ? taps[FY_X] + taps[FY_Y] + taps[FY_Z]
                                      : taps[FY_X] * taps[FY_Y] * taps[FY_Z];
}

static void write_work(FILE *out, const fy_stencil_form *form) {
    const char *work = fy_type_names[form->work_type];
    fprintf(out,
            "#define IS_MEDIAN %d\nusing Constant = fy_%s;\nusing Weight = fy_%s;\n"
            "constexpr int PASSED_WEIGHTS = %" PRId64 ";\n",
            form->kind == FY_MEDIAN, work, fy_type_names[fy_weight_type(form)],
            count_passed_weights(form));
    write_converter(out, "from_src", form->work_type, form->src_type);
    write_converter(out, "from_work", form->dst_type, form->work_type);
    if (form->kind == FY_MEDIAN)
        fprintf(out,
                "using Work = fy_key_%s;\n#define to_work_from_constant fy_to_key_%s\n"
                "#define to_dst(a) from_work(fy_from_key_%s(a))\n",
                work, work, work);
    else
        fputs("using Work = Constant;\n#define to_work_from_constant\n#define to_dst from_work\n",
              out);
    fputs("#define to_work(a) to_work_from_constant(from_src(a))\n", out);
}

static void write_network(FILE *out, const fy_median_network *network) {
    fputs("template <class At>\nstatic __device__ __forceinline__ void sort_out(Work *results, At "
          "at) {\nWork a, b;\n",
          out);
    for (int w = 0; w < network->wires; w++)
        fprintf(out, "Work w%d = at(%d, %d);\n", w, network->input[w].tap,
                network->input[w].output);
    for (const fy_comparator *c = network->comparator;
         c < network->comparator + network->comparators; c++) {
        fprintf(out, "a = w%d; b = w%d;", c->low, c->high);
        if (c->sets_low) fprintf(out, " w%d = a < b ? a : b;", c->low);
        if (c->sets_high) fprintf(out, " w%d = a < b ? b : a;", c->high);
        fputs("\n", out);
    }
    for (int i = 0; i < network->outputs; i++)
        fprintf(out, "results[%d] = w%d;\n", i, network->result[i]);
    fputs("}\n", out);
}

static void write_planes(FILE *out, const fy_stencil_form *form, fy_median_network *network) {
    const int weights = (int)count_passed_weights(form);
    int used = 0;
    fputs("#define USED \"", out);
    for (int i = 0; i < weights; used += form->is_used[i++]) fputc('0' + form->is_used[i], out);
    fprintf(out,
            "\"\n#define HAS_NETWORK %d\n"
            "constexpr bool IS_SEPARABLE = %d, IS_CONSTANT = %d, USES_ALL = %d;\n"
            "constexpr int USED_TAPS = %d, TAPS_X = %d, TAPS_Y = %d, TAPS_Z = %d, THREADS_X = %d, "
            "THREAD_COLUMNS = %d, THREAD_ROWS = %d, DEPTH = %d, LEAST_BLOCKS = %d;\n",
            form->has_network, form->kind == FY_SEPARABLE, form->is_constant, used == weights, used,
            form->taps[FY_X], form->taps[FY_Y], form->taps[FY_Z], form->threads_x,
            form->thread_columns, form->thread_rows, form->depth, form->least_blocks);
    if (form->has_network) {
        fy_plan_median_network(network, form->is_used, weights, form->taps[FY_X], form->taps[FY_Y]);
        write_network(out, network);
    }
    fprintf(
        out,
        "#include \"backend/cuda/filter/%s.cuh\"\n#include \"backend/cuda/filter/planes.cuh\"\n",
        form->kind == FY_MEDIAN ? "medians" : "sums");
}

void fy_write_stencil_source(FILE *out, const fy_stencil_form *form, fy_median_network *network) {
    write_types(out, form->dst_type, form->src_type, form->rank, form->is_wide);
    write_work(out, form);
    if (form->has_tiles)
        write_planes(out, form, network);
    else
        fputs("#include \"backend/cuda/filter/points.cuh\"\n", out);
}

/* A byte for each axis. */
static uint64_t packed(const uint8_t *values) {
    uint64_t bytes = 0;
    for (int a = 0; a < FERRY_MAX_RANK; a++) bytes |= (uint64_t)values[a] << 8 * a;
    return bytes;
}

void fy_write_affine_source(FILE *out, const fy_affine_form *form) {
    write_types(out, form->dst_type, form->src_type, form->rank, form->is_wide);
    write_converter(out, "to_work", form->work_type, form->src_type);
    write_converter(out, "to_dst", form->dst_type, form->work_type);
    write_converter(out, "to_dst_from_src", form->dst_type, form->src_type);
    write_converter(out, "to_dst_from_double", form->dst_type, FERRY_F64);
    fprintf(out,
            "using Work = fy_%s;\nconstexpr bool IS_CONSTANT = %d, IS_BOUNDED = %d;\n"
            "constexpr uint64_t TAPS = %#" PRIx64 ", TERMS = %#" PRIx64 ";\n"
            "constexpr int AXIS_X = %d, AXIS_Y = %d, AXIS_Z = %d, WARP_COLUMNS = %d, "
            "COLUMN_WARPS = %d, STEPS = %d, TOGETHER = %d;\n#include "
            "\"backend/cuda/filter/affine.cuh\"\n",
            fy_type_names[form->work_type], form->is_constant, form->is_bounded, packed(form->taps),
            packed(form->terms), form->x, form->y, form->z, form->warp_columns, form->column_warps,
            form->steps, form->together);
}

void fy_write_columns_source(FILE *out, const fy_columns *columns) {
    fprintf(out,
            "#include \"view/convert.h\"\nusing Work = fy_%s;\nconstexpr int TAPS = %d;\n"
            "#include \"backend/cuda/filter/columns.cuh\"\n",
            fy_type_names[columns->work], columns->taps);
}
