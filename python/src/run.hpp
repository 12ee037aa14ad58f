// Calls a verb on Python's arrays, in order with the work that is pending on them.
#pragma once

#include "interop.hpp"
#include "progress.hpp"

// The first view is the one that the verb writes.
template <class Verb>
void run(ferry_stream stream, const Views &views, Verb verb) {
    bool must_block = false;
    for (const View *view : views) {
        view->memory->begin_work(stream);
        must_block |= stream && view->memory->must_block;
    }
    const StoreThreads threads(views);
    Progress progress;
    const ferry_status status = without_gil([&] {
        const ferry_status done = verb();
        return done == FERRY_OK && must_block ? ferry_wait(stream) : done;
    });
    progress.check(status, views);
    hold_until_done(stream, views);
    note_write(*views.front());
}
