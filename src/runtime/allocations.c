#include "runtime/allocations.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "backend/table.h"
#include "system/lock.h"
#include "system/shortage.h"

/* A ticket is an entry's generation above its number. Numbers start at 1. */
typedef struct {
    /* These three are read without the lock. The ticket is 0 while the entry is free. */
    _Atomic uint64_t ticket;
    _Atomic ferry_place gpu;
    _Atomic uint32_t resets;

    fy_allocation allocation;
    uintptr_t owner;
    uint32_t generation;
    uint32_t next_free;
    int32_t uses;
} entry;

/* Page k holds the numbers from 2^k, and never moves, so a look-up needs no lock. */
enum { PAGES = 32 };
static _Atomic(entry *) pages[PAGES];
static uint32_t capacity, first_free;
static pthread_cond_t use_ended = PTHREAD_COND_INITIALIZER;
_Thread_local uintptr_t fy_scope;

static int page_of(uint32_t number) { return 31 - __builtin_clz(number); }

/* Null beyond the capacity. */
static entry *entry_at(uint32_t number) {
    entry *page = number ? pages[page_of(number)] : NULL;
    return page ? page + (number - (1U << page_of(number))) : NULL;
}

static bool grow(void) {
    const uint32_t count = capacity + 1;
    entry *page = count ? calloc(count, sizeof *page) : NULL;
    if (!page) return false;
    /* Generations start from the clock, so a ticket that another process saved is not valid. */
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    for (uint32_t i = 0; i < count; i++) {
        page[i].generation = (uint32_t)now.tv_nsec;
        page[i].next_free = first_free;
        first_free = count + i;
    }
    pages[page_of(count)] = page;
    capacity += count;
    return true;
}

static entry *find(uint64_t ticket) {
    entry *found = entry_at((uint32_t)ticket);
    return found && found->ticket == ticket ? found : NULL;
}

static ferry_status add_entry(fy_allocation allocation, uint64_t *ticket) {
    fy_lock(FY_LOCK_ALLOCATIONS);
    bool has_room = first_free || grow();
    if (has_room) {
        entry *taken = entry_at(first_free);
        taken->allocation = allocation;
        taken->owner = fy_scope;
        taken->gpu = allocation.gpu;
        taken->resets = allocation.resets;
        taken->ticket = *ticket = (uint64_t)taken->generation << 32 | first_free;
        first_free = taken->next_free;
    }
    fy_unlock(FY_LOCK_ALLOCATIONS);
    return has_room ? FERRY_OK : FY_FAIL(FERRY_NO_MEMORY, "no memory to record an allocation");
}

ferry_status fy_register_allocation(fy_allocation allocation, uint64_t *ticket) {
    const ferry_status status = FY_RECLAIMING(add_entry(allocation, ticket));
    if (status != FERRY_OK) allocation.release(&allocation);
    return status;
}

bool fy_was_reset(ferry_place gpu, uint32_t resets) { return gpu && fy_gpu.resets(gpu) != resets; }

bool fy_is_registered(uint64_t ticket) { return find(ticket); }

bool fy_allocation_is_live(uint64_t ticket) {
    const entry *found = find(ticket);
    return found && !fy_was_reset(found->gpu, found->resets);
}

void *fy_allocation_memory(uint64_t ticket, ferry_place place) {
    const entry *found = find(ticket);
    return found && found->allocation.place == place ? found->allocation.memory : NULL;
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
    for (uint32_t number = capacity; number > 0; number--) entry_at(number)->uses = 0;
    use_ended = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
}

__attribute__((constructor)) static void watch_for_forks(void) {
    pthread_atfork(NULL, NULL, forget_parents_uses);
}

bool fy_unregister_allocation(uint64_t ticket, fy_allocation *allocation) {
    fy_lock(FY_LOCK_ALLOCATIONS);
    entry *found = NULL;
    while ((found = find(ticket)) && found->uses > 0) fy_sleep_on(&use_ended, FY_LOCK_ALLOCATIONS);
    if (found) {
        *allocation = found->allocation;
        found->ticket = 0;
        found->owner = 0;
        found->generation++;
        found->next_free = first_free;
        first_free = (uint32_t)ticket;
    }
    fy_unlock(FY_LOCK_ALLOCATIONS);
    return found;
}

void fy_release_allocation(uint64_t ticket) {
    fy_allocation allocation;
    if (fy_unregister_allocation(ticket, &allocation)) allocation.release(&allocation);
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
        for (uint32_t number = capacity; number > 0; number--) {
            const entry *e = entry_at(number);
            if (e->owner < lowest_owner || e->owner > highest_owner) continue;
            if (pass == 0 && !e->allocation.uses_others) continue;
            /* Releasing may wait for a GPU, so the lock is let go meanwhile. */
            const uint64_t ticket = e->ticket;
            fy_unlock(FY_LOCK_ALLOCATIONS);
            fy_release_allocation(ticket);
            fy_lock(FY_LOCK_ALLOCATIONS);
        }
    fy_unlock(FY_LOCK_ALLOCATIONS);
}
