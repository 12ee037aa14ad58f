#include "backend/cuda/formula_source.h"

#include "backend/cuda/headers.h"

static void write_step(FILE *out, const fy_program *program, int number) {
    const fy_step *step = &program->step[number];
    const int first = step->argument[0];
    fprintf(out, "fy_%s v%d; { ", fy_type_names[step->dtype], number);
    for (int i = 0; i < fy_count_arguments(step); i++)
        fprintf(out, "const auto %c = v%d; ", 'a' + i, step->argument[i]);
    fprintf(out, "v%d = ", number);
    switch (step->kind) {
    case FY_STEP_LOAD: fprintf(out, "x%d", first); break;
    case FY_STEP_NUMBER: fprintf(out, "numbers.n%d", first); break;
    case FY_STEP_CONVERT:
        fy_write_conversion(out, step->dtype,
                            step->operation == FY_MAY_SATURATE ? program->step[first].dtype
                                                               : step->dtype);
        break;
    case FY_STEP_OPERATE:
        fputs(fy_operation_source(step->operation, program->step[first].dtype), out);
        break;
    default: fputs("a", out);
    }
    fputs("; }\n", out);
}

static void write_evaluate(FILE *out, const fy_kernel_form *form, const fy_program *program) {
    /* Each number has the room of an fy_element. */
    fputs("struct Numbers {\n", out);
    for (const fy_step *step = program->step; step < program->step + program->steps; step++)
        if (step->kind == FY_STEP_NUMBER)
            fprintf(out, "alignas(16) fy_%s n%d;\n", fy_type_names[step->dtype], step->argument[0]);
    fprintf(out, "};\nstatic __device__ %s fy_%s evaluate(const Numbers &numbers",
            form->is_outlined ? "__noinline__" : "__forceinline__",
            fy_type_names[fy_last_type(program)]);
    for (int i = 1; i < form->arrays; i++)
        fprintf(out, ", fy_%s x%d", fy_type_names[form->array[i].dtype], i);
    fputs(") {\n", out);
    for (int i = 0; i < program->steps; i++) write_step(out, program, i);
    fprintf(out, "return v%d;\n}\n", program->steps - 1);
}

static void write_form(FILE *out, const fy_kernel_form *form) {
    fprintf(out,
            "constexpr int RANK = %d, ARRAYS = %d, WIDTH = %d, UNROLL = %d, INNER_AXES = %d, "
            "ROW_AXES = %d, STEPS_ALONG_ROW = %d, DST_ACCESS = %d, IS_ALIGNED = %d;\nusing Dst = "
            "fy_%s;\n",
            form->rank, form->arrays, form->width, form->unroll, form->inner_axes,
            form->kind == FY_ROWS_KERNEL ? form->inner_axes : 1, form->steps_along_row,
            form->array[0].access, form->is_aligned, fy_type_names[form->array[0].dtype]);
    fputs("#define EACH_INPUT(X)", out);
    for (int i = 1; i < form->arrays; i++) {
        const fy_array_form *array = &form->array[i];
        fprintf(out, " X(%d, fy_%s, %d, %d, %d)", i, fy_type_names[array->dtype], array->access,
                array->is_index, array->is_invariant);
    }
    fputs("\n", out);
}

static void write_tiles(FILE *out, const fy_kernel_form *form) {
    fputs("#define DST_ORDER 0", out);
    for (int a = 1; a < form->rank; a++) fprintf(out, ", %d", a);
    fputs("\n#define EACH_STAGED(X)", out);
    for (int i = 1; i < form->arrays; i++) {
        const fy_array_form *array = &form->array[i];
        if (array->access != FY_STAGED) continue;
        fprintf(out, " X(%d, fy_%s, %d", i, fy_type_names[array->dtype], array->staged_access);
        for (int a = 0; a < form->rank; a++) fprintf(out, ", %d", array->order[a]);
        fputs(")", out);
    }
    fputs("\n#include \"backend/cuda/formula/tiles.cuh\"\n", out);
}

static void write_reduction(FILE *out, const fy_kernel_form *form, const fy_program *program) {
    static const char *const folds[FY_FOLD_END] = {"",    "SUM",    "COMPENSATED_SUM", "MIN",
                                                   "MAX", "ARGMIN", "ARGMAX"};
    const char *folded = fy_type_names[fy_last_type(program)];
    const ferry_dtype total = fy_total_type(program);
    const bool has_position = fy_finds_position(program->fold);
    fprintf(
        out,
        "#include \"formula/folds.h\"\n#define FOLD(name) fy_##name##_%s_%s\nusing Value = fy_%s;\n"
        "constexpr bool HAS_EXTRA = %d, SUMS_SMALL = %d, ASCENDS = %d;\n",
        folds[form->fold], folded, folded, has_position || form->fold == FY_FOLD_COMPENSATED_SUM,
        form->sums_small, form->positions_ascend);
    fprintf(out,
            has_position ? "#define POSITION(inputs, e) (Index)inputs.in%d.get(e)\n"
                         : "#define POSITION(inputs, e) Extra()\n",
            form->arrays - 1);
    fprintf(out, "static __device__ __forceinline__ Dst to_dst(fy_%s a, double count) {\n",
            fy_type_names[total]);
    if (form->is_mean) fprintf(out, "a = fy_mean_%s(a, count);\n", fy_type_names[total]);
    fputs("return ", out);
    fy_write_conversion(out, form->array[0].dtype, total);
    fputs(";\n}\n#include \"backend/cuda/formula/reduction.cuh\"\n", out);
}

void fy_write_formula_source(FILE *out, const fy_kernel_form *form, const fy_program *program) {
    fprintf(out,
            "#include \"formula/functions.h\"\n#include \"plan/formula_arguments.h\"\n"
            "using Index = int%d_t;\nusing Unsigned = uint%d_t;\n#define FY_POSITION Index\n",
            form->is_wide ? 64 : 32, form->is_wide ? 64 : 32);
    write_form(out, form);
    write_evaluate(out, form, program);
    if (form->kind == FY_REDUCTION_KERNEL)
        write_reduction(out, form, program);
    else if (form->kind == FY_TILES_KERNEL)
        write_tiles(out, form);
    else
        fputs("#include \"backend/cuda/formula/rows.cuh\"\n", out);
}
