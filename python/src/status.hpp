// From Ferry's statuses to Python's exceptions.
#pragma once

#include <ferry/ferry.h>
#include <nanobind/nanobind.h>
#include <string>

#include "gil.hpp"

namespace nb = nanobind;

[[noreturn]] inline void fail(PyObject *type, const std::string &message) {
    // A file's name or contents, which the message may quote, need not be UTF-8.
    const nb::object text = nb::steal(
        PyUnicode_DecodeUTF8(message.data(), static_cast<Py_ssize_t>(message.size()), "replace"));
    if (text.is_valid()) PyErr_SetObject(type, text.ptr());
    throw nb::python_error();
}

inline void check(ferry_status status) {
    switch (status) {
    case FERRY_OK: return;
    case FERRY_TYPE_MISMATCH: fail(PyExc_TypeError, ferry_error());
    case FERRY_NO_MEMORY: fail(PyExc_MemoryError, ferry_error());
    case FERRY_UNSUPPORTED: fail(PyExc_NotImplementedError, ferry_error());
    case FERRY_IO_FAILED: fail(PyExc_OSError, ferry_error());
    case FERRY_CANCELLED:
    case FERRY_NO_DEVICE:
    case FERRY_DEVICE_FAILED: fail(PyExc_RuntimeError, ferry_error());
    default: fail(PyExc_ValueError, ferry_error());
    }
}

inline ferry_view checked(const ferry_view &view) {
    check(view.status);
    return view;
}

inline nb::object owned(PyObject *result) {
    if (!result) throw nb::python_error();
    return nb::steal(result);
}
