/* Ferry may be called on a thread with as little as 64 KiB of stack. */
#pragma once

#include "view/view.h"

enum { FY_THREAD_BUFFER_BYTES = 96 * FY_KIB };

/* This thread's own buffer, aligned for any vector, in place of a large local array. It never
 * fails: threads that cannot allocate one take turns with a spare. */
char *fy_take_thread_buffer(void);
void fy_return_thread_buffer(const char *buffer);

/* Runs a function that needs a deep stack: on this thread if it has the room, else on a new one. */
ferry_status fy_call_with_stack(void *(*function)(void *), void *argument);
