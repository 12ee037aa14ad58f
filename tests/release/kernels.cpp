// The kernels of 0b6a904, whose checked code hands its mistakes to the library.
#define FERRY_CHECKED
#include <ferry/kernel.h>

#include "expect.h"

FERRY_KERNEL void look_up(ferry::span<float, 1> out, ferry_texture texture, int64_t shift) {
    FERRY_FOR_EACH(out, i) out(i + shift) = ferry_tex1(texture, static_cast<float>(i) + 0.5F);
}

FERRY_KERNEL void misread(ferry_view a) {
    FERRY_FOR_EACH(a, i) FERRY_AT(int16_t, a, i) = 0;
}

int main() {
    float values[] = {2, 4, 8};
    const ferry_view h = ferry_wrap(values, FERRY_F32, FERRY_SHAPE(3), FERRY_ROW_MAJOR, FERRY_HOST);
    const ferry_view d = ferry_alloc(FERRY_F32, h.shape, FERRY_ROW_MAJOR, FERRY_AUTO);
    ferry_texture texture;
    OK(ferry_texture_create(&texture, h, nullptr));
    OK(FERRY_LAUNCH(look_up, d, nullptr, d, texture, 0));
    OK(ferry_copy(h, d, nullptr));
    EXPECT(values[0] == 3 && values[1] == 6 && values[2] == 4);
    EXPECT(FERRY_LAUNCH(look_up, d, nullptr, d, texture, 1) == FERRY_OUT_OF_RANGE);
    EXPECT(FERRY_LAUNCH(misread, d, nullptr, d) == FERRY_TYPE_MISMATCH);
    EXPECT(strstr(ferry_error(), "float32") != nullptr);
    OK(ferry_check_kernels());
}
