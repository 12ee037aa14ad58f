/* How a checked launch finds iterations that depend on each other.
 *
 * FERRY_AT cannot tell a read from a write. So a table notes, for as many elements as fit, who has
 * touched each and what values it had then. An element that two iterations touched is a race if it
 * changed twice, or if it changed and they came from different places in the source. Iterations
 * that all set one flag at one place pass. */
#ifndef FERRY_DETAIL_RACES_H
#define FERRY_DETAIL_RACES_H

#include "fault.h"

#if defined(FERRY_CHECKED) && !defined(FERRY_ALLOW_RACES)
#define FERRY_FINDS_RACES_ true
#else
#define FERRY_FINDS_RACES_ false
#endif

/* Views up to this size, such as sums and histograms, have half of the table to themselves. */
enum { FERRY_SMALL_VIEW_ = 16384, FERRY_PROBES_ = 4 };

/* Never 0, which marks a field that is not set. */
FERRY_INLINE_ uint64_t ferry_hash_(uint64_t hash, uint64_t number) {
    hash = (hash ^ number) * 0x9e3779b97f4a7c15U;
    return (hash ^ hash >> 29) | (uint64_t)1 << 63;
}

FERRY_INLINE_ uint64_t ferry_hash_value_(uint64_t address, uint64_t size) {
    uint64_t hash = 0;
    for (uint64_t i = 0; i < size; i++)
        hash = ferry_hash_(hash, ((const volatile unsigned char *)address)[i]);
    return hash;
}

/* The code around the loop runs once on each thread or share, as an iteration of its own. */
FERRY_INLINE_ uint64_t ferry_outside_the_loop_(const ferry_worker_ *worker) {
#ifdef __CUDA_ARCH__
    (void)worker;
    return (uint64_t)blockIdx.x * blockDim.x + threadIdx.x + 1;
#else
    return (uint64_t)worker->share;
#endif
}

/* Says which iteration of a launch's outermost loop is running. A rank of 0 ends the loop. */
FERRY_INLINE_ void ferry_name_iteration_(const int64_t *index, int rank) {
    ferry_worker_ *worker = FERRY_FINDS_RACES_ ? ferry_launched_worker_() : NULL;
    if (!worker) return;
    worker->iteration = rank ? 0 : ferry_outside_the_loop_(worker);
    for (int a = 0; a < rank; a++)
        worker->iteration = ferry_hash_(worker->iteration, (uint64_t)index[a]);
}

/* Sets the field unless it is set, and returns whether it now has this value. */
FERRY_INLINE_ bool ferry_claim_(uint64_t *field, uint64_t value) {
#ifdef __CUDA_ARCH__
    uint64_t held = *(volatile uint64_t *)field;
    if (!held) held = atomicCAS((unsigned long long *)field, 0, value);
#else
    uint64_t held = __atomic_load_n(field, __ATOMIC_ACQUIRE);
    if (!held)
        __atomic_compare_exchange_n(field, &held, value, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
#endif
    return !held || held == value;
}

FERRY_OUT_OF_LINE_ void ferry_note_touch_(const ferry_shape *shape, const void *element,
                                          int32_t size, const char *site) {
    const ferry_worker_ *worker = ferry_launched_worker_();
    if (!worker || !worker->checks->touches) return;
#ifdef __CUDA_ARCH__
    if (!__isGlobal(element)) return;
#endif
    int64_t count = 1;
    for (int a = 0; a < shape->rank; a++) count *= shape->dim[a];
    const uint64_t address = (uintptr_t)element, slots = worker->checks->slots;
    ferry_touch_ *half = worker->checks->touches + (count > FERRY_SMALL_VIEW_ ? slots : 0);
    for (uint64_t probe = 0; probe < FERRY_PROBES_; probe++) {
        ferry_touch_ *t = &half[((ferry_hash_(0, address) >> 24) + probe) & (slots - 1)];
        if (!ferry_claim_(&t->address, address)) continue;
        if (!ferry_claim_(&t->size, (uint64_t)size)) return;
        const uint64_t value = ferry_hash_value_(address, (uint64_t)size);
        if (!ferry_claim_(&t->value, value)) ferry_claim_(&t->other_value, value);
        if (!ferry_claim_(&t->site, (uintptr_t)site)) ferry_claim_(&t->other_site, (uintptr_t)site);
        if (!ferry_claim_(&t->iteration, worker->iteration))
            ferry_claim_(&t->other_iteration, worker->iteration);
        return;
    }
}

/* Atomics make a shared element safe, so a launch that has used any is not judged. The table's last
 * entry says so. */
FERRY_OUT_OF_LINE_ void ferry_note_atomic_(void) {
    const ferry_worker_ *worker = ferry_launched_worker_();
    if (worker && worker->checks->touches)
        ferry_claim_(&worker->checks->touches[2 * worker->checks->slots].address, 1);
}

/* For each entry of the table, after the kernel. */
FERRY_INLINE_ void ferry_judge_touch_(const ferry_checks_ *checks, uint64_t entry) {
    const ferry_touch_ *t = &checks->touches[entry];
    if (!t->other_iteration || checks->touches[2 * checks->slots].address) return;
    const uint64_t last = ferry_hash_value_(t->address, t->size);
    const bool has_changed = t->other_value || last != t->value;
    if (!(t->other_site ? has_changed : t->other_value && last != t->other_value)) return;
    ferry_fault_ *fault = ferry_begin_post_(checks->mailbox, FERRY_RACE_);
    if (!fault) return;
    const int most = t->other_site ? FERRY_SITE_BYTES_ / 2 - 3 : FERRY_SITE_BYTES_ - 1;
    const int end = ferry_put_site_(fault, 0, (const char *)t->site, most);
    if (t->other_site)
        ferry_put_site_(fault, ferry_put_site_(fault, end, " and ", 5), (const char *)t->other_site,
                        most);
    ferry_end_post_(checks->mailbox);
}

#endif
