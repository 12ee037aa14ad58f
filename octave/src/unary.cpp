// Functions of one array, and casts.
#include <unordered_map>

#include "elementwise.hpp"
#include "fusion.hpp"
#include "host.hpp"

namespace gpu {
namespace {

enum Trait {
    takes_complex = 1,
    acts_on_each_part = 2,
    gives_real = 4,
    has_branch_cut = 8, // where a real number differs from one with an imaginary part of -0
    never_negative = 16,
    keeps_sign = 32
};

struct Entry {
    const char *pattern;
    int traits = 0;
    const char *outside_domain = nullptr; // where a real argument has a complex result
    const char *complex_result = nullptr; // for such an array, or null to leave it to the host
};

const std::unordered_map<std::string, Entry> functions = {
    {"uminus", {"-$0", takes_complex}},
    {"uplus", {"$0", takes_complex | keeps_sign}},
    {"abs", {"abs($0)", takes_complex | gives_real | never_negative}},
    {"real", {"real($0)", takes_complex | gives_real | keeps_sign}},
    {"imag", {"imag($0)", takes_complex | gives_real}},
    {"conj", {"conj($0)", takes_complex | keeps_sign}},
    {"arg", {"angle($0)", takes_complex | gives_real | has_branch_cut}},
    {"sign", {"sign($0)", takes_complex | keeps_sign}},
    {"isnan", {"isnan($0)", takes_complex | gives_real}},
    {"isinf", {"isinf($0)", takes_complex | gives_real}},
    {"isfinite", {"isfinite($0)", takes_complex | gives_real}},
    {"floor", {"floor($0)", acts_on_each_part | keeps_sign}},
    {"ceil", {"ceil($0)", acts_on_each_part | keeps_sign}},
    {"fix", {"trunc($0)", acts_on_each_part | keeps_sign}},
    {"round",
     {"@t=trunc($0);where(abs($0-@t)>=0.5,@t+sign($0),@t)", acts_on_each_part | keeps_sign}},
    {"sqrt",
     {"sqrt($0)", takes_complex | has_branch_cut | keeps_sign, "$0<0",
      "@r=sqrt(abs($0));where($0<0,complex(0,@r),@r)"}},
    {"log",
     {"log($0)", takes_complex | has_branch_cut, "$0<0",
      "complex(log(abs($0)),where($0<0,#(pi),0))"}},
    {"log2",
     {"log2($0)", takes_complex | has_branch_cut, "$0<0",
      "complex(log2(abs($0)),where($0<0,#(pi/log(2)),0))"}},
    {"log10",
     {"log10($0)", takes_complex | has_branch_cut, "$0<0",
      "complex(log10(abs($0)),where($0<0,#(pi/log(10)),0))"}},
    {"log1p",
     {"log1p($0)", 0, "$0<-1", "complex(log1p(where($0<-1,-2-$0,$0)),where($0<-1,#(pi),0))"}},
    {"exp", {"exp($0)", takes_complex | never_negative}},
    {"expm1", {"expm1($0)", keeps_sign}},
    {"cbrt", {"cbrt($0)", keeps_sign}},
    {"erf", {"erf($0)", keeps_sign}},
    {"erfc", {"erfc($0)", never_negative}},
    {"sin", {"sin($0)", takes_complex}},
    {"cos", {"cos($0)", takes_complex}},
    {"tan", {"tan($0)", takes_complex}},
    {"sinh", {"sinh($0)", takes_complex | keeps_sign}},
    {"cosh", {"cosh($0)", takes_complex | never_negative}},
    {"tanh", {"tanh($0)", takes_complex | keeps_sign}},
    {"asin", {"asin($0)", 0, "abs($0)>1"}},
    {"acos", {"acos($0)", never_negative, "abs($0)>1"}},
    {"atan", {"atan($0)", keeps_sign}},
    {"asinh", {"asinh($0)", keeps_sign}},
    {"acosh", {"acosh($0)", never_negative, "$0<1"}},
    {"atanh", {"atanh($0)", 0, "abs($0)>1"}}};

NodePtr of_integers(const std::string &name, const Entry &entry, const NodePtr &x) {
    if (name == "uminus") return binary("minus", constant(0.0, x->dtype), x);
    if (name == "abs") return binary("max", x, unary("uminus", x));
    return entry.traits & acts_on_each_part ? x : lazily(entry.pattern, x->dtype, 0, {x});
}

bool leaves_domain(const Entry &entry, const NodePtr &x) {
    if (is_complex(x->dtype)) return false;
    return !(entry.complex_result && x->is_nonnegative) &&
           holds_anywhere(entry.outside_domain, {x});
}

} // namespace

NodePtr unary(const std::string &name, const NodePtr &x) {
    if (name == "not") return lazily("~$0", FERRY_BOOL, 0, {cast(x, FERRY_BOOL)});
    const auto found = functions.find(name);
    require(found != functions.end());
    const Entry &entry = found->second;
    if (!(entry.traits & takes_complex) || entry.traits & has_branch_cut) settle(x);
    if (name != "real" && name != "abs") settle_rounding_error(x);
    const ferry_dtype to_class = result_class(name, {x});
    if (is_integer(to_class)) return of_integers(name, entry, x);
    if (is_complex(x->dtype) && entry.traits & acts_on_each_part)
        return lazily("complex($0,$1)", x->dtype, 0,
                      {unary(name, unary("real", x)), unary(name, unary("imag", x))});
    require(!is_complex(x->dtype) || entry.traits & takes_complex);
    const ferry_dtype working = is_float(to_class) ? to_class : 0;
    if (name == "arg" && !is_complex(x->dtype))
        return lazily("where(isnan($0),0,angle($0))", to_class, working, {x});
    if (entry.outside_domain && leaves_domain(entry, converted(x, to_class))) {
        require(entry.complex_result);
        return lazily(entry.complex_result, with_parts(to_class, true), working, {x});
    }
    const bool gives_complex = is_complex(x->dtype) && !(entry.traits & gives_real);
    NodePtr result = lazily(entry.pattern, with_parts(to_class, gives_complex), working, {x});
    result->is_nonnegative |= !gives_complex && (entry.traits & never_negative ||
                                                 (entry.traits & keeps_sign && x->is_nonnegative));
    return result;
}

NodePtr cast(const NodePtr &x, ferry_dtype to_class) {
    if (x->dtype == to_class) return x;
    settle_rounding_error(x);
    if (to_class == FERRY_BOOL) {
        if (is_float(x->dtype) && holds_anywhere("isnan($0)", {x}))
            octave::err_nan_to_logical_conversion();
        return lazily("$0!=0", FERRY_BOOL, 0, {x});
    }
    if (is_integer(to_class)) settle(x);
    require(!is_complex(x->dtype) || is_float(to_class));
    const NodePtr result = converted(x, to_class);
    return is_complex(x->dtype) ? reshaped(result, result->dims) : result;
}

} // namespace gpu
