#include <deque>
#include <nanobind/stl/vector.h>
#include <utility>

#include "module.hpp"

namespace {

class Pipeline {
  public:
    Pipeline(int depth, const std::vector<ferry_place> &places) {
        if (places.size() > FERRY_MAX_PLACES)
            fail(PyExc_ValueError, "a pipeline has at most 16 places");
        ferry_pipeline_options options = {depth, {}, {}};
        std::copy(places.begin(), places.end(), options.places);
        check(without_gil(
            [&] { return ferry_pipeline_create(&pipeline, call_stage, this, &options); }));
    }

    void push(const View &dst, const View &src, nb::handle function) {
        stage = function;
        check(without_gil([&] { return ferry_pipeline_push(pipeline, dst.view, src.view); }));
        results.push_back(dst);
        if (raised) std::rethrow_exception(std::exchange(raised, nullptr));
        pending++;
    }

    View pop() {
        if (pending == 0) fail(PyExc_IndexError, "no frame is pending");
        const ferry_status status = take_oldest();
        View result = results.front();
        results.pop_front();
        pending = status == FERRY_OK ? pending - 1 : 0; // or later results would take its turn
        check(status);
        return result;
    }

    Pipeline(const Pipeline &) = delete;

    ~Pipeline() { free_pipeline(); }

    void close() {
        free_pipeline();
        results.clear();
        pending = 0;
        release_held(); // the arrays that stages returned
    }

    size_t pending = 0; // the results that are still wanted

  private:
    // The results are being written until then.
    void free_pipeline() {
        without_gil([made = std::exchange(pipeline, nullptr)] { ferry_pipeline_free(made); });
    }

    ferry_status take_oldest() {
        return without_gil([&] { return ferry_pipeline_pop(pipeline, nullptr); });
    }

    static View lend(const ferry_view &view, ferry_stream stream) {
        View lent = {view, std::make_shared<Memory>()};
        lent.memory->place = view.place;
        lent.memory->busy_on = stream;
        return lent;
    }

    // An export that outlives the stage takes its memory with it.
    void take_back(const View &lent) const {
        lent.memory->has_expired = true;
        if (!lent.memory->is_exported || lent.memory.use_count() == 1) return;
        const ferry_view kept = ferry_pipeline_keep(pipeline, lent.view);
        lent.memory->release = [owner = kept](const Memory &) mutable {
            without_gil([&] { ferry_free(&owner); });
        };
    }

    static ferry_status call_stage(ferry_view dst, ferry_view src, ferry_stream stream,
                                   void *user) {
        auto &self = *static_cast<Pipeline *>(user);
        const GilHeld gil;
        const View views[] = {lend(dst, stream), lend(src, stream)};
        ferry_status status = FERRY_OK;
        try {
            or_sleep([&] { self.stage(views[0], views[1], reinterpret_cast<uintptr_t>(stream)); });
        } catch (...) { // it must not unwind through the library
            self.raised = std::current_exception();
            status = FERRY_BAD_ARGUMENT;
        }
        bool has_strayed = false;
        for (const View &view : views) {
            has_strayed |= view.memory->has_left_its_stream;
            self.take_back(view);
        }
        // The download follows only the stage's own stream.
        const ferry_status waited =
            has_strayed ? without_gil([&] { return ferry_wait_place(dst.place); }) : FERRY_OK;
        return status ? status : waited;
    }

    ferry_pipeline *pipeline = nullptr;
    std::deque<View> results;
    nb::handle stage;
    std::exception_ptr raised;
};

} // namespace

void bind_pipelines(nb::module_ &module) {
    nb::class_<Pipeline>(module, "Pipeline")
        .def(nb::init<int, const std::vector<ferry_place> &>())
        .def("push", &Pipeline::push)
        .def_ro("pending", &Pipeline::pending)
        .def("pop", &Pipeline::pop)
        .def("close", &Pipeline::close);
}
