/* What FERRY_COMPUTE calls. It names the operands from the text of the macro's arguments, which the
 * preprocessor has not expanded, so a constant from #define keeps its name. */
#include <stdlib.h>
#include <string.h>

#include "system/shortage.h"

/* Ends the argument that starts at `text`, and returns the next, or null after the last. */
static char *cut_argument(char *text) {
    for (int depth = 0; *text; text++) {
        depth += (*text == '(') - (*text == ')');
        if (*text != ',' || depth > 0) continue;
        text[text[-1] == ' ' ? -1 : 0] = '\0';
        return text + 1 + (text[1] == ' ');
    }
    return NULL;
}

ferry_status ferry_compute_listed_(ferry_view dst, const char *formula, const char *names,
                                   const ferry_view *views, int count, ferry_stream stream) {
    fy_name_call("FERRY_COMPUTE");
    ferry_operand *operands = fy_calloc((size_t)count * sizeof *operands + strlen(names) + 1);
    if (!operands) return FY_FAIL(FERRY_NO_MEMORY, "no memory for the operands");
    char *next = cut_argument(memcpy(operands + count, names, strlen(names)));
    int named = 0;
    for (; named < count && next; named++) {
        operands[named] = (ferry_operand){next, views[named]};
        next = cut_argument(next);
    }
    const ferry_status status =
        named == count ? ferry_compute(dst, formula, operands, count, NULL, stream)
                       : FY_FAIL(FERRY_BAD_ARGUMENT, "each operand must be one variable");
    free(operands);
    return status;
}
