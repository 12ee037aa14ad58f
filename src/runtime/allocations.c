#include "runtime/allocations.h"

#include <stdlib.h>
#include <time.h>

#include "system/lock.h"
#include "view/error.h"

/* A ticket is an entry's generation above its number. Numbers start at 1. */
typedef struct {
    fy_allocation allocation;
    uintptr_t owner;
    uint32_t generation;
    uint32_t next_free;
    int32_t uses;
} entry;

static entry *entries;
static uint32_t capacity, first_free;
static pthread_cond_t use_ended = PTHREAD_COND_INITIALIZER;
_Thread_local uintptr_t fy_scope;

static bool grow(void) {
    uint32_t larger = capacity ? 2 * capacity : 64;
    entry *moved = larger > capacity ? realloc(entries, larger * sizeof *entries) : NULL;
    if (!moved) return false;
    entries = moved;
    /* A ticket that another process saved to a file must not be valid here. */
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    for (; capacity < larger; capacity++) {
        entries[capacity] = (entry){.generation = (uint32_t)now.tv_nsec, .next_free = first_free};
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
    if (allocation.gpu) allocation.resets = allocation.count_resets(allocation.gpu);
    fy_lock(FY_LOCK_ALLOCATIONS);
    bool has_room = first_free || grow();
    if (has_room) {
        entry *taken = &entries[first_free - 1];
        taken->allocation = allocation;
        taken->owner = fy_scope;
        *ticket = (uint64_t)taken->generation << 32 | first_free;
        first_free = taken->next_free;
    }
    fy_unlock(FY_LOCK_ALLOCATIONS);
    if (has_room) return FERRY_OK;
    allocation.release(&allocation);
    return FY_FAIL(FERRY_NO_MEMORY, "no memory to record an allocation");
}

bool fy_allocation_is_live(uint64_t ticket) {
    fy_lock(FY_LOCK_ALLOCATIONS);
    const entry *found = find(ticket);
    const fy_allocation allocation = found ? found->allocation : (fy_allocation){0};
    fy_unlock(FY_LOCK_ALLOCATIONS);
    return found && !fy_is_lost(&allocation);
}

bool fy_begin_use(uint64_t ticket) {
    if (!ticket) return true;
    fy_lock(FY_LOCK_ALLOCATIONS);
    entry *found = find(ticket);
    if (found) found->uses++;
    fy_unlock(FY_LOCK_ALLOCATIONS);
    return found;
}

void fy_end_use(uint64_t ticket) {
    if (!ticket) return;
    fy_lock(FY_LOCK_ALLOCATIONS);
    if (--find(ticket)->uses == 0) pthread_cond_broadcast(&use_ended);
    fy_unlock(FY_LOCK_ALLOCATIONS);
}

static void forget_parents_uses(void) {
    for (uint32_t i = 0; i < capacity; i++) entries[i].uses = 0;
    use_ended = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
}

__attribute__((constructor)) static void watch_for_forks(void) {
    pthread_atfork(NULL, NULL, forget_parents_uses);
}

/* Called with the lock held. Releasing may wait for a GPU, so the lock is let go meanwhile. */
static void release(uint64_t ticket) {
    entry *found = NULL;
    while ((found = find(ticket)) && found->uses > 0) fy_sleep_on(&use_ended, FY_LOCK_ALLOCATIONS);
    if (!found) return;
    const fy_allocation allocation = found->allocation;
    *found = (entry){.generation = found->generation + 1, .next_free = first_free};
    first_free = (uint32_t)(found - entries) + 1;
    fy_unlock(FY_LOCK_ALLOCATIONS);
    allocation.release(&allocation);
    fy_lock(FY_LOCK_ALLOCATIONS);
}

void fy_release_allocation(uint64_t ticket) {
    fy_lock(FY_LOCK_ALLOCATIONS);
    release(ticket);
    fy_unlock(FY_LOCK_ALLOCATIONS);
}

void fy_change_owner(uint64_t ticket, uintptr_t owner) {
    fy_lock(FY_LOCK_ALLOCATIONS);
    entry *found = find(ticket);
    if (found && found->owner) found->owner = owner;
    fy_unlock(FY_LOCK_ALLOCATIONS);
}

void fy_release_owned(uintptr_t lowest_owner, uintptr_t highest_owner) {
    fy_lock(FY_LOCK_ALLOCATIONS);
    for (int pass = 0; pass < 2; pass++)
        for (uint32_t i = 0; i < capacity; i++)
            if (entries[i].owner >= lowest_owner && entries[i].owner <= highest_owner &&
                (pass > 0 || entries[i].allocation.uses_others))
                release((uint64_t)entries[i].generation << 32 | (i + 1));
    fy_unlock(FY_LOCK_ALLOCATIONS);
}
