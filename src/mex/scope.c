/* Scopes, which free what was created inside them. FERRY_MEX is one. */
#include <ferry/detail/exports.h>

#include "launch/watch.h"
#include "pipeline/pipeline.h"
#include "runtime/allocations.h"

/* The stack grows down, so a scope at or below this frame has ended, if only by a longjmp. */
static void end_scopes(const uintptr_t *outer) {
    uintptr_t frame = (uintptr_t)outer;
    if (fy_scope && fy_scope <= frame) fy_release_owned(fy_scope, frame);
    fy_scope = *outer;
}

void ferry_run_scope_(void (*body)(void *), void *argument) {
    /* With -fexceptions this also runs when an interpreter's exception passes through. */
    __attribute__((cleanup(end_scopes))) uintptr_t outer = 0;
    if (fy_scope > (uintptr_t)&outer) outer = fy_scope;
    end_scopes(&outer);
    /* An earlier call may have left a kernel, or a mistake, by a longjmp. */
    if (!outer) *ferry_this_thread_() = (ferry_thread_){.worker = {0}};
    fy_scope = (uintptr_t)&outer;
    body(argument);
}

void ferry_release_(const void *owner) {
    uintptr_t address = owner ? (uintptr_t)owner : fy_scope;
    fy_inputs_are_alive = !owner;
    if (address) fy_release_owned(address, address);
    fy_inputs_are_alive = false;
}

void ferry_hand_over_(uint64_t ticket, const ferry_pipeline *pipeline, const void *owner) {
    fy_change_owner(pipeline ? fy_pipeline_ticket(pipeline) : ticket, (uintptr_t)owner);
}

void ferry_detach(ferry_view view) { ferry_hand_over_(view.private_ticket, NULL, NULL); }
