/* Stands in for <ferry/ferry.h> and the C headers under NVRTC, which has no system headers. */
#pragma once

typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned uint32_t;
typedef long long int64_t;
typedef unsigned long long uint64_t;

#define INT8_MAX 0x7f
#define INT16_MAX 0x7fff
#define INT32_MAX 0x7fffffff
#define INT64_MAX 0x7fffffffffffffffLL
#define INT8_MIN (-INT8_MAX - 1)
#define INT16_MIN (-INT16_MAX - 1)
#define INT32_MIN (-INT32_MAX - 1)
#define INT64_MIN (-INT64_MAX - 1)
#define UINT8_MAX 0xff
#define UINT16_MAX 0xffff
#define UINT32_MAX 0xffffffffU
#define UINT64_MAX 0xffffffffffffffffULL

#define FERRY_MAX_RANK 8
#define FERRY_INLINE_ FY_INLINE
#define FERRY_ROLLED_ _Pragma("unroll 1")

typedef int32_t ferry_dtype;
typedef int32_t ferry_mode;
enum { FERRY_CONSTANT, FERRY_EDGE, FERRY_REFLECT, FERRY_SYMMETRIC, FERRY_WRAP };

struct ferry_c64 {
    float re, im;
};

struct ferry_c128 {
    double re, im;
};
