// Copies to measure: from a file, or drawn at random.
#pragma once

#include "harness.hpp"

// dst is dense, and src is select(shape).transpose(axes).
struct Case {
    ferry_dtype from, to;
    ferry_shape shape;
    std::vector<int> axes;
    std::string select = "...";

    ferry_view src(ferry_place place) const;
    ferry_view dst(ferry_place place) const;
    std::string name() const;
};

// Tab-separated, with the columns c_shape and c_axes, and perhaps dtype. The default is float32.
std::vector<Case> read_cases(const std::string &path);

// Seeded. Plain cases only permute and flip; the others also step, crop and convert.
std::vector<Case> random_cases(int count, int64_t least_bytes, bool are_plain);
