// Enters gpuArray in the interpreter's tables of operators.
#include "commands.hpp"
#include "elementwise.hpp"
#include "fusion.hpp"
#include "value.hpp"

#include <octave/ov-typeinfo.h>

namespace gpu {
namespace {

using Op = octave_value;

// With a scalar in the right place, an operator of matrices is an elementwise one.
NodePtr operate(Op::binary_op op, const std::string &name, const NodePtr &a, const NodePtr &b) {
    const bool a_is_scalar = a->is_scalar(), b_is_scalar = b->is_scalar();
    switch (op) {
    case Op::op_mul: return a_is_scalar || b_is_scalar ? binary("times", a, b) : product(a, b);
    case Op::op_div: return binary(b_is_scalar ? "rdivide" : name, a, b);
    case Op::op_ldiv: return binary(a_is_scalar ? "ldivide" : name, a, b);
    case Op::op_pow: return binary(a_is_scalar && b_is_scalar ? "power" : name, a, b);
    default: return binary(name, a, b);
    }
}

template <Op::binary_op op>
octave_value binary_operator(const octave_base_value &left, const octave_base_value &right) {
    static const std::string name = Op::binary_op_fcn_name(op);
    const octave_value a = shared(left), b = shared(right);
    return device_or_host(
        name.c_str(), ovl(a, b), [&] { return operate(op, name, operand_of(a), operand_of(b)); },
        [](const octave_value_list &values) {
            return octave::binary_op(op, values(0), values(1));
        });
}

NodePtr operate(Op::unary_op op, const NodePtr &x) {
    if (op != Op::op_transpose && op != Op::op_hermitian)
        return unary(Op::unary_op_fcn_name(op), x);
    require(x->rank() == 2 && !x->is_element);
    settle_rounding_error(x);
    const NodePtr transposed =
        x->dims.isvector() ? reshaped(x, dim_vector(x->dims(1), x->dims(0))) : permuted(x, {1, 0});
    return op == Op::op_hermitian && is_complex(x->dtype) ? unary("conj", transposed) : transposed;
}

template <Op::unary_op op>
octave_value unary_operator(const octave_base_value &operand) {
    const octave_value x = shared(operand);
    return device_or_host(
        Op::unary_op_fcn_name(op).c_str(), x, [&] { return operate(op, operand_of(x)); },
        [](const octave_value_list &values) { return octave::unary_op(op, values(0)); });
}

template <Op::binary_op op>
void step_by_one(octave_base_value &operand) {
    static_cast<Value &>(operand).replace(operand_of(octave::binary_op(op, shared(operand), 1.0)));
}

octave_base_value *widen(const octave_base_value &host) {
    const octave_value array = to_gpu_array(shared(host));
    return new Value(*as_gpu_array(array));
}

template <Op::binary_op... ops>
void install_binary(octave::type_info &types, int left, int right) {
    (types.install_binary_op(ops, left, right, binary_operator<ops>), ...);
}

template <Op::unary_op... ops>
void install_unary(octave::type_info &types) {
    (types.install_unary_op(ops, Value::id, unary_operator<ops>), ...);
}

void install_pair(octave::type_info &types, int left, int right) {
    install_binary<Op::op_add, Op::op_sub, Op::op_mul, Op::op_div, Op::op_pow, Op::op_ldiv,
                   Op::op_lt, Op::op_le, Op::op_eq, Op::op_ge, Op::op_gt, Op::op_ne, Op::op_el_mul,
                   Op::op_el_div, Op::op_el_pow, Op::op_el_ldiv, Op::op_el_and, Op::op_el_or>(
        types, left, right);
}

// By name, since Octave aborts if it is asked for a sample of some other types.
bool is_array_type(const std::string &name) {
    const auto has = [&](const char *word) { return name.find(word) != std::string::npos; };
    return !has("struct") && (has("scalar") || has("matrix") || has("range") || has("string") ||
                              has("bool") || has("lazy_index"));
}

} // namespace

void install_operators() {
    octave::type_info &types = interpreter().get_type_info();
    install_pair(types, Value::id, Value::id);
    install_unary<Op::op_not, Op::op_uplus, Op::op_uminus, Op::op_transpose, Op::op_hermitian>(
        types);
    types.install_non_const_unary_op(Op::op_incr, Value::id, step_by_one<Op::op_add>);
    types.install_non_const_unary_op(Op::op_decr, Value::id, step_by_one<Op::op_sub>);
    const string_vector names = types.installed_type_names();
    for (int id = 0; id < names.numel(); id++) {
        if (!is_array_type(names(id))) continue;
        install_pair(types, Value::id, id);
        install_pair(types, id, Value::id);
        if (!dtype_of(types.lookup_type(names(id)))) continue;
        // host(i) = gpuArray first moves the host array to the device.
        types.install_pref_assign_conv(id, Value::id, Value::id);
        types.install_widening_op(id, Value::id, widen);
    }
}

} // namespace gpu
