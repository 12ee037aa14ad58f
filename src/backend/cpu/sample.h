#pragma once

#include "plan/sampling.h"

void fy_cpu_sample(const fy_sampling *sampling);
