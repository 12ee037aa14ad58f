/* The registry of live arrays, stores, textures and pipelines. Views hold tickets into it, so that
 * a copy of a view cannot free twice and a view of freed memory is recognised. */
#pragma once

#include <ferry/ferry.h>
#include <stdbool.h>

typedef struct fy_allocation {
    void (*release)(const struct fy_allocation *);
    void *memory;
    uint64_t texture_object;
    ferry_place place;
    bool uses_others; /* so it is released before them */

    /* A reset of this GPU destroys the allocation; 0 for none. `resets` is its count so far. */
    ferry_place gpu;
    uint32_t resets;
} fy_allocation;

bool fy_was_reset(ferry_place gpu, uint32_t resets);

/* The allocation is released if it cannot be registered. */
ferry_status fy_register_allocation(fy_allocation allocation, uint64_t *ticket);

/* Neither takes a lock. The second also asks the driver whether a reset has destroyed it. */
bool fy_is_registered(uint64_t ticket);
bool fy_allocation_is_live(uint64_t ticket);

/* The `memory` of a live allocation in that place, or else null. It takes no lock. */
void *fy_allocation_memory(uint64_t ticket, ferry_place place);

/* Hands the allocation to the caller. False if the ticket was already used. */
bool fy_unregister_allocation(uint64_t ticket, fy_allocation *allocation);

/* Unregisters it, and calls its `release`. */
void fy_release_allocation(uint64_t ticket);

/* Between these two, releasing the allocation waits. The first is false if it is already gone. A
 * ticket of 0, for memory that is not Ferry's, passes. */
bool fy_begin_use(uint64_t ticket);
void fy_end_use(uint64_t ticket);

/* An owner is an address: of a scope's frame on the stack, or of a static object. Allocations
 * begin with their thread's scope as their owner, which is usually none. */
extern _Thread_local uintptr_t fy_scope;

/* Does nothing unless the ticket is live and has an owner. */
void fy_change_owner(uint64_t ticket, uintptr_t owner);
void fy_release_owned(uintptr_t lowest_owner, uintptr_t highest_owner);
