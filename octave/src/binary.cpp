// Functions of two arrays. Each gets the class of its result from Octave.
#include <unordered_map>

#include "elementwise.hpp"
#include "fusion.hpp"
#include "host.hpp"

namespace gpu {
namespace {

struct Call {
    NodePtr a, b;
    ferry_dtype to_class;
    std::string sign;

    bool has_complex() const { return is_complex(a->dtype) || is_complex(b->dtype); }
    bool has_float() const { return is_float(a->dtype) || is_float(b->dtype); }
    bool are_nonnegative() const { return a->is_nonnegative && b->is_nonnegative; }
    std::string infix() const { return "$0" + sign + "$1"; }

    void settle_both() const {
        settle(a);
        settle(b);
    }

    NodePtr node(std::string pattern, ferry_dtype working, bool gives_complex = false) const {
        return lazily(std::move(pattern), with_parts(to_class, gives_complex), working, {a, b});
    }
};

NodePtr known_nonnegative(NodePtr node, bool is_known = true) {
    node->is_nonnegative |= is_known && !is_complex(node->dtype);
    return node;
}

// Of those that a double holds exactly.
bool is_whole_constant(const Node &node) {
    if (!node.is_constant || is_complex(node.dtype)) return false;
    const double value = real_value(node);
    return std::floor(value) == value && std::abs(value) < 0x1p53;
}

// A formula's 64-bit sums wrap, and no wider type could show by how much.
NodePtr add_64_bit_integers(const Call &call) {
    const bool is_signed = call.to_class == FERRY_I64, adds = call.sign == "+";
    for (const NodePtr &x : {call.a, call.b})
        require(!is_float(x->dtype) || (is_whole_constant(*x) && (is_signed || x->is_nonnegative)));
    if (!is_signed)
        return call.node(adds ? "@s=$0+$1;where(@s<$0,0xffffffffffffffff,@s)" : "$0-minimum($0,$1)",
                         FERRY_U64);
    return call.node("@s=" + call.infix() + ";where(($1" + (adds ? "<" : ">") +
                         "0)!=(@s<$0),where($0<0,-0x8000000000000000,0x7fffffffffffffff),@s)",
                     FERRY_I64);
}

NodePtr add(const Call &call) {
    if (is_64_bit_integer(call.to_class)) return add_64_bit_integers(call);
    const ferry_dtype working = is_float(call.to_class) ? call.to_class
                                : call.has_float()      ? FERRY_F64
                                                        : 0;
    return known_nonnegative(call.node(call.infix(), working, call.has_complex()),
                             call.sign == "+" && call.are_nonnegative());
}

// A real factor or divisor acts on each part alone, so that an infinite part spoils no other.
std::string product_pattern(const Call &call) {
    const bool a_is_complex = is_complex(call.a->dtype), b_is_complex = is_complex(call.b->dtype);
    if (a_is_complex && !b_is_complex)
        return "complex(real($0)" + call.sign + "$1,imag($0)" + call.sign + "$1)";
    if (b_is_complex && !a_is_complex && call.sign == "*")
        return "complex($0*real($1),$0*imag($1))";
    return call.infix();
}

// Whether a complex operand may be real, and meet an infinity or a NaN.
bool may_hide_real_product(const Call &call) {
    bool has_unsettled = false;
    for (const NodePtr &x : {call.a, call.b}) {
        if (is_complex(x->dtype) && x->narrowing == Narrowing::settled) return false;
        if (!is_complex(x->dtype) && x->is_constant && std::isnormal(real_value(*x))) return false;
        has_unsettled |= is_complex(x->dtype);
    }
    return has_unsettled;
}

bool is_conjugate_of(const Node &node, const NodePtr &other) {
    return node.pattern == "conj($0)" && node.arguments[0] == other;
}

NodePtr multiply(const Call &call) {
    require(!is_64_bit_integer(call.to_class));
    if (is_integer(call.to_class)) {
        const bool is_exact = call.sign == "*" && !call.has_float() && size_of(call.to_class) <= 2;
        return call.node(call.infix(), is_exact ? 0 : FERRY_F64);
    }
    if (call.sign == "/") settle(call.b);
    if (call.sign == "*" && (is_conjugate_of(*call.a, call.b) || is_conjugate_of(*call.b, call.a)))
        return known_nonnegative(
            lazily("#(real($0)**2)+#(imag($0)**2)", call.to_class, call.to_class, {call.a}));
    std::string pattern = product_pattern(call);
    if (may_hide_real_product(call))
        pattern = "@p=" + pattern + ";where((imag($0)==0)&(imag($1)==0)&isnan(@p),real($0)" +
                  call.sign + "real($1),@p)";
    return known_nonnegative(call.node(pattern, call.to_class, call.has_complex()),
                             call.are_nonnegative() || (call.a == call.b));
}

NodePtr divide_from_left(const Call &call) {
    return multiply({call.b, call.a, call.to_class, "/"});
}

NodePtr raise_integers(const Call &call) {
    require(!is_64_bit_integer(call.to_class));
    if (call.a->dtype != call.b->dtype) return call.node("$0**$1", FERRY_F64);
    return call.node("where(($1<0)&(abs($0)!=1),0,$0**$1)", FERRY_F64);
}

NodePtr raise_to_power(const Call &call) {
    if (is_integer(call.to_class)) return raise_integers(call);
    const bool is_whole = is_whole_constant(*call.b);
    const double exponent = is_whole ? real_value(*call.b) : 0;
    if (exponent == 2) return multiply({call.a, call.a, call.to_class, "*"});
    call.settle_both();
    if (call.has_complex()) return call.node("$0**$1", call.to_class, true);
    if (exponent == 3 || exponent == -1)
        return lazily(exponent == 3 ? "#($0*$0)*$0" : "1/$0", call.to_class, call.to_class,
                      {call.a});
    if (!is_whole && !call.a->is_nonnegative &&
        holds_anywhere("($0<0)&($1!=floor($1))", {call.a, call.b}))
        return call.node("@r=abs($0)**$1;@t=$1*pi;where($0<0,complex(@r*cos(@t),@r*sin(@t)),@r)",
                         call.to_class, true);
    return known_nonnegative(call.node("$0**$1", call.to_class), call.a->is_nonnegative);
}

// A double meets a single as a single, but an integer is compared exactly.
ferry_dtype compared_class(const Call &call) {
    const ferry_dtype a = class_of(call.a->dtype), b = class_of(call.b->dtype);
    if (!call.has_float()) return 0;
    if (is_64_bit_integer(a) || is_64_bit_integer(b)) {
        const Node &number = is_float(a) ? *call.a : *call.b;
        require(number.is_constant && !(std::abs(real_value(number)) >= 0x1p53));
    }
    const bool has_integer = is_integer(a) || is_integer(b);
    return !has_integer && (a == FERRY_F32 || b == FERRY_F32) ? FERRY_F32 : FERRY_F64;
}

NodePtr equate(const Call &call) { return call.node(call.infix(), compared_class(call)); }

// Complex numbers go by size, and then by an angle up to pi. A real number counts as having none.
NodePtr order(const Call &call) {
    call.settle_both();
    if (!call.has_complex()) return equate(call);
    const auto angle = [](const NodePtr &x, const std::string &name) {
        if (!is_complex(x->dtype)) return std::string("0");
        return "atan2(imag(" + name + ")+0,real(" + name + "))";
    };
    return call.node("@a=#(abs($0));@b=#(abs($1));where(@a==@b," + angle(call.a, "$0") + call.sign +
                         angle(call.b, "$1") + ",@a" + call.sign + "@b)",
                     compared_class(call));
}

NodePtr join_truths(const Call &call) {
    // Octave refuses a NaN here, except beside some integers.
    if (call.has_float() && (is_integer(call.a->dtype) || is_integer(call.b->dtype)))
        require(!holds_anywhere("isnan($0)|isnan($1)", {call.a, call.b}));
    return lazily(call.infix(), FERRY_BOOL, 0,
                  {cast(call.a, FERRY_BOOL), cast(call.b, FERRY_BOOL)});
}

NodePtr choose(const Call &call) {
    call.settle_both();
    const bool takes_larger = call.sign == ">=";
    if (call.has_complex())
        return call.node("where((#(abs($0))" + call.sign + "#(abs($1)))|isnan($0),$0,$1)",
                         call.to_class, true);
    const auto is_floor = [](const Node &x) { return x.is_constant && real_value(x) >= 0; };
    return known_nonnegative(call.node(takes_larger ? "fmax($0,$1)" : "fmin($0,$1)", call.to_class),
                             takes_larger && (is_floor(*call.a) || is_floor(*call.b)));
}

// If the divisor is not whole, a quotient within rounding of a whole number leaves nothing.
NodePtr take_remainder(const Call &call) {
    const bool floors = call.sign == "floor";
    require(!call.has_complex());
    if (!is_float(call.to_class))
        return call.node(floors ? "where($1==0,$0,$0%$1)" : "fmod($0,$1)", call.to_class);
    const std::string epsilon = call.to_class == FERRY_F32 ? "2**-23" : "2**-52";
    return call.node("@q=#($0/$1);@n=rint(@q);@r=where((rint($1)!=$1)&(abs(#(#(@q-@n)/@n))<" +
                         epsilon + "),0,#($0-#($1*" + call.sign + "(@q))));" +
                         (floors ? "where($1==0,$0,where($0==$1,@r,copysign(@r,$1)))"
                                 : "where($0==$1,@r,copysign(@r,$0))"),
                     call.to_class);
}

NodePtr of_reals(const Call &call) {
    require(!call.has_complex());
    NodePtr node = call.node(call.sign + "($0,$1)", call.to_class, call.sign == "complex");
    node->narrowing = Narrowing::settled;
    return node;
}

NodePtr hypotenuse(const Call &call) {
    return known_nonnegative(call.node("hypot(abs($0),abs($1))", call.to_class));
}

struct Entry {
    NodePtr (*build)(const Call &);
    const char *sign;
};

const std::unordered_map<std::string, Entry> functions = {{"plus", {add, "+"}},
                                                          {"minus", {add, "-"}},
                                                          {"times", {multiply, "*"}},
                                                          {"rdivide", {multiply, "/"}},
                                                          {"ldivide", {divide_from_left, ""}},
                                                          {"power", {raise_to_power, ""}},
                                                          {"eq", {equate, "=="}},
                                                          {"ne", {equate, "!="}},
                                                          {"lt", {order, "<"}},
                                                          {"le", {order, "<="}},
                                                          {"gt", {order, ">"}},
                                                          {"ge", {order, ">="}},
                                                          {"and", {join_truths, "&"}},
                                                          {"or", {join_truths, "|"}},
                                                          {"xor", {join_truths, "^"}},
                                                          {"max", {choose, ">="}},
                                                          {"min", {choose, "<="}},
                                                          {"mod", {take_remainder, "floor"}},
                                                          {"rem", {take_remainder, "trunc"}},
                                                          {"atan2", {of_reals, "atan2"}},
                                                          {"complex", {of_reals, "complex"}},
                                                          {"hypot", {hypotenuse, ""}}};

} // namespace

NodePtr binary(const std::string &name, const NodePtr &a, const NodePtr &b) {
    const auto entry = functions.find(name);
    require(entry != functions.end());
    settle_rounding_error(a);
    settle_rounding_error(b);
    // Octave refuses complex numbers in these.
    if (entry->second.build == take_remainder || entry->second.build == of_reals) {
        settle(a);
        settle(b);
    }
    return entry->second.build({a, b, result_class(name, {a, b}), entry->second.sign});
}

} // namespace gpu
