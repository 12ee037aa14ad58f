#include "reference.h"

#include <math.h>

int64_t element_count(ferry_shape shape) {
    int64_t count = 1;
    for (int a = 0; a < shape.rank; a++) count *= shape.dim[a];
    return count;
}

void advance(position *p, ferry_shape shape) {
    for (int a = shape.rank - 1; a >= 0 && ++p->at[a] == shape.dim[a]; a--) p->at[a] = 0;
}

char *address_of(const ferry_view *view, const position *p) {
    int64_t offset = 0;
    for (int a = 0; a < view->shape.rank; a++) offset += p->at[a] * view->stride[a];
    return (char *)view->data + offset;
}

static int fraction_bits(ferry_dtype dtype) { return dtype == FERRY_F16 ? 10 : 7; }

static long double decode_small_float(unsigned bits, int fraction) {
    int top = (1 << (15 - fraction)) - 1, exponent = (int)(bits >> fraction) & top;
    unsigned mantissa = bits % (1U << fraction);
    long double size = exponent == top ? (mantissa ? NAN : INFINITY)
                       : exponent == 0
                           ? ldexpl(mantissa, 1 - top / 2 - fraction)
                           : ldexpl(mantissa + (1U << fraction), exponent - top / 2 - fraction);
    return bits >> 15 ? -size : size;
}

static uint16_t encode_small_float(long double value, int fraction) {
    if (isnan(value)) return 0x7fff;
    int top = (1 << (15 - fraction)) - 1, least = 1 - top / 2;
    long double code = top << fraction;
    if (isfinite(value)) {
        int exponent = value == 0 || ilogbl(value) < least ? least : ilogbl(value);
        long double steps = rintl(ldexpl(fabsl(value), fraction - exponent));
        code = fminl(code, ldexpl(exponent - least, fraction) + steps);
    }
    return (uint16_t)((unsigned)code | (signbit(value) ? 0x8000 : 0));
}

typedef union {
    int8_t i8;
    uint8_t u8;
    int16_t i16;
    uint16_t u16;
    int32_t i32;
    uint32_t u32;
    int64_t i64;
    uint64_t u64;
    float f32[2];
    double f64[2];
} any;

static long double complex complex_of(long double re, long double im) {
    union {
        long double part[2];
        long double complex whole;
    } value = {{re, im}};
    return value.whole;
}

long double complex read_value(ferry_dtype dtype, const void *from) {
    any v = {.f64 = {0, 0}};
    memcpy(&v, from, ferry_dtype_size(dtype));
    switch (dtype) {
    case FERRY_BOOL: return v.u8 != 0;
    case FERRY_I8: return v.i8;
    case FERRY_U8: return v.u8;
    case FERRY_I16: return v.i16;
    case FERRY_U16: return v.u16;
    case FERRY_I32: return v.i32;
    case FERRY_U32: return v.u32;
    case FERRY_I64: return v.i64;
    case FERRY_U64: return v.u64;
    case FERRY_F16:
    case FERRY_BF16: return decode_small_float(v.u16, fraction_bits(dtype));
    case FERRY_F32:
    case FERRY_C64: return complex_of(v.f32[0], v.f32[1]);
    default: return complex_of(v.f64[0], v.f64[1]);
    }
}

static long double whole(long double value, long double low, long double high) {
    if (isnan(value)) return 0;
    return value < low ? low : value > high ? high : roundl(value);
}

void write_value(ferry_dtype dtype, void *to, long double complex value) {
    long double re = isnan(creall(value)) ? NAN : creall(value);
    long double im = isnan(cimagl(value)) ? NAN : cimagl(value);
    any v;
    switch (dtype) {
    case FERRY_BOOL: v.u8 = re != 0; break;
    case FERRY_I8: v.i8 = (int8_t)whole(re, INT8_MIN, INT8_MAX); break;
    case FERRY_U8: v.u8 = (uint8_t)whole(re, 0, UINT8_MAX); break;
    case FERRY_I16: v.i16 = (int16_t)whole(re, INT16_MIN, INT16_MAX); break;
    case FERRY_U16: v.u16 = (uint16_t)whole(re, 0, UINT16_MAX); break;
    case FERRY_I32: v.i32 = (int32_t)whole(re, INT32_MIN, INT32_MAX); break;
    case FERRY_U32: v.u32 = (uint32_t)whole(re, 0, UINT32_MAX); break;
    case FERRY_I64: v.i64 = (int64_t)whole(re, INT64_MIN, INT64_MAX); break;
    case FERRY_U64: v.u64 = (uint64_t)whole(re, 0, UINT64_MAX); break;
    case FERRY_F16:
    case FERRY_BF16: v.u16 = encode_small_float(re, fraction_bits(dtype)); break;
    case FERRY_F32:
    case FERRY_C64: v = (any){.f32 = {(float)re, (float)im}}; break;
    default: v = (any){.f64 = {(double)re, (double)im}};
    }
    memcpy(to, &v, ferry_dtype_size(dtype));
}

void normalise_nans(const ferry_view *view) {
    if (view->dtype < FERRY_F16) return;
    FOR_EACH_POSITION(p, view->shape) {
        long double complex value = read_value(view->dtype, address_of(view, &p));
        if (isnan(creall(value)) || isnan(cimagl(value)))
            write_value(view->dtype, address_of(view, &p), value);
    }
}

/* Bounces between the ends until it is inside. */
static int64_t source_index(int64_t i, int64_t n, ferry_mode mode) {
    while (i < 0 || i >= n) {
        if (mode == FERRY_CONSTANT) return -1;
        if (mode == FERRY_EDGE || n == 1) return i < 0 ? 0 : n - 1;
        if (mode == FERRY_WRAP) i += i < 0 ? n : -n;
        if (mode == FERRY_REFLECT) i = i < 0 ? -i : 2 * (n - 1) - i;
        if (mode == FERRY_SYMMETRIC) i = i < 0 ? -i - 1 : 2 * n - 1 - i;
    }
    return i;
}

void reference_pad(const ferry_view *dst, const ferry_view *src, const ferry_pad_options *options) {
    static const ferry_pad_options none;
    if (!options) options = &none;
    size_t size = ferry_dtype_size(dst->dtype);
    FOR_EACH_POSITION(p, dst->shape) {
        position from = p;
        bool is_constant = false;
        for (int a = 0; a < dst->shape.rank; a++) {
            from.at[a] =
                source_index(p.at[a] - options->before[a], src->shape.dim[a], options->mode);
            is_constant |= from.at[a] < 0;
        }
        char *to = address_of(dst, &p);
        if (is_constant)
            write_value(dst->dtype, to, options->value);
        else if (dst->dtype == src->dtype)
            memcpy(to, address_of(src, &from), size);
        else
            write_value(dst->dtype, to, read_value(src->dtype, address_of(src, &from)));
    }
}
