// Copies to measure: from a file, or drawn at random.
#pragma once

#include <random>

#include "harness.hpp"

// The standard library's distributions differ between implementations, so this uses the engine.
struct Random {
    std::mt19937_64 engine;
    explicit Random(int suite);
    int below(int limit) { return static_cast<int>(engine() % limit); }
};

// dst is dense, and src is select(shape).transpose(axes).
struct Case {
    ferry_dtype from, to;
    ferry_shape shape;
    std::vector<int> axes;
    std::string select = "...";
    int repeated = -1; // an axis of which the source has one element

    ferry_view src(ferry_place place) const;
    ferry_view dst(ferry_place place) const;
    int64_t source_bytes(ferry_place place) const;
    std::string name() const;
};

// Tab-separated, with the columns c_shape and c_axes, and perhaps dtype. The default is float32.
std::vector<Case> read_cases(const std::string &path);

// Seeded. Plain cases only permute and flip; the others also step, crop, repeat and convert.
// None is a dense copy.
std::vector<Case> random_cases(int count, int64_t least_bytes, bool are_plain);
