#include "fusion.hpp"

#include <algorithm>
#include <cfloat>

namespace gpu {
namespace {

// These keep a tree within the limits of a formula, and its kernel quick to build.
constexpr int most_operations = 160, most_operands = 28;

// What a tree may keep alive that no variable names: this much, and twice its result.
constexpr int64_t free_orphan_bytes = 16 << 20;

template <class Visit>
void visit_tree(const NodePtr &node, const Visit &visit) {
    for (const NodePtr &argument : node->arguments) visit_tree(argument, visit);
    visit(node);
}

int64_t orphan_bytes(const NodePtr &root) {
    std::vector<const Buffer *> seen;
    int64_t bytes = 0;
    visit_tree(root, [&](const NodePtr &node) {
        const Buffer *buffer = node->buffer.get();
        if (!buffer || node->holders > 0 || std::count(seen.begin(), seen.end(), buffer)) return;
        seen.push_back(buffer);
        const NodePtr origin = buffer->origin.lock();
        if (!origin || origin->holders == 0) bytes += buffer->bytes;
    });
    return bytes;
}

// A variable whose operands are gone must run sometime, to free them. Running it now saves doing
// the work twice, and gives a loop the same kernels in every turn.
void evaluate_variables_below(const NodePtr &node) {
    for (const NodePtr &argument : node->arguments) {
        if (argument->is_pending() && argument->holders > 0 && orphan_bytes(argument) > 0)
            make_dense(argument);
        evaluate_variables_below(argument);
    }
}

class Formula {
  public:
    Formula(const NodePtr &root, int dst_rank, const char *reduction = "") : rank(dst_rank) {
        const std::string result = name_of(*root);
        text.append(reduction).append("(").append(result).append(")");
    }

    void run(const ferry_view &dst) const {
        const ferry_compute_options options = {place(), {}};
        check(ferry_compute(dst, text.c_str(), operands.data(), static_cast<int>(operands.size()),
                            &options, stream()));
    }

    void mark_as_fused() const {
        for (const auto &entry : named) entry.first->was_fused = entry.first->is_pending();
    }

  private:
    std::string name_of(Node &node) {
        for (const auto &[known, name] : named)
            if (known == &node) return name;
        std::string name = node.is_pending() ? define(node) : add_operand(node);
        named.emplace_back(&node, name);
        return name;
    }

    std::string add_operand(const Node &node) {
        static const auto names = [] {
            std::array<std::string, FERRY_MAX_OPERANDS> all;
            for (size_t i = 0; i < all.size(); i++) all[i] = "x" + std::to_string(i);
            return all;
        }();
        const std::string &name = names.at(operands.size());
        ferry_view view = view_of(node, rank);
        if (node.is_constant) view.shape.rank = 0;
        operands.push_back({name.c_str(), view});
        return name;
    }

    std::string argument_of(const Node &node, Node &argument) {
        std::string name = name_of(argument);
        if (!node.working || class_of(argument.dtype) == node.working) return name;
        const ferry_dtype dtype = with_parts(node.working, is_complex(argument.dtype));
        return std::string(ferry_dtype_name(dtype)) + "(" + name + ")";
    }

    // Each result is cast, so that it rounds and saturates as it would in an array.
    std::string define(const Node &node) {
        std::vector<std::string> arguments;
        for (const NodePtr &argument : node.arguments)
            arguments.push_back(argument_of(node, *argument));
        std::string name = "t" + std::to_string(named.size());
        const std::string &pattern = node.pattern;
        const size_t last_statement = pattern.rfind(';') + 1;
        for (size_t i = 0; i < pattern.size(); i++) {
            if (i == last_statement) text += name + "=" + ferry_dtype_name(node.dtype) + "(";
            switch (pattern[i]) {
            case '$': text += arguments[pattern[++i] - '0']; break;
            case '#': text += ferry_dtype_name(node.working); break;
            case '@': text += name; break;
            default: text += pattern[i];
            }
        }
        text += ");";
        return name;
    }

    int rank;
    std::string text;
    std::vector<ferry_operand> operands;
    std::vector<std::pair<Node *, std::string>> named;
};

dim_vector broadcast_dims(const Nodes &arguments) {
    dim_vector dims = arguments[0]->dims;
    for (const NodePtr &argument : arguments) {
        if (argument->dims == dims) continue;
        if (argument->rank() > dims.ndims()) dims.resize(argument->rank(), 1);
        for (int axis = 0; axis < dims.ndims(); axis++) {
            const int64_t length = argument->length(axis);
            require(length == dims(axis) || length == 1 || dims(axis) == 1);
            if (length != 1) dims(axis) = length;
        }
    }
    return dims;
}

bool exceeds_bounds(const NodePtr &node) {
    node->operations =
        1 + static_cast<int>(std::count(node->pattern.begin(), node->pattern.end(), '('));
    node->operands = 0;
    for (const NodePtr &argument : node->arguments) {
        node->operations += argument->operations;
        node->operands += argument->operands;
    }
    return node->operations > most_operations || node->operands > most_operands;
}

NodePtr pending_node(std::string pattern, ferry_dtype dtype, ferry_dtype working, Nodes arguments) {
    auto node = std::make_shared<Node>(dtype, broadcast_dims(arguments));
    for (const NodePtr &argument : arguments) node->is_element |= argument->is_element;
    for (const NodePtr &argument : arguments)
        if (node->is_element && !argument->is_scalar()) refuse_element();
    if (node->count() == 0) return node;
    for (NodePtr &argument : arguments) {
        // Fusing these would repeat their work.
        if (argument->is_pending() && (argument->was_fused || argument->count() < node->count()))
            make_dense(argument);
        // A double among the operands would make the whole kernel work in double precision.
        if (argument->is_constant && working) argument = converted(argument, working);
    }
    node->pattern = std::move(pattern);
    node->working = working;
    node->arguments = std::move(arguments);
    if (exceeds_bounds(node)) {
        for (const NodePtr &argument : node->arguments)
            if (argument->is_pending()) make_dense(argument);
        exceeds_bounds(node);
    }
    return node;
}

template <class T>
T reduced_to_host(const char *reduction, const NodePtr &node, ferry_dtype dtype) {
    T result{};
    if (node->count() == 0) return result;
    Formula(node, node->rank(), reduction)
        .run(ferry_wrap(&result, dtype, FERRY_SHAPE(), FERRY_COL_MAJOR, FERRY_HOST));
    return result;
}

bool has_imaginary_part(const NodePtr &node) {
    // Most complex arrays show it at once.
    constexpr int64_t sample = 1 << 12;
    if (node->count() > 256 * sample && is_dense(*node)) {
        const ferry_view all = dense_view(node, FERRY_SHAPE(node->count()));
        if (holds_anywhere("imag($0)!=0", {derived(node, ferry_slice(all, 0, 0, sample, 1))}))
            return true;
    }
    return holds_anywhere("imag($0)!=0", {node});
}

// An FFT errs by a few units in the last place of its result's norm.
bool exceeds_rounding_error(const NodePtr &node) {
    const NodePtr squares =
        pending_node("complex(real($0)**2,imag($0)**2)", FERRY_C128, FERRY_F64, {node});
    const auto sums = reduced_to_host<ferry_c128>("sum", squares, FERRY_C128);
    if (!std::isnormal(sums.re)) return has_imaginary_part(node);
    const double error = 8 * (node->dtype == FERRY_C64 ? FLT_EPSILON : DBL_EPSILON);
    return !(sums.im <= error * error * sums.re);
}

} // namespace

NodePtr lazily(std::string pattern, ferry_dtype dtype, ferry_dtype working, Nodes arguments) {
    NodePtr node = pending_node(std::move(pattern), dtype, working, std::move(arguments));
    if (node->is_pending() && orphan_bytes(node) > free_orphan_bytes + 2 * node->bytes())
        make_dense(node);
    return node;
}

NodePtr converted(const NodePtr &node, ferry_dtype to_class) {
    if (class_of(node->dtype) == to_class) return node;
    const ferry_dtype dtype = with_parts(to_class, is_complex(node->dtype));
    if (node->is_constant) {
        ferry_c128 value{};
        check(ferry_copy(ferry_wrap(&value, dtype, FERRY_SHAPE(1, 1), FERRY_COL_MAJOR, FERRY_HOST),
                         view_of(*node), nullptr));
        return constant(&value, dtype);
    }
    NodePtr result = lazily("$0", dtype, 0, {node});
    result->is_nonnegative |= node->is_nonnegative;
    return result;
}

void write(const ferry_view &dst, const NodePtr &node) {
    if (node->count() == 0) return;
    if (!node->is_pending() && !node->is_constant) {
        const ferry_view values = ferry_broadcast(view_of(*node, dst.shape.rank), dst.shape);
        check(ferry_copy(dst, values, stream()));
        return;
    }
    evaluate_variables_below(node);
    const Formula formula(node, dst.shape.rank);
    formula.run(dst);
    formula.mark_as_fused();
}

void make_dense(const NodePtr &node) {
    evaluate_variables_below(node);
    const auto result = std::make_shared<Node>(node->dtype, node->dims);
    take_buffer(result, std::make_shared<Buffer>(node->bytes()));
    write(view_of(*result), node);
    take_buffer(node, result->buffer);
    node->is_constant = node->was_fused = false;
    node->pattern.clear();
    node->arguments.clear();
    node->operations = 0;
    node->operands = 1;
}

NodePtr reduced(const char *reduction, const NodePtr &node, ferry_dtype dtype,
                const dim_vector &dims) {
    NodePtr result = allocate(dtype, dims);
    if (node->was_fused) make_dense(node);
    evaluate_variables_below(node);
    const Formula formula(node, node->rank(), reduction);
    formula.run(view_of(*result, node->rank()));
    formula.mark_as_fused();
    return result;
}

bool holds_anywhere(const std::string &pattern, Nodes arguments) {
    const NodePtr test = pending_node(pattern, FERRY_BOOL, 0, std::move(arguments));
    return reduced_to_host<bool>("any", test, FERRY_BOOL);
}

int64_t largest_index(const NodePtr &list) {
    return reduced_to_host<int64_t>("max", list, FERRY_I64);
}

void settle(const NodePtr &node) {
    if (node->narrowing == Narrowing::settled) return;
    stored_view(node);
    const bool stays_complex = node->narrowing == Narrowing::if_zero ? has_imaginary_part(node)
                                                                     : exceeds_rounding_error(node);
    // The strides now step over the imaginary parts.
    if (!stays_complex) node->dtype = class_of(node->dtype);
    node->narrowing = Narrowing::settled;
}

void settle_rounding_error(const NodePtr &node) {
    if (node->narrowing == Narrowing::if_rounding_error) settle(node);
}

} // namespace gpu
