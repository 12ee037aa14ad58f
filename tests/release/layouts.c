/* Programs have these layouts compiled in, so they never change. */
#include <ferry/detail/exports.h>

#define SIZE(type, bytes) _Static_assert(sizeof(type) == (bytes), #type)
#define FIELD(type, field, at, bytes)                                                              \
    _Static_assert(offsetof(type, field) == (at) && sizeof(((type *)0)->field) == (bytes),         \
                   #type "." #field)

/* NOLINTBEGIN(bugprone-sizeof-expression): some fields are pointers */
SIZE(ferry_c64, 8);
FIELD(ferry_c64, re, 0, 4);
FIELD(ferry_c64, im, 4, 4);

SIZE(ferry_c128, 16);
FIELD(ferry_c128, re, 0, 8);
FIELD(ferry_c128, im, 8, 8);

SIZE(ferry_shape, 72);
FIELD(ferry_shape, rank, 0, 4);
FIELD(ferry_shape, dim, 8, 64);

SIZE(ferry_view, 192);
FIELD(ferry_view, data, 0, 8);
FIELD(ferry_view, shape, 8, 72);
FIELD(ferry_view, stride, 80, 64);
FIELD(ferry_view, dtype, 144, 4);
FIELD(ferry_view, place, 148, 4);
FIELD(ferry_view, status, 152, 4);
FIELD(ferry_view, private_flags, 156, 4);
FIELD(ferry_view, private_ticket, 160, 8);
FIELD(ferry_view, private_plan, 168, 8);
FIELD(ferry_view, private_reserved, 176, 16);

SIZE(ferry_pad_options, 112);
FIELD(ferry_pad_options, mode, 0, 4);
FIELD(ferry_pad_options, value, 8, 8);
FIELD(ferry_pad_options, before, 16, 64);
FIELD(ferry_pad_options, reserved, 80, 32);

SIZE(ferry_fft_options, 88);
FIELD(ferry_fft_options, kind, 0, 4);
FIELD(ferry_fft_options, naxes, 4, 4);
FIELD(ferry_fft_options, axes, 8, 32);
FIELD(ferry_fft_options, real_length, 40, 8);
FIELD(ferry_fft_options, norm, 48, 4);
FIELD(ferry_fft_options, place, 52, 4);
FIELD(ferry_fft_options, reserved, 56, 32);

SIZE(ferry_texture_options, 56);
FIELD(ferry_texture_options, filter, 0, 4);
FIELD(ferry_texture_options, mode, 4, 4);
FIELD(ferry_texture_options, value, 8, 8);
FIELD(ferry_texture_options, place, 16, 4);
FIELD(ferry_texture_options, reserved, 24, 32);

SIZE(ferry_texture, 184);
FIELD(ferry_texture, shape, 0, 72);
FIELD(ferry_texture, dtype, 72, 4);
FIELD(ferry_texture, place, 76, 4);
FIELD(ferry_texture, status, 80, 4);
FIELD(ferry_texture, private_texels, 88, 64);
FIELD(ferry_texture, private_ticket, 152, 8);
FIELD(ferry_texture, private_reserved, 160, 24);

SIZE(ferry_pipeline_options, 104);
FIELD(ferry_pipeline_options, depth, 0, 4);
FIELD(ferry_pipeline_options, places, 4, 64);
FIELD(ferry_pipeline_options, reserved, 72, 32);

SIZE(ferry_texels_, 64);
FIELD(ferry_texels_, data, 0, 8);
FIELD(ferry_texels_, object, 8, 8);
FIELD(ferry_texels_, length, 16, 24);
FIELD(ferry_texels_, value, 40, 8);
FIELD(ferry_texels_, dtype, 48, 4);
FIELD(ferry_texels_, filter, 52, 4);
FIELD(ferry_texels_, mode, 56, 4);
FIELD(ferry_texels_, is_row_major, 60, 2);
FIELD(ferry_texels_, needs_one_fetch, 62, 2);

SIZE(ferry_argument_, 32);
FIELD(ferry_argument_, view, 0, 8);
FIELD(ferry_argument_, texture, 8, 8);
FIELD(ferry_argument_, types, 16, 4);
FIELD(ferry_argument_, rank, 20, 4);
FIELD(ferry_argument_, is_written, 24, 1);

SIZE(ferry_fault_, 360);
FIELD(ferry_fault_, kind, 0, 4);
FIELD(ferry_fault_, unfinished_loops, 4, 4);
FIELD(ferry_fault_, dtype, 8, 4);
FIELD(ferry_fault_, place, 12, 4);
FIELD(ferry_fault_, types, 16, 4);
FIELD(ferry_fault_, shape, 24, 72);
FIELD(ferry_fault_, index, 96, 72);
FIELD(ferry_fault_, site, 168, 192);

SIZE(ferry_box_, 40);
FIELD(ferry_box_, width, 0, 8);
FIELD(ferry_box_, rows, 8, 8);
FIELD(ferry_box_, planes, 16, 8);
FIELD(ferry_box_, pitch, 24, 8);
FIELD(ferry_box_, plane_rows, 32, 8);

/* The first release lacks these. */
#ifdef FERRY_IS_LOCAL_
SIZE(ferry_mailbox_, 368);
FIELD(ferry_mailbox_, state, 0, 4);
FIELD(ferry_mailbox_, fault, 8, 360);

SIZE(ferry_touch_, 64);
FIELD(ferry_touch_, address, 0, 8);
FIELD(ferry_touch_, size, 8, 8);
FIELD(ferry_touch_, iteration, 16, 8);
FIELD(ferry_touch_, other_iteration, 24, 8);
FIELD(ferry_touch_, site, 32, 8);
FIELD(ferry_touch_, other_site, 40, 8);
FIELD(ferry_touch_, value, 48, 8);
FIELD(ferry_touch_, other_value, 56, 8);

SIZE(ferry_checks_, 24);
FIELD(ferry_checks_, mailbox, 0, 8);
FIELD(ferry_checks_, touches, 8, 8);
FIELD(ferry_checks_, slots, 16, 8);

SIZE(ferry_worker_, 24);
FIELD(ferry_worker_, checks, 0, 8);
FIELD(ferry_worker_, iteration, 8, 8);
FIELD(ferry_worker_, share, 16, 4);
FIELD(ferry_worker_, is_in_loop, 20, 1);

SIZE(ferry_thread_, 464);
FIELD(ferry_thread_, spare_element, 0, 64);
FIELD(ferry_thread_, worker, 64, 24);
FIELD(ferry_thread_, mailbox, 88, 368);

SIZE(ferry_launch_, 568);
FIELD(ferry_launch_, kernel, 0, 8);
FIELD(ferry_launch_, arguments, 8, 8);
FIELD(ferry_launch_, count, 16, 4);
FIELD(ferry_launch_, flags, 20, 4);
FIELD(ferry_launch_, stream, 24, 8);
FIELD(ferry_launch_, checks, 32, 24);
FIELD(ferry_launch_, shares, 56, 4);
FIELD(ferry_launch_, density, 60, 4);
FIELD(ferry_launch_, is_open, 64, 1);
FIELD(ferry_launch_, mailbox, 72, 368);
FIELD(ferry_launch_, state, 440, 128);

SIZE(ferry_rows_, 288);
FIELD(ferry_rows_, shape, 0, 72);
FIELD(ferry_rows_, stride, 72, 64);
FIELD(ferry_rows_, density, 136, 4);
FIELD(ferry_rows_, axis, 140, 4);
FIELD(ferry_rows_, is_outermost, 144, 1);
FIELD(ferry_rows_, start, 152, 64);
FIELD(ferry_rows_, length, 216, 8);
FIELD(ferry_rows_, state, 224, 64);

SIZE(ferry_digit_, 32);
FIELD(ferry_digit_, per_faster, 0, 8);
FIELD(ferry_digit_, per_both, 8, 8);
FIELD(ferry_digit_, base, 16, 4);
FIELD(ferry_digit_, scale, 20, 4);
FIELD(ferry_digit_, step, 24, 4);
FIELD(ferry_digit_, last, 28, 4);

SIZE(ferry_strips_, 304);
FIELD(ferry_strips_, axis, 0, 256);
FIELD(ferry_strips_, along, 256, 32);
FIELD(ferry_strips_, count, 288, 4);
FIELD(ferry_strips_, long_ones, 292, 4);
FIELD(ferry_strips_, length, 296, 8);

SIZE(ferry_share_, sizeof(jmp_buf) + 64);
FIELD(ferry_share_, state, sizeof(jmp_buf), 64);
#endif
/* NOLINTEND(bugprone-sizeof-expression) */
