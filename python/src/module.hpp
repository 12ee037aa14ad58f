#pragma once

#include "interop.hpp"

nb::tuple tuple_of(const int64_t *values, int count);

void bind_views(nb::module_ &module);
void bind_formulas(nb::module_ &module);
void bind_verbs(nb::module_ &module);
void bind_filters(nb::module_ &module);
void bind_files(nb::module_ &module);
void bind_blocks(nb::module_ &module);
void bind_pipelines(nb::module_ &module);
