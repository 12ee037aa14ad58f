/* Holds up a stream's later work, to show that a call does not wait for it. */
#pragma once

#include <stdatomic.h>
#include <unistd.h>

#include "device.h"
#include "suite.h"

enum { CLOSED, OPENED, TIMED_OUT };
static atomic_int gate;

static inline void hold_at_gate(void *unused) {
    for (int i = 0; i < 1000 * HANG_SECONDS && gate == CLOSED; i++) usleep(1000);
    atomic_compare_exchange_strong(&gate, &(int){CLOSED}, TIMED_OUT);
}

/* Wait for the stream before the gate is closed again. */
static inline void close_gate(ferry_stream stream) {
    gate = CLOSED;
    device_queue_call(stream, hold_at_gate, NULL);
}

static inline void open_gate(void) { assert_int_equal(atomic_exchange(&gate, OPENED), CLOSED); }
