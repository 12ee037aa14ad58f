/* Damage to a .mat file of version 5 that matio would read as zeros or as wrong values. */
#pragma once

#include "input.h"

void check_version_5_length(const input *in);

/* Checks the variable's checksum, which it has if it is compressed. */
void check_version_5_sum(const input *in, int position);
