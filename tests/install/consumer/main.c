/* A user's program, which is also valid C++ and CUDA. */
#include <ferry/ferry.h>
#include <stdio.h>

int main(void) {
    const int16_t in[2][3] = {{1, 2, 3}, {4, 5, 6}};
    const size_t rows = 2;
    float out[3][2] = {{0}}, corner = 0;
    ferry_view h = ferry_wrap(in, FERRY_I16, FERRY_SHAPE(rows, 3), FERRY_ROW_MAJOR, FERRY_HOST);
    ferry_view d = ferry_alloc(FERRY_F32, h.shape, FERRY_COL_MAJOR | FERRY_PITCHED, FERRY_AUTO);
    ferry_view back =
        ferry_wrap(out, FERRY_F32, FERRY_SHAPE((int)3.0, 1 << 1), FERRY_ROW_MAJOR, FERRY_AUTO);
    ferry_view one = ferry_wrap(&corner, FERRY_F32, FERRY_SHAPE(), FERRY_ROW_MAJOR, FERRY_HOST);
    if (ferry_copy(d, h, NULL) || ferry_copy(back, ferry_permute(d, NULL), NULL) ||
        ferry_copy(one, ferry_select(d, "-1, -1"), NULL)) {
        fprintf(stderr, "%s\n", ferry_error());
        return 1;
    }
    printf("%g %g %g\n", out[0][1], out[2][0], corner);
    ferry_free(&d);
    return 0;
}
