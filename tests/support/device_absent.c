/* For a build without CUDA, where every test that would call these is skipped. */
#include <stdlib.h>

#include "device.h"

bool device_is_simulated(void) { return false; }
void device_copy(void *dst, const void *src, size_t bytes) { abort(); }
ferry_stream device_open_stream(ferry_place place) { abort(); }
void device_close_stream(ferry_stream stream) { abort(); }
void device_queue_call(ferry_stream stream, void (*function)(void *), void *argument) { abort(); }
void device_begin_capture(ferry_stream stream) { abort(); }
size_t device_end_capture(ferry_stream stream) { abort(); }
void device_replay(ferry_stream stream) { abort(); }
bool device_fail_after(int operations, int failures) { abort(); }
void device_limit_memory(int64_t more_bytes) { abort(); }
int64_t device_peak_bytes(ferry_place place) { abort(); }
int64_t device_live_allocations(void) { return 0; }
void device_refuse_plan(int plans) {}
