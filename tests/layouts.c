/* Programs have these layouts compiled in, so they never change. */
#include <ferry/detail/exports.h>

#define SIZE(type, bytes) _Static_assert(sizeof(type) == (bytes), #type)
#define FIELD(type, field, at) _Static_assert(offsetof(type, field) == (at), #type "." #field)

SIZE(ferry_shape, 72);
FIELD(ferry_shape, dim, 8);
SIZE(ferry_view, 192);
FIELD(ferry_view, shape, 8);
FIELD(ferry_view, stride, 80);
FIELD(ferry_view, dtype, 144);
FIELD(ferry_view, place, 148);
FIELD(ferry_view, status, 152);
FIELD(ferry_view, private_flags, 156);
FIELD(ferry_view, private_ticket, 160);
FIELD(ferry_view, private_plan, 168);
SIZE(ferry_pad_options, 112);
FIELD(ferry_pad_options, value, 8);
FIELD(ferry_pad_options, before, 16);
SIZE(ferry_fft_options, 88);
FIELD(ferry_fft_options, naxes, 4);
FIELD(ferry_fft_options, axes, 8);
FIELD(ferry_fft_options, real_length, 40);
FIELD(ferry_fft_options, norm, 48);
FIELD(ferry_fft_options, place, 52);
SIZE(ferry_texture_options, 56);
FIELD(ferry_texture_options, mode, 4);
FIELD(ferry_texture_options, value, 8);
FIELD(ferry_texture_options, place, 16);
SIZE(ferry_texture, 184);
FIELD(ferry_texture, dtype, 72);
FIELD(ferry_texture, place, 76);
FIELD(ferry_texture, status, 80);
FIELD(ferry_texture, private_texels, 88);
FIELD(ferry_texture, private_ticket, 152);
SIZE(ferry_pipeline_options, 104);
FIELD(ferry_pipeline_options, places, 4);
SIZE(ferry_texels_, 64);
SIZE(ferry_argument_, 32);
SIZE(ferry_fault_, 360);
SIZE(ferry_box_, 40);
