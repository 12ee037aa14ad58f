#pragma once

#include <ferry/detail/exports.h>

#include "view/view.h"

/* Sets the shares and the density of a launch on the CPU. */
void fy_plan_shares(ferry_launch_ *launch);
