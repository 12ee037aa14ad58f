/* What the tests do to a GPU behind Ferry's back, on CUDA or on the simulator. */
#pragma once

#include <ferry/ferry.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

bool device_is_simulated(void);

/* Between any two places. It waits for no other work, and is complete on return. */
void device_copy(void *dst, const void *src, size_t bytes);

/* A non-blocking stream. */
ferry_stream device_open_stream(ferry_place place);
void device_close_stream(ferry_stream stream);

/* Null stands for GPU 0's legacy default stream. */
void device_queue_call(ferry_stream stream, void (*function)(void *), void *argument);

void device_begin_capture(ferry_stream stream);

/* Ends the capture, and returns the number of operations in the graph. */
size_t device_end_capture(ferry_stream stream);

/* Runs the last graph on the stream, and waits. */
void device_replay(ferry_stream stream);

/* Simulator only: from the nth back-end call, allocation or thread start from now, `failures` of
 * them fail. Returns whether a failure that was asked for before has happened. */
bool device_fail_after(int operations, int failures);

/* Simulator only: the GPUs and pinned memory have this much room left, or with -1 any amount. */
void device_limit_memory(int64_t more_bytes);

/* Simulator only: the nth FFT plan from now is refused, or none for 0. */
void device_refuse_plan(int plans);

/* Simulator only: the allocations on the GPUs, once their work is done. */
int64_t device_live_allocations(void);

/* Simulator only: the most scratch, or pinned memory, in use at once since the last call. */
int64_t device_peak_bytes(ferry_place place);

#ifdef __cplusplus
}
#endif
