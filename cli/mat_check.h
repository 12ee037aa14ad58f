/* Damage to a .mat file of version 5 that matio would read as zeros or as wrong values. */
#pragma once

#include "input.h"

void check_version_5_length(const input *in);

/* Checks the variable's checksum if it is compressed, and otherwise its size against its shape. */
void check_version_5_variable(const input *in, int position);
