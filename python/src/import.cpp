#include <cstring>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "dlpack.hpp"
#include "interop.hpp"

using namespace nb::literals;

namespace {

// Interned once, since making a string would take a good part of a small call's time.
#define NAME(text)                                                                                 \
    ([] {                                                                                          \
        static PyObject *const name = PyUnicode_InternFromString(text);                            \
        return nb::handle(name);                                                                   \
    }())

template <class... Arguments>
nb::object call(nb::handle function, const Arguments &...arguments) {
    return or_sleep([&] { return function(arguments...); });
}

nb::object helper(nb::handle function) {
    static const nb::handle inputs = nb::module_::import_("ferry._inputs").release();
    return inputs.attr(function);
}

// A class's attribute, without the cost of an exception where it has none.
nb::object of_class(nb::handle object, nb::handle name) {
#ifdef Py_LIMITED_API
    return nb::type_lookup(object.type(), name);
#else
    return nb::borrow(_PyType_Lookup(Py_TYPE(object.ptr()), name.ptr()));
#endif
}

View foreign(std::function<void(const Memory &)> release) {
    View result = {{}, std::make_shared<Memory>()};
    result.memory->release = std::move(release);
    result.memory->is_foreign = true;
    return result;
}

void describe(View &result, const ferry_view &view, bool is_read_only) {
    result.view = checked(is_read_only ? ferry_read_only(view) : view);
    result.memory->place = view.place;
    result.memory->is_read_only = is_read_only;
}

ferry_shape shape_from(int rank, const int64_t *lengths) {
    if (rank < 0 || rank > FERRY_MAX_RANK) return shape_of(std::vector<int64_t>(std::abs(rank)));
    ferry_shape shape = {rank, {}};
    std::copy_n(lengths, rank, shape.dim);
    return shape;
}

// 0 for a format that is not one number in this machine's byte order.
ferry_dtype dtype_of_format(const char *format, Py_ssize_t size) {
    if (!format) return FERRY_U8;
    if (*format && strchr(PY_LITTLE_ENDIAN ? "@=<" : "@=>!", *format)) format++;
    if (!strcmp(format, "Zf")) return FERRY_C64;
    if (!strcmp(format, "Zd")) return FERRY_C128;
    if (strlen(format) != 1 || size < 1 || size > 8) return 0;
    const int wider = 2 * __builtin_ctzl(static_cast<unsigned long>(size));
    if (strchr("bhilqn", *format)) return FERRY_I8 + wider;
    if (strchr("BHILQN", *format)) return FERRY_U8 + wider;
    if (*format == '?') return FERRY_BOOL;
    if (*format == 'e') return FERRY_F16;
    return *format == 'f' ? FERRY_F32 : *format == 'd' ? FERRY_F64 : 0;
}

View from_buffer(nb::handle object) {
    auto buffer = std::make_shared<Py_buffer>();
    if (PyObject_GetBuffer(object.ptr(), buffer.get(), PyBUF_RECORDS_RO) != 0) {
        PyErr_Clear();
        return {};
    }
    View result = foreign([buffer](const Memory &) { PyBuffer_Release(buffer.get()); });
    const ferry_dtype dtype = dtype_of_format(buffer->format, buffer->itemsize);
    if (!dtype) return {};
    const ferry_shape shape = shape_from(buffer->ndim, buffer->shape);
    describe(result,
             buffer->strides
                 ? ferry_wrap_strided(buffer->buf, dtype, shape, buffer->strides, FERRY_AUTO)
                 : ferry_wrap(buffer->buf, dtype, shape, FERRY_ROW_MAJOR, FERRY_AUTO),
             buffer->readonly);
    return result;
}

ferry_view view_of(const DLTensor &tensor) {
    ferry_dtype dtype = FERRY_C128;
    while (dtype && !(dlpack_type(dtype) == tensor.dtype)) dtype--;
    if (!dtype)
        fail(PyExc_TypeError, "Ferry has no type for DLPack's code " +
                                  std::to_string(tensor.dtype.code) + " of " +
                                  std::to_string(tensor.dtype.bits) + " bits");
    const int32_t device = tensor.device_type;
    if (device != kDLCPU && device != kDLCUDA && device != kDLCUDAHost && device != kDLCUDAManaged)
        fail(PyExc_BufferError, "the array is on DLPack device type " + std::to_string(device) +
                                    ", which is neither the CPU nor CUDA");
    const ferry_place place = device == kDLCUDA ? FERRY_GPU(tensor.device_id) : FERRY_AUTO;
    const ferry_shape shape = shape_from(tensor.ndim, tensor.shape);
    const char *data = static_cast<const char *>(tensor.data) + tensor.byte_offset;
    if (!tensor.strides) return ferry_wrap(data, dtype, shape, FERRY_ROW_MAJOR, place);
    int64_t strides[FERRY_MAX_RANK];
    // Unsigned, which also undoes a producer's unsigned division of a negative stride.
    for (int a = 0; a < shape.rank; a++)
        strides[a] = static_cast<int64_t>(static_cast<uint64_t>(tensor.strides[a]) *
                                          ferry_dtype_size(dtype));
    if (device != kDLCUDA) return ferry_wrap_strided(data, dtype, shape, strides, place);
    // The producer knows its GPU, and having CUDA confirm it would take a microsecond.
    ferry_view view = checked(ferry_wrap(data, dtype, FERRY_SHAPE(0), FERRY_ROW_MAJOR, place));
    view.shape = shape;
    std::copy_n(strides, shape.rank, view.stride);
    return ferry_select(view, "...");
}

template <class Managed>
View adopt(Managed *managed, bool is_read_only) {
    View result = foreign([managed](const Memory &) {
        if (managed->deleter) managed->deleter(managed);
    });
    if constexpr (std::is_same_v<Managed, DLManagedTensorVersioned>) {
        if (managed->major != 1)
            fail(PyExc_BufferError, "Ferry reads DLPack 1, not " + std::to_string(managed->major));
        // Writing to a copy would be lost.
        is_read_only |=
            (managed->flags & (DLPACK_FLAG_BITMASK_READ_ONLY | DLPACK_FLAG_BITMASK_IS_COPIED)) != 0;
    }
    describe(result, view_of(managed->dl_tensor), is_read_only);
    return result;
}

template <class Managed>
View consume(const nb::object &capsule, bool is_read_only) {
    auto *managed = static_cast<Managed *>(PyCapsule_GetPointer(capsule.ptr(), Managed::name));
    if (!managed) throw nb::python_error();
    PyCapsule_SetName(capsule.ptr(), Managed::used_name);
    return adopt(managed, is_read_only);
}

bool says_yes(nb::handle object, nb::handle method) {
    return of_class(object, method).is_valid() && call(nb::getattr(object, method)).is(Py_True);
}

bool requires_grad(nb::handle object) {
    return nb::getattr(object, NAME("requires_grad"), nb::none()).is(Py_True);
}

// The quick way, where the type offers it and its current stream needs no handshake.
View through_exchange(nb::handle object, ferry_stream stream) {
    const nb::object capsule = of_class(object, NAME("__dlpack_c_exchange_api__"));
    if (!capsule.is_valid() || !PyCapsule_IsValid(capsule.ptr(), "dlpack_exchange_api")) return {};
    const auto *exchange = static_cast<DLPackExchangeAPI *>(
        PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
    // PyTorch refuses a gradient or a lazy conjugate only in __dlpack__.
    if (exchange->major != 1 || requires_grad(object)) return {};
    DLManagedTensorVersioned *managed = nullptr;
    if (exchange->managed_tensor_from_py_object_no_sync(object.ptr(), &managed) != 0)
        throw nb::python_error();
    View result = adopt(managed, false);
    if (result.view.dtype >= FERRY_C64 && says_yes(object, NAME("is_conj"))) return {};
    if (!is_gpu(result.view.place)) return result;
    void *current = nullptr;
    if (exchange->current_work_stream(kDLCUDA, managed->dl_tensor.device_id, &current) != 0)
        throw nb::python_error();
    return (current ? current : legacy_stream) == (stream ? stream : legacy_stream) ? result
                                                                                    : View{};
}

View from_dlpack(nb::handle object, ferry_stream stream) {
    if (says_yes(object, NAME("is_neg")))
        fail(PyExc_BufferError, "the tensor's memory holds its values negated; call resolve_neg()");
    if (View quick = through_exchange(object, stream); quick.memory) return quick;
    const nb::object capsule = call(helper(NAME("capsule_of")), object,
                                    reinterpret_cast<uintptr_t>(stream ? stream : legacy_stream));
    // JAX's arrays are immutable, but its capsules do not say so.
    const bool is_jax = of_class(object, NAME("addressable_shards")).is_valid();
    return PyCapsule_IsValid(capsule.ptr(), DLManagedTensorVersioned::name)
               ? consume<DLManagedTensorVersioned>(capsule, is_jax)
               : consume<DLManagedTensor>(capsule, is_jax);
}

View from_pytorch(nb::handle tensor, ferry_stream stream) {
    View result = requires_grad(tensor)
                      ? from_dlpack(call(helper(NAME("outside_autograd")), tensor), stream)
                      : from_dlpack(tensor, stream);
    result.memory->tensor = tensor.inc_ref();
    return result;
}

// Python reads the dictionary of __cuda_array_interface__, or of a type that buffers lack.
View from_interface(nb::handle object, ferry_stream stream) {
    const nb::object fields = call(helper(NAME("interface_of")), object);
    if (fields.is_none()) return {};
    View result = foreign([owner = object.inc_ref()](const Memory &) { owner.dec_ref(); });
    const auto strides = nb::cast<std::vector<int64_t>>(fields[3]);
    describe(result,
             ferry_wrap_strided(reinterpret_cast<void *>(nb::cast<uintptr_t>(fields[0])),
                                nb::cast<ferry_dtype>(fields[1]),
                                shape_of(nb::cast<std::vector<int64_t>>(fields[2])), strides.data(),
                                FERRY_AUTO),
             nb::cast<bool>(fields[4]));
    const ferry_stream theirs = stream_of(fields[5]);
    if (theirs && theirs != stream) {
        check(without_gil([&] { return ferry_wait(theirs); }));
        result.memory->must_block = true;
    }
    return result;
}

} // namespace

ferry_stream stream_of(nb::handle stream) {
    if (stream.is_none()) return nullptr;
    const auto handle = nb::cast<uintptr_t>(call(helper(NAME("handle_of")), stream));
    return handle ? reinterpret_cast<ferry_stream>(handle) : legacy_stream;
}

View import_array(nb::handle object, ferry_stream stream) {
    if (of_class(object, NAME("_ferry_view")).is_valid())
        return import_array(object.attr(NAME("_ferry_view")), stream);
    if (nb::isinstance<View>(object)) {
        const View &own = nb::cast<const View &>(object);
        own.memory->begin_work(stream);
        return own;
    }
    const bool is_numpy = of_class(object, NAME("__array_struct__")).is_valid();
    if (!is_numpy && of_class(object, NAME("__dlpack__")).is_valid())
        return of_class(object, NAME("grad_fn")).is_valid() ? from_pytorch(object, stream)
                                                            : from_dlpack(object, stream);
    const bool is_scalar = is_numpy && !of_class(object, NAME("__array_finalize__")).is_valid();
    if (is_scalar && call(helper(NAME("is_opaque_scalar")), object).is(Py_True)) return {};
    if (PyObject_CheckBuffer(object.ptr()))
        if (View buffer = from_buffer(object); buffer.memory) return buffer;
    if (View array = from_interface(object, stream); array.memory) return array;
    if (!of_class(object, NAME("__getitem__")).is_valid() || PyList_Check(object.ptr())) return {};
    static const nb::handle stores = nb::module_::import_("ferry._stores").release();
    const nb::object adapter = call(nb::object(stores.attr(NAME("adapter_of"))), object);
    return adapter.is_none() ? View{} : import_store(adapter);
}

View import_source(nb::handle object, ferry_stream stream, ferry_dtype like, const char *casting) {
    try {
        if (View array = import_array(object, stream); array.memory) return array;
    } catch (const nb::python_error &) {
        // Asking only after a refusal costs other tensors nothing.
        const nb::object values = call(helper(NAME("resolved")), object);
        if (values.is(object)) throw;
        return import_array(values, stream);
    }
    return import_array(call(helper(NAME("as_numpy")), object, like, casting), stream);
}

View import_destination(nb::handle object, ferry_stream stream) {
    if (View array = import_array(object, stream); array.memory) return array;
    fail(PyExc_TypeError, nb::cast<std::string>(call(helper(NAME("why_not_destination")), object)));
}

void note_write(const View &view) {
    view.memory->is_written = true;
    if (view.memory->tensor.is_valid()) call(helper(NAME("count_write")), view.memory->tensor);
}
