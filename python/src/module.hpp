#pragma once

#include "interop.hpp"

void bind_views(nb::module_ &module);
void bind_verbs(nb::module_ &module);
void bind_pipelines(nb::module_ &module);
