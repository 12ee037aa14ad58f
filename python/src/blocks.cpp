// ferry_blocks with a Python function. The function gets arrays of Python's own, which it may keep,
// and runs on its libraries' usual streams. Meanwhile the slots' threads move the other blocks.
#include <map>
#include <nanobind/stl/vector.h>

#include "module.hpp"
#include "run.hpp"

namespace {

class Stage {
  public:
    explicit Stage(nb::handle given) : function(given) {}

    static ferry_status call(const ferry_block *block, ferry_stream stream, void *user) {
        auto &self = *static_cast<Stage *>(user);
        const GilHeld gil;
        try {
            self.run_block(*block, stream);
            return FERRY_OK;
        } catch (const std::exception &) { // it must not unwind through the library
            self.raised = std::current_exception();
            return FERRY_CANCELLED;
        }
    }

    std::exception_ptr raised;

  private:
    // The last block's memory serves again, unless the function has kept it.
    View array_like(const ferry_view &src, int number) {
        View &room = rooms[{src.place, number}];
        if (!room.memory || room.memory.use_count() > 1 ||
            byte_count(room.view) < byte_count(src)) {
            room = {};
            room = allocate(src.dtype, src.shape, FERRY_ROW_MAJOR, src.place);
        }
        room.memory->has_side_stream = false; // the result that was made from it has arrived
        room.memory->settle_for(nullptr);
        View array = room;
        array.view.shape = src.shape;
        std::copy_n(src.stride, FERRY_MAX_RANK, array.view.stride);
        return array;
    }

    void run_block(const ferry_block &block, ferry_stream stream) {
        if (stream) check(without_gil([&] { return ferry_wait(stream); }));
        std::vector<View> arrays;
        for (int i = 0; i < block.count; i++) {
            arrays.push_back(array_like(block.src[i], i));
            check(
                without_gil([&] { return ferry_copy(arrays.back().view, block.src[i], nullptr); }));
        }
        const nb::object given = nb::cast(arrays),
                         shape = tuple_of(block.dst.shape.dim, block.dst.shape.rank);
        const View result = nb::cast<View>(or_sleep([&] { return function(given, shape); }));
        const View dst = {block.dst, std::make_shared<Memory>()};
        run(nullptr, {&dst, &result}, [&] { return ferry_copy(dst.view, result.view, nullptr); });
    }

    nb::handle function;
    std::map<std::pair<ferry_place, int>, View> rooms;
};

void map_blocks(const View &dst, const std::vector<View> &sources, nb::handle function,
                const std::vector<int64_t> &halo, ferry_mode mode, double value,
                const std::vector<int> &whole_axes, int64_t work_bytes,
                const std::vector<ferry_place> &places) {
    if (places.size() > FERRY_MAX_PLACES) fail(PyExc_ValueError, "blocks have at most 16 places");
    ferry_blocks_options options = {{}, mode, value, {}, work_bytes, {}, {}};
    std::copy_n(shape_of(halo).dim, FERRY_MAX_RANK, options.halo);
    for (const int axis : whole_axes) options.is_whole[axis] = 1;
    std::copy(places.begin(), places.end(), options.places);
    Views views = {&dst};
    std::vector<ferry_view> src;
    for (const View &source : sources) {
        views.push_back(&source);
        src.push_back(source.view);
    }
    Stage stage(function);
    try {
        run(nullptr, views, [&] {
            return ferry_blocks(dst.view, src.data(), static_cast<int>(src.size()), Stage::call,
                                &stage, &options);
        });
    } catch (const nb::python_error &) {
        if (!stage.raised) throw;
    }
    if (stage.raised) std::rethrow_exception(stage.raised);
}

} // namespace

void bind_blocks(nb::module_ &module) {
    module.def("map_blocks", map_blocks);
    module.def("swap_reporter", swap_reporter, nb::arg().none());
    module.def("set_memory_limit", [](size_t bytes) { check(ferry_set_memory_limit(bytes)); });
}
