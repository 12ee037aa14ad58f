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
        buffers->release = [made = pipeline](const Memory &) {
            without_gil([&] { ferry_pipeline_free(made); });
        };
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

    // Results are being written until they are popped.
    ~Pipeline() {
        for (size_t left = results.size(); left > 0; left--) take_oldest();
    }

    size_t pending = 0; // the results that are still wanted

  private:
    ferry_status take_oldest() {
        return without_gil([&] { return ferry_pipeline_pop(pipeline, nullptr); });
    }

    // An export that outlives the stage keeps the pipeline's buffers from being freed.
    View lend(const ferry_view &view, ferry_stream stream) const {
        View lent = {view, std::make_shared<Memory>()};
        lent.memory->place = view.place;
        lent.memory->busy_on = stream;
        lent.memory->release = [kept = buffers](const Memory &) {};
        return lent;
    }

    static ferry_status call_stage(ferry_view dst, ferry_view src, ferry_stream stream,
                                   void *user) {
        auto &self = *static_cast<Pipeline *>(user);
        const nb::gil_scoped_acquire gil;
        const View views[] = {self.lend(dst, stream), self.lend(src, stream)};
        ferry_status status = FERRY_OK;
        try {
            self.stage(views[0], views[1], reinterpret_cast<uintptr_t>(stream));
        } catch (...) { // it must not unwind through the library
            self.raised = std::current_exception();
            status = FERRY_BAD_ARGUMENT;
        }
        bool has_strayed = false;
        for (const View &view : views) {
            has_strayed |= view.memory->has_left_its_stream;
            view.memory->has_expired = true;
        }
        // The download follows only the stage's own stream.
        const ferry_status waited =
            has_strayed ? without_gil([&] { return ferry_wait_place(dst.place); }) : FERRY_OK;
        return status ? status : waited;
    }

    ferry_pipeline *pipeline = nullptr;
    std::shared_ptr<Memory> buffers = std::make_shared<Memory>();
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
        .def("pop", &Pipeline::pop);
}
