#include "backend/cuda/pointers.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "backend/cuda/device.h"
#include "system/lock.h"

static _Atomic(__typeof__(&cuPointerGetAttributes)) get_attributes;
static _Atomic(CUresult (*)(CUdevice *)) get_device;

static int count_loads(struct dl_phdr_info *first, size_t size, void *loads) {
    *(unsigned long long *)loads = first->dlpi_adds;
    return 1;
}

/* A dlopen that fails searches the disk, so it is repeated only after some library has loaded. */
static void look_for_driver(void) {
    static _Atomic(unsigned long long) loads_seen;
    unsigned long long loads = 0;
    /* A child that was forked during this call would find the loader's own lock held. */
    fy_lock(FY_LOCK_LOADED_LIBRARIES);
    dl_iterate_phdr(count_loads, &loads);
    fy_unlock(FY_LOCK_LOADED_LIBRARIES);
    if (loads == loads_seen) return;
    void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (library) {
        get_device = __extension__(CUresult(*)(CUdevice *)) dlsym(library, "cuCtxGetDevice");
        get_attributes = __extension__(__typeof__(&cuPointerGetAttributes))
            dlsym(library, "cuPointerGetAttributes");
    }
    loads_seen = loads;
}

/* A process that has not loaded the driver holds no GPU memory. */
static bool has_driver(void) {
    if (!get_attributes) look_for_driver();
    return get_attributes && !fy_cuda_is_forked();
}

fy_location fy_cuda_locate(const void *pointer) {
    unsigned type = 0, is_managed = 0;
    int number = 0;
    unsigned long long id = 0;
    CUpointer_attribute names[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_BUFFER_ID};
    void *values[] = {&type, &is_managed, &number, &id};
    if (!has_driver() || get_attributes(4, names, values, (CUdeviceptr)pointer) || type == 0)
        return (fy_location){.place = FERRY_HOST};
    bool is_pinned = type == CU_MEMORYTYPE_HOST && !is_managed;
    return (fy_location){is_pinned ? FERRY_PINNED : FERRY_GPU(fy_max(number, 0)), is_managed, id};
}

/* Mapped with no access. A futex is the cheapest way to have the kernel read a word: this call
 * compares it, and wakes and moves no waiter. */
static bool is_reserved(uintptr_t address) {
    const uintptr_t word = address & ~(uintptr_t)3, page = address & -(uintptr_t)getpagesize();
    return syscall(SYS_futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, &(int){0}, 0) < 0 &&
           errno == EFAULT && mincore((void *)page, 1, &(unsigned char){0}) == 0;
}

/* Memory that a graph allocates gets its pages when the graph runs. Until then no query of CUDA's
 * knows it, and its only sign is the address range that the driver has reserved. */
ferry_place fy_cuda_locate_reserved(const void *pointer) {
    CUdevice number = 0;
    return has_driver() && get_device && get_device(&number) == CUDA_SUCCESS &&
                   is_reserved((uintptr_t)pointer)
               ? FERRY_GPU(number)
               : FERRY_HOST;
}
