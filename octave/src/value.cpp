#include "value.hpp"

#include <octave/ov-typeinfo.h>

#include "commands.hpp"
#include "elementwise.hpp"
#include "fusion.hpp"
#include "pending.hpp"
#include "subscripts.hpp"

namespace gpu {
namespace {

NodePtr empty_node(ferry_dtype dtype) { return std::make_shared<Node>(dtype, dim_vector(0, 0)); }

// `axes` counts from 0.
std::vector<int> permutation(const Array<int> &axes, bool is_inverse, int rank) {
    const int count = static_cast<int>(axes.numel());
    require(count >= rank && count <= FERRY_MAX_RANK);
    std::vector<int> inverse(count, -1);
    for (int i = 0; i < count; i++) {
        require(axes(i) >= 0 && axes(i) < count && inverse[axes(i)] < 0);
        inverse[axes(i)] = i;
    }
    return is_inverse ? inverse : std::vector<int>(axes.data(), axes.data() + count);
}

std::string mapper_name(const std::string &own_name) {
    return own_name == "signum" ? "sign" : own_name == "angle" ? "arg" : own_name;
}

} // namespace

octave_value wrap(const NodePtr &node) {
    octave_value value(new Value(node));
    track(node);
    return value;
}

Value::Value(NodePtr node) : held(std::move(node)) { held->holders++; }

void Value::register_type() {
    id = interpreter().get_type_info().register_type("gpuArray", "gpuArray",
                                                     new Value(empty_node(FERRY_F64)));
}

const NodePtr &Value::node() const {
    if (held->is_element) refuse_element();
    return operand();
}

const NodePtr &Value::operand() const {
    if (!exists())
        error_with_id("ferry:wasReset", "gpuArray: this array was freed when its device was reset");
    return held;
}

void Value::replace(NodePtr node) {
    node->holders++;
    held->holders--;
    held = std::move(node);
    track(held);
}

octave_base_value *Value::empty_clone() const {
    return new Value(empty_node(class_of(held->dtype)));
}

bool Value::iscomplex() const {
    if (exists() && is_complex(held->dtype)) settle(node());
    return is_complex(held->dtype);
}

bool Value::is_true() const {
    if (held->count() <= 1) return host().is_true();
    return !holds_anywhere("~$0", {cast(node(), FERRY_BOOL)});
}

octave_value Value::cast_to(ferry_dtype to_class) const {
    try {
        return wrap(cast(operand(), to_class));
    } catch (const OnHost &how) {
        return on_host(class_name_of(to_class), shared(*this), how, 1)(0);
    }
}

octave_value Value::subsref(const std::string &type, const Subscripts &subscripts) {
    // Octave reads gpuArray.zeros(3) as a field of what gpuArray() returns.
    if (type[0] == '.' && is_zero_by_zero()) {
        const bool has_arguments = type.size() > 1 && type[1] == '(';
        const std::string name = subscripts.front()(0).string_value();
        return call_static_method(name, has_arguments ? *++subscripts.begin() : octave_value_list())
            .next_subsref(type, subscripts, 1 + has_arguments);
    }
    if (type[0] != '(') error("'%c' undefined for arguments of type 'gpuArray'", type[0]);
    return do_index_op(subscripts.front(), false).next_subsref(type, subscripts);
}

octave_value Value::do_index_op(const octave_value_list &subscripts, bool may_resize) {
    if (subscripts.empty()) return shared(*this);
    try {
        return wrap(indexed(node(), subscripts));
    } catch (const OnHost &how) {
        return on_host("subsref", subscripts, how, [&](const octave_value_list &on_the_host) {
            return host().index_op(on_the_host, may_resize);
        })(0);
    }
}

octave_value Value::subsasgn(const std::string &type, const Subscripts &subscripts,
                             const octave_value &values) {
    try {
        require(type == "(");
        node();
        replace(values.isnull() ? without(held, subscripts.front())
                                : assigned(held, subscripts.front(), node_of(values)));
        return shared(*this);
    } catch (const OnHost &how) {
        return on_host("subsasgn", values, how, [&](const octave_value_list &given) {
            Subscripts on_the_host;
            for (const octave_value_list &level : subscripts)
                on_the_host.push_back(gathered(level));
            return host().assign(octave_value::op_asn_eq, type, on_the_host, given(0));
        })(0);
    }
}

octave_value Value::map(unary_mapper_t function) const {
    const std::string name = mapper_name(get_umap_name(function));
    return device_or_host(
        name.c_str(), shared(*this), [&] { return unary(name, operand()); },
        [&](const octave_value_list &values) { return values(0).map(function); });
}

octave_value Value::reshape(const dim_vector &to) const {
    if (to.safe_numel() != numel())
        error("reshape: can't reshape %s array to %s array", dims().str().c_str(),
              to.str().c_str());
    settle_rounding_error(node());
    return device_or_host(
        "reshape", shared(*this), [&] { return reshaped(node(), to); },
        [&](const octave_value_list &values) { return values(0).reshape(to); });
}

octave_value Value::permute(const Array<int> &order, bool is_inverse) const {
    settle_rounding_error(node());
    return device_or_host(
        "permute", shared(*this),
        [&] { return permuted(node(), permutation(order, is_inverse, ndims())); },
        [&](const octave_value_list &values) { return values(0).permute(order, is_inverse); });
}

octave_value Value::squeeze() const {
    ferry_shape kept = {};
    const Node &x = *node();
    for (int axis = 0; axis < x.rank(); axis++)
        if (x.rank() == 2 || x.dims(axis) != 1) kept.dim[kept.rank++] = x.dims(axis);
    return reshape(dims_of(kept));
}

octave_value Value::resize(const dim_vector &to, bool fills) const {
    return device_or_host(
        "resize", shared(*this), [&] { return resized(node(), to); },
        [&](const octave_value_list &values) { return values(0).resize(to, fills); });
}

octave_value Value::for_compiled_code() const {
    const octave_function *caller = interpreter().get_evaluator().current_function();
    if (numel() > 1 && !is_saving && caller && !caller->is_user_code() &&
        caller->name() != "__gpuArray__")
        warn_of_host(caller->name());
    return host();
}

void Value::print(std::ostream &out, bool as_code) { host().print(out, as_code); }

void Value::print_raw(std::ostream &out, bool as_code) const { host().print_raw(out, as_code); }

} // namespace gpu
