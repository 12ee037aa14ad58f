/* Writes a 7 to the file that it is given, and prints what it reads back, or else why not. */
#include <ferry/io.h>
#include <stdio.h>

int main(int argc, char **argv) {
    int32_t value = 0;
    ferry_view file = ferry_create(argv[argc - 1], FERRY_I32, FERRY_SHAPE(), NULL);
    if (ferry_fill(file, 7, NULL) || ferry_commit(&file) ||
        ferry_copy(ferry_wrap(&value, FERRY_I32, FERRY_SHAPE(), FERRY_ROW_MAJOR, FERRY_HOST),
                   ferry_open(argv[argc - 1], NULL), NULL))
        puts(ferry_error());
    else
        printf("%d\n", value);
}
