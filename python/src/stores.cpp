// Arrays that can only be sliced, such as h5py's and Zarr's, as stores.
#include <algorithm>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "module.hpp"

namespace {

struct Store {
    nb::handle adapter; // a _stores.Adapter, which the view's memory keeps alive
    ferry_view view;
    std::weak_ptr<Memory> memory;
};

// It is not destroyed at exit, when Python may be gone.
auto &open_stores = *new std::vector<std::shared_ptr<Store>>;

ferry_status move_box(const char *method, const ferry_view &box, const int64_t *origin,
                      void *user) {
    const Store &store = *static_cast<const Store *>(user);
    const GilHeld gil;
    try {
        const View lent = {box, std::make_shared<Memory>()};
        const nb::object function = store.adapter.attr(method),
                         where = tuple_of(origin, box.shape.rank);
        or_sleep([&] { function(lent, where); });
        return FERRY_OK;
    } catch (const std::exception &error) { // it must not unwind through the library
        if (const auto memory = store.memory.lock(); memory && !memory->raised)
            memory->raised = std::current_exception();
        return ferry_fail(FERRY_IO_FAILED, error.what());
    }
}

View open_store(nb::handle adapter) {
    const auto store = std::make_shared<Store>();
    ferry_store form = {};
    form.dtype = nb::cast<ferry_dtype>(adapter.attr("dtype"));
    form.shape = shape_of(nb::cast<std::vector<int64_t>>(adapter.attr("shape")));
    std::copy_n(shape_of(nb::cast<std::vector<int64_t>>(adapter.attr("chunks"))).dim,
                FERRY_MAX_RANK, form.chunk);
    form.read = [](ferry_view box, const int64_t *origin, void *user) {
        return move_box("read", box, origin, user);
    };
    form.write = [](ferry_view box, const int64_t *origin, void *user) {
        return move_box("write", box, origin, user);
    };
    form.user = store.get();
    View opened = {checked(ferry_wrap_store(&form)), std::make_shared<Memory>()};
    *store = {adapter.inc_ref(), opened.view, opened.memory};
    open_stores.push_back(store);
    opened.memory->place = FERRY_STORED;
    opened.memory->release = [store](const Memory &) {
        open_stores.erase(std::find(open_stores.begin(), open_stores.end(), store));
        ferry_free(&store->view);
        store->adapter.dec_ref();
    };
    return opened;
}

// The library takes two stores never to overlap, so one array must have one store.
View find_or_open(nb::handle adapter) {
    // Python's code may open or close others meanwhile.
    for (const auto &store : std::vector(open_stores))
        if (const auto memory = store->memory.lock();
            memory && nb::cast<bool>(store->adapter.attr("absorb")(adapter)))
            return {store->view, memory};
    return open_store(adapter);
}

} // namespace

View import_store(nb::handle adapter) {
    View stored = find_or_open(adapter);
    if (!nb::cast<bool>(adapter.attr("is_writable")))
        stored.view = checked(ferry_read_only(stored.view));
    return stored;
}

StoreThreads::StoreThreads(const Views &views) {
    const auto is_stored = [](const View *view) { return view->view.place == FERRY_STORED; };
    if (std::none_of(views.begin(), views.end(), is_stored)) return;
    if (nb::cast<bool>(nb::module_::import_("ferry._stores").attr("holds_lock_of_h5py")()))
        has_changed = !ferry_keep_stores_on_thread(1);
}

StoreThreads::~StoreThreads() {
    if (has_changed) ferry_keep_stores_on_thread(0);
}
