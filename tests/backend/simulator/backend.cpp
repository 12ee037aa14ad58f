// The simulator's entries in the back-end table. Its chunks are tiny, so that small arrays go
// round the ring many times.
#include <complex>
#include <cstdio>
#include <cstring>
#include <future>
#include <memory>
#include <utility>
#include <vector>

#include "machine.hpp"

extern "C" {
#include "backend/cpu/sample.h"
#include "backend/cpu/sweep.h"
}

namespace {

thread_local ferry_place current_gpu = FERRY_GPU(0);

ferry_status allocate(ferry_place place, int64_t bytes, char **memory, bool is_scratch) {
    FY_TRY(sim::begin_operation());
    *memory = sim::allocate(place, bytes, is_scratch);
    return *memory ? FERRY_OK
                   : FY_FAIL(FERRY_NO_MEMORY, "cannot allocate %" PRId64 " bytes", bytes);
}

void free_scratch(fy_queue queue, char *memory) {
    if (!memory) return;
    // A graph keeps its scratch until it is destroyed.
    std::shared_ptr<char> owner(memory, sim::release);
    sim::stream_of(queue).push([owner = std::move(owner)] {});
}

// Pageable memory is copied as late as any other, which is the worst that a driver may do.
ferry_status transfer(fy_queue queue, const fy_dma *given) {
    FY_TRY(sim::begin_operation());
    for (int side = 0; side < 2; side++)
        sim::insist(given->place[side] == FERRY_HOST ||
                        sim::place_of(given->data[side]) == given->place[side],
                    "a transfer's memory must be where it says");
    sim::stream_of(queue).push([dma = *given] {
        for (int64_t plane = 0; plane < dma.planes; plane++)
            for (int64_t row = 0; row < dma.rows; row++) {
                auto at = [&](int side) {
                    return sim::untagged(dma.data[side]) +
                           (plane * dma.plane_rows[side] + row) * dma.pitch[side];
                };
                memcpy(at(FY_DST), at(FY_SRC), dma.width);
            }
    });
    return FERRY_OK;
}

thread_local int plans_until_refusal;

// The library's call, as sweeps that the CPU can do.
std::vector<fy_sweep> sweeps_of(const fy_sweep &call) {
    std::vector<fy_sweep> sweeps = {call};
    int64_t inner = call.length[FY_DST], outer = fy_elements(&call.signals);
    const int64_t size = fy_size(call.complex_type);
    for (int64_t n : call.slower) {
        if (n == 0) break;
        outer /= n;
        ferry_view results = {};
        results.data = call.signals.data[FY_DST];
        results.shape = FERRY_SHAPE(outer, n, inner);
        results.dtype = call.complex_type;
        results.stride[2] = size;
        results.stride[1] = inner * size;
        results.stride[0] = n * inner * size;
        const auto kind = fy_is_real_fft(call.kind) ? ferry_fft_kind{FERRY_FFT_FORWARD} : call.kind;
        sweeps.push_back(fy_sweep_between(&results, &results, 1, kind, n));
        inner *= n;
    }
    return sweeps;
}

ferry_status prepare_transform(fy_queue, const fy_sweep *sweep, int64_t *work_bytes) {
    if (plans_until_refusal > 0 && --plans_until_refusal == 0)
        return FY_FAIL(FERRY_UNSUPPORTED, "the simulator refuses this plan");
    *work_bytes = 0;
    for (const fy_sweep &part : sweeps_of(*sweep))
        *work_bytes = fy_max(*work_bytes, fy_cpu_work_bytes(&part));
    return sim::begin_operation();
}

ferry_status transform(fy_queue queue, const fy_sweep *given, fy_work_area work) {
    FY_TRY(sim::begin_operation());
    sim::insist(fy_suits_library(given), "cuFFT takes only some layouts");
    fy_sweep sweep = *given;
    for (char *&data : sweep.signals.data) data = sim::reach(data, queue.place);
    work.data = sim::reach(work.data, queue.place);
    sim::stream_of(queue).push([=] {
        for (const fy_sweep &part : sweeps_of(sweep))
            sim::insist(fy_cpu_sweep(&part, work) == FERRY_OK, "the CPU's sweep must not fail");
        // cuFFT may destroy this input.
        if (sweep.kind == FERRY_FFT_REAL_INVERSE)
            memset(sweep.signals.data[FY_SRC], 0x7f, fy_size(sweep.complex_type));
    });
    return FERRY_OK;
}

ferry_status sample(fy_queue queue, const fy_sampling *given) {
    FY_TRY(sim::begin_operation());
    fy_sampling sampling = *given;
    for (char *&data : sampling.points.data) data = sim::reach(data, queue.place);
    if (sampling.texels.data) sampling.texels.data = sim::reach(sampling.texels.data, queue.place);
    sim::stream_of(queue).push([sampling] { fy_cpu_sample(&sampling); });
    return FERRY_OK;
}

// The CPU's loops stand in for the filters' compiled kernels.
ferry_status apply_stencil(fy_queue queue, const fy_stencil *given) {
    FY_TRY(sim::begin_operation());
    auto stencil = std::make_shared<fy_stencil>(*given);
    auto weights = std::make_shared<std::deque<std::vector<double>>>();
    const auto keep = [&](const double *&values, int64_t count) {
        if (values) values = weights->emplace_back(values, values + count).data();
    };
    if (stencil->weights) keep(stencil->weights, fy_count_taps(given));
    for (int a = 0; a < stencil->rank; a++) keep(stencil->axis[a].line, stencil->axis[a].taps);
    for (char *&data : stencil->data) data = sim::reach(data, queue.place);
    if (given->condition)
        stencil->condition = reinterpret_cast<uint8_t *>(sim::reach(given->condition, queue.place));
    sim::stream_of(queue).push([stencil, weights] {
        sim::insist(fy_cpu.local.apply_stencil({FERRY_HOST, nullptr}, stencil.get()) == FERRY_OK,
                    "the CPU's stencil must not fail");
    });
    return FERRY_OK;
}

ferry_status resample(fy_queue queue, const fy_resampling *given) {
    FY_TRY(sim::begin_operation());
    fy_resampling resampling = *given;
    resampling.dst = sim::reach(given->dst, queue.place);
    resampling.src = sim::reach(given->src, queue.place);
    sim::stream_of(queue).push([resampling] {
        sim::insist(fy_cpu.local.resample({FERRY_HOST, nullptr}, &resampling) == FERRY_OK,
                    "the CPU's resampling must not fail");
    });
    return FERRY_OK;
}

template <class Real>
void add_up_columns(const fy_columns &c) {
    using Pair = std::complex<Real>;
    const auto *src = reinterpret_cast<const Pair *>(c.src),
               *weights = reinterpret_cast<const Pair *>(c.weights);
    for (int64_t i = 0; i < c.batches * c.planes * c.columns; i++) {
        const int64_t column = i % c.columns, plane = i / c.columns % c.planes;
        const int64_t first = i / (c.columns * c.planes) * c.src_planes + c.start + plane;
        Pair sum = 0;
        for (int k = 0; k < c.taps; k++) {
            const Pair weight = weights[(c.is_mirrored ? c.taps - 1 - k : k) * c.columns + column];
            sum += (c.is_mirrored ? weight : conj(weight)) * src[(first + k) * c.columns + column];
        }
        reinterpret_cast<Pair *>(c.dst)[i] = sum;
    }
}

ferry_status sum_columns(fy_queue queue, const fy_columns *given) {
    FY_TRY(sim::begin_operation());
    fy_columns c = *given;
    c.dst = sim::reach(c.dst, queue.place);
    c.src = sim::reach(c.src, queue.place);
    c.weights = sim::reach(c.weights, queue.place);
    sim::stream_of(queue).push(
        [c] { (c.work == FERRY_F32 ? add_up_columns<float> : add_up_columns<double>)(c); });
    return FERRY_OK;
}

// The CPU's interpreter stands in for a compiled kernel.
ferry_status compute(fy_queue queue, fy_computation *given) {
    FY_TRY(sim::begin_operation());
    auto program = std::make_shared<fy_program>(*given->program);
    auto computation = std::make_shared<fy_computation>(fy_computation{program.get(), given->nest});
    for (int i = 0; i < given->nest.arrays; i++)
        if (char *&data = computation->nest.array[i].data) data = sim::reach(data, queue.place);
    sim::stream_of(queue).push([program, computation] {
        fy_computation replayed = *computation;
        sim::insist(fy_cpu.local.compute({FERRY_HOST, nullptr}, &replayed) == FERRY_OK,
                    "the interpreter must not fail");
    });
    return FERRY_OK;
}

// An array is plain memory, which only the CPU's sampler ever reads.
ferry_status create_array(ferry_place place, int rank, ferry_texels_ *texels) {
    const int64_t *n = texels->length;
    char *memory = nullptr;
    FY_TRY(allocate(place, n[0] * n[1] * n[2] * fy_size(texels->dtype), &memory, false));
    texels->data = memory;
    texels->object = 1;
    return FERRY_OK;
}

ferry_status fill_array(fy_queue queue, const ferry_texels_ *texels, const fy_texel_box *box,
                        const char *dense) {
    const int64_t size = fy_size(texels->dtype), *n = texels->length;
    fy_dma dma = {};
    dma.data[FY_DST] = static_cast<char *>(texels->data) + (box->z * n[1] + box->y) * n[0] * size;
    dma.data[FY_SRC] = const_cast<char *>(dense);
    dma.place[FY_DST] = queue.place;
    dma.place[FY_SRC] = sim::place_of(dense);
    sim::insist(dma.place[FY_SRC] != FERRY_HOST, "an array is not filled from pageable memory");
    dma.width = dma.pitch[FY_DST] = dma.pitch[FY_SRC] = n[0] * size;
    dma.rows = dma.plane_rows[FY_SRC] = box->rows;
    dma.plane_rows[FY_DST] = n[1];
    dma.planes = box->planes;
    return transfer(queue, &dma);
}

ferry_status order(fy_queue later, fy_queue earlier) {
    FY_TRY(sim::begin_operation());
    auto event = std::make_shared<std::promise<void>>();
    sim::stream_of(later).push([reached = event->get_future().share()] { reached.wait(); });
    sim::stream_of(earlier).push([event] { event->set_value(); });
    return FERRY_OK;
}

using Event = std::shared_future<void>;

bool record_event(fy_queue queue, fy_event *event) {
    if (sim::stream_of(queue).is_capturing || sim::must_fail()) return false;
    if (!*event) *event = new Event;
    auto promise = std::make_shared<std::promise<void>>();
    *static_cast<Event *>(*event) = promise->get_future().share();
    sim::stream_of(queue).push([promise] { promise->set_value(); });
    return true;
}

constexpr fy_backend make_local() {
    fy_backend local = {};
    local.capacity = [](ferry_place) { return int64_t{1} << 30; };
    local.free_bytes = [](ferry_place) { return sim::free_bytes(); };
    local.describe = [](ferry_place, char *text, size_t size) -> ferry_status {
        snprintf(text, size, "simulated");
        return FERRY_OK;
    };
    local.allocate = [](ferry_place place, int64_t bytes, char **memory) {
        return allocate(place, bytes, memory, false);
    };
    local.release = [](ferry_place place, char *memory) {
        sim::wait_for_all(place);
        sim::release(memory);
    };
    local.allocate_scratch = [](fy_queue queue, int64_t bytes, char **memory) {
        // CUDA's pool gives a stream what its earlier work will free. Here that must first happen.
        if (sim::free_bytes() < bytes) sim::stream_of(queue).drain();
        return allocate(queue.place, bytes, memory, true);
    };
    local.free_scratch = free_scratch;
    local.move = [](fy_queue queue, const fy_local_plan *plan) {
        return plan->method == FY_GPU_MEMCPY ? transfer(queue, &plan->dma)
                                             : sim::launch(queue, plan);
    };
    local.fill = [](fy_queue queue, const fy_move *move, const fy_element *value) {
        fy_local_plan plan;
        fy_plan_gpu_fill(&plan, move, value, &fy_gpu.limits);
        return sim::launch(queue, &plan);
    };
    local.prepare_transform = prepare_transform;
    local.transform = transform;
    local.sample = sample;
    local.apply_stencil = apply_stencil;
    local.resample = resample;
    local.compute = compute;
    local.slab_bytes = 2048;
    return local;
}

constexpr void add_streams(fy_gpu_backend &gpu) {
    gpu.open_stream = [](fy_queue *queue) -> ferry_status {
        FY_TRY(sim::begin_operation());
        queue->stream = sim::open_stream(queue->place);
        return FERRY_OK;
    };
    gpu.close_stream = [](fy_queue queue) { sim::close_stream(queue.stream); };
    gpu.stream_place = [](ferry_stream stream, ferry_place *place) -> ferry_status {
        *place = stream ? stream->place : FERRY_AUTO;
        return FERRY_OK;
    };
    gpu.is_capturing = [](fy_queue queue, bool *answer) -> ferry_status {
        *answer = sim::stream_of(queue).is_capturing;
        return sim::begin_operation();
    };
    gpu.is_idle = [](fy_queue queue, bool *answer) -> ferry_status {
        *answer = sim::stream_of(queue).is_idle();
        return *answer ? sim::begin_operation() : FERRY_OK;
    };
    gpu.wait = [](fy_queue queue) -> ferry_status {
        sim::stream_of(queue).wait();
        return sim::begin_operation();
    };
    gpu.wait_for_all = [](ferry_place place) -> ferry_status {
        sim::wait_for_all(place);
        return FERRY_OK;
    };
}

constexpr void add_events(fy_gpu_backend &gpu) {
    gpu.order = order;
    gpu.record_event = record_event;
    gpu.is_reached = [](ferry_place, fy_event event) {
        return static_cast<Event *>(event)->wait_for(std::chrono::seconds(0)) ==
               std::future_status::ready;
    };
    gpu.wait_for_event = [](ferry_place, fy_event event) -> ferry_status {
        static_cast<Event *>(event)->wait();
        return sim::begin_operation();
    };
    gpu.destroy_event = [](ferry_place, fy_event event) { delete static_cast<Event *>(event); };
}

constexpr fy_gpu_backend make_gpu() {
    fy_gpu_backend gpu = {};
    gpu.local = make_local();
    gpu.count = [](int *count) -> ferry_status {
        *count = sim::gpus;
        return FERRY_OK;
    };
    gpu.is_started = [] { return true; };
    gpu.current = [] { return current_gpu; };
    gpu.check_kernels = [](ferry_place) -> ferry_status { return FERRY_OK; };
    gpu.nearest = [](ferry_place) { return current_gpu; };
    gpu.pin = [](ferry_place, int64_t bytes, char **memory) {
        return allocate(FERRY_PINNED, bytes, memory, false);
    };
    gpu.unpin = [](ferry_place, char *memory) { fy_gpu.local.release(FERRY_PINNED, memory); };
    gpu.locate = [](const void *pointer) {
        const ferry_place place = sim::place_of(pointer);
        return fy_location{place, false, place != FERRY_HOST};
    };
    gpu.locate_reserved = [](const void *) -> ferry_place { return FERRY_HOST; };
    gpu.enter = [](fy_device_guard *guard, ferry_place place) -> ferry_status {
        guard->saved_capture_mode = std::exchange(current_gpu, place); // the only number it has
        guard->has_entered = true;
        return FERRY_OK;
    };
    gpu.leave = [](fy_device_guard *guard) {
        if (guard->has_entered) current_gpu = guard->saved_capture_mode;
    };
    gpu.is_foreign = [](fy_queue) { return false; };
    gpu.pad = sim::launch_pad;
    // The second GPU has so little that its library does most of the work.
    gpu.shared_bytes = [](ferry_place place) -> int64_t {
        return place == FERRY_GPU(0) ? 16384 : 512;
    };
    gpu.sweep = sim::launch_sweep;
    gpu.sum_columns = sum_columns;
    gpu.transfer = transfer;
    gpu.create_array = create_array;
    gpu.destroy_array = [](ferry_place place, const ferry_texels_ *texels) {
        fy_gpu.local.release(place, static_cast<char *>(texels->data));
    };
    gpu.fill_array = fill_array;
    add_streams(gpu);
    gpu.resets = [](ferry_place) { return uint32_t{0}; };
    gpu.trim_scratch = [] {};
    add_events(gpu);
    gpu.limits.launch_elements = 50000;
    gpu.limits.least_tiled_bytes = 64;
    gpu.limits.in_place_bytes = 1024;
    gpu.limits.driver_bytes = 256;
    gpu.limits.idle_driver_bytes[FY_DST] = gpu.limits.idle_driver_bytes[FY_SRC] = 1024;
    gpu.limits.relay_bytes = 32768;
    gpu.limits.least_chunk_bytes = 256;
    gpu.limits.staging_bytes = 16384;
    return gpu;
}

} // namespace

const fy_gpu_backend fy_gpu = make_gpu();

extern "C" void device_refuse_plan(int plans) { plans_until_refusal = plans; }
