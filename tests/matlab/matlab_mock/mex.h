/* Octave's header, with mexAtExit a macro for a versioned function, as it is in MATLAB. */
#include_next <mex.h>

static inline int mexAtExit_800(void (*function)(void)) { return mexAtExit(function); }
#define mexAtExit mexAtExit_800
