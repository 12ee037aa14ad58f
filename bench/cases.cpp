#include "cases.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>
#include <numeric>
#include <sstream>

Random::Random(int suite) {
    const char *seed = getenv("FERRY_BENCH_SEED");
    engine.seed((seed ? std::stoull(seed) : 1) * 4 + suite);
}

ferry_view Case::src(ferry_place place) const {
    ferry_view view = ferry_select(source(place, from, shape), select.c_str());
    if (repeated >= 0) view = ferry_broadcast(ferry_slice(view, repeated, 0, 1, 1), view.shape);
    return ferry_permute(view, axes.data());
}

ferry_view Case::dst(ferry_place place) const { return target(place, to, src(place).shape); }

int64_t Case::source_bytes(ferry_place place) const {
    return byte_count(src(place)) /
           (repeated < 0
                ? 1
                : ferry_select(source(place, from, shape), select.c_str()).shape.dim[repeated]);
}

std::string Case::name() const {
    std::string text = ferry_dtype_name(from);
    for (int a = 0; a < shape.rank; a++) text += (a ? "," : " (") + std::to_string(shape.dim[a]);
    text += select == "..." ? ")" : ")[" + select + "]";
    for (int a = 0; a < shape.rank; a++) text += (a ? "," : " axes ") + std::to_string(axes[a]);
    if (repeated >= 0) text += ", repeating axis " + std::to_string(repeated);
    return from == to ? text : text + " to " + ferry_dtype_name(to);
}

namespace {

std::vector<std::string> split(const std::string &text, char separator) {
    std::vector<std::string> parts;
    std::istringstream in(text);
    for (std::string part; std::getline(in, part, separator);) parts.push_back(part);
    return parts;
}

Case parse_case(std::map<std::string, std::string> row) {
    Case c = {FERRY_F32, FERRY_F32, {}, {}};
    for (ferry_dtype type = FERRY_BOOL; ferry_dtype_name(type); type++)
        if (row["dtype"] == ferry_dtype_name(type)) c.from = c.to = type;
    std::vector<std::string> lengths = split(row["c_shape"], ','), axes = split(row["c_axes"], ',');
    if (lengths.empty() || lengths.size() > FERRY_MAX_RANK || lengths.size() != axes.size())
        fail("a case needs c_shape and c_axes, each with the same 1 to 8 numbers");
    for (const std::string &length : lengths) c.shape.dim[c.shape.rank++] = std::stoll(length);
    for (const std::string &axis : axes) c.axes.push_back(std::stoi(axis));
    return c;
}

ferry_shape random_shape(Random &random, int64_t elements) {
    ferry_shape shape = {2 + random.below(7), {}};
    std::vector<double> weights(shape.rank);
    int last_long = random.below(shape.rank);
    double left = static_cast<double>(elements);
    for (int a = 0; a < shape.rank; a++) {
        bool is_short = a != last_long && random.below(5) == 0;
        shape.dim[a] = is_short ? 2 + random.below(7) : 1;
        weights[a] = is_short ? 0 : 50 + random.below(100);
        left /= static_cast<double>(shape.dim[a]);
    }
    double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    for (int a = 0; a < shape.rank; a++) {
        if (weights[a] == 0) continue;
        int unit = random.below(3) == 0 ? 8 : 1;
        shape.dim[a] = std::llround(std::pow(left, weights[a] / total) / unit + 0.5) * unit;
    }
    shape.dim[last_long] = 1;
    shape.dim[last_long] = elements / element_count(shape) + 1;
    return shape;
}

Case random_case(Random &random, int64_t least_bytes, bool is_plain) {
    const ferry_dtype types[] = {FERRY_U8, FERRY_I16, FERRY_F32, FERRY_F64, FERRY_C128};
    Case c = {types[random.below(5)], 0, {}, {}, ""};
    bool converts = !is_plain && c.from != FERRY_C128 && random.below(2) == 0;
    c.to = converts ? types[1 + random.below(3)] : c.from;
    size_t size = std::max(ferry_dtype_size(c.from), ferry_dtype_size(c.to));
    c.shape = random_shape(random, least_bytes / static_cast<int64_t>(size));
    int stepped = is_plain ? -1 : random.below(3 * c.shape.rank);
    for (int a = 0; a < c.shape.rank; a++) {
        bool crops = !is_plain && a != stepped && c.shape.dim[a] > 8 && random.below(3) == 0;
        c.select += a ? "," : "";
        c.select += a == stepped ? "::2" : crops ? "1:-2" : random.below(4) == 0 ? "::-1" : ":";
        c.shape.dim[a] = c.shape.dim[a] * (a == stepped ? 2 : 1) + (crops ? 3 : 0);
        c.axes.insert(c.axes.begin() + random.below(a + 1), a);
    }
    if (!is_plain && random.below(6) == 0) c.repeated = random.below(c.shape.rank);
    return c;
}

bool is_dense_copy(const Case &c) {
    return c.from == c.to && c.repeated < 0 && std::is_sorted(c.axes.begin(), c.axes.end()) &&
           c.select.find_first_not_of(":,") == std::string::npos;
}

} // namespace

std::vector<Case> read_cases(const std::string &path) {
    std::ifstream file(path);
    std::vector<std::string> columns;
    std::vector<Case> cases;
    for (std::string line; std::getline(file, line);) {
        if (!line.empty() && line.back() == '\r') line.pop_back();
        if (line.empty() || line[0] == '#') continue;
        std::vector<std::string> fields = split(line, '\t');
        std::map<std::string, std::string> row;
        for (size_t i = 0; i < std::min(columns.size(), fields.size()); i++)
            row[columns[i]] = fields[i];
        if (columns.empty())
            columns = fields;
        else
            cases.push_back(parse_case(row));
    }
    if (cases.empty()) fail("cannot read any case from " + path);
    return cases;
}

std::vector<Case> random_cases(int count, int64_t least_bytes, bool are_plain) {
    Random random(are_plain);
    std::vector<Case> cases(count);
    for (Case &c : cases) do
            c = random_case(random, least_bytes, are_plain);
        while (is_dense_copy(c));
    return cases;
}
