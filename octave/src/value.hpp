// gpuArray as a type of Octave's. The interpreter clones a value before it assigns to one that is
// shared, and a clone shares the node.
#pragma once

#include "host.hpp"

namespace gpu {

class Value : public octave_base_value {
  public:
    explicit Value(NodePtr node);
    Value(const Value &other) : Value(other.held) {}
    Value &operator=(const Value &) = delete;
    ~Value() override { held->holders--; }

    static void register_type();
    static inline int id = -1;

    // While this is set, a value claims the class of its elements, which is all that MAT files
    // hold.
    static inline bool is_saving = false;

    // While arrayfun calls a function on whole arrays.
    static inline bool is_tracing = false;

    // Only the second gives a node that stands for one element.
    const NodePtr &node() const;
    const NodePtr &operand() const;
    bool exists() const { return held->generation == generation() || held->count() == 0; }
    void replace(NodePtr node);

    int type_id() const override { return id; }
    std::string type_name() const override { return "gpuArray"; }
    std::string class_name() const override { return is_saving ? underlying_class() : type_name(); }
    const char *underlying_class() const { return class_name_of(held->dtype); }

    octave_base_value *clone() const override { return new Value(*this); }
    octave_base_value *empty_clone() const override;

    dim_vector dims() const override { return held->is_element ? dim_vector(1, 1) : held->dims; }
    std::size_t byte_size() const override { return held->bytes(); }

    // Brackets call horzcat and vertcat only for an object.
    bool isobject() const override { return !is_saving; }
    bool is_defined() const override { return true; }
    bool is_constant() const override { return true; }
    bool isnumeric() const override { return !islogical(); }
    bool islogical() const override { return has_class(FERRY_BOOL); }
    bool isinteger() const override { return is_integer(held->dtype); }
    bool isfloat() const override { return is_float(held->dtype); }
    bool iscomplex() const override;
    bool isreal() const override { return !iscomplex(); }
    bool is_scalar_type() const override { return held->is_scalar(); }
    bool is_matrix_type() const override { return !is_scalar_type(); }
    bool is_real_scalar() const override { return is_scalar_type() && isreal(); }
    bool is_real_matrix() const override { return is_matrix_type() && isreal(); }
    bool is_complex_scalar() const override { return is_scalar_type() && iscomplex(); }
    bool is_complex_matrix() const override { return is_matrix_type() && iscomplex(); }
    bool is_bool_scalar() const override { return is_scalar_type() && islogical(); }
    bool is_bool_matrix() const override { return is_matrix_type() && islogical(); }
    bool is_true() const override;

#define CLASS_METHODS(name, dtype)                                                                 \
    bool is_##name##_type() const override { return has_class(dtype); }                            \
    octave_value as_##name() const override { return cast_to(dtype); }
    CLASS_METHODS(double, FERRY_F64)
    CLASS_METHODS(single, FERRY_F32)
    CLASS_METHODS(int8, FERRY_I8)
    CLASS_METHODS(int16, FERRY_I16)
    CLASS_METHODS(int32, FERRY_I32)
    CLASS_METHODS(int64, FERRY_I64)
    CLASS_METHODS(uint8, FERRY_U8)
    CLASS_METHODS(uint16, FERRY_U16)
    CLASS_METHODS(uint32, FERRY_U32)
    CLASS_METHODS(uint64, FERRY_U64)
#undef CLASS_METHODS

    using Subscripts = std::list<octave_value_list>;
    using octave_base_value::subsref;
    octave_value subsref(const std::string &type, const Subscripts &subscripts) override;
    octave_value_list subsref(const std::string &type, const Subscripts &subscripts, int) override {
        return subsref(type, subscripts);
    }
    octave_value do_index_op(const octave_value_list &subscripts, bool may_resize) override;
    octave_value subsasgn(const std::string &type, const Subscripts &subscripts,
                          const octave_value &values) override;

    octave_value map(unary_mapper_t function) const override;
    octave_value full_value() const override { return new Value(*this); }
    octave_value reshape(const dim_vector &to) const override;
    octave_value permute(const Array<int> &order, bool is_inverse) const override;
    octave_value squeeze() const override;
    octave_value resize(const dim_vector &to, bool fills) const override;

    // Compiled code that has no method here, such as another package's, reads a copy on the host.
#define READER(Type, name)                                                                         \
    Type name() const override { return for_compiled_code().name(); }
#define FORCED_READER(Type, name)                                                                  \
    Type name(bool forces) const override { return for_compiled_code().name(forces); }
#define INTEGER_READERS(name)                                                                      \
    READER(octave_##name, name##_scalar_value) READER(name##NDArray, name##_array_value)
    FORCED_READER(double, double_value)
    FORCED_READER(float, float_value)
    FORCED_READER(Complex, complex_value)
    FORCED_READER(FloatComplex, float_complex_value)
    FORCED_READER(bool, bool_value)
    FORCED_READER(Matrix, matrix_value)
    FORCED_READER(FloatMatrix, float_matrix_value)
    FORCED_READER(ComplexMatrix, complex_matrix_value)
    FORCED_READER(FloatComplexMatrix, float_complex_matrix_value)
    FORCED_READER(boolMatrix, bool_matrix_value)
    FORCED_READER(NDArray, array_value)
    FORCED_READER(FloatNDArray, float_array_value)
    FORCED_READER(ComplexNDArray, complex_array_value)
    FORCED_READER(FloatComplexNDArray, float_complex_array_value)
    FORCED_READER(boolNDArray, bool_array_value)
    INTEGER_READERS(int8)
    INTEGER_READERS(int16)
    INTEGER_READERS(int32)
    INTEGER_READERS(int64)
    INTEGER_READERS(uint8)
    INTEGER_READERS(uint16)
    INTEGER_READERS(uint32)
    INTEGER_READERS(uint64)
#undef INTEGER_READERS
#undef FORCED_READER
#undef READER
    octave_value all(int axis) const override { return for_compiled_code().all(axis); }
    octave_value any(int axis) const override { return for_compiled_code().any(axis); }
    mxArray *as_mxArray(bool is_interleaved) const override {
        return for_compiled_code().as_mxArray(is_interleaved);
    }
    octave::idx_vector index_vector(bool requires_integers) const override {
        return host().index_vector(requires_integers);
    }

    bool print_as_scalar() const override { return is_scalar_type() || isempty(); }
    void print(std::ostream &out, bool as_code) override;
    void print_raw(std::ostream &out, bool as_code) const override;

    bool save_ascii(std::ostream &out) override;
    bool load_ascii(std::istream &in) override;
    bool save_binary(std::ostream &out, bool as_floats) override;
    bool load_binary(std::istream &in, bool swaps, octave::mach_info::float_format format) override;
    bool save_hdf5(octave_hdf5_id location, const char *name, bool as_floats) override;
    bool load_hdf5(octave_hdf5_id location, const char *name) override;

  private:
    bool has_class(ferry_dtype dtype) const { return class_of(held->dtype) == dtype; }
    octave_value host() const { return gather(node()); }
    octave_value for_compiled_code() const;
    octave_value cast_to(ferry_dtype to_class) const;
    bool load(const octave_value &values);

    NodePtr held;
};

inline const Value *as_gpu_array(const octave_value &value) {
    return value.type_id() == Value::id ? static_cast<const Value *>(&value.get_rep()) : nullptr;
}

octave_value wrap(const NodePtr &node);

// Another reference to a value that the interpreter has passed in.
inline octave_value shared(const octave_base_value &value) {
    return octave_value(const_cast<octave_base_value *>(&value), true);
}

// `on_device` gives a node. If it throws OnHost, `on_the_host` gets the arguments' values.
template <class OnDevice, class Fallback>
octave_value device_or_host(const char *name, const octave_value_list &arguments,
                            const OnDevice &on_device, const Fallback &on_the_host) {
    try {
        return wrap(on_device());
    } catch (const OnHost &how) {
        return on_host(name, arguments, how, on_the_host)(0);
    }
}

} // namespace gpu
