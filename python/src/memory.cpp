#include "memory.hpp"

#include <algorithm>

namespace {

// Beyond these, the arrays that are held for queued work are waited for and let go.
constexpr int64_t most_held_bytes = int64_t{1} << 30;
constexpr size_t most_held = 256;

// It is not destroyed at exit, when Python may be gone.
auto &held = *new std::vector<View>;

void wait_for(ferry_place place) {
    check(without_gil([&] { return ferry_wait_place(place); }));
}

} // namespace

// An export's deleter may run on any thread, and after Python has ended.
Memory::~Memory() {
    if (!release || !Py_IsInitialized()) return;
    const GilHeld gil;
    const nb::error_scope pending_exception;
    or_sleep([&] {
        release(*this);
        tensor.dec_ref();
    });
}

void Memory::settle_for(ferry_stream stream) {
    if (has_expired)
        fail(PyExc_ValueError,
             "a stage's arrays are valid only during the stage; copy what you keep");
    const bool follows = busy_on == (stream ? stream : legacy_stream) &&
                         busy_on != per_thread_stream && (stream || is_gpu(place));
    if ((!busy_on || follows) && (stream || !has_side_stream)) return;
    const ferry_stream awaited = busy_on;
    wait_for(place);
    has_left_its_stream = true;
    if (busy_on == awaited) busy_on = nullptr;
}

int64_t byte_count(const ferry_view &view) { return ferry_byte_count(view.dtype, view.shape); }

ferry_shape shape_of(const std::vector<int64_t> &lengths) {
    if (lengths.size() > FERRY_MAX_RANK)
        fail(PyExc_ValueError,
             "the array has " + std::to_string(lengths.size()) + " axes; the limit is 8");
    ferry_shape shape = {static_cast<int32_t>(lengths.size()), {}};
    std::copy(lengths.begin(), lengths.end(), shape.dim);
    return shape;
}

ferry_place resolve_place(ferry_place place) {
    check(without_gil([&] { return ferry_resolve_place(&place); }));
    return place;
}

View allocate(ferry_dtype dtype, const ferry_shape &shape, ferry_layout layout, ferry_place place) {
    auto memory = std::make_shared<Memory>();
    const ferry_view owner =
        checked(without_gil([&] { return ferry_alloc(dtype, shape, layout, place); }));
    memory->place = owner.place;
    memory->release = [view = owner](const Memory &m) mutable {
        // A stream that was used earlier may have been destroyed, so it cannot be named.
        const bool has_other_users = m.is_exported || (m.busy_on && m.busy_on != legacy_stream);
        const ferry_stream last_user = has_other_users ? nullptr : legacy_stream;
        without_gil([&] { ferry_free_async(&view, last_user); });
    };
    return {owner, memory};
}

void release_held() {
    std::vector<View> done;
    done.swap(held);
    for (const View &view : done) wait_for(view.view.place);
}

void hold_until_done(ferry_stream stream, const Views &views) {
    if (!stream) return;
    std::vector<View> replaced;
    for (const View *view : views) {
        if (!view->memory->is_foreign || view->view.place == FERRY_HOST) continue;
        const auto same = std::find_if(held.begin(), held.end(), [&](const View &other) {
            return other.view.data == view->view.data;
        });
        if (same == held.end()) continue;
        replaced.push_back(*same);
        held.erase(same);
    }
    int64_t earlier_bytes = 0;
    for (const View &view : held) earlier_bytes += byte_count(view.view);
    for (const View *view : views)
        if (view->memory->is_foreign && view->view.place != FERRY_HOST) held.push_back(*view);
    // ferry_wait refuses a capturing stream, whose capture a wider wait would spoil.
    if ((earlier_bytes > most_held_bytes || held.size() > most_held) &&
        without_gil([&] { return ferry_wait(stream); }) == FERRY_OK)
        release_held();
}
