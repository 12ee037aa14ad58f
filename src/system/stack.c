#include "system/stack.h"

#include <stdlib.h>

#include "system/lock.h"
#include "system/shortage.h"

/* FFTW keeps buffers of up to 64 KiB on the stack, at several levels of a plan. */
enum { ROOMY_STACK_BYTES = 512 * FY_KIB, ALIGNMENT = 64 };

static _Thread_local void *own_buffer;
static _Alignas(ALIGNMENT) char spare_buffer[FY_THREAD_BUFFER_BYTES];
static pthread_key_t freed_at_thread_exit;

static void free_own_buffer(void *buffer) {
    own_buffer = NULL;
    free(buffer);
}

__attribute__((constructor)) static void create_key(void) {
    pthread_key_create(&freed_at_thread_exit, free_own_buffer);
}

char *fy_take_thread_buffer(void) {
    if (own_buffer) return own_buffer;
    if (posix_memalign(&own_buffer, ALIGNMENT, FY_THREAD_BUFFER_BYTES) != 0) {
        own_buffer = NULL;
        fy_lock(FY_LOCK_SPARE_BUFFER);
        return spare_buffer;
    }
    pthread_setspecific(freed_at_thread_exit, own_buffer);
    return own_buffer;
}

void fy_return_thread_buffer(const char *buffer) {
    if (buffer == spare_buffer) fy_unlock(FY_LOCK_SPARE_BUFFER);
}

/* A coroutine's stack lies outside its thread's, and has no known size. */
static bool has_roomy_stack(void) {
    static _Thread_local void *lowest;
    static _Thread_local size_t bytes;
    pthread_attr_t attributes;
    if (!lowest && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &lowest, &bytes);
        pthread_attr_destroy(&attributes);
    }
    const uintptr_t left = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)lowest;
    return left >= ROOMY_STACK_BYTES && left <= bytes;
}

static ferry_status call_on_new_thread(void *(*function)(void *), void *argument) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 4 * (size_t)ROOMY_STACK_BYTES);
    pthread_t thread;
    const int error = fy_start_thread(&thread, &attributes, function, argument);
    pthread_attr_destroy(&attributes);
    if (error) return FY_FAIL(FERRY_NO_MEMORY, "this thread's stack is small, and no other starts");
    pthread_join(thread, NULL);
    return FERRY_OK;
}

ferry_status fy_call_with_stack(void *(*function)(void *), void *argument) {
    if (!has_roomy_stack()) return FY_RECLAIMING(call_on_new_thread(function, argument));
    function(argument);
    return FERRY_OK;
}
