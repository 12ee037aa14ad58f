#include "backend/cpu/lanes.h"

#include <string.h>

#include "backend/cpu/roots.h"
#include "backend/cpu/simd.h"

#ifdef __AVX2__
enum { VECTOR_BYTES = FY_LANES_BYTES };
#else
enum { VECTOR_BYTES = FY_LANES_BYTES / 2 };
#endif

/* A transform whose vectors take no more than this stays in the L1 cache through all its stages. */
enum { CACHED_BYTES = 16 * FY_KIB };

#define REAL float
#define NAMED(name) name##_single
#include "backend/cpu/lanes_fft.h"

#define REAL double
#define NAMED(name) name##_double
#include "backend/cpu/lanes_fft.h"

const fy_lanes_table FY_THIS_BUILD(lanes) = {{write_tables_single, transform_single, scale_single},
                                             {write_tables_double, transform_double, scale_double}};
