// Octave takes every classdef object for false in `if`, `while`, && and ||, and has no method by
// which a class could say otherwise. This gives its type of object a new is_true().
#include <cstring>
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <octave-config.h>

#include <cdef-class.h>
#include <cdef-utils.h>
#include <parse.h>

namespace {

using IsTrue = bool (*)(octave_base_value *);

IsTrue is_other_object_true;

bool is_object_true(octave_base_value *object) {
    if (!object->is_instance_of("ferry.Array")) return is_other_object_true(object);
    return octave::feval("gather", ovl(octave_value(object, true)), 1)(0).is_true();
}

// In the Itanium C++ ABI, a pointer to a virtual method starts with its offset in the vtable.
IsTrue *slot_of_is_true(const octave_base_value &object) {
    const auto method = &octave_base_value::is_true;
    size_t offset = 0;
    std::memcpy(&offset, &method, sizeof offset);
    return *reinterpret_cast<IsTrue *const *>(&object) + offset / sizeof(IsTrue);
}

} // namespace

extern "C" bool answer_conditions() {
    if (is_other_object_true) return true;
    const octave_value object = octave::to_ov(octave::lookup_class(std::string("handle")));
    IsTrue *slot = slot_of_is_true(object.get_rep());
    const auto page = static_cast<uintptr_t>(getpagesize());
    void *start = reinterpret_cast<void *>(reinterpret_cast<uintptr_t>(slot) / page * page);
    Dl_info file;
    // Octave will call into this file from now on, so `clear` must not unload it.
    if (!dladdr(&is_other_object_true, &file) ||
        !dlopen(file.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE) ||
        mprotect(start, page, PROT_READ | PROT_WRITE) != 0)
        return false;
    is_other_object_true = *slot;
    *slot = is_object_true;
    return true;
}
