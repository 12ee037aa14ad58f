#include "view/allocations.h"

#include <stdlib.h>

#include "view/error.h"
#include "view/lock.h"

/* A ticket is an entry's generation above its number. Numbers start at 1. */
typedef struct {
    fy_allocation allocation;
    uint32_t generation;
    uint32_t next_free;
} entry;

static entry *entries;
static uint32_t capacity, first_free;

static bool grow(void) {
    uint32_t larger = capacity ? 2 * capacity : 64;
    entry *moved = larger > capacity ? realloc(entries, larger * sizeof *entries) : NULL;
    if (!moved) return false;
    entries = moved;
    for (; capacity < larger; capacity++) {
        entries[capacity] = (entry){.next_free = first_free};
        first_free = capacity + 1;
    }
    return true;
}

static entry *find(uint64_t ticket) {
    uint32_t index = (uint32_t)ticket - 1;
    if (index >= capacity) return NULL;
    entry *found = &entries[index];
    return found->allocation.memory && found->generation == ticket >> 32 ? found : NULL;
}

ferry_status fy_record_allocation(fy_allocation allocation, uint64_t *ticket) {
    fy_lock(FY_LOCK_ALLOCATIONS);
    bool has_room = first_free || grow();
    if (has_room) {
        entry *taken = &entries[first_free - 1];
        taken->allocation = allocation;
        *ticket = (uint64_t)taken->generation << 32 | first_free;
        first_free = taken->next_free;
    }
    fy_unlock(FY_LOCK_ALLOCATIONS);
    return has_room ? FERRY_OK : FY_FAIL(FERRY_NO_MEMORY, "no memory to record an allocation");
}

bool fy_allocation_is_live(uint64_t ticket) {
    fy_lock(FY_LOCK_ALLOCATIONS);
    bool is_live = find(ticket) != NULL;
    fy_unlock(FY_LOCK_ALLOCATIONS);
    return is_live;
}

bool fy_take_allocation(uint64_t ticket, fy_allocation *allocation) {
    fy_lock(FY_LOCK_ALLOCATIONS);
    entry *found = find(ticket);
    if (found) {
        *allocation = found->allocation;
        *found = (entry){.generation = found->generation + 1, .next_free = first_free};
        first_free = (uint32_t)ticket;
    }
    fy_unlock(FY_LOCK_ALLOCATIONS);
    return found != NULL;
}
